/* A log density read as a sum of factors, each of which involves a few of the discrete parameters. */
#pragma once

#include "graph/walk.h"
#include "trace/trace.h"

enum { SCOPE_MAX = 20 };

/* Discrete parameters by number, ascending. One that would pass SCOPE_MAX is `wide`, and lists nothing. */
typedef struct {
    bool wide;
    uint32_t count;
    uint32_t variables[SCOPE_MAX];
} Scope;

/* A check is a condition: it adds 0 where all its rows hold, and -infinity elsewhere. */
typedef struct {
    Real term, weight;
    bool is_check;
    const Scope *scope;
} Factor;

/* Lives in graph->work, so take a mark first. */
typedef struct {
    Graph *graph;
    Real input;
    Effects rest;         /* the target and the checks that involve no discrete parameter */
    LIST(Factor) factors; /* checks first, then in the order of the program */
    Walk walk;
    const Scope **scopes; /* by place; NULL for a node that involves none */
} Factoring;

/* Row i of `input` is discrete parameter i. The density is `total`, under the checks of `effects`. */
Factoring factors_find(Graph *graph, Real input, const DiscreteRange *ranges, Real total, const Effects *effects);

static inline const Scope *scope_of(const Factoring *factoring, Real x) {
    return real_is_number(x) ? NULL : factoring->scopes[walk_place(&factoring->walk, x)];
}
/* Whether the node is a discrete parameter itself. */
bool is_discrete_parameter(const Factoring *factoring, const Node *node);

void scope_join(Scope *scope, const Scope *other);
/* The number of joint values; infinite for a wide scope. */
double scope_size(const Scope *scope, const DiscreteRange *ranges);

/* 1 if every row of the condition holds. */
Real all_rows_hold(Graph *graph, Real condition);
static inline Real check_penalty(Graph *graph, Real holds) {
    return graph_select(graph, holds, real_number(0), real_number(-__builtin_inf()));
}
static inline Real factor_value(Graph *graph, const Factor *factor) {
    return factor->is_check ? check_penalty(graph, all_rows_hold(graph, factor->term))
                            : graph_multiply(graph, factor->weight, factor->term);
}
