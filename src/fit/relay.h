/* Chains on other ranks. Rank 0 keeps the first chains, and directs the run as it would alone. For each round it sends
 * out the state of the others, and gets back their transitions, which it observes as if they had been its own. */
#pragma once

#include "fit/run.h"

/* On rank 0, in the place of ensemble_advance. */
bool relay_advance(Run *run, size_t iterations, size_t expected, Error *error);

/* On another rank, for as long as it has one model. */
typedef struct Relay Relay;

Relay *relay_create(const Model *model, const Ranks *ranks);
void relay_free(Relay *relay); /* accepts NULL */
/* Carries out ORDER_RUN_CHAINS. The model's own failures go to rank 0; false means that this rank cannot go on. */
bool relay_serve(Relay *relay, Error *error);
