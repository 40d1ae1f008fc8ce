#include "infer/evidence/bridge.h"

#include "base/vector.h"

enum { CHUNK = 64, BLOCKS = 32 };

/* log(p(x) + p(x mirrored in the mean)) / 2 - log q(x) */
static void log_ratios(Batch *batch, const Gaussian *q, size_t count, const double *points, double *ratios) {
    size_t n = q->dimension;
    ArenaMark mark = arena_mark(batch->arena);
    double *mirrored = batch_vectors(batch, CHUNK), own[CHUNK], other[CHUNK], log_q[CHUNK];
    for (size_t first = 0; first < count; first += CHUNK) {
        size_t size = count - first < CHUNK ? count - first : CHUNK;
        const double *x = points + first * n;
        for (size_t k = 0; k < size; k++)
            for (size_t i = 0; i < n; i++)
                mirrored[k * n + i] = 2 * q->mean[i] - x[k * n + i];
        batch_evaluate(batch, size, x, own, NULL);
        batch_evaluate(batch, size, mirrored, other, NULL);
        gaussian_log_densities(q, batch->arena, size, x, log_q);
        for (size_t k = 0; k < size; k++)
            ratios[first + k] = vector_log_mean_exp(2, (double[]){own[k], other[k]}) - log_q[k];
    }
    arena_release(batch->arena, mark);
}

/* With equal samples, the optimal bridge's terms are logistic in the log ratio. Returns their mean. */
static double bridge_terms(size_t count, const double *ratios, double log_z, double sign, double *terms) {
    for (size_t k = 0; k < count; k++)
        terms[k] = 1 / (1 + exp(sign * (ratios[k] - log_z)));
    return vector_mean(count, terms);
}

/* The squared relative error of the terms' mean, from the means of that many consecutive blocks. */
static double relative_variance(Arena *arena, size_t count, const double *terms, size_t blocks) {
    double *means = ARENA_NEW(arena, double, blocks);
    for (size_t b = 0; b < blocks; b++) {
        size_t from = b * count / blocks, to = (b + 1) * count / blocks;
        means[b] = vector_mean(to - from, terms + from);
    }
    return vector_variance(blocks, means) / (double)blocks / pow(vector_mean(count, terms), 2);
}

Estimate bridge_estimate(Batch *batch, size_t chains, size_t draws, const double *points, Random *random) {
    Arena *arena = batch->arena;
    size_t n = batch->density.dimension, half = draws / 2, count = chains * half;
    double *x = batch_vectors(batch, count);
    for (size_t c = 0; c < chains; c++)
        vector_copy(half * n, points + c * draws * n, x + c * half * n);
    Gaussian q = gaussian_of_points(arena, n, count, x);

    double *of_posterior = ARENA_NEW(arena, double, count), *of_normal = ARENA_NEW(arena, double, count);
    for (size_t c = 0; c < chains; c++)
        log_ratios(batch, &q, half, points + (c * draws + draws - half) * n, of_posterior + c * half);
    gaussian_draw(&q, random, count, x, NULL);
    log_ratios(batch, &q, count, x, of_normal);

    /* The two means cross once, and bisection finds that even where the usual iteration crawls. */
    double *above = ARENA_NEW(arena, double, count), *below = ARENA_NEW(arena, double, count);
    double centre = vector_mean(count, of_posterior), low = centre - 700, high = centre + 700;
    for (int step = 0; step < 44; step++) {
        centre = (low + high) / 2;
        if (bridge_terms(count, of_normal, centre, -1, above) > bridge_terms(count, of_posterior, centre, 1, below))
            low = centre;
        else
            high = centre;
    }
    double chained = relative_variance(arena, count, below, count < 2 * (size_t)BLOCKS ? count / 2 : BLOCKS);
    if (chains > 1)
        chained = fmax(chained, relative_variance(arena, count, below, chains));
    /* The two sets of terms are about equally spread. Chains that look steadier have missed rare draws. */
    double independent = relative_variance(arena, count, above, count);
    double missed = fmax(1, independent / relative_variance(arena, count, below, count));
    double variance = independent + (chained > 0 ? chained * missed : 0);
    return (Estimate){centre, isfinite(variance) ? sqrt(variance) : INFINITY};
}
