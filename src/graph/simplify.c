/* Algebra that may change rounding. */
#include <math.h>

#include "graph/optimise.h"
#include "graph/walk.h"

/* Shared subexpressions could make the splitting of one sum take exponential time. */
enum { SPLITS_MAX = 64 };

typedef struct {
    bool for_density;
    const Walk *walk;
} Options;

static const Real ONE = {.number = 1};

static Real split_sum(Graph *graph, Real weights, Real x, int *splits);

static bool all_positive(Real x) {
    for (size_t i = 0; real_is_constant(x) && i < real_rows(x); i++)
        if (!(constant_at(x, i) > 0 && constant_at(x, i) < INFINITY))
            return false;
    return real_is_constant(x);
}

static Real weighted(Graph *graph, Real weights, Real x) {
    return graph_binary(graph, OP_MULTIPLY_OR_ZERO, weights, x);
}

static Real split_pack(Graph *graph, Real weights, const Node *pack) {
    const uint32_t *starts = pack->payload;
    Real total = real_number(0);
    for (uint32_t i = 0; i < pack->count; i++) {
        int splits = SPLITS_MAX;
        Real part = graph_slice(graph, weights, starts[i], real_rows(pack->operands[i]));
        total = graph_add(graph, total, split_sum(graph, part, pack->operands[i], &splits));
    }
    return total;
}

/* A small part of a large source is better summed where it is, unless that means storing a long pack. */
static size_t largest_source(const Node *gather) {
    enum { LONG_ROWS = 4096 };
    size_t times = !real_as(gather->operands[0], OP_PACK) ? 1 : gather->rows < LONG_ROWS ? 4 : 32;
    return times * gather->rows;
}

/* The sum of weights * x, for constant weights with the rows of the sum; a weight of 0 leaves its row out. */
static Real split_sum(Graph *graph, Real weights, Real x, int *splits) {
    if (real_as(x, OP_FILL))
        x = real_node(x)->operands[0];
    if (real_rows(x) == 1)
        return weighted(graph, graph_sum(graph, weights), x);
    if (real_as(weights, OP_FILL) && !real_is(real_node(weights)->operands[0], 1))
        return weighted(graph, real_node(weights)->operands[0],
                        split_sum(graph, graph_fill(graph, ONE, real_rows(x)), x, splits));
    const Node *node = real_node(x);
    const Real *y = node->operands;
    const Node *inner = node->count ? real_as(y[0], OP_MULTIPLY) : NULL;
    switch (--*splits > 0 ? node->op : OP_DATA) {
    case OP_ADD:
    case OP_SUBTRACT: {
        Real first = split_sum(graph, weights, y[0], splits);
        return graph_binary(graph, node->op, first, split_sum(graph, weights, y[1], splits));
    }
    case OP_NEGATE: return graph_unary(graph, OP_NEGATE, split_sum(graph, weights, y[0], splits));
    case OP_MULTIPLY:
    case OP_MULTIPLY_OR_ZERO:
        if (real_rows(y[0]) == 1)
            return graph_binary(graph, node->op, y[0], split_sum(graph, weights, y[1], splits));
        if (constant_is_finite(y[0]))
            return split_sum(graph, graph_multiply(graph, weights, y[0]), y[1], splits);
        break;
    case OP_SQUARE:
        if (inner && real_rows(inner->operands[0]) == 1)
            return graph_multiply(graph, graph_unary(graph, OP_SQUARE, inner->operands[0]),
                                  split_sum(graph, weights, graph_unary(graph, OP_SQUARE, inner->operands[1]), splits));
        break;
    case OP_GATHER:
        if (real_is_constant(y[1]) && real_rows(y[0]) <= largest_source(node))
            return split_sum(graph, graph_scatter(graph, real_rows(y[0]), (Real[]){weights, y[1]}, 1), y[0], splits);
        break;
    case OP_MATVEC: return split_sum(graph, graph_vecmat(graph, y[0], weights), y[1], splits);
    case OP_PACK: return split_pack(graph, weights, node);
    default: break;
    }
    return graph_sum(graph, weighted(graph, weights, x));
}

/* A division costs several multiplications, so a divisor that serves many rows or many nodes is inverted once. Its
 * inverse then serves the derivatives too. */
static bool is_common_divisor(const Options *options, const Node *node, Real divisor) {
    if (real_is_constant(divisor))
        return constant_is_finite(divisor);
    const Node *gather = real_as(divisor, OP_GATHER);
    size_t distinct_rows = gather && gather->rows > 1 ? real_rows(gather->operands[0]) : real_rows(divisor);
    return 2 * distinct_rows <= node->rows || options->walk->uses[walk_place(options->walk, node->operands[1])] > 1;
}

static Real simplify_node(Graph *graph, void *closure, const Node *node, const Real *x) {
    const Options *options = closure;
    int splits = SPLITS_MAX;
    switch (node->op) {
    case OP_SUM: return split_sum(graph, graph_fill(graph, ONE, real_rows(x[0])), x[0], &splits);
    case OP_DIVIDE:
        if (options->for_density && is_common_divisor(options, node, x[1]))
            return graph_multiply(graph, x[0], graph_divide(graph, ONE, x[1]));
        break;
    case OP_POWER:
        if (options->for_density && all_positive(x[0]))
            return graph_unary(graph, OP_EXP, graph_multiply(graph, x[1], graph_unary(graph, OP_LOG, x[0])));
        break;
    default: break;
    }
    return graph_rebuild(graph, node, x);
}

void graph_simplify(Graph *graph, Real *roots, size_t count, bool for_density) {
    ArenaMark mark = arena_mark(graph->work);
    Walk walk = graph_walk(graph, roots, count);
    walk_rewrite(graph, &walk, roots, count, simplify_node, &(Options){for_density, &walk});
    arena_release(graph->work, mark);
}
