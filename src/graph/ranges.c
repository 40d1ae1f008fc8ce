#include "graph/ranges.h"

#include <float.h>
#include <math.h>

#include "base/hash.h"
#include "graph/scalar.h"
#include "graph/walk.h"

static const Range ANY = {-INFINITY, INFINITY};

static Range hull(Range a, Range b) {
    return (Range){fmin(a.low, b.low), fmax(a.high, b.high)};
}

static Range point(double x) {
    return isnan(x) ? ANY : (Range){x, x};
}

static Range negated(Range a) {
    return (Range){-a.high, -a.low};
}

static Range positive(Range a, bool is_positive) {
    return is_positive ? (Range){fmax(a.low, DBL_MIN), a.high} : a;
}

static Range product(Range a, Range b) {
    const double corners[4][3] = {{a.low, b.low}, {a.low, b.high}, {a.high, b.low}, {a.high, b.high}};
    Range result = point(op_evaluate(OP_MULTIPLY_OR_ZERO, corners[0]));
    for (int i = 1; i < 4; i++)
        result = hull(result, point(op_evaluate(OP_MULTIPLY_OR_ZERO, corners[i])));
    return positive(result, a.low > 0 && b.low > 0);
}

static Range increasing(Op op, Range a, Range b) {
    return (Range){op_evaluate(op, (double[3]){a.low, b.low}), op_evaluate(op, (double[3]){a.high, b.high})};
}

static Range truth(bool always, bool never) {
    return (Range){always, !never};
}

static bool is_known(Range a) {
    return a.low > -INFINITY || a.high < INFINITY;
}

static Range range_of_operation(const Node *node, Range a, Range b, Range c) {
    Range size = {a.low > 0 ? a.low : a.high < 0 ? -a.high : 0, fmax(-a.low, a.high)};
    switch (node->op) {
    case OP_ADD:
    case OP_MIN:
    case OP_MAX: return increasing(node->op, a, b);
    case OP_SUBTRACT: return increasing(OP_ADD, a, negated(b));
    case OP_NEGATE: return negated(a);
    case OP_MULTIPLY: return product(a, b);
    case OP_DIVIDE: return b.low > 0 ? product(a, positive((Range){1 / b.high, 1 / b.low}, true)) : ANY;
    case OP_ABS: return size;
    case OP_SQUARE: return product(size, size);
    case OP_EXP:
    case OP_LOG1P_EXP:
    case OP_INV_LOGIT: return positive(increasing(node->op, a, a), true);
    case OP_SQRT:
    case OP_LOG:
    case OP_LOG1P: return a.low >= 0 ? increasing(node->op, a, a) : ANY;
    case OP_POWER: return a.low >= 0 ? positive((Range){0, INFINITY}, a.low > 0) : ANY;
    case OP_LESS: return truth(a.high < b.low, a.low >= b.high);
    /* An operand of which nothing is known may be NaN. */
    case OP_LESS_EQUAL: return truth(a.high <= b.low && is_known(a) && is_known(b), a.low > b.high);
    case OP_EQUAL: return truth(a.low == b.high && a.high == b.low, a.high < b.low || a.low > b.high);
    case OP_SELECT: return hull(b, c);
    case OP_SUM: return product(a, point((double)real_rows(node->operands[0])));
    case OP_FILL:
    case OP_GATHER:
    case OP_DETACH:
    case OP_MARK: return a;
    default: return ANY;
    }
}

static Range range_at(const Walk *walk, const Range *ranges, Real x) {
    return real_is_number(x) ? point(x.number) : ranges[walk_place(walk, x)];
}

static Range range_of(const Walk *walk, const Range *ranges, const Node *node) {
    Range x[3] = {{INFINITY, -INFINITY}};
    for (uint32_t row = 0; node->op == OP_DATA && row < node->rows; row++)
        x[0] = hull(x[0], point(constant_at(real_of(node), row)));
    for (uint32_t i = 0; node->op == OP_PACK && i < node->count; i++)
        x[0] = hull(x[0], range_at(walk, ranges, node->operands[i]));
    if (node->op == OP_DATA || node->op == OP_PACK)
        return x[0];
    for (uint32_t i = 0; i < node->count && i < 3; i++)
        x[i] = range_at(walk, ranges, node->operands[i]);
    Range range = range_of_operation(node, x[0], x[1], x[2]);
    return range.low <= range.high ? range : ANY;
}

const Range *graph_ranges(Graph *graph, const Real *roots, size_t count) {
    Range *found = arena_take(graph->work, count, sizeof *found);
    ArenaMark mark = arena_mark(graph->work);
    Walk walk = graph_walk(graph, roots, count);
    Range *ranges = arena_take(graph->work, walk.count, sizeof *ranges);
    for (size_t place = 0; place < walk.count; place++)
        ranges[place] = range_of(&walk, ranges, walk.nodes[place]);
    for (size_t i = 0; i < count; i++)
        found[i] = range_at(&walk, ranges, roots[i]);
    arena_release(graph->work, mark);
    return found;
}

Real graph_count_failures(Graph *graph, const Real *conditions, size_t count) {
    ArenaMark mark = arena_mark(graph->work);
    const Range *ranges = graph_ranges(graph, conditions, count);
    Numbering seen = {.arena = graph->work};
    Real failures = real_number(0);
    for (size_t i = 0; i < count; i++) {
        uint32_t before = seen.count;
        if (ranges[i].low <= 0 && numbering_of(&seen, conditions[i].bits) == before)
            failures = graph_add(
                graph, failures,
                graph_subtract(graph, real_number((double)real_rows(conditions[i])), graph_sum(graph, conditions[i])));
    }
    arena_release(graph->work, mark);
    return failures;
}
