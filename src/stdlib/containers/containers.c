#include "stdlib/containers/containers.h"

enum { ARGUMENTS_MAX = 5 };

static Value part_of(Context *context, Value x, int part) {
    if (x.kind == VALUE_COMPLEX)
        return x.parts->items[part];
    return part == 0 ? as_reals(x) : container_filled(context, value_shape(x), value_real(real_number(0)));
}

Value each_part(Context *context, NativeCall call, int containers, const Value *arguments, int count) {
    bool complex = false;
    for (int k = 0; k < containers; k++)
        complex |= arguments[k].kind == VALUE_COMPLEX;
    if (!complex)
        return call(context, arguments, count);
    Value results[2], split[ARGUMENTS_MAX];
    for (int part = 0; part < 2; part++) {
        for (int k = 0; k < count; k++)
            split[k] = k < containers ? part_of(context, arguments[k], part) : arguments[k];
        results[part] = call(context, split, count);
    }
    return value_complex(context, results[0], results[1]);
}

int argument_int(Context *context, Value x) {
    return (int)context->number(context, x.real);
}

int argument_size(Context *context, Value x) {
    int size = argument_int(context, x);
    if (size < 0)
        context_fail(context, "a size is %d, but must not be negative", size);
    return size;
}

Shape argument_shape(Context *context, Value x) {
    if (x.kind == VALUE_COMPLEX)
        context_fail(context, "complex arguments are not supported");
    return value_shape(x);
}

int argument_order(Context *context, Value square_matrix) {
    Shape shape = argument_shape(context, square_matrix);
    if (shape_rows(&shape) != shape_columns(&shape))
        context_fail(context, "the matrix must be square, but it is %s", shape_text(context, &shape));
    return shape_rows(&shape);
}

void fail_mismatch(Context *context, Value a, Value b) {
    Shape first = value_shape(a), second = value_shape(b);
    context_fail(context, "the sizes of %s and %s do not match", shape_text(context, &first),
                 shape_text(context, &second));
}

Value container_grid(Context *context, Value x, Shape shape, Grid grid) {
    size_t count = shape_count(context, &shape);
    if (count == 0)
        return value_from_cells(context, shape, x.integer, cells_new(context, 0));
    if ((grid.rows == 1 || grid.down == 1) && (grid.columns == 1 || grid.across == (ptrdiff_t)grid.rows))
        return count == value_size(x) ? value_reshape(context, x, shape) : value_slice(context, x, shape, grid.first);
    uint32_t *positions = arena_take(context->scratch, count, sizeof *positions), *next = positions;
    for (size_t j = 0; j < grid.columns; j++)
        for (size_t i = 0; i < grid.rows; i++)
            *next++ = (uint32_t)(grid.first + i * grid.down + j * grid.across);
    return value_take(context, x, shape, positions);
}

Value container_filled(Context *context, Shape shape, Value scalar) {
    size_t count = shape_count(context, &shape);
    if (count > SMALL_TENSOR)
        return value_from_column(context, shape, scalar.integer, scalar.real);
    Real *cells = cells_new(context, count);
    for (size_t i = 0; i < count; i++)
        cells[i] = scalar.real;
    return value_from_cells(context, shape, scalar.integer, cells);
}

Value container_transpose(Context *context, Value x) {
    int rows = rows_of(x), columns = columns_of(x);
    Form form = value_shape(x).form;
    Shape shape = form == FORM_VECTOR       ? shape_row_vector(rows)
                  : form == FORM_ROW_VECTOR ? shape_vector(columns)
                                            : shape_matrix(columns, rows);
    if (rows == 1 || columns == 1)
        return value_reshape(context, x, shape);
    return container_grid(context, x, shape, (Grid){0, columns, rows, rows, 1});
}

Value container_operate(Context *context, Operation operation, Shape shape, const Value *operands, int count) {
    if (shape_count(context, &shape) == 0)
        return value_from_cells(context, shape, false, cells_new(context, 0));
    bool plain = true;
    for (int k = 0; k < count; k++)
        plain &= value_is_plain(operands[k]);
    if (!plain) {
        Real columns[ARGUMENTS_MAX];
        for (int k = 0; k < count; k++)
            columns[k] = value_column(context, operands[k]);
        return value_from_column(context, shape, false, operation_node(context->graph, operation, columns, count));
    }
    /* The graph would fold this too, but would keep every operand and result for good. */
    const double *numbers[ARGUMENTS_MAX];
    for (int k = 0; k < count; k++)
        numbers[k] = &value_cells(context, operands[k])->number;
    Real *cells = cells_new(context, operation.count);
    void *workspace = operation.block.prepare ? operation.block.prepare(&operation.block, 1, context->scratch) : NULL;
    operation.block.run(&operation.block, numbers, &cells->number, 1, workspace);
    return value_from_cells(context, shape, false, cells);
}
