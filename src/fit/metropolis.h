/* Textbook Metropolis-Hastings: proposals on the declared scale, every step a draw, and nothing tuned. */
#pragma once

#include "fit/sample.h"
#include "fit/study.h"

typedef struct {
    double sd;        /* of a normal step in every parameter, unless there is a name */
    const char *name; /* of the program's own functions NAME_rng and NAME_lpdf */
    size_t chains;
    long draws, warmup; /* per chain, or SAMPLE_AUTOMATIC */
    bool keep_warmup;
} MetropolisOptions;

/* Leaves the draws in the study. lp__ has no Jacobian, and accept_stat__ is 1 or 0. */
void metropolis_run(Study *study, const MetropolisOptions *options);
