/* Builders of elementwise nodes. Their rewrites keep the value; those that change rounding are in simplify.c. */
#include <math.h>

#include "graph/intern.h"
#include "graph/scalar.h"

enum { OPERANDS_MAX = PRIMITIVE_ARITY_MAX + 1 };

static const Real ZERO = {.number = 0}, ONE = {.number = 1};

static bool is_boolean(Real x) {
    return real_is_number(x) ? x.number == 0 || x.number == 1 : real_node(x)->flags & NODE_BOOLEAN;
}

/* The x of not(x), for a boolean x. */
static bool is_negation(Real x, Real *inner) {
    const Node *equal = real_as(x, OP_EQUAL);
    if (!equal || !real_is(equal->operands[0], 0) || !is_boolean(equal->operands[1]))
        return false;
    *inner = equal->operands[1];
    return true;
}

static bool gives_boolean(Op op, const Real *x) {
    switch (op) {
    case OP_LESS:
    case OP_LESS_EQUAL:
    case OP_EQUAL: return true;
    case OP_MULTIPLY:
    case OP_MAX: return is_boolean(x[0]) && is_boolean(x[1]);
    case OP_SELECT: return is_boolean(x[1]) && is_boolean(x[2]);
    default: return false;
    }
}

static bool commutes(Op op) {
    return op == OP_ADD || op == OP_MULTIPLY || op == OP_MULTIPLY_OR_ZERO || op == OP_EQUAL || op == OP_MIN ||
           op == OP_MAX || op == OP_LOG_SUM_EXP;
}

/* Commuting operands are sorted by this, so that a rule need look for a number or a scalar on the left alone. */
static int variability(Real x) {
    return real_is_number(x) ? 0 : real_rows(x) == 1 ? 1 : real_as(x, OP_DATA) ? 2 : 3;
}

static bool give(Real *result, Real x) {
    *result = x;
    return true;
}

static bool simplify_sum(Graph *graph, Op op, const Real *x, Real *result) {
    const Node *left = real_as(x[0], OP_NEGATE), *right = real_as(x[1], OP_NEGATE);
    if (real_is(x[1], 0))
        return give(result, x[0]);
    if (real_is(x[0], 0))
        return give(result, op == OP_ADD ? x[1] : graph_unary(graph, OP_NEGATE, x[1]));
    if (right)
        return give(result, graph_binary(graph, op == OP_ADD ? OP_SUBTRACT : OP_ADD, x[0], right->operands[0]));
    return left && op == OP_ADD && give(result, graph_subtract(graph, x[1], left->operands[0]));
}

static bool is_finite_and_nonzero(Real x) {
    if (!real_is_constant(x))
        return false;
    for (size_t i = 0; i < real_rows(x); i++)
        if (!isfinite(constant_at(x, i)) || constant_at(x, i) == 0)
            return false;
    return true;
}

static bool simplify_product(Graph *graph, Op op, const Real *x, Real *result) {
    if (real_is(x[0], 0))
        return give(result, ZERO);
    if (real_is(x[0], 1))
        return give(result, x[1]);
    if (real_is(x[0], -1))
        return give(result, graph_unary(graph, OP_NEGATE, x[1]));
    if (real_same(x[0], x[1]))
        return give(result, is_boolean(x[0]) ? x[0] : graph_unary(graph, OP_SQUARE, x[0]));
    return op == OP_MULTIPLY_OR_ZERO && (is_finite_and_nonzero(x[0]) || is_finite_and_nonzero(x[1])) &&
           give(result, graph_multiply(graph, x[0], x[1]));
}

static bool simplify_power(Graph *graph, Real base, double exponent, Real *result) {
    if (exponent == 0 || exponent == 1)
        return give(result, exponent == 0 ? ONE : base);
    if (exponent == 0.5)
        return give(result, graph_unary(graph, OP_SQRT, base));
    if (exponent == -0.5 || exponent == -1 || exponent == -2)
        return give(result, graph_divide(graph, ONE, graph_binary(graph, OP_POWER, base, real_number(-exponent))));
    if (exponent == 2 || exponent == 3 || exponent == 4) {
        Real rest = graph_binary(graph, OP_POWER, base, real_number(exponent - 2));
        return give(result, graph_multiply(graph, rest, graph_unary(graph, OP_SQUARE, base)));
    }
    return false;
}

static bool simplify_select(Graph *graph, const Real *x, Real *result) {
    Real inner;
    if (real_is_number(x[0]))
        return give(result, x[0].number != 0 ? x[1] : x[2]);
    if (real_same(x[1], x[2]))
        return give(result, x[1]);
    if (is_negation(x[0], &inner))
        return give(result, graph_select(graph, inner, x[2], x[1]));
    if (real_is(x[1], 1) && real_is(x[2], 0))
        return give(result, graph_truth(graph, x[0]));
    const Node *then = real_as(x[1], OP_SELECT), *otherwise = real_as(x[2], OP_SELECT);
    if (then && real_same(then->operands[0], x[0]))
        return give(result, graph_select(graph, x[0], then->operands[1], x[2]));
    return otherwise && real_same(otherwise->operands[0], x[0]) &&
           give(result, graph_select(graph, x[0], x[1], otherwise->operands[2]));
}

static bool simplify(Graph *graph, Op op, const Real *x, Real *result) {
    const Node *negated = real_as(x[0], OP_NEGATE);
    Real inner;
    switch (op) {
    case OP_ADD:
    case OP_SUBTRACT: return simplify_sum(graph, op, x, result);
    case OP_MULTIPLY:
    case OP_MULTIPLY_OR_ZERO: return simplify_product(graph, op, x, result);
    case OP_DIVIDE: return real_is(x[1], 1) && give(result, x[0]);
    case OP_NEGATE: return negated && give(result, negated->operands[0]);
    case OP_ABS:
    case OP_SQUARE:
    case OP_DECAY: return negated && give(result, graph_unary(graph, op, negated->operands[0]));
    case OP_POWER: return simplify_power(graph, x[0], x[1].number, result);
    case OP_MIN:
    case OP_MAX: return real_same(x[0], x[1]) && give(result, x[0]);
    case OP_EQUAL: return real_is(x[0], 0) && is_negation(x[1], &inner) && give(result, inner);
    case OP_SELECT: return simplify_select(graph, x, result);
    case OP_LOG_SUM_EXP: return real_is(x[0], -INFINITY) && give(result, x[1]);
    default: return false;
    }
}

/* Takes the fills off the operands, and tells the result's rows and whether every operand is constant. */
static size_t unfill(const Real *operands, int count, Real *x, bool *constant) {
    size_t rows = 1;
    *constant = true;
    for (int i = 0; i < count; i++) {
        const Node *fill = real_as(operands[i], OP_FILL);
        if (real_rows(operands[i]) > rows)
            rows = real_rows(operands[i]);
        x[i] = fill ? fill->operands[0] : operands[i];
        *constant = *constant && real_is_constant(x[i]);
    }
    return rows;
}

static uint32_t widest(const Real *x, uint32_t count) {
    size_t rows = 1;
    for (uint32_t i = 0; i < count; i++)
        rows = real_rows(x[i]) > rows ? real_rows(x[i]) : rows;
    return (uint32_t)rows;
}

static double evaluate_row(const Node *head, const Real *x, size_t row) {
    double numbers[OPERANDS_MAX] = {0};
    for (uint32_t i = 0; i < head->count; i++)
        numbers[i] = constant_at(x[i], row);
    return head->payload ? primitive_evaluate(head->payload, head->detail, numbers) : op_evaluate(head->op, numbers);
}

static Real fold(Graph *graph, const Node *head, const Real *x) {
    size_t rows = widest(x, head->count);
    if (rows == 1)
        return real_number(evaluate_row(head, x, 0));
    Draft draft = graph_start_data(graph, rows);
    for (size_t row = 0; row < rows; row++)
        draft.values[row] = evaluate_row(head, x, row);
    return graph_finish_data(graph, draft);
}

Real graph_apply(Graph *graph, Op op, const Real *operands) {
    Real x[3] = {ZERO, ZERO, ZERO}, result;
    bool constant;
    Node head = {.op = op, .count = (uint32_t)op_argument_count(op)};
    size_t rows = unfill(operands, (int)head.count, x, &constant);
    if (constant)
        return graph_fill(graph, fold(graph, &head, x), rows);
    if (commutes(op) && variability(x[0]) > variability(x[1])) {
        Real first = x[0];
        x[0] = x[1];
        x[1] = first;
    }
    if (simplify(graph, op, x, &result))
        return graph_fill(graph, result, rows);
    if (op == OP_LOG_SUM_EXP)
        x[head.count++] = graph_unary(graph, OP_DECAY, graph_binary(graph, OP_GAP, x[0], x[1]));
    else if (op == OP_LOG1P_EXP || op == OP_INV_LOGIT)
        x[head.count++] = graph_unary(graph, OP_DECAY, x[0]);
    head.rows = widest(x, head.count);
    head.flags = gives_boolean(op, x) ? NODE_BOOLEAN : 0;
    return graph_fill(graph, graph_intern_elementwise(graph, head, x), rows);
}

Real graph_primitive(Graph *graph, const Primitive *primitive, int detail, const Real *operands) {
    Real x[OPERANDS_MAX];
    bool constant;
    Node head = {.op = OP_PRIMITIVE, .detail = (uint16_t)detail, .payload = primitive};
    head.count = (uint32_t)primitive->arity + (detail > 0);
    size_t rows = unfill(operands, (int)head.count, x, &constant);
    head.rows = widest(x, head.count);
    return graph_fill(graph, constant ? fold(graph, &head, x) : graph_intern_elementwise(graph, head, x), rows);
}

Real graph_unary(Graph *graph, Op op, Real x) {
    if (real_is_number(x))
        return real_number(op_evaluate(op, (double[3]){x.number}));
    return graph_apply(graph, op, (Real[3]){x});
}

Real graph_binary(Graph *graph, Op op, Real a, Real b) {
    if (real_is_number(a) && real_is_number(b))
        return real_number(op_evaluate(op, (double[3]){a.number, b.number}));
    return graph_apply(graph, op, (Real[3]){a, b});
}

Real graph_select(Graph *graph, Real condition, Real then, Real otherwise) {
    return graph_apply(graph, OP_SELECT, (Real[]){condition, then, otherwise});
}

Real graph_not(Graph *graph, Real x) {
    return graph_binary(graph, OP_EQUAL, ZERO, x);
}

Real graph_truth(Graph *graph, Real x) {
    return is_boolean(x) ? x : graph_not(graph, graph_not(graph, x));
}

Real graph_and(Graph *graph, Real a, Real b) {
    return graph_multiply(graph, graph_truth(graph, a), graph_truth(graph, b));
}

Real graph_or(Graph *graph, Real a, Real b) {
    Real inner;
    a = graph_truth(graph, a);
    b = graph_truth(graph, b);
    if (real_is_number(a))
        return a.number != 0 ? ONE : b;
    if (real_is_number(b))
        return b.number != 0 ? ONE : a;
    if ((is_negation(a, &inner) && real_same(inner, b)) || (is_negation(b, &inner) && real_same(inner, a)))
        return ONE;
    return graph_binary(graph, OP_MAX, a, b);
}
