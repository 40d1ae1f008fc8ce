#include "infer/approximation.h"

#include "base/vector.h"

enum { CHUNK = 64, TRIES_PER_DRAW = 100 };

static void mixture_draw(Mixture q, Arena *scratch, Random *random, double *points, double *log_q) {
    if (q.count == 1) {
        gaussian_draw(q.parts, random, CHUNK, points, log_q);
        return;
    }
    size_t n = q.parts->dimension;
    for (size_t k = 0; k < CHUNK; k++) {
        size_t part = 0;
        for (double u = random_uniform(random); part + 1 < q.count && u > q.weights[part]; part++)
            u -= q.weights[part];
        gaussian_draw(&q.parts[part], random, 1, points + k * n, NULL);
    }
    if (!log_q)
        return;
    vector_fill(CHUNK, -INFINITY, log_q);
    for (size_t part = 0; part < q.count; part++) {
        double own[CHUNK];
        gaussian_log_densities(&q.parts[part], scratch, CHUNK, points, own);
        for (size_t k = 0; k < CHUNK; k++)
            log_q[k] = vector_log_sum_exp(2, (double[]){log_q[k], own[k] + log(q.weights[part])});
    }
}

Approximation approximation_draw(Batch *batch, Mixture q, size_t count, size_t stored, Random *random) {
    size_t n = batch->density.dimension, tried = 0;
    Approximation result = {.points = batch_vectors(batch, stored),
                            .log_p = ARENA_NEW(batch->arena, double, count),
                            .log_q = ARENA_NEW(batch->arena, double, count),
                            .stored = stored,
                            .tries = ARENA_NEW(batch->arena, size_t, count),
                            .start = *random};
    ArenaMark mark = arena_mark(batch->arena);
    double *points = batch_vectors(batch, CHUNK), log_p[CHUNK], log_q[CHUNK];
    while (result.count < count) {
        if (tried > TRIES_PER_DRAW * (result.count + 10))
            trap_raise(batch->arena->trap, "error: the model rejects nearly every draw from the normal approximation\n"
                                           "hint: declare the bounds of each parameter, or use sample");
        mixture_draw(q, batch->arena, random, points, log_q);
        batch_evaluate(batch, CHUNK, points, log_p, NULL);
        for (size_t k = 0; k < CHUNK && result.count < count; k++, tried++) {
            if (log_p[k] == -INFINITY)
                continue;
            if (result.count < stored)
                vector_copy(n, points + k * n, result.points + result.count * n);
            result.tries[result.count] = tried;
            result.log_p[result.count] = log_p[k];
            result.log_q[result.count++] = log_q[k];
        }
    }
    arena_release(batch->arena, mark);
    result.kept = (double)count / (double)tried;
    for (size_t k = 0; k < count && tried > count; k++)
        result.log_q[k] -= log(result.kept);
    return result;
}

void approximation_recall(const Approximation *approximation, Batch *batch, Mixture q, size_t count,
                          const size_t *chosen, const size_t *places, double *points) {
    size_t n = batch->density.dimension, made = 0;
    ArenaMark mark = arena_mark(batch->arena);
    double *chunk = batch_vectors(batch, CHUNK);
    Random random = approximation->start;
    for (size_t k = 0; k < count; k++) {
        bool stored = chosen[k] < approximation->stored;
        size_t turn = approximation->tries[chosen[k]];
        for (; !stored && made <= turn; made += CHUNK)
            mixture_draw(q, batch->arena, &random, chunk, NULL);
        vector_copy(n, stored ? approximation->points + chosen[k] * n : chunk + turn % CHUNK * n,
                    points + places[k] * n);
    }
    arena_release(batch->arena, mark);
}

double *approximation_log_ratios(Arena *arena, const Approximation *approximation) {
    double *ratios = ARENA_NEW(arena, double, approximation->count);
    vector_step(approximation->count, approximation->log_p, -1, approximation->log_q, ratios);
    return ratios;
}

Estimate approximation_elbo(Arena *arena, const Approximation *approximation) {
    size_t count = approximation->count;
    const double *ratios = approximation_log_ratios(arena, approximation);
    double variance = vector_variance(count, ratios) + (1 - approximation->kept);
    return (Estimate){vector_mean(count, ratios), sqrt(variance / (double)count)};
}

Estimate estimate_log_mean(size_t count, const double *log_terms, double *effective_count) {
    double log_mean = vector_log_mean_exp(count, log_terms), squares = 0, n = (double)count;
    for (size_t k = 0; k < count; k++)
        squares += pow(expm1(log_terms[k] - log_mean), 2);
    if (effective_count)
        *effective_count = n / (1 + squares / n);
    return (Estimate){log_mean, sqrt(squares / (n - 1) / n)};
}

void resample(Random *random, size_t size, const double *log_weights, size_t count, size_t *chosen) {
    double total = vector_log_sum_exp(size, log_weights), offset = random_uniform(random), reached = 0;
    for (size_t k = 0, next = 0, last = 0; k < count; k++) {
        for (; next < size && reached < ((double)k + offset) / (double)count; next++) {
            reached += exp(log_weights[next] - total);
            last = log_weights[next] > -INFINITY ? next : last;
        }
        chosen[k] = last;
    }
}
