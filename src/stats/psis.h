/* Pareto-smoothed importance sampling (Vehtari, Simpson, Gelman, Yao and Gabry 2024), and the leave-one-out
 * cross-validation that rests on it (Vehtari, Gelman and Gabry 2017). */
#pragma once

#include "base/arena.h"

/* Smooths log importance ratios in place and normalises them; -INFINITY is a weight of zero. relative_ess is 1 for
 * independent draws. Returns the tail's Pareto k: -INFINITY if the tail is level, INFINITY if too few weights are
 * positive to fit it. The arena needs a trap, and is left as it was. */
double psis_smooth(Arena *scratch, size_t count, double *log_weights, double relative_ess);

/* Above this k, an estimate from that many draws is unreliable. */
double psis_k_limit(size_t count);

typedef struct {
    double elpd; /* the log predictive density of the observation when it is left out */
    double lpd;  /* and when it is not */
    double pareto_k;
} LooPoint;

/* From one observation's log likelihood in each draw. */
LooPoint psis_loo(Arena *scratch, size_t count, const double *log_likelihoods, double relative_ess);
