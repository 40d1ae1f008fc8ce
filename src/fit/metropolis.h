/* Textbook Metropolis-Hastings on a model: proposals on the declared scale, and nothing tuned. */
#pragma once

#include "fit/sample.h"
#include "infer/metropolis/hastings.h"

typedef struct Metropolis Metropolis;

/* Chains at their starts, for options that have a proposal. NULL on failure. */
Metropolis *metropolis_create(const Model *model, const SampleOptions *options, Error *error);
/* Accepts NULL. */
void metropolis_free(Metropolis *metropolis);

bool metropolis_step(Metropolis *metropolis, Error *error);
/* The log densities have their constant, but no Jacobian. */
Hastings *metropolis_chains(Metropolis *metropolis);
