#include "trace/intrinsics.h"

#include <math.h>

#include "trace/tracer.h"

/* low <= x <= high, or low < x. An infinite limit is open, and is not checked on traced values: there a NaN or an
 * infinity spreads to the density, which costs nothing. */
typedef struct {
    double low, high;
    bool strict, infinity_allowed;
    const char *wording;
} Rule;

static bool obeys(const Rule *rule, double x) {
    return (rule->strict ? x > rule->low : x >= rule->low) && x <= rule->high &&
           (rule->infinity_allowed || isfinite(x));
}

static Real rule_holds(Context *context, const void *closure, const Real *operands) {
    const Rule *rule = closure;
    Graph *graph = context->graph;
    Tracer *tracer = (Tracer *)context;
    Real x = tracer->setup.at_hand ? evaluation_of(tracer->setup.at_hand, operands[0]) : operands[0], ok = ONE;
    if (real_is_number(x))
        return real_number(obeys(rule, x.number));
    if (real_is_constant(x)) {
        size_t row = 0;
        while (row < real_rows(x) && obeys(rule, constant_at(x, row)))
            row++;
        if (row == real_rows(x))
            return ONE;
        Real *each = cells_new(context, real_rows(x));
        for (row = 0; row < real_rows(x); row++)
            each[row] = real_number(obeys(rule, constant_at(x, row)));
        return graph_collect(graph, each, real_rows(x));
    }
    if (isfinite(rule->low))
        ok = graph_binary(graph, rule->strict ? OP_LESS : OP_LESS_EQUAL, real_number(rule->low), x);
    if (isfinite(rule->high))
        ok = graph_and(graph, ok, graph_binary(graph, OP_LESS_EQUAL, x, real_number(rule->high)));
    return ok;
}

static Value require_rule(Context *context, Value x, const Rule *rule) {
    Tracer *tracer = (Tracer *)context;
    if (x.kind == VALUE_SCALAR && obeys(rule, x.real.number))
        return (Value){0};
    const Expr *call = tracer->library_call;
    size_t at;
    if (find_violation(tracer, value_map(context, rule_holds, rule, &x, 1), &at))
        context_fail(context, "%s is %s, but must be %s",
                     element_name(tracer, span_text(tracer, call->operands[0]->span), x, at),
                     value_text(tracer, value_real(value_at(context, x, at))), rule->wording);
    return (Value){0};
}

#define RULES(X)                                                                                                       \
    X(require_number, -INFINITY, INFINITY, false, true, "a number")                                                    \
    X(require_finite, -INFINITY, INFINITY, false, false, "finite")                                                     \
    X(require_positive, 0, INFINITY, true, false, "positive and finite")                                               \
    X(require_nonnegative, 0, INFINITY, false, false, "finite and not negative")                                       \
    X(require_probability, 0, 1, false, false, "between 0 and 1")

#define X(name, ...)                                                                                                   \
    static Value name(Context *context, const Value *arguments, int count) {                                           \
        static const Rule rule = {__VA_ARGS__};                                                                        \
        (void)count;                                                                                                   \
        return require_rule(context, arguments[0], &rule);                                                             \
    }
RULES(X)
#undef X

static Value require(Context *context, const Value *arguments, int count) {
    size_t at;
    if (find_violation((Tracer *)context, arguments[0], &at))
        context->fail(context, items_text((Tracer *)context, arguments + 1, count - 1));
    return (Value){0};
}

static Value without_jacobian(Context *context, const Value *arguments, int count) {
    Tracer *tracer = (Tracer *)context;
    Real jacobian = tracer->effects.jacobian;
    Value result = call_named(tracer, arguments[0].string, arguments + 1, count - 1);
    tracer->effects.jacobian = jacobian;
    return result;
}

const Native *intrinsic_find(const char *name) {
#define X(name, ...) {#name, name},
    static const Native intrinsics[] = {RULES(X){"require", require}, {"without_jacobian", without_jacobian}};
#undef X
    for (size_t i = 0; i < sizeof intrinsics / sizeof *intrinsics; i++)
        if (strcmp(intrinsics[i].name, name) == 0)
            return &intrinsics[i];
    return NULL;
}
