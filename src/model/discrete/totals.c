#include "model/discrete/totals.h"

#include <math.h>

#include "base/hash.h"

enum { PARAMETERS_MIN = 64, STEPS_MAX = 50 * 1000 * 1000, GAIN_MIN = 4, OUTER_ROWS_MAX = 5000 };

typedef struct {
    Real x;
    size_t row;
    double weight;
} Part;

typedef struct {
    uint32_t addend;
    TotalShare share;
} Entry;

typedef struct {
    Factoring *factoring;
    Arena *work;
    LIST(Real) nodes; /* whose rows are the totals */
    size_t outer_rows, steps;
    LIST(Part) stack;
    Numbering numbering;
    LIST(Factor) addends;
    LIST(Entry) entries;
    LIST(double) offsets;
} Finder;

static bool is_wide(const Factoring *factoring, Real x) {
    return scope_of(factoring, x) && scope_of(factoring, x)->wide;
}

static bool is_linear(const Node *node) {
    switch (node->op) {
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_NEGATE:
    case OP_FILL:
    case OP_PACK:
    case OP_SUM:
    case OP_MATVEC: return true;
    case OP_MULTIPLY: return real_is_constant(node->operands[0]) || real_is_constant(node->operands[1]);
    case OP_DIVIDE:
    case OP_GATHER: return real_is_constant(node->operands[1]);
    default: return false;
    }
}

/* Such a step is left to the wide factors, so that a count stays exact, and `mean(z) == 0.3` holds when it should. */
static bool only_rescales(const Factoring *factoring, const Node *node) {
    return node->rows == 1 && node->count == 2 && op_is_elementwise(node->op) && is_wide(factoring, real_of(node)) &&
           !(scope_of(factoring, node->operands[0]) && scope_of(factoring, node->operands[1]));
}

/* Going down from the wide factors, the first nodes that are sums of narrow parts. */
static void find_nodes(Finder *finder) {
    const Factoring *factoring = finder->factoring;
    const Walk *walk = &factoring->walk;
    bool *is_sum = ARENA_NEW(finder->work, bool, walk->count), *needed = ARENA_NEW(finder->work, bool, walk->count);
    for (size_t place = 0; place < walk->count; place++) {
        const Node *node = walk->nodes[place];
        bool wide = is_wide(factoring, real_of(node));
        is_sum[place] = !wide || is_linear(node);
        for (uint32_t i = 0; wide && i < node->count; i++)
            is_sum[place] &= real_is_number(node->operands[i]) || is_sum[walk_place(walk, node->operands[i])];
    }
    for (size_t f = 0; f < factoring->factors.count; f++) {
        const Factor *factor = &factoring->factors.items[f];
        needed[walk_place(walk, factor->term)] |= factor->scope->wide;
    }
    for (size_t place = walk->count; place-- > 0;) {
        const Node *node = walk->nodes[place];
        finder->outer_rows += needed[place] && node->op != OP_INPUT && node->op != OP_DATA ? node->rows : 0;
        if (needed[place] && is_sum[place] && factoring->scopes[place] && !only_rescales(factoring, node))
            LIST_PUSH(finder->work, finder->nodes, real_of(node));
        else if (needed[place])
            for (uint32_t i = 0; i < node->count; i++)
                if (!real_is_number(node->operands[i]))
                    needed[walk_place(walk, node->operands[i])] = true;
    }
}

static void push(Finder *finder, Real x, size_t row, double weight) {
    if (weight != 0)
        LIST_PUSH(finder->work, finder->stack, (Part){x, real_rows(x) == 1 ? 0 : row, weight});
}

static void push_operands(Finder *finder, Part part) {
    const Node *node = real_node(part.x);
    const Real *x = node->operands;
    size_t row = part.row, last = node->count - 1, width = real_rows(x[last]);
    switch (node->op) {
    case OP_MULTIPLY:
        last = real_is_constant(x[0]);
        push(finder, x[last], row, part.weight * constant_at(x[1 - last], row));
        break;
    case OP_DIVIDE: push(finder, x[0], row, part.weight / constant_at(x[1], row)); break;
    case OP_GATHER: push(finder, x[0], (size_t)constant_at(x[1], row), part.weight); break;
    case OP_PACK:
        last = pack_piece_holding(node, row);
        push(finder, x[last], row - ((const uint32_t *)node->payload)[last], part.weight);
        break;
    case OP_SUM:
    case OP_MATVEC:
        for (size_t i = 0; i < width; i++)
            push(finder, x[last], i, part.weight * (node->op == OP_SUM ? 1 : constant_at(x[0], row * width + i)));
        break;
    default:
        if (last > 0)
            push(finder, x[0], row, part.weight);
        push(finder, x[last], row, node->op == OP_ADD || node->op == OP_FILL ? part.weight : -part.weight);
    }
}

static void add_addend(Finder *finder, Part part, uint32_t total) {
    static const Scope NONE = {0};
    uint32_t addend = numbering_of(&finder->numbering, (uint64_t)real_node(part.x)->id << 32 | part.row);
    const Scope *scope = scope_of(finder->factoring, part.x);
    if (addend == finder->addends.count) {
        Real term = graph_element(finder->factoring->graph, part.x, part.row);
        LIST_PUSH(finder->work, finder->addends, (Factor){term, real_number(1), false, scope ? scope : &NONE});
    }
    LIST_PUSH(finder->work, finder->entries, (Entry){addend, {total, part.weight}});
}

/* False if there is too much to read, as where each total is a part of the next. */
static bool read_total(Finder *finder, Real x, size_t row) {
    uint32_t total = (uint32_t)finder->offsets.count;
    LIST_PUSH(finder->work, finder->offsets, 0);
    for (push(finder, x, row, 1); finder->stack.count && ++finder->steps < STEPS_MAX;) {
        Part part = finder->stack.items[--finder->stack.count];
        if (real_is_constant(part.x))
            finder->offsets.items[total] += part.weight * constant_at(part.x, part.row);
        else if (scope_of(finder->factoring, part.x) && is_linear(real_node(part.x)) &&
                 !is_discrete_parameter(finder->factoring, real_node(part.x)))
            push_operands(finder, part);
        else
            add_addend(finder, part, total);
    }
    return finder->stack.count == 0;
}

/* A normal likelihood on any number of rows costs only the square of its coefficients. */
static bool pays(const Finder *finder) {
    double addends = (double)finder->addends.count, entries = (double)finder->entries.count;
    double shares = entries / addends, outer = (double)finder->outer_rows;
    return GAIN_MIN * (outer + shares) < fmin(entries + addends, addends * addends) && outer < OUTER_ROWS_MAX * shares;
}

static Totals *list_by_addend(const Finder *finder) {
    Arena *arena = finder->factoring->graph->arena;
    size_t addends = finder->addends.count;
    uint32_t *starts = ARENA_NEW(arena, uint32_t, addends + 2);
    TotalShare *shares = ARENA_NEW(arena, TotalShare, finder->entries.count);
    for (size_t i = 0; i < finder->entries.count; i++)
        starts[finder->entries.items[i].addend + 2]++;
    for (size_t addend = 0; addend < addends; addend++)
        starts[addend + 2] += starts[addend + 1];
    for (size_t i = 0; i < finder->entries.count; i++)
        shares[starts[finder->entries.items[i].addend + 1]++] = finder->entries.items[i].share;
    Totals totals = {.count = finder->offsets.count,
                     .addend_count = addends,
                     .starts = starts,
                     .shares = shares,
                     .offsets = arena_copy(arena, finder->offsets.items, finder->offsets.count, sizeof(double))};
    return arena_copy(arena, &totals, 1, sizeof totals);
}

static Real outer_of(const Finder *finder, Real wide, int which) {
    Graph *graph = finder->factoring->graph;
    Real input = graph_input(graph, which, finder->offsets.count);
    Real *slices = ARENA_NEW(finder->work, Real, finder->nodes.count);
    for (size_t i = 0, first = 0; i < finder->nodes.count; first += real_rows(slices[i++]))
        slices[i] = graph_slice(graph, input, first, real_rows(finder->nodes.items[i]));
    graph_substitute(graph, &wide, 1, finder->nodes.items, slices, finder->nodes.count);
    return wide;
}

const Totals *totals_find(Factoring *factoring, int which, Real *outer) {
    Graph *graph = factoring->graph;
    Finder finder = {.factoring = factoring, .work = graph->work, .numbering.arena = graph->work};
    if (real_rows(factoring->input) < PARAMETERS_MIN)
        return NULL;
    find_nodes(&finder);
    for (size_t i = 0; i < finder.nodes.count; i++)
        for (size_t row = 0; row < real_rows(finder.nodes.items[i]); row++)
            if (!read_total(&finder, finder.nodes.items[i], row))
                return NULL;
    if (finder.addends.count == 0 || !pays(&finder))
        return NULL;

    Real wide = real_number(0);
    size_t narrow = 0;
    for (size_t f = 0; f < factoring->factors.count; f++) {
        const Factor factor = factoring->factors.items[f];
        if (factor.scope->wide)
            wide = graph_add(graph, wide, factor_value(graph, &factor));
        else
            factoring->factors.items[narrow++] = factor;
    }
    factoring->factors.count = narrow;
    for (size_t i = 0; i < finder.addends.count; i++)
        LIST_PUSH(graph->work, factoring->factors, finder.addends.items[i]);
    *outer = outer_of(&finder, wide, which);
    Totals *totals = list_by_addend(&finder);
    totals->first_addend = narrow;
    return totals;
}
