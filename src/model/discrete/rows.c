#include "model/discrete/rows.h"

#include "graph/walk.h"

typedef struct {
    bool discrete;
    Real whole;
    const Real *rows; /* if set, these stand for the node, and `whole` is made when asked for */
} Image;

typedef struct {
    Graph *graph;
    Walk walk;
    Image *images;
    bool thresholds;
} Splitter;

static Image image_of(const Splitter *splitter, Real x) {
    return real_is_number(x) ? (Image){.whole = x} : splitter->images[walk_place(&splitter->walk, x)];
}

static Real row_of(const Splitter *splitter, Real x, size_t row) {
    Image image = image_of(splitter, x);
    return image.rows ? image.rows[row] : graph_element(splitter->graph, image.whole, row);
}

static Real whole_of(const Splitter *splitter, Real x) {
    Image image = image_of(splitter, x);
    if (!image.rows || !real_is_number(image.whole))
        return image.whole;
    return splitter->images[walk_place(&splitter->walk, x)].whole =
               graph_pack(splitter->graph, image.rows, real_rows(x));
}

/* Clamped, as the graph's own indices are. */
static size_t place_at(Real index, size_t row, size_t limit) {
    double place = constant_at(index, row);
    return place >= (double)limit ? limit - 1 : place > 0 ? (size_t)place : 0;
}

static bool goes_by_rows(const Splitter *splitter, const Node *node) {
    if (node->op == OP_GATHER)
        return image_of(splitter, node->operands[real_is_constant(node->operands[1]) ? 0 : 1]).rows;
    bool compares = node->op == OP_LESS || node->op == OP_LESS_EQUAL || node->op == OP_EQUAL;
    if (splitter->thresholds && compares &&
        (real_as(node->operands[0], OP_DATA) || real_as(node->operands[1], OP_DATA)))
        return true;
    for (uint32_t i = 0; op_is_elementwise(node->op) && i < node->count; i++)
        if (image_of(splitter, node->operands[i]).rows)
            return true;
    return false;
}

static Real build_row(const Splitter *splitter, const Node *node, size_t row) {
    const Real *x = node->operands;
    if (node->op == OP_GATHER && real_is_constant(x[1]))
        return row_of(splitter, x[0], place_at(x[1], row, real_rows(x[0])));
    if (node->op == OP_GATHER)
        return graph_gather(splitter->graph, whole_of(splitter, x[0]), row_of(splitter, x[1], row));
    Real operands[PRIMITIVE_ARITY_MAX + 1];
    for (uint32_t i = 0; i < node->count; i++)
        operands[i] = row_of(splitter, x[i], row);
    return graph_rebuild(splitter->graph, node, operands);
}

static Image split_rows(const Splitter *splitter, const Node *node) {
    Real *rows = arena_take(splitter->graph->work, node->rows, sizeof *rows), *next = rows;
    for (uint32_t i = 0; node->op == OP_PACK && i < node->count; i++)
        for (size_t row = 0; row < real_rows(node->operands[i]); row++)
            *next++ = row_of(splitter, node->operands[i], row);
    for (size_t row = 0; node->op != OP_PACK && row < node->rows; row++)
        rows[row] =
            node->op == OP_INPUT ? graph_element(splitter->graph, real_of(node), row) : build_row(splitter, node, row);
    return node->rows == 1 ? (Image){true, rows[0], NULL} : (Image){.discrete = true, .rows = rows};
}

static bool scatters_rows(const Splitter *splitter, const Node *node) {
    bool by_rows = false, fixed = node->op == OP_SCATTER;
    for (uint32_t i = 0; fixed && i < node->count; i += 2) {
        by_rows = by_rows || image_of(splitter, node->operands[i]).rows;
        fixed = real_is_constant(node->operands[i + 1]);
    }
    return fixed && by_rows;
}

static Image split_scatter(const Splitter *splitter, const Node *node) {
    Real *rows = ARENA_NEW(splitter->graph->work, Real, node->rows);
    for (uint32_t i = 0; i < node->count; i += 2)
        for (size_t row = 0; row < real_rows(node->operands[i + 1]); row++) {
            Real *sum = &rows[place_at(node->operands[i + 1], row, node->rows)];
            *sum = graph_add(splitter->graph, *sum, row_of(splitter, node->operands[i], row));
        }
    return (Image){.discrete = true, .rows = rows};
}

static Real rebuild_whole(const Splitter *splitter, const Node *node) {
    Graph *graph = splitter->graph;
    const Real *rows = image_of(splitter, node->operands[0]).rows;
    if (node->op == OP_SUM && rows) {
        Real total = real_number(0);
        for (size_t row = 0; row < real_rows(node->operands[0]); row++)
            total = graph_add(graph, total, rows[row]);
        return total;
    }
    Real *operands = arena_take(graph->work, node->count, sizeof *operands);
    for (uint32_t i = 0; i < node->count; i++)
        operands[i] = whole_of(splitter, node->operands[i]);
    return graph_rebuild(graph, node, operands);
}

static Image split_node(const Splitter *splitter, const Node *node, Real input) {
    bool discrete = real_same(real_of(node), input);
    for (uint32_t i = 0; i < node->count && !discrete; i++)
        discrete = image_of(splitter, node->operands[i]).discrete;
    if (!discrete)
        return (Image){.whole = real_of(node)};
    if (node->op == OP_MARK)
        return image_of(splitter, node->operands[0]);
    if (scatters_rows(splitter, node))
        return split_scatter(splitter, node);
    if (node->op == OP_INPUT || node->op == OP_PACK || goes_by_rows(splitter, node))
        return split_rows(splitter, node);
    return (Image){true, rebuild_whole(splitter, node), NULL};
}

void split_discrete_rows(Graph *graph, Real input, bool thresholds, Real *roots, size_t count) {
    ArenaMark mark = arena_mark(graph->work);
    Splitter splitter = {graph, graph_walk(graph, roots, count), NULL, thresholds};
    splitter.images = arena_take(graph->work, splitter.walk.count, sizeof(Image));
    for (size_t place = 0; place < splitter.walk.count; place++)
        splitter.images[place] = split_node(&splitter, splitter.walk.nodes[place], input);
    for (size_t i = 0; i < count; i++)
        roots[i] = whole_of(&splitter, roots[i]);
    arena_release(graph->work, mark);
}
