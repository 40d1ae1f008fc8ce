/* Deciding what becomes of a model's discrete parameters. */
#include "graph/walk.h"
#include "model/internal.h"

const DiscreteRange *model_discrete(const Model *model, size_t *count) {
    *count = model->discrete.count;
    return model->discrete.ranges;
}

const char *model_discrete_obstacle(const Model *model) {
    return model->discrete.obstacle;
}

size_t model_discrete_place(const Model *model, size_t column) {
    return model->layout.rows.items[column];
}

const bool *model_random_columns(const Model *model) {
    return model->discrete.random_columns;
}

void discrete_declare(Model *model, const TraceSetup *setup) {
    Discrete *discrete = &model->discrete;
    Graph *graph = setup->graph;
    for (size_t i = 0; i < model->layout.ends[BLOCK_PARAMETERS]; i++)
        discrete->count += model->layout.columns.items[i].integer;
    if (!discrete->count)
        return;
    discrete->input = graph_input(graph, INPUT_DISCRETE, discrete->count);
    discrete->cells = arena_take(graph->arena, discrete->count, sizeof(Real));
    for (size_t i = 0; i < discrete->count; i++)
        discrete->cells[i] = graph_element(graph, discrete->input, i);

    DiscreteRange *ranges = ARENA_NEW(graph->arena, DiscreteRange, discrete->count);
    TraceSetup own = *setup;
    own.discrete = discrete->cells;
    Tracer *tracer = tracer_create(&own);
    trace_discrete_ranges(tracer, traced_point(model, tracer), ranges);
    discrete->ranges = ranges;
}

/* For each of the first `count` columns, whether its row of `values` depends on the input. */
static bool *columns_using(Model *model, Real values, size_t count, Real input) {
    Graph *graph = &model->workshop.graph;
    bool *uses = ARENA_NEW(graph->arena, bool, count);
    ArenaMark mark = arena_mark(graph->work);
    Real *rows = ARENA_NEW(graph->work, Real, count);
    for (size_t c = 0; c < count; c++)
        rows[c] = graph_element(graph, values, model->layout.rows.items[c]);
    Walk walk = graph_walk(graph, rows, count);
    bool *reached = ARENA_NEW(graph->work, bool, walk.count);
    for (size_t place = 0; place < walk.count; place++) {
        const Node *node = walk.nodes[place];
        reached[place] = real_same(real_of(node), input);
        for (uint32_t i = 0; i < node->count; i++)
            reached[place] |= !real_is_number(node->operands[i]) && reached[walk_place(&walk, node->operands[i])];
    }
    for (size_t c = 0; c < count; c++)
        uses[c] = !real_is_number(rows[c]) && reached[walk_place(&walk, rows[c])];
    arena_release(graph->work, mark);
    return uses;
}

static bool shapes_continuous(Model *model) {
    if (!model->parameters_traced)
        return true;
    size_t count = model->layout.ends[BLOCK_PARAMETERS];
    const bool *uses = columns_using(model, model->parameter_values, count, model->discrete.input);
    for (size_t c = 0; c < count; c++)
        if (uses[c] && !model->layout.columns.items[c].integer)
            return true;
    return false;
}

static const bool *find_random_columns(Model *model) {
    Graph *graph = &model->workshop.graph;
    size_t count = model->layout.columns.count;
    if (model->generated_traced)
        return columns_using(model, model->all_values, count, graph_input(graph, INPUT_KEY, 1));
    bool *random = ARENA_NEW(graph->arena, bool, count);
    for (size_t c = model->layout.ends[BLOCK_TRANSFORMED_PARAMETERS]; c < count; c++)
        random[c] = true;
    return random;
}

static bool eliminate_posterior(Model *model, Reduction reduction, Elimination *result) {
    Graph *graph = &model->workshop.graph;
    return eliminate(graph, model->discrete.input, model->discrete.ranges,
                     target_of(graph, &model->density, TARGET_POSTERIOR), &model->density, reduction, result);
}

void discrete_prepare(Model *model, const TraceSetup *setup) {
    Discrete *discrete = &model->discrete;
    if (!discrete->count)
        return;
    discrete->shape_continuous = shapes_continuous(model);
    discrete->random_columns = model->dimension ? NULL : find_random_columns(model);
    if (!model->density_traced && !discrete_trace_cases(model, setup))
        discrete->obstacle = "a loop, size or slice depends on the parameters";
    else if (model->density.may_be_fatal)
        discrete->obstacle = "the model may call fatal_error";
    else if (!eliminate_posterior(model, ELIMINATE_SUM, &discrete->posterior))
        discrete->obstacle = "too many joint values would have to be tried";
}

static _Noreturn void refuse(Model *model, const char *cause, const char *hint) {
    const Stmt *block = model->program->blocks[BLOCK_PARAMETERS], *first = NULL;
    for (int i = block->count; i-- > 0;)
        if (block->statements[i]->kind == STMT_DECLARE && block->statements[i]->sized->type.kind == TYPE_INT)
            first = block->statements[i];
    const char *message =
        arena_format(&model->workshop.nodes, "this method needs the discrete parameters summed out, but %s", cause);
    error_at(&model->workshop.error, first ? first->span : block->span, message, hint);
    trap_unwind(&model->workshop.trap);
}

Effects discrete_marginal(Model *model, TargetKind kind, Real total, const Effects *effects) {
    Discrete *discrete = &model->discrete;
    if (discrete->obstacle)
        refuse(model, discrete->obstacle, "`posterity sample` can fit this model, with Gibbs steps");
    if (kind == TARGET_POSTERIOR)
        return discrete->posterior.marginal;
    /* One unconstrained point would stand for several declared values. */
    if (discrete->shape_continuous)
        refuse(model, "a bound or scale of a continuous parameter depends on them", "use `posterity sample`");
    Elimination result;
    if (!eliminate(&model->workshop.graph, discrete->input, discrete->ranges, total, effects, ELIMINATE_SUM, &result))
        refuse(model, "too many joint values would have to be tried", "use `posterity sample`");
    return result.marginal;
}

Real discrete_weights(Model *model, Reduction reduction) {
    Discrete *discrete = &model->discrete;
    if (reduction == ELIMINATE_SUM)
        return discrete->posterior.weights;
    /* The same tables as for the sum, so they fit. */
    eliminate_posterior(model, ELIMINATE_MAX, &discrete->most_probable);
    return discrete->most_probable.weights;
}
