#include "fit/sample.h"

#include <stdlib.h>

#include "api/job.h"
#include "api/metropolis.h"
#include "api/recorder.h"
#include "api/serve.h"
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
    return recorder_progress(context, &(PosterityProgress){progress->warming_up ? "warm-up" : "sampling",
                                                           progress->done, progress->total, progress->divergences});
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
    if (options->algorithm != POSTERITY_METROPOLIS)
        return;
    json_put(settings, "proposal", json_text(options->proposal));
    json_put(settings, "proposal_sd", options->proposal_sd > 0 ? json_number(options->proposal_sd) : NULL);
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
    PosterityRun own = *run;
    if (draws->unfinished)
        own.progress = NULL; /* which would stop this too */
    job_run(model, &own, add_missing_values, &draws, &fit, error);
    draws_free(draws);
    return fit;
}

static bool has_proposal(const PosteritySampleOptions *options) {
    return options->proposal || options->proposal_sd != 0;
}

static PosterityFit *sample_chains(PosterityModel *model, const PosteritySampleOptions *options,
                                   const PosterityRecording *recording, Recorder *recorder, PosterityError *error) {
    PosterityRun run = options->run;
    if (run.progress || recording->folder) {
        run.progress = recorder_progress;
        run.progress_context = recorder;
    }
    bool proposes = has_proposal(options);
    if (proposes && !check_proposal(options, inner_error(error)))
        return NULL;
    if (!proposes && options->algorithm == POSTERITY_METROPOLIS && !check_walk(model, inner_error(error)))
        return NULL;
    const Dataset **starts = run_starts(&run, model, inner_error(error));
    if (!starts)
        return NULL;
    SampleOptions inner = sample_defaults();
    Sampler walk = walk_sampler(posterity_model_dimension(model));
    if (proposes)
        walk.column_count = WALK_STEP; /* the columns before it */
    inner.sampler = options->algorithm == POSTERITY_METROPOLIS ? &walk : NULL;
    inner.proposal.program = proposes ? model->program->tree : NULL;
    inner.proposal.sd = options->proposal_sd;
    inner.proposal.name = options->proposal;
    inner.seed = run.seed;
    inner.threads = run.threads;
    inner.inits = starts;
    inner.init_count = run.init_count;
    inner.progress = run.progress ? relay_progress : NULL;
    inner.context = recorder;
    inner.chains = options->chains;
    inner.draws = options->draws;
    inner.warmup = options->warmup;
    inner.max_depth = options->max_depth;
    inner.target_acceptance = options->target_acceptance;
    inner.keep_warmup = options->keep_warmup;
    inner.keep = recording->keep;
    inner.thin = recording->thin;
    inner.checkpoint_seconds = recording->checkpoint_seconds;
    Path checkpoints;
    if (recording->folder) {
        inner.folder = posterity_folder_path(recording->folder);
        checkpoints = path_in(inner.folder, FIT_RESUME);
        inner.checkpoints = checkpoints.text;
        inner.prepare = recorder_prepare;
        inner.resume = recorder->resumed;
    }
    const char *sharing = ranks_enlist(model, &inner);
    Draws *draws = sample_model(model->compiled, &inner, inner_error(error));
    if (draws && sharing)
        draws_note(draws, "With %d ranks, %s.", model->options.ranks->count, sharing);
    free(starts);
    return draws ? fit_of_draws(model, draws, &run, error) : NULL;
}

static void record_recording(Json *settings, const PosterityRecording *recording) {
    json_put(settings, "keep", json_text(recording->keep));
    json_put(settings, "thin", json_count((uint64_t)recording->thin));
    json_put(settings, "checkpoint", json_number(recording->checkpoint_seconds));
}

/* A run that was stopped can be resumed. One that failed would fail again, so only its checkpoints are worth keeping.
 */
static void settle_failure(const Recorder *recorder, Error *error) {
    if (recorder->failed)
        *error = recorder->error;
    if (recorder->stopped && recorder->prepared)
        error_set(error, "error: the run was stopped before it had draws to show\nhint: `posterity resume %s` goes on",
                  posterity_folder_path(recorder->folder));
    else if (recorder->folder)
        folder_abandon_run(recorder->folder);
}

PosterityFit *sample_recorded(PosterityModel *model, const PosteritySampleOptions *options,
                              const PosterityRecording *given, bool resumed, PosterityError *error) {
    PosterityRecording recording = *given;
    if (recording.thin == 0)
        recording.thin = 1;
    if (!(recording.checkpoint_seconds > 0))
        recording.checkpoint_seconds = SAMPLE_CHECKPOINT_SECONDS;
    if (!has_proposal(options))
        model_gradient_cost(model->compiled); /* plans it, which is no sign of a long run */
    Recorder recorder = {.model = model,
                         .folder = recording.folder,
                         .settings = json_record(),
                         .run = options->run,
                         .start = clock_seconds(),
                         .resumed = resumed,
                         .prepared = resumed};
    if (!recorder.settings)
        return no_memory(inner_error(error));
    record_settings(recorder.settings, options);
    record_recording(recorder.settings, &recording);
    PosterityFit *fit = sample_chains(model, options, &recording, &recorder, error);
    if (!fit || recorder.failed) {
        posterity_fit_free(fit);
        json_free(recorder.settings);
        settle_failure(&recorder, inner_error(error));
        return NULL;
    }
    json_free(fit->settings);
    fit->settings = recorder.settings;
    judge_chains(fit);
    if (options->algorithm == POSTERITY_METROPOLIS)
        report_acceptance(fit, options);
    return fit;
}

PosterityFit *posterity_sample_recorded(PosterityModel *model, const PosteritySampleOptions *options,
                                        const PosterityRecording *recording, PosterityError *error) {
    return sample_recorded(model, options, recording, false, error);
}

PosterityFit *posterity_sample(PosterityModel *model, const PosteritySampleOptions *options, PosterityError *error) {
    return sample_recorded(model, options, &(PosterityRecording){0}, false, error);
}
