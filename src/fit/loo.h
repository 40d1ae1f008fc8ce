/* Leave-one-out cross-validation of posterior draws, with the pointwise log likelihood taken from the model's terms. */
#pragma once

#include "fit/study.h"
#include "stats/psis.h"

typedef struct {
    size_t count; /* of observations */
    LooPoint *points;
    const Query *query; /* for its notes */
} Loo;

/* The draws must have their summaries. */
Loo loo_of_draws(Study *study, const Draws *draws, bool markov);
