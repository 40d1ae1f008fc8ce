/* Matrix expressions in the graph, from which the adjoints of the blocks are built. */
#pragma once

#include "stdlib/blocks/operation.h"

/* Stored by columns. */
typedef struct {
    Real values;
    int rows, columns;
} Dense;

/* The matrix whose elements start at a row of the source. */
Dense dense_part(Graph *graph, Real source, size_t first, int rows, int columns);
/* Element (i, j) is row first + i * down + j * across of the source. */
Dense dense_grid(Graph *graph, Real source, size_t first, int rows, size_t down, int columns, size_t across);
Dense dense_transpose(Graph *graph, Dense a);
/* A constant matrix with one value below the diagonal, one on it and one above. */
Dense dense_pattern(Graph *graph, int n, double below, double diagonal, double above);
Dense dense_binary(Graph *graph, Op op, Dense a, Dense b);
Dense dense_product(Graph *graph, Transpose op_a, Dense a, Transpose op_b, Dense b);

static inline Transpose transpose_other(Transpose op) {
    return op == AS_IS ? TRANSPOSED : AS_IS;
}
