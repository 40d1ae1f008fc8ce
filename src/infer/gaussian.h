/* A normal distribution, as the map x = mean + A z of standard normal z.
 * A is a diagonal or a lower triangle, followed by any number of factors I + u v'. */
#pragma once

#include "base/arena.h"
#include "base/random.h"
#include "infer/optimize/lbfgs.h"
#include "infer/optimize/mode.h"

typedef struct {
    size_t dimension;
    double *mean;
    double *scales; /* the diagonal; not used when there is a triangle */
    double *lower;  /* column-major, or NULL */
    size_t rank;
    double *u, *v;          /* `rank` vectors each */
    double log_determinant; /* of A */
} Gaussian;

/* Standard normal, with room for that many factors. */
Gaussian gaussian_create(Arena *arena, size_t dimension, bool dense, size_t rank_capacity);
/* To be called after writing `scales` or `lower`; drops the factors. */
void gaussian_update(Gaussian *gaussian);

/* The same distribution as a triangle alone; only its marginals if rounding leaves the covariance singular. */
Gaussian gaussian_dense(Arena *arena, const Gaussian *gaussian);
/* Laplace's approximation at a regular mode. */
Gaussian gaussian_at_mode(Arena *arena, size_t dimension, const Mode *mode);
/* The mean and covariance of the points; the variances alone where they are too few to say more. */
Gaussian gaussian_of_points(Arena *arena, size_t dimension, size_t count, const double *points);
/* The top and curvature that a search expects. The result needs room for search->memory factors. */
void gaussian_of_search(Gaussian *gaussian, const Lbfgs *search);

/* These work in place on `count` vectors, one after another. */
void gaussian_stretch(const Gaussian *gaussian, size_t count, double *vectors);   /* A z */
void gaussian_pull_back(const Gaussian *gaussian, size_t count, double *vectors); /* A' g, for gradients */
void gaussian_whiten(const Gaussian *gaussian, size_t count, double *vectors);    /* the inverse of A z */

/* Normalised. It borrows the Gaussian, and works in memory from the arena. */
Density gaussian_density(Arena *arena, const Gaussian *gaussian);

/* Turns standard normal vectors into points, in place. log_densities may be NULL. */
void gaussian_place(const Gaussian *gaussian, size_t count, double *vectors, double *log_densities);
void gaussian_draw(const Gaussian *gaussian, Random *random, size_t count, double *points, double *log_densities);
void gaussian_log_densities(const Gaussian *gaussian, Arena *scratch, size_t count, const double *points,
                            double *log_densities);
