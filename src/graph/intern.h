/* The table that makes equal nodes one node. For the builders alone. */
#pragma once

#include "graph/graph.h"

/* `head` gives all but the operands. With a payload size, the payload is compared by content and copied. */
Real graph_intern(Graph *graph, Node head, const Real *operands, size_t payload_size);
/* The same for data that will last as long as the graph. Allocates nothing if an equal node is there, provided that
 * graph_prepare_to_intern came before the data. */
Real graph_intern_in_place(Graph *graph, Node head);
void graph_prepare_to_intern(Graph *graph);
/* A node that is equal to no other. */
Real graph_append(Graph *graph, Node head, const Real *operands);
/* As graph_intern, but faster in a large graph. Each elementwise node must come from here. */
Real graph_intern_elementwise(Graph *graph, Node head, const Real *operands);
uint32_t graph_checked_rows(Graph *graph, size_t rows);
