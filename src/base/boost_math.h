/* The special functions that Boost.Math provides. They give NaN outside their domain and infinity on overflow. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

double digamma(double x);
double trigamma(double x);
double inverse_erfc(double p);
/* The regularised incomplete beta function and its complement. */
double incomplete_beta(double a, double b, double x);
double incomplete_beta_complement(double a, double b, double x);
double owens_t(double h, double a);
double lambert_w0(double x);
double lambert_wm1(double x);
/* Modified Bessel functions; the C library has the others. */
double bessel_i(int order, double x);
double bessel_k(int order, double x);

#ifdef __cplusplus
}
#endif
