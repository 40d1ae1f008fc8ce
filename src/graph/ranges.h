/* The range of each node, by interval arithmetic. Overflow and underflow are left out of account: a scale that
 * underflows to 0 makes the density infinite or NaN, which rejects the point anyway. */
#pragma once

#include "graph/graph.h"

/* A node that may be NaN has no limit on either side. */
typedef struct {
    double low, high;
} Range;

/* For each root, bounds on all its rows. They live in graph->work. */
const Range *graph_ranges(Graph *graph, const Real *roots, size_t count);

/* How many rows of these conditions fail. Conditions that hold by the ranges of their operands cost nothing. */
Real graph_count_failures(Graph *graph, const Real *conditions, size_t count);
