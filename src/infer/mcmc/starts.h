/* Dispersed starting points at which the density and its gradient are finite. */
#pragma once

#include "infer/mcmc/ensemble.h"

typedef struct {
    void *context;
    /* Overwrites the coordinates that the user chose for a chain. May be NULL. */
    bool (*pin)(void *context, size_t chain, double *point, Error *error);
    /* Says why the density fails at a point. */
    void (*explain)(void *context, const double *point, Error *reason);
} StartHooks;

/* Sets every chain's current point. The arena has a trap. */
bool starts_find(Ensemble *ensemble, Arena *arena, const StartHooks *hooks, Error *error);
