#include "graph/walk.h"

Walk graph_walk(Graph *graph, const Real *roots, size_t count) {
    size_t end = 0;
    for (size_t i = 0; i < count; i++)
        if (!real_is_number(roots[i]) && real_node(roots[i])->id >= end)
            end = real_node(roots[i])->id + 1;

    /* `place` counts uses until the nodes are listed. */
    Walk walk = {.place = ARENA_NEW(graph->work, uint32_t, end)};
    for (size_t i = 0; i < count; i++)
        if (!real_is_number(roots[i]))
            walk.place[real_node(roots[i])->id]++;
    for (size_t id = end; id-- > 0;) {
        if (!walk.place[id])
            continue;
        const Node *node = graph->nodes.items[id];
        walk.count++;
        for (uint32_t i = 0; i < node->count; i++)
            if (!real_is_number(node->operands[i]))
                walk.place[real_node(node->operands[i])->id]++;
    }
    walk.nodes = arena_take(graph->work, walk.count, sizeof(const Node *));
    walk.uses = arena_take(graph->work, walk.count, sizeof *walk.uses);
    for (uint32_t id = 0, next = 0; id < end; id++) {
        if (!walk.place[id])
            continue;
        walk.nodes[next] = graph->nodes.items[id];
        walk.uses[next] = walk.place[id];
        walk.place[id] = next++;
    }
    return walk;
}

static Real rebuild(Graph *graph, void *closure, const Node *node, const Real *operands) {
    (void)closure;
    return graph_rebuild(graph, node, operands);
}

static Real rewrite_node(Graph *graph, const Walk *walk, const Real *images, const Node *node, Rewrite rewrite,
                         void *closure) {
    ArenaMark mark = arena_mark(graph->work);
    Real few[4];
    Real *operands = node->count <= 4 ? few : arena_take(graph->work, node->count, sizeof *operands);
    for (uint32_t i = 0; i < node->count; i++)
        operands[i] = walk_image(walk, images, node->operands[i]);
    Real image = rewrite(graph, closure, node, operands);
    arena_release(graph->work, mark);
    return image;
}

Real walk_rebuild(Graph *graph, const Walk *walk, const Real *images, const Node *node) {
    return rewrite_node(graph, walk, images, node, rebuild, NULL);
}

void walk_rewrite(Graph *graph, const Walk *walk, Real *roots, size_t count, Rewrite rewrite, void *closure) {
    Real *images = arena_take(graph->work, walk->count, sizeof *images);
    for (size_t i = 0; i < walk->count; i++)
        images[i] = rewrite_node(graph, walk, images, walk->nodes[i], rewrite, closure);
    for (size_t i = 0; i < count; i++)
        roots[i] = walk_image(walk, images, roots[i]);
}

void graph_rewrite(Graph *graph, Real *roots, size_t count, Rewrite rewrite, void *closure) {
    ArenaMark mark = arena_mark(graph->work);
    Walk walk = graph_walk(graph, roots, count);
    walk_rewrite(graph, &walk, roots, count, rewrite, closure);
    arena_release(graph->work, mark);
}

static Real replace(Graph *graph, void *closure, const Node *node, const Real *operands) {
    const Real *const *replacements = closure;
    return replacements[node->id] ? *replacements[node->id] : graph_rebuild(graph, node, operands);
}

void graph_substitute(Graph *graph, Real *roots, size_t count, const Real *from, const Real *to, size_t pairs) {
    ArenaMark mark = arena_mark(graph->work);
    const Real **replacements = ARENA_NEW(graph->work, const Real *, graph->nodes.count);
    for (size_t i = 0; i < pairs; i++)
        replacements[real_node(from[i])->id] = &to[i];
    graph_rewrite(graph, roots, count, replace, replacements);
    arena_release(graph->work, mark);
}

static Real unmark(Graph *graph, void *closure, const Node *node, const Real *operands) {
    (void)closure;
    return node->op == OP_MARK ? operands[0] : graph_rebuild(graph, node, operands);
}

void graph_remove_marks(Graph *graph, Real *roots, size_t count) {
    if (graph->has_marks)
        graph_rewrite(graph, roots, count, unmark, NULL);
}
