#pragma once

#include "api/fit.h"

/* For options with a proposal sd or name. */
bool check_proposal(const PosteritySampleOptions *options, Error *error);

/* For options without one. */
bool check_walk(const PosterityModel *model, Error *error);

/* Adds the acceptance rate, and advice that follows from it, to a fit that has its verdict. */
void report_acceptance(PosterityFit *fit, const PosteritySampleOptions *options);
