/* A density at any number of points, each a plain vector, for methods that do not care about lanes. */
#pragma once

#include "base/arena.h"
#include "base/density.h"

/* A method that takes a Batch keeps its results in the batch's arena, and raises that arena's trap on failure. */
typedef struct {
    Density density;
    Arena *arena;
    double *points, *gradients; /* by lane */
    size_t evaluations;
} Batch;

Batch batch_create(Density density, Arena *arena);

/* Point k is at points + k * dimension, as is its gradient. gradients may be NULL. A point whose log density or
 * gradient is not finite gets -INFINITY. */
void batch_evaluate(Batch *batch, size_t count, const double *points, double *log_densities, double *gradients);

/* Lays out `count` plain vectors by lane; the lanes beyond them copy the first. */
void lanes_fill(size_t dimension, size_t lanes, size_t count, const double *vectors, double *by_lane);
void lanes_empty(size_t dimension, size_t lanes, size_t count, const double *by_lane, double *vectors);

static inline double *batch_vectors(const Batch *batch, size_t count) {
    return arena_zeros(batch->arena, count, (batch->density.dimension + 1) * sizeof(double));
}
