/* A mode on the declared scale: each column's estimate, its standard error, and how it stands at the top. */
#pragma once

#include "fit/study.h"
#include "infer/marginal/marginal.h"

typedef enum {
    STANDING_INSIDE,
    STANDING_AT_BOUND,
    STANDING_INFINITE,     /* the density rises for ever as the column goes to its estimate, plus or minus infinity */
    STANDING_UNIDENTIFIED, /* other values do just as well */
} Standing;

typedef struct {
    const Mode *mode;
    /* By column. Errors are NaN where there are none: off STANDING_INSIDE, for integers and for generated quantities.
     */
    double *estimates, *errors;
    Standing *standings;
    /* The density has no top this way, but grows without limit as the columns that are not inside go to their
     * estimates. */
    bool unbounded;
} Optimum;

typedef struct {
    size_t starts;
    bool mle;
    const char *marginal; /* NULL, or the parameters to estimate, joined by commas or spaces */
    const Dataset *data;  /* the model's */
} OptimumOptions;

typedef struct {
    Optimum *items; /* at least one, in the order of modes_find */
    size_t count;
    Integral integral; /* of a marginal estimate */
} Optima;

Optima optima_find(Study *study, const OptimumOptions *options);
