/* Stiff ODEs through CVODES and DAEs through IDAS, one lane at a time, with exact Jacobians and sensitivities. */
#include <cvodes/cvodes.h>
#include <idas/idas.h>
#include <math.h>
#include <nvector/nvector_serial.h>
#include <stdlib.h>
#include <sunlinsol/sunlinsol_dense.h>

#include "solvers/ode.h"

/* What the callbacks return. After RETRY the solver takes a smaller step. */
enum { FINE = 0, RETRY = 1, STOP = -1 };

/* Made when a thread first needs it: most problems never do. */
typedef struct {
    SUNContext context;
    void *cvodes, *idas;
    SUNMatrix matrix;
    SUNLinearSolver linear;
    int n, directions;
    /* The state, followed by its sensitivities; the same for its rate of change. */
    N_Vector *states, *rates;
    const Attempt *attempt;
    bool evaluated; /* the caller holds the function at attempt->where */
    Outcome trouble;
} Solver;

void implicit_release(void *state) {
    Solver *solver = state;
    CVodeFree(&solver->cvodes);
    IDAFree(&solver->idas);
    SUNLinSolFree(solver->linear);
    SUNMatDestroy(solver->matrix);
    N_VDestroyVectorArray(solver->states, 1 + solver->directions);
    N_VDestroyVectorArray(solver->rates, 1 + solver->directions);
    if (solver->context)
        SUNContext_Free(&solver->context);
    free(solver);
}

/* Runs the user's function, unless it has just run at this point. `rate` is NULL for an ODE. */
static int evaluate(Solver *solver, double time, N_Vector state, N_Vector rate) {
    double *where = solver->attempt->where;
    size_t bytes = (size_t)solver->n * sizeof *where;
    if (solver->evaluated && where[0] == time && memcmp(where + 1, NV_DATA_S(state), bytes) == 0 &&
        (!rate || memcmp(where + 1 + solver->n, NV_DATA_S(rate), bytes) == 0))
        return FINE;
    where[0] = time;
    memcpy(where + 1, NV_DATA_S(state), bytes);
    if (rate)
        memcpy(where + 1 + solver->n, NV_DATA_S(rate), bytes);
    solver->evaluated = caller_run_one(solver->attempt->caller, where);
    solver->trouble = solver->evaluated ? STEP_VANISHED : FUNCTION_REJECTS;
    return solver->evaluated ? FINE : STOP;
}

static int check_finite(Solver *solver, N_Vector x) {
    if (isfinite(N_VL1Norm(x)))
        return FINE;
    solver->trouble = FUNCTION_NOT_FINITE;
    return RETRY;
}

static int residual(double time, N_Vector state, N_Vector rate, N_Vector result, void *closure) {
    Solver *solver = closure;
    if (evaluate(solver, time, state, rate))
        return STOP;
    for (int i = 0; i < solver->n; i++)
        NV_DATA_S(result)[i] = *solver->attempt->caller->results[i];
    return check_finite(solver, result);
}

/* By the state, plus `scale` times that by its rate. */
static int jacobian(Solver *solver, double time, N_Vector state, N_Vector rate, double scale, SUNMatrix matrix) {
    size_t n = (size_t)solver->n;
    if (evaluate(solver, time, state, rate))
        return STOP;
    SUNMatZero(matrix);
    caller_add_partials(solver->attempt->caller, 1, n, 1, SM_DATA_D(matrix));
    if (rate)
        caller_add_partials(solver->attempt->caller, 1 + n, n, scale, SM_DATA_D(matrix));
    return FINE;
}

/* The function's derivative in each direction, given those of the state and its rate. */
static int directional(Solver *solver, N_Vector *states, N_Vector *rates, N_Vector *results) {
    const Caller *caller = solver->attempt->caller;
    const Routine *routine = caller->routine;
    size_t n = (size_t)solver->n, seeds = solver->attempt->problem->seed_count;
    for (size_t d = 0; d < (size_t)solver->directions; d++) {
        double *result = memset(NV_DATA_S(results[d]), 0, n * sizeof *result);
        for (size_t k = 0; k < routine->partials.count; k++) {
            Partial at = routine->partials.items[k];
            double change = at.input <= n                        ? NV_DATA_S(states[d])[at.input - 1]
                            : at.input < routine->variable_count ? NV_DATA_S(rates[d])[at.input - 1 - n]
                                                                 : seeds + at.input - routine->variable_count == d;
            if (change != 0)
                result[at.result] += *caller->partials[k] * change;
        }
        if (check_finite(solver, results[d]))
            return RETRY;
    }
    return FINE;
}

/* SUNDIALS passes its callbacks more than they need. */
#define SPARE __attribute__((unused))

static int ode_slope(double time, N_Vector state, N_Vector slope, void *solver) {
    return residual(time, state, NULL, slope, solver);
}

static int ode_jacobian(double time, N_Vector state, SPARE N_Vector slope, SUNMatrix matrix, void *solver,
                        SPARE N_Vector a, SPARE N_Vector b, SPARE N_Vector c) {
    return jacobian(solver, time, state, NULL, 0, matrix);
}

static int ode_sensitivities(SPARE int count, double time, N_Vector state, SPARE N_Vector slope, N_Vector *states,
                             N_Vector *slopes, void *solver, SPARE N_Vector a, SPARE N_Vector b) {
    return evaluate(solver, time, state, NULL) ? STOP : directional(solver, states, NULL, slopes);
}

static int dae_jacobian(double time, double scale, N_Vector state, N_Vector rate, SPARE N_Vector value,
                        SUNMatrix matrix, void *solver, SPARE N_Vector a, SPARE N_Vector b, SPARE N_Vector c) {
    return jacobian(solver, time, state, rate, scale, matrix);
}

static int dae_sensitivities(SPARE int count, double time, N_Vector state, N_Vector rate, SPARE N_Vector value,
                             N_Vector *states, N_Vector *rates, N_Vector *results, void *solver, SPARE N_Vector a,
                             SPARE N_Vector b, SPARE N_Vector c) {
    return evaluate(solver, time, state, rate) ? STOP : directional(solver, states, rates, results);
}

static void keep_quiet(SPARE int code, SPARE const char *module, SPARE const char *function, SPARE char *message,
                       SPARE void *closure) {}

static bool create_cvodes(Solver *solver, const Problem *problem) {
    void *memory = solver->cvodes = CVodeCreate(CV_BDF, solver->context);
    if (!memory || CVodeSetErrHandlerFn(memory, keep_quiet, NULL) ||
        CVodeInit(memory, ode_slope, 0, solver->states[0]) || CVodeSetUserData(memory, solver) ||
        CVodeSStolerances(memory, problem->relative_tolerance, problem->absolute_tolerance) ||
        CVodeSetMaxErrTestFails(memory, 20) || CVodeSetMaxConvFails(memory, 50) ||
        CVodeSetLinearSolver(memory, solver->linear, solver->matrix) || CVodeSetJacFn(memory, ode_jacobian))
        return false;
    return !solver->directions ||
           !(CVodeSensInit(memory, solver->directions, CV_STAGGERED, ode_sensitivities, solver->states + 1) ||
             CVodeSensEEtolerances(memory) || CVodeSetSensErrCon(memory, SUNTRUE));
}

static bool create_idas(Solver *solver, const Problem *problem) {
    void *memory = solver->idas = IDACreate(solver->context);
    if (!memory || IDASetErrHandlerFn(memory, keep_quiet, NULL) ||
        IDAInit(memory, residual, 0, solver->states[0], solver->rates[0]) || IDASetUserData(memory, solver) ||
        IDASStolerances(memory, problem->relative_tolerance, problem->absolute_tolerance) ||
        IDASetMaxErrTestFails(memory, 20) || IDASetLinearSolver(memory, solver->linear, solver->matrix) ||
        IDASetJacFn(memory, dae_jacobian))
        return false;
    return !solver->directions || !(IDASensInit(memory, solver->directions, IDA_STAGGERED, dae_sensitivities,
                                                solver->states + 1, solver->rates + 1) ||
                                    IDASensEEtolerances(memory) || IDASetSensErrCon(memory, SUNTRUE));
}

static bool create_vectors(Solver *solver) {
    N_Vector model = SUNContext_Create(NULL, &solver->context) ? NULL : N_VNew_Serial(solver->n, solver->context);
    if (!model)
        return false;
    solver->states = N_VCloneVectorArray(1 + solver->directions, model);
    solver->rates = N_VCloneVectorArray(1 + solver->directions, model);
    solver->matrix = SUNDenseMatrix(solver->n, solver->n, solver->context);
    solver->linear = solver->matrix ? SUNLinSol_Dense(model, solver->matrix, solver->context) : NULL;
    N_VDestroy(model);
    return solver->states && solver->rates && solver->linear;
}

static void load_start(Solver *solver) {
    const Attempt *attempt = solver->attempt;
    size_t n = (size_t)solver->n;
    for (int d = 0; d <= solver->directions; d++) {
        N_VConst(0, solver->states[d]);
        N_VConst(0, solver->rates[d]);
    }
    memcpy(NV_DATA_S(solver->states[0]), attempt->start, n * sizeof(double));
    memcpy(NV_DATA_S(solver->rates[0]), attempt->start + n, (attempt->problem->start_count - n) * sizeof(double));
    for (size_t d = 0; d < attempt->problem->seed_count; d++)
        NV_DATA_S(solver->states[1 + d])[attempt->problem->seeds[d]] = 1;
}

/* The thread's solver, with the attempt's start in its vectors. NULL when memory runs out. */
static Solver *solver_for(const Attempt *attempt, bool (*create)(Solver *, const Problem *)) {
    const Problem *problem = attempt->problem;
    bool is_new = !*attempt->state;
    Solver *solver = is_new ? calloc(1, sizeof *solver) : *attempt->state;
    if (!solver)
        return NULL;
    solver->n = (int)problem->routine->result_count;
    solver->directions = (int)problem->direction_count;
    solver->attempt = attempt;
    solver->evaluated = false;
    solver->trouble = STEP_VANISHED;
    bool ready = !is_new || create_vectors(solver);
    if (ready)
        load_start(solver);
    if (ready && (!is_new || create(solver, problem)))
        return *attempt->state = solver;
    implicit_release(solver);
    return NULL;
}

static void write_output(const Solver *solver, size_t output) {
    size_t n = (size_t)solver->n, stride = solver->attempt->problem->value_count;
    for (size_t d = 0; d <= (size_t)solver->directions; d++)
        memcpy(solver->attempt->values + d * stride + output * n, NV_DATA_S(solver->states[d]), n * sizeof(double));
}

static bool take_step(Solver *solver, double toward, double *reached) {
    if (solver->cvodes)
        return CVode(solver->cvodes, toward, solver->states[0], reached, CV_ONE_STEP) >= 0;
    return IDASolve(solver->idas, toward, reached, solver->states[0], solver->rates[0], IDA_ONE_STEP) >= 0;
}

static bool interpolate(Solver *solver, double time) {
    void *memory = solver->cvodes ? solver->cvodes : solver->idas;
    return !(solver->cvodes ? CVodeGetDky : IDAGetDky)(memory, time, 0, solver->states[0]) &&
           !(solver->directions &&
             (solver->cvodes ? CVodeGetSensDky : IDAGetSensDky)(memory, time, 0, solver->states + 1));
}

/* Step by step: left to themselves, the solvers go on with steps that no longer change the time. */
static Outcome integrate(Solver *solver) {
    const Problem *problem = solver->attempt->problem;
    const double *times = solver->attempt->bounds;
    double reached = times[0];
    if ((solver->cvodes ? CVodeSetStopTime(solver->cvodes, times[problem->bound_count - 1])
                        : IDASetStopTime(solver->idas, times[problem->bound_count - 1])))
        return STEP_VANISHED;
    for (size_t k = 1; k < problem->bound_count; k++) {
        for (size_t steps = 0; reached < times[k]; steps++) {
            double before = reached;
            if ((double)steps >= problem->max_steps)
                return TOO_MANY_STEPS;
            if (!take_step(solver, times[k], &reached) || reached == before)
                return solver->trouble;
        }
        if (!interpolate(solver, times[k]))
            return STEP_VANISHED;
        write_output(solver, k - 1);
    }
    return SOLVED;
}

Outcome solve_stiff_ode(const Attempt *attempt) {
    Solver *solver = solver_for(attempt, create_cvodes);
    if (!solver || CVodeReInit(solver->cvodes, attempt->bounds[0], solver->states[0]) ||
        (solver->directions && CVodeSensReInit(solver->cvodes, CV_STAGGERED, solver->states + 1)))
        return NO_MEMORY;
    return integrate(solver);
}

static bool restart_idas(Solver *solver) {
    load_start(solver);
    return !IDAReInit(solver->idas, solver->attempt->bounds[0], solver->states[0], solver->rates[0]) &&
           !(solver->directions && IDASensReInit(solver->idas, IDA_STAGGERED, solver->states + 1, solver->rates + 1));
}

/* Marks the states whose rates appear in the residual. The others, and the rates, follow from these. */
static bool mark_differential(Solver *solver) {
    const Caller *caller = solver->attempt->caller;
    const Routine *routine = caller->routine;
    size_t n = (size_t)solver->n;
    N_Vector marks = solver->rates[0];
    N_VConst(0, marks);
    for (size_t k = 0; k < routine->partials.count; k++) {
        size_t input = routine->partials.items[k].input;
        if (input > n && input <= 2 * n && (routine->plan || *caller->partials[k] != 0))
            NV_DATA_S(marks)[input - 1 - n] = 1;
    }
    return !IDASetId(solver->idas, marks);
}

Outcome solve_dae(const Attempt *attempt) {
    Solver *solver = solver_for(attempt, create_idas);
    const double *times = attempt->bounds;
    if (solver && evaluate(solver, times[0], solver->states[0], solver->rates[0]))
        return FUNCTION_REJECTS;
    if (!solver || !mark_differential(solver) || !restart_idas(solver))
        return NO_MEMORY;
    /* The sensitivities need a consistent start too. Where none can be worked out, the user's may be one. */
    if (IDACalcIC(solver->idas, IDA_YA_YDP_INIT, times[1]) && !restart_idas(solver))
        return NO_MEMORY;
    return integrate(solver);
}
