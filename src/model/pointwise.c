/* Running the program for one point: for what cannot be traced once for all points, for print, and for messages. */
#include <math.h>

#include "graph/derivative.h"
#include "model/internal.h"

void pointwise_start(Pointwise *run, const Model *model) {
    *run = (Pointwise){.model = model};
    workshop_start(&run->workshop);
    run->lasting.trap = &run->workshop.trap;
    run->library.arena = &run->lasting;
}

void pointwise_free(Pointwise *run) {
    workshop_free(&run->workshop);
    arena_free(&run->lasting);
}

static Real *discrete_values(Pointwise *run) {
    const Discrete *discrete = &run->model->discrete;
    Real *values = discrete->count ? arena_take(&run->workshop.values, discrete->count, sizeof *values) : NULL;
    for (size_t i = 0; i < discrete->count; i++)
        values[i] = real_number(run->discrete ? run->discrete[i] : discrete->ranges[i].lowest);
    return values;
}

/* Forgets the last run. */
static TraceSetup fresh_setup(Pointwise *run, bool prints) {
    Workshop *workshop = &run->workshop;
    const Model *model = run->model;
    workshop_clear(workshop);
    run->tracer = NULL;
    return (TraceSetup){.program = model->program,
                        .library = &run->library,
                        .graph = &workshop->graph,
                        .values = &workshop->values,
                        .data = model->data,
                        .discrete = discrete_values(run),
                        .demands_finite = run->demands_finite,
                        .print = prints ? model->options.print : NULL,
                        .print_context = model->options.print_context};
}

static bool stopped(Pointwise *run) {
    run->stop = run->tracer ? tracer_stop(run->tracer) : STOP_ERROR;
    return false;
}

static Value plain_point(Pointwise *run, const double *point) {
    Context *context = tracer_context(run->tracer);
    Real *cells = cells_new(context, run->model->dimension);
    for (size_t i = 0; i < run->model->dimension; i++)
        cells[i] = real_number(isnan(point[i]) ? NAN : point[i]); /* no NaN from outside may pass for a node */
    return value_from_cells(context, shape_vector((int)run->model->dimension), false, cells);
}

static void run_density(Pointwise *run, const double *point, TargetKind target, bool prints, double *log_density,
                        double *gradient) {
    size_t dimension = run->model->dimension;
    TraceSetup setup = fresh_setup(run, prints);
    Real at, input = real_number(0);
    Evaluation evaluation = {.graph = setup.graph, .inputs = &at};
    setup.at_hand = &evaluation;
    Tracer *tracer = run->tracer = tracer_create(&setup);
    Value x = plain_point(run, point);
    if (gradient) {
        at = value_column(tracer_context(tracer), x);
        input = graph_input(setup.graph, INPUT_POINT, dimension);
        x = value_from_column(tracer_context(tracer), value_shape(x), false, input);
    }
    trace_parameters(tracer, x);
    trace_block(tracer, BLOCK_TRANSFORMED_PARAMETERS);
    trace_block(tracer, BLOCK_MODEL);
    Real total = target_of(setup.graph, tracer_effects(tracer), target), adjoint;
    *log_density = evaluation_of(&evaluation, total).number;
    if (!gradient)
        return;
    graph_gradient(setup.graph, total, &input, &adjoint, 1);
    adjoint = evaluation_of(&evaluation, adjoint);
    for (size_t i = 0; i < dimension; i++)
        gradient[i] = constant_at(adjoint, i);
}

bool pointwise_density(Pointwise *run, const double *point, TargetKind target, bool prints, double *log_density,
                       double *gradient) {
    if (setjmp(run->workshop.trap.jump))
        return stopped(run);
    run_density(run, point, target, prints, log_density, run->model->dimension ? gradient : NULL);
    run->apart = tracer_effects(run->tracer)->apart;
    return true;
}

static void write_values(Pointwise *run, BlockKind last, double *values) {
    Value all = layout_values(run->tracer, run->model->program, last);
    if (value_size(all))
        memcpy(values, value_cells(tracer_context(run->tracer), all), value_size(all) * sizeof *values);
}

bool pointwise_values(Pointwise *run, const double *point, BlockKind last, double key, double *values) {
    for (size_t i = 0; i < run->model->layout.ends[last]; i++)
        values[i] = NAN;
    if (setjmp(run->workshop.trap.jump))
        return stopped(run);
    TraceSetup setup = fresh_setup(run, true);
    setup.key = real_number(key);
    run->tracer = tracer_create(&setup);
    trace_parameters(run->tracer, plain_point(run, point));
    write_values(run, BLOCK_PARAMETERS, values);
    if (last == BLOCK_PARAMETERS)
        return true;
    trace_block(run->tracer, BLOCK_TRANSFORMED_PARAMETERS);
    write_values(run, BLOCK_TRANSFORMED_PARAMETERS, values);
    trace_block(run->tracer, BLOCK_GENERATED_QUANTITIES);
    write_values(run, BLOCK_GENERATED_QUANTITIES, values);
    return true;
}

static bool unconstrain(Pointwise *run, const Dataset *values, double *point, double *discrete) {
    if (setjmp(run->workshop.trap.jump))
        return false;
    TraceSetup setup = fresh_setup(run, false);
    trace_unconstrain(tracer_create(&setup), values, point);
    if (discrete && setup.discrete)
        memcpy(discrete, setup.discrete, run->model->discrete.count * sizeof *discrete);
    return true;
}

bool model_unconstrain(const Model *model, const Dataset *values, double *point, Error *error) {
    return model_read_start(model, values, point, NULL, error);
}

bool model_read_start(const Model *model, const Dataset *values, double *point, double *discrete, Error *error) {
    Pointwise run;
    pointwise_start(&run, model);
    run.discrete = discrete;
    bool ok = unconstrain(&run, values, point, discrete);
    if (!ok)
        *error = run.workshop.error;
    pointwise_free(&run);
    return ok;
}

static void explain_gradient(Pointwise *run, const double *point, Error *reason) {
    const Model *model = run->model;
    double log_density;
    run->lasting.trap = NULL;
    double *gradient = ARENA_NEW(&run->lasting, double, model->dimension);
    run->lasting.trap = &run->workshop.trap;
    error_set(reason, "%s: error: the log density or its gradient overflows at this point",
              model->program->source->name);
    if (!gradient || !pointwise_density(run, point, TARGET_POSTERIOR, false, &log_density, gradient))
        return;
    const Stmt *block = model->program->blocks[BLOCK_PARAMETERS];
    for (int i = 0; i < block->count; i++) {
        for (size_t k = model->parameter_starts[i]; k < model->parameter_starts[i + 1]; k++) {
            if (isfinite(gradient[k]))
                continue;
            Error message;
            error_set(&message, "the derivative of the log density by %s is %g", block->statements[i]->variable->name,
                      gradient[k]);
            error_at(reason, block->statements[i]->span, message.message,
                     "look for a square root, a power or a division at exactly 0");
            return;
        }
    }
}

void model_explain(const Model *model, const double *point, Error *reason) {
    if (model_is_outside(model)) {
        error_set(reason, "error: the caller's function gave no finite log density and gradient there");
        return;
    }
    model_explain_joint(model, point, NULL, reason);
    if (model->discrete.count)
        error_append(reason, "\nnote: that is with each discrete parameter at its lowest value");
}

void model_explain_joint(const Model *model, const double *point, const double *discrete, Error *reason) {
    Pointwise run;
    pointwise_start(&run, model);
    run.discrete = discrete;
    double log_density;
    run.demands_finite = true;
    if (pointwise_density(&run, point, TARGET_POSTERIOR, false, &log_density, NULL))
        explain_gradient(&run, point, reason);
    else
        *reason = run.workshop.error;
    pointwise_free(&run);
}
