/* From the traced graph to the engine's plans, each made when a runner first needs it. */
#include <math.h>

#include "engine/shipment.h"
#include "graph/derivative.h"
#include "graph/optimise.h"
#include "model/internal.h"

Real target_of(Graph *graph, const Effects *effects, TargetKind target) {
    return target == TARGET_NO_JACOBIAN ? effects->target : graph_add(graph, effects->target, effects->jacobian);
}

static Real failures_of(Graph *graph, const Effects *effects) {
    return graph_count_failures(graph, effects->checks.items, effects->checks.count);
}

static const Target *prepared_target(Model *model, TargetKind kind) {
    Target *target = &model->targets[kind];
    if (target->ready)
        return target;
    Graph *graph = &model->workshop.graph;
    Effects effects = model->density;
    effects.target = target_is_split(kind) ? split_target(model, kind) : target_of(graph, &effects, kind);
    if (model->discrete.count && kind != TARGET_JOINT)
        effects = discrete_marginal(model, kind, effects.target, &effects);
    Real roots[] = {effects.target, failures_of(graph, &effects)};
    graph_optimise(graph, roots, 2, true);
    target->value = graph_split_constant(graph, roots[0], &target->constant);
    target->constant += target_is_split(kind) ? 0 : model->density.apart;
    target->failures = roots[1];
    target->ready = true;
    return target;
}

static const Plan *make_plan(Model *model, int kind) {
    Graph *graph = &model->workshop.graph;
    if (kind < PLAN_DENSITY) {
        Real roots[] = {model->parameter_values, real_number(0)};
        if (kind == PLAN_GENERATED) {
            roots[0] = model->all_values;
            roots[1] = failures_of(graph, &model->generated);
        } else if (kind == PLAN_WEIGHTS || kind == PLAN_BEST_WEIGHTS) {
            roots[0] = discrete_weights(model, kind == PLAN_WEIGHTS ? ELIMINATE_SUM : ELIMINATE_MAX);
        } else if (kind == PLAN_FACTORS) {
            roots[0] = model->discrete.neighbourhoods.factors;
        } else if (kind == PLAN_WIDE_FACTORS) {
            roots[0] = model->discrete.neighbourhoods.outer;
        }
        graph_optimise(graph, roots, 2, kind > PLAN_GENERATED);
        return plan_create(graph, roots, 2);
    }
    const Target *target = prepared_target(model, (TargetKind)((kind - PLAN_DENSITY) / 2));
    Real outputs[] = {target->value, target->failures, real_number(0)};
    if ((kind - PLAN_DENSITY) % 2 && model->dimension) {
        Real point = graph_input(graph, INPUT_POINT, model->dimension);
        graph_gradient(graph, target->value, &point, &outputs[2], 1);
    }
    return plan_create(graph, outputs, 3);
}

/* Plans are a cache, so making one does not count as changing the model. */
bool model_under_lock(const Model *shared, void (*work)(Model *, void *), void *argument, Error *error) {
    Model *model = (Model *)shared;
    pthread_mutex_lock(&model->lock);
    bool ok = true;
    if (setjmp(model->workshop.trap.jump)) {
        *error = model->workshop.error;
        ok = false;
    } else {
        work(model, argument);
    }
    pthread_mutex_unlock(&model->lock);
    return ok;
}

static void ensure_plan(Model *model, void *argument) {
    int kind = *(int *)argument;
    if (model->plans[kind])
        return;
    model->plans[kind] = make_plan(model, kind);
    workshop_set_aside(&model->workshop);
}

static void ensure_target(Model *model, void *target) {
    prepared_target(model, *(TargetKind *)target);
}

static void ensure_neighbourhoods(Model *model, void *unused) {
    (void)unused;
    if (!model->discrete.neighbourhoods.colours.starts)
        discrete_find_neighbourhoods(model);
}

const Colours *model_colours(const Model *model, Error *error) {
    return model_under_lock(model, ensure_neighbourhoods, NULL, error) ? &model->discrete.neighbourhoods.colours : NULL;
}

const Plan *model_plan(const Model *model, int kind, Error *error) {
    return model_under_lock(model, ensure_plan, &kind, error) ? model->plans[kind] : NULL;
}

typedef struct {
    int kind, threads;
} ShipmentRequest;

static void ensure_shipment(Model *model, void *argument) {
    const ShipmentRequest *request = argument;
    if (model->shipments[request->kind])
        return;
    model->shipments[request->kind] =
        shipment_send(&model->workshop.nodes, model->plans[request->kind], model->options.ranks,
                      (Means){model->instructions, request->threads});
    workshop_set_aside(&model->workshop);
}

const Shipment *model_shipment(const Model *model, int kind, int threads, Error *error) {
    return model_under_lock(model, ensure_shipment, &(ShipmentRequest){kind, threads}, error) ? model->shipments[kind]
                                                                                              : NULL;
}

static PlanCost gradient_cost(const Model *model) {
    Error ignored; /* the first gradient reports it */
    TargetKind target = model->discrete.obstacle ? TARGET_JOINT : TARGET_POSTERIOR;
    const Plan *plan = model->density_traced && !model_is_outside(model)
                           ? model_plan(model, density_plan(target, true), &ignored)
                           : NULL;
    return plan ? plan_cost(plan) : (PlanCost){.all = 1e6};
}

double model_gradient_cost(const Model *model) {
    return gradient_cost(model).all;
}

RowSharing model_row_sharing(const Model *model) {
    /* The first is about a millisecond. The second is a sampler's own work, which sharing rows leaves to one thread. */
    static const double LARGE_COST = 1e6, COORDINATE_COST = 30;
    PlanCost cost = gradient_cost(model);
    double all = cost.all + COORDINATE_COST * (double)model->dimension;
    if (model->options.ranks && cost.portable >= fmax(LARGE_COST, 0.75 * all))
        return ROWS_FOR_RANKS;
    return cost.divisible >= fmax(LARGE_COST, 0.95 * all) ? ROWS_FOR_THREADS : ROWS_FOR_NOBODY;
}

bool model_constant(const Model *model, TargetKind target, double *constant, Error *error) {
    if (!model_under_lock(model, ensure_target, &target, error))
        return false;
    *constant = model->targets[target].constant;
    return true;
}
