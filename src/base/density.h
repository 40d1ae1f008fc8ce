/* All that a sampler or optimiser knows of a model: its log density at a batch of points. */
#pragma once

#include <stddef.h>

#include "base/error.h"

/* A batch has 8 lanes, or 4 where that gives another core work. A lane's result depends on its own point alone. */
enum { LANES_MAX = 8, LANES_MIN = 4 };

typedef struct {
    size_t dimension;
    int lanes;
    void *context; /* borrowed; serves one thread at a time */
    /* Coordinate i of lane l is at [i * lanes + l] in points and gradients; fill idle lanes with a copy of a busy one.
     * gradients may be NULL, which is cheaper. A rejected point gets the log density -INFINITY and any gradient.
     * False means a fatal error, which ends the run. */
    bool (*evaluate)(void *context, const double *points, double *log_densities, double *gradients, Error *error);
} Density;
