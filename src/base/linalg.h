/* Dense linear algebra on plain doubles. Matrices are column-major without padding, and each size is below 2^31.
 * Any thread may call these; none allocates, and each runs on the calling thread alone. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum { AS_IS, TRANSPOSED } Transpose;

/* c = alpha op(a) op(b) + beta c, where c is rows x columns and op(a) is rows x inner. With beta 0, c is not read. */
void linalg_multiply(Transpose op_a, Transpose op_b, size_t rows, size_t columns, size_t inner, double alpha,
                     const double *a, const double *b, double beta, double *c);

/* Replaces a, of which the lower triangle is read, by its Cholesky factor, with zeros above the diagonal.
 * False unless a is positive definite. */
bool linalg_cholesky(size_t n, double *a);

/* b = op(t)^-1 b for n x columns b; only that triangle of t is read. */
void linalg_solve_lower(Transpose op, size_t n, size_t columns, const double *t, double *b);
void linalg_solve_upper(Transpose op, size_t n, size_t columns, const double *t, double *b);

/* Replaces a by its LU factors. Row i was swapped with row pivots[i] - 1. False when a is exactly singular. */
bool linalg_lu(size_t n, double *a, int *pivots);
/* b = op(a)^-1 b for n x columns b, from the results of linalg_lu. */
void linalg_lu_solve(Transpose op, size_t n, size_t columns, const double *lu, const int *pivots, double *b);

/* How many doubles the functions below need as `work`. */
size_t linalg_work_size(size_t rows, size_t columns);

/* Replaces symmetric a, of which the lower triangle is read, by its eigenvectors. The values ascend.
 * False when a is not finite or the iteration fails. */
bool linalg_eigen(size_t n, double *a, double *values, double *work);

/* a = q r, with k = min(rows, columns). r is k x columns and its diagonal may have either sign. q is
 * rows x q_columns, for any q_columns from k to rows. Either may be NULL. Destroys a. */
void linalg_qr(size_t rows, size_t columns, double *a, double *r, double *q, size_t q_columns, double *work);

/* a = u diag(values) vt, with k = min(rows, columns) descending values; u is rows x k and vt is k x columns.
 * Either may be NULL. Destroys a. False when a is not finite or the iteration fails. */
bool linalg_svd(size_t rows, size_t columns, double *a, double *values, double *u, double *vt, double *work);

typedef enum { COMPLEX_EIGEN, COMPLEX_HERMITIAN, COMPLEX_SCHUR, COMPLEX_SVD } ComplexFactors;

/* Decomposes a complex matrix, with k = min(rows, columns) values. `left` is rows x k: the eigenvectors, or U.
 * `right` is k x columns: T of Schur's form, or V^H, and otherwise not written. Each number is a pair of doubles, and
 * `work` is twice the usual size. Destroys a. False when a is not finite or the iteration fails. */
bool linalg_complex_factors(ComplexFactors kind, size_t rows, size_t columns, double *a, double *left, double *values,
                            double *right, double *work);
