/* The normal distribution with the highest ELBO. The ELBO is averaged over fixed draws, which makes it an ordinary
 * function for L-BFGS (Giordano, Ingram and Broderick 2024; Burroni, Domke and Sheldon 2024). Each round doubles
 * the draws and takes fresh ones; the fit has converged when they can no longer improve on the last round's answer. */
#pragma once

#include "infer/approximation.h"

enum { FULL_RANK_DIMENSION_LIMIT = 1000 };

typedef struct {
    size_t evaluations, draws; /* of the density so far; in this round's average */
    double elbo;
} ElboStep;

typedef struct {
    Gaussian q;
    bool converged;
    LIST(ElboStep) trace;
} ElboFit;

ElboFit elbo_maximize(Batch *batch, const Gaussian *start, bool full_rank, Random *random);
