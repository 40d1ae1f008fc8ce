#include "graph/optimise.h"

#include "graph/walk.h"

void graph_optimise(Graph *graph, Real *roots, size_t count, bool for_density) {
    graph_remove_marks(graph, roots, count);
    graph_flatten_sums(graph, roots, count);
    graph_roll(graph, roots, count);
    graph_simplify(graph, roots, count, for_density);
}
