/* Products of vectors and matrices, each in the form that the engine runs best. */
#include "stdlib/containers/containers.h"

/* Up to this many multiplications, a product is made of scalars, so that loops around it can be rolled. */
enum { SMALL_PRODUCT = 128 };

/* One factor of a sum of products. In a traced container, a plain zero is structure, as in a triangle: its terms are
 * left out. */
typedef struct {
    const Real *cells;
    size_t step;
    bool traced;
} Factor;

static Real sum_of_products(Graph *graph, Factor a, Factor b, size_t count) {
    Real total = real_number(0);
    for (size_t k = 0; k < count; k++) {
        Real x = a.cells[k * a.step], y = b.cells[k * b.step];
        if (!(a.traced && real_is(x, 0)) && !(b.traced && real_is(y, 0)))
            total = graph_add(graph, total, graph_multiply(graph, x, y));
    }
    return total;
}

static bool is_large_column(Value x) {
    return value_is_traced_column(x) && is_large_traced(x);
}

Real container_dot(Context *context, Value a, Value b) {
    if (is_large_column(a) || is_large_column(b))
        return graph_sum(context->graph,
                         graph_multiply(context->graph, value_column(context, a), value_column(context, b)));
    return sum_of_products(context->graph, (Factor){value_cells(context, a), 1, false},
                           (Factor){value_cells(context, b), 1, false}, value_size(a));
}

static Value small_product(Context *context, Value a, Value b, Shape shape) {
    size_t rows = rows_of(a), inner = columns_of(a), columns = columns_of(b);
    const Real *left = value_cells(context, a), *right = value_cells(context, b);
    bool a_traced = !value_is_plain(a), b_traced = !value_is_plain(b);
    Real *cells = cells_new(context, shape_count(context, &shape));
    for (size_t j = 0; j < columns; j++)
        for (size_t i = 0; i < rows; i++)
            cells[j * rows + i] = sum_of_products(context->graph, (Factor){left + i, rows, a_traced},
                                                  (Factor){right + j * inner, 1, b_traced}, inner);
    return value_from_cells(context, shape, false, cells);
}

static Real data_by_rows(Context *context, Value matrix) {
    size_t rows = rows_of(matrix), columns = columns_of(matrix);
    if (rows == 1 || columns == 1 || context_is_batched(context))
        return value_column(context, matrix); /* which leaves a batch */
    if (matrix.tensor->by_rows)
        return graph_lasting_data(context->graph, matrix.tensor->by_rows, rows * columns);
    const Real *cells = value_cells(context, matrix);
    Draft draft = graph_start_data(context->graph, rows * columns);
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < columns; j++)
            draft.values[i * columns + j] = cells[j * rows + i].number;
    return graph_finish_data(context->graph, draft);
}

/* Data, stored by rows, times each of the vectors that lie end to end in a traced value. */
static Value data_product(Context *context, Real matrix, Value vectors, size_t inner, Shape shape) {
    size_t count = value_size(vectors) / inner;
    Real *pieces = cells_new(context, count);
    for (size_t j = 0; j < count; j++) {
        Value vector = value_slice(context, vectors, shape_vector((int)inner), j * inner);
        pieces[j] = graph_matvec(context->graph, matrix, value_column(context, vector));
    }
    return value_from_column(context, shape, false, graph_pack(context->graph, pieces, count));
}

Value container_multiply(Context *context, Value a, Value b) {
    Form left = argument_shape(context, a).form, right = argument_shape(context, b).form;
    if (a.kind == VALUE_SCALAR || b.kind == VALUE_SCALAR)
        return value_binary(context, OP_MULTIPLY, a, b);
    int rows = rows_of(a), inner = columns_of(a), columns = columns_of(b);
    if (inner != rows_of(b))
        fail_mismatch(context, a, b);
    if (left == FORM_ROW_VECTOR && right == FORM_VECTOR)
        return value_real(container_dot(context, a, b));
    Shape shape = left == FORM_ROW_VECTOR ? shape_row_vector(columns)
                  : right == FORM_VECTOR  ? shape_vector(rows)
                                          : shape_matrix(rows, columns);
    size_t count = shape_count(context, &shape);
    if (count == 0 || inner == 0)
        return container_filled(context, shape, value_real(real_number(0)));
    bool a_plain = value_is_plain(a), b_plain = value_is_plain(b), small = count * inner <= SMALL_PRODUCT;
    if (a_plain && !b_plain && (!small || rows > SMALL_TENSOR) && columns <= SMALL_TENSOR)
        return data_product(context, data_by_rows(context, a), b, inner, shape);
    if (b_plain && !a_plain && (!small || columns > SMALL_TENSOR) && rows == 1)
        return data_product(context, value_column(context, b), a, inner, shape);
    if (small && !(a_plain && b_plain))
        return small_product(context, a, b, shape);
    return container_operate(context, operation_product(AS_IS, AS_IS, rows, columns, inner), shape, (Value[]){a, b}, 2);
}

NATIVE(multiply) {
    return container_multiply(context, arguments[0], arguments[1]);
}

NATIVE(dot_product) {
    argument_shape(context, arguments[0]), argument_shape(context, arguments[1]);
    if (value_size(arguments[0]) != value_size(arguments[1]))
        fail_mismatch(context, arguments[0], arguments[1]);
    return value_real(container_dot(context, arguments[0], arguments[1]));
}

/* The library also gives it matrices. */
NATIVE(dot_self) {
    argument_shape(context, arguments[0]);
    return value_real(value_sum(context, value_unary(context, OP_SQUARE, as_reals(arguments[0]))));
}

/* x' x or x x', made exactly symmetric. */
static Value gram(Context *context, Value x, Transpose first) {
    int n = first == AS_IS ? rows_of(x) : columns_of(x), inner = first == AS_IS ? columns_of(x) : rows_of(x);
    Shape shape = shape_matrix(n, n);
    Value product;
    if (shape_count(context, &shape) * inner <= SMALL_PRODUCT) {
        Value turned = container_transpose(context, x);
        product = first == AS_IS ? container_multiply(context, x, turned) : container_multiply(context, turned, x);
    } else {
        Operation operation = operation_product(first, first == AS_IS ? TRANSPOSED : AS_IS, n, n, inner);
        product = container_operate(context, operation, shape, (Value[]){x, x}, 2);
    }
    return is_large_column(product) ? product : context->call_named(context, "symmetrize_from_lower_tri", &product, 1);
}

NATIVE(crossprod) {
    return gram(context, arguments[0], TRANSPOSED);
}

NATIVE(tcrossprod) {
    return gram(context, arguments[0], AS_IS);
}

const Native product_natives[] = {
    {"multiply", multiply},   {"dot_product", dot_product}, {"dot_self", dot_self},
    {"crossprod", crossprod}, {"tcrossprod", tcrossprod},   {0},
};
