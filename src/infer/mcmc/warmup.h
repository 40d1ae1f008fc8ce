/* Warm-up in rounds, between which the chains pool what they have learnt. The caller owns the loop:
 *
 *     while ((iterations = warmup_plan(warmup)) > 0) {
 *         ensemble_advance(...), calling warmup_observe after each transition;
 *         warmup_digest(warmup);
 *     }
 *
 * After that every chain has the same step and metric, and nothing changes them. */
#pragma once

#include "infer/mcmc/ensemble.h"
#include "infer/mcmc/learner.h"

typedef struct Warmup Warmup;

typedef struct {
    long iterations;          /* per chain; negative to stop once it has settled */
    double target_acceptance; /* 0 for the sampler's own, with shorter steps where that diverges */
    double gradient_cost;     /* about how many multiplications a gradient is worth; 0 when unknown */
} WarmupOptions;

typedef struct {
    bool settled;
    double target_acceptance; /* in effect at the end */
    double step_cut;          /* what divergences made it divide the step by; 1 without any */
    int depth;                /* that trees stop at, when warm-up chose it; otherwise 0 */
} WarmupOutcome;

/* The chains must be at their starts. The arena has a trap, which warmup_digest may raise too. */
Warmup *warmup_create(Ensemble *ensemble, Arena *arena, const WarmupOptions *options);

size_t warmup_plan(Warmup *warmup);
void warmup_observe(Warmup *warmup, size_t chain);
void warmup_digest(Warmup *warmup);

/* For tuning a chain's step elsewhere, just as warmup_observe will. The target is 0 in a round without tuning. */
Learner *warmup_learner(Warmup *warmup, size_t chain);
double warmup_step_target(const Warmup *warmup);

/* A guess at the iterations to come, the planned round included. */
size_t warmup_remaining(const Warmup *warmup);
WarmupOutcome warmup_outcome(const Warmup *warmup);
