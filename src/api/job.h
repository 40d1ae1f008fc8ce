/* A public call that runs as a study: its set-up, its one error boundary, and its cleaning up. */
#pragma once

#include "api/fit.h"
#include "fit/study.h"

typedef struct {
    Study study;
    PosterityModel *model;
    PosterityRun run;
    PosterityFit *fit; /* freed if the job fails */
    Text verdict;      /* freed either way */
} Job;

typedef void JobBody(Job *job, void *context);

/* The body may raise the study's trap. If it makes a fit, that goes to *fit, and otherwise `fit` may be NULL. */
bool job_run(PosterityModel *model, const PosterityRun *run, JobBody *body, void *context, PosterityFit **fit,
             PosterityError *error);

/* Makes job->fit from the study's draws, with the seed and the starts among its settings. */
PosterityFit *job_fit(Job *job, const char *method, bool markov);

/* Starts a new line of the verdict. */
#define job_say(job, ...)                                                                                              \
    (text_add(&(job)->verdict, "\n", (job)->verdict.length > 0), text_print(&(job)->verdict, __VA_ARGS__))

/* Raises the trap unless the count is from `least` to `most`. */
void job_check_count(Job *job, const char *what, long count, long least, long most);
