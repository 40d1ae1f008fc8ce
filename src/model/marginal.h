/* Empirical Bayes: some parameters are estimated, as if they had no prior, and the rest are integrated out. */
#pragma once

#include "model/model.h"

/* The model again, from its own data, with `estimated` set for some statements of the parameters block; that must
 * outlive it. Its TARGET_MARGINAL leaves out their priors and Jacobians. NULL on failure. */
Model *model_marginal(const Model *model, const Dataset *data, const bool *estimated, Error *error);

/* Where the coordinates of each statement of the parameters block start, and then their count. */
const size_t *model_parameter_starts(const Model *model);
