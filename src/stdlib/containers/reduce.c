/* Sums, extremes and order. */
#include "stdlib/containers/containers.h"

#include <math.h>

#include "stdlib/arithmetic.h"

static Real fold(Graph *graph, Op op, const Real *terms, size_t count) {
    Real total = terms[0];
    for (size_t i = 1; i < count; i++)
        total = graph_binary(graph, op, total, terms[i]);
    return total;
}

/* Combines the elements of a container that is not empty. A long column is halved until it is short. */
static Real reduce(Context *context, Op op, Value x) {
    size_t size = value_size(x);
    if (!is_large_traced(x))
        return fold(context->graph, op, value_cells(context, x), size);
    Graph *graph = context->graph;
    Real column = value_column(context, x), rest[SMALL_TENSOR + 32] = {0};
    size_t kept = 0;
    for (; size > SMALL_TENSOR; size /= 2) {
        if (size % 2 == 1)
            rest[kept++] = graph_element(graph, column, size - 1);
        column = graph_binary(graph, op, graph_slice(graph, column, 0, size / 2),
                              graph_slice(graph, column, size / 2, size / 2));
    }
    for (size_t i = 0; i < size; i++)
        rest[kept++] = graph_element(graph, column, i);
    return fold(graph, op, rest, kept);
}

/* The result of arithmetic on the elements of x, checked for overflow if those are ints. */
static Value like(Context *context, Value x, Real result) {
    return x.integer ? value_int(int_arithmetic(context, OP_ADD, result, real_number(0))) : value_real(result);
}

PARTWISE(sum, 1) {
    return like(context, arguments[0], value_sum(context, arguments[0]));
}

NATIVE(mean) {
    size_t size = value_size(arguments[0]);
    if (size == 0)
        context_fail(context, "the argument has no elements");
    return value_real(graph_divide(context->graph, value_sum(context, arguments[0]), real_number((double)size)));
}

NATIVE(prod) {
    argument_shape(context, arguments[0]);
    return like(context, arguments[0],
                value_size(arguments[0]) == 0 ? real_number(1) : reduce(context, OP_MULTIPLY, arguments[0]));
}

static Value extreme(Context *context, Op op, const Value *arguments, int count) {
    Value x = arguments[0], result = value_real(real_number(op == OP_MIN ? INFINITY : -INFINITY));
    if (count == 2)
        result.real = graph_binary(context->graph, op, x.real, arguments[1].real);
    else if (value_size(x) > 0)
        result.real = reduce(context, op, x);
    else if (x.integer)
        context_fail(context, "the array of ints has no elements");
    result.integer = x.integer && arguments[count - 1].integer;
    return result;
}

NATIVE(min) {
    return extreme(context, OP_MIN, arguments, count);
}

NATIVE(max) {
    return extreme(context, OP_MAX, arguments, count);
}

/* The gap between equal infinities is 0, so that they give neither a NaN value nor a NaN gradient. */
static Real exp_of_gap(Graph *graph, Real x, Real top) {
    return graph_unary(graph, OP_EXP, graph_binary(graph, OP_GAP, x, top));
}

static Real exp_of_gap_each(Context *context, const void *top, const Real *x) {
    return exp_of_gap(context->graph, x[0], *(const Real *)top);
}

/* The exponentials of x, relative to that of its largest element. */
static Value relative_exp(Context *context, Value x, Real *top) {
    *top = graph_unary(context->graph, OP_DETACH, reduce(context, OP_MAX, x));
    return value_map(context, exp_of_gap_each, top, &x, 1);
}

static Real log_sum_exp_of(Graph *graph, const Real *terms, size_t count) {
    if (count <= 2)
        return fold(graph, OP_LOG_SUM_EXP, terms, count);
    Real top = graph_unary(graph, OP_DETACH, fold(graph, OP_MAX, terms, count));
    Real total = exp_of_gap(graph, terms[0], top);
    for (size_t i = 1; i < count; i++)
        total = graph_add(graph, total, exp_of_gap(graph, terms[i], top));
    return graph_add(graph, top, graph_unary(graph, OP_LOG, total));
}

NATIVE(log_sum_exp) {
    Value x = arguments[0];
    if (count == 2)
        return as_reals(value_binary(context, OP_LOG_SUM_EXP, x, arguments[1]));
    if (value_size(x) == 0)
        return value_real(real_number(-INFINITY));
    if (!is_large_traced(x))
        return value_real(log_sum_exp_of(context->graph, value_cells(context, x), value_size(x)));
    Real top, total = value_sum(context, relative_exp(context, x, &top));
    return value_real(graph_add(context->graph, top, graph_unary(context->graph, OP_LOG, total)));
}

NATIVE(softmax) {
    if (value_size(arguments[0]) == 0)
        return arguments[0];
    Graph *graph = context->graph;
    Real top;
    Value weights = relative_exp(context, arguments[0], &top);
    /* Where every element is minus infinity there is no answer, and the factor is NaN. */
    Real possible = graph_binary(graph, OP_LESS, real_number(-INFINITY), top);
    Real factor = graph_divide(graph, graph_select(graph, possible, real_number(1), real_number(NAN)),
                               value_sum(context, weights));
    return value_binary(context, OP_MULTIPLY, weights, value_real(factor));
}

/* Reduces each row of a matrix that has columns: all rows at once if it is tall, otherwise one after another. */
static Value reduce_rows(Context *context, Value x, Op op) {
    Graph *graph = context->graph;
    int rows = rows_of(x), columns = columns_of(x);
    if (rows > SMALL_TENSOR && rows >= columns && !value_is_plain(x)) {
        Real *terms = cells_new(context, columns);
        for (int j = 0; j < columns; j++)
            terms[j] = graph_slice(graph, value_column(context, x), (size_t)j * rows, rows);
        Real all = op == OP_LOG_SUM_EXP ? log_sum_exp_of(graph, terms, columns) : fold(graph, op, terms, columns);
        return value_from_column(context, shape_vector(rows), false, all);
    }
    Real *cells = cells_new(context, rows);
    for (int i = 0; i < rows; i++) {
        Value row = container_grid(context, x, shape_vector(columns), (Grid){i, columns, rows, 1, 0});
        cells[i] = op == OP_LOG_SUM_EXP ? log_sum_exp(context, &row, 1).real : reduce(context, op, row);
    }
    return value_from_cells(context, shape_vector(rows), false, cells);
}

NATIVE(rows_log_sum_exp) {
    return reduce_rows(context, arguments[0], OP_LOG_SUM_EXP);
}

NATIVE(rows_max) {
    return reduce_rows(context, arguments[0], OP_MAX);
}

/* A vector of the given size, with each element of the first argument added at the place that the second names. */
NATIVE(sum_by) {
    Value x = arguments[0], places = arguments[1];
    int size = argument_size(context, arguments[2]);
    if (value_size(x) != value_size(places))
        fail_mismatch(context, x, places);
    Graph *graph = context->graph;
    if (value_size(x) > 0 && (!value_is_plain(places) || (!value_is_plain(x) && value_size(x) > SMALL_TENSOR))) {
        Real pair[] = {value_column(context, x), graph_subtract(graph, value_column(context, places), real_number(1))};
        return value_from_column(context, shape_vector(size), false, graph_scatter(graph, size, pair, 1));
    }
    Real *cells = ARENA_NEW(context->scratch, Real, size);
    const Real *terms = value_cells(context, x), *index = value_cells(context, places);
    for (size_t i = 0; i < value_size(x); i++) {
        Real *cell = &cells[(size_t)index[i].number - 1];
        *cell = graph_add(graph, *cell, terms[i]);
    }
    return value_from_cells(context, shape_vector(size), false, cells);
}

/* The library also gives it matrices, whose columns are summed separately. */
PARTWISE(cumulative_sum, 1) {
    Value x = arguments[0];
    Shape shape = value_shape(x);
    size_t size = value_size(x), rows = shape.sizes[0];
    if (is_large_traced(x)) {
        Value sums = container_operate(context, operation_running_sum((int)rows, (int)(size / rows)), shape, &x, 1);
        sums.integer = x.integer;
        return sums;
    }
    const Real *terms = value_cells(context, x);
    Real *cells = cells_new(context, size);
    for (size_t i = 0; i < size; i++)
        cells[i] = i % rows == 0 ? terms[i] : like(context, x, graph_add(context->graph, cells[i - 1], terms[i])).real;
    return value_from_cells(context, shape, x.integer, cells);
}

static Value order_of(Context *context, Value x, bool descending) {
    int n = (int)value_size(x);
    Value order = container_operate(context, operation_order(n, descending), shape_array(n), &x, 1);
    if (n > 0 &&
        !context->holds(context, graph_binary(context->graph, OP_LESS, real_number(-1), value_at(context, order, 0))))
        context_fail(context, "an element is NaN, so there is no order");
    return order;
}

static Value sorted(Context *context, Value x, bool descending) {
    Value order = order_of(context, x, descending);
    if (!value_is_plain(order))
        return value_from_column(context, value_shape(x), x.integer,
                                 graph_gather(context->graph, value_column(context, x), value_column(context, order)));
    const Real *places = value_cells(context, order), *elements = value_cells(context, x);
    Real *cells = cells_new(context, value_size(x));
    for (size_t i = 0; i < value_size(x); i++)
        cells[i] = elements[(size_t)places[i].number];
    return value_from_cells(context, value_shape(x), x.integer, cells);
}

static Value sort_indices(Context *context, Value x, bool descending) {
    Value indices = value_binary(context, OP_ADD, order_of(context, x, descending), value_real(real_number(1)));
    indices.integer = true;
    return indices;
}

NATIVE(sort_asc) {
    return sorted(context, arguments[0], false);
}

NATIVE(sort_desc) {
    return sorted(context, arguments[0], true);
}

NATIVE(sort_indices_asc) {
    return sort_indices(context, arguments[0], false);
}

NATIVE(sort_indices_desc) {
    return sort_indices(context, arguments[0], true);
}

/* How many elements of the first argument are less than the second. */
NATIVE(count_below) {
    return value_int(value_sum(context, value_binary(context, OP_LESS, arguments[0], arguments[1])));
}

/* The places of the elements that are not zero. */
NATIVE(nonzero_places) {
    const Real *elements = value_cells(context, arguments[0]);
    Real *places = cells_new(context, value_size(arguments[0]));
    int found = 0;
    for (size_t i = 0; i < value_size(arguments[0]); i++)
        if (context->number(context, graph_truth(context->graph, elements[i])) != 0)
            places[found++] = real_number((double)i + 1);
    return value_from_cells(context, shape_array(found), true, places);
}

const Native reduce_natives[] = {
    {"sum", sum_parts},
    {"mean", mean},
    {"prod", prod},
    {"min", min},
    {"max", max},
    {"log_sum_exp", log_sum_exp},
    {"softmax", softmax},
    {"rows_log_sum_exp", rows_log_sum_exp},
    {"rows_max", rows_max},
    {"sum_by", sum_by},
    {"cumulative_sum", cumulative_sum_parts},
    {"sort_asc", sort_asc},
    {"sort_desc", sort_desc},
    {"sort_indices_asc", sort_indices_asc},
    {"sort_indices_desc", sort_indices_desc},
    {"count_below", count_below},
    {"nonzero_places", nonzero_places},
    {0},
};
