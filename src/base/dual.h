/* A number with its derivative in one direction, for differentiating series and continued fractions. It is held as a
 * complex number, whose sums and real multiples are already right; products and quotients must use the functions here.
 */
#pragma once

#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdbool.h>

typedef double complex Dual;

static inline Dual dual(double value, double slope) {
    return __builtin_complex(value, slope);
}
static inline double dual_value(Dual x) {
    return creal(x);
}
static inline double dual_slope(Dual x) {
    return cimag(x);
}
static inline Dual dual_times(Dual x, Dual y) {
    return dual(creal(x) * creal(y), cimag(x) * creal(y) + creal(x) * cimag(y));
}
static inline Dual dual_over(Dual x, Dual y) {
    double quotient = creal(x) / creal(y);
    return dual(quotient, (cimag(x) - quotient * cimag(y)) / creal(y));
}
static inline Dual dual_log(Dual x) {
    return dual(log(creal(x)), cimag(x) / creal(x));
}
static inline Dual dual_exp(Dual x) {
    double value = exp(creal(x));
    return dual(value, value * cimag(x));
}
/* Whether adding the term changes neither part of the sum. A NaN counts, so that loops end. */
static inline bool dual_negligible(Dual term, Dual sum) {
    double floor = DBL_EPSILON / 4 * fabs(creal(sum));
    return !(fabs(creal(term)) > floor || fabs(cimag(term)) > floor + DBL_EPSILON * fabs(cimag(sum)));
}
