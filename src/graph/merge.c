/* Merges equal rows. A column with few distinct rows is computed for those alone and then gathered, and a sum of such
 * a column becomes a weighted sum. */
#include "graph/affine.h"
#include "graph/groups.h"
#include "graph/optimise.h"
#include "graph/walk.h"

enum { ROWS_MIN = 24, GAIN_MIN = 4 };

typedef struct {
    enum { UNKNOWN, DISTINCT, MERGED } state;
    Groups groups;
    Real few; /* one row for each group */
    int cost; /* of a row, without merging */
} Merged;

typedef struct {
    Graph *graph;
    Walk walk;
    Real *images;
    Merged *merged;
} Merger;

static Real index_data(Graph *graph, const uint32_t *values, const uint32_t *at, size_t rows) {
    Draft draft = graph_start_data(graph, rows);
    for (size_t i = 0; i < rows; i++)
        draft.values[i] = values[at ? at[i] : i];
    return graph_finish_data(graph, draft);
}

static size_t limit_of(const Node *node) {
    return (size_t)node->rows * 2 / 3;
}

static Real first_rows(Graph *graph, const Groups *groups, Real x) {
    return graph_gather(graph, x, index_data(graph, groups->firsts, NULL, groups->count));
}

/* Data are looked at only when they stand beside something that merges, or beside scalars. */
static const Merged *merged_of(Merger *merger, Real x) {
    Merged *merged = &merger->merged[walk_place(&merger->walk, x)];
    if (merged->state == UNKNOWN) {
        bool few = groups_of_constant(merger->graph, x, real_rows(x), limit_of(real_node(x)), &merged->groups);
        merged->state = few ? MERGED : DISTINCT;
        if (few)
            merged->few = first_rows(merger->graph, &merged->groups, x);
    }
    return merged;
}

/* x at other rows, computed there: for cheap arithmetic, which would cost more to gather. */
static Real recomputed(Graph *graph, Real x, Real index) {
    if (real_rows(x) == 1 || !is_affine_operation(real_node(x)) || real_as(x, OP_MATVEC))
        return graph_gather(graph, x, index);
    const Node *node = real_node(x);
    Real operands[2];
    for (uint32_t i = 0; i < node->count; i++)
        operands[i] = recomputed(graph, node->operands[i], index);
    return graph_rebuild(graph, node, operands);
}

static bool merge_elementwise(Merger *merger, const Node *node, Merged *result) {
    Graph *graph = merger->graph;
    for (uint32_t i = 0; i < node->count; i++)
        if (real_rows(node->operands[i]) > 1 &&
            merger->merged[walk_place(&merger->walk, node->operands[i])].state == DISTINCT)
            return false;
    result->cost = op_is_costly(node->op) ? 8 : 1;
    for (uint32_t i = 0; i < node->count; i++) {
        if (real_rows(node->operands[i]) == 1)
            continue;
        const Merged *operand = merged_of(merger, node->operands[i]);
        const Groups *so_far = result->groups.of ? &result->groups : &operand->groups;
        if (operand->state == DISTINCT ||
            !groups_cross(graph, so_far, &operand->groups, limit_of(node), &result->groups))
            return false;
        result->cost += operand->cost < GAIN_MIN ? operand->cost : GAIN_MIN;
    }
    Real operands[PRIMITIVE_ARITY_MAX + 1];
    for (uint32_t i = 0; i < node->count; i++) {
        Real x = node->operands[i];
        const Merged *operand = real_rows(x) > 1 ? merged_of(merger, x) : NULL;
        if (!operand)
            operands[i] = walk_image(&merger->walk, merger->images, x);
        else if (operand->groups.count == result->groups.count)
            operands[i] = operand->few;
        else if (operand->cost < GAIN_MIN)
            operands[i] =
                recomputed(graph, operand->few,
                           index_data(graph, operand->groups.of, result->groups.firsts, result->groups.count));
        else
            operands[i] =
                graph_gather(graph, operand->few,
                             index_data(graph, operand->groups.of, result->groups.firsts, result->groups.count));
    }
    result->few = graph_rebuild(graph, node, operands);
    return true;
}

static bool merge_node(Merger *merger, const Node *node, Real image, Merged *result) {
    Graph *graph = merger->graph;
    if (op_is_elementwise(node->op))
        return merge_elementwise(merger, node, result);
    if (node->op == OP_GATHER) {
        Real index = node->operands[1];
        if (!real_is_constant(index) || index_is_range(index) || merged_of(merger, index)->state == DISTINCT)
            return false;
        *result = *merged_of(merger, index);
        result->few = first_rows(graph, &result->groups, image);
        result->cost = 1;
        return true;
    }
    if (node->op != OP_MATVEC)
        return false;
    size_t width = real_rows(node->operands[1]);
    const double *matrix = real_node(node->operands[0])->payload;
    if (!groups_of_matrix(graph, matrix, node->rows, width, limit_of(node), &result->groups))
        return false;
    double *few = arena_take(graph->work, result->groups.count * width, sizeof *few);
    for (size_t group = 0; group < result->groups.count; group++)
        memcpy(few + group * width, matrix + result->groups.firsts[group] * width, width * sizeof *few);
    result->few = graph_matvec(graph, graph_data(graph, few, result->groups.count * width),
                               walk_image(&merger->walk, merger->images, node->operands[1]));
    result->cost = (int)(width < 16 ? width : 16);
    return true;
}

static Real spread(Graph *graph, const Merged *merged) {
    return graph_gather(graph, merged->few, index_data(graph, merged->groups.of, NULL, merged->groups.rows));
}

/* A sum's weights add up within a group, so they need not be equal there. */
static bool merge_sum(Merger *merger, const Node *node, Real *sum) {
    Graph *graph = merger->graph;
    Real x = node->operands[0], weights = graph_fill(graph, real_number(1), real_rows(x));
    const Node *product = real_node(x);
    if ((product->op == OP_MULTIPLY || product->op == OP_MULTIPLY_OR_ZERO) && real_as(product->operands[0], OP_DATA)) {
        weights = product->operands[0];
        x = product->operands[1];
    }
    const Merged *merged = &merger->merged[walk_place(&merger->walk, x)];
    if (merged->state != MERGED)
        return false;
    Real index = index_data(graph, merged->groups.of, NULL, merged->groups.rows);
    weights = graph_scatter(graph, merged->groups.count, (Real[]){weights, index}, 1);
    *sum = graph_sum(graph, graph_binary(graph, OP_MULTIPLY_OR_ZERO, weights, merged->few));
    return true;
}

void graph_merge_rows(Graph *graph, Real *roots, size_t count) {
    ArenaMark mark = arena_mark(graph->work);
    Merger merger = {graph, graph_walk(graph, roots, count), NULL, NULL};
    merger.images = arena_take(graph->work, merger.walk.count, sizeof(Real));
    merger.merged = ARENA_NEW(graph->work, Merged, merger.walk.count);
    for (size_t place = 0; place < merger.walk.count; place++) {
        const Node *node = merger.walk.nodes[place];
        Merged *merged = &merger.merged[place];
        Real *image = &merger.images[place];
        if (node->op != OP_SUM || !merge_sum(&merger, node, image))
            *image = walk_rebuild(graph, &merger.walk, merger.images, node);
        if (node->op == OP_DATA && node->rows >= ROWS_MIN)
            continue;
        merged->state = node->rows >= ROWS_MIN && merge_node(&merger, node, *image, merged) ? MERGED : DISTINCT;
        if (merged->state == MERGED && merged->cost >= GAIN_MIN)
            *image = spread(graph, merged);
    }
    for (size_t i = 0; i < count; i++)
        roots[i] = walk_image(&merger.walk, merger.images, roots[i]);
    arena_release(graph->work, mark);
}
