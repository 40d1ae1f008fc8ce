/* Short loops over plain vectors, for which a call into the linear algebra library would cost more than the work. */
#pragma once

#include <math.h>
#include <stddef.h>
#include <string.h>

#define LOG_TWO_PI 1.8378770664093454836

static inline void vector_copy(size_t n, const double *from, double *to) {
    memcpy(to, from, n * sizeof(double));
}

static inline void vector_fill(size_t n, double value, double *x) {
    for (size_t i = 0; i < n; i++)
        x[i] = value;
}

/* Long vectors go four elements at a time: the compiler then uses vector instructions, and sums do not wait for one
 * another. */
enum { VECTOR_LONG = 128, VECTOR_STRIDE = 4 };

static inline double vector_dot(size_t n, const double *x, const double *y) {
    double sums[VECTOR_STRIDE] = {0};
    size_t i = 0;
    for (; n >= VECTOR_LONG && i + VECTOR_STRIDE <= n; i += VECTOR_STRIDE)
#pragma GCC unroll 4
        for (size_t k = 0; k < VECTOR_STRIDE; k++)
            sums[k] += x[i + k] * y[i + k];
    double sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    for (; i < n; i++)
        sum += x[i] * y[i];
    return sum;
}

/* y += a x, where y is x or lies apart from it */
static inline void vector_add(size_t n, double a, const double *x, double *y) {
    size_t i = 0;
    for (; n >= VECTOR_LONG && i + VECTOR_STRIDE <= n; i += VECTOR_STRIDE) {
        const double sums[VECTOR_STRIDE] = {y[i] + a * x[i], y[i + 1] + a * x[i + 1], y[i + 2] + a * x[i + 2],
                                            y[i + 3] + a * x[i + 3]};
        memcpy(y + i, sums, sizeof sums);
    }
    for (; i < n; i++)
        y[i] += a * x[i];
}

/* sum = y + a x */
static inline void vector_step(size_t n, const double *y, double a, const double *x, double *sum) {
    for (size_t i = 0; i < n; i++)
        sum[i] = y[i] + a * x[i];
}

static inline double vector_largest_size(size_t n, const double *x) {
    double largest = 0;
    for (size_t i = 0; i < n; i++)
        largest = fabs(x[i]) > largest ? fabs(x[i]) : largest;
    return largest;
}

/* The first of the largest values. n must be positive. */
static inline size_t vector_argmax(size_t n, const double *x) {
    size_t best = 0;
    for (size_t i = 1; i < n; i++)
        best = x[i] > x[best] ? i : best;
    return best;
}

static inline double vector_mean(size_t n, const double *x) {
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += x[i];
    return sum / (double)n;
}

/* With the divisor n - 1. */
static inline double vector_variance(size_t n, const double *x) {
    double mean = vector_mean(n, x), sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += (x[i] - mean) * (x[i] - mean);
    return sum / ((double)n - 1);
}

static inline double vector_log_sum_exp(size_t n, const double *x) {
    double top = x[vector_argmax(n, x)], sum = 0;
    if (isinf(top))
        return top;
    for (size_t i = 0; i < n; i++)
        sum += exp(x[i] - top);
    return top + log(sum);
}

static inline double vector_log_mean_exp(size_t n, const double *x) {
    return vector_log_sum_exp(n, x) - log((double)n);
}
