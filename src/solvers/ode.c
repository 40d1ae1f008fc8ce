/* Stan's ODE and DAE functions, in the old and the new spelling. */
#include "solvers/ode.h"

#include <math.h>

#include "stdlib/native.h"

static Outcome check_times(const Attempt *attempt, size_t lane) {
    const double *times = attempt->bounds + lane;
    size_t lanes = attempt->lanes, count = attempt->problem->bound_count;
    bool ordered = times[0] < times[lanes];
    for (size_t i = 2; i < count; i++)
        ordered &= times[(i - 1) * lanes] <= times[i * lanes];
    for (size_t i = 0; i < count; i += ordered ? count - 1 : 1)
        if (!isfinite(times[i * lanes]))
            return TIMES_NOT_FINITE;
    return ordered ? check_start(attempt, lane) : TIMES_OUT_OF_ORDER;
}

static void step_lanes(const Attempt *attempt) {
    Stepper *step = step_lanes_baseline;
#ifdef __x86_64__
    if (instruction_set_best() != INSTRUCTIONS_BASELINE)
        step = attempt->caller->lanes == 8 ? step_lanes_avx512 : step_lanes_avx2;
#endif
    for (size_t lane = 0; lane < attempt->lanes; lane += attempt->caller->lanes)
        step(attempt, lane);
}

static size_t work_count(const Problem *problem, size_t lanes) {
    return STEPPER_COPIES * (1 + problem->start_count * (1 + problem->direction_count)) * lanes;
}

#define OVER_TIME                                                                                                      \
    .check = check_times, .work_count = work_count, .first_input = 1, .start_matters = true, .variable = "time"

#ifdef POSTERITY_SUNDIALS
/* Warm-up takes almost any system to points where it is stiff, and many that are given to a stiff solver are so at few
 * points or none. So both kinds start with the explicit method, and differ in how readily they leave it. */
#define SWITCHING OVER_TIME, .solve_lanes = step_lanes, .solve_one = solve_stiff_ode, .release = implicit_release
static const Method EXPLICIT = {SWITCHING};
static const Method STIFF = {SWITCHING, .needs_jacobian = true, .expects_stiffness = true};
static const Method DAE = {OVER_TIME, .solve_one = solve_dae, .release = implicit_release, .needs_jacobian = true};
#define ADAMS STIFF
#else
static const Method EXPLICIT = {OVER_TIME, .solve_lanes = step_lanes}, STIFF = {0}, DAE = {0};
#define ADAMS EXPLICIT
#endif

static Problem with_defaults(const Method *method, bool strict) {
    double tolerance = strict ? 1e-10 : 1e-6;
    return (Problem){.method = method,
                     .relative_tolerance = tolerance,
                     .absolute_tolerance = tolerance,
                     .max_steps = strict ? 1e8 : 1e6};
}

static void read_tolerances(Context *context, Problem *problem, Value relative, Value absolute, Value max_steps) {
    problem->relative_tolerance = positive_setting(context, relative, "the relative tolerance");
    problem->absolute_tolerance = positive_setting(context, absolute, "the absolute tolerance");
    problem->max_steps = positive_setting(context, max_steps, "max_num_steps");
}

/* The states move with their time at the rate f. `direction` is -1 for the initial time: starting later is like
 * starting from an earlier state. */
static Value moved_with_times(const Callee *callee, Value states, Value times, double direction) {
    Context *context = callee->context;
    Graph *graph = context->graph;
    if (context->values_only || value_is_plain(times))
        return states;
    size_t n = callee->result_count;
    Real *cells = arena_copy(context->scratch, value_cells(context, states), value_size(states), sizeof(Real));
    Real *variables = cells_new(context, 1 + n);
    for (size_t k = 0; k < value_size(times); k++) {
        Real time = variables[0] = value_at(context, times, k), *state = cells + k * n;
        if (real_is_number(time))
            continue;
        memcpy(variables + 1, state, n * sizeof *state);
        const Real *rates = callee_call(callee, variables);
        for (size_t i = 0; i < n; i++)
            state[i] = graph_add(graph, state[i],
                                 tangent(graph, time, graph_multiply(graph, real_number(direction), rates[i])));
    }
    return value_from_cells(context, value_shape(states), false, cells);
}

/* The arguments start with the function, `orders` initial vectors, the initial time and the output times. */
static Value integrate(Context *context, Problem problem, const Value *arguments, int orders, const Value *others,
                       int other_count) {
    Value state = arguments[1], initial_time = arguments[1 + orders], times = arguments[2 + orders];
    int n = (int)value_size(state), outputs = (int)value_size(times);
    if (!problem.method->check)
        context_fail(context, "this build has no stiff solver; build Posterity with -DPOSTERITY_SUNDIALS=ON");
    if (!n || !outputs)
        context_fail(context, "the %s cannot be empty", n ? "array of output times" : "initial state");
    if (value_size(arguments[orders]) != (size_t)n)
        context_fail(context, "the initial state has %d elements, but its derivative has %zu", n,
                     value_size(arguments[orders]));
    Value leading[] = {initial_time, state, arguments[orders]};
    Callee *callee = callee_create(context, arguments[0], leading, 1 + orders, others, other_count, (size_t)n);
    Shape shape = {FORM_VECTOR, 1, {outputs, n}};
    problem.value_count = shape_count(context, &shape);
    Value bounds = value_join(context, shape_array(1 + outputs), (Value[]){initial_time, times}, 2);
    if (orders == 2) /* a DAE's times are data */
        return value_reshape(
            context, problem_solve(problem, callee, bounds, value_join(context, shape_array(2 * n), leading + 1, 2)),
            shape);
    Value states = problem_solve(problem, callee, bounds, moved_with_times(callee, state, initial_time, -1));
    return value_reshape(context, moved_with_times(callee, states, times, 1), shape);
}

static Value integrate_variadic(Context *context, Problem problem, const Value *arguments, int count, int orders,
                                bool has_tolerances) {
    const Value *rest = arguments + 3 + orders;
    if (has_tolerances) {
        read_tolerances(context, &problem, rest[0], rest[1], rest[2]);
        rest += 3;
    }
    return integrate(context, problem, arguments, orders, rest, count - (int)(rest - arguments));
}

static Value integrate_old(Context *context, Problem problem, const Value *arguments, int count) {
    if (count > 7)
        read_tolerances(context, &problem, arguments[7], arguments[8], arguments[9]);
    return integrate(context, problem, arguments, 1, arguments + 4, 3);
}

/* Forward sensitivities give the same gradient as the adjoint method, here to the least of its tolerances. */
static Value ode_adjoint_tol_ctl(Context *context, const Value *arguments, int count) {
    enum { FORWARD = 4, BACKWARD = 6, QUADRATURE = 8, MAX_STEPS = 10, OTHERS = 15 };
    Problem problem = {.method = &STIFF, .relative_tolerance = INFINITY, .absolute_tolerance = INFINITY}, each = {0};
    for (int at = FORWARD; at <= QUADRATURE; at += 2) {
        if (at <= BACKWARD && value_size(arguments[at + 1]) != value_size(arguments[1]))
            context_fail(context, "there are %zu absolute tolerances for %zu states", value_size(arguments[at + 1]),
                         value_size(arguments[1]));
        read_tolerances(context, &each, arguments[at], arguments[at + 1], arguments[MAX_STEPS]);
        problem.relative_tolerance = fmin(problem.relative_tolerance, each.relative_tolerance);
        problem.absolute_tolerance = fmin(problem.absolute_tolerance, each.absolute_tolerance);
    }
    problem.max_steps = each.max_steps;
    return integrate(context, problem, arguments, 1, arguments + OTHERS, count - OTHERS);
}

/* Each entry: the name, the method, whether its default tolerances are the strict ones, and the initial vectors. */
#define VARIADIC(X)                                                                                                    \
    X(ode_rk45, EXPLICIT, false, 1)                                                                                    \
    X(ode_ckrk, EXPLICIT, false, 1)                                                                                    \
    X(ode_adams, ADAMS, true, 1)                                                                                       \
    X(ode_bdf, STIFF, true, 1)                                                                                         \
    X(dae, DAE, true, 2)
#define OLD(X)                                                                                                         \
    X(integrate_ode, EXPLICIT, false)                                                                                  \
    X(integrate_ode_rk45, EXPLICIT, false)                                                                             \
    X(integrate_ode_adams, ADAMS, true)                                                                                \
    X(integrate_ode_bdf, STIFF, true)

#define X(name, method, strict, orders)                                                                                \
    static Value name(Context *context, const Value *arguments, int count) {                                           \
        return integrate_variadic(context, with_defaults(&(method), strict), arguments, count, orders, false);         \
    }                                                                                                                  \
    static Value name##_tol(Context *context, const Value *arguments, int count) {                                     \
        return integrate_variadic(context, with_defaults(&(method), strict), arguments, count, orders, true);          \
    }
VARIADIC(X)
#undef X

#define X(name, method, strict)                                                                                        \
    static Value name(Context *context, const Value *arguments, int count) {                                           \
        return integrate_old(context, with_defaults(&(method), strict), arguments, count);                             \
    }
OLD(X)
#undef X

#define ENTRY(name, ...) {#name, name},
#define BOTH_ENTRIES(name, ...) ENTRY(name, ) ENTRY(name##_tol, )
const Native ode_natives[] = {VARIADIC(BOTH_ENTRIES) OLD(ENTRY) ENTRY(ode_adjoint_tol_ctl, ){0}};
