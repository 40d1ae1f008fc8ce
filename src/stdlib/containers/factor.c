/* Cholesky factors, linear systems and determinants. Small traced matrices are worked on cell by cell, so that loops
 * around them can be rolled. */
#include "stdlib/containers/containers.h"

#include <math.h>

enum { SMALL_ORDER = 4 };

static bool is_small_traced(const Value *arguments, int count) {
    return rows_of(arguments[0]) <= SMALL_ORDER && value_size(arguments[count - 1]) <= SMALL_TENSOR &&
           !(value_is_plain(arguments[0]) && value_is_plain(arguments[count - 1]));
}

static Real *cells_copy(Context *context, Value x) {
    return arena_copy(context->scratch, value_cells(context, x), value_size(x), sizeof(Real));
}

/* total - a * b, where a plain zero is structure. */
static Real less_product(Graph *graph, Real total, Real a, Real b) {
    return real_is(a, 0) || real_is(b, 0) ? total : graph_subtract(graph, total, graph_multiply(graph, a, b));
}

static bool is_above(Context *context, Real x, double bound) {
    return context->holds(context, graph_binary(context->graph, OP_LESS, real_number(bound), x));
}

static void check_symmetric(Context *context, Value x) {
    Graph *graph = context->graph;
    size_t n = argument_order(context, x);
    Real tolerance = real_number(SYMMETRY_TOLERANCE);
    if (is_large_traced(x)) {
        Value gaps = value_binary(context, OP_GAP, x, container_transpose(context, x));
        Real sizes = graph_unary(graph, OP_ABS, value_column(context, gaps));
        if (!context->holds(context, graph_binary(graph, OP_LESS_EQUAL, sizes, tolerance)))
            context_fail(context, "the matrix is not symmetric");
        return;
    }
    const Real *cells = value_cells(context, x);
    for (size_t j = 0; j < n; j++)
        for (size_t i = j + 1; i < n; i++) {
            Real below = cells[j * n + i], above = cells[i * n + j];
            if (real_same(below, above))
                continue;
            Real size = graph_unary(graph, OP_ABS, graph_subtract(graph, below, above));
            if (!context->holds(context, graph_binary(graph, OP_LESS_EQUAL, size, tolerance)))
                context_fail(context,
                             "the matrix is not symmetric: element [%zu, %zu] is %.12g, but [%zu, %zu] is %.12g", i + 1,
                             j + 1, below.number, j + 1, i + 1, above.number);
        }
}

static Value small_cholesky(Context *context, Value x) {
    Graph *graph = context->graph;
    size_t n = rows_of(x);
    Real *l = cells_copy(context, x);
    for (size_t j = 0; j < n; j++)
        for (size_t i = 0; i < n; i++) {
            Real rest = l[j * n + i];
            for (size_t k = 0; k < j && i >= j; k++)
                rest = less_product(graph, rest, l[k * n + i], l[k * n + j]);
            l[j * n + i] = i < j    ? real_number(0)
                           : i == j ? graph_unary(graph, OP_SQRT, rest)
                                    : graph_divide(graph, rest, l[j * n + j]);
        }
    return value_from_cells(context, value_shape(x), false, l);
}

NATIVE(cholesky_decompose) {
    Value x = arguments[0];
    int n = argument_order(context, x);
    if (!is_large_traced(x)) /* the block makes its own check */
        check_symmetric(context, x);
    Value l = is_small_traced(&x, 1) ? small_cholesky(context, x)
                                     : container_operate(context, operation_cholesky(n), value_shape(x), &x, 1);
    const Real *cells = is_large_traced(l) ? NULL : value_cells(context, l);
    for (size_t i = cells ? 0 : n - 1; i < (size_t)n; i++)
        if (!is_above(context, cells ? cells[i * n + i] : value_at(context, l, i * n + i), 0))
            context_fail(context, "the matrix is not positive definite");
    return l;
}

static int system_order(Context *context, const Value *arguments) {
    int n = argument_order(context, arguments[0]);
    if (rows_of(arguments[1]) != n)
        fail_mismatch(context, arguments[0], arguments[1]);
    return n;
}

/* Solves a triangular system in place. Element (i, k) of the lower triangle is t[i * down + k * across]. */
static void substitute(Graph *graph, ptrdiff_t n, const Real *t, ptrdiff_t down, ptrdiff_t across, Real *b,
                       ptrdiff_t step) {
    for (ptrdiff_t i = 0; i < n; i++) {
        Real rest = b[i * step];
        for (ptrdiff_t k = 0; k < i; k++)
            rest = less_product(graph, rest, t[i * down + k * across], b[k * step]);
        b[i * step] = real_is(rest, 0) ? rest : graph_divide(graph, rest, t[i * (down + across)]);
    }
}

static Value solve_lower(Context *context, Transpose op, const Value *arguments) {
    ptrdiff_t n = system_order(context, arguments), columns = columns_of(arguments[1]);
    Shape shape = value_shape(arguments[1]);
    if (!is_small_traced(arguments, 2))
        return container_operate(context, operation_solve_lower(op, (int)n, (int)columns), shape, arguments, 2);
    const Real *t = value_cells(context, arguments[0]);
    Real *b = cells_copy(context, arguments[1]);
    for (ptrdiff_t j = 0; j < columns && n > 0; j++)
        if (op == AS_IS)
            substitute(context->graph, n, t, 1, n, b + j * n, 1);
        else
            substitute(context->graph, n, t + n * n - 1, -n, -1, b + j * n + n - 1, -1);
    return value_from_cells(context, shape, false, b);
}

NATIVE(mdivide_left_tri_low) {
    return solve_lower(context, AS_IS, arguments);
}

NATIVE(mdivide_left_tri_low_transposed) {
    return solve_lower(context, TRANSPOSED, arguments);
}

/* Gaussian elimination on the n rows of a matrix, with the pivots chosen as it runs. Gives the sign of the swaps. */
static Real eliminate(Graph *graph, size_t n, size_t columns, Real *a) {
    Real sign = real_number(1);
    for (size_t k = 0; k < n; k++) {
        for (size_t i = k + 1; i < n; i++) {
            Real swap = graph_binary(graph, OP_LESS, graph_unary(graph, OP_ABS, a[k * n + k]),
                                     graph_unary(graph, OP_ABS, a[k * n + i]));
            sign = graph_select(graph, swap, graph_unary(graph, OP_NEGATE, sign), sign);
            for (size_t j = k; j < columns; j++) {
                Real upper = a[j * n + k], lower = a[j * n + i];
                a[j * n + k] = graph_select(graph, swap, lower, upper);
                a[j * n + i] = graph_select(graph, swap, upper, lower);
            }
        }
        /* Below a zero pivot all is zero already. */
        Real pivot = graph_add(graph, a[k * n + k], graph_not(graph, a[k * n + k]));
        for (size_t i = k + 1; i < n; i++) {
            Real ratio = graph_divide(graph, a[k * n + i], pivot);
            for (size_t j = k + 1; j < columns; j++)
                a[j * n + i] = less_product(graph, a[j * n + i], ratio, a[j * n + k]);
        }
    }
    return sign;
}

static Value small_solve(Context *context, const Value *arguments) {
    ptrdiff_t n = rows_of(arguments[0]), columns = columns_of(arguments[1]);
    Real *a = cells_new(context, n * (n + columns)), *b = a + n * n;
    memcpy(a, value_cells(context, arguments[0]), n * n * sizeof *a);
    memcpy(b, value_cells(context, arguments[1]), n * columns * sizeof *a);
    eliminate(context->graph, n, n + columns, a);
    for (ptrdiff_t j = 0; j < columns; j++)
        substitute(context->graph, n, b - 1, -1, -n, b + j * n + n - 1, -1);
    return value_from_cells(context, value_shape(arguments[1]), false, b);
}

NATIVE(mdivide_left) {
    int n = system_order(context, arguments);
    if (value_size(arguments[1]) == 0)
        return arguments[1];
    if (is_small_traced(arguments, 2))
        return small_solve(context, arguments);
    Operation solve = operation_solve(AS_IS, n, columns_of(arguments[1]));
    Value x = container_operate(context, solve, value_shape(arguments[1]), arguments, 2);
    if (value_is_plain(x) && isnan(value_at(context, x, 0).number)) {
        Value sizes = container_operate(context, operation_determinant(n), shape_vector(2), arguments, 1);
        if (real_is(value_at(context, sizes, 1), -INFINITY))
            context_fail(context, "the matrix is singular");
    }
    return x;
}

/* The determinant, or the log of its absolute value. */
static Value determinant_of(Context *context, Value x, bool logarithm) {
    Graph *graph = context->graph;
    size_t n = argument_order(context, x);
    if (n > 0 && !is_small_traced(&x, 1)) {
        Value both = container_operate(context, operation_determinant((int)n), shape_vector(2), &x, 1);
        return value_real(value_at(context, both, logarithm));
    }
    Real *a = cells_copy(context, x), product = eliminate(graph, n, n, a), sum = real_number(0);
    for (size_t i = 0; i < n; i++) {
        product = graph_multiply(graph, product, a[i * n + i]);
        sum = graph_add(graph, sum, graph_unary(graph, OP_LOG, graph_unary(graph, OP_ABS, a[i * n + i])));
    }
    return value_real(logarithm ? sum : product);
}

NATIVE(determinant) {
    return determinant_of(context, arguments[0], false);
}

NATIVE(log_determinant) {
    return determinant_of(context, arguments[0], true);
}

NATIVE(require_symmetric) {
    check_symmetric(context, arguments[0]);
    return (Value){0};
}

const Native factor_natives[] = {
    {"cholesky_decompose", cholesky_decompose},
    {"mdivide_left_tri_low", mdivide_left_tri_low},
    {"mdivide_left_tri_low_transposed", mdivide_left_tri_low_transposed},
    {"mdivide_left", mdivide_left},
    {"determinant", determinant},
    {"log_determinant", log_determinant},
    {"require_symmetric", require_symmetric},
    {0},
};
