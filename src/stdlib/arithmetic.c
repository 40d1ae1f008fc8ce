/* The graph's elementwise operations under their Stan names, and integer arithmetic. */
#include "stdlib/arithmetic.h"

#include <math.h>

#include "stdlib/native.h"

#define ROUNDING(name)                                                                                                 \
    static double name##_of(const double *x) {                                                                         \
        return name(x[0]);                                                                                             \
    }
ROUNDING(floor)
ROUNDING(ceil)
ROUNDING(round)
ROUNDING(trunc)

/* Adding 0 turns the -0 of a small negative quotient into 0. */
static double quotient_of(const double *x) {
    return trunc(x[0] / x[1]) + 0.0;
}

static double remainder_of(const double *x) {
    return x[0] - x[1] * quotient_of(x);
}

static const Primitive QUOTIENT = {.name = "quotient", .arity = 2, .value = quotient_of, .integer = true};
static const Primitive REMAINDER = {.name = "remainder", .arity = 2, .value = remainder_of, .integer = true};

const Primitive rounding_primitives[] = {
    {.name = "floor", .arity = 1, .value = floor_of},
    {.name = "ceil", .arity = 1, .value = ceil_of},
    {.name = "round", .arity = 1, .value = round_of},
    {.name = "trunc", .arity = 1, .value = trunc_of},
    {0},
};

static Real checked_int(Context *context, Real x) {
    for (size_t row = 0; !real_is_number(x) && real_is_constant(x) && row < real_rows(x); row++)
        checked_int(context, real_number(constant_at(x, row)));
    if (!real_is_number(x))
        return x;
    if (!(x.number >= INT32_MIN && x.number <= INT32_MAX))
        context_fail(context, "integer overflow: the result is %.17g, but an int holds at most %d either side of 0",
                     x.number, INT32_MAX);
    return real_number(x.number + 0.0); /* an int has no -0 */
}

static Real divide_ints(Context *context, const void *primitive, const Real *x) {
    if (!context->holds(context, graph_truth(context->graph, x[1])))
        context_fail(context, "integer division by zero");
    return checked_int(context, graph_primitive(context->graph, primitive, 0, x));
}

Real int_arithmetic(Context *context, Op op, Real a, Real b) {
    if (op == OP_DIVIDE)
        return divide_ints(context, &QUOTIENT, (Real[]){a, b});
    return checked_int(context, graph_binary(context->graph, op, a, b));
}

static Value as_ints(Value x) {
    x.integer = true;
    return x;
}

static Real apply_int_arithmetic(Context *context, const void *op, const Real *x) {
    return int_arithmetic(context, *(const Op *)op, x[0], x[1]);
}

static Value arithmetic(Context *context, Op op, const Value *x) {
    if (x[0].integer && x[1].integer)
        return as_ints(value_map(context, apply_int_arithmetic, &op, x, 2));
    return value_binary(context, op, x[0], x[1]);
}

static Real truncate_to_int(Context *context, const void *closure, const Real *x) {
    (void)closure;
    Graph *graph = context->graph;
    Real fits = graph_and(graph, graph_binary(graph, OP_LESS, real_number(INT32_MIN - 1.0), x[0]),
                          graph_binary(graph, OP_LESS, x[0], real_number(INT32_MAX + 1.0)));
    if (!context->holds(context, fits))
        context_fail(context, "%g does not fit in an int", x[0].number);
    return graph_primitive(graph, &QUOTIENT, 0, (Real[]){x[0], real_number(1)});
}

static Value negate(Context *context, Value x) {
    return x.integer ? arithmetic(context, OP_SUBTRACT, (Value[]){value_count(0), x})
                     : value_unary(context, OP_NEGATE, x);
}

static Value absolute(Context *context, Value x) {
    Value result = value_unary(context, OP_ABS, x);
    return x.integer ? arithmetic(context, OP_ADD, (Value[]){value_count(0), as_ints(result)}) : result;
}

static Value divide(Context *context, const Value *x) {
    if (x[1].kind == VALUE_TENSOR && x[0].kind == VALUE_TENSOR)
        return context->call_named(context, "mdivide_right", (Value[]){x[0], x[1]}, 2);
    return arithmetic(context, OP_DIVIDE, x);
}

/* Each entry: the name, and the result in terms of the arguments x. */
#define UNARY(op) value_unary(context, OP_##op, x[0])
#define BINARY(op) value_binary(context, OP_##op, x[0], x[1])
#define COMPARE(op, a, b) value_int(graph_binary(context->graph, OP_##op, x[a].real, x[b].real))
#define ARITHMETIC(X)                                                                                                  \
    X(add, arithmetic(context, OP_ADD, x))                                                                             \
    X(subtract, arithmetic(context, OP_SUBTRACT, x))                                                                   \
    X(elt_multiply, arithmetic(context, OP_MULTIPLY, x))                                                               \
    X(elt_divide, arithmetic(context, OP_DIVIDE, x))                                                                   \
    X(divide, divide(context, x))                                                                                      \
    X(modulus, as_ints(value_map(context, divide_ints, &REMAINDER, x, 2)))                                             \
    X(minus, negate(context, x[0]))                                                                                    \
    X(plus, ((void)context, x[0]))                                                                                     \
    X(abs, absolute(context, x[0]))                                                                                    \
    X(to_int, as_ints(value_map(context, truncate_to_int, NULL, x, 1)))                                                \
    X(pow, BINARY(POWER))                                                                                              \
    X(fmin, BINARY(MIN))                                                                                               \
    X(fmax, BINARY(MAX))                                                                                               \
    X(multiply_or_zero, BINARY(MULTIPLY_OR_ZERO))                                                                      \
    X(square, UNARY(SQUARE))                                                                                           \
    X(sqrt, UNARY(SQRT))                                                                                               \
    X(exp, UNARY(EXP))                                                                                                 \
    X(expm1, UNARY(EXPM1))                                                                                             \
    X(log, UNARY(LOG))                                                                                                 \
    X(log1p, UNARY(LOG1P))                                                                                             \
    X(lgamma, UNARY(LGAMMA))                                                                                           \
    X(digamma, UNARY(DIGAMMA))                                                                                         \
    X(log1p_exp, UNARY(LOG1P_EXP))                                                                                     \
    X(inv_logit, UNARY(INV_LOGIT))                                                                                     \
    X(detach, UNARY(DETACH))                                                                                           \
    X(logical_lt, COMPARE(LESS, 0, 1))                                                                                 \
    X(logical_gt, COMPARE(LESS, 1, 0))                                                                                 \
    X(logical_lte, COMPARE(LESS_EQUAL, 0, 1))                                                                          \
    X(logical_gte, COMPARE(LESS_EQUAL, 1, 0))                                                                          \
    X(logical_eq, COMPARE(EQUAL, 0, 1))                                                                                \
    X(logical_neq, value_int(graph_not(context->graph, COMPARE(EQUAL, 0, 1).real)))                                    \
    X(logical_negation, value_int(graph_not(context->graph, x[0].real)))                                               \
    X(logical_and, value_int(graph_and(context->graph, x[0].real, x[1].real)))                                         \
    X(logical_or, value_int(graph_or(context->graph, x[0].real, x[1].real)))                                           \
    X(is_data,                                                                                                         \
      ((void)context, value_count(x[0].kind == VALUE_SCALAR ? real_is_constant(x[0].real) : value_is_plain(x[0]))))

#define X(name, result)                                                                                                \
    static Value native_##name(Context *context, const Value *x, int count) {                                          \
        (void)count;                                                                                                   \
        return result;                                                                                                 \
    }
ARITHMETIC(X)
#undef X

const Native arithmetic_natives[] = {
#define X(name, result) {#name, native_##name},
    ARITHMETIC(X)
#undef X
        {0},
};
