/* integrate_1d, by the double-exponential rules of Takahasi and Mori (1974): the trapezoid rule in t, after a change
 * of variable that makes the integrand vanish fast at both ends. The caller's lanes take different abscissae. */
#include <math.h>

#include "solvers/problem.h"
#include "stdlib/native.h"

/* Abscissae per unit of t on the first and the last pass. Beyond T_MAX, they would underflow or overflow. */
enum { DENSITY_FIRST = 8, DENSITY_LAST = 4096, T_MAX = 6, BATCH_MAX = 8 };

typedef struct {
    const Attempt *attempt;
    double a, b;                           /* at most one is infinite */
    bool has_xc;                           /* Stan defines it only when the whole range is finite */
    size_t count;                          /* the integral and its derivatives */
    double *sums, *sizes, *before, *terms; /* `sizes` sums magnitudes */
} Rule;

typedef struct {
    double x, xc, weight;
} Abscissa;

static Abscissa abscissa_at(const Rule *rule, double t) {
    double growth = exp(t), u = M_PI_4 * (growth - 1 / growth), du = M_PI_4 * (growth + 1 / growth);
    if (isinf(rule->a) || isinf(rule->b)) {
        double distance = exp(u);
        return (Abscissa){isinf(rule->a) ? rule->b - distance : rule->a + distance, NAN, distance * du};
    }
    double decay = exp(-2 * fabs(u)), distance = (rule->b - rule->a) * decay / (1 + decay);
    double xc = t < 0 ? -distance : distance;
    return (Abscissa){(t < 0 ? rule->a : rule->b) - xc, rule->has_xc ? xc : NAN, 2 * du * distance / (1 + decay)};
}

/* Far out in a tail, or where x has rounded to a limit, an integrand may overflow without harm. */
static Outcome add_lane(const Rule *rule, Abscissa at, size_t lane, bool *in_tail) {
    const Caller *caller = rule->attempt->caller;
    const Routine *routine = caller->routine;
    memset(rule->terms, 0, rule->count * sizeof(double));
    double total = rule->terms[0] = at.weight * caller->results[0][lane];
    /* A partial beside a value of 0 is often 0 times infinity. */
    for (size_t k = 0; k < routine->partials.count; k++)
        if (rule->terms[0] != 0 || !isnan(caller->partials[k][lane]))
            total += rule->terms[routine->partials.items[k].input - 1] = at.weight * caller->partials[k][lane];
    if (caller->failures[lane] != 0 || !isfinite(total)) {
        if (*in_tail || at.x == rule->a || at.x == rule->b)
            return SOLVED;
        rule->attempt->where[0] = at.x;
        rule->attempt->where[1] = at.xc;
        return caller->failures[lane] != 0 ? FUNCTION_REJECTS : FUNCTION_NOT_FINITE;
    }
    for (size_t i = 0; i < rule->count; i++) {
        rule->sums[i] += rule->terms[i];
        rule->sizes[i] += fabs(rule->terms[i]);
    }
    *in_tail = fabs(rule->terms[0]) < 1e-16 * rule->sizes[0];
    return SOLVED;
}

/* Adds the terms at t = k * spacing for k = first, first + stride, ..., outwards. */
static Outcome add_side(const Rule *rule, double spacing, size_t first, size_t stride, size_t last) {
    const Caller *caller = rule->attempt->caller;
    size_t lanes = caller->lanes;
    bool in_tail = false;
    Outcome outcome = SOLVED;
    for (size_t k = first; k <= last && outcome == SOLVED;) {
        Abscissa batch[BATCH_MAX];
        double wanted[BATCH_MAX] = {0};
        size_t count = 0;
        for (; count < lanes && k <= last; count++, k += stride) {
            batch[count] = abscissa_at(rule, (double)k * spacing);
            caller->variables[count] = batch[count].x;
            caller->variables[lanes + count] = batch[count].xc;
            wanted[count] = 1;
        }
        caller_run(caller, caller->variables, wanted);
        for (size_t lane = 0; lane < count && outcome == SOLVED; lane++)
            outcome = add_lane(rule, batch[lane], lane, &in_tail);
    }
    return outcome;
}

static bool has_settled(const Rule *rule) {
    for (size_t i = 0; i < rule->count; i++)
        if (fabs(rule->sums[i] - 2 * rule->before[i]) > rule->attempt->problem->relative_tolerance * rule->sizes[i])
            return false;
    return true;
}

/* Halves the spacing until the sums agree, and adds them to the values. */
static Outcome add_range(Rule *rule, double a, double b) {
    rule->a = a;
    rule->b = b;
    memset(rule->sums, 0, 2 * rule->count * sizeof(double));
    for (size_t density = DENSITY_FIRST; density <= DENSITY_LAST; density *= 2) {
        bool refining = density > DENSITY_FIRST;
        double spacing = 1 / (double)density;
        memcpy(rule->before, rule->sums, rule->count * sizeof(double));
        Outcome outcome = add_side(rule, spacing, refining, 1 + refining, T_MAX * density);
        if (outcome == SOLVED)
            outcome = add_side(rule, -spacing, 1, 1 + refining, T_MAX * density);
        if (outcome != SOLVED)
            return outcome;
        /* Nothing but zeros may mean that a narrow peak has been missed. */
        if (!refining || !has_settled(rule) || (rule->sizes[0] == 0 && density < DENSITY_LAST))
            continue;
        for (size_t i = 0; i < rule->count; i++)
            rule->attempt->values[i] += rule->sums[i] * spacing;
        return SOLVED;
    }
    return INTEGRAL_UNSETTLED;
}

static Outcome integrate(const Attempt *attempt) {
    size_t count = 1 + attempt->problem->direction_count;
    double a = attempt->bounds[0], b = attempt->bounds[1], *work = attempt->work;
    Rule rule = {attempt,         a, b, isfinite(a) && isfinite(b), count, work, work + count, work + 2 * count,
                 work + 3 * count};
    memset(attempt->values, 0, count * sizeof(double));
    if (!(a < 0 && b > 0))
        return a == b ? SOLVED : add_range(&rule, a, b);
    /* Integrands often have a kink or a pole at 0. */
    Outcome outcome = add_range(&rule, a, 0);
    return outcome == SOLVED ? add_range(&rule, 0, b) : outcome;
}

static Outcome check_limits(const Attempt *attempt, size_t lane) {
    double a = attempt->bounds[lane], b = attempt->bounds[attempt->lanes + lane];
    return a < b || (a == b && isfinite(a)) ? UNSOLVED : LIMITS_OUT_OF_ORDER;
}

static size_t work_count(const Problem *problem, size_t lanes) {
    (void)lanes;
    return 4 * (1 + problem->direction_count);
}

static const Method DOUBLE_EXPONENTIAL = {
    .solve_one = integrate, .check = check_limits, .work_count = work_count, .first_input = 2, .variable = "x ="};

/* 0, with the integrand as its derivative by a limit, unless that is infinite. */
static Real moved_with_limit(const Callee *callee, Real limit) {
    Graph *graph = callee->context->graph;
    if (real_is_number(limit) || callee->context->values_only)
        return real_number(0);
    Real finite = graph_binary(graph, OP_LESS, graph_unary(graph, OP_ABS, limit), real_number(INFINITY));
    /* The integrand's checks must hold, so in the place of an infinite limit it gets a point within the range. */
    Real x = graph_select(graph, finite, limit, callee->inputs.items[0]);
    return graph_select(graph, finite, tangent(graph, x, *callee_call(callee, (Real[]){x, real_number(0)})),
                        real_number(0));
}

static Real point_within(Graph *graph, Real a, Real b) {
    Real one = real_number(1);
    Real low = graph_binary(graph, OP_MIN, graph_subtract(graph, b, one), real_number(0));
    Real high = graph_binary(graph, OP_MAX, graph_add(graph, a, one), one);
    Real sum = graph_add(graph, graph_binary(graph, OP_MAX, a, low), graph_binary(graph, OP_MIN, b, high));
    return graph_multiply(graph, sum, real_number(0.5));
}

static Value integrate_1d(Context *context, const Value *arguments, int count) {
    Graph *graph = context->graph;
    Problem problem = {.method = &DOUBLE_EXPONENTIAL, .value_count = 1, .relative_tolerance = 0x1p-26};
    if (count > 6)
        problem.relative_tolerance = positive_setting(context, arguments[6], "the relative tolerance");
    Real a = arguments[1].real, b = arguments[2].real;
    Real inner = point_within(graph, a, b);
    Value leading[] = {value_real(inner), value_real(graph_subtract(graph, b, inner))};
    Callee *callee = callee_create(context, arguments[0], leading, 2, arguments + 3, 3, 1);
    Value limits = value_join(context, shape_array(2), arguments + 1, 2);
    Real integral = value_at(context, problem_solve(problem, callee, limits, value_count(0)), 0);
    return value_real(
        graph_add(graph, integral, graph_subtract(graph, moved_with_limit(callee, b), moved_with_limit(callee, a))));
}

const Native quadrature_natives[] = {{"integrate_1d", integrate_1d}, {0}};
