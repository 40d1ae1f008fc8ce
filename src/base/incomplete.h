/* Logarithms of the regularised incomplete beta and gamma functions, far into both tails and for huge shapes. */
#pragma once

#include "base/dual.h"

/* log I_x(a, b) with x = u / (u + v), so that x and 1 - x are both exact. The complement is (b, a, v, u). */
Dual log_incomplete_beta(Dual a, Dual b, double u, double v);
/* The log of its derivative with respect to log(u). */
double log_incomplete_beta_rate(double a, double b, double u, double v);
/* The x at which I_x(a, b) is p. */
double inverse_incomplete_beta(double a, double b, double p);

/* log P(a, x), or log Q(a, x) for the upper tail. */
Dual log_incomplete_gamma(Dual a, double x, bool upper);
/* The log of the size of its derivative with respect to log(x). */
double log_incomplete_gamma_rate(double a, double x, bool upper);

/* The log of P(beta(a, b) < beta(c, d)) B(a, b) B(c, d) / B(a + c, b + d). Quick when a d >= b c. */
Dual log_beta_below_series(Dual a, Dual b, Dual c, Dual d);
