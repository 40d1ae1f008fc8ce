/* The exact posterior of a model whose parameters are all discrete, as a fit with a table of hypotheses. */
#pragma once

#include "api/fit.h"

bool model_is_enumerable(const PosterityModel *model);
PosterityFit *hypotheses_fit(PosterityModel *model, const PosterityRun *run, size_t draws, Error *error);

/* Adds nothing for a fit without hypotheses. A long table shows the most probable unless `all` is set. */
void hypotheses_print(Text *text, const PosterityFit *fit, bool all);
