#include "api/record.h"

#include <math.h>
#include <string.h>

static const char *const BLOCK_NAMES[BLOCK_COUNT] = {[BLOCK_PARAMETERS] = "parameters",
                                                     [BLOCK_TRANSFORMED_PARAMETERS] = "transformed parameters",
                                                     [BLOCK_GENERATED_QUANTITIES] = "generated quantities"};

static bool same_kind(const ModelColumn *a, const ModelColumn *b) {
    return a->block == b->block && a->integer == b->integer && a->constant == b->constant;
}

/* The CSV header has the names, so neighbours of one kind share an entry. */
static void write_columns(Json *list, const Draws *draws) {
    const ModelColumn *columns = draws->columns;
    for (size_t first = 0, end; first < draws->column_count; first = end) {
        for (end = first + 1; end < draws->column_count && same_kind(&columns[end], &columns[first]);)
            end++;
        Json *group = json_append(list, json_record());
        json_put(group, "count", json_count(end - first));
        json_put(group, "block", json_text(BLOCK_NAMES[columns[first].block]));
        json_put(group, "integer", json_flag(columns[first].integer));
        json_put(group, "constant", json_flag(columns[first].constant));
    }
}

void record_write_outline(Json *record, const Draws *draws) {
    json_put(record, "chains", json_count(draws->chains));
    json_put(record, "draws", json_count(draws->kept.rows));
    json_put(record, "finished", json_flag(!draws->unfinished));
    Json *notes = json_put(record, "notes", json_list());
    for (size_t i = 0; i < draws->note_count; i++)
        json_append(notes, json_text(draws->notes[i]));
}

void record_write_draws(Json *record, const Draws *draws) {
    record_write_outline(record, draws);
    json_put(record, "warmup_draws", json_count(draws->warmup.rows));
    json_put(record, "method_columns", json_count(draws->method_column_count));
    write_columns(json_put(record, "columns", json_list()), draws);

    Json *run = json_put(record, "run", json_record());
    json_put(run, "warmup_iterations", json_count(draws->warmup_iterations));
    json_put(run, "warmup_evaluations", json_count(draws->warmup_evaluations));
    json_put(run, "sampling_evaluations", json_count(draws->sampling_evaluations));
    json_put(run, "warmup_seconds", json_number(draws->warmup_seconds));
    json_put(run, "sampling_seconds", json_number(draws->sampling_seconds));
    json_put(run, "step_size", json_number(draws->step_size));
    json_put(run, "target_acceptance", json_number(draws->target_acceptance));
    json_put(run, "metric_rank", json_count(draws->metric_rank));
    json_put(run, "inverse_metric", json_numbers(draws->inverse_metric, draws->inverse_metric ? draws->dimension : 0));
}

static bool read_columns(ModelColumn *columns, size_t count, const Json *list) {
    size_t done = 0;
    for (size_t i = 0; i < json_length(list); i++) {
        const Json *group = json_at(list, i);
        const char *block = json_as_text(json_get(group, "block"));
        ModelColumn column = {.integer = json_as_flag(json_get(group, "integer")),
                              .constant = json_as_flag(json_get(group, "constant"))};
        while (block && column.block < BLOCK_COUNT &&
               !(BLOCK_NAMES[column.block] && strcmp(BLOCK_NAMES[column.block], block) == 0))
            column.block++;
        uint64_t size = json_as_count(json_get(group, "count"));
        if (!block || column.block == BLOCK_COUNT || size > count - done)
            return false;
        while (size-- > 0)
            columns[done++] = column;
    }
    return done == count;
}

bool record_has_columns(const Draws *draws, const StanCsv *csv) {
    size_t own = draws->method_column_count;
    bool same = csv->columns == draws_width(draws);
    for (size_t k = 0; same && k < csv->columns; k++)
        same = strcmp(csv->names[k], k < own ? draws->method_columns[k] : draws->columns[k - own].name) == 0;
    return same;
}

static bool read_rows(const Draws *draws, DrawTable *table, size_t chain, StanCsv *csv, size_t rows, Error *error) {
    return rows == 0 || (draws_resize(draws, table, rows, error) &&
                         stan_csv_read_rows(csv, table->values + chain * rows, rows, draws->chains * rows, error));
}

bool record_read_chain(Draws *draws, size_t chain, StanCsv *csv, Error *error) {
    return read_rows(draws, &draws->warmup, chain, csv, csv->warmup_rows, error) &&
           read_rows(draws, &draws->kept, chain, csv, csv->rows, error);
}

bool record_copy_names(Draws *draws, ModelColumn *columns, const StanCsv *csv) {
    Arena *arena = &draws->arena;
    const char **names = ARENA_NEW(arena, const char *, csv->columns);
    for (size_t k = 0; k < csv->columns; k++)
        if (!names || !(names[k] = arena_text(arena, csv->names[k], strlen(csv->names[k]))))
            return false;
    draws->method_columns = names;
    for (size_t c = 0; c < draws->column_count; c++) {
        const char *name = columns[c].name = names[draws->method_column_count + c];
        columns[c].label = stan_csv_label(arena, name);
        columns[c].variable = arena_text(arena, name, strcspn(name, ".:"));
        if (!columns[c].label || !columns[c].variable)
            return false;
    }
    return true;
}

static void read_run(Draws *draws, const Json *run) {
    draws->warmup_iterations = json_as_count(json_get(run, "warmup_iterations"));
    draws->warmup_evaluations = json_as_count(json_get(run, "warmup_evaluations"));
    draws->sampling_evaluations = json_as_count(json_get(run, "sampling_evaluations"));
    draws->warmup_seconds = fmax(0, json_as_number(json_get(run, "warmup_seconds")));
    draws->sampling_seconds = fmax(0, json_as_number(json_get(run, "sampling_seconds")));
    draws->step_size = json_as_number(json_get(run, "step_size"));
    draws->target_acceptance = json_as_number(json_get(run, "target_acceptance"));
    draws->metric_rank = json_as_count(json_get(run, "metric_rank"));
    const Json *metric = json_get(run, "inverse_metric");
    draws->dimension = json_length(metric);
    draws->inverse_metric = draws->dimension ? ARENA_NEW(&draws->arena, double, draws->dimension) : NULL;
    for (size_t i = 0; draws->inverse_metric && i < draws->dimension; i++)
        draws->inverse_metric[i] = json_as_number(json_at(metric, i));
}

Draws *record_read_draws(const Json *record, const StanCsv *csv, const char *path, Error *error) {
    uint64_t own = json_as_count(json_get(record, "method_columns")),
             chains = json_as_count(json_get(record, "chains"));
    size_t count = own <= csv->columns ? csv->columns - own : 0;
    Draws *draws = draws_create(NULL, count, NULL, own, chains, error);
    if (!draws)
        return NULL;
    ModelColumn *columns = ARENA_NEW(&draws->arena, ModelColumn, count);
    bool matches =
        chains > 0 && own <= csv->columns && columns && read_columns(columns, count, json_get(record, "columns"));
    if (!matches || !record_copy_names(draws, columns, csv)) {
        error_set(error, "%s: error: %s", path,
                  matches ? "out of memory" : "this fit is damaged: its record does not describe its chains");
        draws_free(draws);
        return NULL;
    }
    draws->columns = columns;
    read_run(draws, json_get(record, "run"));
    draws->unfinished = !json_as_flag(json_get(record, "finished"));
    uint64_t thin = json_as_count(json_get(json_get(record, "settings"), "thin"));
    draws->thin = thin ? thin : 1;
    const Json *notes = json_get(record, "notes");
    for (size_t i = 0; i < json_length(notes); i++)
        if (json_as_text(json_at(notes, i)))
            draws_note(draws, "%s", json_as_text(json_at(notes, i)));
    return draws;
}
