/* The values of a growing graph at one point, by constant folding. Slow, and the oracle for the engine. */
#pragma once

#include "graph/graph.h"

/* Starts as `{.graph, .inputs}`. */
typedef struct {
    Graph *graph;
    const Real *inputs; /* a constant for each input, by its number */
    LIST(Real) values;  /* by id */
} Evaluation;

/* A constant with the rows of x. Each node is computed once. */
Real evaluation_of(Evaluation *evaluation, Real x);
