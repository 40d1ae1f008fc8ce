#include "graph/optimise.h"

#include "graph/walk.h"

void graph_optimise(Graph *graph, Real *roots, size_t count, bool for_density) {
    graph_remove_marks(graph, roots, count);
    graph_cancel_inverses(graph, roots, count);
    graph_flatten_sums(graph, roots, count);
    graph_roll(graph, roots, count);
    if (for_density)
        graph_sink_gathers(graph, roots, count);
    graph_simplify(graph, roots, count, for_density);
    if (!for_density)
        return;
    graph_shrink_squares(graph, roots, count);
    graph_merge_rows(graph, roots, count);
    /* Merging leaves gathers, by which more sums can be split and grouped. */
    graph_simplify(graph, roots, count, true);
    graph_shrink_squares(graph, roots, count);
    graph_fuse_predictors(graph, roots, count);
}
