/* The log prior of given discrete values. Only a prior's own checks and the declared bounds can make it -infinity: any
 * other check that fails is the likelihood's. */
#include "model/meaning/query.h"

static Real checks_hold(Meaning *meaning) {
    Effects *effects = tracer_effects(meaning->tracer);
    Real all = real_number(1);
    for (size_t i = 0; i < effects->checks.count; i++)
        all = graph_and(meaning->graph, all, all_rows_hold(meaning->graph, effects->checks.items[i]));
    effects->checks.count = 0;
    return all;
}

static Real bounds_hold(Meaning *meaning) {
    Real all = real_number(1);
    for (const Symbol *symbol = meaning->symbols.items; symbol < meaning->symbols.items + meaning->symbols.count;
         symbol++) {
        Value sides[] = {value_binary(meaning->context, OP_LESS_EQUAL, symbol->lower, symbol->value),
                         value_binary(meaning->context, OP_LESS_EQUAL, symbol->value, symbol->upper)};
        for (int i = 0; i < 2; i++)
            all =
                graph_and(meaning->graph, all, all_rows_hold(meaning->graph, value_column(meaning->context, sides[i])));
    }
    return all;
}

/* Calling a density again is the way to learn which checks are its own. */
static Real checked_value(Meaning *meaning, const Piece *piece) {
    Graph *graph = meaning->graph;
    const Term *term = term_of(piece->core);
    Real value = piece->value;
    if (!term || term->kind != TERM_DENSITY)
        return value;
    term_log_densities(meaning->tracer, term);
    Real holds = checks_hold(meaning);
    for (int upper = 0; upper < 2; upper++) {
        Value bound = upper ? term->upper : term->lower, y = term->arguments[0];
        if (!bound.kind || !value_size(y))
            continue;
        Value within = value_binary(meaning->context, OP_LESS_EQUAL, upper ? y : bound, upper ? bound : y);
        holds = graph_and(graph, holds, all_rows_hold(graph, value_column(meaning->context, within)));
    }
    if (piece->conditional && real_as(value, OP_SELECT)) {
        const Real *x = real_node(value)->operands;
        holds = graph_or(graph, holds, real_is(x[2], 0) ? graph_not(graph, x[0]) : x[0]);
    }
    return graph_select(graph, holds, value, real_number(-__builtin_inf()));
}

static Value log_prior(Query *query, Meaning *meaning, Value values, void *closure) {
    (void)query, (void)closure;
    meaning_trace(meaning);
    meaning_demand_split(meaning);
    tracer_effects(meaning->tracer)->checks.count = 0;
    Real total = real_number(0);
    for (size_t i = 0; i < meaning->pieces.count; i++) {
        const Piece *piece = &meaning->pieces.items[i];
        if (piece->loose)
            piece_fail_open(meaning, piece, "it is a bare constant");
        if (piece->side == SIDE_PRIOR)
            total = graph_add(meaning->graph, total, checked_value(meaning, piece));
    }
    total = graph_select(meaning->graph, bounds_hold(meaning), total, real_number(-__builtin_inf()));
    if (value_size(values))
        meaning_bind_parameters(meaning, value_column(meaning->context, values));
    meaning_resolve(meaning, &total, 1);
    return value_real(total);
}

Query *query_create_discrete_prior(const Model *model, int lanes, Error *error) {
    return query_make(model, (QuerySetup){.recipe = log_prior}, lanes, error);
}
