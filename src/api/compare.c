/* Models of the same data side by side: by evidence, and by leave-one-out prediction. */
#include <stdlib.h>

#include "api/job.h"
#include "api/report.h"
#include "base/vector.h"
#include "fit/evidence.h"
#include "fit/loo.h"
#include "infer/approximation.h"
#include "model/discrete/discrete.h"

/* Under this, a difference in elpd is too small for its standard error to mean much. */
static const double ELPD_SMALL = 4;

typedef struct {
    const char *name;
    const PosterityFit *fit;
    Estimate evidence; /* NaN where there is none */
    double *elpds, p_loo, largest_k;
    size_t observations, high_ks;
    uint64_t observed; /* see model_observed_hash */
    Text *remarks;
} Entry;

typedef struct {
    Entry *entries;
    size_t count;
    Text doubts, remarks; /* each line starts with a newline */
    PosterityReport *report;
} Comparison;

static bool has_line(const Text *text, const char *line) {
    return text->bytes && strstr(text->bytes, line);
}

static void leave_out(Job *job, void *context) {
    Entry *entry = context;
    const PosterityFit *fit = entry->fit;
    if (strcmp(fit->method, "sample") != 0 && strcmp(fit->method, "exact") != 0)
        trap_raise(&job->study.trap,
                   "error: compare needs draws from the posterior, but this fit is from %s\n"
                   "hint: fit the model with sample",
                   fit->method);
    Loo loo = loo_of_draws(&job->study, fit->draws, fit->markov);
    if (!(entry->elpds = calloc(loo.count + 1, sizeof(double))))
        trap_raise(&job->study.trap, "error: out of memory");
    study_require(&job->study, model_observed_hash(job->study.model, &entry->observed, job->study.trap.error));
    entry->observations = loo.count;
    entry->largest_k = -INFINITY;
    for (size_t i = 0; i < loo.count; i++) {
        entry->elpds[i] = loo.points[i].elpd;
        entry->p_loo += loo.points[i].lpd - loo.points[i].elpd;
        entry->largest_k = fmax(entry->largest_k, loo.points[i].pareto_k);
        entry->high_ks += loo.points[i].pareto_k > psis_k_limit(fit->draws->chains * fit->draws->kept.rows);
    }
    for (size_t i = 0; query_note(loo.query, i); i++)
        if (!has_line(entry->remarks, query_note(loo.query, i)))
            text_print(entry->remarks, "\n%s", query_note(loo.query, i));
}

static bool has_evidence(const Model *model, Error *reason) {
    double value;
    if (model_discrete_obstacle(model))
        return error_set(reason, "its discrete parameters cannot be summed out.");
    if (model_dimension(model) <= EVIDENCE_DIMENSION_LIMIT)
        return model_prior_log_mass(model, &value, reason);
    return model_exact_log_evidence(model, &value, reason) ||
           error_set(reason, "bridge sampling takes at most %d parameters.", EVIDENCE_DIMENSION_LIMIT);
}

/* A model without evidence, as with an improper prior, can still be cross-validated. */
static bool weigh(Comparison *comparison, Entry *entry, const PosterityRun *run, PosterityError *error) {
    entry->evidence = (Estimate){NAN, NAN};
    if (!has_evidence(entry->fit->model->compiled, inner_error(error))) {
        text_print(&comparison->remarks, "\n%s has no evidence, so no Bayes factor: %.*s", entry->name,
                   (int)strcspn(error->message, "\n"), error->message);
        return true;
    }
    PosterityReport *report =
        posterity_evidence(entry->fit->model, &(PosterityEvidenceOptions){.run = *run, .fit = entry->fit}, error);
    if (!report)
        return false;
    entry->evidence = (Estimate){posterity_report_number(report, 0, "log_evidence"),
                                 posterity_report_number(report, 0, "log_evidence_error")};
    if (!posterity_report_reliable(report))
        text_print(&comparison->doubts, "\nThe evidence of %s is unreliable; evidence says why.", entry->name);
    posterity_report_free(report);
    return true;
}

static bool examine(Comparison *comparison, Entry *entry, const PosterityRun *run, PosterityError *error) {
    const Entry *first = comparison->entries;
    if (!job_run(entry->fit->model, run, leave_out, entry, NULL, error) || !weigh(comparison, entry, run, error)) {
        error_append(inner_error(error), "\nin the fit %s", entry->name);
        return false;
    }
    if (entry->observations != first->observations)
        return error_set(inner_error(error),
                         "error: %s has %zu observations and %s has %zu, so they are not models of the same data",
                         first->name, first->observations, entry->name, entry->observations);
    if (entry->observed && first->observed && entry->observed != first->observed)
        return error_set(inner_error(error),
                         "error: %s and %s observe different values, so they are not models of the same data\n"
                         "hint: put both on one scale, as with y ~ lognormal(...) for log(y) ~ normal(...)",
                         first->name, entry->name);
    if (!posterity_fit_converged(entry->fit))
        text_print(&comparison->doubts, "\nThe chains of %s did not converge.", entry->name);
    if (entry->high_ks > 0)
        text_print(&comparison->doubts,
                   "\nIn %s, Pareto k is too high for %zu of %zu observations (up to %.2f): each sways the posterior "
                   "so much that its elpd_loo may be too high.",
                   entry->name, entry->high_ks, entry->observations, entry->largest_k);
    return true;
}

/* The sum of an entry's elpds, less the base's if there is one. */
static Estimate total_elpd(const Entry *entry, const Entry *base) {
    double n = (double)entry->observations, sum = 0, squares = 0;
    for (size_t i = 0; i < entry->observations; i++)
        sum += entry->elpds[i] - (base ? base->elpds[i] : 0);
    for (size_t i = 0; i < entry->observations; i++)
        squares += pow(entry->elpds[i] - (base ? base->elpds[i] : 0) - sum / n, 2);
    return (Estimate){sum, n > 1 ? sqrt(squares) : NAN};
}

static double evidence_of(const Entry *entry) {
    return entry->evidence.value;
}

static double elpd_of(const Entry *entry) {
    return total_elpd(entry, NULL).value;
}

/* The best but for `except`; NULL if no other has a score. */
static const Entry *best_by(const Comparison *comparison, double (*score)(const Entry *), const Entry *except) {
    const Entry *best = NULL;
    for (const Entry *entry = comparison->entries; entry < comparison->entries + comparison->count; entry++)
        if (entry != except && !isnan(score(entry)) && (!best || score(entry) > score(best)))
            best = entry;
    return best;
}

/* NaN unless every model has its evidence. */
static double probability_of(const Comparison *comparison, const Entry *entry) {
    double odds = 0;
    for (size_t k = 0; k < comparison->count; k++)
        odds += exp(comparison->entries[k].evidence.value - entry->evidence.value);
    return 1 / odds;
}

static void add_row(Comparison *comparison, const Entry *entry, int name_width) {
    const Entry *likeliest = best_by(comparison, evidence_of, NULL), *sharpest = best_by(comparison, elpd_of, NULL);
    double log_factor = likeliest ? entry->evidence.value - likeliest->evidence.value : NAN;
    Estimate elpd = total_elpd(entry, NULL), gap = total_elpd(entry, sharpest);
    const struct {
        const char *key, *title, *format;
        double value;
    } cells[] = {
        {"log_evidence", "log_evidence", "%*.3f", entry->evidence.value},
        {"log_evidence_error", "  +/-", "%*.3f", entry->evidence.error},
        {"log_bayes_factor", NULL, NULL, log_factor},
        {"bayes_factor", "bayes_factor", "%*.3g", exp(log_factor)},
        {"probability", "probability", "%*.3f", probability_of(comparison, entry)},
        {"elpd_loo", " elpd_loo", "%*.1f", elpd.value},
        {"elpd_loo_error", "  +/-", "%*.1f", elpd.error},
        {"elpd_diff", "elpd_diff", "%*.1f", gap.value},
        {"elpd_diff_error", "  +/-", "%*.1f", gap.error},
        {"p_loo", "p_loo", "%*.1f", entry->p_loo},
        {"pareto_k", NULL, NULL, entry->largest_k},
        {"high_pareto_k", NULL, NULL, (double)entry->high_ks},
    };
    Text *text = &comparison->report->figures;
    Json *record = json_append(json_get(comparison->report->results, "models"), json_record());
    json_put(record, "name", json_text(entry->name));
    for (int heading = entry == comparison->entries; heading >= 0; heading--) {
        text_print(text, "%-*s", name_width, heading ? "" : entry->name);
        for (size_t k = 0; k < sizeof cells / sizeof *cells; k++) {
            json_put(record, cells[k].key, json_number(cells[k].value));
            int width = cells[k].title ? 2 + (int)strlen(cells[k].title) : 0;
            if (width > 0 && (heading || isnan(cells[k].value)))
                text_print(text, "%*s", width, heading ? cells[k].title : "-");
            else if (width > 0)
                text_print(text, cells[k].format, width, cells[k].value);
        }
        text_print(text, "\n");
    }
}

static void describe_winners(const Comparison *comparison, Text *verdict) {
    const Entry *best = best_by(comparison, elpd_of, NULL), *next = best_by(comparison, elpd_of, best);
    Estimate gap = total_elpd(best, next);
    if (!next)
        text_print(verdict, "Give a second fit to compare this one with.");
    else if (gap.value > ELPD_SMALL && gap.value > 2 * gap.error)
        text_print(verdict, "%s predicts left-out observations best, by %.1f +/- %.1f over %s.", best->name, gap.value,
                   gap.error, next->name);
    else
        text_print(verdict, "%s and %s predict left-out observations about equally well.", best->name, next->name);

    best = best_by(comparison, evidence_of, NULL);
    next = best_by(comparison, evidence_of, best);
    if (!next)
        return;
    double log_factor = best->evidence.value - next->evidence.value;
    if (log_factor < log(3) + 2 * hypot(best->evidence.error, next->evidence.error))
        text_print(verdict, "\nThe evidence hardly tells %s from %s.", best->name, next->name);
    else
        text_print(
            verdict, "\nThe evidence favours %s over %s by a Bayes factor of %s%.3g. That depends on the priors.",
            best->name, next->name, log_factor < 700 ? "" : "e^", log_factor < 700 ? exp(log_factor) : log_factor);
}

static void conclude(Comparison *comparison) {
    size_t width = 0;
    for (size_t k = 0; k < comparison->count; k++)
        width = strlen(comparison->entries[k].name) > width ? strlen(comparison->entries[k].name) : width;
    json_put(comparison->report->results, "observations", json_count(comparison->entries->observations));
    json_put(comparison->report->results, "models", json_list());
    for (size_t k = 0; k < comparison->count; k++)
        add_row(comparison, &comparison->entries[k], (int)width);
    Text verdict = {0};
    describe_winners(comparison, &verdict);
    if (comparison->doubts.length > 0)
        text_print(&verdict, "\nTake care with these figures.%s", comparison->doubts.bytes);
    text_add(&verdict, comparison->remarks.bytes, comparison->remarks.length);
    report_conclude(comparison->report, comparison->doubts.length == 0, &verdict);
}

PosterityReport *posterity_compare(size_t count, const PosterityFit *const *fits, const char *const *names,
                                   const PosterityRun *run, PosterityError *error) {
    if (count == 0) {
        error_set(inner_error(error), "error: there are no fits to compare");
        return NULL;
    }
    for (size_t k = 0; k < count; k++)
        if (!fits[k]->model) {
            error_set(inner_error(error), "error: %s cannot be compared, since its draws came without their model",
                      names[k]);
            return NULL;
        }
    Comparison comparison = {calloc(count, sizeof(Entry)), count, .report = report_create(inner_error(error))};
    bool good = (comparison.entries && comparison.report) || no_memory(inner_error(error));
    for (size_t k = 0; good && k < count; k++) {
        comparison.entries[k] = (Entry){.name = names[k], .fit = fits[k], .remarks = &comparison.remarks};
        good = examine(&comparison, &comparison.entries[k], run, error);
    }
    if (good) {
        json_put(comparison.report->results, "seed", json_count(run->seed));
        conclude(&comparison);
    }
    for (size_t k = 0; comparison.entries && k < count; k++)
        free(comparison.entries[k].elpds);
    free(comparison.entries);
    text_free(&comparison.doubts);
    text_free(&comparison.remarks);
    if (good)
        return comparison.report;
    posterity_report_free(comparison.report);
    return NULL;
}
