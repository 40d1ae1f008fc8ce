/* Pathfinder (Zhang, Carpenter, Gelman and Vehtari 2022): of the normal approximations that L-BFGS forms on its way
 * up, each path keeps the one with the best ELBO.
 *
 * Unlike the paper, it scores iterates at growing intervals and all on the same draws; in small dimensions it also
 * tries the exact curvature at the highest end; and it weights the paths by their ELBOs. */
#pragma once

#include "infer/approximation.h"

/* The best path comes first. Fails when no path finds an approximation with a finite ELBO. */
Mixture pathfinder_fit(Batch *batch, const double *starts, size_t count, Random *random);
