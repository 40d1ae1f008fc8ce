/* Random-walk Metropolis (Metropolis and others 1953) with normal steps, whose size and shape warm-up learns. */
#pragma once

#include "infer/mcmc/sampler.h"

enum { WALK_LP, WALK_ACCEPTANCE, WALK_STEP, WALK_COLUMNS };

/* A draw costs the square of the dimension. */
enum { WALK_DIMENSION_LIMIT = 2000 };

/* A random walk needs about `dimension` proposals to go as far in every coordinate, so a transition makes that many.
 * Its accept_stat__ is the share of them that were accepted. */
Sampler walk_sampler(size_t dimension);
