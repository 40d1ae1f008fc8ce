/* Choosing which of a model's variables are recorded. */
#pragma once

#include "fit/draws.h"

/* Narrows draws that have no rows yet to the variables named, which commas or spaces part. Returns where each column
 * left stood before, in the draws' arena. NULL on failure. */
const size_t *keep_variables(Draws *draws, const char *names, Error *error);
