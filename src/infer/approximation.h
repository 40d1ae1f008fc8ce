/* Draws from an approximation q of a density p, with both log densities, and what their ratios say. */
#pragma once

#include "infer/gaussian.h"

typedef struct {
    double value, error; /* a standard error */
} Estimate;

typedef struct {
    size_t count;
    double *points, *log_p, *log_q;
    double kept;   /* the share of q where p is positive; the draws and log_q are of q cut down to that part */
    size_t stored; /* how many of the first points are there */
    size_t *tries; /* by draw: how many were made before it, rejected ones included */
    Random start;
} Approximation;

/* Gaussians with weights that add up to 1. */
typedef struct {
    size_t count;
    const Gaussian *parts;
    const double *weights;
} Mixture;

static inline Mixture mixture_of_one(const Gaussian *gaussian) {
    static const double whole = 1;
    return (Mixture){1, gaussian, &whole};
}

/* Fails when p rejects nearly every draw. */
Approximation approximation_draw(Batch *batch, Mixture q, size_t count, size_t stored, Random *random);
/* Writes draw chosen[k], which must not fall with k, to place places[k] of `points`. Those not stored are drawn again.
 */
void approximation_recall(const Approximation *approximation, Batch *batch, Mixture q, size_t count,
                          const size_t *chosen, const size_t *places, double *points);

double *approximation_log_ratios(Arena *arena, const Approximation *approximation);
Estimate approximation_elbo(Arena *arena, const Approximation *approximation);

/* The log of the mean of independent positive terms, given by their logs. *effective_count may be NULL. */
Estimate estimate_log_mean(size_t count, const double *log_terms, double *effective_count);

/* Systematic resampling: `count` ascending indices, in proportion to the weights, which need not be normalised. */
void resample(Random *random, size_t size, const double *log_weights, size_t count, size_t *chosen);
