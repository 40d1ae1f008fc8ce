/* The log of the ratio of two densities' integrals by tempered sequential Monte Carlo (Del Moral, Doucet and Jasra
 * 2006), with Hamiltonian moves. A pilot population chooses the temperatures and tunes the moves. The estimate comes
 * from other populations, which are therefore unbiased and independent: their spread is the error. */
#pragma once

#include "infer/approximation.h"

enum { SMC_ISLANDS = 16, SMC_PILOT_ISLANDS = 4 };

typedef struct {
    Estimate log_ratio;
    size_t stages;
} SmcResult;

/* `particles` holds (SMC_PILOT_ISLANDS + SMC_ISLANDS) * island_size independent draws from the reference, and is
 * overwritten. The reference must be positive wherever the target is. The batches share an arena. */
SmcResult smc_estimate(Batch *target, Batch *reference, double *particles, size_t island_size, Random *random);
