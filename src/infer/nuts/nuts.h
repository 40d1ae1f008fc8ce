/* The No-U-Turn sampler (Hoffman and Gelman 2014) with multinomial draws (Betancourt 2017). */
#pragma once

#include "infer/mcmc/sampler.h"

enum { NUTS_DEPTH_LIMIT = 30 };

enum { NUTS_LP, NUTS_ACCEPTANCE, NUTS_STEP, NUTS_DEPTH, NUTS_LEAPFROGS, NUTS_DIVERGENT, NUTS_ENERGY, NUTS_COLUMNS };

extern const Sampler nuts_sampler;
