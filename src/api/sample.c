#include "fit/sample.h"

#include <stdlib.h>

#include "api/job.h"
#include "api/metropolis.h"
#include "fit/predict.h"
#include "infer/metropolis/walk.h"

_Static_assert((int)POSTERITY_AUTOMATIC == (int)SAMPLE_AUTOMATIC, "counts pass straight through");

PosteritySampleOptions posterity_sample_defaults(void) {
    SampleOptions defaults = sample_defaults();
    return (PosteritySampleOptions){.chains = defaults.chains,
                                    .draws = defaults.draws,
                                    .warmup = defaults.warmup,
                                    .max_depth = defaults.max_depth,
                                    .target_acceptance = defaults.target_acceptance};
}

static bool relay_progress(void *context, const SampleProgress *progress) {
    const PosterityRun *run = context;
    return run->progress(run->progress_context,
                         &(PosterityProgress){progress->warming_up ? "warm-up" : "sampling", progress->done,
                                              progress->total, progress->divergences});
}

static Json *count_or_automatic(long count) {
    return count == POSTERITY_AUTOMATIC ? NULL : json_count((uint64_t)count);
}

static void record_settings(Json *settings, const PosteritySampleOptions *options) {
    run_record(&options->run, settings);
    json_put(settings, "algorithm", json_text(options->algorithm == POSTERITY_METROPOLIS ? "metropolis" : "nuts"));
    json_put(settings, "chains", json_count((uint64_t)options->chains));
    json_put(settings, "draws", count_or_automatic(options->draws));
    json_put(settings, "warmup", count_or_automatic(options->warmup));
    json_put(settings, "max_depth", json_count((uint64_t)options->max_depth));
    json_put(settings, "target_acceptance",
             options->target_acceptance > 0 ? json_number(options->target_acceptance) : NULL);
    json_put(settings, "keep_warmup", json_flag(options->keep_warmup));
}

/* Takes over the draws. */
static void add_missing_values(Job *job, void *context) {
    Draws **draws = context;
    job->study.draws = *draws;
    *draws = NULL;
    predict_missing(&job->study, &job->model->dataset);
    job_fit(job, "sample", true);
}

static PosterityFit *fit_of_draws(PosterityModel *model, Draws *draws, const PosterityRun *run, PosterityError *error) {
    if (!dataset_missing(&model->dataset))
        return fit_create(model, draws, "sample", true, run->threads, inner_error(error));
    PosterityFit *fit = NULL;
    job_run(model, run, add_missing_values, &draws, &fit, error);
    draws_free(draws);
    return fit;
}

static PosterityFit *sample_adaptively(PosterityModel *model, const PosteritySampleOptions *options,
                                       PosterityError *error) {
    PosterityRun run = options->run;
    const Dataset **starts = run_starts(&run, model, inner_error(error));
    if (!starts)
        return NULL;
    SampleOptions inner = sample_defaults();
    Sampler walk = walk_sampler(posterity_model_dimension(model));
    inner.sampler = options->algorithm == POSTERITY_METROPOLIS ? &walk : NULL;
    inner.seed = run.seed;
    inner.threads = run.threads;
    inner.inits = starts;
    inner.init_count = run.init_count;
    inner.progress = run.progress ? relay_progress : NULL;
    inner.progress_context = &run;
    inner.chains = options->chains;
    inner.draws = options->draws;
    inner.warmup = options->warmup;
    inner.max_depth = options->max_depth;
    inner.target_acceptance = options->target_acceptance;
    inner.keep_warmup = options->keep_warmup;
    Draws *draws = sample_model(model->compiled, &inner, inner_error(error));
    free(starts);
    return draws ? fit_of_draws(model, draws, &run, error) : NULL;
}

PosterityFit *posterity_sample(PosterityModel *model, const PosteritySampleOptions *options, PosterityError *error) {
    bool has_proposal = options->proposal || options->proposal_sd != 0;
    PosterityFit *fit = (has_proposal ? sample_with_proposal : sample_adaptively)(model, options, error);
    if (fit) {
        record_settings(fit->settings, options);
        judge_chains(fit);
        if (options->algorithm == POSTERITY_METROPOLIS)
            report_acceptance(fit, options);
    }
    return fit;
}
