#include "model/discrete/factors.h"

#include <math.h>

#include "base/hash.h"
#include "model/discrete/rows.h"

enum { SHORT_RANGE = 16, NARROW_SCOPE = 4, SPREADS_MAX = 64, SPREAD_DEPTH_MAX = 4 };

void scope_join(Scope *scope, const Scope *other) {
    scope->wide |= other->wide;
    for (uint32_t i = 0, at = 0; i < other->count && !scope->wide; i++) {
        while (at < scope->count && scope->variables[at] < other->variables[i])
            at++;
        if (at < scope->count && scope->variables[at] == other->variables[i])
            continue;
        scope->wide = scope->count == SCOPE_MAX;
        if (scope->wide)
            break;
        memmove(scope->variables + at + 1, scope->variables + at, (scope->count++ - at) * sizeof(uint32_t));
        scope->variables[at] = other->variables[i];
    }
    if (scope->wide)
        scope->count = 0;
}

double scope_size(const Scope *scope, const DiscreteRange *ranges) {
    double size = scope->wide ? INFINITY : 1;
    for (uint32_t i = 0; i < scope->count; i++)
        size *= (double)ranges[scope->variables[i]].size;
    return size;
}

Real all_rows_hold(Graph *graph, Real condition) {
    size_t rows = real_rows(condition);
    return rows == 1 ? condition
                     : graph_binary(graph, OP_EQUAL, real_number((double)rows), graph_sum(graph, condition));
}

bool is_discrete_parameter(const Factoring *factoring, const Node *node) {
    return node->rows == 1 && real_same(node->op == OP_GATHER ? node->operands[0] : real_of(node), factoring->input);
}

static const Scope *find_scope(const Factoring *factoring, const Node *node) {
    Scope joined = {0};
    if (is_discrete_parameter(factoring, node))
        joined = (Scope){.count = 1, .variables = {node->op == OP_GATHER ? (uint32_t)node->operands[1].number : 0}};
    const Scope *largest = NULL;
    for (uint32_t i = 0; i < node->count; i++) {
        const Scope *scope = scope_of(factoring, node->operands[i]);
        if (scope && scope->wide)
            return scope;
        if (!scope || scope == largest)
            continue;
        scope_join(&joined, scope);
        largest = largest && largest->count >= scope->count ? largest : scope;
    }
    if (!joined.wide && joined.count == (largest ? largest->count : 0))
        return largest;
    return arena_copy(factoring->graph->work, &joined, 1, sizeof joined);
}

static void add_check(Factoring *factoring, Numbering *seen, Real condition) {
    uint32_t before = seen->count;
    if (numbering_of(seen, condition.bits) != before)
        return;
    const Scope *scope = scope_of(factoring, condition);
    const Node *pack = real_as(condition, OP_PACK);
    if (!scope)
        LIST_PUSH(factoring->graph->arena, factoring->rest.checks, condition);
    else if (!pack)
        LIST_PUSH(factoring->graph->work, factoring->factors, (Factor){condition, real_number(1), true, scope});
    for (uint32_t i = 0; scope && pack && i < pack->count; i++)
        add_check(factoring, seen, pack->operands[i]);
}

static void add_weight(Factoring *factoring, Real *weights, Real x, Real weight) {
    Graph *graph = factoring->graph;
    if (real_is_number(x)) {
        factoring->rest.target = graph_add(graph, factoring->rest.target, graph_multiply(graph, weight, x));
        return;
    }
    Real *sum = &weights[walk_place(&factoring->walk, x)];
    *sum = graph_add(graph, *sum, weight);
}

/* A traced multiplier costs a product for each term, so it is spread only where that may narrow the scopes. */
static bool spreads_over(const Factoring *factoring, Real multiplier, Real x) {
    if (real_is_number(multiplier))
        return isfinite(multiplier.number) && multiplier.number != 0;
    return !scope_of(factoring, multiplier) && scope_of(factoring, x)->count != 1;
}

/* Hands a node's weight on to its operands, if it is linear in them. */
static bool pass_weight(Factoring *factoring, Real *weights, const Node *node, Real weight) {
    Graph *graph = factoring->graph;
    const Real *x = node->operands;
    if (node->op == OP_ADD || node->op == OP_SUBTRACT || node->op == OP_NEGATE) {
        Real last = node->op == OP_ADD ? weight : graph_unary(graph, OP_NEGATE, weight);
        add_weight(factoring, weights, x[node->count - 1], last);
        if (node->count == 2)
            add_weight(factoring, weights, x[0], weight);
        return true;
    }
    for (int i = 0; i < (node->op == OP_MULTIPLY ? 2 : node->op == OP_DIVIDE); i++) {
        if (scope_of(factoring, x[i]) && spreads_over(factoring, x[1 - i], x[i])) {
            add_weight(factoring, weights, x[i], graph_binary(graph, node->op, weight, x[1 - i]));
            return true;
        }
    }
    return false;
}

static void add_terms(Factoring *factoring, Real total) {
    Graph *graph = factoring->graph;
    const Walk *walk = &factoring->walk;
    Real *weights = ARENA_NEW(graph->work, Real, walk->count);
    add_weight(factoring, weights, total, real_number(1));
    for (size_t place = walk->count; place-- > 0;)
        if (factoring->scopes[place] && !real_is(weights[place], 0) &&
            pass_weight(factoring, weights, walk->nodes[place], weights[place]))
            weights[place] = real_number(0);
    for (size_t place = 0; place < walk->count; place++) {
        Factor factor = {real_of(walk->nodes[place]), weights[place], false, factoring->scopes[place]};
        if (real_is(factor.weight, 0))
            continue;
        if (factor.scope)
            LIST_PUSH(graph->work, factoring->factors, factor);
        else
            factoring->rest.target =
                graph_add(graph, factoring->rest.target, graph_multiply(graph, factor.weight, factor.term));
    }
}

static bool is_wide_select(const Factoring *factoring, const Factor *factor) {
    const Node *select = real_as(factor->term, OP_SELECT);
    if (!select || factor->is_check)
        return false;
    const Scope *condition = scope_of(factoring, select->operands[0]);
    return (factor->scope->wide || factor->scope->count > NARROW_SCOPE) && !(condition && condition->wide);
}

/* The arm of a select where it is taken and 0 elsewhere, as a sum with a select for each of its terms. */
static Real spread_arm(const Factoring *factoring, const Node *select, int arm) {
    Graph *graph = factoring->graph;
    Factoring part = {.graph = graph, .input = factoring->input, .walk = factoring->walk, .scopes = factoring->scopes};
    add_terms(&part, select->operands[arm]);
    Real taken = arm == 1 ? select->operands[0] : graph_not(graph, select->operands[0]);
    Real total = graph_select(graph, taken, part.rest.target, real_number(0));
    for (size_t f = 0; f < part.factors.count; f++) {
        Real term = graph_multiply(graph, part.factors.items[f].weight, part.factors.items[f].term);
        total = graph_add(graph, total, graph_select(graph, taken, term, real_number(0)));
    }
    return total;
}

/* A vectorised statement under a condition is one wide select. False if there is none; otherwise *total is the density
 * with their conditions spread over their terms. */
static bool spread_conditions(const Factoring *factoring, Real *total) {
    Graph *graph = factoring->graph;
    size_t wide = 0;
    for (size_t f = 0; f < factoring->factors.count; f++)
        wide += is_wide_select(factoring, &factoring->factors.items[f]);
    if (wide == 0 || wide > SPREADS_MAX)
        return false;
    *total = factoring->rest.target;
    for (size_t f = 0; f < factoring->factors.count; f++) {
        Factor factor = factoring->factors.items[f];
        if (is_wide_select(factoring, &factor)) {
            Real then = spread_arm(factoring, real_node(factor.term), 1);
            factor.term = graph_add(graph, then, spread_arm(factoring, real_node(factor.term), 2));
        }
        if (!factor.is_check)
            *total = graph_add(graph, *total, graph_multiply(graph, factor.weight, factor.term));
    }
    return true;
}

static Factoring read_factors(Graph *graph, Real input, const Real *roots, size_t checks) {
    Factoring factoring = {.graph = graph, .input = input, .walk = graph_walk(graph, roots, checks + 1)};
    factoring.scopes = ARENA_NEW(graph->work, const Scope *, factoring.walk.count);
    for (size_t place = 0; place < factoring.walk.count; place++)
        factoring.scopes[place] = find_scope(&factoring, factoring.walk.nodes[place]);
    Numbering seen = {.arena = graph->work};
    for (size_t i = 0; i < checks; i++)
        add_check(&factoring, &seen, roots[i]);
    add_terms(&factoring, roots[checks]);
    return factoring;
}

Factoring factors_find(Graph *graph, Real input, const DiscreteRange *ranges, Real total, const Effects *effects) {
    size_t checks = effects->checks.count;
    Real *roots = arena_take(graph->work, checks + 1, sizeof *roots);
    for (size_t i = 0; i < checks; i++)
        roots[i] = effects->checks.items[i];
    roots[checks] = total;
    bool long_range = false;
    for (size_t i = 0; i < real_rows(input); i++)
        long_range = long_range || ranges[i].size > SHORT_RANGE;
    split_discrete_rows(graph, input, long_range, roots, checks + 1);

    Factoring factoring = read_factors(graph, input, roots, checks);
    for (int depth = 0; depth < SPREAD_DEPTH_MAX && spread_conditions(&factoring, &roots[checks]); depth++)
        factoring = read_factors(graph, input, roots, checks);
    return factoring;
}
