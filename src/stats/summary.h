/* Moments, quantiles and convergence diagnostics of draws, after Vehtari, Gelman, Simpson, Carpenter and Bürkner
 * (2021), "Rank-normalization, folding, and localization". */
#pragma once

#include <stddef.h>

#include "base/error.h"

/* What the paper asks of draws before they are used. */
static const double RHAT_GOAL = 1.01, ESS_GOAL = 400;
enum { DRAWS_FOR_DIAGNOSTICS = 4 };

/* Column k of draw d of chain c is values[c * chain_stride + d * draw_stride + k * column_stride]. */
typedef struct {
    const double *values;
    size_t chains, draws, columns;
    size_t chain_stride, draw_stride, column_stride;
} DrawArray;

/* What cannot be estimated is NaN: everything, when a draw is NaN; sd and mcse, when one is infinite; rhat, when all
 * are equal; and mcse, both ESS and rhat with fewer than 4 draws a chain. Chains are split in two, so one is enough. */
typedef struct {
    double mean, mcse, sd;
    double q5, q50, q95;
    double ess_bulk, ess_tail, rhat;
} Summary;

/* Fills one summary per column, on up to `threads` threads. Fails only for want of memory. */
bool summarize(const DrawArray *draws, int threads, Summary *summaries, Error *error);
