/* Passes that make a traced graph cheap to run. They keep its values, up to rounding. */
#pragma once

#include "graph/graph.h"

/* All of the passes below, in order. With `for_density`, divisions may become multiplications. */
void graph_optimise(Graph *graph, Real *roots, size_t count, bool for_density);

/* Turns long chains of scalar additions into sums over columns, which frees their terms to be rolled. */
void graph_flatten_sums(Graph *graph, Real *roots, size_t count);
/* Turns scalar subgraphs of equal shape, as a loop leaves them, into operations on columns. */
void graph_roll(Graph *graph, Real *roots, size_t count);
/* Algebra: takes out of a sum what is the same for every row, cancels log against exp, and so on. */
void graph_simplify(Graph *graph, Real *roots, size_t count, bool for_density);

/* Replaces the rows of a sum of squared affine residuals with their sufficient statistics. */
void graph_shrink_squares(Graph *graph, Real *roots, size_t count);
/* Computes equal rows once. */
void graph_merge_rows(Graph *graph, Real *roots, size_t count);
/* Turns a + b * x1 + c * x2 + ... on columns of data into one matrix product. */
void graph_fuse_predictors(Graph *graph, Real *roots, size_t count);

/* x less the finite number that is added into it, which goes to *constant. */
Real graph_split_constant(Graph *graph, Real x, double *constant);

typedef struct {
    double low, high;
} Range;

/* For each root, bounds on all its rows. They live in graph->work. */
const Range *graph_ranges(Graph *graph, const Real *roots, size_t count);
/* How many rows of these conditions fail. Conditions that hold by the ranges of their operands cost nothing. */
Real graph_count_failures(Graph *graph, const Real *conditions, size_t count);
