#include "api/job.h"

#include <stdlib.h>

static bool relay_progress(void *context, const char *stage, size_t done) {
    const PosterityRun *run = context;
    return run->progress(run->progress_context, &(PosterityProgress){.stage = stage, .done = done});
}

static bool run_body(Job *job, JobBody *body, void *context) {
    if (setjmp(job->study.trap.jump))
        return false;
    job_check_count(job, "threads", job->run.threads, 0, 4096);
    body(job, context);
    return true;
}

bool job_run(PosterityModel *model, const PosterityRun *run, JobBody *body, void *context, PosterityFit **fit,
             PosterityError *error) {
    if (!model)
        return error_set(inner_error(error), "error: this needs a model, and imported draws have none");
    const Dataset **starts = run_starts(run, model, inner_error(error));
    if (!starts)
        return false;
    Job job = {.model = model, .run = *run};
    study_open(&job.study, model->program->tree, model->compiled,
               &(StudyOptions){run->seed, thread_count(run->threads), starts, run->init_count,
                               run->progress ? relay_progress : NULL, &job.run},
               inner_error(error));
    bool done = run_body(&job, body, context);
    study_close(&job.study);
    text_free(&job.verdict);
    free(starts);
    if (done && fit)
        *fit = job.fit;
    else
        posterity_fit_free(job.fit);
    return done;
}

PosterityFit *job_fit(Job *job, const char *method, bool markov) {
    Draws *draws = job->study.draws;
    job->study.draws = NULL;
    job->fit = fit_create(job->model, draws, method, markov, job->run.threads, job->study.trap.error);
    study_require(&job->study, job->fit);
    run_record(&job->run, job->fit->settings);
    return job->fit;
}

void job_check_count(Job *job, const char *what, long count, long least, long most) {
    if (count < least || count > most)
        trap_raise(&job->study.trap, "error: the number of %s must be from %ld to %ld, not %ld", what, least, most,
                   count);
}
