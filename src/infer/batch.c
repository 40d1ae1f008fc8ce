#include "infer/batch.h"

#include <math.h>

Batch batch_create(Density density, Arena *arena) {
    Batch batch = {.density = density, .arena = arena};
    batch.points = arena_lines(arena, density.dimension + 1, LANES_MAX * sizeof(double));
    batch.gradients = arena_lines(arena, density.dimension + 1, LANES_MAX * sizeof(double));
    return batch;
}

/* Vectors are transposed a strip at a time, so that the side that is kept by lane stays in the cache. */
enum { STRIP = 256 };

void lanes_fill(size_t dimension, size_t lanes, size_t count, const double *vectors, double *by_lane) {
    for (size_t first = 0; first < dimension; first += STRIP)
        for (size_t lane = 0, end = first + STRIP < dimension ? first + STRIP : dimension; lane < lanes; lane++) {
            const double *vector = vectors + (lane < count ? lane : 0) * dimension;
            for (size_t i = first; i < end; i++)
                by_lane[i * lanes + lane] = vector[i];
        }
}

void lanes_empty(size_t dimension, size_t lanes, size_t count, const double *by_lane, double *vectors) {
    for (size_t first = 0; first < dimension; first += STRIP)
        for (size_t lane = 0, end = first + STRIP < dimension ? first + STRIP : dimension; lane < count; lane++)
            for (size_t i = first; i < end; i++)
                vectors[lane * dimension + i] = by_lane[i * lanes + lane];
}

void batch_evaluate(Batch *batch, size_t count, const double *points, double *log_densities, double *gradients) {
    const Density *density = &batch->density;
    size_t n = density->dimension, lanes = (size_t)density->lanes;
    Trap *trap = batch->arena->trap;
    for (size_t first = 0; first < count; first += lanes) {
        size_t busy = count - first < lanes ? count - first : lanes;
        _Alignas(64) double values[LANES_MAX];
        lanes_fill(n, lanes, busy, points + first * n, batch->points);
        if (!density->evaluate(density->context, batch->points, values, gradients ? batch->gradients : NULL,
                               trap->error))
            trap_unwind(trap);
        if (gradients)
            lanes_empty(n, lanes, busy, batch->gradients, gradients + first * n);
        for (size_t lane = 0; lane < busy; lane++) {
            bool finite = isfinite(values[lane]);
            for (size_t i = 0; gradients && i < n; i++)
                finite &= isfinite(gradients[(first + lane) * n + i]) != 0;
            log_densities[first + lane] = finite ? values[lane] : -INFINITY;
        }
    }
    batch->evaluations += count;
}
