/* A Markov transition as a state machine: it asks for the density at a point, is told, and asks again until it is done.
 * So the chains in a batch's lanes never wait for one another. Warm-up tunes its step and its metric. */
#pragma once

#include <string.h>

#include "base/random.h"
#include "infer/mcmc/metric.h"

typedef struct {
    Quad *position, *gradient;
    double log_density; /* -INFINITY when rejected */
} Point;

static inline Point point_create(Arena *arena, size_t dimension) {
    return (Point){quads_new(arena, quads_for(dimension)), quads_new(arena, quads_for(dimension)), 0};
}

static inline void point_copy(const Point *from, size_t dimension, Point *to) {
    memcpy(to->position, from->position, dimension * sizeof(double));
    memcpy(to->gradient, from->gradient, dimension * sizeof(double));
    to->log_density = from->log_density;
}

enum { SAMPLER_COLUMNS_MAX = 8 };

typedef struct {
    /* Set between transitions, for the sampler to read. */
    const Metric *metric;
    double step;
    int max_depth;
    Random random;

    /* The sampler's own. The current point may be overwritten between transitions. */
    void *state;
    Point *current;

    /* The sampler's account of its last transition. */
    double acceptance; /* from 0 to 1; falls as the step grows */
    bool divergent;
    bool rough;                          /* divergent, or so inexact that divergences are to be expected nearby */
    double columns[SAMPLER_COLUMNS_MAX]; /* the first is lp__, which the sampler leaves alone */
} Chain;

typedef struct Sampler {
    const char *const *columns;
    size_t column_count;
    bool uses_gradient; /* otherwise no Point's gradient is ever filled */
    double target_acceptance;
    size_t slowness; /* about how many transitions give one independent draw; it lengthens warm-up */

    /* Sets the chain's state and current point. The arena has a trap. Later transitions never go deeper than the
     * chain's max_depth is now. */
    void (*create)(Chain *chain, Arena *arena, size_t dimension);
    /* Each returns the point whose log density and gradient it needs next. `tell` is called once they are filled in,
     * and returns NULL when the transition is over. */
    Point *(*begin)(Chain *chain);
    Point *(*tell)(Chain *chain);
} Sampler;
