/* Algebraic systems, by Newton's method. A step that does not help is shortened; if that finds no root, the search
 * starts again with Powell's (1970) dogleg, whose short steps lean towards steepest descent. Derivatives come from the
 * implicit function theorem. */
#include <math.h>

#include "base/linalg.h"
#include "solvers/problem.h"
#include "stdlib/native.h"

typedef struct {
    const Caller *caller;
    size_t n;
    double *x, *f, *jacobian, *factors;
    double *newton, *descent, *step, *image;
    int *pivots;
    double norm; /* of f */
    bool has_newton, dogleg;
} Search;

static size_t work_count(const Problem *problem, size_t lanes) {
    (void)lanes;
    return problem->start_count * (2 * problem->start_count + 6);
}

static double length_of(size_t n, const double *x) {
    double length = 0;
    for (size_t i = 0; i < n; i++)
        length = hypot(length, x[i]);
    return length;
}

static double result_length(const Search *search) {
    for (size_t i = 0; i < search->n; i++)
        search->image[i] = *search->caller->results[i];
    return length_of(search->n, search->image);
}

/* Moves to the point at which the function has just run, and finds the two directions from there. */
static void move_to(Search *search, const double *x) {
    size_t n = search->n;
    memcpy(search->x, x, n * sizeof *x);
    search->norm = result_length(search);
    for (size_t i = 0; i < n; i++)
        search->newton[i] = -(search->f[i] = search->image[i]);
    memset(search->jacobian, 0, n * n * sizeof *x);
    caller_add_partials(search->caller, 0, n, 1, search->jacobian);
    memcpy(search->factors, search->jacobian, n * n * sizeof *x);
    search->has_newton = linalg_lu(n, search->factors, search->pivots);
    if (search->has_newton)
        linalg_lu_solve(AS_IS, n, 1, search->factors, search->pivots, search->newton);
    search->has_newton = search->has_newton && isfinite(length_of(n, search->newton));
}

/* The point of least linearised residual along the steepest descent. */
static double find_descent(const Search *search) {
    size_t n = search->n;
    linalg_multiply(TRANSPOSED, AS_IS, n, 1, n, -1, search->jacobian, search->f, 0, search->descent);
    linalg_multiply(AS_IS, AS_IS, n, 1, n, 1, search->jacobian, search->descent, 0, search->image);
    double ratio = length_of(n, search->descent) / length_of(n, search->image);
    for (size_t i = 0; i < n; i++)
        search->descent[i] *= ratio * ratio;
    return length_of(n, search->descent);
}

static void choose_step(const Search *search, double radius) {
    size_t n = search->n;
    double fraction = fmin(1, radius / length_of(n, search->newton));
    if (search->has_newton && (fraction == 1 || !search->dogleg)) {
        for (size_t i = 0; i < n; i++)
            search->step[i] = fraction * search->newton[i];
        return;
    }
    double length = find_descent(search);
    if (!search->has_newton || length >= radius) {
        for (size_t i = 0; i < n; i++)
            search->step[i] = search->descent[i] * fmin(1, radius / length);
        return;
    }
    /* Where the leg from the descent point to Newton's leaves the trusted region. */
    double a = 0, b = 0, c = radius * radius - length * length;
    for (size_t i = 0; i < n; i++) {
        double leg = search->newton[i] - search->descent[i];
        a += leg * leg;
        b += leg * search->descent[i];
    }
    double share = c / (b + sqrt(b * b + a * c));
    for (size_t i = 0; i < n; i++)
        search->step[i] = search->descent[i] + share * (search->newton[i] - search->descent[i]);
}

static double predicted_norm(const Search *search) {
    memcpy(search->image, search->f, search->n * sizeof(double));
    linalg_multiply(AS_IS, AS_IS, search->n, 1, search->n, 1, search->jacobian, search->step, 1, search->image);
    return length_of(search->n, search->image);
}

/* Goes on for as long as the point improves, which costs a step or two more than any tolerance would. */
static Outcome search_root(Search *search, const Attempt *attempt) {
    const Problem *problem = attempt->problem;
    size_t n = search->n;
    double radius = search->dogleg ? 0.1 * (1 + length_of(n, attempt->start)) : INFINITY;
    double *trial = memcpy(attempt->where, attempt->start, n * sizeof *trial);
    if (!caller_run_one(search->caller, trial))
        return FUNCTION_REJECTS;
    move_to(search, trial);
    if (!isfinite(search->norm))
        return FUNCTION_NOT_FINITE;
    for (size_t steps = 0; search->norm > 0; steps++) {
        if ((double)steps >= problem->max_steps)
            return search->norm <= problem->absolute_tolerance ? SOLVED : TOO_MANY_STEPS;
        choose_step(search, radius);
        bool moves = false;
        for (size_t i = 0; i < n; i++) {
            trial[i] = search->x[i] + search->step[i];
            moves = moves || fabs(search->step[i]) > 1e-14 * fabs(search->x[i]);
        }
        if (!moves)
            break;
        double length = length_of(n, search->step), hoped = search->norm - predicted_norm(search);
        double gained = caller_run_one(search->caller, trial) ? search->norm - result_length(search) : NAN;
        if (!(gained > 0) && search->norm <= problem->absolute_tolerance && length <= 1e-8 * length_of(n, search->x))
            break;
        radius = !(gained > 0.1 * hoped) ? length / 2 : gained > 0.5 * hoped ? fmax(radius, 2 * length) : radius;
        if (gained > 0)
            move_to(search, trial);
    }
    return search->norm <= problem->absolute_tolerance ? SOLVED : NO_ROOT;
}

static Outcome find_root(const Attempt *attempt) {
    const Problem *problem = attempt->problem;
    size_t n = problem->start_count, directions = problem->direction_count;
    double *vectors = attempt->work + 2 * n * n;
    Search search = {.caller = attempt->caller,
                     .n = n,
                     .x = attempt->values,
                     .jacobian = attempt->work,
                     .factors = attempt->work + n * n,
                     .f = vectors,
                     .newton = vectors + n,
                     .descent = vectors + 2 * n,
                     .step = vectors + 3 * n,
                     .image = vectors + 4 * n,
                     .pivots = (int *)(vectors + 5 * n)};
    Outcome outcome = search_root(&search, attempt);
    search.dogleg = outcome == NO_ROOT || outcome == TOO_MANY_STEPS;
    if (search.dogleg)
        outcome = search_root(&search, attempt);
    if (outcome != SOLVED || !directions)
        return outcome;
    if (!search.has_newton)
        return SINGULAR_ROOT;
    double *derivatives = memset(attempt->values + n, 0, n * directions * sizeof(double));
    caller_run_one(search.caller, search.x);
    caller_add_partials(search.caller, n, directions, -1, derivatives);
    linalg_lu_solve(AS_IS, n, directions, search.factors, search.pivots, derivatives);
    return SOLVED;
}

static const Method NEWTON = {
    .solve_one = find_root, .check = check_start, .work_count = work_count, .needs_jacobian = true};

/* The settings, if there are any, are a step tolerance, the function tolerance and max_num_steps. */
static Value solve(Context *context, const Value *arguments, const Value *settings, const Value *others,
                   int other_count) {
    Value guess = arguments[1];
    Problem problem = {
        .method = &NEWTON, .value_count = value_size(guess), .absolute_tolerance = 1e-6, .max_steps = 1000};
    if (settings) {
        double step = context->number(context, settings[0].real);
        problem.absolute_tolerance = context->number(context, settings[1].real);
        if (!(step >= 0 && problem.absolute_tolerance >= 0))
            context_fail(context, "the tolerances are %g and %g, but cannot be negative", step,
                         problem.absolute_tolerance);
        problem.max_steps = positive_setting(context, settings[2], "max_num_steps");
    }
    if (!problem.value_count)
        return guess;
    Callee *callee = callee_create(context, arguments[0], &guess, 1, others, other_count, problem.value_count);
    return value_reshape(context, problem_solve(problem, callee, value_count(0), guess), value_shape(guess));
}

static Value solve_variadic(Context *context, const Value *arguments, int count) {
    return solve(context, arguments, NULL, arguments + 2, count - 2);
}

static Value solve_variadic_tol(Context *context, const Value *arguments, int count) {
    return solve(context, arguments, arguments + 2, arguments + 5, count - 5);
}

static Value solve_old(Context *context, const Value *arguments, int count) {
    return solve(context, arguments, count > 5 ? arguments + 5 : NULL, arguments + 2, 3);
}

const Native root_natives[] = {
    {"solve_newton", solve_variadic},
    {"solve_powell", solve_variadic},
    {"solve_newton_tol", solve_variadic_tol},
    {"solve_powell_tol", solve_variadic_tol},
    {"algebra_solver", solve_old},
    {"algebra_solver_newton", solve_old},
    {0},
};
