/* Estimates of a model's log evidence. Each fails unless the prior is proper and its mass known. `draws` is how many
 * draws or particles to use in all, or 0 for the method's own number. */
#pragma once

#include "fit/study.h"
#include "infer/approximation.h"

/* To keep their errors, these methods need draws in proportion to the dimension, so their cost is its square or worse.
 */
enum { EVIDENCE_DIMENSION_LIMIT = 10000, SMC_DIMENSION_LIMIT = 2000 };

typedef struct {
    Estimate estimate;
    size_t draws;
    const char *doubt; /* NULL, or why the error cannot be trusted, in whole sentences */
} Evidence;

double evidence_prior_log_mass(Study *study);
void evidence_check_size(Study *study, const char *method, int limit);

/* False, with the reason in the study's error, where there is no closed form. */
bool evidence_exact(Study *study, Evidence *evidence);

/* The unconstrained points of a fit's chains. NULL if the draws do not determine them, as for a unit vector. The
 * chains, of BRIDGE_DRAWS_MIN or more, are thinned to `rows` where memory is short. */
const double *evidence_points(Study *study, const Draws *draws, size_t *rows);
Evidence evidence_bridge(Study *study, size_t chains, size_t rows, const double *points);

Evidence evidence_smc(Study *study, size_t draws);
Evidence evidence_prior(Study *study, size_t draws);
Evidence evidence_laplace(Study *study, size_t draws);
