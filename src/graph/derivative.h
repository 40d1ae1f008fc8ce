/* Reverse-mode differentiation, from graph to graph: a column is differentiated once, not once per row. */
#pragma once

#include "graph/graph.h"

/* adjoints[i] becomes the derivative of the scalar `output` by the input node inputs[i], with that input's rows. */
void graph_gradient(Graph *graph, Real output, const Real *inputs, Real *adjoints, size_t count);
