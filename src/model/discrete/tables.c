/* Each node under a factor gets a table over its own scope, from its operands' tables. */
#include "model/discrete/tables.h"

#include <math.h>

#include "graph/optimise.h"

typedef struct {
    const Factoring *factoring;
    const DiscreteRange *ranges;
    Table *tables; /* by place */
    bool *needed;
    bool *monotone; /* a table of numbers that never rise, or never fall */
    uint32_t *at;
    Real *operands;
    LIST(Real) entries; /* of the table being built */
    LIST(uint32_t) ends;
    double budget;
} Builder;

static size_t run_holding(const Table *table, uint32_t value) {
    size_t low = 0, high = table->count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (table->ends[middle] > value)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

Real table_entry(const Table *table, const DiscreteRange *ranges, const uint32_t *at) {
    size_t index = 0;
    for (uint32_t i = 0; i < table->scope->count; i++)
        index = index * ranges[table->scope->variables[i]].size + at[table->scope->variables[i]];
    return table->entries[table->ends ? run_holding(table, (uint32_t)index) : index];
}

bool scope_next(const Scope *scope, const DiscreteRange *ranges, uint32_t *at) {
    for (uint32_t i = scope->count; i-- > 0;) {
        uint32_t variable = scope->variables[i];
        if (++at[variable] < ranges[variable].size)
            return true;
        at[variable] = 0;
    }
    return false;
}

static const Table *table_of(const Builder *builder, Real x) {
    return scope_of(builder->factoring, x) ? &builder->tables[walk_place(&builder->factoring->walk, x)] : NULL;
}

static double cost_of(const Node *node) {
    bool product = node->op == OP_MATVEC || node->op == OP_VECMAT;
    return product ? (double)real_rows(node->operands[0]) / 2 : fmax(node->rows, node->op == OP_PACK ? node->count : 1);
}

static Real entry_here(Builder *builder, const Node *node, const Scope *scope) {
    builder->budget -= cost_of(node);
    uint32_t first = scope->variables[0];
    if (is_discrete_parameter(builder->factoring, node))
        return real_number(builder->ranges[first].lowest + builder->at[first]);
    for (uint32_t i = 0; i < node->count; i++) {
        const Table *table = table_of(builder, node->operands[i]);
        builder->operands[i] = table ? table_entry(table, builder->ranges, builder->at) : node->operands[i];
    }
    return graph_rebuild(builder->factoring->graph, node, builder->operands);
}

static int side_of(Real x, double threshold) {
    return (x.number > threshold) - (x.number < threshold);
}

/* The last run of a monotone table that is on the same side of the threshold as this one. */
static size_t last_on_same_side(const Table *table, size_t run, double threshold) {
    int side = side_of(table->entries[run], threshold);
    for (size_t high = table->count - 1; run < high;) {
        size_t middle = (run + high + 1) / 2;
        if (side_of(table->entries[middle], threshold) == side)
            run = middle;
        else
            high = middle - 1;
    }
    return run;
}

/* How far a node of one parameter is sure to stay what it is at this value. */
static uint32_t end_of_run(const Builder *builder, const Node *node, uint32_t value) {
    if (is_discrete_parameter(builder->factoring, node))
        return value + 1;
    bool compares = node->op == OP_LESS || node->op == OP_LESS_EQUAL || node->op == OP_EQUAL;
    uint32_t end = UINT32_MAX;
    for (uint32_t i = 0; i < node->count; i++) {
        const Table *table = table_of(builder, node->operands[i]);
        if (!table)
            continue;
        size_t run = table->ends ? run_holding(table, value) : value;
        if (compares && real_is_number(node->operands[1 - i]) && builder->monotone[table - builder->tables])
            run = last_on_same_side(table, run, node->operands[1 - i].number);
        uint32_t own = table->ends ? table->ends[run] : (uint32_t)run + 1;
        end = own < end ? own : end;
    }
    return end;
}

static bool is_monotone(const Table *table) {
    bool rising = true, falling = true;
    for (size_t i = 0; i < table->count; i++) {
        double before = table->entries[i - (i > 0)].number;
        rising = rising && table->entries[i].number >= before;
        falling = falling && table->entries[i].number <= before;
    }
    return rising || falling;
}

static Table build_runs(Builder *builder, const Node *node, const Scope *scope) {
    Arena *work = builder->factoring->graph->work;
    uint32_t *value = &builder->at[scope->variables[0]];
    size_t size = builder->ranges[scope->variables[0]].size;
    builder->entries.count = builder->ends.count = 0;
    while (*value < size && builder->budget >= 0) {
        Real entry = entry_here(builder, node, scope);
        *value = end_of_run(builder, node, *value);
        if (builder->entries.count && real_same(entry, builder->entries.items[builder->entries.count - 1]))
            builder->ends.count = --builder->entries.count;
        LIST_PUSH(work, builder->entries, entry);
        LIST_PUSH(work, builder->ends, *value);
    }
    *value = 0;
    size_t count = builder->entries.count;
    return (Table){scope, count, arena_copy(work, builder->entries.items, count, sizeof(Real)),
                   count < size ? arena_copy(work, builder->ends.items, count, sizeof(uint32_t)) : NULL};
}

static Table build_joint(Builder *builder, const Node *node, const Scope *scope) {
    Table table = {.scope = scope, .count = (size_t)scope_size(scope, builder->ranges)};
    Real *next = table.entries = arena_take(builder->factoring->graph->work, table.count, sizeof(Real));
    do
        *next++ = entry_here(builder, node, scope);
    while (scope_next(scope, builder->ranges, builder->at));
    return table;
}

/* Marks the nodes under the factors, and tells the least that their tables will cost. */
static double mark_needed(Builder *builder) {
    const Factoring *factoring = builder->factoring;
    for (size_t f = 0; f < factoring->factors.count; f++)
        builder->needed[walk_place(&factoring->walk, factoring->factors.items[f].term)] = true;
    double cost = 0;
    uint32_t most_operands = 0;
    for (size_t place = factoring->walk.count; place-- > 0;) {
        const Node *node = factoring->walk.nodes[place];
        if (!builder->needed[place])
            continue;
        if (factoring->scopes[place]->count != 1)
            cost += cost_of(node) * scope_size(factoring->scopes[place], builder->ranges);
        most_operands = node->count > most_operands ? node->count : most_operands;
        for (uint32_t i = 0; i < node->count; i++)
            if (scope_of(factoring, node->operands[i]))
                builder->needed[walk_place(&factoring->walk, node->operands[i])] = true;
    }
    builder->operands = arena_take(factoring->graph->work, most_operands, sizeof(Real));
    return cost;
}

/* With the discrete values in place, most checks are settled by the ranges of what they compare. */
static void turn_checks_into_penalties(const Factoring *factoring, Table *tables) {
    Graph *graph = factoring->graph;
    LIST(Real) conditions = {0};
    size_t checks = 0;
    for (; checks < factoring->factors.count && factoring->factors.items[checks].is_check; checks++)
        for (size_t i = 0; i < tables[checks].count; i++)
            LIST_PUSH(graph->work, conditions, tables[checks].entries[i]);
    const Range *range = graph_ranges(graph, conditions.items, conditions.count);
    for (Table *table = tables; table < tables + checks; table++)
        for (Real *entry = table->entries; entry < table->entries + table->count; entry++, range++)
            *entry = range->low > 0 ? real_number(0) : check_penalty(graph, all_rows_hold(graph, *entry));
}

Table *tables_build(const Factoring *factoring, const DiscreteRange *ranges, size_t count, double budget) {
    Graph *graph = factoring->graph;
    size_t nodes = factoring->walk.count;
    Builder builder = {.factoring = factoring,
                       .ranges = ranges,
                       .tables = arena_take(graph->work, nodes, sizeof(Table)),
                       .needed = ARENA_NEW(graph->work, bool, nodes),
                       .monotone = ARENA_NEW(graph->work, bool, nodes),
                       .at = ARENA_NEW(graph->work, uint32_t, count),
                       .budget = budget};
    if (mark_needed(&builder) > budget)
        return NULL;
    for (size_t place = 0; place < nodes; place++) {
        if (!builder.needed[place])
            continue;
        const Scope *scope = factoring->scopes[place];
        builder.tables[place] =
            (scope->count == 1 ? build_runs : build_joint)(&builder, factoring->walk.nodes[place], scope);
        if (builder.budget < 0)
            return NULL;
        builder.monotone[place] = scope->count == 1 && is_monotone(&builder.tables[place]);
    }

    Table *tables = ARENA_NEW(graph->work, Table, factoring->factors.count + 1);
    for (size_t f = 0; f < factoring->factors.count; f++) {
        const Factor *factor = &factoring->factors.items[f];
        Table *table = &tables[f];
        *table = *table_of(&builder, factor->term);
        table->entries = arena_copy(graph->work, table->entries, table->count, sizeof(Real));
        for (size_t i = 0; i < table->count && !real_is(factor->weight, 1); i++)
            table->entries[i] = graph_multiply(graph, factor->weight, table->entries[i]);
    }
    turn_checks_into_penalties(factoring, tables);
    return tables;
}

/* The operand that must be positive for the operation to be finite: its number, or -1 for none. */
static int positive_operand(Op op) {
    switch (op) {
    case OP_SQRT:
    case OP_LOG:
    case OP_LOG1P:
    case OP_POWER:
    case OP_LGAMMA:
    case OP_DIGAMMA: return 0;
    case OP_DIVIDE: return 1;
    default: return -1;
    }
}

static bool is_finite_constant(Real x) {
    for (size_t row = 0; row < real_rows(x); row++)
        if (!isfinite(constant_at(x, row)))
            return false;
    return true;
}

bool tables_are_finite(const Factoring *factoring, const Table *tables) {
    Graph *graph = factoring->graph;
    ArenaMark mark = arena_mark(graph->work);
    LIST(Real) entries = {0}, positives = {0};
    bool finite = true;
    for (size_t f = 0; f < factoring->factors.count; f++)
        for (size_t i = 0; !factoring->factors.items[f].is_check && i < tables[f].count; i++) {
            Real entry = tables[f].entries[i];
            finite = finite && (!real_is_number(entry) || isfinite(entry.number));
            LIST_PUSH(graph->work, entries, entry);
        }
    Walk walk = graph_walk(graph, entries.items, entries.count);
    for (size_t place = 0; finite && place < walk.count; place++) {
        const Node *node = walk.nodes[place];
        finite = node->op != OP_PRIMITIVE && node->op != OP_BLOCK &&
                 (node->op != OP_DATA || is_finite_constant(real_of(node)));
        for (uint32_t i = 0; i < node->count; i++)
            finite = finite && (!real_is_number(node->operands[i]) || isfinite(node->operands[i].number));
        if (positive_operand(node->op) >= 0)
            LIST_PUSH(graph->work, positives, node->operands[positive_operand(node->op)]);
    }
    const Range *ranges = graph_ranges(graph, positives.items, finite ? positives.count : 0);
    for (size_t i = 0; finite && i < positives.count; i++)
        finite = ranges[i].low > 0;
    arena_release(graph->work, mark);
    return finite;
}
