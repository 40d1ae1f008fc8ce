#include "infer/mcmc/metric.h"

Metric metric_create(Arena *arena, size_t dimension, size_t rank) {
    size_t quads = quads_for(dimension);
    Metric metric = {.dimension = dimension,
                     .quads = quads,
                     .scale = quads_new(arena, quads),
                     .columns = quads_new(arena, 4 * quads_for(rank) * quads),
                     .stretch = quads_new(arena, quads_for(rank))};
    for (size_t i = 0; i < dimension; i++)
        ((double *)metric.scale)[i] = 1;
    return metric;
}

void metric_diagonal(const Metric *metric, double *diagonal) {
    const double *scale = (const double *)metric->scale, *stretch = (const double *)metric->stretch;
    for (size_t i = 0; i < metric->dimension; i++) {
        double sum = metric->kind == METRIC_DENSE ? 0 : 1;
        for (size_t j = 0; j < metric->rank; j++) {
            double entry = ((const double *)(metric->columns + j * metric->quads))[i];
            sum += entry * entry * (metric->kind == METRIC_DENSE ? 1 : stretch[j] * (stretch[j] + 2));
        }
        diagonal[i] = sum * scale[i] * scale[i];
    }
}

/* These two take the four columns of one block, from Quad `first` on. */
INLINED void add_columns(const Metric *metric, size_t block, size_t first, const Quad *weights, Quad *sum) {
    size_t quads = metric->quads;
    const Quad *a = metric->columns + 4 * block * quads, *b = a + quads, *c = b + quads, *d = c + quads;
    Quad w = *weights;
    for (size_t i = first; i < quads; i++)
        sum[i] += (w[0] * a[i] + w[1] * b[i]) + (w[2] * c[i] + w[3] * d[i]);
}

INLINED void dot_columns(const Metric *metric, size_t block, size_t first, const Quad *vector, Quad *dots) {
    size_t quads = metric->quads;
    const Quad *a = metric->columns + 4 * block * quads, *b = a + quads, *c = b + quads, *d = c + quads;
    Quad w = {0}, x = {0}, y = {0}, z = {0};
    for (size_t i = first; i < quads; i++) {
        w += a[i] * vector[i];
        x += b[i] * vector[i];
        y += c[i] * vector[i];
        z += d[i] * vector[i];
    }
    quads_transpose(&w, &x, &y, &z, &w, &x, &y, &z);
    *dots = (w + x) + (y + z);
}

/* The directions are orthogonal, so stretching one block leaves the dots of the others as they were. */
INLINED void stretch_directions(const Metric *metric, const Quad *in, Quad *out) {
    for (size_t i = 0; in != out && i < metric->quads; i++)
        out[i] = in[i];
    for (size_t block = 0; block < quads_for(metric->rank); block++) {
        Quad weights;
        dot_columns(metric, block, 0, out, &weights);
        weights *= metric->stretch[block];
        add_columns(metric, block, 0, &weights, out);
    }
}

WIDE static void correct(const Metric *metric, const Quad *in, Quad *out) {
    if (metric->kind == METRIC_LOW_RANK) {
        stretch_directions(metric, in, out);
        return;
    }
    size_t quads = metric->quads;
    for (size_t i = 0; i < quads; i++) {
        Quad sum = {0};
        const Quad *row = metric->columns + i;
        for (size_t block = 0; block <= i; block++, row += 4 * quads) {
            const double *w = (const double *)&in[block];
            sum += (w[0] * row[0] + w[1] * row[quads]) + (w[2] * row[2 * quads] + w[3] * row[3 * quads]);
        }
        out[i] = sum;
    }
}

WIDE static void correct_transposed(const Metric *metric, const Quad *in, Quad *out) {
    if (metric->kind == METRIC_LOW_RANK) {
        stretch_directions(metric, in, out);
        return;
    }
    for (size_t block = 0; block < metric->quads; block++)
        dot_columns(metric, block, block, in, &out[block]);
}

/* Compilers disagree on how other files must declare a function with several versions, so those stay static. */
void metric_correct(const Metric *metric, const Quad *in, Quad *out) {
    correct(metric, in, out);
}

void metric_correct_transposed(const Metric *metric, const Quad *in, Quad *out) {
    correct_transposed(metric, in, out);
}
