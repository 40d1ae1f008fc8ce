/* Functions that the C library or Boost computes, with their derivatives. The value follows the arguments in x. */
#include "base/special.h"
#include "stdlib/primitives.h"

#include <math.h>

/* Each entry: name, value, derivative. */
#define UNARY_FUNCTIONS(X)                                                                                             \
    X(sin, sin(x[0]), cos(x[0]))                                                                                       \
    X(cos, cos(x[0]), -sin(x[0]))                                                                                      \
    X(tan, tan(x[0]), 1 + x[1] * x[1])                                                                                 \
    X(asin, asin(x[0]), 1 / sqrt((1 - x[0]) * (1 + x[0])))                                                             \
    X(acos, acos(x[0]), -1 / sqrt((1 - x[0]) * (1 + x[0])))                                                            \
    X(atan, atan(x[0]), 1 / (1 + x[0] * x[0]))                                                                         \
    X(sinh, sinh(x[0]), cosh(x[0]))                                                                                    \
    X(cosh, cosh(x[0]), sinh(x[0]))                                                                                    \
    X(asinh, asinh(x[0]), 1 / hypot(1, x[0]))                                                                          \
    X(acosh, acosh(x[0]), 1 / (sqrt(x[0] - 1) * sqrt(x[0] + 1)))                                                       \
    X(atanh, atanh(x[0]), 1 / ((1 - x[0]) * (1 + x[0])))                                                               \
    X(cbrt, cbrt(x[0]), 1 / (3 * x[1] * x[1]))                                                                         \
    X(exact_log2, log2(x[0]), M_LOG2E / x[0])                                                                          \
    X(exact_log10, log10(x[0]), M_LOG10E / x[0])                                                                       \
    X(tgamma, tgamma(x[0]), x[1] * digamma(x[0]))                                                                      \
    X(trigamma, trigamma(x[0]), tetragamma(x[0]))                                                                      \
    X(erf, erf(x[0]), M_2_SQRTPI *exp(-x[0] * x[0]))                                                                   \
    X(erfc, erfc(x[0]), -M_2_SQRTPI *exp(-x[0] * x[0]))                                                                \
    X(inv_erfc, inverse_erfc(x[0]), -exp(x[1] * x[1]) / M_2_SQRTPI)                                                    \
    X(log_mills, normal_log_mills(x[0]), -normal_mean_excess(x[0]))                                                    \
    X(normal_mean_excess, normal_mean_excess(x[0]), x[1] * (x[0] + x[1]) - 1)                                          \
    X(normal_quantile, normal_quantile(x[0]), exp(-normal_log_density(x[1])))                                          \
    X(normal_log_quantile, normal_log_quantile(x[0]), exp(normal_log_mills(-x[1])))                                    \
    X(lambert_w0, lambert_w0(x[0]), exp(-x[1]) / (1 + x[1]))                                                           \
    X(lambert_wm1, lambert_wm1(x[0]), x[1] / (x[0] * (1 + x[1])))

/* The density over the upper tail. Far out, their logarithms are too large to subtract. */
static double normal_hazard(double z, double log_tail) {
    return z > 8 ? z + normal_mean_excess(z) : exp(normal_log_density(z) - log_tail);
}

FORMULA(phi_value, normal_cdf(x[0]))
FORMULA(phi_slope, exp(normal_log_density(x[0])))
FORMULA(log_phi_value, normal_log_cdf(x[0]))
FORMULA(log_phi_slope, normal_hazard(-x[0], x[1]))

#define X(name, value, slope) FORMULA(name##_value, value) FORMULA(name##_slope, slope)
UNARY_FUNCTIONS(X)
#undef X

/* a / (a^2 + b^2) */
static double over_square_radius(double a, double b) {
    double radius = hypot(a, b);
    return isinf(radius) ? 0 : a / radius / radius;
}

FORMULA(atan2_value, atan2(x[0], x[1]))
FORMULA(atan2_by_y, over_square_radius(x[1], x[0]))
FORMULA(atan2_by_x, -over_square_radius(x[0], x[1]))

FORMULA(hypot_value, hypot(x[0], x[1]))
FORMULA(hypot_by_x, x[2] == 0 ? 0 : x[0] / x[2])
FORMULA(hypot_by_y, x[2] == 0 ? 0 : x[1] / x[2])

FORMULA(fmod_value, fmod(x[0], x[1]))
FORMULA(fmod_by_x, isnan(x[2]) ? NAN : 1)
FORMULA(fmod_by_y, round((x[2] - x[0]) / x[1]))

/* An int argument can hold anything in a lane whose branch is not taken. */
static int whole(double n) {
    return (int)fmax(-1e5, fmin(n, 1e5));
}

FORMULA(ldexp_value, ldexp(x[0], whole(x[1])))
FORMULA(ldexp_by_x, ldexp(1, whole(x[1])))

FORMULA(bessel_j_value, jn(whole(x[0]), x[1]))
FORMULA(bessel_j_by_x, 0.5 * (jn(whole(x[0]) - 1, x[1]) - jn(whole(x[0]) + 1, x[1])))
FORMULA(bessel_y_value, yn(whole(x[0]), x[1]))
FORMULA(bessel_y_by_x, 0.5 * (yn(whole(x[0]) - 1, x[1]) - yn(whole(x[0]) + 1, x[1])))
FORMULA(bessel_i_value, bessel_i(whole(x[0]), x[1]))
FORMULA(bessel_i_by_x, 0.5 * (bessel_i(whole(x[0]) - 1, x[1]) + bessel_i(whole(x[0]) + 1, x[1])))
FORMULA(bessel_k_value, bessel_k(whole(x[0]), x[1]))
FORMULA(bessel_k_by_x, -0.5 * (bessel_k(whole(x[0]) - 1, x[1]) + bessel_k(whole(x[0]) + 1, x[1])))

FORMULA(owens_t_value, owens_t(x[0], x[1]))
FORMULA(owens_t_by_h, x[0] == 0 || x[1] == 0 ? 0 : -0.5 * exp(normal_log_density(x[0])) * erf(x[0] * x[1] * M_SQRT1_2))
FORMULA(owens_t_by_a, isinf(x[1]) ? 0 : exp(-0.5 * x[0] * x[0] * (1 + x[1] * x[1])) / (2 * M_PI * (1 + x[1] * x[1])))

const Primitive elementary_primitives[] = {
#define X(function, formula, slope)                                                                                    \
    {.name = #function, .arity = 1, .value = function##_value, .partials = {function##_slope}},
    UNARY_FUNCTIONS(X)
#undef X
        {.name = "atan2", .arity = 2, .value = atan2_value, .partials = {atan2_by_y, atan2_by_x}},
    {.name = "Phi", .arity = 1, .value = phi_value, .partials = {phi_slope}, .vector_form = VECTOR_PHI},
    {.name = "log_Phi", .arity = 1, .value = log_phi_value, .partials = {log_phi_slope}, .vector_form = VECTOR_LOG_PHI},
    {.name = "hypot", .arity = 2, .value = hypot_value, .partials = {hypot_by_x, hypot_by_y}},
    {.name = "fmod", .arity = 2, .value = fmod_value, .partials = {fmod_by_x, fmod_by_y}},
    {.name = "ldexp", .arity = 2, .value = ldexp_value, .partials = {ldexp_by_x}},
    {.name = "bessel_j", .arity = 2, .value = bessel_j_value, .partials = {NULL, bessel_j_by_x}},
    {.name = "bessel_y", .arity = 2, .value = bessel_y_value, .partials = {NULL, bessel_y_by_x}},
    {.name = "bessel_i", .arity = 2, .value = bessel_i_value, .partials = {NULL, bessel_i_by_x}},
    {.name = "bessel_k", .arity = 2, .value = bessel_k_value, .partials = {NULL, bessel_k_by_x}},
    {.name = "owens_t", .arity = 2, .value = owens_t_value, .partials = {owens_t_by_h, owens_t_by_a}},
    {0},
};
