/* Densities with known answers, for the optimisers, the approximations and the estimates of evidence. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/random.h"
#include "base/vector.h"
#include "infer/batch.h"

enum { ANALYTIC_DIMENSION_MAX = 64, STARTS = 8 };

typedef struct {
    size_t dimension;
    double (*at)(size_t n, const double *x, double *gradient);
} Analytic;

static inline bool analytic_evaluate(void *context, const double *points, double *values, double *gradients,
                                     Error *error) {
    (void)error;
    const Analytic *analytic = context;
    for (size_t lane = 0; lane < LANES_MAX; lane++) {
        double x[ANALYTIC_DIMENSION_MAX], gradient[ANALYTIC_DIMENSION_MAX];
        for (size_t i = 0; i < analytic->dimension; i++) {
            x[i] = points[i * LANES_MAX + lane];
            gradient[i] = 0;
        }
        values[lane] = analytic->at(analytic->dimension, x, gradient);
        for (size_t i = 0; gradients && i < analytic->dimension; i++)
            gradients[i * LANES_MAX + lane] = gradient[i];
    }
    return true;
}

/* A test's state is an arena. Declares `batch`; anything raised fails the test. */
#define OPEN_BATCH(dimension, function)                                                                                \
    Arena *arena = *state;                                                                                             \
    if (setjmp(arena->trap->jump))                                                                                     \
        fail_msg("%s", arena->trap->error->message);                                                                   \
    Batch batch = analytic_batch(arena, dimension, function)

static inline Batch analytic_batch(Arena *arena, size_t dimension, double (*at)(size_t, const double *, double *)) {
    Analytic *analytic = arena_copy(arena, &(Analytic){dimension, at}, 1, sizeof *analytic);
    return batch_create((Density){dimension, LANES_MAX, analytic, analytic_evaluate}, arena);
}

static inline int open_arena(void **state) {
    static Error error;
    static Trap trap = {.error = &error};
    static Arena arena = {.trap = &trap};
    *state = &arena;
    return 0;
}

static inline int close_arena(void **state) {
    arena_free(*state);
    return 0;
}

static inline double *scattered_starts(const Batch *batch, uint64_t seed) {
    Random random = random_stream(seed, 0, 0, 0);
    double *starts = batch_vectors(batch, STARTS);
    for (size_t i = 0; i < STARTS * batch->density.dimension; i++)
        starts[i] = 4 * random_uniform(&random) - 2;
    return starts;
}

#define assert_near(got, want, tolerance)                                                                              \
    do {                                                                                                               \
        if (!(fabs((got) - (want)) <= (tolerance)))                                                                    \
            fail_msg("%s is %.12g, not %.12g", #got, (double)(got), (double)(want));                                   \
    } while (0)

/* A normalised autoregression: coordinate i has mean i, sd chain_sd(i) and correlation CHAIN_RHO with the next. */
static const double CHAIN_RHO = 0.95;

static inline double chain_sd(size_t i) {
    return pow(10, (double)(i % 5) - 2);
}

static inline double chain(size_t n, const double *x, double *gradient) {
    double sum = 0, before = 0;
    for (size_t i = 0; i < n; i++) {
        double z = (x[i] - (double)i) / chain_sd(i), variance = i ? 1 - CHAIN_RHO * CHAIN_RHO : 1;
        double innovation = z - CHAIN_RHO * before;
        sum -= (innovation * innovation / variance + LOG_TWO_PI + log(variance)) / 2 + log(chain_sd(i));
        gradient[i] -= innovation / variance / chain_sd(i);
        if (i)
            gradient[i - 1] += CHAIN_RHO * innovation / variance / chain_sd(i - 1);
        before = z;
    }
    return sum;
}

/* The logs of independent Gamma(3, 1) variables: skewed, with the integral 2^n. */
static inline double log_gamma(size_t n, const double *x, double *gradient) {
    double sum = 0;
    for (size_t i = 0; i < n; i++) {
        sum += 3 * x[i] - exp(x[i]);
        gradient[i] = 3 - exp(x[i]);
    }
    return sum;
}

/* Normalised: 0.3 Normal(-1.5, 0.2) + 0.7 Normal(1.5, 0.2). */
static inline double two_hills(size_t n, const double *x, double *gradient) {
    (void)n;
    double left = (x[0] + 1.5) / 0.2, right = (x[0] - 1.5) / 0.2;
    double terms[2] = {log(0.3) - left * left / 2, log(0.7) - right * right / 2}, sum = vector_log_sum_exp(2, terms);
    gradient[0] = -(exp(terms[0] - sum) * left + exp(terms[1] - sum) * right) / 0.2;
    return sum - log(0.2) - LOG_TWO_PI / 2;
}

/* A standard normal's kernel, rejected wherever the first coordinate is below -1. */
static inline double walled(size_t n, const double *x, double *gradient) {
    vector_add(n, -1, x, gradient);
    return x[0] < -1 ? -INFINITY : -vector_dot(n, x, x) / 2;
}
