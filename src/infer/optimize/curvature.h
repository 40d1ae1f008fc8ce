/* The shape of a log density around a point, from central differences of its gradient. */
#pragma once

#include "infer/batch.h"

/* Memory grows with the square of the dimension and time with its cube. */
enum { CURVATURE_DIMENSION_LIMIT = 3000 };

typedef struct {
    /* `count` vectors, one for each dimension. The first `flat` are directions without measurable curvature. The others
     * are one standard deviation long, so that their outer products add up to the covariance; the first `rising` of
     * those curve upwards. */
    double *axes;
    size_t count, flat, rising;
    double log_determinant; /* of minus the Hessian, when no axis is flat */
    bool smooth;            /* false at a kink or beside rejected points, where the rest means nothing */
    double *scales;         /* of each coordinate with the others held; a measurement starts from the last */
} Curvature;

Curvature curvature_create(const Batch *batch);

/* Coordinates marked in `held` (may be NULL) stay fixed: they are zero in every axis. */
void curvature_measure(Curvature *curvature, Batch *batch, const double *point, double value, const bool *held);

/* Whether the point is the top of a hill that a normal distribution can describe. */
static inline bool curvature_is_regular(const Curvature *curvature) {
    return curvature->axes && curvature->smooth && curvature->flat == 0 && curvature->rising == 0;
}
