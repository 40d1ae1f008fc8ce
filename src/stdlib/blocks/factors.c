/* Products, Cholesky factors and linear systems as blocks. The adjoints follow Giles (2008). */
#include "stdlib/blocks/dense.h"
#include "stdlib/blocks/quads.h"

#include <math.h>

static void run_product(const Block *block, const double *const *operands, double *result, int lanes, void *workspace) {
    (void)workspace;
    const Operation *p = (const Operation *)block;
    Transpose op_a = p->flags & 1, op_b = p->flags >> 1;
    if (lanes == 1)
        linalg_multiply(op_a, op_b, p->rows, p->columns, p->inner, 1, operands[0], operands[1], 0, result);
    else
        quads_multiply(lanes, op_a, op_b, p->rows, p->columns, p->inner, operands[0], operands[1], result);
}

static Dense stored(Real values, Transpose op, int rows, int columns) {
    return op == AS_IS ? (Dense){values, rows, columns} : (Dense){values, columns, rows};
}

static Real product_adjoint(Graph *graph, const Node *node, Real seed, int operand) {
    const Operation *p = node->payload;
    Transpose op_a = p->flags & 1, op_b = p->flags >> 1;
    Dense a = stored(node->operands[0], op_a, p->rows, p->inner);
    Dense b = stored(node->operands[1], op_b, p->inner, p->columns);
    Dense g = {seed, p->rows, p->columns};
    if (operand == 0)
        return op_a == AS_IS ? dense_product(graph, AS_IS, g, transpose_other(op_b), b).values
                             : dense_product(graph, op_b, b, TRANSPOSED, g).values;
    return op_b == AS_IS ? dense_product(graph, transpose_other(op_a), a, AS_IS, g).values
                         : dense_product(graph, TRANSPOSED, g, op_a, a).values;
}

Operation operation_product(Transpose op_a, Transpose op_b, int rows, int columns, int inner) {
    return (Operation){.block = {.name = "product", .run = run_product, .adjoint = product_adjoint},
                       .count = (size_t)rows * columns,
                       .rows = rows,
                       .columns = columns,
                       .inner = inner,
                       .flags = (int)(op_a | op_b << 1)};
}

static bool lane_is_symmetric(size_t n, const double *a, size_t lanes) {
    bool symmetric = true;
    for (size_t j = 0; j < n; j++)
        for (size_t i = j + 1; i < n; i++)
            symmetric &= fabs(a[(j * n + i) * lanes] - a[(i * n + j) * lanes]) <= SYMMETRY_TOLERANCE;
    return symmetric;
}

/* The usual case, at the cost of a copy. */
static bool is_exactly_symmetric(size_t n, const double *a, size_t lanes) {
    for (size_t j = 0; j < n; j++)
        for (size_t i = j + 1; i < n; i++)
            if (memcmp(a + (j * n + i) * lanes, a + (i * n + j) * lanes, lanes * sizeof *a) != 0)
                return false;
    return true;
}

static void run_cholesky(const Block *block, const double *const *operands, double *result, int lanes,
                         void *workspace) {
    (void)workspace;
    const Operation *p = (const Operation *)block;
    memcpy(result, operands[0], p->count * lanes * sizeof *result);
    if (lanes > 1)
        quads_cholesky(lanes, p->rows, result);
    else if (!linalg_cholesky(p->rows, result))
        result[p->count - 1] = NAN;
    bool symmetric = is_exactly_symmetric(p->rows, operands[0], lanes);
    for (int lane = 0; lane < lanes; lane++)
        if (!(result[(p->count - 1) * lanes + lane] > 0) ||
            !(symmetric || lane_is_symmetric(p->rows, operands[0] + lane, lanes)))
            for (size_t i = 0; i < p->count; i++)
                result[i * lanes + lane] = NAN;
}

/* With a = l l', the adjoint of l is the lower triangle of 2 s l, where s is the symmetric adjoint of a. */
static void run_cholesky_adjoint(const Block *block, const double *const *operands, double *result, int lanes,
                                 void *workspace) {
    const Operation *p = (const Operation *)block;
    if (lanes > 1) {
        for (size_t i = 0; i < p->count * lanes; i++)
            result[i] = 0.5 * operands[1][i];
        quads_solve_symmetric(lanes, p->rows, operands[0], result);
        return;
    }
    double *l = workspace, *s = l + 4 * p->count;
    for (size_t i = 0; i < 4 * p->count; i++)
        l[i] = operands[0][i / 4], s[i] = 0.5 * operands[1][i / 4];
    quads_solve_symmetric(4, p->rows, l, s);
    for (size_t i = 0; i < p->count; i++)
        result[i] = s[4 * i];
}

static void *prepare_cholesky_adjoint(const Block *block, int lanes, Arena *arena) {
    return lanes > 1 ? NULL : arena_lines(arena, 8 * ((const Operation *)block)->count, sizeof(double));
}

static Real cholesky_adjoint(Graph *graph, const Node *node, Real seed, int operand) {
    (void)operand;
    Operation reverse = *(const Operation *)node->payload;
    reverse.block = (Block){.name = "cholesky adjoint",
                            .run = run_cholesky_adjoint,
                            .prepare = prepare_cholesky_adjoint,
                            .adjoint = operation_unknown_adjoint};
    return operation_node(graph, reverse, (Real[]){real_of(node), seed}, 2);
}

Operation operation_cholesky(int n) {
    return (Operation){.block = {.name = "cholesky", .run = run_cholesky, .adjoint = cholesky_adjoint},
                       .count = (size_t)n * n,
                       .rows = n};
}

static Real solve_adjoint(Graph *graph, const Node *node, Real seed, int operand) {
    const Operation *p = node->payload;
    Operation reverse = *p;
    reverse.flags = (int)transpose_other(p->flags);
    Dense g = {operation_node(graph, reverse, (Real[]){node->operands[0], seed}, 2), p->rows, p->columns};
    if (operand == 1)
        return g.values;
    Dense x = {real_of(node), p->rows, p->columns};
    Dense outer = p->flags == AS_IS ? dense_product(graph, AS_IS, g, TRANSPOSED, x)
                                    : dense_product(graph, AS_IS, x, TRANSPOSED, g);
    return graph_unary(graph, OP_NEGATE, outer.values);
}

static Real solve_lower_adjoint(Graph *graph, const Node *node, Real seed, int operand) {
    Real whole = solve_adjoint(graph, node, seed, operand);
    if (operand == 1)
        return whole;
    return graph_multiply(graph, dense_pattern(graph, ((const Operation *)node->payload)->rows, 1, 1, 0).values, whole);
}

static void run_solve_lower(const Block *block, const double *const *operands, double *result, int lanes,
                            void *workspace) {
    (void)workspace;
    const Operation *p = (const Operation *)block;
    memcpy(result, operands[1], p->count * lanes * sizeof *result);
    if (lanes == 1)
        linalg_solve_lower(p->flags, p->rows, p->columns, operands[0], result);
    else
        quads_solve_lower(lanes, p->flags, p->rows, p->columns, operands[0], result);
}

Operation operation_solve_lower(Transpose op, int n, int columns) {
    return (Operation){.block = {.name = "triangular solve", .run = run_solve_lower, .adjoint = solve_lower_adjoint},
                       .count = (size_t)n * columns,
                       .rows = n,
                       .columns = columns,
                       .flags = (int)op};
}

static bool solve_lane(const Operation *p, double *const *operands, double *result, double *work) {
    int *pivots = (int *)work;
    if (!linalg_lu(p->rows, operands[0], pivots))
        return false;
    memcpy(result, operands[1], p->count * sizeof *result);
    linalg_lu_solve(p->flags, p->rows, p->columns, operands[0], pivots, result);
    return true;
}

Operation operation_solve(Transpose op, int n, int columns) {
    return operation_by_lane("solve", solve_adjoint,
                             (Operation){.count = (size_t)n * columns,
                                         .rows = n,
                                         .columns = columns,
                                         .flags = (int)op,
                                         .run_lane = solve_lane,
                                         .operand_counts = {(size_t)n * n, (size_t)n * columns},
                                         .work_count = n});
}

static bool determinant_lane(const Operation *p, double *const *operands, double *result, double *work) {
    int *pivots = (int *)work;
    linalg_lu(p->rows, operands[0], pivots);
    result[0] = 1, result[1] = 0;
    for (int i = 0; i < p->rows; i++) {
        double pivot = operands[0][(size_t)i * p->rows + i];
        result[0] *= pivots[i] == i + 1 ? pivot : -pivot;
        result[1] += log(fabs(pivot));
    }
    return true;
}

static Real determinant_adjoint(Graph *graph, const Node *node, Real seed, int operand) {
    (void)operand;
    int n = ((const Operation *)node->payload)->rows;
    Real operands[] = {node->operands[0], dense_pattern(graph, n, 0, 1, 0).values};
    Real weight =
        graph_binary(graph, OP_MULTIPLY_OR_ZERO, graph_element(graph, seed, 0), graph_element(graph, real_of(node), 0));
    return graph_multiply(graph, graph_add(graph, weight, graph_element(graph, seed, 1)),
                          operation_node(graph, operation_solve(TRANSPOSED, n, n), operands, 2));
}

Operation operation_determinant(int n) {
    return operation_by_lane(
        "determinant", determinant_adjoint,
        (Operation){
            .count = 2, .rows = n, .run_lane = determinant_lane, .operand_counts = {(size_t)n * n}, .work_count = n});
}
