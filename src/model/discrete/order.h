/* The order in which to sum discrete parameters out: greedily, those with the smallest tables first. */
#pragma once

#include "model/discrete/factors.h"

/* Summing a parameter out adds up the tables that involve it, and leaves a table over its parents. Tables are
 * numbered: the factors, and then what each step leaves. */
typedef struct {
    uint32_t variable;
    Scope parents;
    const uint32_t *tables; /* ascending; lives in graph->work */
    size_t table_count;
} Step;

/* One step for each of the `count` parameters, in graph->arena. Takes the operations that they need from the budget,
 * and gives NULL if it does not reach. */
Step *order_steps(const Factoring *factoring, const DiscreteRange *ranges, size_t count, double *budget);
