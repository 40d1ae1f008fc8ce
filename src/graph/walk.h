/* Visiting and rewriting the part of a graph that some roots depend on. */
#pragma once

#include "graph/graph.h"

/* Lives in graph->work, so take a mark first. */
typedef struct {
    const Node **nodes; /* operands before their users */
    size_t count;
    uint32_t *place; /* by id: where the node is in `nodes` */
    uint32_t *uses;  /* by place; being a root counts as one */
} Walk;

Walk graph_walk(Graph *graph, const Real *roots, size_t count);

static inline uint32_t walk_place(const Walk *walk, Real x) {
    return walk->place[real_node(x)->id];
}

/* Gives what stands for a node, with the same rows, from its already rewritten operands. graph_rebuild keeps it. */
typedef Real (*Rewrite)(Graph *graph, void *closure, const Node *node, const Real *operands);

/* Replaces each root with its rewritten form. */
void graph_rewrite(Graph *graph, Real *roots, size_t count, Rewrite rewrite, void *closure);

/* The same for a pass that has walked from the roots already. Its memory goes with the walk's. */
void walk_rewrite(Graph *graph, const Walk *walk, Real *roots, size_t count, Rewrite rewrite, void *closure);

/* Puts to[i] in the place of the node from[i], and folds what follows from that. */
void graph_substitute(Graph *graph, Real *roots, size_t count, const Real *from, const Real *to, size_t pairs);
void graph_remove_marks(Graph *graph, Real *roots, size_t count);

/* For passes with an order of their own: `images` holds what stands for each node, by place. */
static inline Real walk_image(const Walk *walk, const Real *images, Real x) {
    return real_is_number(x) ? x : images[walk_place(walk, x)];
}
Real walk_rebuild(Graph *graph, const Walk *walk, const Real *images, const Node *node);
