#include "api/hypotheses.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/threads.h"
#include "fit/enumerate.h"
#include "fit/predict.h"
#include "model/discrete/discrete.h"

enum { LISTED_MAX = 2000, ROWS_UNFOLDED = 40, ROWS_FOLDED = 20, CELL_SIZE = 32 };
static const double PROGRESS_SECONDS = 0.05;

typedef struct {
    size_t hypothesis;
    double posterior;
} Entry;

typedef struct {
    const PosterityRun *run;
    double next;
} Progress;

bool model_is_enumerable(const PosterityModel *model) {
    size_t count;
    model_discrete(model->compiled, &count);
    return count > 0 && count == posterity_model_parameter_count(model);
}

static bool relay_progress(void *context, size_t done, size_t total) {
    Progress *progress = context;
    if (clock_seconds() < progress->next)
        return true;
    progress->next = clock_seconds() + PROGRESS_SECONDS;
    return progress->run->progress(progress->run->progress_context,
                                   &(PosterityProgress){"enumerating", done, total, 0});
}

static int most_probable_first(const void *a, const void *b) {
    const Entry *x = a, *y = b;
    return x->posterior != y->posterior ? (x->posterior < y->posterior) - (x->posterior > y->posterior)
                                        : (x->hypothesis > y->hypothesis) - (x->hypothesis < y->hypothesis);
}

static void put_hypothesis(Json *record, const PosterityFit *fit, const Enumeration *found, size_t h, double *values) {
    const Model *model = fit->model->compiled;
    hypothesis_values(model, h, 1, values);
    Json *named = json_put(record, "values", json_record());
    for (size_t c = 0; c < model_parameter_column_count(model); c++)
        json_put(named, fit->draws->columns[c].label, json_number(values[model_discrete_place(model, c)]));
    if (found->log_prior) {
        double log_likelihood = found->log_joint[h] - found->log_prior[h] - found->log_prior_mass;
        json_put(record, "prior", json_number(exp(found->log_prior[h])));
        json_put(record, "likelihood", json_number(exp(log_likelihood)));
        json_put(record, "log_likelihood", json_number(log_likelihood));
    }
    json_put(record, "posterior", json_number(found->posterior[h]));
}

/* What the prior rules out is no hypothesis. A short list keeps its natural order. Returns how many there are. */
static size_t put_hypotheses(Job *job, const Enumeration *found) {
    Entry *entries = ARENA_NEW(&job->study.arena, Entry, found->count);
    double *values = ARENA_NEW(&job->study.arena, double, posterity_model_parameter_count(job->model));
    size_t count = 0;
    for (size_t h = 0; h < found->count; h++)
        if (isfinite((found->log_prior ? found->log_prior : found->log_joint)[h]))
            entries[count++] = (Entry){h, found->posterior[h]};
    if (count > ROWS_UNFOLDED)
        qsort(entries, count, sizeof *entries, most_probable_first);
    Json *list = json_put(job->fit->results, "hypotheses", json_list());
    for (size_t i = 0; i < count && i < LISTED_MAX; i++)
        put_hypothesis(json_append(list, json_record()), job->fit, found, entries[i].hypothesis, values);
    return count;
}

void hypotheses_solve(Job *job, size_t draws) {
    Progress progress = {&job->run, clock_seconds() + PROGRESS_SECONDS};
    EnumerationOptions options = {job->run.seed, draws, &progress, job->run.progress ? relay_progress : NULL};
    Enumeration found;
    study_require(&job->study, enumerate_model(job->study.model, &options, &found, job->study.trap.error));
    job->study.draws = found.draws;
    PosterityFit *fit = job_fit(job, "exact", false);
    json_put(fit->settings, "draws", json_count(draws));
    size_t count = put_hypotheses(job, &found);
    json_put(fit->results, "hypothesis_count", json_count(count));
    json_put(fit->results, "log_evidence", json_number(found.log_evidence));
    json_put(fit->results, "log_evidence_error", found.log_prior ? json_number(0) : NULL);
    job_say(job, "The posterior is exact, by Bayes' theorem over %zu %s.", count,
            count == 1 ? "hypothesis" : "hypotheses");
    if (found.log_prior)
        job_say(job, "The log evidence is %.10g.", found.log_evidence);
    else
        draws_note_error(fit->draws, "There is no prior, likelihood or evidence to show:", &found.unsplit);
    fit_conclude(fit, true, &job->verdict);
}

/* From its log, since a likelihood may be far below the smallest double. */
static void format_likelihood(char *cell, double log_value) {
    double digits = log_value / M_LN10, exponent = floor(digits + 1e-4);
    if (isfinite(digits) && fabs(digits) > 300)
        snprintf(cell, CELL_SIZE, "%.3fe%+.0f", pow(10, digits - exponent), exponent);
    else
        snprintf(cell, CELL_SIZE, "%.4g", exp(log_value));
}

static int width_of(const Json *list, size_t rows, const char *label) {
    int width = (int)strlen(label);
    for (size_t i = 0; i < rows; i++) {
        int own = snprintf(NULL, 0, "%.0f", json_as_number(json_get(json_get(json_at(list, i), "values"), label)));
        width = own > width ? own : width;
    }
    return width;
}

static void print_row(Text *text, const PosterityFit *fit, const Json *row, const int *widths, bool split) {
    for (size_t c = 0; c < fit->draws->column_count && widths[c]; c++) {
        const char *label = fit->draws->columns[c].label;
        if (row)
            text_print(text, "%*.0f  ", widths[c], json_as_number(json_get(json_get(row, "values"), label)));
        else
            text_print(text, "%*s  ", widths[c], label);
    }
    char prior[CELL_SIZE] = "prior", likelihood[CELL_SIZE] = "likelihood", posterior[CELL_SIZE] = "posterior";
    if (row) {
        snprintf(prior, CELL_SIZE, "%.4g", json_as_number(json_get(row, "prior")));
        format_likelihood(likelihood, json_as_number(json_get(row, "log_likelihood")));
        snprintf(posterior, CELL_SIZE, "%.4g", json_as_number(json_get(row, "posterior")));
    }
    if (split)
        text_print(text, "%10s  %12s  ", prior, likelihood);
    text_print(text, "%10s\n", posterior);
}

void hypotheses_print(Text *text, const PosterityFit *fit, bool all) {
    const Json *list = json_get(fit->results, "hypotheses");
    size_t listed = json_length(list), rows = all || listed <= ROWS_UNFOLDED ? listed : ROWS_FOLDED;
    int *widths = listed ? calloc(fit->draws->column_count + 1, sizeof *widths) : NULL;
    text->failed |= listed && !widths;
    if (!widths)
        return;
    for (size_t c = 0; c < fit->draws->column_count && fit->draws->columns[c].block == BLOCK_PARAMETERS; c++)
        widths[c] = width_of(list, rows, fit->draws->columns[c].label);
    bool split = json_get(fit->results, "log_evidence") != NULL;
    double shown = 0;
    print_row(text, fit, NULL, widths, split);
    for (size_t i = 0; i < rows; i++) {
        print_row(text, fit, json_at(list, i), widths, split);
        shown += json_as_number(json_get(json_at(list, i), "posterior"));
    }
    free(widths);
    size_t count = json_as_count(json_get(fit->results, "hypothesis_count"));
    if (count > rows)
        text_print(text, "  ... %zu less probable ones hold %.3g of the posterior%s\n", count - rows,
                   1 - shown > 1e-12 ? 1 - shown : 0, rows < listed ? " (--all shows more)" : "");
    text_add(text, "\n", 1);
}
