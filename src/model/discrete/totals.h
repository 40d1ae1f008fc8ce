/* Factors that involve many discrete parameters mostly do so through sums, such as a count or a linear predictor. A new
 * value for one parameter then changes only its own addends, and the factors follow from the totals. */
#pragma once

#include "model/discrete/discrete.h"
#include "model/discrete/factors.h"

/* Replaces the wide factors by the addends of their totals, which go last, and sets *outer to those factors as a
 * function of the input `which`. The result is in the graph's arena. NULL, with the factors as they were, if updating
 * totals would not be much cheaper than evaluating the whole density. */
const Totals *totals_find(Factoring *factoring, int which, Real *outer);
