/* Decompositions of complex matrices, without derivatives; complex_matrices.stan adds those. */
#include <math.h>

#include "stdlib/containers/containers.h"

static void swap(double *a, double *b, size_t count) {
    for (size_t i = 0; i < count; i++) {
        double kept = a[i];
        a[i] = b[i];
        b[i] = kept;
    }
}

/* By modulus. Rounding must not decide between conjugates, so the upper one of those comes first. */
static bool comes_before(const double *a, const double *b) {
    double first = hypot(a[0], a[1]), second = hypot(b[0], b[1]), tie = 1e-10 * second;
    if (fabs(first - second) > tie)
        return first < second;
    return fabs(a[1] - b[1]) > tie ? a[1] > b[1] : a[0] < b[0];
}

static void sort_eigenvalues(size_t n, double *vectors, double *values) {
    for (size_t j = 0; j < n; j++) {
        size_t least = j;
        for (size_t k = j + 1; k < n; k++)
            least = comes_before(values + 2 * k, values + 2 * least) ? k : least;
        swap(values + 2 * j, values + 2 * least, 2);
        swap(vectors + 2 * n * j, vectors + 2 * n * least, 2 * n);
    }
}

/* The result has the real parts of the left factor, the values and the right factor; then their imaginary parts. */
static bool factor_lane(const Operation *operation, double *const *operands, double *result, double *work) {
    size_t rows = (size_t)operation->rows, columns = (size_t)operation->columns, k = (size_t)operation->inner;
    double *a = work, *left = a + 2 * rows * columns, *values = left + 2 * rows * k, *right = values + 2 * k;
    for (size_t i = 0; i < 2 * rows * columns; i++)
        a[i] = operands[i % 2][i / 2];
    if (!linalg_complex_factors((ComplexFactors)operation->flags, rows, columns, a, left, values, right,
                                left + operation->count))
        return false;
    if (operation->flags == COMPLEX_EIGEN)
        sort_eigenvalues(k, left, values);
    for (size_t i = 0; i < operation->count; i++)
        result[i % 2 * operation->count / 2 + i / 2] = left[i];
    return true;
}

/* A tuple of the left factor, the values and the right factor; see linalg_complex_factors. */
static Value factor(Context *context, Value a, ComplexFactors kind) {
    int rows = kind == COMPLEX_SVD ? rows_of(a) : argument_order(context, a.parts->items[0]), columns = columns_of(a);
    int k = rows < columns ? rows : columns;
    Shape shapes[] = {shape_matrix(rows, k), shape_vector(k), shape_matrix(k, columns)};
    Shape flat = shape_matrix(2 * k, rows + 1 + columns);
    size_t count = shape_count(context, &flat), size = value_size(a);
    Operation operation = {.count = count,
                           .rows = rows,
                           .columns = columns,
                           .inner = k,
                           .flags = kind,
                           .run_lane = factor_lane,
                           .operand_counts = {size, size},
                           .work_count = 2 * size + count + 2 * linalg_work_size(rows, columns)};
    Value all =
        container_operate(context, operation_by_lane("complex factors", NULL, operation), flat, a.parts->items, 2);
    if (count && value_is_plain(a) && isnan(value_at(context, all, 0).number))
        context_fail(context, "the matrix must be finite");
    Value fields[3];
    for (size_t i = 0, first = 0; i < 3; first += shape_count(context, &shapes[i++]))
        fields[i] = value_complex(context, value_slice(context, all, shapes[i], first),
                                  value_slice(context, all, shapes[i], count / 2 + first));
    return value_tuple(context, fields, 3);
}

#define KINDS(X) X(eigen, EIGEN) X(hermitian, HERMITIAN) X(schur, SCHUR) X(svd, SVD)

#define X(name, kind)                                                                                                  \
    NATIVE(name) {                                                                                                     \
        return factor(context, arguments[0], COMPLEX_##kind);                                                          \
    }
KINDS(X)
#undef X

#define ENTRY(name, kind) {"complex_raw_" #name, name},
const Native complex_factor_natives[] = {KINDS(ENTRY){0}};
