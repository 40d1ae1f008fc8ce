/* The metric that brings the posterior closest to a standard normal in Fisher divergence (Seyboldt, Carlson and
 * Carpenter, arXiv 2603.18845). With C and G the covariances of draws and of gradients, A A' solves S G S = C, which is
 * exact for a normal posterior wherever the draws lie. Without gradients it is C.
 *
 * Every window here is centred, and every arena has a trap and is left as it was. */
#pragma once

#include "infer/mcmc/window.h"

/* Sets a diagonal metric from the chains with a positive weight. A coordinate that did not move keeps its scale.
 * No scale exceeds `reach` times the spread of the draws: gradients do not see a wall made of rejections. */
void fisher_diagonal(const Window *window, const double *weights, double reach, Arena *arena, Metric *metric);

/* How many columns fisher_correct may need. */
size_t fisher_rank_limit(size_t dimension);

/* Gives a diagonal metric the dense or low-rank correction, if any, that should save the most time, when a gradient
 * takes `cost` multiplications. Returns the factor by which it should lengthen the step. Spoils the window. */
double fisher_correct(Window *window, const double *weights, double reach, double cost, Random *random, Arena *arena,
                      Metric *metric);
