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

/* What is kept of one observation's log likelihoods as the draws go by: the tail of the weights, and two sums. */
typedef struct {
    double scale, sum; /* exp(scale) * sum */
} LogSum;

typedef struct {
    size_t count, size; /* of draws so far; of the heap when it is full */
    double *heap;       /* the largest log weights, the least first */
    LogSum other_weights, likelihoods;
} LooTally;

/* How many numbers a tally's heap holds, for this many draws in all. */
size_t loo_tally_size(size_t count, double relative_ess);
LooTally loo_tally_start(size_t size, double *heap);
/* The log likelihoods must be finite. */
void loo_tally_add(LooTally *tally, size_t count, const double *log_likelihoods);
LooPoint loo_tally_finish(Arena *scratch, const LooTally *tally);
