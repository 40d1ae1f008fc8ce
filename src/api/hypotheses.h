/* The exact posterior of a model whose parameters are all discrete, as a fit with a table of hypotheses. */
#pragma once

#include "api/job.h"

bool model_is_enumerable(const PosterityModel *model);
/* Makes the job's fit. */
void hypotheses_solve(Job *job, size_t draws);

/* Adds nothing for a fit without hypotheses. A long table shows the most probable unless `all` is set. */
void hypotheses_print(Text *text, const PosterityFit *fit, bool all);
