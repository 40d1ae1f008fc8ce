#include "api/fit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/record.h"
#include "model/data/bind.h"

/* Columns that were read back, or that the model does not have, still lack their labels. */
static bool add_labels(const PosterityModel *model, Draws *draws) {
    size_t count;
    if (draws->columns == model_columns(model->compiled, &count))
        return true;
    ModelColumn *columns = arena_copy(&draws->arena, draws->columns, draws->column_count, sizeof *columns);
    draws->columns = columns ? columns : draws->columns;
    return columns && columns_label(columns, draws->column_count, model->program->tree, &model->dataset, &draws->arena);
}

static void add_data_notes(const PosterityModel *model, Draws *draws) {
    for (size_t i = 0; posterity_model_note(model, i); i++) {
        size_t k = 0;
        while (k < draws->note_count && strcmp(draws->notes[k], posterity_model_note(model, i)) != 0)
            k++;
        if (k == draws->note_count)
            draws_note(draws, "%s", posterity_model_note(model, i));
    }
}

PosterityFit *fit_create(PosterityModel *model, Draws *draws, const char *method, bool markov, int threads,
                         Error *error) {
    PosterityFit *fit = malloc(sizeof *fit);
    if (!fit) {
        draws_free(draws);
        return no_memory(error);
    }
    if (model)
        model->owners++;
    *fit = (PosterityFit){.model = model,
                          .draws = draws,
                          .method = arena_text(&draws->arena, method, strlen(method)),
                          .markov = markov,
                          .time = time(NULL),
                          .settings = json_record(),
                          .results = json_record()};
    if (model)
        add_data_notes(model, draws);
    if ((model && !add_labels(model, draws)) || !fit->method || !fit->settings || !fit->results)
        no_memory(error);
    else if (draws->summaries || draws_summarize(draws, thread_count(threads), error))
        return fit;
    posterity_fit_free(fit);
    return NULL;
}

void posterity_fit_free(PosterityFit *fit) {
    if (!fit)
        return;
    json_free(fit->settings);
    json_free(fit->results);
    draws_free(fit->draws);
    posterity_model_free(fit->model);
    free(fit);
}

const double *fit_method_column(const PosterityFit *fit, const char *name) {
    for (size_t c = 0; c < fit->draws->method_column_count; c++)
        if (strcmp(fit->draws->method_columns[c], name) == 0)
            return draws_column(fit->draws, &fit->draws->kept, c);
    return NULL;
}

void fit_conclude(PosterityFit *fit, bool converged, Text *verdict) {
    json_put(fit->results, "converged", json_flag(converged));
    json_put(fit->results, "verdict", json_text(verdict->bytes));
    text_free(verdict);
}

PosterityShape posterity_fit_shape(const PosterityFit *fit) {
    const Draws *draws = fit->draws;
    return (PosterityShape){draws_width(draws), draws->chains, draws->kept.rows, draws->warmup.rows};
}

PosterityColumn posterity_fit_column(const PosterityFit *fit, size_t index) {
    const Draws *draws = fit->draws;
    PosterityColumn column = {.draws = draws_column(draws, &draws->kept, index),
                              .warmup = draws->warmup.rows ? draws_column(draws, &draws->warmup, index) : NULL,
                              .summary = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN}};
    if (index < draws->method_column_count) {
        column.name = column.label = column.variable = draws->method_columns[index];
        return column;
    }
    const ModelColumn *own = &draws->columns[index - draws->method_column_count];
    const Summary *s = &draws->summaries[index - draws->method_column_count];
    column.name = own->name;
    column.label = own->label;
    column.variable = own->variable;
    column.role = own->block == BLOCK_PARAMETERS               ? POSTERITY_PARAMETER
                  : own->block == BLOCK_TRANSFORMED_PARAMETERS ? POSTERITY_TRANSFORMED_PARAMETER
                                                               : POSTERITY_GENERATED_QUANTITY;
    column.integer = own->integer;
    column.summary =
        (PosteritySummary){s->mean, s->mcse, s->sd, s->q5, s->q50, s->q95, s->ess_bulk, s->ess_tail, s->rhat};
    return column;
}

PosterityModel *posterity_fit_model(const PosterityFit *fit) {
    return fit->model;
}

bool posterity_fit_converged(const PosterityFit *fit) {
    return json_as_flag(json_get(fit->results, "converged"));
}

bool posterity_fit_finished(const PosterityFit *fit) {
    return !fit->draws->unfinished;
}

uint64_t posterity_fit_seed(const PosterityFit *fit) {
    return json_as_count(json_get(fit->settings, "seed"));
}

static void put_summary(Json *record, const Summary *summary, bool markov) {
    json_put(record, "mean", json_number(summary->mean));
    json_put(record, "mcse", json_number(summary->mcse));
    json_put(record, "sd", json_number(summary->sd));
    json_put(record, "q5", json_number(summary->q5));
    json_put(record, "q50", json_number(summary->q50));
    json_put(record, "q95", json_number(summary->q95));
    if (markov) {
        json_put(record, "ess_bulk", json_number(summary->ess_bulk));
        json_put(record, "ess_tail", json_number(summary->ess_tail));
        json_put(record, "rhat", json_number(summary->rhat));
    }
}

char *posterity_fit_json(const PosterityFit *fit, const char *folder, PosterityError *error) {
    const Draws *draws = fit->draws;
    Json *root = json_copy(fit->results);
    json_put(root, "method", json_text(fit->method));
    json_put(root, "seed", json_copy(json_get(fit->settings, "seed")));
    record_write_outline(root, draws);
    if (folder)
        json_put(root, "output", json_text(folder));
    Json *variables = fit_is_point(fit) ? NULL : json_put(root, "variables", json_record());
    for (size_t c = 0; variables && c < draws->column_count; c++)
        put_summary(json_put(variables, draws->columns[c].label, json_record()), &draws->summaries[c], fit->markov);
    Text text = {.failed = !root};
    json_write(&text, root, true);
    text_add(&text, "\n", 1);
    json_free(root);
    return public_text(&text, error);
}
