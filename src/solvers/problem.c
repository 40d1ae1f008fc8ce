#include "solvers/problem.h"

#include <math.h>

/* The block's operands. DIRECTED is the seeded elements of the start, and then the parameters. */
enum { WANTED, BOUNDS, START, DIRECTED, OPERAND_COUNT };

/* The result has the outcome in row 0, then the place of a failure, then the values. */
static size_t first_value_row(const Problem *problem) {
    return 1 + problem->routine->variable_count;
}

static size_t result_rows(const Problem *problem) {
    return first_value_row(problem) + problem->value_count * (1 + problem->direction_count);
}

static size_t operand_rows(const Problem *problem, int operand) {
    const size_t rows[] = {1, problem->bound_count, problem->start_count,
                           problem->seed_count + problem->routine->parameter_count};
    return rows[operand];
}

typedef struct {
    const Method *method;
    Caller *caller;
    double *work;
    void *state;
    double *operands[OPERAND_COUNT], *result; /* of one lane */
} Workspace;

static void *prepare(const Block *block, int lanes, Arena *arena) {
    const Problem *problem = (const Problem *)block;
    int width = lanes == 8 && instruction_set_best() == INSTRUCTIONS_AVX512 ? 8 : 4;
    Workspace *workspace = ARENA_NEW(arena, Workspace, 1);
    workspace->method = problem->method;
    workspace->caller = caller_create(arena, problem->routine, width);
    workspace->work = arena_lines(arena, problem->method->work_count(problem, (size_t)width), sizeof(double));
    if (problem->method->solve_one) {
        for (int i = 0; i < OPERAND_COUNT; i++)
            workspace->operands[i] = ARENA_NEW(arena, double, operand_rows(problem, i));
        workspace->result = ARENA_NEW(arena, double, result_rows(problem));
    }
    return workspace;
}

static void release(void *closure) {
    Workspace *workspace = closure;
    if (!workspace)
        return;
    machine_release(workspace->caller->machine);
    if (workspace->state)
        workspace->method->release(workspace->state);
}

static Attempt attempt_on(const Problem *problem, Workspace *workspace, const double *const *operands, double *result,
                          size_t lanes) {
    return (Attempt){.problem = problem,
                     .caller = workspace->caller,
                     .work = workspace->work,
                     .state = &workspace->state,
                     .lanes = lanes,
                     .bounds = operands[BOUNDS],
                     .start = operands[START],
                     .parameters = operands[DIRECTED] + problem->seed_count * lanes,
                     .outcome = result,
                     .where = result + lanes,
                     .values = result + first_value_row(problem) * lanes};
}

/* Copies a lane's operands to the workspace. False if they were there already, as those of an idle lane are. */
static bool take_lane(const Problem *problem, Workspace *workspace, const double *const *operands, size_t lanes,
                      size_t lane) {
    bool changed = false;
    for (int k = 0; k < OPERAND_COUNT; k++) {
        for (size_t i = 0; i < operand_rows(problem, k); i++) {
            Real x = real_number(operands[k][i * lanes + lane]);
            changed = changed || !real_same(x, real_number(workspace->operands[k][i]));
            workspace->operands[k][i] = x.number;
        }
    }
    return changed;
}

static void solve_alone(const Problem *problem, Workspace *workspace) {
    Attempt attempt = attempt_on(problem, workspace, (const double *const *)workspace->operands, workspace->result, 1);
    Caller *caller = workspace->caller;
    for (size_t i = 0; i < problem->routine->parameter_count * caller->lanes; i++)
        caller->parameters[i] = attempt.parameters[i / caller->lanes];
    caller_take_parameters(caller);
    *attempt.outcome = problem->method->solve_one(&attempt);
}

static void run(const Block *block, const double *const *operands, double *result, int lane_count, void *closure) {
    const Problem *problem = (const Problem *)block;
    Workspace *workspace = closure;
    size_t lanes = (size_t)lane_count, rows = result_rows(problem);
    Attempt attempt = attempt_on(problem, workspace, operands, result, lanes);
    memset(attempt.where, 0, problem->routine->variable_count * lanes * sizeof *result);
    for (size_t lane = 0; lane < lanes; lane++)
        result[lane] = operands[WANTED][lane] != 0 ? problem->method->check(&attempt, lane) : NOT_WANTED;
    if (problem->method->solve_lanes)
        problem->method->solve_lanes(&attempt);
    for (size_t lane = 0; lane < lanes; lane++) {
        if (result[lane] == UNSOLVED) {
            if (take_lane(problem, workspace, operands, lanes, lane))
                solve_alone(problem, workspace);
            for (size_t i = 0; i < rows; i++)
                result[i * lanes + lane] = workspace->result[i];
        }
        for (size_t i = first_value_row(problem); result[lane] != SOLVED && i < rows; i++)
            result[i * lanes + lane] = NAN;
    }
}

/* For a problem that was solved already, at the only point where its graph is used. */
static void run_solved(const Block *block, const double *const *operands, double *result, int lanes, void *closure) {
    (void)closure;
    memcpy(result, operands[START], result_rows((const Problem *)block) * (size_t)lanes * sizeof *result);
}

static Real adjoint(Graph *graph, const Node *node, Real seed, int operand) {
    (void)operand; /* the others are detached */
    const Problem *problem = node->payload;
    size_t first = first_value_row(problem), count = problem->value_count;
    Real weights = graph_slice(graph, seed, first, count);
    ArenaMark mark = arena_mark(graph->work);
    Real *sums = ARENA_NEW(graph->work, Real, problem->direction_count);
    for (size_t d = 0; d < problem->direction_count; d++) {
        Real derivatives = graph_slice(graph, real_of(node), first + (1 + d) * count, count);
        sums[d] = graph_sum(graph, graph_binary(graph, OP_MULTIPLY_OR_ZERO, weights, derivatives));
    }
    Real result = graph_pack(graph, sums, problem->direction_count);
    arena_release(graph->work, mark);
    return result;
}

/* The operands, element by element. */
typedef struct {
    const Real *cells[OPERAND_COUNT];
} Operands;

static Real *solve_at_once(Context *context, const Problem *problem, const Operands *operands) {
    const double *numbers[OPERAND_COUNT] = {&(double){1}};
    for (int k = BOUNDS; k < OPERAND_COUNT; k++) {
        double *each = ARENA_NEW(context->scratch, double, operand_rows(problem, k));
        for (size_t i = 0; i < operand_rows(problem, k); i++)
            each[i] = context->number(context, operands->cells[k][i]);
        numbers[k] = each;
    }
    Real *result = ARENA_NEW(context->scratch, Real, result_rows(problem));
    void *workspace = prepare(&problem->block, 1, context->scratch);
    run(&problem->block, numbers, &result->number, 1, workspace);
    release(workspace);
    return result;
}

/* Solves now what is plain, and what must call the evaluator as it goes. Anything else becomes a block. */
static Value solve(Context *context, Problem problem, const Operands *operands, bool plain) {
    Graph *graph = context->graph;
    size_t rows = result_rows(&problem);
    Real columns[OPERAND_COUNT], *solved = NULL;
    if (plain || !problem.routine->plan) {
        solved = solve_at_once(context, &problem, operands);
        if (!problem.direction_count)
            return value_from_cells(context, shape_array((int)rows), false, solved);
    }
    for (int k = 0; k < OPERAND_COUNT; k++) {
        size_t count = operand_rows(&problem, k);
        columns[k] = count ? graph_collect(graph, operands->cells[k], count) : real_number(0);
        if (k != DIRECTED)
            columns[k] = graph_unary(graph, OP_DETACH, columns[k]);
    }
    if (solved) {
        columns[START] = graph_data(graph, &solved->number, rows);
        problem.block = (Block){.name = "solved", .run = run_solved, .adjoint = adjoint};
    }
    Real node = graph_block(graph, &problem.block, sizeof problem, rows, columns, OPERAND_COUNT);
    return value_from_column(context, shape_array((int)rows), false, node);
}

static _Noreturn void explain(const Problem *problem, const Callee *callee, Value result) {
    static const char *const reasons[] = {
        [FUNCTION_REJECTS] = "the function rejects its arguments",
        [FUNCTION_NOT_FINITE] = "the function or its derivative is infinite or not a number",
        [START_NOT_FINITE] = "the initial values must be finite",
        [TIMES_NOT_FINITE] = "the times must be finite",
        [TIMES_OUT_OF_ORDER] = "the output times must be in order, and all after the initial time",
        [LIMITS_OUT_OF_ORDER] = "the lower limit must be at most the upper one, and they cannot be the same infinity",
        [TOO_MANY_STEPS] = "the solver has used up max_num_steps",
        [STEP_VANISHED] = "no step is small enough to meet the tolerances; the solution may run off to infinity",
        [NO_ROOT] = "no solution within the function tolerance was found from this guess",
        [SINGULAR_ROOT] = "the solution has no derivative, because the Jacobian there is singular",
        [INTEGRAL_UNSETTLED] = "the integral does not settle to the relative tolerance; split it at any jump or peak",
        [NO_MEMORY] = "out of memory",
    };
    Context *context = callee->context;
    Real *where = cells_new(context, callee->variable_count);
    for (size_t i = 0; i < callee->variable_count; i++)
        where[i] = real_number(context->number(context, value_at(context, result, 1 + i)));
    Outcome outcome = (Outcome)context->number(context, value_at(context, result, 0));
    if (outcome == FUNCTION_REJECTS)
        callee_call(callee, where); /* fails in its own words */
    bool has_place = outcome <= FUNCTION_NOT_FINITE || outcome == TOO_MANY_STEPS || outcome == STEP_VANISHED;
    if (has_place && problem->method->variable)
        context_fail(context, "at %s %g, %s", problem->method->variable, where[0].number, reasons[outcome]);
    context_fail(context, "%s", reasons[outcome]);
}

Value problem_solve(Problem problem, const Callee *callee, Value bounds, Value start) {
    Context *context = callee->context;
    Graph *graph = context->graph;
    const Method *method = problem.method;
    size_t parameter_count = callee->inputs.count - callee->variable_count;
    bool plain = !parameter_count && value_is_plain(bounds) && value_is_plain(start);
    ArenaMark mark = arena_mark(graph->work);
    Arena *arena = plain ? graph->work : graph->arena;

    Real wanted = context->condition(context), *directed = cells_new(context, callee->result_count + parameter_count);
    Operands operands = {{&wanted, value_cells(context, bounds), value_cells(context, start), directed}};
    uint32_t *seeds = ARENA_NEW(arena, uint32_t, callee->result_count);
    for (uint32_t i = 0; method->start_matters && !context->values_only && i < callee->result_count; i++) {
        if (real_is_number(operands.cells[START][i]))
            continue;
        directed[problem.seed_count] = operands.cells[START][i];
        seeds[problem.seed_count++] = i;
    }
    memcpy(directed + problem.seed_count, callee->inputs.items + callee->variable_count,
           parameter_count * sizeof(Real));
    problem.seeds = seeds;
    problem.bound_count = value_size(bounds);
    problem.start_count = value_size(start);
    problem.direction_count = context->values_only ? 0 : problem.seed_count + parameter_count;
    problem.block = (Block){.name = "solver",
                            .run = run,
                            .prepare = prepare,
                            .release = release,
                            .adjoint = problem.direction_count ? adjoint : NULL};
    size_t end_input = problem.direction_count  ? callee->inputs.count
                       : method->needs_jacobian ? callee->variable_count
                                                : method->first_input;
    problem.routine = routine_create(callee, method->first_input, end_input, arena);
    if (result_rows(&problem) > INT32_MAX / 8)
        context_fail(context, "the solution and its derivatives would be %zu numbers; the limit is %d",
                     result_rows(&problem), INT32_MAX / 8);

    Value result = solve(context, problem, &operands, plain);
    if (!context->holds(context, graph_not(graph, value_at(context, result, 0))))
        explain(&problem, callee, result);
    Value values = value_slice(context, result, shape_array((int)problem.value_count), first_value_row(&problem));
    arena_release(graph->work, mark);
    return values;
}

double positive_setting(Context *context, Value x, const char *name) {
    double least = INFINITY;
    for (size_t i = 0; i < value_size(x); i++) {
        double number = context->number(context, value_at(context, x, i));
        if (!(number > 0 && isfinite(number)))
            context_fail(context, "%s is %g, but must be positive and finite", name, number);
        least = fmin(least, number);
    }
    return least;
}

Real tangent(Graph *graph, Real x, Real slope) {
    Real change = graph_subtract(graph, x, graph_unary(graph, OP_DETACH, x));
    return graph_binary(graph, OP_MULTIPLY_OR_ZERO, graph_unary(graph, OP_DETACH, slope), change);
}

Outcome check_start(const Attempt *attempt, size_t lane) {
    for (size_t i = 0; i < attempt->problem->start_count; i++)
        if (!isfinite(attempt->start[i * attempt->lanes + lane]))
            return START_NOT_FINITE;
    return UNSOLVED;
}
