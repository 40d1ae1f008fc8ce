#include "stdlib/blocks/operation.h"

#include <math.h>

static void *prepare_lane(const Block *block, int lanes, Arena *arena) {
    (void)lanes;
    const Operation *operation = (const Operation *)block;
    size_t operands = operation->operand_counts[0] + operation->operand_counts[1];
    return arena_lines(arena, operands + operation->count + operation->work_count, sizeof(double));
}

static void run_each_lane(const Block *block, const double *const *operands, double *result, int lanes,
                          void *workspace) {
    const Operation *operation = (const Operation *)block;
    double *copies[2] = {workspace, (double *)workspace + operation->operand_counts[0]};
    double *answer = copies[1] + operation->operand_counts[1];
    for (int lane = 0; lane < lanes; lane++) {
        for (int k = 0; k < 2; k++)
            for (size_t i = 0; i < operation->operand_counts[k]; i++)
                copies[k][i] = operands[k][i * lanes + lane];
        bool done = operation->run_lane(operation, copies, answer, answer + operation->count);
        for (size_t i = 0; i < operation->count; i++)
            result[i * lanes + lane] = done ? answer[i] : NAN;
    }
}

Operation operation_by_lane(const char *name, Adjoint adjoint, Operation operation) {
    operation.block = (Block){.name = name, .run = run_each_lane, .prepare = prepare_lane, .adjoint = adjoint};
    return operation;
}

Real operation_node(Graph *graph, Operation operation, const Real *operands, size_t count) {
    return graph_block(graph, &operation.block, sizeof operation, operation.count, operands, count);
}

Real operation_unknown_adjoint(Graph *graph, const Node *node, Real seed, int operand) {
    (void)seed;
    return graph_fill(graph, real_number(NAN), real_rows(node->operands[operand]));
}
