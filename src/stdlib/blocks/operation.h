/* The library's blocks on arrays and matrices. None of the sizes given here may be zero. */
#pragma once

#include "base/linalg.h"
#include "graph/graph.h"

/* A block with its sizes. The members leave no padding, so equal operations are one node. */
typedef struct Operation {
    Block block;
    size_t count; /* of the result */
    int rows, columns, inner, flags;
    /* For operation_by_lane: one lane's job, which may destroy its operands, and how many doubles it handles. */
    bool (*run_lane)(const struct Operation *operation, double *const *operands, double *result, double *work);
    size_t operand_counts[2], work_count;
} Operation;

typedef Real (*Adjoint)(Graph *graph, const Node *node, Real seed, int operand);

/* Completes an operation that has a run_lane. A lane for which that gives false becomes NaN. */
Operation operation_by_lane(const char *name, Adjoint adjoint, Operation operation);
Real operation_node(Graph *graph, Operation operation, const Real *operands, size_t count);
/* For a block that is itself an adjoint: a second derivative through it is NaN, rather than quietly zero. */
Real operation_unknown_adjoint(Graph *graph, const Node *node, Real seed, int operand);

/* op(a) op(b), of rows x columns. */
Operation operation_product(Transpose op_a, Transpose op_b, int rows, int columns, int inner);
/* Fails unless the matrix is symmetric and positive definite. */
Operation operation_cholesky(int n);
/* op(a)^-1 b for n x columns b. The first reads only the lower triangle of a. */
Operation operation_solve_lower(Transpose op, int n, int columns);
Operation operation_solve(Transpose op, int n, int columns);
/* The determinant, then the log of its absolute value. */
Operation operation_determinant(int n);
/* Of a symmetric matrix: the eigenvectors, then the ascending eigenvalues. */
Operation operation_eigen(int n);
/* The thin decomposition: U, the descending singular values, V. */
Operation operation_svd(int rows, int columns);
Operation operation_exponential(int n);
/* pFq of one operand: the upper parameters, the lower ones, and z. */
Operation operation_hypergeometric(int p, int q);
/* Running sums down each column. */
Operation operation_running_sum(int rows, int columns);
/* The positions, from 0, that put a column in order. Ties keep their order; NaN fails. */
Operation operation_order(int n, bool descending);
/* The forward pass of a hidden Markov model, on likelihoods (states x steps), transitions and the first state's
 * distribution: each step's filtered distribution, then each step's predictive likelihood. */
Operation operation_filter(int states, int steps);
/* Takes those operands, that result and its adjoint; gives the adjoints of the operands, end to end. */
Operation operation_filter_adjoint(int states, int steps);

/* How far a matrix may be from symmetric, as in Stan. */
#define SYMMETRY_TOLERANCE 1e-8
