/* Natives whose work is one block or one call of LAPACK, with the result cut into its parts. */
#include "stdlib/containers/containers.h"

#include <limits.h>
#include <math.h>

/* A tuple of the given shapes, from a block that gives them end to end. */
static Value operate_into(Context *context, Operation operation, const Value *operands, int count, const Shape *shapes,
                          int parts) {
    if (operation.count > INT_MAX)
        context_fail(context, "the result would have more than %d elements", INT_MAX);
    Shape flat = shape_vector((int)operation.count);
    Value whole = container_operate(context, operation, flat, operands, count), fields[3];
    size_t first = 0;
    for (int k = 0; k < parts; k++) {
        size_t size = shape_count(context, &shapes[k]);
        fields[k] = container_grid(context, whole, shapes[k], (Grid){first, size, 1, 1, 0});
        first += size;
    }
    return value_tuple(context, fields, parts);
}

static void check_finite(Context *context, Value x) {
    const Real *cells = value_is_plain(x) ? value_cells(context, x) : NULL;
    for (size_t i = 0; cells && i < value_size(x); i++)
        if (!isfinite(cells[i].number))
            context_fail(context, "element [%zu, %zu] of the matrix is %g, but must be finite", i % rows_of(x) + 1,
                         i / rows_of(x) + 1, cells[i].number);
}

NATIVE(eigendecompose_sym) {
    Value x = arguments[0];
    int n = argument_order(context, x);
    check_finite(context, x);
    context->call_named(context, "require_symmetric", &x, 1);
    return operate_into(context, operation_eigen(n), &x, 1, (Shape[]){shape_matrix(n, n), shape_vector(n)}, 2);
}

NATIVE(svd) {
    Value x = arguments[0];
    argument_shape(context, x);
    check_finite(context, x);
    int rows = rows_of(x), columns = columns_of(x), k = rows < columns ? rows : columns;
    Shape shapes[] = {shape_matrix(rows, k), shape_vector(k), shape_matrix(columns, k)};
    return operate_into(context, operation_svd(rows, columns), &x, 1, shapes, 3);
}

NATIVE(matrix_exp) {
    int n = argument_order(context, arguments[0]);
    return container_operate(context, operation_exponential(n), shape_matrix(n, n), arguments, 1);
}

/* Of a matrix of data: as many columns of Q as the second argument asks for, and the rows of R that are not zero.
 * The diagonal of R has either sign. */
NATIVE(reflect_data) {
    Value x = arguments[0];
    int rows = rows_of(x), columns = columns_of(x), k = rows < columns ? rows : columns;
    Shape q_shape = shape_matrix(rows, argument_int(context, arguments[1])), r_shape = shape_matrix(k, columns);
    size_t q_count = shape_count(context, &q_shape);
    double *a = arena_copy(context->scratch, value_cells(context, x), value_size(x), sizeof *a);
    Real *q = cells_new(context, q_count), *r = cells_new(context, shape_count(context, &r_shape));
    linalg_qr(rows, columns, a, (double *)r, q_count > 0 ? (double *)q : NULL, q_shape.sizes[1],
              arena_take(context->scratch, linalg_work_size(rows, columns), sizeof(double)));
    Value fields[] = {value_from_cells(context, q_shape, false, q), value_from_cells(context, r_shape, false, r)};
    return value_tuple(context, fields, 2);
}

/* Of likelihoods, transitions and a first distribution: the filtered distributions and the predictive likelihoods. */
NATIVE(hmm_filter) {
    int states = rows_of(arguments[0]), steps = columns_of(arguments[0]);
    Shape shapes[] = {shape_matrix(states, steps), shape_vector(steps)};
    return operate_into(context, operation_filter(states, steps), arguments, 3, shapes, 2);
}

/* The derivative of the log marginal likelihood with respect to each likelihood. */
NATIVE(hmm_slopes) {
    int states = rows_of(arguments[0]), steps = columns_of(arguments[0]);
    const Value *filter = hmm_filter(context, arguments, count).parts->items;
    Value seed[] = {container_filled(context, value_shape(filter[0]), value_real(real_number(0))),
                    value_binary(context, OP_DIVIDE, value_real(real_number(1)), filter[1])};
    Shape both = shape_matrix(states + 1, steps), shape = shape_matrix(states, steps);
    Value operands[] = {arguments[0], arguments[1], arguments[2], value_join(context, both, filter, 2),
                        value_join(context, both, seed, 2)};
    return operate_into(context, operation_filter_adjoint(states, steps), operands, 5, &shape, 1).parts->items[0];
}

NATIVE(hypergeometric_series) {
    int p = (int)value_size(arguments[0]), q = (int)value_size(arguments[1]);
    Value all = value_join(context, shape_vector(p + q + 1), arguments, 3);
    return container_operate(context, operation_hypergeometric(p, q), (Shape){0}, &all, 1);
}

const Native decompose_natives[] = {
    {"hypergeometric_series", hypergeometric_series},
    {"eigendecompose_sym", eigendecompose_sym},
    {"svd", svd},
    {"matrix_exp", matrix_exp},
    {"reflect_data", reflect_data},
    {"hmm_filter", hmm_filter},
    {"hmm_slopes", hmm_slopes},
    {0},
};
