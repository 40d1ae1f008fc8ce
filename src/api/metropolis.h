#pragma once

#include "api/fit.h"

/* For options with a proposal sd or name. The fit has only the run's settings, and no verdict yet. */
PosterityFit *sample_with_proposal(PosterityModel *model, const PosteritySampleOptions *options, PosterityError *error);

/* Adds the acceptance rate, and advice that follows from it, to a fit that has its verdict. */
void report_acceptance(PosterityFit *fit, const PosteritySampleOptions *options);
