/* The log of a density's integral by bridge sampling (Meng and Wong 1996), between posterior draws and a normal
 * distribution. The density is made symmetric about that normal's mean, which keeps the integral and removes skew
 * (warp III of Meng and Schilling 2002). */
#pragma once

#include "infer/approximation.h"

enum { BRIDGE_DRAWS_MIN = 40 };

/* Draw d of chain c is at points + (c * draws + d) * dimension. The first half of each chain fits the normal; the
 * second is bridged to it. The error allows for autocorrelation, and for chains that disagree. */
Estimate bridge_estimate(Batch *batch, size_t chains, size_t draws, const double *points, Random *random);
