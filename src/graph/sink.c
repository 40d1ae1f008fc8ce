/* A large column that is read at some of its rows, as when a loop branches on data, would be stored whole and then
 * gathered. That traffic costs as much as a whole regression. So those rows are computed from their own data instead,
 * which also keeps them in one kernel, for threads and ranks to share. */
#include "base/hash.h"
#include "graph/optimise.h"
#include "graph/walk.h"

/* A column of LARGE_ROWS outgrows the second cache. Costs are of a row, in additions. */
enum { LARGE_ROWS = 1 << 14, GATHER_ROWS_MIN = 64, COSTLY = 8, COST_MAX = 1000, STORING_COST = 30 };

typedef struct {
    size_t cost;  /* past COST_MAX if its rows cannot be computed from data and small columns alone */
    size_t asked; /* rows that large gathers take from it */
    uint32_t gathers;
} Source;

typedef struct {
    Graph *graph;
    Walk walk;
    Source *sources; /* by place */
    Numbering gathers;
    LIST(Real) computed; /* for each of those */
} Sinker;

static bool is_large(Real x) {
    return real_rows(x) >= LARGE_ROWS && !real_is_constant(x);
}

static bool gathers_from_large(const Node *node) {
    return node && node->op == OP_GATHER && node->rows >= GATHER_ROWS_MIN && real_is_constant(node->operands[1]) &&
           is_large(node->operands[0]);
}

static Source *source_of(const Sinker *sinker, Real x) {
    return &sinker->sources[walk_place(&sinker->walk, x)];
}

static size_t row_cost(const Sinker *sinker, const Node *node) {
    if (node->op == OP_MATVEC)
        return real_rows(node->operands[1]);
    bool gathers = node->op == OP_GATHER && real_is_constant(node->operands[1]), packs = node->op == OP_PACK;
    if (!op_is_elementwise(node->op) && !gathers && !packs && node->op != OP_FILL)
        return COST_MAX + 1;
    size_t cost = 0;
    for (uint32_t i = 0; i < node->count; i++) {
        size_t own = is_large(node->operands[i]) ? source_of(sinker, node->operands[i])->cost : 0;
        cost = !packs ? cost + own : own > cost ? own : cost;
    }
    cost += op_is_elementwise(node->op) && op_is_costly(node->op) ? COSTLY : 1;
    return cost > COST_MAX ? COST_MAX + 1 : cost;
}

static bool is_worth_sinking(const Sinker *sinker, Real x) {
    const Source *source = source_of(sinker, x);
    size_t rows = real_rows(x), kept = sinker->walk.uses[walk_place(&sinker->walk, x)] > source->gathers ? rows : 0;
    return source->cost <= COST_MAX && source->asked <= 2 * rows &&
           (source->asked + kept) * source->cost <= rows * source->cost + source->asked * STORING_COST;
}

static Real product_at(Graph *graph, const Node *product, Real index) {
    size_t width = real_rows(product->operands[1]), rows = real_rows(index);
    const double *matrix = real_node(product->operands[0])->payload;
    Draft draft = graph_start_data(graph, rows * width);
    for (size_t i = 0; i < rows; i++)
        memcpy(draft.values + i * width, matrix + (size_t)constant_at(index, i) * width, width * sizeof *matrix);
    return graph_matvec(graph, graph_finish_data(graph, draft), product->operands[1]);
}

/* Gathering has looked through packs and other gathers already. */
static Real computed(Sinker *sinker, Real gathered) {
    Graph *graph = sinker->graph;
    const Node *gather = real_as(gathered, OP_GATHER);
    if (!gathers_from_large(gather))
        return gathered;
    uint32_t number = numbering_of(&sinker->gathers, gathered.bits);
    if (number < sinker->computed.count)
        return sinker->computed.items[number];
    LIST_PUSH(graph->work, sinker->computed, gathered);
    const Node *source = real_node(gather->operands[0]);
    Real index = gather->operands[1], operands[PRIMITIVE_ARITY_MAX + 1], result = gathered;
    if (source->op == OP_MATVEC) {
        result = product_at(graph, source, index);
    } else if (op_is_elementwise(source->op)) {
        for (uint32_t i = 0; i < source->count; i++) {
            Real x = source->operands[i];
            operands[i] = real_rows(x) == 1 ? x : computed(sinker, graph_gather(graph, x, index));
        }
        result = graph_fill(graph, graph_rebuild(graph, source, operands), gather->rows);
    }
    return sinker->computed.items[number] = result;
}

void graph_sink_gathers(Graph *graph, Real *roots, size_t count) {
    ArenaMark mark = arena_mark(graph->work);
    Sinker sinker = {graph, graph_walk(graph, roots, count), .gathers.arena = graph->work};
    const Walk *walk = &sinker.walk;
    sinker.sources = ARENA_NEW(graph->work, Source, walk->count);
    bool any = false;
    for (size_t place = 0; place < walk->count; place++) {
        const Node *node = walk->nodes[place];
        sinker.sources[place].cost = is_large(real_of(node)) ? row_cost(&sinker, node) : 0;
        if (!gathers_from_large(node))
            continue;
        source_of(&sinker, node->operands[0])->asked += node->rows;
        source_of(&sinker, node->operands[0])->gathers++;
        any = true;
    }
    Real *images = any ? arena_take(graph->work, walk->count, sizeof *images) : NULL;
    for (size_t place = 0; any && place < walk->count; place++) {
        const Node *node = walk->nodes[place];
        images[place] = walk_rebuild(graph, walk, images, node);
        if (gathers_from_large(node) && is_worth_sinking(&sinker, node->operands[0]))
            images[place] = computed(&sinker, images[place]);
    }
    for (size_t i = 0; any && i < count; i++)
        roots[i] = walk_image(walk, images, roots[i]);
    arena_release(graph->work, mark);
}
