/* Dense algebra on 4 or 8 matrices at once, one in each lane. Arrays are laid out as for a Block. Every lane does the
 * same arithmetic in the same order, whatever their number. */
#pragma once

#include "base/linalg.h"

#if defined(__SANITIZE_THREAD__) /* a clone is chosen before the sanitizer has started */
#define WIDEST_VECTORS
#elif defined(__x86_64__) && !defined(__clang__)
#define WIDEST_VECTORS __attribute__((target_clones("arch=x86-64-v3", "default")))
#elif defined(__x86_64__)
#define WIDEST_VECTORS __attribute__((target_clones("fma", "default")))
#else
#define WIDEST_VECTORS
#endif

void quads_multiply(int lanes, Transpose op_a, Transpose op_b, int rows, int columns, int inner, const double *a,
                    const double *b, double *c);
/* In place, with zeros above the diagonal. If a lane is not positive definite, its last element is not positive. */
void quads_cholesky(int lanes, int n, double *a);
/* Replaces g by the symmetric s for which the lower triangles of s l and g are equal. */
void quads_solve_symmetric(int lanes, int n, const double *l, double *g);
/* b = op(t)^-1 b for n x columns b; only the lower triangle of t is read. */
void quads_solve_lower(int lanes, Transpose op, int n, int columns, const double *t, double *b);
