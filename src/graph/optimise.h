/* Passes that make a traced graph cheap to run. They keep its values, up to rounding. */
#pragma once

#include "graph/ranges.h"

/* All of the passes below, in order. With `for_density`, divisions may become multiplications. */
void graph_optimise(Graph *graph, Real *roots, size_t count, bool for_density);

/* Cancels log against exp and the like, which shortens recurrences and frees what hangs off them. */
void graph_cancel_inverses(Graph *graph, Real *roots, size_t count);
/* Turns long chains of scalar additions into sums over columns, which frees their terms to be rolled. */
void graph_flatten_sums(Graph *graph, Real *roots, size_t count);
/* Turns scalar subgraphs of equal shape, as a loop leaves them, into operations on columns. */
void graph_roll(Graph *graph, Real *roots, size_t count);
/* Computes the rows that are gathered from a large column, rather than store it whole. */
void graph_sink_gathers(Graph *graph, Real *roots, size_t count);
/* Algebra: takes out of a sum what is the same for every row, and inverts common divisors once. */
void graph_simplify(Graph *graph, Real *roots, size_t count, bool for_density);

/* Replaces the rows of a sum of squared affine residuals with their sufficient statistics. */
void graph_shrink_squares(Graph *graph, Real *roots, size_t count);
/* Computes equal rows once. */
void graph_merge_rows(Graph *graph, Real *roots, size_t count);
/* Turns a + b * x1 + c * x2 + ... on columns of data into one matrix product. */
void graph_fuse_predictors(Graph *graph, Real *roots, size_t count);

/* x less the finite number that is added into it, which goes to *constant. */
Real graph_split_constant(Graph *graph, Real x, double *constant);
