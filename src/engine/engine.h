/* Runs a graph on a batch of points, one per SIMD lane. Columns run as tiled row kernels, the rest as a flat tape. */
#pragma once

#include "base/ranks.h"
#include "base/threads.h"
#include "graph/graph.h"

typedef enum { INSTRUCTIONS_BASELINE, INSTRUCTIONS_AVX2, INSTRUCTIONS_AVX512 } InstructionSet;

InstructionSet instruction_set_best(void);
/* NULL names the best. Fails for an unknown name, or one that this processor lacks. */
bool instruction_set_find(const char *name, InstructionSet *found, Error *error);

/* Plain data that any number of threads may run. It lives in graph->arena. */
typedef struct Plan Plan;

const Plan *plan_create(Graph *graph, const Real *outputs, size_t count);

/* Roughly how many multiplications a run is worth, for each lane. It does not depend on the processor. */
typedef struct {
    double all;
    double divisible; /* the part that threads can share by rows */
    double portable;  /* and the part of that which ranks can */
} PlanCost;

PlanCost plan_cost(const Plan *plan);

/* One thread's memory for a plan, in the given arena. Row i of lane l is at [i * lanes + l]; lanes is 4 or 8.
 * A lane's results depend on its own inputs alone, bit for bit, whatever the number of lanes. */
typedef struct Machine Machine;

Machine *machine_create(Arena *arena, const Plan *plan, int lanes, InstructionSet instructions);
/* The plan's kernels on other ranks; see shipment.h. */
typedef struct Shipment Shipment;
/* A team and other ranks share the rows of its large kernels, which changes no bit. Either may be NULL. */
Machine *machine_create_shared(Arena *arena, const Plan *plan, int lanes, InstructionSet instructions, Team *team,
                               const Shipment *shipment);
/* Frees what the machine holds outside the arena. Accepts NULL. */
void machine_release(Machine *machine);

/* Does nothing if the outputs do not depend on this input. An input keeps its value from run to run. */
void machine_set_input(Machine *machine, int which, const double *rows);
void machine_run(Machine *machine);
const double *machine_output(const Machine *machine, size_t which);
