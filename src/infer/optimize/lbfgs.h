/* Climbing a log density by limited-memory BFGS (Nocedal 1980), with a weak Wolfe line search that backs away from
 * rejected points, and the diagonal scaling of Gilbert and Lemarechal (1989). */
#pragma once

#include "infer/batch.h"

typedef enum {
    LBFGS_RUNNING,
    LBFGS_CONVERGED, /* the gains, made and predicted, are below the tolerance */
    LBFGS_STALLED,   /* no step helps: a kink, a wall of rejected points, or rounding */
    LBFGS_EXHAUSTED, /* it reached the iteration limit */
    LBFGS_REJECTED,  /* the start has no finite density */
} LbfgsState;

typedef struct {
    size_t dimension, memory, iteration_limit;
    double tolerance; /* in log density */
    int patience;     /* how many gains in a row must be below it, besides the predicted one */

    LbfgsState state;
    size_t iterations;
    double *point, *gradient, value; /* the best so far */
    double *trial;                   /* where it wants the density next */

    /* The estimate of minus the inverse Hessian: `diagonal`, updated by each step s and its fall in gradient y. */
    double *diagonal, *steps, *falls, *products; /* products are s . y */
    size_t pairs, oldest;

    double *direction, *weights, slope, length, reach;
    double low, low_value, low_slope, *low_gradient, high, high_value; /* the line search's bracket */
    int trials, small_gains;
} Lbfgs;

Lbfgs lbfgs_create(Arena *arena, size_t dimension, size_t memory, double tolerance, size_t iteration_limit);
void lbfgs_start(Lbfgs *search, const double *start);

/* Gives the density at search->trial. True when `point` moved. */
bool lbfgs_tell(Lbfgs *search, double value, const double *gradient);

/* Where the k-th oldest pair is kept. */
static inline size_t lbfgs_slot(const Lbfgs *search, size_t k) {
    return (search->oldest + k) % search->memory;
}

/* Runs started searches to their ends, side by side in the lanes. `moved` (may be NULL) sees every new iterate. */
void lbfgs_climb(Batch *batch, Lbfgs *searches, size_t count, void (*moved)(void *context, size_t search),
                 void *context);
