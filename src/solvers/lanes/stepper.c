/* The Runge-Kutta pair 5(4) of Dormand and Prince (1980), with a step size for each lane, and the interpolant of
 * Hairer, Norsett and Wanner (1993, II.6). Sensitivities are further states, under the same error control. Errors are
 * measured and steps chosen by the same rules as in Stan, so a tolerance means here what it means there. */
#include "engine/lanes/vector.h"
#include "solvers/ode.h"

enum { STAGES = 7 };

static const double NODES[STAGES] = {0, 1. / 5, 3. / 10, 4. / 5, 8. / 9, 1, 1};
/* The last row gives the solution. */
static const double WEIGHTS[STAGES][STAGES] = {
    {0},
    {1. / 5},
    {3. / 40, 9. / 40},
    {44. / 45, -56. / 15, 32. / 9},
    {19372. / 6561, -25360. / 2187, 64448. / 6561, -212. / 729},
    {9017. / 3168, -355. / 33, 46732. / 5247, 49. / 176, -5103. / 18656},
    {35. / 384, 0, 500. / 1113, 125. / 192, -2187. / 6784, 11. / 84},
};
static const double ERROR_WEIGHTS[STAGES] = {71. / 57600,      0,         -71. / 16695, 71. / 1920,
                                             -17253. / 339200, 22. / 525, -1. / 40};
static const double QUARTIC_WEIGHTS[STAGES] = {-12715105075. / 11282082432,  0,
                                               87487479700. / 32700410799,   -10690763975. / 1880347072,
                                               701980252875. / 199316789632, -1453857185. / 822651844,
                                               69997945. / 29380423};
#define QUARTIC_TILT (331722000. / 29380423) /* their slope along the step, in error weights */

#define FIRST_STEP 0.1
/* An implicit step costs several explicit ones and serves one lane. So a lane is handed over only when it has taken
 * more steps than the first of these, plus the second times the share of the time span that it has covered. */
#define PATIENCE_AT_START 200
#define PATIENCE_OVER_SPAN 4000
/* Unless the user asked for an implicit method, the lane must also look stiff, and its Jacobian be cheap to factor. */
#define STIFF_STEPS 20
#define HANDED_STATES_MAX 100

typedef struct {
    const Attempt *attempt;
    const Problem *problem;
    size_t first_lane, n, size; /* size counts the sensitivities too */
    Vec *state, *trial;         /* trial[-1] is its time */
    Vec *slopes[STAGES];
    Mask live;
    Vec time, next_time;
    Vec next_output; /* its number, from 0 */
    Vec stiff_steps; /* how many more of the recent steps looked stiff than did not */
    Vec steps;       /* since the last output */
} Run;

INLINE bool any(Mask mask) {
    return !all(~mask);
}

INLINE Vec load_row(const Run *run, const double *rows, size_t row) {
    size_t lanes = run->attempt->lanes;
    return lanes == 1 ? splat(rows[row]) : *(const Vec *)(rows + row * lanes + run->first_lane);
}

INLINE void store_row(const Run *run, double *rows, size_t row, Mask mask, Vec x) {
    size_t lanes = run->attempt->lanes;
    if (lanes > 1)
        *(Vec *)(rows + row * lanes + run->first_lane) = choose(mask, x, load_row(run, rows, row));
    else if (mask[0])
        rows[row] = x[0];
}

static void finish(Run *run, Mask lanes, Outcome outcome) {
    const Attempt *attempt = run->attempt;
    lanes &= run->live;
    run->live &= ~lanes;
    if (outcome != SOLVED && run->problem->method->expects_stiffness)
        return;
    store_row(run, attempt->outcome, 0, lanes, splat(outcome));
    for (size_t i = 0; outcome != SOLVED && i <= run->n; i++)
        store_row(run, attempt->where, i, lanes, (run->trial - 1)[i]);
}

INLINE void finish_any(Run *run, Mask lanes, Outcome outcome) {
    if (any(lanes & run->live))
        finish(run, lanes, outcome);
}

/* The slope at the trial point: f for the state, and df/dy s + df/dp for each sensitivity s. */
static void find_slope(Run *run, Vec *restrict slope) {
    const Caller *caller = run->attempt->caller;
    const Vec *restrict trial = run->trial;
    const size_t n = run->n, size = run->size, seeds = run->problem->seed_count;
    Vec wanted = keep(run->live, splat(1));
    caller_run(caller, (const double *)(trial - 1), (const double *)&wanted);
    finish_any(run, *(const Vec *)caller->failures != 0, FUNCTION_REJECTS);
    const Partial *at = caller->routine->partials.items;
    const Vec *const *partials = (const Vec *const *)caller->partials;
    const size_t count = size > n ? caller->routine->partials.count : 0;
    for (size_t i = 0, k = 0; i < n; i++) {
        slope[i] = *(const Vec *)caller->results[i];
        bool starts = k < count && at[k].result == i && at[k].input <= n;
        Vec first = starts ? *partials[k] : splat(0);
        const Vec *from = trial + (starts ? at[k++].input - 1 : i);
        for (size_t column = n; column < size; column += n)
            slope[column + i] = first * from[column];
        for (; k < count && at[k].result == i && at[k].input <= n; k++) {
            Vec partial = *partials[k];
            from = trial + at[k].input - 1;
            for (size_t column = n; column < size; column += n)
                slope[column + i] = multiply_add(partial, from[column], slope[column + i]);
        }
        for (; k < count && at[k].result == i; k++)
            slope[(seeds + at[k].input - n) * n + i] += *partials[k];
    }
}

/* base + the weighted sum of the first slopes. From the last stage on, the second slope has no weight. */
INLINE Vec combine(Vec *const *slopes, size_t j, Vec base, const Vec *weights, int count) {
    UNROLLED for (int s = 0; s < count; s++) {
        if (s != 1 || count < STAGES - 1)
            base = multiply_add(weights[s], slopes[s][j], base);
    }
    return base;
}

/* A copy that the compiler can keep in registers: a store to a vector might change anything else. */
#define COPY_SLOPES(run)                                                                                               \
    {                                                                                                                  \
        (run)->slopes[0], (run)->slopes[1], (run)->slopes[2], (run)->slopes[3], (run)->slopes[4], (run)->slopes[5],    \
            (run)->slopes[6]                                                                                           \
    }

/* Leaves the step's end in the trial point, and gives its error in units of the tolerance. */
static Vec try_step(Run *run, Vec h) {
    Vec *const slopes[STAGES] = COPY_SLOPES(run), *state = run->state, *trial = run->trial, weights[STAGES];
    const size_t size = run->size;
    UNROLLED for (int stage = 1; stage < STAGES; stage++) {
        UNROLLED for (int s = 0; s < stage; s++) weights[s] = h * WEIGHTS[stage][s];
        for (size_t j = 0; j < size; j++)
            trial[j] = combine(slopes, j, state[j], weights, stage);
        trial[-1] = run->time + h * NODES[stage];
        find_slope(run, slopes[stage]);
    }
    UNROLLED for (int s = 0; s < STAGES; s++) weights[s] = h * ERROR_WEIGHTS[s];
    Vec absolute = splat(run->problem->absolute_tolerance), relative = splat(run->problem->relative_tolerance);
    Vec worst = splat(0), total = splat(0);
    for (size_t j = 0; j < size; j++) {
        Vec scale = multiply_add(h, magnitude(slopes[0][j]), magnitude(state[j]));
        Vec error = magnitude(combine(slopes, j, splat(0), weights, STAGES)) / multiply_add(relative, scale, absolute);
        worst = larger(error, worst);
        total += error;
    }
    return choose(total < INFINITY, worst, splat(INFINITY));
}

/* x^(-1/3) or x^(-1/5) to nine digits: Newton's method, from a guess made on the bits as if they were a logarithm. */
INLINE Vec inverse_root(Vec x, int degree) {
    const uint64_t one = 0x3FEF1000; /* the upper half of 1.0, less a little to centre the guess */
    Bits share = ((Bits)x >> 32) * (UINT32_MAX / (uint64_t)degree) >> 32;
    Vec y = (Vec)((one + one / (uint64_t)degree - share) << 32), scaled = x * (-1. / degree);
    UNROLLED for (int pass = 0; pass < 4; pass++) {
        Vec power = y * y;
        if (degree == 5)
            power *= power;
        y *= multiply_add(scaled * y, power, splat(1 + 1. / degree));
    }
    return y;
}

/* Between 0.2 and 4.5. */
static Vec step_factor(Vec error) {
    Vec grown = 0.9 * inverse_root(smaller(larger(error, splat(1. / 3125)), splat(1)), 5);
    Vec factor = choose(error < 0.5, grown, splat(1));
    if (any(error > 1)) {
        Vec shrunk = 0.9 * inverse_root(smaller(larger(error, splat(1)), splat(91.125)), 3);
        factor = choose(error > 1, shrunk, factor);
    }
    return factor;
}

static void interpolate(Run *run, Mask lanes, size_t output, Vec h) {
    const size_t n = run->n, size = run->size, stride = run->problem->value_count;
    Vec *const slopes[STAGES] = COPY_SLOPES(run), *state = run->state, weights[STAGES];
    Vec theta = (run->next_time - run->time) / h, rest = 1 - theta, tilt = QUARTIC_TILT * (theta - 0.5);
    UNROLLED for (int s = 0; s < STAGES; s++) {
        double whole = WEIGHTS[STAGES - 1][s], first = s == 0, last = s == STAGES - 1;
        Vec cubic = 2 * whole - first - last + rest * (QUARTIC_WEIGHTS[s] + tilt * ERROR_WEIGHTS[s]);
        weights[s] = h * theta * (whole + rest * (first - whole + theta * cubic));
    }
    for (size_t j = 0, row = output * n; j < size; row += stride)
        for (size_t i = 0; i < n; i++, j++)
            store_row(run, run->attempt->values, row + i, lanes, combine(slopes, j, state[j], weights, STAGES));
}

/* Writes the outputs that the accepted steps have passed, each for all the lanes that are due to write it. */
static void write_outputs(Run *run, Mask accepted, Vec h, Vec reached) {
    for (Mask due; any(due = accepted & run->live & (run->next_time <= reached));) {
        Vec numbers = choose(due, run->next_output, splat(INFINITY));
        double earliest = numbers[0];
        for (int lane = 1; lane < WIDTH; lane++)
            earliest = numbers[lane] < earliest ? numbers[lane] : earliest;
        due &= numbers == earliest;
        size_t output = (size_t)earliest;
        interpolate(run, due, output, h);
        run->next_output += keep(due, splat(1));
        run->steps = keep(~due, run->steps);
        if (output + 2 == run->problem->bound_count)
            finish(run, due, SOLVED);
        else
            run->next_time = choose(due, load_row(run, run->attempt->bounds, output + 2), run->next_time);
    }
}

static void start(Run *run) {
    const Attempt *attempt = run->attempt;
    const Problem *problem = run->problem;
    size_t n = run->n, size = run->size;
    run->state = (Vec *)attempt->work;
    run->trial = run->state + size + 1;
    for (size_t s = 0; s < STAGES; s++)
        run->slopes[s] = run->trial + (1 + s) * size;
    run->live = load_row(run, attempt->outcome, 0) == UNSOLVED;
    for (size_t lane = attempt->lanes; lane < WIDTH; lane++)
        run->live[lane] = 0;
    for (size_t i = 0; i < problem->routine->parameter_count; i++)
        ((Vec *)attempt->caller->parameters)[i] = load_row(run, attempt->parameters, i);
    caller_take_parameters(attempt->caller);
    for (size_t j = 0; j < size; j++)
        run->state[j] = j < n ? load_row(run, attempt->start, j) : splat(0);
    for (size_t d = 0; d < problem->seed_count; d++)
        run->state[(1 + d) * n + problem->seeds[d]] = splat(1);
    memcpy(run->trial, run->state, size * sizeof(Vec));
    run->trial[-1] = run->time = load_row(run, attempt->bounds, 0);
    run->next_time = load_row(run, attempt->bounds, 1);
    find_slope(run, run->slopes[0]);
    Vec total = splat(0);
    for (size_t j = 0; j < size; j++)
        total += magnitude(run->slopes[0][j]);
    finish_any(run, ~(total < INFINITY), FUNCTION_NOT_FINITE);
}

static void advance(Run *run, Mask accepted) {
    Vec *state = run->state, *trial = run->trial, *first = run->slopes[0], *last = run->slopes[STAGES - 1];
    for (size_t j = 0, size = run->size; j < size; j++) {
        state[j] = choose(accepted, trial[j], state[j]);
        first[j] = choose(accepted, last[j], first[j]);
    }
}

/* The last two stages are at one time, so they measure the Jacobian's largest eigenvalue (Hairer and Wanner 1996,
 * IV.2). The method is stable up to a step of 3.3 over that. */
static Mask looks_stiff(const Run *run) {
    Vec weights[STAGES], rise = splat(0), distance = splat(0);
    for (int s = 0; s < STAGES; s++)
        weights[s] = splat(WEIGHTS[STAGES - 1][s] - WEIGHTS[STAGES - 2][s]);
    for (size_t j = 0; j < run->size; j++) {
        rise += magnitude(run->slopes[STAGES - 1][j] - run->slopes[STAGES - 2][j]);
        distance += magnitude(
            multiply_add(weights[1], run->slopes[1][j], combine(run->slopes, j, splat(0), weights, STAGES - 1)));
    }
    return rise > 2 * distance;
}

static void hand_over(Run *run, Mask slow, Mask accepted) {
    if (!any(slow & run->live))
        return;
    if (!run->problem->method->expects_stiffness) {
        Vec votes = keep(slow & accepted, choose(looks_stiff(run), splat(1), splat(-1)));
        run->stiff_steps = larger(run->stiff_steps + votes, splat(0));
        slow &= run->stiff_steps >= STIFF_STEPS;
    }
    finish_any(run, slow, UNSOLVED);
}

void BUILD_NAME(step_lanes)(const Attempt *attempt, size_t first_lane) {
    const Problem *problem = attempt->problem;
    size_t n = problem->start_count;
    Run run = {attempt, problem, first_lane, n, .size = n * (1 + problem->direction_count)};
    start(&run);
    Vec begin = run.time, end = load_row(&run, attempt->bounds, problem->bound_count - 1), h = splat(FIRST_STEP);
    Vec patience = PATIENCE_OVER_SPAN / (end - begin);
    bool can_hand_over = problem->method->expects_stiffness ||
                         (problem->method->solve_one && problem->direction_count && n <= HANDED_STATES_MAX);
    for (size_t tries = 0; any(run.live); tries++) {
        Mask is_last = run.time + h > end;
        h = keep(run.live, choose(is_last, end - run.time, h));
        Vec error = keep(run.live, try_step(&run, h)), reached = choose(is_last, end, run.time + h);
        Mask accepted = run.live & (error <= 1);
        run.steps += keep(accepted, splat(1));
        finish_any(&run, run.steps > problem->max_steps, TOO_MANY_STEPS);
        write_outputs(&run, accepted, h, reached);
        if (tries > PATIENCE_AT_START && can_hand_over)
            hand_over(&run, (double)tries > PATIENCE_AT_START + patience * (run.time - begin), accepted);
        advance(&run, accepted);
        run.time = choose(accepted, reached, run.time);
        h *= step_factor(error);
        Mask stuck = (error >= 0.5) & ((run.time + h == run.time) | (h < 1e-100));
        finish_any(&run, stuck & (error == INFINITY), FUNCTION_NOT_FINITE);
        finish_any(&run, stuck, STEP_VANISHED);
    }
}
