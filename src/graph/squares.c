/* Sufficient statistics for sums of squares. Over rows that gather the same values, an affine residual is A t for one
 * vector t, and |A t| = |R t| for the triangular factor R of A. So those rows give way to the few rows of R. Forming
 * A'A instead would lose half the digits. */
#include <math.h>

#include "base/vector.h"
#include "graph/affine.h"
#include "graph/groups.h"
#include "graph/optimise.h"

enum { ROWS_MIN = 12, WIDTH_MAX = 200, STRIP_ROWS = 136 };

typedef struct {
    Graph *graph;
    Real weights;
    Affine affine;   /* gathered terms first */
    Real multiplier; /* a gather that the whole residual is multiplied by, or 1 */
    Groups groups;
    size_t width;    /* the terms, and then the offset */
    size_t own;      /* rows of R that each group keeps; what is left of its rows goes into one shared factor */
    double *factors; /* each group's rows, then the shared ones */
} Squares;

static bool is_gathered(Real x) {
    return real_rows(x) > 1 && real_as(x, OP_GATHER) && real_is_constant(real_node(x)->operands[1]);
}

static double *factor_row(const Squares *squares, size_t group, size_t k) {
    size_t row = k < squares->own ? group * squares->own + k : (squares->groups.count - 1) * squares->own + k;
    return squares->factors + row * squares->width;
}

/* Rows on their way into the factors, by columns. */
typedef struct {
    size_t rows;
    double *values; /* STRIP_ROWS apart */
} Strip;

static void load_strip(const Squares *squares, size_t first, size_t end, Strip *strip) {
    const Affine *affine = &squares->affine;
    strip->rows = end - first < STRIP_ROWS ? end - first : STRIP_ROWS;
    for (size_t k = 0; k < squares->width; k++)
        affine_coefficients(k < affine->terms.count ? &affine->terms.items[k]
                                                    : &(AffineTerm){.weights = affine->offset},
                            first, strip->rows, strip->values + k * STRIP_ROWS, 1);
}

/* Givens rotations take a row of a strip into its group's own rows. What is left of it stays in the strip. */
static void rotate_in(const Squares *squares, size_t group, double *restrict row) {
    for (size_t k = 0; k < squares->own; k++) {
        double value = row[k * STRIP_ROWS];
        if (value == 0)
            continue;
        double *restrict pivot = factor_row(squares, group, k);
        double length = sqrt(pivot[k] * pivot[k] + value * value), cosine = pivot[k] / length, sine = value / length;
        pivot[k] = length;
        for (size_t j = k + 1; j < squares->width; j++) {
            double top = pivot[j];
            pivot[j] = cosine * top + sine * row[j * STRIP_ROWS];
            row[j * STRIP_ROWS] = cosine * row[j * STRIP_ROWS] - sine * top;
        }
    }
}

/* Householder reflections take the rest of a strip into the shared rows, with one square root for each column. */
static void reflect_in(const Squares *squares, const Strip *strip) {
    for (size_t k = squares->own; k < squares->width; k++) {
        const double *column = strip->values + k * STRIP_ROWS;
        double *pivot = factor_row(squares, 0, k), below = vector_dot(strip->rows, column, column);
        if (below == 0)
            continue;
        double length = -copysign(sqrt(pivot[k] * pivot[k] + below), pivot[k]), head = pivot[k] - length;
        pivot[k] = length;
        for (size_t j = k + 1; j < squares->width; j++) {
            double *other = strip->values + j * STRIP_ROWS;
            double share = (pivot[j] + vector_dot(strip->rows, column, other) / head) / length;
            pivot[j] += share * head;
            vector_add(strip->rows, share, column, other);
        }
    }
}

/* A point for each group, and how far the group's mean lies from that. Their sum would lose digits. */
typedef struct {
    double *firsts, *shifts, *totals;
} Centres;

static Centres find_centres(const Squares *squares, Strip *strip) {
    Arena *work = squares->graph->work;
    const Groups *groups = &squares->groups;
    size_t width = squares->width, count = groups->count * width;
    Centres centres = {ARENA_NEW(work, double, count), ARENA_NEW(work, double, count),
                       ARENA_NEW(work, double, groups->count)};
    for (size_t first = 0; first < groups->rows; first += STRIP_ROWS) {
        load_strip(squares, first, groups->rows, strip);
        for (size_t i = 0; i < strip->rows; i++) {
            size_t group = groups->of[first + i];
            double weight = constant_at(squares->weights, first + i), *point = centres.firsts + group * width;
            for (size_t k = 0; groups->firsts[group] == first + i && k < width; k++)
                point[k] = strip->values[k * STRIP_ROWS + i];
            for (size_t k = 0; k < width; k++)
                centres.shifts[group * width + k] += weight * (strip->values[k * STRIP_ROWS + i] - point[k]);
            centres.totals[group] += weight;
        }
    }
    for (size_t i = 0; i < count; i++)
        centres.shifts[i] /= centres.totals[i / width];
    return centres;
}

/* Rows go in centred on their group's mean, and the mean last, so that a large mean costs no digits. */
static void factorise(Squares *squares) {
    Arena *work = squares->graph->work;
    const Groups *groups = &squares->groups;
    size_t width = squares->width;
    Strip strip = {.values = arena_take(work, width, STRIP_ROWS * sizeof(double))};
    Centres centres = find_centres(squares, &strip);
    squares->factors = ARENA_NEW(work, double, (groups->count * squares->own + width) * width);
    for (size_t first = 0; first < groups->rows; first += STRIP_ROWS) {
        load_strip(squares, first, groups->rows, &strip);
        for (size_t i = 0; i < strip.rows; i++) {
            size_t group = groups->of[first + i], at = group * width;
            double root = sqrt(constant_at(squares->weights, first + i)), *row = strip.values + i;
            for (size_t k = 0; k < width; k++)
                row[k * STRIP_ROWS] = root * (row[k * STRIP_ROWS] - centres.firsts[at + k] - centres.shifts[at + k]);
            rotate_in(squares, group, row);
        }
        reflect_in(squares, &strip);
    }
    strip.rows = 1;
    for (size_t group = 0; group < groups->count; group++) {
        for (size_t k = 0, at = group * width; k < width; k++)
            strip.values[k * STRIP_ROWS] =
                sqrt(centres.totals[group]) * (centres.firsts[at + k] + centres.shifts[at + k]);
        rotate_in(squares, group, strip.values);
        reflect_in(squares, &strip);
    }
}

static Real sum_of_squares(Graph *graph, Real x) {
    return graph_sum(graph, graph_unary(graph, OP_SQUARE, x));
}

/* The sum of squares of the factors' rows [first, end), leaving out empty ones. */
static Real sum_rows(const Squares *squares, size_t first, size_t end, bool own) {
    Graph *graph = squares->graph;
    size_t width = squares->width, count = 0, *kept = ARENA_NEW(graph->work, size_t, end - first);
    double *column = ARENA_NEW(graph->work, double, end - first);
    for (size_t row = first; row < end; row++) {
        size_t k = 0;
        while (k < width && squares->factors[row * width + k] == 0)
            k++;
        kept[count] = row;
        column[count] = own ? squares->groups.firsts[row / squares->own] : 0;
        count += k < width;
    }
    if (!count)
        return real_number(0);
    Real examples = graph_data(graph, column, count), residual = real_number(0);
    /* A few rows are quicker on the tape, where the zeros below the diagonal drop out too. */
    size_t pieces = count < 8 ? count : 1, rows = count / pieces;
    Real total = real_number(0);
    for (size_t piece = 0; piece < pieces; piece++, residual = real_number(0)) {
        Real at = graph_slice(graph, examples, piece * rows, rows);
        for (size_t k = 0; k < width; k++) {
            for (size_t i = 0; i < rows; i++)
                column[i] = squares->factors[kept[piece * rows + i] * width + k];
            Real part = graph_data(graph, column, rows);
            if (k + 1 < width) {
                const AffineTerm *term = &squares->affine.terms.items[k];
                part = graph_multiply(graph, part,
                                      graph_multiply(graph, term->scale, graph_gather(graph, term->factor, at)));
            }
            residual = graph_add(graph, residual, part);
        }
        total = graph_add(
            graph, total,
            sum_of_squares(graph, graph_multiply(graph, residual, graph_gather(graph, squares->multiplier, at))));
    }
    return total;
}

/* Puts the gathered terms first and groups the rows by all that they gather; false if some term is neither. */
static bool group_rows(Squares *squares) {
    Graph *graph = squares->graph;
    AffineTerm *terms = squares->affine.terms.items;
    size_t limit = squares->affine.rows / 2;
    bool grouped = groups_of_constant(graph, real_number(0), squares->affine.rows, limit, &squares->groups);
    for (size_t k = 0; grouped && k <= squares->affine.terms.count; k++) {
        Real factor = k < squares->affine.terms.count ? terms[k].factor : squares->multiplier;
        if (real_rows(factor) == 1)
            continue;
        Groups by_index;
        grouped = is_gathered(factor) &&
                  groups_of_constant(graph, real_node(factor)->operands[1], squares->affine.rows, limit, &by_index) &&
                  groups_cross(graph, &squares->groups, &by_index, limit, &squares->groups);
        if (k == squares->affine.terms.count) {
            squares->own = squares->width;
        } else {
            AffineTerm term = terms[k];
            terms[k] = terms[squares->own];
            terms[squares->own++] = term;
        }
    }
    return grouped && squares->groups.count * squares->own + squares->width - squares->own <= limit;
}

static bool shrink(Graph *graph, Real weights, Real x, Real *sum) {
    Squares squares = {.graph = graph, .weights = weights, .multiplier = real_number(1)};
    const Node *product = real_as(x, OP_MULTIPLY);
    for (int i = 0; product && i < 2 && real_is_number(squares.multiplier); i++) {
        if (is_gathered(product->operands[i]) && !real_is_constant(product->operands[1 - i]) &&
            real_rows(product->operands[1 - i]) > 1) {
            squares.multiplier = product->operands[i];
            x = product->operands[1 - i];
        }
    }
    squares.affine = affine_of(graph, x, NULL);
    squares.width = squares.affine.terms.count + 1;
    if (squares.width > WIDTH_MAX || !group_rows(&squares))
        return false;
    factorise(&squares);
    size_t own_rows = squares.groups.count * squares.own, all_rows = own_rows + squares.width - squares.own;
    for (size_t i = 0; i < all_rows * squares.width; i++)
        if (!isfinite(squares.factors[i])) /* infinite data, or data whose squares overflow */
            return false;
    *sum = graph_add(graph, sum_rows(&squares, 0, own_rows, true), sum_rows(&squares, own_rows, all_rows, false));
    return true;
}

/* 1 or -1 if all the weights have that sign, otherwise 0. */
static double common_sign(Real weights) {
    double sign = copysign(1, constant_at(weights, 0));
    for (size_t i = 0; i < real_rows(weights); i++)
        if (!(constant_at(weights, i) * sign > 0))
            return 0;
    return sign;
}

static Real shrink_node(Graph *graph, void *closure, const Node *node, const Real *operands) {
    (void)closure;
    if (node->op != OP_SUM || real_rows(operands[0]) < ROWS_MIN)
        return graph_rebuild(graph, node, operands);
    const Node *product = real_as(operands[0], OP_MULTIPLY);
    bool weighted = product && real_is_constant(product->operands[0]);
    Real weights = weighted ? product->operands[0] : real_number(1), sign = real_number(common_sign(weights)), sum;
    const Node *square = real_as(weighted ? product->operands[1] : operands[0], OP_SQUARE);
    if (square && square->rows > 1 && sign.number != 0 &&
        shrink(graph, graph_multiply(graph, sign, weights), square->operands[0], &sum))
        return graph_multiply(graph, sign, sum);
    return graph_rebuild(graph, node, operands);
}

void graph_shrink_squares(Graph *graph, Real *roots, size_t count) {
    graph_rewrite(graph, roots, count, shrink_node, NULL);
}
