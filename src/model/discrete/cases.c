/* Programs whose loops or slices depend on the discrete parameters, traced once for each of their joint values. */
#include "model/internal.h"

static const double CASES_MAX = 10000, ROWS_MAX = 1.5e7;

typedef struct {
    Real *targets, *jacobians, *allowed; /* one for each case */
    Effects all;
} Cases;

/* False if the program cannot be traced even so. A case that it rejects is left as not allowed. */
static bool trace_case(Model *model, Tracer *tracer, Cases *cases, size_t index) {
    Workshop *workshop = &model->workshop;
    if (setjmp(workshop->trap.jump))
        return tracer_stop(tracer) == STOP_REJECTED;
    trace_parameters(tracer, traced_point(model, tracer));
    trace_block(tracer, BLOCK_TRANSFORMED_PARAMETERS);
    trace_block(tracer, BLOCK_MODEL);
    const Effects *effects = tracer_effects(tracer);
    cases->targets[index] = effects->target;
    cases->jacobians[index] = effects->jacobian;
    cases->allowed[index] = real_number(1);
    for (size_t i = 0; i < effects->checks.count; i++)
        cases->allowed[index] = graph_and(&workshop->graph, cases->allowed[index],
                                          all_rows_hold(&workshop->graph, effects->checks.items[i]));
    cases->all.prints |= effects->prints;
    cases->all.may_be_fatal |= effects->may_be_fatal;
    return true;
}

static bool trace_guarded(Model *model, const TraceSetup *setup, Cases *cases, size_t index) {
    ArenaMark mark = arena_mark(setup->values);
    Tracer *tracer = tracer_create(setup);
    Trap outer = model->workshop.trap;
    bool traced = trace_case(model, tracer, cases, index);
    model->workshop.trap = outer;
    arena_release(setup->values, mark);
    return traced;
}

static bool trace_all(Model *model, const TraceSetup *shared, Cases *cases, size_t count) {
    const Discrete *discrete = &model->discrete;
    Graph *graph = shared->graph;
    TraceSetup setup = *shared;
    Real *values = arena_take(graph->arena, discrete->count, sizeof *values);
    setup.discrete = values;
    double rows = 0;
    for (size_t index = 0, seen = graph->nodes.count; index < count; index++) {
        for (size_t i = discrete->count, rest = index; i-- > 0; rest /= discrete->ranges[i].size)
            values[i] = real_number(discrete->ranges[i].lowest + (double)(rest % discrete->ranges[i].size));
        if (!trace_guarded(model, &setup, cases, index))
            return false;
        for (; seen < graph->nodes.count; seen++)
            rows += graph->nodes.items[seen]->rows;
        if (rows > ROWS_MAX)
            return false;
    }
    return true;
}

bool discrete_trace_cases(Model *model, const TraceSetup *setup) {
    const Discrete *discrete = &model->discrete;
    Graph *graph = setup->graph;
    double joint = 1;
    Real index = real_number(0);
    for (size_t i = 0; i < discrete->count; i++) {
        const DiscreteRange *range = &discrete->ranges[i];
        joint *= (double)range->size;
        if (joint > CASES_MAX)
            return false;
        index = graph_add(graph, graph_multiply(graph, index, real_number((double)range->size)),
                          graph_subtract(graph, discrete->cells[i], real_number(range->lowest)));
    }
    size_t count = (size_t)joint;
    Cases cases = {.targets = ARENA_NEW(graph->arena, Real, count),
                   .jacobians = ARENA_NEW(graph->arena, Real, count),
                   .allowed = ARENA_NEW(graph->arena, Real, count)};
    if (!trace_all(model, setup, &cases, count))
        return false;
    cases.all.target = graph_gather(graph, graph_pack(graph, cases.targets, count), index);
    cases.all.jacobian = graph_gather(graph, graph_pack(graph, cases.jacobians, count), index);
    LIST_PUSH(graph->arena, cases.all.checks,
              graph_truth(graph, graph_gather(graph, graph_pack(graph, cases.allowed, count), index)));
    model->density = cases.all;
    return model->density_traced = true;
}
