/* The draws and gradients that each chain leaves during one round of warm-up. */
#pragma once

#include "infer/mcmc/sampler.h"

typedef struct {
    size_t dimension, chains;
    size_t capacity; /* draws per chain; a longer round is thinned */
    size_t length, stride;
    /* Draw d of chain c starts at [(c * length + d) * dimension]. Without gradients, the second is NULL. */
    double *positions, *gradients;
} Window;

/* The arena has a trap. */
Window window_create(Arena *arena, size_t dimension, size_t chains, bool with_gradients);

/* Empties the window for a round of that many iterations. */
void window_open(Window *window, size_t iterations);
void window_add(Window *window, size_t chain, size_t iteration, const Point *point);

/* Takes each chain's own mean from its draws and gradients, so that chains in different modes still agree on shape. */
void window_centre(Window *window);

/* Adds, by coordinate, half the mean squared jump between draws and their variance over all chains. One less the ratio
 * of the two is the autocorrelation. The window must not be centred, and needs two draws a chain. */
void window_add_jumps(const Window *window, double *jumps, double *variances);

/* Adds weight times the chain's sums of squares, by coordinate. Without gradients, the second sums stay as they are. */
void window_add_squares(const Window *window, size_t chain, double weight, double *positions, double *gradients);
