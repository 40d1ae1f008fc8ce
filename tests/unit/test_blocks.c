/* A lane of a block gives the same bits among 4 or 8 lanes, and nearly what one plain run does. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "stdlib/blocks/operation.h"

enum { N = 29, COUNT = N * N, OPERANDS = 2 };

/* Symmetric and positive definite, and different in each lane. */
static double element(int operand, int lane, int position) {
    int i = position % N, j = position / N;
    return sin(i * j + operand + 0.1 * lane * (i + j)) + (i == j ? N : 0);
}

static const double *run(Arena *arena, const Block *block, int first_lane, int lanes) {
    double *operands[OPERANDS], *result = arena_lines(arena, (size_t)COUNT * lanes, sizeof(double));
    for (int k = 0; k < OPERANDS; k++) {
        operands[k] = arena_lines(arena, (size_t)COUNT * lanes, sizeof(double));
        for (int i = 0; i < COUNT * lanes; i++)
            operands[k][i] = element(k, first_lane + i % lanes, i / lanes);
    }
    void *workspace = block->prepare ? block->prepare(block, lanes, arena) : NULL;
    block->run(block, (const double *const *)operands, result, lanes, workspace);
    return result;
}

static const Block *cholesky_adjoint(Graph *graph) {
    Real a = graph_input(graph, 0, COUNT);
    const Node *factor = real_node(operation_node(graph, operation_cholesky(N), &a, 1));
    const Block *block = factor->payload;
    return real_node(block->adjoint(graph, factor, graph_input(graph, 1, COUNT), 0))->payload;
}

static void test_lanes_agree(void **state) {
    (void)state;
    Arena arena = {0}, work = {0};
    Graph graph = {.arena = &arena, .work = &work};
    Operation operations[] = {
        operation_product(AS_IS, TRANSPOSED, N, N, N), operation_cholesky(N),        operation_solve_lower(AS_IS, N, N),
        operation_solve_lower(TRANSPOSED, N, N),       operation_solve(AS_IS, N, N), operation_running_sum(N, N),
        *(const Operation *)cholesky_adjoint(&graph),
    };
    for (size_t k = 0; k < sizeof operations / sizeof *operations; k++) {
        const Block *block = &operations[k].block;
        const double *eight = run(&arena, block, 0, 8), *four = run(&arena, block, 4, 4);
        const double *one = run(&arena, block, 5, 1);
        for (size_t i = 0; i < COUNT; i++) {
            assert_memory_equal(eight + 8 * i + 4, four + 4 * i, 4 * sizeof(double));
            assert_true(fabs(eight[8 * i + 5] - one[i]) <= 1e-12 * (1 + fabs(one[i])));
        }
    }
    arena_free(&arena);
    arena_free(&work);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_lanes_agree)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
