/* Factors as tables: what each one is, for every joint value of its scope. */
#pragma once

#include "model/discrete/factors.h"

/* Joint values are numbered with the scope's last parameter fastest. A table of one parameter holds runs of equal
 * entries, so `t < start ? early : late` has two entries however many values `start` takes. */
typedef struct {
    const Scope *scope;
    size_t count;
    Real *entries;
    const uint32_t *ends; /* of each run; NULL when every value has its own entry */
} Table;

/* `at` has each discrete parameter's value, counted from its lowest. */
Real table_entry(const Table *table, const DiscreteRange *ranges, const uint32_t *at);
/* Steps `at` to the scope's next joint value; after the last it is back at the first, and this gives false. */
bool scope_next(const Scope *scope, const DiscreteRange *ranges, uint32_t *at);

/* One table for each factor, in graph->work; NULL once they take more operations than the budget. */
Table *tables_build(const Factoring *factoring, const DiscreteRange *ranges, size_t count, double budget);
/* True only if every entry but those of checks is finite at every point, overflow aside. */
bool tables_are_finite(const Factoring *factoring, const Table *tables);
