/* How well chains of equal length have mixed: R-hat (Gelman and Rubin 1992), and the effective sample size by the
 * initial monotone sequence (Geyer 1992). Nothing here splits or ranks the chains. */
#pragma once

#include <stddef.h>

typedef struct {
    const double *deviations; /* each chain less its own mean, one after another */
    size_t count, length;
    double mean;
    double within;  /* the mean of the chains' variances */
    double between; /* the variance of their means */
} Chains;

/* Overwrites the values with their deviations. There must be a chain, and two draws in it. */
Chains chains_center(double *values, size_t count, size_t length);

double chains_rhat(const Chains *chains);

/* `scratch` holds chains_scratch_size(length) numbers. Draws that are all equal count in full. */
double chains_ess(const Chains *chains, double *scratch);
size_t chains_scratch_size(size_t length);
