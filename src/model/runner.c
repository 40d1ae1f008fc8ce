/* One thread's way into a model: through the engine where the program was traced, otherwise a point at a time. */
#include <math.h>
#include <stdlib.h>

#include "model/internal.h"

struct ModelRunner {
    const Model *model;
    TargetKind target;
    size_t lanes;
    double constant;
    Pointwise pointwise; /* its lasting arena holds all of the runner's memory */
    Machine *machines[PLAN_KINDS];
    double *point, *results;          /* of one lane */
    double *discrete, *lane_discrete; /* the discrete parameters' values in all lanes, and in one */
    int threads;                      /* 0 if it keeps its rows to itself */
    Team *team;
    Density outside;
    bool most_probable;
    size_t rejections;
    Error first_rejection;
};

/* Starts the team, and sends the plan to the ranks, where its rows are worth that. */
static bool enlist(ModelRunner *runner, int kind, const Plan *plan, const Shipment **shipment, Error *error) {
    static const double COST_PER_THREAD = 4e4; /* with less, a thread would mostly wait */
    PlanCost cost = plan_cost(plan);
    if (!runner->team)
        runner->team = team_create((int)fmin(runner->threads, cost.divisible / COST_PER_THREAD));
    if (!runner->model->options.ranks || cost.portable == 0 || model_row_sharing(runner->model) != ROWS_FOR_RANKS)
        return true;
    *shipment = model_shipment(runner->model, kind, runner->threads, error);
    return *shipment;
}

static bool make_machine(ModelRunner *runner, int kind, Error *error) {
    const Plan *plan = model_plan(runner->model, kind, error);
    const Shipment *shipment = NULL;
    if (!plan || (runner->threads && !enlist(runner, kind, plan, &shipment, error)))
        return false;
    if (setjmp(runner->pointwise.workshop.trap.jump)) {
        *error = runner->pointwise.workshop.error;
        return false;
    }
    runner->machines[kind] = machine_create_shared(&runner->pointwise.lasting, plan, (int)runner->lanes,
                                                   runner->model->instructions, runner->team, shipment);
    return true;
}

static Machine *loaded_machine(ModelRunner *runner, int kind, const double *points, Error *error) {
    if (!runner->machines[kind] && !make_machine(runner, kind, error))
        return NULL;
    machine_set_input(runner->machines[kind], INPUT_POINT, points);
    machine_set_input(runner->machines[kind], INPUT_DISCRETE, runner->discrete);
    return runner->machines[kind];
}

static bool make_buffers(ModelRunner *runner, Error *error) {
    const Model *model = runner->model;
    if (setjmp(runner->pointwise.workshop.trap.jump)) {
        *error = runner->pointwise.workshop.error;
        return false;
    }
    runner->point = ARENA_NEW(&runner->pointwise.lasting, double, model->dimension);
    runner->results = ARENA_NEW(&runner->pointwise.lasting, double, model->dimension + model->layout.columns.count);
    runner->discrete = ARENA_NEW(&runner->pointwise.lasting, double, model->discrete.count * runner->lanes);
    runner->pointwise.discrete = runner->lane_discrete =
        ARENA_NEW(&runner->pointwise.lasting, double, model->discrete.count);
    if (model_is_outside(model))
        runner->outside = outside_density(model, (int)runner->lanes, &runner->pointwise.lasting);
    return true;
}

ModelRunner *runner_create(const Model *model, TargetKind target, int lanes, Error *error) {
    ModelRunner *runner = calloc(1, sizeof *runner);
    if (!runner) {
        error_set(error, "error: out of memory");
        return NULL;
    }
    runner->model = model;
    runner->target = target;
    runner->lanes = (size_t)lanes;
    pointwise_start(&runner->pointwise, model);
    /* A model that was not traced has no constant, and refuses the targets that need a trace. */
    bool needs_trace = target_is_split(target) || (model->discrete.count && target != TARGET_JOINT);
    if (make_buffers(runner, error) &&
        (!(model->density_traced || needs_trace) || model_constant(model, target, &runner->constant, error)))
        return runner;
    runner_free(runner);
    return NULL;
}

void runner_free(ModelRunner *runner) {
    if (!runner)
        return;
    for (int kind = 0; kind < PLAN_KINDS; kind++)
        machine_release(runner->machines[kind]);
    team_free(runner->team);
    pointwise_free(&runner->pointwise);
    free(runner);
}

void runner_share_rows(ModelRunner *runner, int threads) {
    runner->threads = threads;
}

static const double *lane_point(ModelRunner *runner, const double *points, size_t lane) {
    for (size_t i = 0; i < runner->model->dimension; i++)
        runner->point[i] = points[i * runner->lanes + lane];
    for (size_t i = 0; i < runner->model->discrete.count; i++)
        runner->lane_discrete[i] = runner->discrete[i * runner->lanes + lane];
    return runner->point;
}

/* Sets the discrete parameters that the target sums out: to a draw, or without keys to their most probable values. */
static bool choose_discrete(ModelRunner *runner, const double *points, const uint64_t *keys, Error *error) {
    const Discrete *discrete = &runner->model->discrete;
    if (!discrete->count || runner->target == TARGET_JOINT)
        return true;
    Machine *machine = loaded_machine(runner, keys ? PLAN_WEIGHTS : PLAN_BEST_WEIGHTS, points, error);
    if (!machine)
        return false;
    machine_run(machine);
    elimination_choose(keys ? &discrete->posterior : &discrete->most_probable, discrete->ranges, discrete->count,
                       machine_output(machine, 0), runner->lanes, keys, runner->discrete);
    return true;
}

static bool lanes_equal(const ModelRunner *runner, const double *rows, size_t count, size_t a, size_t b) {
    size_t i = 0;
    while (i < count && rows[i * runner->lanes + a] == rows[i * runner->lanes + b])
        i++;
    return i == count;
}

/* Idle lanes hold copies of busy ones, which need not be worked out, or printed, again. */
static size_t first_equal_lane(const ModelRunner *runner, const double *points, const uint64_t *keys, size_t lane) {
    for (size_t other = 0; other < lane; other++)
        if ((!keys || keys[other] == keys[lane]) &&
            lanes_equal(runner, points, runner->model->dimension, other, lane) &&
            lanes_equal(runner, runner->discrete, runner->model->discrete.count, other, lane))
            return other;
    return lane;
}

static void copy_lane(const ModelRunner *runner, double *rows, size_t count, size_t from, size_t to) {
    for (size_t i = 0; rows && i < count; i++)
        rows[i * runner->lanes + to] = rows[i * runner->lanes + from];
}

/* After a pointwise run has stopped: false unless it was a mere rejection. */
static bool is_survivable(const ModelRunner *runner, Error *error) {
    if (runner->pointwise.stop == STOP_REJECTED)
        return true;
    *error = runner->pointwise.workshop.error;
    return false;
}

static bool evaluate_pointwise(void *context, const double *points, double *log_densities, double *gradients,
                               Error *error) {
    ModelRunner *runner = context;
    size_t dimension = runner->model->dimension;
    for (size_t lane = 0; lane < runner->lanes; lane++) {
        size_t twin = first_equal_lane(runner, points, NULL, lane);
        if (twin < lane) {
            log_densities[lane] = log_densities[twin];
            copy_lane(runner, gradients, dimension, twin, lane);
            continue;
        }
        double value = NAN;
        if (!pointwise_density(&runner->pointwise, lane_point(runner, points, lane), runner->target, true, &value,
                               gradients ? runner->results : NULL) &&
            !is_survivable(runner, error))
            return false;
        if (isfinite(value) && isfinite(runner->pointwise.apart))
            value += runner->pointwise.apart;
        log_densities[lane] = isfinite(value) ? value : -INFINITY;
        for (size_t i = 0; gradients && i < dimension; i++)
            gradients[i * runner->lanes + lane] = runner->results[i];
    }
    return true;
}

/* The engine neither prints nor tells a fatal error from a rejection, so such lanes run again on plain numbers. */
static bool replay(ModelRunner *runner, const double *points, const double *failures, Error *error) {
    if (!choose_discrete(runner, points, NULL, error))
        return false;
    for (size_t lane = 0; lane < runner->lanes; lane++) {
        double unused;
        if ((runner->model->density.prints || failures[lane] != 0) &&
            first_equal_lane(runner, points, NULL, lane) == lane &&
            !pointwise_density(&runner->pointwise, lane_point(runner, points, lane), runner->target, true, &unused,
                               NULL) &&
            !is_survivable(runner, error))
            return false;
    }
    return true;
}

static bool evaluate_in_lanes(void *context, const double *points, double *log_densities, double *gradients,
                              Error *error) {
    ModelRunner *runner = context;
    const Model *model = runner->model;
    Machine *machine = loaded_machine(runner, density_plan(runner->target, gradients), points, error);
    if (!machine)
        return false;
    machine_run(machine);
    const double *values = machine_output(machine, 0), *failures = machine_output(machine, 1);
    for (size_t lane = 0; lane < runner->lanes; lane++)
        log_densities[lane] = failures[lane] == 0 && isfinite(values[lane]) ? values[lane] : -INFINITY;
    if (gradients && model->dimension)
        memcpy(gradients, machine_output(machine, 2), model->dimension * runner->lanes * sizeof *gradients);
    return !(model->density.prints || model->density.may_be_fatal) || replay(runner, points, failures, error);
}

Density runner_density(ModelRunner *runner) {
    const Model *model = runner->model;
    if (model_is_outside(model))
        return runner->outside;
    return (Density){model->dimension, (int)runner->lanes, runner,
                     model->density_traced ? evaluate_in_lanes : evaluate_pointwise};
}

double runner_constant(const ModelRunner *runner) {
    return runner->constant;
}

double *runner_discrete(ModelRunner *runner) {
    return runner->discrete;
}

void runner_prefer_most_probable(ModelRunner *runner) {
    runner->most_probable = true;
}

const double *runner_factors(ModelRunner *runner, const double *points, Error *error) {
    Machine *machine = loaded_machine(runner, PLAN_FACTORS, points, error);
    if (!machine)
        return NULL;
    machine_run(machine);
    return machine_output(machine, 0);
}

const double *runner_wide_factors(ModelRunner *runner, const double *points, const double *totals, Error *error) {
    Machine *machine =
        points ? loaded_machine(runner, PLAN_WIDE_FACTORS, points, error) : runner->machines[PLAN_WIDE_FACTORS];
    if (!machine)
        return NULL;
    machine_set_input(machine, INPUT_TOTALS, totals);
    machine_run(machine);
    return machine_output(machine, 0);
}

bool runner_local_densities(ModelRunner *runner, const double *points, size_t colour, double *densities, Error *error) {
    const Neighbourhoods *neighbourhoods = &runner->model->discrete.neighbourhoods;
    if (!neighbourhoods->colours.factor_starts)
        return runner_density(runner).evaluate(runner, points, densities, NULL, error);
    const double *factors = runner_factors(runner, points, error);
    if (factors)
        neighbourhoods_add_up(neighbourhoods, colour, factors, runner->lanes, densities);
    return factors;
}

static void count_rejection(ModelRunner *runner, bool has_message) {
    if (runner->rejections++)
        return;
    if (has_message)
        runner->first_rejection = runner->pointwise.workshop.error;
    else
        error_set(&runner->first_rejection, "%s: error: a check in generated quantities failed",
                  runner->model->program->source->name);
}

static bool write_pointwise(ModelRunner *runner, BlockKind last, const double *points, const uint64_t *keys,
                            double *columns, Error *error) {
    const Layout *layout = &runner->model->layout;
    for (size_t lane = 0; lane < runner->lanes; lane++) {
        size_t twin = first_equal_lane(runner, points, keys, lane);
        if (twin < lane) {
            copy_lane(runner, columns, layout->ends[last], twin, lane);
            continue;
        }
        if (!pointwise_values(&runner->pointwise, lane_point(runner, points, lane), last,
                              keys ? key_number(keys[lane]) : 0, runner->results)) {
            if (!is_survivable(runner, error))
                return false;
            if (keys)
                count_rejection(runner, true);
        }
        for (size_t i = 0; i < layout->ends[last]; i++)
            columns[i * runner->lanes + lane] = runner->results[layout->rows.items[i]];
    }
    return true;
}

static void write_columns(const ModelRunner *runner, const Machine *machine, BlockKind last, double *columns) {
    const Layout *layout = &runner->model->layout;
    const double *values = machine_output(machine, 0);
    for (size_t i = 0; i < layout->ends[last]; i++)
        memcpy(columns + i * runner->lanes, values + layout->rows.items[i] * runner->lanes,
               runner->lanes * sizeof *columns);
}

bool runner_constrain(ModelRunner *runner, const double *points, double *columns, Error *error) {
    if (!choose_discrete(runner, points, NULL, error))
        return false;
    if (!runner->model->parameters_traced)
        return write_pointwise(runner, BLOCK_PARAMETERS, points, NULL, columns, error);
    Machine *machine = loaded_machine(runner, PLAN_PARAMETERS, points, error);
    if (!machine)
        return false;
    machine_run(machine);
    write_columns(runner, machine, BLOCK_PARAMETERS, columns);
    return true;
}

static bool reject_lane(ModelRunner *runner, const double *points, double key, size_t lane, double *columns,
                        Error *error) {
    const Model *model = runner->model;
    bool has_message = (!runner->rejections || model->generated.may_be_fatal) &&
                       !pointwise_values(&runner->pointwise, lane_point(runner, points, lane),
                                         BLOCK_GENERATED_QUANTITIES, key, runner->results);
    if (has_message && !is_survivable(runner, error))
        return false;
    count_rejection(runner, has_message);
    for (size_t i = model->layout.ends[BLOCK_TRANSFORMED_PARAMETERS]; i < model->layout.columns.count; i++)
        columns[i * runner->lanes + lane] = NAN;
    return true;
}

bool runner_generate(ModelRunner *runner, const double *points, const uint64_t *keys, double *columns, Error *error) {
    if (!choose_discrete(runner, points, runner->most_probable ? NULL : keys, error))
        return false;
    if (!runner->model->generated_traced)
        return write_pointwise(runner, BLOCK_GENERATED_QUANTITIES, points, keys, columns, error);
    Machine *machine = loaded_machine(runner, PLAN_GENERATED, points, error);
    if (!machine)
        return false;
    double numbers[LANES_MAX];
    for (size_t lane = 0; lane < runner->lanes; lane++)
        numbers[lane] = key_number(keys[lane]);
    machine_set_input(machine, INPUT_KEY, numbers);
    machine_run(machine);
    write_columns(runner, machine, BLOCK_GENERATED_QUANTITIES, columns);
    for (size_t lane = 0; lane < runner->lanes; lane++)
        if (machine_output(machine, 1)[lane] != 0 && !reject_lane(runner, points, numbers[lane], lane, columns, error))
            return false;
    return true;
}

size_t runner_rejection(const ModelRunner *runner, const char **first) {
    *first = runner->first_rejection.message;
    return runner->rejections;
}
