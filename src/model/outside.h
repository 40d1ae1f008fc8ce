/* A log density that is a caller's function. It replaces that of a program of unbounded parameters, which still names
 * the columns and reads the starts, so every method drives the model as it would any other. */
#pragma once

#include "base/arena.h"
#include "model/model.h"

/* As PosterityDensity describes them. Exactly one of the functions is set. */
typedef struct {
    double (*point)(void *context, const double *x, double *gradient);
    bool (*batch)(void *context, size_t count, const double *points, double *log_densities, double *gradients);
    void *context;
    bool has_gradient, concurrent;
} Outside;

/* Only before the model is first used. */
void model_set_outside(Model *model, Outside outside);
bool model_is_outside(const Model *model);

/* One thread's way to the function. The arena has a trap. */
Density outside_density(const Model *model, int lanes, Arena *arena);
