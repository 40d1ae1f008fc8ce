/* Between an array and the same values in a batch, where each cell is a column with a row for each element. */
#include "trace/tracer.h"

Value batch_stack(Tracer *tracer, Value x) {
    Context *context = &tracer->context;
    Graph *graph = context->graph;
    size_t passes = real_rows(context->passes);
    Shape inner = value_shape(x), shape = {inner.form, inner.array_rank + 1, {(int)passes}};
    size_t count = value_size(x);
    if (value_has_parts(x) || count == 0 || shape_rank(&shape) > RANK_MAX)
        batch_abandon(tracer, ZERO);
    memcpy(shape.sizes + 1, inner.sizes, (RANK_MAX - 1) * sizeof(int));
    Real *columns = cells_new(context, count);
    for (size_t i = 0; i < count; i++)
        columns[i] = graph_fill(graph, value_at(context, x, i), passes);
    Tensor *tensor = ARENA_NEW(graph->arena, Tensor, 1);
    *tensor = (Tensor){shape, shape_count(context, &shape), .column = graph_pack(graph, columns, count), true};
    if (count > 1) {
        double *places = arena_take(context->scratch, tensor->count, sizeof *places);
        for (size_t i = 0, at = 0; i < passes; i++)
            for (size_t k = 0; k < count; k++)
                places[at++] = (double)(k * passes + i);
        tensor->column = graph_gather(graph, tensor->column, graph_data(graph, places, tensor->count));
    }
    if (real_as(tensor->column, OP_DATA))
        tensor->cells = (Real *)real_node(tensor->column)->payload;
    return (Value){.kind = VALUE_TENSOR, .integer = x.integer, .tensor = tensor};
}

Value batch_unstack(Tracer *tracer, Value array, Shape element) {
    Context *context = &tracer->context;
    Graph *graph = context->graph;
    size_t count = shape_count(context, &element), passes = value_size(array) / count;
    Real *cells = cells_new(context, count), column = value_column(context, array);
    for (size_t k = 0; k < count; k++) {
        Draft rows = graph_start_data(graph, passes);
        for (size_t i = 0; i < passes; i++)
            rows.values[i] = (double)(i * count + k);
        cells[k] = graph_gather(graph, column, graph_finish_data(graph, rows));
    }
    return value_from_cells(context, element, array.integer, cells);
}
