/* The queries of split.h. */
#include "model/meaning/prior.h"
#include "model/meaning/query.h"
#include "model/predict.h"

typedef LIST(Value) Values;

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

/* A density, or the log tail of censored observations. */
static bool is_sum_over_observations(const Piece *piece) {
    const Term *term = term_of(piece->core);
    return term && (term->kind == TERM_DENSITY || (piece->weight > 0 && strstr(term->call->name, "_lc")));
}

static bool varies(Meaning *meaning, const Piece *piece) {
    return piece->side == SIDE_LIKELIHOOD &&
           (is_sum_over_observations(piece) || real_traits(meaning, piece->value) & HAS_PARAMETER);
}

/* Whether the pieces are only parts of one observation: several, of which one is not about a data variable. So is
 * `0 ~ bernoulli(theta); y[n] ~ poisson(lambda) T[1, ];` in a hurdle model. */
static bool are_parts(Meaning *meaning, const Piece *pieces, size_t count) {
    size_t varying = 0;
    bool unnamed = false;
    for (const Piece *piece = pieces; piece < pieces + count; piece++) {
        if (!varies(meaning, piece))
            continue;
        varying++;
        unnamed |= !is_sum_over_observations(piece) ||
                   !expr_uses(term_of(piece->core)->call->operands[0], &meaning->from_data);
    }
    return varying > 1 && unnamed;
}

static uint64_t pass_of(const Piece *piece) {
    return piece->increment ? piece->increment->pass : term_of(piece->core) ? term_of(piece->core)->pass : 0;
}

/* How many pieces make up the next observations: a pass of a loop if they are parts of one, and otherwise a run. */
static size_t next_group(Meaning *meaning, size_t first) {
    const Piece *pieces = meaning->pieces.items + first;
    size_t count = 1;
    bool starts_pass = pass_of(pieces) && (first == 0 || pass_of(pieces - 1) != pass_of(pieces));
    while (starts_pass && first + count < meaning->pieces.count && pass_of(&pieces[count]) == pass_of(pieces))
        count++;
    return are_parts(meaning, pieces, count) ? count : pieces_run(meaning, first);
}

static void add_observations(Query *query, Meaning *meaning, const Piece *pieces, size_t count, Values *observations) {
    Context *context = meaning->context;
    Real total = real_number(0);
    bool by_terms = !are_parts(meaning, pieces, count), as_added = pieces->increment;
    for (size_t i = 0; i < count; i++) {
        as_added &= pieces[i].side == SIDE_LIKELIHOOD && pieces[i].increment == pieces->increment;
        if (pieces[i].side != SIDE_LIKELIHOOD)
            continue;
        if (pieces[i].conditional)
            meaning_fail(meaning, pieces[i].span, "move the condition into the arguments, with ?:",
                         "whether this runs depends on a parameter, so it is not the likelihood of an observation");
        total = graph_add(meaning->graph, total, pieces[i].value);
        by_terms &= is_sum_over_observations(&pieces[i]) || !varies(meaning, &pieces[i]);
    }
    if (!by_terms) {
        LIST_PUSH(meaning->arena, *observations, as_added ? pieces->increment->arguments[0] : value_real(total));
        query_add_note(query,
                       as_added ? "Each number that line %d adds counts as one observation."
                                : "What one pass of the loop adds, from line %d on, counts as one observation.",
                       span_line(pieces->increment ? pieces->increment->span : pieces->span));
    }
    for (size_t i = 0; by_terms && i < count; i++) {
        if (pieces[i].side == SIDE_LIKELIHOOD && is_sum_over_observations(&pieces[i])) {
            Value each = term_log_densities(meaning->tracer, term_of(pieces[i].core));
            each = value_binary(context, OP_MULTIPLY, value_real(real_number(pieces[i].weight)), each);
            LIST_PUSH(meaning->arena, *observations, each);
        } else if (pieces[i].side == SIDE_LIKELIHOOD) {
            query_add_note(query, "The constant on line %d belongs to no observation, and is left out.",
                           span_line(pieces[i].span));
        }
    }
}

static void note_reuse(Query *query, Meaning *meaning) {
    VariableSet observed = flows_observed(&meaning->flows);
    for (size_t v = 0; v < observed.count; v++) {
        VariableSet made = {0};
        set_add(meaning->arena, &made, observed.items[v]);
        flows_spread(&meaning->flows, &made);
        for (size_t i = 0; i < meaning->flows.calls.count; i++) {
            const CallSite *site = &meaning->flows.calls.items[i];
            for (int k = 1; site->block == BLOCK_MODEL && call_is_density(site->call) && k < site->call->operand_count;
                 k++)
                if (expr_uses(site->call->operands[k], &made))
                    query_add_note(
                        query,
                        "Leaving out an element of %s removes only its own term: the distribution on line %d "
                        "still uses its value.",
                        observed.items[v]->name, span_line(site->call->span));
        }
    }
}

static Value pointwise_likelihood(Query *query, Meaning *meaning, Value values, void *closure) {
    (void)closure;
    meaning_trace(meaning);
    meaning_demand_split(meaning);
    Values observations = {0};
    for (size_t first = 0, count; first < meaning->pieces.count; first += count) {
        count = next_group(meaning, first);
        add_observations(query, meaning, meaning->pieces.items + first, count, &observations);
    }
    note_reuse(query, meaning);
    tracer_effects(meaning->tracer)->checks.count = 0;
    size_t rows = 0;
    for (size_t i = 0; i < observations.count; i++)
        rows += value_size(observations.items[i]);
    Value all = value_join(meaning->context, shape_vector((int)rows), observations.items, observations.count);
    if (rows == 0)
        return all;
    Real column = value_column(meaning->context, all);
    if (value_size(values))
        meaning_bind_parameters(meaning, value_column(meaning->context, values));
    meaning_resolve(meaning, &column, 1);
    return value_from_column(meaning->context, shape_vector((int)rows), false, column);
}

Query *query_create(const Model *model, QueryKind kind, int lanes, Error *error) {
    const QuerySetup setups[] = {
        [QUERY_UNCONSTRAIN] = {.recipe = unconstrained_point, .plain_rows = model->dimension},
        [QUERY_POINTWISE] = {.recipe = pointwise_likelihood},
        [QUERY_PRIOR_DRAW] = {.recipe = draw_from_prior},
    };
    return query_make(model, setups[kind], lanes, error);
}
