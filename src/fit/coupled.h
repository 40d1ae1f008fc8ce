/* Updates of discrete parameters that share no factor, but are coupled through totals (see Totals). All their proposals
 * are evaluated at once, and then accepted one after another, at the cost of the wide factors alone. */
#pragma once

#include "base/arena.h"
#include "base/random.h"
#include "model/discrete/discrete.h"

typedef struct Coupled Coupled;

/* One thread's memory. */
Coupled *coupled_create(Arena *arena, const Colours *colours, size_t largest_colour);

typedef struct {
    ModelRunner *runner; /* its discrete values are the chains' */
    const double *points;
    size_t busy, lanes;
    Random *randoms[LANES_MAX];
    /* The parameters that move, and their proposals, which are symmetric: entry i of lane l is at [i * lanes + l]. */
    size_t count;
    const uint32_t *members;
    const double *proposals;
    size_t together; /* how many entries in a row are accepted or rejected as one: 1 or 2 */
} CoupledRound;

/* Leaves the new values in the runner. */
bool coupled_update(Coupled *coupled, const CoupledRound *round, Error *error);
