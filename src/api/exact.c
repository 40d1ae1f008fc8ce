/* Exact posteriors: what to say of them, and independent draws. */
#include <math.h>
#include <string.h>

#include "api/hypotheses.h"
#include "api/job.h"
#include "fit/predict.h"
#include "model/conjugate/conjugate.h"

enum { DRAWS = 4000, DRAWS_LIMIT = 1000000000, STREAM_EXACT = 52, LAWS_SHOWN = 6 };

PosterityExactOptions posterity_exact_defaults(void) {
    return (PosterityExactOptions){.draws = DRAWS};
}

typedef struct {
    const PosterityExactOptions *options;
    Conjugate *conjugate;
} Exact;

static void draw(Job *job, Conjugate *conjugate, size_t count) {
    Study *study = &job->study;
    Draws *draws = study_draws(study, NULL, 0, 1);
    study_require(study, draws_resize(draws, &draws->kept, count, study->trap.error));
    Random random = random_stream(job->run.seed, STREAM_EXACT, 0, 0);
    for (size_t row = 0; row < count; row++)
        conjugate_draw(conjugate, &random, draws->kept.values + row, count);
    predict_derived(study);
    study_require(study, draws_summarize(draws, study->options.threads, study->trap.error));
    for (size_t c = 0; c < model_parameter_column_count(study->model); c++) {
        Moments exact = conjugate_moments(conjugate, c);
        Summary *summary = (Summary *)&draws->summaries[c];
        *summary =
            (Summary){exact.mean,   0, exact.sd, exact.q5, exact.q50, exact.q95, summary->ess_bulk, summary->ess_tail,
                      summary->rhat};
    }
}

static void say_laws(Job *job, const Law *laws, size_t count) {
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first;
             end < count && laws[end].line == laws[first].line && strcmp(laws[end].variable, laws[first].variable) == 0;
             end++) {
            if (end - first >= LAWS_SHOWN)
                continue;
            job_say(job, "  %s ~ %s", laws[end].name, laws[end].law);
            if (laws[end].observation)
                text_print(&job->verdict, "  (like observation %zu of line %d)", laws[end].observation, laws[end].line);
        }
        if (end - first > LAWS_SHOWN)
            job_say(job, "  ... and more of %s (%s)", laws[first].variable,
                    laws[first].line ? "predict draws them all" : "--json lists them");
    }
}

static void describe(Job *job, Laws laws) {
    Json *posterior = json_put(job->fit->results, "posterior", json_record());
    for (size_t i = 0; i < laws.posterior_count; i++)
        json_put(posterior, laws.posterior[i].name, json_text(laws.posterior[i].law));
    Json *predictive = json_put(job->fit->results, "predictive", json_list());
    for (const Law *law = laws.predictive; law && law < laws.predictive + laws.predictive_count; law++) {
        Json *entry = json_append(predictive, json_record());
        json_put(entry, "variable", json_text(law->name));
        json_put(entry, "line", json_count((uint64_t)law->line));
        json_put(entry, "observation", law->observation ? json_count(law->observation) : NULL);
        json_put(entry, "distribution", json_text(law->law));
    }
    job_say(job,
            laws.correlated
                ? "The posterior is exact. Each parameter alone has this distribution; the draws keep their dependence:"
                : "The posterior is exact:");
    say_laws(job, laws.posterior, laws.posterior_count);
    if (laws.predictive_count)
        job_say(job, "A new observation is predicted by:");
    say_laws(job, laws.predictive, laws.predictive_count);
}

static void solve_conjugate(Job *job, void *context) {
    Exact *exact = context;
    Study *study = &job->study;
    if (model_parameter_column_count(study->model) == 0)
        trap_raise(
            &study->trap,
            "error: the program has no parameters, so it has no posterior\nhint: predict runs it as plain Monte Carlo");
    exact->conjugate = conjugate_create(study->model, study->trap.error);
    study_require(study, exact->conjugate);
    draw(job, exact->conjugate, (size_t)exact->options->draws);
    PosterityFit *fit = job_fit(job, "exact", false);
    describe(job, conjugate_laws(exact->conjugate));

    double log_evidence;
    Error reason;
    bool known = conjugate_log_evidence(exact->conjugate, &log_evidence, &reason);
    json_put(fit->results, "log_evidence", known ? json_number(log_evidence) : NULL);
    json_put(fit->results, "log_evidence_error", known ? json_number(0) : NULL);
    if (known)
        job_say(job, "The log evidence is %.10g.", fabs(log_evidence) < 1e-12 ? 0 : log_evidence);
    else
        draws_note_error(fit->draws, "There is no evidence:", &reason);
    json_put(fit->settings, "draws", json_count((uint64_t)exact->options->draws));
    fit_conclude(fit, true, &job->verdict);
}

static void solve(Job *job, void *context) {
    const Exact *exact = context;
    job_check_count(job, "draws", exact->options->draws, 1, DRAWS_LIMIT);
    if (model_is_enumerable(job->model))
        hypotheses_solve(job, (size_t)exact->options->draws);
    else
        solve_conjugate(job, context);
}

PosterityFit *posterity_exact(PosterityModel *model, const PosterityExactOptions *options, PosterityError *error) {
    PosterityFit *fit = NULL;
    Exact exact = {.options = options};
    job_run(model, &options->run, solve, &exact, &fit, error);
    conjugate_free(exact.conjugate);
    return fit;
}
