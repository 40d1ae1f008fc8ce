#include "stdlib/blocks/dense.h"

static Real data_released(Graph *graph, const double *values, size_t count, ArenaMark mark) {
    Real data = graph_data(graph, values, count);
    arena_release(graph->work, mark);
    return data;
}

Dense dense_part(Graph *graph, Real source, size_t first, int rows, int columns) {
    return (Dense){graph_slice(graph, source, first, (size_t)rows * columns), rows, columns};
}

Dense dense_grid(Graph *graph, Real source, size_t first, int rows, size_t down, int columns, size_t across) {
    size_t count = (size_t)rows * columns;
    ArenaMark mark = arena_mark(graph->work);
    double *index = arena_take(graph->work, count, sizeof *index), *next = index;
    for (int j = 0; j < columns; j++)
        for (int i = 0; i < rows; i++)
            *next++ = (double)(first + i * down + j * across);
    return (Dense){graph_gather(graph, source, data_released(graph, index, count, mark)), rows, columns};
}

Dense dense_transpose(Graph *graph, Dense a) {
    return dense_grid(graph, a.values, 0, a.columns, a.rows, a.rows, 1);
}

Dense dense_pattern(Graph *graph, int n, double below, double diagonal, double above) {
    size_t count = (size_t)n * n;
    ArenaMark mark = arena_mark(graph->work);
    double *values = arena_take(graph->work, count, sizeof *values), *next = values;
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++)
            *next++ = i > j ? below : i == j ? diagonal : above;
    return (Dense){data_released(graph, values, count, mark), n, n};
}

Dense dense_binary(Graph *graph, Op op, Dense a, Dense b) {
    Real values = graph_binary(graph, op, a.values, b.values);
    return (Dense){graph_fill(graph, values, (size_t)a.rows * a.columns), a.rows, a.columns};
}

Dense dense_product(Graph *graph, Transpose op_a, Dense a, Transpose op_b, Dense b) {
    int rows = op_a == AS_IS ? a.rows : a.columns, inner = op_a == AS_IS ? a.columns : a.rows;
    int columns = op_b == AS_IS ? b.columns : b.rows;
    Operation product = operation_product(op_a, op_b, rows, columns, inner);
    return (Dense){operation_node(graph, product, (Real[]){a.values, b.values}, 2), rows, columns};
}
