/* What CmdStan says of a run, in the words that cmdstanpy, cmdstanr and rstan look for. */
#pragma once

#include "api/fit.h"

/* The comments above a chain's header. Chains count from 1. */
void cmdstan_head(Text *text, const PosterityFit *fit, size_t chain);
/* The comments between warm-up and the draws, and after the draws. */
void cmdstan_adaptation(Text *text, const PosterityFit *fit);
void cmdstan_timing(Text *text, const PosterityFit *fit);
/* The configuration as JSON, by which cmdstanpy 2 finds the chains. */
void cmdstan_config(Text *text, const PosterityFit *fit);
