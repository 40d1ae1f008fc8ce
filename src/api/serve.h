/* A run of sample on several ranks, as rank 0 sees it. */
#pragma once

#include "api/objects.h"
#include "fit/sample.h"

/* Decides what the model's ranks share. If that is the chains, it sends them the model and sets options->ranks.
 * Returns what to tell the user, or NULL for a model without ranks. */
const char *ranks_enlist(const PosterityModel *model, SampleOptions *options);
