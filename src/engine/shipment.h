/* Large kernels on other ranks. Each is sent the steps and its own rows of the data once. Then a run costs a broadcast
 * of what all rows read, such as coefficients, and a sum of the results. */
#pragma once

#include "engine/engine.h"

/* What rank 0 was asked to use. The other ranks use no more, and no more than they have. */
typedef struct {
    InstructionSet instructions;
    int threads;
} Means;

/* On rank 0. Sends out the plan's portable kernels; the arena has a trap. */
const Shipment *shipment_send(Arena *arena, const Plan *plan, const Ranks *ranks, Means means);
/* The other ranks forget them. Accepts NULL. */
void shipment_recall(const Shipment *shipment);

/* On the other ranks: the kernels that have arrived. Starts with its ranks and its trap. */
typedef struct {
    const Ranks *ranks;
    Trap *trap;
    Team *team;
    struct Arrival *arrivals;
} Depot;

/* Carries out an order about a kernel. */
void depot_serve(Depot *depot, RankOrder order);
void depot_free(Depot *depot);
