/* Whether a run whose length the user left open should go on. */
#pragma once

#include "fit/draws.h"

/* How many times longer the summarised chains would have to be. */
double extend_shortfall(const Draws *draws);

/* Summarises the kept draws into draws->summaries, and sets *rows to how many each chain should have: as many as now
 * when R-hat and ESS are good, or when going on cannot help. */
bool extend_decide(Draws *draws, int threads, size_t *rows, Error *error);
