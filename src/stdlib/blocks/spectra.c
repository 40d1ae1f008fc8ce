/* Eigenvalues, singular values and the matrix exponential as blocks, computed one lane at a time. */
#include "stdlib/blocks/dense.h"

#include <math.h>

/* LAPACK's signs can flip between neighbouring matrices. This one flips only where a first element passes zero. */
static double leading_sign(size_t n, const double *unit_vector) {
    for (size_t i = 0; i < n; i++)
        if (fabs(unit_vector[i]) > 1e-10)
            return unit_vector[i] > 0 ? 1 : -1;
    return 1;
}

static bool eigen_lane(const Operation *p, double *const *operands, double *result, double *work) {
    size_t n = p->rows;
    if (!linalg_eigen(n, operands[0], result + n * n, work))
        return false;
    for (size_t j = 0; j < n; j++) {
        double sign = leading_sign(n, operands[0] + j * n);
        for (size_t i = 0; i < n; i++)
            result[j * n + i] = sign * operands[0][j * n + i];
    }
    return true;
}

/* Element (i, j) is m(i, j) / (values[j] - values[i]), or diagonal[i] where i is j. Equal values do no harm where
 * m is zero, as it is when only the values are used. */
static Dense over_gaps(Graph *graph, Dense m, Real values, Real diagonal) {
    int n = m.rows;
    Real on_diagonal = dense_pattern(graph, n, 0, 1, 0).values;
    Dense gaps = dense_binary(graph, OP_SUBTRACT, dense_grid(graph, values, 0, n, 0, n, 1),
                              dense_grid(graph, values, 0, n, 1, n, 0));
    Real inverses = graph_divide(graph, real_number(1), graph_add(graph, gaps.values, on_diagonal));
    Real chosen = graph_select(graph, on_diagonal, dense_grid(graph, diagonal, 0, n, 1, n, 0).values,
                               graph_binary(graph, OP_MULTIPLY_OR_ZERO, m.values, inverses));
    return (Dense){chosen, n, n};
}

/* Giles (2008), section 3.1. */
static Real eigen_adjoint(Graph *graph, const Node *node, Real seed, int operand) {
    (void)operand;
    int n = ((const Operation *)node->payload)->rows;
    size_t square = (size_t)n * n;
    Dense v = dense_part(graph, real_of(node), 0, n, n);
    Dense turn = dense_product(graph, TRANSPOSED, v, AS_IS, dense_part(graph, seed, 0, n, n));
    Dense core =
        over_gaps(graph, turn, graph_slice(graph, real_of(node), square, n), graph_slice(graph, seed, square, n));
    return dense_product(graph, AS_IS, dense_product(graph, AS_IS, v, AS_IS, core), TRANSPOSED, v).values;
}

Operation operation_eigen(int n) {
    size_t square = (size_t)n * n;
    return operation_by_lane("eigen", eigen_adjoint,
                             (Operation){.count = square + n,
                                         .rows = n,
                                         .run_lane = eigen_lane,
                                         .operand_counts = {square},
                                         .work_count = linalg_work_size(n, n)});
}

static bool svd_lane(const Operation *p, double *const *operands, double *result, double *work) {
    size_t rows = p->rows, columns = p->columns, k = p->inner;
    double *u = result, *values = u + rows * k, *v = values + k, *vt = work;
    if (!linalg_svd(rows, columns, operands[0], values, u, vt, vt + k * columns))
        return false;
    for (size_t j = 0; j < k; j++) {
        double sign = leading_sign(rows, u + j * rows);
        for (size_t i = 0; i < rows; i++)
            u[j * rows + i] *= sign;
        for (size_t i = 0; i < columns; i++)
            v[j * columns + i] = sign * vt[i * k + j];
    }
    return true;
}

/* The part of a factor's adjoint that leaves the span of the factor, with each column over its singular value. */
static Dense outside_span(Graph *graph, Dense factor, Dense adjoint, Dense turn, Real values) {
    Dense rest = dense_binary(graph, OP_SUBTRACT, adjoint, dense_product(graph, AS_IS, factor, AS_IS, turn));
    Real inverses = graph_divide(graph, real_number(1), values);
    return dense_binary(graph, OP_MULTIPLY_OR_ZERO, rest,
                        dense_grid(graph, inverses, 0, factor.rows, 0, factor.columns, 1));
}

/* Townsend (2016), "Differentiating the singular value decomposition". */
static Real svd_adjoint(Graph *graph, const Node *node, Real seed, int operand) {
    (void)operand;
    const Operation *p = node->payload;
    int k = p->inner;
    size_t at_values = (size_t)p->rows * k, at_v = at_values + k;
    Dense u = dense_part(graph, real_of(node), 0, p->rows, k), du = dense_part(graph, seed, 0, p->rows, k);
    Dense v = dense_part(graph, real_of(node), at_v, p->columns, k), dv = dense_part(graph, seed, at_v, p->columns, k);
    Real values = graph_slice(graph, real_of(node), at_values, k);
    Dense u_turn = dense_product(graph, TRANSPOSED, u, AS_IS, du);
    Dense v_turn = dense_product(graph, TRANSPOSED, v, AS_IS, dv);
    Dense u_skew = dense_binary(graph, OP_SUBTRACT, u_turn, dense_transpose(graph, u_turn));
    Dense v_skew = dense_binary(graph, OP_SUBTRACT, v_turn, dense_transpose(graph, v_turn));
    Dense skew =
        dense_binary(graph, OP_ADD, dense_binary(graph, OP_MULTIPLY, u_skew, dense_grid(graph, values, 0, k, 0, k, 1)),
                     dense_binary(graph, OP_MULTIPLY, v_skew, dense_grid(graph, values, 0, k, 1, k, 0)));
    Dense core = over_gaps(graph, skew, graph_unary(graph, OP_SQUARE, values), graph_slice(graph, seed, at_values, k));
    Dense left = dense_product(graph, AS_IS, u, AS_IS, core);
    if (p->rows > k)
        left = dense_binary(graph, OP_ADD, left, outside_span(graph, u, du, u_turn, values));
    Real whole = dense_product(graph, AS_IS, left, TRANSPOSED, v).values;
    if (p->columns == k)
        return whole;
    Dense right = outside_span(graph, v, dv, v_turn, values);
    return graph_add(graph, whole, dense_product(graph, AS_IS, u, TRANSPOSED, right).values);
}

Operation operation_svd(int rows, int columns) {
    size_t k = rows < columns ? rows : columns;
    return operation_by_lane("svd", svd_adjoint,
                             (Operation){.count = k * ((size_t)rows + 1 + columns),
                                         .rows = rows,
                                         .columns = columns,
                                         .inner = (int)k,
                                         .run_lane = svd_lane,
                                         .operand_counts = {(size_t)rows * columns},
                                         .work_count = k * columns + linalg_work_size(rows, columns)});
}

static double largest_column_sum(size_t n, const double *a) {
    double largest = 0;
    for (size_t j = 0; j < n; j++) {
        double sum = 0;
        for (size_t i = 0; i < n; i++)
            sum += fabs(a[j * n + i]);
        if (sum > largest || isnan(sum))
            largest = sum;
    }
    return largest;
}

/* The diagonal Pade approximant of an odd degree. The work space is four matrices and a vector. */
static bool pade(size_t n, int degree, const double *a, double *result, double *work) {
    size_t count = n * n;
    double *square = work, *power = square + count, *even = power + count, *odd = even + count;
    linalg_multiply(AS_IS, AS_IS, n, n, n, 1, a, a, 0, square);
    memset(power, 0, 3 * count * sizeof *power);
    for (size_t i = 0; i < n; i++)
        power[i * n + i] = 1;
    double weight = 1;
    for (int k = 0; k < degree; k += 2) {
        if (k > 0) {
            linalg_multiply(AS_IS, AS_IS, n, n, n, 1, power, square, 0, result);
            memcpy(power, result, count * sizeof *power);
        }
        double next = weight * (degree - k) / ((k + 1) * (2 * degree - k));
        for (size_t i = 0; i < count; i++)
            even[i] += weight * power[i], odd[i] += next * power[i];
        weight = next * (degree - k - 1) / ((k + 2) * (2 * degree - k - 1));
    }
    linalg_multiply(AS_IS, AS_IS, n, n, n, 1, a, odd, 0, power);
    for (size_t i = 0; i < count; i++)
        result[i] = even[i] + power[i], even[i] -= power[i];
    int *pivots = (int *)(odd + count);
    if (!linalg_lu(n, even, pivots))
        return false;
    linalg_lu_solve(AS_IS, n, n, even, pivots, result);
    return true;
}

/* Scaling and squaring, with the norms up to which each degree is exact in doubles (Higham 2005). */
static bool exponential_lane(const Operation *p, double *const *operands, double *result, double *work) {
    size_t n = p->rows;
    double *a = operands[0], norm = largest_column_sum(n, a);
    if (!isfinite(norm))
        return false;
    int degree = norm < 0.25 ? 5 : norm < 0.95 ? 7 : norm < 2.09 ? 9 : 13;
    int squarings = norm < 5.37 ? 0 : ilogb(norm / 5.37) + 1;
    for (size_t i = 0; squarings > 0 && i < p->count; i++)
        a[i] = ldexp(a[i], -squarings);
    if (!pade(n, degree, a, result, work))
        return false;
    for (int k = 0; k < squarings; k++) {
        linalg_multiply(AS_IS, AS_IS, n, n, n, 1, result, result, 0, work);
        memcpy(result, work, p->count * sizeof *result);
    }
    return true;
}

/* The upper right quarter of the exponential of [a' g; 0 a'] (Mathias 1996). It is linear in g, which is scaled so
 * that its size cannot add squarings. */
static Real exponential_adjoint(Graph *graph, const Node *node, Real seed, int operand) {
    (void)operand;
    size_t n = ((const Operation *)node->payload)->rows, count = n * n;
    Real size = graph_add(graph, graph_sum(graph, graph_unary(graph, OP_ABS, seed)), real_number(1e-300));
    Real scale = graph_unary(graph, OP_DETACH, size);
    Real pieces[] = {node->operands[0], graph_divide(graph, seed, scale), real_number(0)};
    double *index = arena_take(graph->arena, 4 * count, sizeof *index);
    for (size_t j = 0; j < n; j++)
        for (size_t i = 0; i < n; i++) {
            double *left = index + 2 * n * j + i, *right = left + 2 * count;
            left[0] = right[n] = (double)(i * n + j);
            right[0] = (double)(count + j * n + i);
            left[n] = (double)(2 * count);
        }
    Real doubled = graph_gather(graph, graph_pack(graph, pieces, 3), graph_data(graph, index, 4 * count));
    Real whole = operation_node(graph, operation_exponential(2 * (int)n), &doubled, 1);
    return graph_multiply(graph, scale, dense_grid(graph, whole, 2 * count, (int)n, 1, (int)n, 2 * n).values);
}

Operation operation_exponential(int n) {
    size_t count = (size_t)n * n;
    return operation_by_lane("matrix exponential", exponential_adjoint,
                             (Operation){.count = count,
                                         .rows = n,
                                         .run_lane = exponential_lane,
                                         .operand_counts = {count},
                                         .work_count = 4 * count + n});
}
