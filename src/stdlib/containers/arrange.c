/* Sizes of containers, and new containers from the elements of others: converting, repeating, appending. */
#include "stdlib/containers/containers.h"

#include <limits.h>

NATIVE(count_rows) {
    (void)context;
    return value_count(rows_of(arguments[0]));
}

NATIVE(count_columns) {
    (void)context;
    return value_count(columns_of(arguments[0]));
}

NATIVE(num_elements) {
    Shape shape = value_shape(arguments[0]);
    return value_count(shape_count(context, &shape));
}

NATIVE(count_outermost) {
    Shape shape = value_shape(arguments[0]);
    return value_count(shape.array_rank > 0 ? (size_t)shape.sizes[0] : shape_count(context, &shape));
}

NATIVE(dims) {
    Shape shape = value_shape(arguments[0]);
    Real *cells = cells_new(context, shape.array_rank + 2);
    for (int k = 0; k < shape.array_rank; k++)
        cells[k] = real_number(shape.sizes[k]);
    cells[shape.array_rank] = real_number(shape_rows(&shape));
    cells[shape.array_rank + 1] = real_number(shape_columns(&shape));
    return value_from_cells(context, shape_array(shape.array_rank + (shape.form == FORM_SCALAR ? 0 : 2)), true, cells);
}

PARTWISE(transpose, 1) {
    return container_transpose(context, arguments[0]);
}

PARTWISE(to_vector, 1) {
    return as_reals(value_reshape(context, arguments[0], shape_vector((int)value_size(arguments[0]))));
}

PARTWISE(to_row_vector, 1) {
    return as_reals(value_reshape(context, arguments[0], shape_row_vector((int)value_size(arguments[0]))));
}

PARTWISE(to_array_1d, 1) {
    return value_reshape(context, arguments[0], shape_array((int)value_size(arguments[0])));
}

PARTWISE(to_array_2d, 1) {
    Shape shape = {FORM_SCALAR, 2, {rows_of(arguments[0]), columns_of(arguments[0])}};
    return value_reshape(context, container_transpose(context, arguments[0]), shape);
}

static Value matrix_by_rows(Context *context, Value x, int rows, int columns) {
    return container_transpose(context, value_reshape(context, x, shape_matrix(columns, rows)));
}

PARTWISE(to_matrix, 1) {
    Value x = as_reals(arguments[0]);
    Shape shape = value_shape(x);
    if (count == 1 && shape.array_rank > 0)
        return matrix_by_rows(context, x, shape.sizes[0], shape.sizes[0] > 0 ? shape.sizes[1] : 0);
    if (count == 1)
        return value_reshape(context, x, shape_matrix(shape_rows(&shape), shape_columns(&shape)));
    int rows = argument_size(context, arguments[1]), columns = argument_size(context, arguments[2]);
    if ((size_t)rows * columns != value_size(x))
        context_fail(context, "%zu elements cannot make a matrix of %d rows and %d columns", value_size(x), rows,
                     columns);
    if (count == 4 && argument_int(context, arguments[3]) == 0)
        return matrix_by_rows(context, x, rows, columns);
    return value_reshape(context, x, shape_matrix(rows, columns));
}

/* A matrix with a column for each element of an array of vectors or scalars. A lone vector is one column. */
NATIVE(to_columns) {
    Shape shape = value_shape(arguments[0]);
    int rows = shape_rows(&shape) * shape_columns(&shape), columns = shape.array_rank > 0 ? shape.sizes[0] : 1;
    return as_reals(value_reshape(context, arguments[0], shape_matrix(rows, columns)));
}

NATIVE(from_columns) {
    Shape shape = {FORM_VECTOR, 1, {columns_of(arguments[0]), rows_of(arguments[0])}};
    return value_reshape(context, arguments[0], shape);
}

static Value repeated(Context *context, Value x, Shape shape) {
    size_t size = value_size(x);
    if (x.kind == VALUE_SCALAR)
        return container_filled(context, shape, x);
    return container_grid(context, x, shape, (Grid){0, size, 1, size > 0 ? shape_count(context, &shape) / size : 0, 0});
}

PARTWISE(rep_vector, 1) {
    return repeated(context, as_reals(arguments[0]), shape_vector(argument_size(context, arguments[1])));
}

PARTWISE(rep_row_vector, 1) {
    return repeated(context, as_reals(arguments[0]), shape_row_vector(argument_size(context, arguments[1])));
}

PARTWISE(rep_matrix, 1) {
    Value x = as_reals(arguments[0]);
    int times = argument_size(context, arguments[1]), size = (int)value_size(x);
    if (count == 3)
        return repeated(context, x, shape_matrix(times, argument_size(context, arguments[2])));
    if (value_shape(x).form == FORM_VECTOR)
        return repeated(context, x, shape_matrix(size, times));
    return container_grid(context, x, shape_matrix(times, size), (Grid){0, times, 0, size, 1});
}

PARTWISE(rep_array, 1) {
    Shape element = value_shape(arguments[0]), shape = {element.form, element.array_rank + count - 1, {0}};
    if (shape_rank(&shape) > RANK_MAX)
        context_fail(context, "the result would have more than %d dimensions", RANK_MAX);
    for (int k = 0; k < shape_rank(&shape); k++)
        shape.sizes[k] = k < count - 1 ? argument_size(context, arguments[k + 1]) : element.sizes[k - count + 1];
    return repeated(context, arguments[0], shape);
}

static int size_sum(Context *context, int a, int b) {
    if (a > INT_MAX - b)
        context_fail(context, "the result would have more than %d elements", INT_MAX);
    return a + b;
}

PARTWISE(append_col, 2) {
    Value a = arguments[0], b = arguments[1];
    if (rows_of(a) != rows_of(b))
        fail_mismatch(context, a, b);
    int columns = size_sum(context, columns_of(a), columns_of(b));
    Form left = value_shape(a).form, right = value_shape(b).form;
    bool matrix = left == FORM_VECTOR || left == FORM_MATRIX || right == FORM_MATRIX;
    Shape shape = matrix ? shape_matrix(rows_of(a), columns) : shape_row_vector(columns);
    return as_reals(value_join(context, shape, arguments, 2));
}

PARTWISE(append_row, 2) {
    Value a = arguments[0], b = arguments[1];
    if (columns_of(a) != columns_of(b))
        fail_mismatch(context, a, b);
    size_t above = rows_of(a), below = rows_of(b), columns = columns_of(a);
    int rows = size_sum(context, (int)above, (int)below);
    Form top = value_shape(a).form, bottom = value_shape(b).form;
    bool matrix = top == FORM_ROW_VECTOR || top == FORM_MATRIX || bottom == FORM_MATRIX;
    Shape shape = matrix ? shape_matrix(rows, (int)columns) : shape_vector(rows);
    Value joined = as_reals(value_join(context, shape, arguments, 2));
    if (columns <= 1)
        return joined;
    uint32_t *positions = arena_take(context->scratch, value_size(joined), sizeof *positions), *next = positions;
    for (size_t j = 0; j < columns; j++)
        for (size_t i = 0; i < above + below; i++)
            *next++ = (uint32_t)(i < above ? j * above + i : above * columns + j * below + i - above);
    return value_take(context, joined, shape, positions);
}

PARTWISE(append_array, 2) {
    Shape shape = value_shape(arguments[0]), second = value_shape(arguments[1]);
    int first_length = shape.sizes[0];
    if (first_length == 0)
        shape = second;
    shape.sizes[0] = second.sizes[0];
    if (second.sizes[0] > 0 && !shape_same_sizes(&shape, &second))
        fail_mismatch(context, arguments[0], arguments[1]);
    shape.sizes[0] = size_sum(context, first_length, second.sizes[0]);
    Value joined = value_join(context, shape, arguments, 2);
    joined.integer = arguments[0].integer && arguments[1].integer;
    return joined;
}

const Native arrange_natives[] = {
    {"rows", count_rows},
    {"cols", count_columns},
    {"num_elements", num_elements},
    {"size", count_outermost},
    {"dims", dims},
    {"transpose", transpose_parts},
    {"to_vector", to_vector_parts},
    {"to_row_vector", to_row_vector_parts},
    {"to_array_1d", to_array_1d_parts},
    {"to_array_2d", to_array_2d_parts},
    {"to_matrix", to_matrix_parts},
    {"to_columns", to_columns},
    {"from_columns", from_columns},
    {"rep_vector", rep_vector_parts},
    {"rep_row_vector", rep_row_vector_parts},
    {"rep_matrix", rep_matrix_parts},
    {"rep_array", rep_array_parts},
    {"append_col", append_col_parts},
    {"append_row", append_row_parts},
    {"append_array", append_array_parts},
    {0},
};
