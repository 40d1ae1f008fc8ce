/* The linear map A from the space in which a sampler takes round steps to the unconstrained parameters.
 * A A' is the inverse mass matrix. A = diag(scale) B, where B is one of:
 *
 *     diagonal    I
 *     low-rank    I + U diag(stretch) U', for orthonormal directions U
 *     dense       a lower triangular matrix */
#pragma once

#include "infer/mcmc/quad.h"

typedef enum { METRIC_DIAGONAL, METRIC_LOW_RANK, METRIC_DENSE } MetricKind;

enum { METRIC_RANK_MAX = 128 };

typedef struct {
    MetricKind kind;
    size_t dimension, quads;
    size_t rank; /* how many directions are corrected */
    Quad *scale;
    Quad *columns; /* of U or B, `quads` apart, padded with zero columns to a multiple of four */
    Quad *stretch;
} Metric;

/* The identity, with room for a correction of up to `rank` columns. The arena must have a trap. */
Metric metric_create(Arena *arena, size_t dimension, size_t rank);

/* The diagonal of A A'. */
void metric_diagonal(const Metric *metric, double *diagonal);

/* out = B in, and out = B' in, for a metric that is not diagonal. Only the second may work in place. */
void metric_correct(const Metric *metric, const Quad *in, Quad *out);
void metric_correct_transposed(const Metric *metric, const Quad *in, Quad *out);

/* to = from + step A direction. `to` must differ from both. */
INLINED void metric_move(const Metric *metric, const Quad *from, double step, const Quad *direction, Quad *to) {
    if (metric->kind != METRIC_DIAGONAL) {
        metric_correct(metric, direction, to);
        direction = to;
    }
    const Quad *scale = metric->scale;
    for (size_t i = 0, quads = metric->quads; i < quads; i++)
        to[i] = from[i] + step * scale[i] * direction[i];
}

/* force = A' gradient. */
INLINED void metric_pull(const Metric *metric, const Quad *gradient, Quad *force) {
    const Quad *scale = metric->scale;
    for (size_t i = 0, quads = metric->quads; i < quads; i++)
        force[i] = scale[i] * gradient[i];
    if (metric->kind != METRIC_DIAGONAL)
        metric_correct_transposed(metric, force, force);
}
