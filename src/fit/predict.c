#include "fit/predict.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "model/predict.h"

enum { MISSING_DRAWN_MAX = 10000 }; /* their draws take 0.3 GB */
enum { CHUNK = 8 * LANES_MAX, TRIES_PER_DRAW = 10000 };
enum { STREAM_PRIOR = 48, STREAM_OBSERVED, STREAM_DERIVED, STREAM_MISSING };

/* Draw k has the parameters of the source's draw k / repeats. */
typedef struct {
    const Draws *source;
    size_t repeats;
} Parameters;

static uint64_t key_of(const Study *study, uint64_t purpose, size_t draw) {
    Random random = random_stream(study->options.seed, purpose, draw, 0);
    return random_bits(&random);
}

static void read_parameters(const Study *study, Parameters from, size_t draw, double *values) {
    for (size_t c = 0; c < model_parameter_column_count(study->model); c++)
        values[c] =
            draws_column(from.source, &from.source->kept, from.source->method_column_count + c)[draw / from.repeats];
}

/* The draws in which every row is NaN. */
typedef struct {
    size_t count, first;
} Rejections;

/* Row r of the query goes to column places[r], or without `places` to column first + r. */
static Rejections fill(Study *study, Query *query, Parameters from, uint64_t purpose, size_t first_column,
                       const size_t *places) {
    const Draws *draws = study->draws;
    size_t total = draws->chains * draws->kept.rows, width = model_parameter_column_count(study->model),
           rows = query_rows(query);
    Rejections rejections = {0};
    ArenaMark mark = arena_mark(&study->arena);
    double *values = ARENA_NEW(&study->arena, double, CHUNK *width + 1);
    double *results = ARENA_NEW(&study->arena, double, CHUNK *rows);
    for (size_t first = 0; rows && first < total; first += CHUNK) {
        size_t count = total - first < CHUNK ? total - first : CHUNK;
        uint64_t keys[CHUNK];
        for (size_t k = 0; k < count; k++) {
            keys[k] = key_of(study, purpose, first + k);
            read_parameters(study, from, first + k, values + k * width);
        }
        study_ask(study, query, count, values, keys, results);
        study->evaluations += count;
        for (size_t r = 0; r < rows; r++) {
            double *column = draws_column(draws, &draws->kept, places ? places[r] : first_column + r) + first;
            for (size_t k = 0; k < count; k++)
                column[k] = results[k * rows + r];
        }
        for (size_t k = 0; k < count; k++) {
            size_t r = 0;
            while (r < rows && isnan(results[k * rows + r]))
                r++;
            if (r == rows && !rejections.count++)
                rejections.first = first + k;
        }
    }
    arena_release(&study->arena, mark);
    return rejections;
}

static void fill_from_prior(Study *study, Query *query) {
    Draws *draws = study->draws;
    size_t rows = query_rows(query), kept = 0, rejected = 0;
    double *results = ARENA_NEW(&study->arena, double, CHUNK *rows);
    while (kept < draws->kept.rows) {
        if (rejected > TRIES_PER_DRAW * (kept + 10))
            trap_raise(
                &study->trap,
                "error: the program rejects nearly every draw from the prior\n"
                "hint: declare bounds on the parameters in place of `reject` or bounds on transformed parameters");
        uint64_t keys[CHUNK];
        for (size_t k = 0; k < CHUNK; k++)
            keys[k] = key_of(study, STREAM_PRIOR, kept + rejected + k);
        study_ask(study, query, CHUNK, NULL, keys, results);
        for (size_t k = 0; k < CHUNK && kept < draws->kept.rows; k++) {
            for (size_t r = 0; r < rows; r++)
                draws_column(draws, &draws->kept, r)[kept] = results[k * rows + r];
            *(isnan(results[k * rows]) ? &rejected : &kept) += 1;
        }
    }
    if (rejected)
        draws_note(draws, "The program rejected %.3g%% of the draws from the prior, and they were drawn again.",
                   100 * (double)rejected / (double)(rejected + kept));
}

static void fill_derived(Study *study, Query *query, DerivedOptions options, Parameters from, size_t first_column,
                         const size_t *places) {
    Rejections rejections = fill(study, query, from, STREAM_DERIVED, first_column, places);
    if (!rejections.count)
        return;
    options.plain = true;
    Query *plain = study_query(study, query_create_derived(study->model, options, LANES_MAX, study->trap.error));
    double *values = ARENA_NEW(&study->arena, double, model_parameter_column_count(study->model) + 1);
    uint64_t key = key_of(study, STREAM_DERIVED, rejections.first);
    read_parameters(study, from, rejections.first, values);
    study_ask(study, plain, 1, values, &key, ARENA_NEW(&study->arena, double, query_rows(plain)));
    Error reason;
    error_set(&reason, "%s", query_rejection(plain));
    if (reason.message[0])
        draws_note_error(
            study->draws,
            arena_format(&study->arena,
                         "The program rejected %zu draws, whose derived values are NaN. The first:", rejections.count),
            &reason);
}

void predict_derived(Study *study) {
    Query *query =
        study_query(study, query_create_derived(study->model, (DerivedOptions){0}, LANES_MAX, study->trap.error));
    fill_derived(study, query, (DerivedOptions){0}, (Parameters){study->draws, 1},
                 model_parameter_column_count(study->model), NULL);
}

/* The draws outlive the queries that name their columns. */
static void add_column(Study *study, ModelColumn *columns, size_t *count, ModelColumn column) {
    Arena *arena = &study->draws->arena;
    const char **names[] = {&column.name, &column.label, &column.variable};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (!(*names[i] = arena_text(arena, *names[i], strlen(*names[i]))))
            trap_raise(&study->trap, "error: out of memory");
    columns[(*count)++] = column;
}

/* The new columns are NaN. */
static void widen(Study *study, DrawTable *table, size_t more) {
    size_t length = study->draws->chains * table->rows, width = draws_width(study->draws);
    study_require(study, draws_reserve(study->draws, table, (double)((width + more) * length), study->trap.error));
    for (size_t i = width * length; i < (width + more) * length; i++)
        table->values[i] = NAN;
}

void predict_missing(Study *study, const Dataset *data) {
    Draws *draws = study->draws;
    size_t missing = dataset_missing(data);
    if (missing > MISSING_DRAWN_MAX)
        draws_note(draws, "Over %d missing values are not predicted unasked; predict draws them.", MISSING_DRAWN_MAX);
    if (missing == 0 || missing > MISSING_DRAWN_MAX)
        return;
    if (!draws_have_parameters(draws, study->model)) {
        draws_note(draws, "The missing values are not predicted, since that needs all of the parameters to be kept.");
        return;
    }
    Error refusal;
    Query *query = query_create_missing(study->model, data, LANES_MAX, &refusal);
    if (!query) {
        draws_note_error(draws, "The missing values are not predicted:", &refusal);
        return;
    }
    size_t more = query_rows(study_query(study, query)), first = draws_width(draws), count = draws->column_count;
    ModelColumn *columns = ARENA_NEW(&draws->arena, ModelColumn, count + more + 1);
    if (!columns)
        trap_raise(&study->trap, "error: out of memory");
    for (size_t c = 0; c < count; c++)
        columns[c] = draws->columns[c];
    for (size_t i = 0; i < more; i++)
        add_column(study, columns, &count, query_columns(query)[i]);
    widen(study, &draws->kept, more);
    widen(study, &draws->warmup, more);
    draws->columns = columns;
    draws->column_count = count;
    draws->summaries = NULL;
    study->stage = "predicting";
    fill(study, query, (Parameters){draws, 1}, STREAM_MISSING, first, NULL);
}

/* In the program's order: parameters, transformed parameters, observed variables, generated quantities. */
static size_t *lay_out(Study *study, size_t parameters, const Query *observed, const Query *derived,
                       size_t *first_observed) {
    Draws *draws = study->draws;
    size_t count = 0, observed_rows = observed ? query_rows(observed) : 0, r = 0;
    size_t *places = ARENA_NEW(&study->arena, size_t, query_rows(derived));
    draws->column_count = parameters + observed_rows + query_rows(derived);
    ModelColumn *columns = ARENA_NEW(&draws->arena, ModelColumn, draws->column_count);
    if (!columns)
        trap_raise(&study->trap, "error: out of memory");
    while (count < parameters)
        add_column(study, columns, &count, study->columns[count]);
    for (; r < query_rows(derived) && query_columns(derived)[r].block != BLOCK_GENERATED_QUANTITIES; r++) {
        places[r] = count;
        add_column(study, columns, &count, query_columns(derived)[r]);
    }
    *first_observed = count;
    for (size_t i = 0; i < observed_rows; i++)
        add_column(study, columns, &count, query_columns(observed)[i]);
    for (; r < query_rows(derived); r++) {
        places[r] = count;
        add_column(study, columns, &count, query_columns(derived)[r]);
    }
    draws->columns = columns;
    return places;
}

static void add_notes(Draws *draws, const Query *query) {
    for (size_t i = 0; query && query_note(query, i); i++) {
        bool known = false;
        for (size_t k = 0; k < draws->note_count; k++)
            known |= strcmp(draws->notes[k], query_note(query, i)) == 0;
        if (!known)
            draws_note(draws, "%s", query_note(query, i));
    }
}

/* With its own data. If so, a refusal is the new data's fault, and generated quantities are no way round it. */
static bool can_draw_observed(const Model *model) {
    Error ignored;
    Query *query = query_create_observed(model, NULL, LANES_MAX, &ignored);
    bool can = query != NULL;
    query_free(query);
    return can;
}

size_t predict_run(Study *study, const PredictOptions *options) {
    const Model *model = study->model;
    const Draws *source = options->source;
    Error *error = study->trap.error, refusal;
    size_t parameters = source ? 0 : model_parameter_column_count(model), first_observed;
    Query *prior = parameters ? study_query(study, query_create_allowed_prior(model, LANES_MAX, error)) : NULL;
    DerivedOptions settings = {.fresh = options->fresh, .generated_only = source != NULL};
    Query *derived = study_query(study, query_create_derived(model, settings, LANES_MAX, error));
    Query *observed = query_create_observed(model, options->fresh, LANES_MAX, &refusal);
    size_t rows = query_rows(derived);
    bool generates = rows && query_columns(derived)[rows - 1].block == BLOCK_GENERATED_QUANTITIES;
    if (!observed && (!generates || (options->fresh && can_draw_observed(model))))
        trap_raise(&study->trap, "%s", refusal.message);
    if (observed)
        study_query(study, observed);

    Draws *draws = study_draws(study, NULL, 0, source ? source->chains : 1);
    const size_t *places = lay_out(study, parameters, observed, derived, &first_observed);
    if (draws->column_count == 0)
        trap_raise(
            &study->trap,
            "error: there is nothing to predict: the program has no observed variable and no generated quantity");
    study_require(study, draws_resize(draws, &draws->kept, options->draws * (source ? source->kept.rows : 1), error));
    if (!observed)
        draws_note_error(draws, "Only the generated quantities were run:", &refusal);
    add_notes(draws, observed);
    add_notes(draws, derived);

    study->stage = "predicting";
    Parameters from = {source ? source : draws, source ? options->draws : 1};
    if (prior)
        fill_from_prior(study, prior);
    if (observed)
        fill(study, observed, from, STREAM_OBSERVED, first_observed, NULL);
    fill_derived(study, derived, settings, from, 0, places);
    return observed ? query_rows(observed) : 0;
}
