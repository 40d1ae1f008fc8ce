/* Parts of containers: runs, blocks, diagonals and triangles. */
#include "stdlib/containers/containers.h"

/* Checks a run of `length` items that starts at `first` (from 1). */
static void check_run(Context *context, const char *items, long first, int length, int size) {
    if (length < 0)
        context_fail(context, "the number of %ss is %d, but must not be negative", items, length);
    if (length > size)
        context_fail(context, "%d %ss were asked for, but there are only %d", length, items, size);
    if (length == 1 && (first < 1 || first > size))
        context_fail(context, "%s %ld was asked for, but must be from 1 to %d", items, first, size);
    if (length > 1 && (first < 1 || first + length - 1 > size))
        context_fail(context, "%ss %ld to %ld were asked for, but must be from 1 to %d", items, first,
                     first + length - 1, size);
}

static int length_of(Value x) {
    return value_shape(x).sizes[0];
}

static size_t element_size(Value x) {
    return length_of(x) > 0 ? value_size(x) / length_of(x) : 0;
}

static Value run_of(Context *context, Value x, long first, int length) {
    check_run(context, "element", first, length, length_of(x));
    Shape shape = value_shape(x);
    shape.sizes[0] = length;
    size_t size = element_size(x);
    return container_grid(context, x, shape, (Grid){(first - 1) * size, length * size, 1, 1, 0});
}

PARTWISE(head, 1) {
    return run_of(context, arguments[0], 1, argument_int(context, arguments[1]));
}

PARTWISE(tail, 1) {
    int length = argument_int(context, arguments[1]);
    return run_of(context, arguments[0], 1L + length_of(arguments[0]) - length, length);
}

PARTWISE(segment, 1) {
    return run_of(context, arguments[0], argument_int(context, arguments[1]), argument_int(context, arguments[2]));
}

PARTWISE(reverse, 1) {
    Value x = arguments[0];
    size_t size = element_size(x);
    return container_grid(context, x, value_shape(x),
                          (Grid){value_size(x) - size, size, 1, length_of(x), -(ptrdiff_t)size});
}

static Value block_of(Context *context, Value x, Shape shape, Value row, Value column) {
    long i = argument_int(context, row), j = argument_int(context, column);
    int rows = shape_rows(&shape), columns = shape_columns(&shape);
    check_run(context, "row", i, rows, rows_of(x));
    check_run(context, "column", j, columns, columns_of(x));
    return container_grid(context, x, shape, (Grid){(j - 1) * rows_of(x) + i - 1, rows, 1, columns, rows_of(x)});
}

PARTWISE(block, 1) {
    Shape shape = shape_matrix(argument_int(context, arguments[3]), argument_int(context, arguments[4]));
    return block_of(context, arguments[0], shape, arguments[1], arguments[2]);
}

PARTWISE(sub_col, 1) {
    Shape shape = shape_vector(argument_int(context, arguments[3]));
    return block_of(context, arguments[0], shape, arguments[1], arguments[2]);
}

PARTWISE(sub_row, 1) {
    Shape shape = shape_row_vector(argument_int(context, arguments[3]));
    return block_of(context, arguments[0], shape, arguments[1], arguments[2]);
}

PARTWISE(one_column, 1) {
    return block_of(context, arguments[0], shape_vector(rows_of(arguments[0])), value_count(1), arguments[1]);
}

PARTWISE(one_row, 1) {
    return block_of(context, arguments[0], shape_row_vector(columns_of(arguments[0])), arguments[1], value_count(1));
}

PARTWISE(diagonal, 1) {
    Value x = arguments[0];
    int n = rows_of(x) < columns_of(x) ? rows_of(x) : columns_of(x);
    return container_grid(context, x, shape_vector(n), (Grid){0, n, (ptrdiff_t)rows_of(x) + 1, 1, 0});
}

/* Where element (i, j) of a matrix with these rows comes from, or ZERO. */
typedef ptrdiff_t (*Source)(ptrdiff_t i, ptrdiff_t j, ptrdiff_t rows);
enum { ZERO = -1 };

static Value matrix_from(Context *context, Value x, int rows, int columns, Source source) {
    Shape shape = shape_matrix(rows, columns);
    uint32_t *positions = arena_take(context->scratch, shape_count(context, &shape), sizeof *positions);
    size_t size = value_size(x), filled = 0;
    bool zeros = false;
    for (int j = 0; j < columns; j++)
        for (int i = 0; i < rows; i++) {
            ptrdiff_t position = source(i, j, rows);
            zeros |= position == ZERO;
            positions[filled++] = (uint32_t)(position == ZERO ? size : (size_t)position);
        }
    if (zeros)
        x = value_join(context, shape_vector((int)size + 1), (Value[]){x, value_real(real_number(0))}, 2);
    return as_reals(value_take(context, x, shape, positions));
}

static ptrdiff_t on_diagonal(ptrdiff_t i, ptrdiff_t j, ptrdiff_t rows) {
    (void)rows;
    return i == j ? i : ZERO;
}

static ptrdiff_t in_lower(ptrdiff_t i, ptrdiff_t j, ptrdiff_t rows) {
    return i >= j ? j * rows + i : ZERO;
}

static ptrdiff_t in_mirror(ptrdiff_t i, ptrdiff_t j, ptrdiff_t rows) {
    return i >= j ? j * rows + i : i * rows + j;
}

/* With two more arguments, the rows and columns of a matrix that is not square. */
PARTWISE(diag_matrix, 1) {
    int n = (int)value_size(arguments[0]);
    int rows = count > 1 ? argument_int(context, arguments[1]) : n;
    return matrix_from(context, arguments[0], rows, count > 1 ? argument_int(context, arguments[2]) : n, on_diagonal);
}

NATIVE(lower_triangle) {
    return matrix_from(context, arguments[0], rows_of(arguments[0]), columns_of(arguments[0]), in_lower);
}

PARTWISE(symmetrize_from_lower_tri, 1) {
    int n = argument_order(context, arguments[0]);
    return matrix_from(context, arguments[0], n, n, in_mirror);
}

/* The elements above the diagonal, as a vector. */
NATIVE(above_diagonal) {
    size_t rows = rows_of(arguments[0]), columns = columns_of(arguments[0]);
    uint32_t *positions = arena_take(context->scratch, rows * columns, sizeof *positions);
    int found = 0;
    for (size_t j = 0; j < columns; j++)
        for (size_t i = 0; i < j && i < rows; i++)
            positions[found++] = (uint32_t)(j * rows + i);
    return value_take(context, arguments[0], shape_vector(found), positions);
}

/* A matrix with its diagonal replaced by a vector of that length. */
NATIVE(with_diagonal) {
    size_t size = value_size(arguments[0]), length = value_size(arguments[1]), rows = rows_of(arguments[0]);
    uint32_t *positions = arena_take(context->scratch, size, sizeof *positions);
    for (size_t i = 0; i < size; i++)
        positions[i] = (uint32_t)i;
    for (size_t i = 0; i < length; i++)
        positions[i * rows + i] = (uint32_t)(size + i);
    Value both = value_join(context, shape_vector((int)(size + length)), arguments, 2);
    return value_take(context, both, value_shape(arguments[0]), positions);
}

const Native slice_natives[] = {
    {"head", head_parts},
    {"tail", tail_parts},
    {"segment", segment_parts},
    {"reverse", reverse_parts},
    {"block", block_parts},
    {"sub_col", sub_col_parts},
    {"sub_row", sub_row_parts},
    {"col", one_column_parts},
    {"row", one_row_parts},
    {"diagonal", diagonal_parts},
    {"diag_matrix", diag_matrix_parts},
    {"lower_triangle", lower_triangle},
    {"symmetrize_from_lower_tri", symmetrize_from_lower_tri_parts},
    {"above_diagonal", above_diagonal},
    {"with_diagonal", with_diagonal},
    {0},
};
