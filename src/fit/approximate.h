/* Posteriors by approximation: Laplace's method, variational inference and Pathfinder. Each leaves its draws, one
 * chain of them, in the study. */
#pragma once

#include "fit/study.h"
#include "infer/variational/elbo.h"

typedef enum { FAMILY_AUTOMATIC, FAMILY_MEAN_FIELD, FAMILY_FULL_RANK, FAMILY_PATHFINDER, FAMILY_LAPLACE } Family;

enum { APPROXIMATE_STARTS = 8, FULL_RANK_BY_DEFAULT = 100 };

/* What the importance weights of an approximation's draws say of it. */
typedef struct {
    double pareto_k, k_limit;
    double effective_share; /* of the draws */
    bool close;
} Closeness;

/* Smooths the log weights in place. */
Closeness closeness_of(Arena *scratch, size_t count, double *log_weights);

typedef struct {
    Family family; /* never automatic */
    ElboFit fit;   /* the trace is empty where no ELBO was maximised */
    Estimate elbo;
    Closeness closeness;
    double missed; /* about what share of the posterior lies in other modes that the search saw */
    double kept;   /* the share of the approximation that the model accepts */
} Approximate;

Approximate approximate_posterior(Study *study, Family family, size_t draws);

/* Laplace's approximation at the mode with the most mass, and the log of that mass. Fails, saying why, without a
 * regular mode. */
typedef struct {
    Gaussian q;
    double log_mass, missed;
} Laplace;
Laplace laplace_fit(Study *study, Batch *posterior);
