#include "model/meaning/observations.h"

#include <stdlib.h>

typedef struct {
    LIST(Value) values;
    LIST(Turn) turns; /* of each value */
    size_t rows;
} Observations;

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
        varying += piece->passes > piece_runs(piece) ? piece->passes : 1;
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

static void add_value(Meaning *meaning, Observations *observations, Value value, const Term *source) {
    LIST_PUSH(meaning->arena, observations->values, value);
    LIST_PUSH(meaning->arena, observations->turns, source ? source->turn : (Turn){0});
    observations->rows += value_size(value);
}

static Value column_value(Meaning *meaning, Real x) {
    return real_rows(x) == 1 ? value_real(x)
                             : value_from_column(meaning->context, shape_vector((int)real_rows(x)), false, x);
}

static void add_term(Meaning *meaning, Observations *observations, const Piece *piece) {
    const Term *term = term_of(piece->core);
    Value each = piece->passes ? column_value(meaning, piece->each)
                               : value_binary(meaning->context, OP_MULTIPLY, value_real(real_number(piece->weight)),
                                              term_log_densities(meaning->tracer, term));
    add_value(meaning, observations, each, piece->increment && piece->increment->turn.loop ? piece->increment : term);
}

static void add_observations(Query *query, Meaning *meaning, const Piece *pieces, size_t count,
                             Observations *observations) {
    Real total = real_number(0);
    bool by_terms = !are_parts(meaning, pieces, count), as_added = pieces->increment;
    for (size_t i = 0; i < count; i++) {
        as_added &= pieces[i].side == SIDE_LIKELIHOOD && pieces[i].increment == pieces->increment;
        if (pieces[i].side != SIDE_LIKELIHOOD)
            continue;
        if (pieces[i].conditional)
            meaning_fail(meaning, pieces[i].span, "move the condition into the arguments, with ?:",
                         "whether this runs depends on a parameter, so it is not the likelihood of an observation");
        total = graph_add(meaning->graph, total, piece_runs(&pieces[i]) > 1 ? pieces[i].each : pieces[i].value);
        by_terms &= is_sum_over_observations(&pieces[i]) || !varies(meaning, &pieces[i]);
    }
    if (!by_terms) {
        add_value(meaning, observations, as_added ? pieces->increment->arguments[0] : column_value(meaning, total),
                  pieces->increment ? pieces->increment : term_of(pieces->core));
        query_add_note(query,
                       as_added ? "Each number that line %d adds counts as one observation."
                                : "What one pass of the loop adds, from line %d on, counts as one observation.",
                       span_line(pieces->increment ? pieces->increment->span : pieces->span));
    }
    for (size_t i = 0; by_terms && i < count; i++) {
        if (pieces[i].side == SIDE_LIKELIHOOD && is_sum_over_observations(&pieces[i])) {
            add_term(meaning, observations, &pieces[i]);
        } else if (pieces[i].side == SIDE_LIKELIHOOD) {
            query_add_note(query, "The constant on line %d belongs to no observation, and is left out.",
                           span_line(pieces[i].span));
        }
    }
}

static int ascending(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* Models are compared observation by observation, so those of each loop on columns go back into the order of its
 * passes. */
static Value in_program_order(Meaning *meaning, const Observations *observations, Value all) {
    Arena *scratch = meaning->context->scratch;
    uint64_t *keys = ARENA_NEW(scratch, uint64_t, observations->rows); /* a pass above a row */
    const Turn *turns = observations->turns.items;
    bool moved = false;
    for (size_t i = 0, row = 0, start = 0; i < observations->values.count; i++) {
        size_t size = value_size(observations->values.items[i]), passes = real_rows(turns[i].counter);
        for (size_t k = 0; k < size; k++, row++) {
            keys[row] = (uint64_t)constant_at(turns[i].counter, k * passes / size) << 32 | row;
            moved |= row > start && keys[row] < keys[row - 1];
        }
        if (i + 1 < observations->values.count && turns[i + 1].loop == turns[i].loop)
            continue;
        if (moved)
            qsort(keys + start, row - start, sizeof *keys, ascending);
        start = row;
    }
    uint32_t *places = ARENA_NEW(scratch, uint32_t, observations->rows);
    for (size_t row = 0; row < observations->rows; row++)
        places[row] = (uint32_t)keys[row];
    return moved ? value_take(meaning->context, all, value_shape(all), places) : all;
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

Value pointwise_likelihood(Query *query, Meaning *meaning, Value values, void *closure) {
    (void)closure;
    meaning_trace(meaning);
    meaning_demand_split(meaning);
    Observations observations = {0};
    for (size_t first = 0, count; first < meaning->pieces.count; first += count) {
        count = next_group(meaning, first);
        add_observations(query, meaning, meaning->pieces.items + first, count, &observations);
    }
    note_reuse(query, meaning);
    tracer_effects(meaning->tracer)->checks.count = 0;
    size_t rows = observations.rows;
    Value all =
        value_join(meaning->context, shape_vector((int)rows), observations.values.items, observations.values.count);
    if (rows == 0)
        return all;
    Real column = value_column(meaning->context, in_program_order(meaning, &observations, all));
    if (value_size(values))
        meaning_bind_parameters(meaning, value_column(meaning->context, values));
    meaning_resolve(meaning, &column, 1);
    return value_from_column(meaning->context, shape_vector((int)rows), false, column);
}
