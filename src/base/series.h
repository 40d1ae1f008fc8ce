/* Special functions that need their own series or integral, for a logarithm, a far tail or a shape's derivative. */
#pragma once

#include "base/dual.h"

/* log(I_v(x) exp(-x)), for v >= 0 and x >= 0. */
Dual log_scaled_bessel_i(Dual v, Dual x);

/* Gauss's 2F1, for z <= 1 or where it is a polynomial. NaN where the series diverges or has lost half its digits. */
Dual gauss_hypergeometric(Dual a, Dual b, Dual c, Dual z);

/* The log cdf of the skew normal distribution with location 0 and scale 1. */
double skew_normal_log_cdf(double z, double alpha);

/* The log mass of a von Mises distribution between x >= 0 and pi, with the mode at 0. */
Dual von_mises_log_tail(double x, Dual kappa);
