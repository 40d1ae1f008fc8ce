/* The integral of a joint density over its latent coordinates, with the others held. */
#pragma once

#include "infer/marginal/groups.h"

typedef enum {
    INTEGRAL_NORMAL,     /* they are exactly normal, so Laplace's method is exact */
    INTEGRAL_QUADRATURE, /* they are independent of one another, and each is integrated numerically */
    INTEGRAL_LAPLACE,
} Integral;

/* Every gradient of the marginal factors each group's Hessian many times. */
enum { LATENT_GROUP_LIMIT = 500 };

typedef struct {
    Batch *joint;
    Groups groups;
    Integral integral;
    double *point, *gradient, value; /* after latent_integrate, at the latent coordinates' mode */
    double *factors;                 /* the Cholesky factor of minus each group's Hessian, one after another */
    double *scales, *step, *probes, *probe_gradients;
} Latent;

/* Chooses the integral by how the density behaves around the start. */
Latent latent_create(Batch *joint, const bool *is_latent, const double *start);

/* The log of the integral at latent->point, whose latent coordinates are a first guess. -INFINITY if they have no
 * regular mode. */
double latent_integrate(Latent *latent);

/* Fills cleared vectors of the joint dimension with an axis (as in a Curvature) for each latent coordinate. */
void latent_axes(const Latent *latent, double *axes);
