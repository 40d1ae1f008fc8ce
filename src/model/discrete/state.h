/* What a model holds about its discrete parameters, and what the rest of the model layer calls. */
#pragma once

#include "model/discrete/discrete.h"
#include "model/discrete/eliminate.h"

typedef struct {
    Colours colours;
    Real factors; /* a column */
    Real outer;   /* the wide factors, from the totals */
} Neighbourhoods;

typedef struct {
    size_t count;
    const DiscreteRange *ranges;
    Real input, *cells;    /* the graph's input, and its elements; `cells` is NULL without discrete parameters */
    bool shape_continuous; /* a continuous parameter's bound or scale depends on them */
    const bool *random_columns;
    const char *obstacle;
    Elimination posterior, most_probable; /* the second is made when first asked for */
    Neighbourhoods neighbourhoods;        /* likewise */
} Discrete;

/* setup.c. These raise the workshop's trap. */
void discrete_declare(Model *model, const TraceSetup *setup);
/* For once the program has been traced, or has failed to be. */
void discrete_prepare(Model *model, const TraceSetup *setup);
/* The target and checks with the discrete parameters summed out. */
Effects discrete_marginal(Model *model, TargetKind kind, Real total, const Effects *effects);
Real discrete_weights(Model *model, Reduction reduction);

/* cases.c: traces the density once for each joint value, and joins the results into one density of the discrete input.
 * False if that fails too, or would be too large. */
bool discrete_trace_cases(Model *model, const TraceSetup *setup);

/* colours.c */
void discrete_find_neighbourhoods(Model *model);
/* From the column of factors of a batch. */
void neighbourhoods_add_up(const Neighbourhoods *neighbourhoods, size_t colour, const double *factors, size_t lanes,
                           double *densities);
