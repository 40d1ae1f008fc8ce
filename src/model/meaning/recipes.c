/* The queries of split.h. */
#include "model/meaning/observations.h"
#include "model/meaning/prior.h"
#include "model/meaning/query.h"
#include "model/predict.h"

static Value unconstrained_point(Query *query, Meaning *meaning, Value values, void *closure) {
    (void)query, (void)closure;
    meaning_set_parameters(meaning, values);
    return trace_free_values(meaning->tracer, meaning->model->dimension);
}

static Value draw_from_prior(Query *query, Meaning *meaning, Value values, void *closure) {
    (void)query, (void)values, (void)closure;
    meaning_trace(meaning);
    Prior prior = prior_find(meaning);
    tracer_effects(meaning->tracer)->checks.count = 0;
    return values_as_columns(meaning, prior_draw(meaning, &prior));
}

static Value draw_in_part(Query *query, Meaning *meaning, Value values, void *closure) {
    (void)query, (void)closure;
    meaning_trace(meaning);
    Prior prior = prior_find_in_part(meaning, values);
    tracer_effects(meaning->tracer)->checks.count = 0;
    return values_as_columns(meaning, prior_draw(meaning, &prior));
}

static Value draw_if_allowed(Query *query, Meaning *meaning, Value values, void *closure) {
    (void)query, (void)values, (void)closure;
    meaning_trace(meaning);
    Prior prior = prior_find(meaning);
    Effects *effects = tracer_effects(meaning->tracer);
    effects->checks.count = meaning->transformed_checks;
    LIST_PUSH(meaning->arena, effects->checks, graph_not(meaning->graph, effects->rejected));
    Value drawn = prior_draw(meaning, &prior);
    meaning_bind_parameters(meaning, value_column(meaning->context, drawn));
    meaning_resolve(meaning, effects->checks.items, effects->checks.count);
    return values_as_columns(meaning, drawn);
}

Query *query_create_allowed_prior(const Model *model, int lanes, Error *error) {
    return query_make(model, (QuerySetup){.recipe = draw_if_allowed}, lanes, error);
}

Query *query_create(const Model *model, QueryKind kind, int lanes, Error *error) {
    const QuerySetup setups[] = {
        [QUERY_UNCONSTRAIN] = {.recipe = unconstrained_point, .plain_rows = model->dimension},
        [QUERY_POINTWISE] = {.recipe = pointwise_likelihood},
        [QUERY_PRIOR_DRAW] = {.recipe = draw_from_prior},
        [QUERY_PRIOR_IN_PART] = {.recipe = draw_in_part},
    };
    return query_make(model, setups[kind], lanes, error);
}
