/* Binding a program to its data, and tracing it. */
#include <stdlib.h>

#include "engine/shipment.h"
#include "graph/optimise.h"
#include "model/data/bind.h"
#include "model/internal.h"

void workshop_start(Workshop *workshop) {
    workshop->trap.error = &workshop->error;
    workshop->nodes = workshop->work = workshop->values = (Arena){.trap = &workshop->trap};
    workshop->graph = (Graph){.arena = &workshop->nodes, .work = &workshop->work};
}

void workshop_clear(Workshop *workshop) {
    arena_release(&workshop->nodes, (ArenaMark){0});
    arena_release(&workshop->work, (ArenaMark){0});
    arena_release(&workshop->values, (ArenaMark){0});
    workshop->graph = (Graph){.arena = &workshop->nodes, .work = &workshop->work};
}

void workshop_set_aside(Workshop *workshop) {
    arena_set_aside(&workshop->nodes);
    arena_set_aside(&workshop->work);
    arena_set_aside(&workshop->values);
}

void workshop_free(Workshop *workshop) {
    arena_free(&workshop->nodes);
    arena_free(&workshop->work);
    arena_free(&workshop->values);
}

static TraceSetup setup_for(Model *model) {
    Workshop *workshop = &model->workshop;
    return (TraceSetup){.program = model->program,
                        .library = &model->library,
                        .graph = &workshop->graph,
                        .values = &workshop->values,
                        .data = model->data,
                        .discrete = model->discrete.cells};
}

static void bind_data(Model *model, const Dataset *data) {
    TraceSetup setup = setup_for(model);
    setup.key = real_number(key_number(model->options.seed));
    setup.print = model->options.print;
    setup.print_context = model->options.print_context;
    Tracer *tracer = tracer_create(&setup);
    trace_data(tracer, data);
    model->parameter_starts = trace_parameter_starts(tracer);
    model->dimension = model->parameter_starts[model->program->blocks[BLOCK_PARAMETERS]->count];
    layout_build(&model->layout, tracer, model->program, &model->workshop.nodes);
    columns_label(model->layout.columns.items, model->layout.columns.count, model->program, data,
                  &model->workshop.nodes);
    setup.data = model->data = tracer;
    discrete_declare(model, &setup);
}

static Real values_column(Model *model, Tracer *tracer, BlockKind last) {
    Value values = layout_values(tracer, model->program, last);
    return value_size(values) ? value_column(tracer_context(tracer), values) : real_number(0);
}

static void find_constant_columns(Model *model, Real values, size_t count) {
    const Node *pack = real_as(values, OP_PACK);
    Graph *graph = &model->workshop.graph;
    for (size_t i = 0; i < count && (pack || real_as(values, OP_GATHER) || real_is_constant(values)); i++)
        model->layout.columns.items[i].constant =
            real_is_number(graph_element(graph, values, model->layout.rows.items[i]));
}

Value traced_point(const Model *model, Tracer *tracer) {
    Context *context = tracer_context(tracer);
    Real point = model->dimension ? graph_input(context->graph, INPUT_POINT, model->dimension) : real_number(0);
    return value_from_column(context, shape_vector((int)model->dimension), false, point);
}

static void trace_density(Model *model, Tracer *tracer) {
    trace_parameters(tracer, traced_point(model, tracer));
    model->parameter_values = values_column(model, tracer, BLOCK_PARAMETERS);
    model->parameters_traced = true;
    find_constant_columns(model, model->parameter_values, model->layout.ends[BLOCK_PARAMETERS]);
    trace_block(tracer, BLOCK_TRANSFORMED_PARAMETERS);
    model->before_model_block = *tracer_effects(tracer);
    model->transformed_traced = true;
    trace_block(tracer, BLOCK_MODEL);
    model->density = *tracer_effects(tracer);
    model->density_traced = true;
}

static void trace_generated(Model *model, Tracer *tracer) {
    Effects *effects = tracer_effects(tracer);
    *effects = model->before_model_block;
    /* The density's lists go on from the same items. */
    effects->checks.capacity = effects->checks.count;
    effects->location_scales.capacity = effects->location_scales.count;
    trace_block(tracer, BLOCK_GENERATED_QUANTITIES);
    model->all_values = values_column(model, tracer, BLOCK_GENERATED_QUANTITIES);
    find_constant_columns(model, model->all_values, model->layout.columns.count);
    model->generated = *effects;
    model->generated_traced = !effects->prints;
}

/* False if it stops with an error. A program that cannot be traced is none, and neither is a rejection in generated
 * quantities, which spoils only them. */
static bool attempt(Model *model, Tracer *tracer, void (*stage)(Model *, Tracer *)) {
    if (setjmp(model->workshop.trap.jump))
        return tracer_stop(tracer) == STOP_UNTRACEABLE ||
               (stage == trace_generated && tracer_stop(tracer) != STOP_ERROR);
    stage(model, tracer);
    return true;
}

static bool build(Model *model, const Dataset *data) {
    if (setjmp(model->workshop.trap.jump))
        return false;
    bind_data(model, data);
    TraceSetup setup = setup_for(model);
    setup.key = graph_input(setup.graph, INPUT_KEY, 1);
    setup.batches_loops = true;
    setup.without_jacobian = model->options.estimated;
    Tracer *tracer = tracer_create(&setup);
    return attempt(model, tracer, trace_density) &&
           (!model->transformed_traced || attempt(model, tracer, trace_generated));
}

static bool settle_discrete(Model *model) {
    if (setjmp(model->workshop.trap.jump))
        return false;
    TraceSetup setup = setup_for(model);
    discrete_prepare(model, &setup);
    return true;
}

Model *model_create(const Program *program, const Dataset *data, const ModelOptions *options, Error *error) {
    Model *model = calloc(1, sizeof *model);
    if (!model) {
        error_set(error, "error: out of memory");
        return NULL;
    }
    model->program = program;
    model->options = *options;
    Workshop *workshop = &model->workshop;
    workshop_start(workshop);
    workshop->nodes.spill = workshop->work.spill = workshop->values.spill = data ? data->arena.spill : NULL;
    model->library.arena = &model->workshop.nodes;
    pthread_mutex_init(&model->lock, NULL);
    if (instruction_set_find(options->instruction_set, &model->instructions, &workshop->error) && build(model, data) &&
        settle_discrete(model)) {
        workshop_set_aside(workshop);
        return model;
    }
    *error = workshop->error;
    model_free(model);
    return NULL;
}

void model_free(Model *model) {
    if (!model)
        return;
    for (int kind = 0; kind < PLAN_KINDS; kind++)
        shipment_recall(model->shipments[kind]);
    pthread_mutex_destroy(&model->lock);
    workshop_free(&model->workshop);
    free(model);
}

size_t model_dimension(const Model *model) {
    return model->dimension;
}

const ModelColumn *model_columns(const Model *model, size_t *count) {
    *count = model->layout.columns.count;
    return model->layout.columns.items;
}

size_t model_parameter_column_count(const Model *model) {
    return model->layout.ends[BLOCK_PARAMETERS];
}
