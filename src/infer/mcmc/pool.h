/* Where the chains' warm-up draws become metrics: one for each chain, and one that they share. */
#pragma once

#include "infer/mcmc/learner.h"
#include "infer/mcmc/window.h"

typedef struct {
    Arena *arena; /* has a trap */
    size_t chains;
    Learner *learners;
    Window window;
    Metric shared;
    double gradient_cost;
    double lengthening;        /* of the step, by the shared metric's correction */
    double *jumps, *variances; /* by coordinate, under the final metric */
    size_t jump_count;
    double *weights, *scratch; /* one for each chain */
} Pool;

/* The learners are yet to be initialised. */
Pool pool_create(Arena *arena, size_t dimension, size_t chains, bool with_gradients, double gradient_cost);

/* Of this round's transitions. */
double pool_divergence_rate(const Pool *pool);
double pool_rough_rate(const Pool *pool);

/* Centres the window, and fits each chain's own metric to it. */
void pool_fit_own(Pool *pool);

/* Makes the shared metric the geometric mean of the chains' own. */
void pool_average(Pool *pool);

/* After pool_fit_own and learners_rank: fits the shared metric, and gives each chain its metric and step for the next
 * round. Returns the standard deviation of the change in the log of the scales. */
double pool_fit_shared(Pool *pool, Random *random);

/* Takes in a window of draws under the final metric. */
void pool_add_jumps(Pool *pool);
/* Whether those draws tend to land on the far side of the mean, in every coordinate alike. */
bool pool_overshoots(const Pool *pool);

/* The chains' mean, but never so long that the most cautious would stall. */
double pool_log_step(const Pool *pool);
void pool_set_log_step(Pool *pool, double log_step);
