/* Factorisations and solves go through panels of falling width, so that nearly all their work is in one product. */
#include "stdlib/blocks/quads.h"

#include <math.h>
#include <string.h>

typedef double Quad __attribute__((vector_size(32), may_alias));

/* An element is `quads` Quads in a row. Steps count Quads and may be negative. */
typedef struct {
    Quad *at;
    ptrdiff_t down, across, quads;
} View;

/* A tile's sums fill 12 of AVX2's 16 registers; a chunk of the left factor stays in the second-level cache. */
enum { TILE_ROWS = 4, TILE_COLUMNS = 3, PANEL = TILE_ROWS * TILE_COLUMNS, CHUNK_ROWS = 32, CHUNK_INNER = 64 };

typedef enum { ASSIGN, ADD, SUBTRACT } Update;

static View view_of(const double *values, int lanes, int rows) {
    ptrdiff_t quads = lanes / 4;
    return (View){(Quad *)values, quads, rows * quads, quads};
}

static inline View from(View view, int row, int column) {
    view.at += row * view.down + column * view.across;
    return view;
}

static inline View transposed(View view) {
    return (View){view.at, view.across, view.down, view.quads};
}

static inline int least(int a, int b) {
    return a < b ? a : b;
}

static inline __attribute__((always_inline)) void update_tile(Update how, View c, View a, View b, int rows, int columns,
                                                              int inner) {
    for (ptrdiff_t q = 0; q < c.quads; q++) {
        Quad sums[TILE_ROWS][TILE_COLUMNS] = {0};
        for (int k = 0; k < inner; k++)
#pragma GCC unroll 4
            for (int i = 0; i < rows; i++)
#pragma GCC unroll 4
                for (int j = 0; j < columns; j++)
                    sums[i][j] += from(a, i, k).at[q] * from(b, k, j).at[q];
#pragma GCC unroll 4
        for (int i = 0; i < rows; i++)
#pragma GCC unroll 4
            for (int j = 0; j < columns; j++) {
                Quad *out = from(c, i, j).at + q;
                if (how == ASSIGN)
                    *out = sums[i][j];
                else if (how == ADD)
                    *out += sums[i][j];
                else
                    *out -= sums[i][j];
            }
    }
}

static inline __attribute__((always_inline)) void update_strip(Update how, View c, View a, View b, int rows,
                                                               int columns, int inner) {
    int i = 0;
    for (; i + TILE_ROWS <= rows; i += TILE_ROWS)
        update_tile(how, from(c, i, 0), from(a, i, 0), b, TILE_ROWS, columns, inner);
    for (; i < rows; i++)
        update_tile(how, from(c, i, 0), from(a, i, 0), b, 1, columns, inner);
}

/* Sets c to a b, or subtracts that from it. */
WIDEST_VECTORS static void update(Update how, const View *c, const View *a, const View *b, int rows, int columns,
                                  int inner) {
    for (int k = 0; k < inner; k += CHUNK_INNER, how = how == ASSIGN ? ADD : how)
        for (int i = 0; i < rows; i += CHUNK_ROWS) {
            int height = least(CHUNK_ROWS, rows - i), depth = least(CHUNK_INNER, inner - k), j = 0;
            for (; j + TILE_COLUMNS <= columns; j += TILE_COLUMNS)
                update_strip(how, from(*c, i, j), from(*a, i, k), from(*b, k, j), height, TILE_COLUMNS, depth);
            for (; j < columns; j++)
                update_strip(how, from(*c, i, j), from(*a, i, k), from(*b, k, j), height, 1, depth);
        }
}

static inline void subtract_product(View c, View a, View b, int rows, int columns, int inner) {
    if (rows > 0 && columns > 0 && inner > 0)
        update(SUBTRACT, &c, &a, &b, rows, columns, inner);
}

/* Divides the first elements of a row by one element. */
WIDEST_VECTORS static void divide_row(Quad *row, ptrdiff_t across, ptrdiff_t quads, int count, const Quad *divisor) {
    for (ptrdiff_t q = 0; q < quads; q++) {
        Quad inverse = 1 / divisor[q];
        for (int j = 0; j < count; j++)
            row[j * across + q] *= inverse;
    }
}

void quads_multiply(int lanes, Transpose op_a, Transpose op_b, int rows, int columns, int inner, const double *a,
                    const double *b, double *c) {
    View left = op_a == AS_IS ? view_of(a, lanes, rows) : transposed(view_of(a, lanes, inner));
    View right = op_b == AS_IS ? view_of(b, lanes, inner) : transposed(view_of(b, lanes, columns));
    View out = view_of(c, lanes, rows);
    update(ASSIGN, &out, &left, &right, rows, columns, inner);
}

static void solve(View t, View b, int n, int columns, int width) {
    for (int i = 0; i < n; i += width) {
        int height = least(width, n - i);
        subtract_product(from(b, i, 0), from(t, i, 0), b, height, columns, i);
        if (width == 1)
            divide_row(from(b, i, 0).at, b.across, b.quads, columns, from(t, i, i).at);
        else
            solve(from(t, i, i), from(b, i, 0), height, columns, width == PANEL ? TILE_ROWS : 1);
    }
}

/* Read from its last element backwards, the transpose of a lower triangle is a lower triangle. */
static void solve_transposed(View t, View b, int n, int columns) {
    View backwards = {from(t, n - 1, n - 1).at, -t.across, -t.down, t.quads};
    solve(backwards, (View){from(b, n - 1, 0).at, -b.down, b.across, b.quads}, n, columns, PANEL);
}

void quads_solve_lower(int lanes, Transpose op, int n, int columns, const double *t, double *b) {
    View triangle = view_of(t, lanes, n), sides = view_of(b, lanes, n);
    for (int j = 0; j < columns; j += 4 * PANEL)
        if (op == AS_IS)
            solve(triangle, from(sides, 0, j), n, least(4 * PANEL, columns - j), PANEL);
        else
            solve_transposed(triangle, from(sides, 0, j), n, least(4 * PANEL, columns - j));
}

static void factor(View a, int rows, int columns, int width) {
    for (int j = 0; j < columns; j += width) {
        int breadth = least(width, columns - j);
        View corner = from(a, j, j);
        subtract_product(corner, from(a, j, 0), transposed(from(a, j, 0)), rows - j, breadth, j);
        if (width > 1) {
            factor(corner, rows - j, breadth, width == PANEL ? TILE_COLUMNS : 1);
            continue;
        }
        double *pivot = (double *)corner.at;
        for (ptrdiff_t lane = 0; lane < 4 * a.quads; lane++)
            pivot[lane] = sqrt(pivot[lane]);
        divide_row(from(corner, 1, 0).at, a.down, a.quads, rows - j - 1, corner.at);
    }
}

void quads_cholesky(int lanes, int n, double *a) {
    factor(view_of(a, lanes, n), n, n, PANEL);
    for (size_t j = 1; j < (size_t)n; j++)
        memset(a + j * n * lanes, 0, j * lanes * sizeof *a);
}

/* Takahashi's recurrence, from the last panel to the first. */
static void solve_symmetric(View l, View s, int n, int width) {
    for (int end = n; end > 0; end -= width) {
        int breadth = least(width, end), j = end - breadth, rest = n - end;
        if (rest > 0) {
            View below = from(s, end, j), beside = from(s, j, end);
            subtract_product(below, from(s, end, end), from(l, end, j), rest, breadth, rest);
            solve_transposed(from(l, j, j), transposed(below), breadth, rest);
            for (int i = 0; i < rest; i++)
                for (int k = 0; k < breadth; k++)
                    for (ptrdiff_t q = 0; q < s.quads; q++)
                        from(beside, k, i).at[q] = from(below, i, k).at[q];
            subtract_product(from(s, j, j), beside, from(l, end, j), breadth, breadth, rest);
        }
        if (width == 1)
            divide_row(from(s, j, j).at, s.across, s.quads, 1, from(l, j, j).at);
        else
            solve_symmetric(from(l, j, j), from(s, j, j), breadth, width == PANEL ? TILE_COLUMNS : 1);
    }
}

void quads_solve_symmetric(int lanes, int n, const double *l, double *g) {
    solve_symmetric(view_of(l, lanes, n), view_of(g, lanes, n), n, PANEL);
}
