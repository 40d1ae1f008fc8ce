/* The log likelihood of each observation, in the order of the program. */
#pragma once

#include "model/meaning/query.h"

/* The recipe of QUERY_POINTWISE. */
Value pointwise_likelihood(Query *query, Meaning *meaning, Value values, void *closure);
