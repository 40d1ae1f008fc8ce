/* Metropolis-Hastings (Hastings 1970) with a proposal that the caller supplies. All chains step together. */
#pragma once

#include "base/random.h"
#include "infer/batch.h"

typedef struct {
    void *context;
    /* For each of `count` points, draws a proposal from that chain's stream and sets the log of the Hastings ratio,
     * q(point | proposal) / q(proposal | point). A ratio of -INFINITY refuses the proposal, whatever was written. */
    void (*propose)(void *context, size_t count, const double *points, Random *streams, double *proposals,
                    double *log_ratios);
} Proposal;

/* Each array has an entry, or a point, for each chain. */
typedef struct {
    Batch *target;
    Proposal proposal;
    size_t chains, steps;
    Random *streams;
    double *points, *log_densities;
    bool *accepted; /* in the last step */
    double *proposals, *proposed_densities, *log_ratios;
} Hastings;

/* Takes over the starts, at which the density must be finite, and the streams. */
Hastings hastings_create(Batch *target, Proposal proposal, size_t chains, double *starts, Random *streams);
void hastings_step(Hastings *hastings);
