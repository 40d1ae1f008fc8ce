/* Takes apart the columns whose rows depend on different discrete parameters. */
#pragma once

#include "graph/graph.h"

/* Rewrites the roots so that each node depends on the same discrete parameters in all its rows, and reads `input` one
 * element at a time. A root that is taken apart becomes a pack of scalars. With `thresholds`, comparisons with a
 * column of data are taken apart too, since each of their rows changes at only one value. */
void split_discrete_rows(Graph *graph, Real input, bool thresholds, Real *roots, size_t count);
