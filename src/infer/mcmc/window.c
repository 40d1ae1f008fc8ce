#include "infer/mcmc/window.h"

#include <string.h>

/* Over all chains: enough for the largest dense metric, or what fits in 64 MB, but always a few per chain. */
enum { DRAWS_MAX = 1024, VALUES_MAX = 1 << 23, CHAIN_DRAWS_MIN = 12 };

Window window_create(Arena *arena, size_t dimension, size_t chains, bool with_gradients) {
    size_t capacity = (VALUES_MAX / dimension < DRAWS_MAX ? VALUES_MAX / dimension : DRAWS_MAX) / chains;
    if (capacity < CHAIN_DRAWS_MIN)
        capacity = CHAIN_DRAWS_MIN;
    size_t count = chains * capacity * dimension;
    return (Window){.dimension = dimension,
                    .chains = chains,
                    .capacity = capacity,
                    .positions = arena_take(arena, count, sizeof(double)),
                    .gradients = with_gradients ? arena_take(arena, count, sizeof(double)) : NULL};
}

void window_open(Window *window, size_t iterations) {
    window->stride = (iterations + window->capacity - 1) / window->capacity;
    window->length = iterations / window->stride;
}

void window_add(Window *window, size_t chain, size_t iteration, const Point *point) {
    if ((iteration + 1) % window->stride != 0)
        return;
    size_t at = (chain * window->length + iteration / window->stride) * window->dimension;
    memcpy(window->positions + at, point->position, window->dimension * sizeof(double));
    if (window->gradients)
        memcpy(window->gradients + at, point->gradient, window->dimension * sizeof(double));
}

/* Measured from the first draw, so that a coordinate that never changed comes out as exactly zero. */
static void centre(size_t dimension, size_t length, double *draws) {
    enum { TILE = 64 };
    for (size_t first = 0; first < dimension; first += TILE) {
        size_t width = dimension - first < TILE ? dimension - first : TILE;
        double origin[TILE], mean[TILE];
        for (size_t i = 0; i < width; i++) {
            origin[i] = draws[first + i];
            mean[i] = 0;
        }
        for (size_t d = 0; d < length; d++)
            for (size_t i = 0; i < width; i++)
                mean[i] += draws[d * dimension + first + i] - origin[i];
        for (size_t i = 0; i < width; i++)
            mean[i] = origin[i] + mean[i] / (double)length;
        for (size_t d = 0; d < length; d++)
            for (size_t i = 0; i < width; i++)
                draws[d * dimension + first + i] -= mean[i];
    }
}

void window_centre(Window *window) {
    for (size_t c = 0; c < window->chains; c++) {
        size_t at = c * window->length * window->dimension;
        centre(window->dimension, window->length, window->positions + at);
        if (window->gradients)
            centre(window->dimension, window->length, window->gradients + at);
    }
}

void window_add_jumps(const Window *window, double *jumps, double *variances) {
    size_t dimension = window->dimension, count = window->chains * window->length;
    for (size_t i = 0; i < dimension; i++) {
        const double *x = window->positions + i;
        double sum = 0, squares = 0, jumped = 0;
        for (size_t c = 0, d = 0; c < window->chains; c++)
            for (size_t step = 0; step < window->length; step++, d++) {
                double offset = x[d * dimension] - x[0], jump = step ? x[d * dimension] - x[(d - 1) * dimension] : 0;
                sum += offset;
                squares += offset * offset;
                jumped += jump * jump;
            }
        jumps[i] += jumped / (double)(2 * (count - window->chains));
        variances[i] += (squares - sum * sum / (double)count) / (double)count;
    }
}

static void add_squares(const Window *window, const double *draws, size_t chain, double weight, double *sums) {
    size_t dimension = window->dimension;
    const double *draw = draws + chain * window->length * dimension;
    for (size_t d = 0; d < window->length; d++, draw += dimension)
        for (size_t i = 0; i < dimension; i++)
            sums[i] += weight * draw[i] * draw[i];
}

void window_add_squares(const Window *window, size_t chain, double weight, double *positions, double *gradients) {
    add_squares(window, window->positions, chain, weight, positions);
    if (window->gradients)
        add_squares(window, window->gradients, chain, weight, gradients);
}
