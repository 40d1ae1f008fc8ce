/* Gibbs steps for the discrete parameters that cannot be summed out, for a batch of chains at a time, one to a lane.
 * A chain's path depends on its own stream and points alone. */
#pragma once

#include "base/arena.h"
#include "base/random.h"
#include "model/discrete/discrete.h"

typedef struct Gibbs Gibbs;

/* Chains `first` onwards, as many as there are or as fit, in the lanes of a thread's runner of TARGET_JOINT. */
typedef struct {
    ModelRunner *runner;
    int member;
    size_t first;
} GibbsBatch;

/* For threads numbered below `threads`. The arena has a trap. NULL on failure. */
Gibbs *gibbs_create(Arena *arena, const Model *model, size_t chains, int threads, uint64_t seed, Error *error);

/* Finds each chain of the batch discrete values that are possible at some point. Starts are as in SampleOptions. */
bool gibbs_start(Gibbs *gibbs, GibbsBatch batch, const Dataset *const *inits, size_t init_count, Error *error);

/* model_unconstrain for one chain, which also takes the discrete values that the start names. */
bool gibbs_pin(Gibbs *gibbs, size_t chain, const Dataset *init, double *point, Error *error);

/* Gives the runner the chains' discrete values. */
void gibbs_load(const Gibbs *gibbs, GibbsBatch batch);
/* Updates every discrete parameter once, and loads the result. points[l] is the unconstrained point of the batch's
 * chain l; without continuous parameters, `points` may be NULL. */
bool gibbs_sweep(Gibbs *gibbs, GibbsBatch batch, const double *const *points, Error *error);

/* All of a chain's state. */
double *gibbs_values(const Gibbs *gibbs, size_t chain);
Random *gibbs_stream(const Gibbs *gibbs, size_t chain);
