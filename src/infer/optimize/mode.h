/* The modes of a density: L-BFGS from several starts, finished by Newton's method, and what kind of top each is. */
#pragma once

#include "infer/optimize/curvature.h"

typedef struct {
    double *point, *gradient, value;
    size_t starts, iterations; /* how many starts ended here; the iterations of the best of them */

    /* False when the gradient never vanished: the density is unbounded, or its top is a kink or a wall. */
    bool stationary;
    /* NULL, or a direction in which the density rises to a limit at infinity: a bound, if a transform lies that way.
     * The point is then far enough along it to have the limit's density. */
    double *escape;
    Curvature curvature; /* without axes above CURVATURE_DIMENSION_LIMIT */
} Mode;

typedef struct {
    Mode *items; /* stationary ones first, then by falling density */
    size_t count;
} Modes;

/* Start k is at starts + k * dimension. Rejected starts are left out, so the result may be empty. */
Modes modes_find(Batch *batch, const double *starts, size_t count);

static inline bool mode_is_regular(const Mode *mode) {
    return mode->stationary && !mode->escape && curvature_is_regular(&mode->curvature);
}
