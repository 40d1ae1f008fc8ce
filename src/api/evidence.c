#include "fit/evidence.h"

#include "api/job.h"
#include "api/report.h"
#include "fit/sample.h"
#include "infer/evidence/bridge.h"
#include "model/discrete/discrete.h"

enum { DRAWS_LEAST = SAMPLE_CHAINS * BRIDGE_DRAWS_MIN, DRAWS_LIMIT = 1000000000, SPARE_COLUMNS_MAX = 1000 };

static const struct {
    const char *key, *how;
} METHODS[] = {
    [POSTERITY_EVIDENCE_EXACT] = {"exact", NULL},
    [POSTERITY_EVIDENCE_BRIDGE] = {"bridge", "bridge sampling, from %zu posterior draws"},
    [POSTERITY_EVIDENCE_SMC] = {"smc", "sequential Monte Carlo, with %zu particles"},
    [POSTERITY_EVIDENCE_PRIOR] = {"prior", "the mean likelihood of %zu draws from the prior"},
    [POSTERITY_EVIDENCE_LAPLACE] = {"laplace", "Laplace's method; its error was measured on %zu draws"},
};

typedef struct {
    PosterityEvidenceOptions options;
    PosterityReport *report;
} Call;

static bool relay_progress(void *context, const SampleProgress *progress) {
    const StudyOptions *options = context;
    return !options->progress || options->progress(options->progress_context, "sampling", progress->done);
}

/* The bridge needs no other columns, so many of them are not worth their memory. NULL keeps all. */
static const char *continuous_parameters(Study *study) {
    const char *names = NULL, *last = "";
    if (study->column_count <= study->dimension + SPARE_COLUMNS_MAX)
        return NULL;
    for (size_t c = 0; c < model_parameter_column_count(study->model); c++)
        if (!study->columns[c].integer && strcmp(study->columns[c].variable, last) != 0) {
            last = study->columns[c].variable;
            names = arena_format(&study->arena, "%s,%s", names ? names : "", last);
        }
    return names;
}

static const PosterityFit *sample_afresh(Job *job, long draws) {
    Study *study = &job->study;
    SampleOptions options = sample_defaults();
    options.seed = study->options.seed;
    options.threads = study->options.threads;
    options.inits = study->options.inits;
    options.init_count = study->options.init_count;
    options.progress = relay_progress;
    options.context = &study->options;
    options.keep_points = true;
    options.keep = continuous_parameters(study);
    options.draws = draws ? draws / options.chains : SAMPLE_AUTOMATIC;
    study->draws = sample_model(study->model, &options, study->trap.error);
    study_require(study, study->draws);
    judge_chains(job_fit(job, "sample", true));
    return job->fit;
}

static Evidence bridge(Job *job, const PosterityEvidenceOptions *options) {
    evidence_prior_log_mass(&job->study); /* refuses before the work of sampling */
    evidence_check_size(&job->study, "bridge sampling", EVIDENCE_DIMENSION_LIMIT);
    if (model_discrete_obstacle(job->study.model))
        study_batch(&job->study, TARGET_POSTERIOR); /* so does this */
    const PosterityFit *fit = options->fit;
    bool usable = fit && fit->markov && options->draws == 0 && fit->draws->kept.rows >= BRIDGE_DRAWS_MIN;
    size_t rows = 0;
    const double *points = usable ? evidence_points(&job->study, fit->draws, &rows) : NULL;
    if (!points) {
        fit = sample_afresh(job, options->draws);
        points = fit->draws->points;
        rows = fit->draws->kept.rows;
    }
    Evidence evidence = evidence_bridge(&job->study, fit->draws->chains, rows, points);
    if (!posterity_fit_converged(fit))
        evidence.doubt = "It rests on chains that did not converge; sample says why. For a posterior with several "
                         "modes, use --method smc.";
    return evidence;
}

static Evidence estimate(Job *job, PosterityEvidenceOptions *options) {
    Study *study = &job->study;
    Evidence evidence;
    if (options->method <= POSTERITY_EVIDENCE_EXACT || study->dimension == 0) {
        if (evidence_exact(study, &evidence)) {
            options->method = POSTERITY_EVIDENCE_EXACT;
            return evidence;
        }
        study_require(study, options->method == POSTERITY_EVIDENCE_AUTOMATIC);
        options->method = POSTERITY_EVIDENCE_BRIDGE;
    }
    switch (options->method) {
    case POSTERITY_EVIDENCE_SMC: return evidence_smc(study, (size_t)options->draws);
    case POSTERITY_EVIDENCE_PRIOR: return evidence_prior(study, (size_t)options->draws);
    case POSTERITY_EVIDENCE_LAPLACE: return evidence_laplace(study, (size_t)options->draws);
    default: return bridge(job, options);
    }
}

static void find_evidence(Job *job, void *context) {
    Call *call = context;
    PosterityEvidenceOptions *options = &call->options;
    if (options->draws != 0)
        job_check_count(job, "draws", options->draws, DRAWS_LEAST, DRAWS_LIMIT);
    if ((unsigned)options->method > POSTERITY_EVIDENCE_LAPLACE)
        trap_raise(&job->study.trap, "error: there is no method %d", (int)options->method);
    if (options->fit && options->fit->model != job->model)
        trap_raise(&job->study.trap, "error: the fit is of another model");
    Evidence evidence = estimate(job, options);

    Json *results = call->report->results;
    double value = evidence.estimate.value, error = evidence.estimate.error;
    json_put(results, "log_evidence", json_number(value));
    json_put(results, "log_evidence_error", json_number(error));
    json_put(results, "method", json_text(METHODS[options->method].key));
    json_put(results, "draws", json_count(evidence.draws));
    json_put(results, "seed", json_count(job->run.seed));
    text_print(&call->report->figures, "log evidence  %.*f", decimals_for(error), value);
    if (options->method == POSTERITY_EVIDENCE_EXACT) {
        job_say(job, "This is exact.");
    } else {
        text_print(&call->report->figures, " +/- %.*f", decimals_for(error), error);
        job_say(job, "By ");
        text_print(&job->verdict, METHODS[options->method].how, evidence.draws);
        text_print(&job->verdict, ", with seed %llu.", (unsigned long long)job->run.seed);
    }
    text_print(&call->report->figures, "\n");
    if (evidence.doubt)
        job_say(job, "Do not rely on this estimate or its error. %s", evidence.doubt);
    report_conclude(call->report, !evidence.doubt, &job->verdict);
}

PosterityReport *posterity_evidence(PosterityModel *model, const PosterityEvidenceOptions *options,
                                    PosterityError *error) {
    Call call = {*options, report_create(inner_error(error))};
    if (call.report && job_run(model, &options->run, find_evidence, &call, NULL, error))
        return call.report;
    posterity_report_free(call.report);
    return NULL;
}
