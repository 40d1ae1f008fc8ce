#include "graph/groups.h"

#include "base/hash.h"

typedef uint64_t (*RowKey)(const void *closure, size_t row);

static inline bool group_by(Graph *graph, RowKey key, const void *closure, size_t rows, size_t limit, Groups *groups) {
    /* Continuous data show themselves long before half of a large column is read. */
    enum { SAMPLE = 1 << 16 };
    ArenaMark start = arena_mark(graph->work);
    uint32_t *of = arena_take(graph->work, rows, sizeof *of),
             *firsts = arena_take(graph->work, limit + 1, sizeof *firsts);
    ArenaMark table = arena_mark(graph->work);
    Numbering numbering = {.arena = graph->work};
    uint64_t last = 0;
    for (uint32_t row = 0; row < rows; row++) {
        uint32_t before = numbering.count;
        uint64_t here = key(closure, row);
        of[row] = row && here == last ? of[row - 1] : numbering_of(&numbering, here);
        last = here;
        if (of[row] == before)
            firsts[before] = row;
        if (numbering.count > limit || (row == SAMPLE && numbering.count > SAMPLE - SAMPLE / 1024)) {
            arena_release(graph->work, start);
            return false;
        }
    }
    arena_release(graph->work, table);
    *groups = (Groups){rows, numbering.count, of, firsts};
    return true;
}

static uint64_t constant_key(const void *x, size_t row) {
    return real_number(constant_at(*(const Real *)x, row)).bits;
}

bool groups_of_constant(Graph *graph, Real x, size_t rows, size_t limit, Groups *groups) {
    return group_by(graph, constant_key, &x, rows, limit, groups);
}

typedef struct {
    const double *values;
    size_t width;
} Matrix;

static uint64_t matrix_key(const void *closure, size_t row) {
    const Matrix *matrix = closure;
    return hash_bytes(0, matrix->values + row * matrix->width, matrix->width * sizeof(double));
}

bool groups_of_matrix(Graph *graph, const double *matrix, size_t rows, size_t width, size_t limit, Groups *groups) {
    if (!group_by(graph, matrix_key, &(Matrix){matrix, width}, rows, limit, groups))
        return false;
    for (size_t row = 0; row < rows; row++) /* equal hashes are not yet equal rows */
        if (memcmp(matrix + row * width, matrix + groups->firsts[groups->of[row]] * width, width * sizeof *matrix) != 0)
            return false;
    return true;
}

static uint64_t pair_key(const void *closure, size_t row) {
    const uint32_t *const *of = closure;
    return (uint64_t)of[0][row] << 32 | of[1][row];
}

bool groups_cross(Graph *graph, const Groups *a, const Groups *b, size_t limit, Groups *groups) {
    if (a->of == b->of || a->count == 1 || b->count == 1) {
        *groups = a->count == 1 ? *b : *a;
        return true;
    }
    return group_by(graph, pair_key, (const uint32_t *[]){a->of, b->of}, a->rows, limit, groups);
}
