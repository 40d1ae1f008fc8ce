#include "model/discrete/eliminate.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "model/discrete/tables.h"

/* Summing out may take this many operations for each one that the program does, within fixed limits. */
static const double GROWTH = 200, BUDGET_LEAST = 1e6, BUDGET_MOST = 1.5e7;

typedef struct {
    Graph *graph;
    const DiscreteRange *ranges;
    Reduction reduction;
    bool finite; /* see tables_are_finite */
    LIST(Table) tables;
    uint32_t *at;
    LIST(Real) addends, weights;
} Eliminator;

static uint32_t age_of(Real x) {
    return real_is_number(x) || (real_as(x, OP_SELECT) && real_is(real_node(x)->operands[2], -INFINITY))
               ? 0
               : real_node(x)->id + 1;
}

static int oldest_first(const void *a, const void *b) {
    return (age_of(*(const Real *)a) > age_of(*(const Real *)b)) -
           (age_of(*(const Real *)a) < age_of(*(const Real *)b));
}

/* What many steps share was made first, and so were its checks, so adding in this order shares the partial sums too. */
static Real sum_oldest_first(Graph *graph, Real *addends, size_t count) {
    if (count > 2)
        qsort(addends, count, sizeof *addends, oldest_first);
    Real total = real_number(0);
    for (size_t i = 0; i < count; i++)
        total = graph_add(graph, total, addends[i]);
    return total;
}

typedef struct {
    LIST(Real) own;
    Real up_to, from; /* what goes to this value and all below it, or all above it */
} Tally;

static void tally_runs(Graph *graph, Tally *tallies, size_t size, const Table *table) {
    for (size_t run = 0, start = 0, end; run < table->count; run++, start = end) {
        Real entry = table->entries[run];
        end = table->ends ? table->ends[run] : start + 1;
        if (real_is(entry, 0))
            continue;
        if (end - start > 1 && (start == 0 || end == size)) {
            Real *sum = start == 0 ? &tallies[end - 1].up_to : &tallies[start].from;
            *sum = graph_add(graph, *sum, entry);
            continue;
        }
        for (size_t value = start; value < end; value++)
            LIST_PUSH(graph->work, tallies[value].own, entry);
    }
}

/* Adds up the step's tables that involve no parent. Running sums from both ends make a change point cost T, not T^2,
 * and since nothing is subtracted, an infinity stays where it belongs. */
static void sum_own_tables(const Eliminator *eliminator, const Step *step, Real *sums) {
    Graph *graph = eliminator->graph;
    size_t size = eliminator->ranges[step->variable].size;
    ArenaMark mark = arena_mark(graph->work);
    Tally *tallies = ARENA_NEW(graph->work, Tally, size);
    for (size_t i = 0; i < step->table_count; i++)
        if (eliminator->tables.items[step->tables[i]].scope->count == 1)
            tally_runs(graph, tallies, size, &eliminator->tables.items[step->tables[i]]);
    for (size_t value = 1; value < size; value++) {
        Tally *up = &tallies[value], *down = &tallies[size - 1 - value];
        up->from = graph_add(graph, up[-1].from, up->from);
        down->up_to = graph_add(graph, down[1].up_to, down->up_to);
    }
    for (size_t value = 0; value < size; value++) {
        Tally *tally = &tallies[value];
        sums[value] = graph_add(graph, graph_add(graph, tally->up_to, tally->from),
                                sum_oldest_first(graph, tally->own.items, tally->own.count));
    }
    arena_release(graph->work, mark);
}

static Real entry_of_step(Eliminator *eliminator, const Step *step, Real own) {
    Graph *graph = eliminator->graph;
    eliminator->addends.count = 0;
    for (size_t i = 0; step->parents.count && i < step->table_count; i++) {
        const Table *table = &eliminator->tables.items[step->tables[i]];
        if (table->scope->count > 1)
            LIST_PUSH(graph->work, eliminator->addends, table_entry(table, eliminator->ranges, eliminator->at));
    }
    Real entry = graph_add(graph, own, sum_oldest_first(graph, eliminator->addends.items, eliminator->addends.count));
    /* NaN becomes a probability of 0, and what has that probability passes on no derivative. */
    bool harmless = eliminator->finite && !step->parents.count;
    return harmless ? entry : graph_binary(graph, OP_MAX, real_number(-INFINITY), entry);
}

static Real combine_pairwise(Graph *graph, Op op, const Real *x, size_t count) {
    if (count == 1)
        return x[0];
    Real left = combine_pairwise(graph, op, x, count / 2);
    return graph_binary(graph, op, left, combine_pairwise(graph, op, x + count / 2, count - count / 2));
}

/* Reduces the entries to one, and leaves their weights in their place. */
static Real reduce(const Eliminator *eliminator, Real *entries, size_t size) {
    Graph *graph = eliminator->graph;
    if (size == 2 && eliminator->reduction == ELIMINATE_SUM) {
        Real first = entries[0], second = entries[1], gap = graph_binary(graph, OP_GAP, first, second);
        entries[0] = graph_unary(graph, OP_INV_LOGIT, gap);
        entries[1] = graph_unary(graph, OP_INV_LOGIT, graph_unary(graph, OP_NEGATE, gap));
        return graph_binary(graph, OP_LOG_SUM_EXP, first, second);
    }
    Real largest = combine_pairwise(graph, OP_MAX, entries, size);
    Real shift = graph_unary(graph, OP_DETACH, graph_binary(graph, OP_MAX, real_number(-DBL_MAX), largest));
    for (size_t value = 0; value < size; value++)
        entries[value] = graph_unary(graph, OP_EXP, graph_subtract(graph, entries[value], shift));
    if (eliminator->reduction == ELIMINATE_MAX)
        return largest;
    return graph_add(graph, shift, graph_unary(graph, OP_LOG, combine_pairwise(graph, OP_ADD, entries, size)));
}

static Table run_step(Eliminator *eliminator, const Step *step) {
    Arena *work = eliminator->graph->work;
    size_t size = eliminator->ranges[step->variable].size;
    Table left = {.scope = &step->parents, .count = (size_t)scope_size(&step->parents, eliminator->ranges)};
    Real *next = left.entries = arena_take(work, left.count, sizeof(Real)), *own = arena_take(work, size, sizeof *own);
    sum_own_tables(eliminator, step, own);
    uint32_t *value = &eliminator->at[step->variable];
    do {
        for (*value = 0; *value < size; ++*value)
            LIST_PUSH(work, eliminator->weights, entry_of_step(eliminator, step, own[*value]));
        *next++ = reduce(eliminator, eliminator->weights.items + eliminator->weights.count - size, size);
    } while (scope_next(&step->parents, eliminator->ranges, eliminator->at));
    return left;
}

static double budget_for(const Factoring *factoring) {
    double operations = 0;
    for (size_t place = 0; place < factoring->walk.count; place++)
        operations += factoring->scopes[place] ? factoring->walk.nodes[place]->rows : 0;
    return fmin(fmax(GROWTH * operations, BUDGET_LEAST), BUDGET_MOST);
}

bool eliminate(Graph *graph, Real input, const DiscreteRange *ranges, Real total, const Effects *effects,
               Reduction reduction, Elimination *result) {
    ArenaMark mark = arena_mark(graph->work);
    size_t count = real_rows(input);
    Factoring factoring = factors_find(graph, input, ranges, total, effects);
    double budget = budget_for(&factoring);
    const Step *steps = order_steps(&factoring, ranges, count, &budget);
    Table *tables = steps ? tables_build(&factoring, ranges, count, budget) : NULL;
    if (tables) {
        Eliminator eliminator = {graph,
                                 ranges,
                                 reduction,
                                 tables_are_finite(&factoring, tables),
                                 .at = ARENA_NEW(graph->work, uint32_t, count),
                                 .tables = {tables, factoring.factors.count, factoring.factors.count}};
        *result = (Elimination){.marginal = factoring.rest, .steps = steps};
        for (const Step *step = steps; step < steps + count; step++) {
            Table left = run_step(&eliminator, step);
            LIST_PUSH(graph->work, eliminator.tables, left);
            if (!step->parents.count)
                result->marginal.target = graph_add(graph, result->marginal.target, left.entries[0]);
        }
        result->weights = graph_pack(graph, eliminator.weights.items, eliminator.weights.count);
    }
    arena_release(graph->work, mark);
    return tables;
}

static size_t drawn(const double *weights, size_t size, size_t lanes, double uniform) {
    if (size == 2)
        return weights[0] < (weights[0] + weights[lanes]) * uniform;
    double total = 0, sum = 0;
    for (size_t value = 0; value < size; value++)
        total += weights[value * lanes];
    size_t chosen = 0;
    for (size_t value = 0; value + 1 < size; value++) {
        sum += weights[value * lanes];
        chosen += sum < total * uniform;
    }
    return chosen;
}

static size_t heaviest(const double *weights, size_t size, size_t lanes) {
    size_t chosen = 0;
    for (size_t value = 1; value < size; value++)
        chosen = weights[value * lanes] > weights[chosen * lanes] ? value : chosen;
    return chosen;
}

/* Which joint value the step's parents have in a lane. */
static size_t parents_row(const Step *step, const DiscreteRange *ranges, const double *values, size_t lanes) {
    size_t row = 0;
    for (uint32_t i = 0; i < step->parents.count; i++) {
        const DiscreteRange *parent = &ranges[step->parents.variables[i]];
        row = row * parent->size + (uint32_t)(values[step->parents.variables[i] * lanes] - parent->lowest);
    }
    return row;
}

/* A lane's key is a random word, and seeds SplitMix64 (Steele and others 2014). A Philox stream for each lane would
 * cost as much as the weights do. */
static double uniform_of(uint64_t key, uint64_t counter) {
    uint64_t x = key + (counter + 1) * UINT64_C(0x9E3779B97F4A7C15);
    x = (x ^ x >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    x = (x ^ x >> 27) * UINT64_C(0x94D049BB133111EB);
    return ((double)(int64_t)((x ^ x >> 31) >> 12) + 0.5) * 0x1p-52;
}

void elimination_choose(const Elimination *elimination, const DiscreteRange *ranges, size_t count,
                        const double *weights, size_t lanes, const uint64_t *keys, double *values) {
    weights += real_rows(elimination->weights) * lanes;
    for (size_t s = count; s-- > 0;) {
        const Step *step = &elimination->steps[s];
        const DiscreteRange range = ranges[step->variable];
        double *chosen = values + step->variable * lanes;
        weights -= (step->parents.count ? (size_t)scope_size(&step->parents, ranges) : 1) * range.size * lanes;
        if (keys && range.size == 2 && !step->parents.count) { /* the commonest case, with its sizes fixed */
            const double both[] = {range.lowest, range.lowest + 1};
            for (size_t lane = 0; lane < lanes; lane++)
                chosen[lane] = both[drawn(weights + lane, 2, lanes, uniform_of(keys[lane], s))];
            continue;
        }
        for (size_t lane = 0; lane < lanes; lane++) {
            const double *own = weights + parents_row(step, ranges, values + lane, lanes) * range.size * lanes + lane;
            chosen[lane] = range.lowest + (uint32_t)(keys ? drawn(own, range.size, lanes, uniform_of(keys[lane], s))
                                                          : heaviest(own, range.size, lanes));
        }
    }
}
