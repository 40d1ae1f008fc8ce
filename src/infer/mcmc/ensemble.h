/* Chains that advance together, in the lanes of a density and on threads. A chain's path depends on its own stream
 * and settings alone, so never on the number of threads or lanes. */
#pragma once

#include <stdatomic.h>

#include "base/density.h"
#include "base/threads.h"
#include "infer/mcmc/sampler.h"

/* The purposes of a seed's random streams. */
enum { STREAM_STARTS = 1, STREAM_TRANSITIONS, STREAM_METRIC, STREAM_GENERATED, STREAM_DISCRETE };

typedef struct {
    const Sampler *sampler;
    size_t dimension, chains; /* both positive */
    size_t elsewhere;         /* how many of the last chains ensemble_advance leaves alone */
    uint64_t seed;
    int max_depth;
    int threads; /* at most */

    void *context;
    /* Gives thread `member` its density. Called on that thread, at most once for each width. */
    bool (*open)(void *context, int member, int lanes, Density *density, Error *error);
    /* Called after each transition, on any thread, with its number in this call of ensemble_advance. */
    void (*observe)(void *context, size_t chain, size_t iteration);
    /* For a density that also depends on some state of each chain's own; may be NULL. Thread `member` calls it before
     * it evaluates the chains from `first` on in its lanes: to load their state, and before each of their transitions
     * to `move` it. The lanes then wait for one another. */
    bool (*seat)(void *context, int member, size_t first, bool move, Error *error);
    /* Called often, on the calling thread; false cancels the run. May be NULL. */
    bool (*poll)(void *context);
} EnsembleOptions;

typedef struct Worker Worker;

/* Each on its own cache lines. */
typedef struct {
    _Alignas(64) Chain chain;
    double temperature; /* the chain sees the log density divided by this */
    size_t evaluations;
    atomic_size_t iterations, divergences; /* since the start; `poll` may read them */
} ChainSlot;

typedef struct {
    EnsembleOptions options;
    ChainSlot *slots;
    Team *team; /* NULL while the calling thread works alone */
    int lanes;
    size_t advancing; /* the other chains */

    Worker *workers;
    size_t round_length;
    double seconds_per_iteration;
    atomic_bool stopped;
} Ensemble;

/* The arena has a trap. Before they advance, the chains need a metric, a step and a current point. */
Ensemble *ensemble_create(Arena *arena, const EnsembleOptions *options);
/* Ends the threads. Accepts NULL. */
void ensemble_close(Ensemble *ensemble);

static inline Chain *ensemble_chain(const Ensemble *ensemble, size_t chain) {
    return &ensemble->slots[chain].chain;
}

/* At the chain's current point, whatever its temperature. */
static inline double ensemble_log_density(const Ensemble *ensemble, size_t chain) {
    return ensemble->slots[chain].chain.current->log_density * ensemble->slots[chain].temperature;
}

/* For between rounds. Chains start at 1. */
void ensemble_set_temperature(Ensemble *ensemble, size_t chain, double temperature);

/* Fills in one point for each chain, on the calling thread. */
bool ensemble_evaluate(Ensemble *ensemble, Point *points, Error *error);

/* Takes every chain through `iterations` transitions. `expected` is about how many remain in the whole run; with the
 * speed so far, it decides when threads are worth starting. */
bool ensemble_advance(Ensemble *ensemble, size_t iterations, size_t expected, Error *error);

/* Over all chains. */
size_t ensemble_iterations(const Ensemble *ensemble);
size_t ensemble_evaluations(const Ensemble *ensemble);
size_t ensemble_divergences(const Ensemble *ensemble);
