/* Log tails and other functions that iterate, with their derivatives. The value follows the arguments in x. */
#include "base/incomplete.h"
#include "base/series.h"
#include "base/special.h"
#include "base/wiener.h"
#include "stdlib/primitives.h"

#include <limits.h>

/* Argument k, moving if it is the one chosen. A shape moves in proportion to its size, so that the series judge the
 * convergence of their slopes on the right scale. */
static double pace(const double *x, int k) {
    return fmax(fabs(x[k]), 1);
}
static Dual moving(const double *x, int k, int chosen) {
    return dual(x[k], k == chosen ? pace(x, k) : 0);
}

/* These wrap a function `Dual name(x, chosen)`. */
#define VALUE(name) FORMULA(name##_value, dual_value(name(x, -1)))
#define PARTIAL(name, k) FORMULA(name##_by_##k, dual_slope(name(x, k)) / pace(x, k))

/* a, b, u, v */
static Dual beta_tail(const double *x, int chosen) {
    return log_incomplete_beta(moving(x, 0, chosen), moving(x, 1, chosen), x[2], x[3]);
}
VALUE(beta_tail)
PARTIAL(beta_tail, 0)
PARTIAL(beta_tail, 1)
FORMULA(beta_tail_by_2, exp(log_incomplete_beta_rate(x[0], x[1], x[2], x[3]) - log(x[2])))

/* The limit at 0 of y^(shape - 1). */
static double power_at_zero(double shape) {
    return pow(0, shape - 1);
}
FORMULA(beta_tail_by_3, x[3] == 0 ? -x[0] / x[2] * power_at_zero(x[1])
                                  : -exp(log_incomplete_beta_rate(x[0], x[1], x[2], x[3]) - log(x[3])))

/* a, x */
static Dual gamma_below(const double *x, int chosen) {
    return log_incomplete_gamma(moving(x, 0, chosen), x[1], false);
}
VALUE(gamma_below)
PARTIAL(gamma_below, 0)
FORMULA(gamma_below_by_1, exp(log_incomplete_gamma_rate(x[0], x[1], false) - log(x[1])))

static Dual gamma_above(const double *x, int chosen) {
    return log_incomplete_gamma(moving(x, 0, chosen), x[1], true);
}
VALUE(gamma_above)
PARTIAL(gamma_above, 0)
FORMULA(gamma_above_by_1,
        x[1] == 0 ? -power_at_zero(x[0]) : -exp(log_incomplete_gamma_rate(x[0], x[1], true) - log(x[1])))

/* a, b, p. The derivatives come from holding I_x(a, b) at p. */
FORMULA(beta_quantile_value, inverse_incomplete_beta(x[0], x[1], x[2]))

/* How the quantile moves with log(p). */
static double beta_quantile_gain(const double *x) {
    return x[3] * (1 - x[3]) * exp(-log_incomplete_beta_rate(x[0], x[1], x[3], 1 - x[3]));
}
static double beta_quantile_by_shape(const double *x, int k) {
    double tail[] = {x[0], x[1], x[3], 1 - x[3]};
    return x[3] == 0 || x[3] == 1 ? 0 : -dual_slope(beta_tail(tail, k)) / pace(x, k) * beta_quantile_gain(x);
}
FORMULA(beta_quantile_by_0, beta_quantile_by_shape(x, 0))
FORMULA(beta_quantile_by_1, beta_quantile_by_shape(x, 1))
FORMULA(beta_quantile_by_2, x[3] == 0   ? 1 / (x[1] * power_at_zero(x[0]))
                            : x[3] == 1 ? 1 / (x[0] * power_at_zero(x[1]))
                                        : beta_quantile_gain(x) / x[2])

static Dual beta_race(const double *x, int chosen) {
    return log_beta_below_series(moving(x, 0, chosen), moving(x, 1, chosen), moving(x, 2, chosen),
                                 moving(x, 3, chosen));
}
VALUE(beta_race)
PARTIAL(beta_race, 0)
PARTIAL(beta_race, 1)
PARTIAL(beta_race, 2)
PARTIAL(beta_race, 3)

/* z, nu. Both tails together are I_x(nu / 2, 1 / 2), with odds x / (1 - x) = nu / z^2. */
static Dual student_below(const double *x, int chosen) {
    double z = x[0];
    double nu = x[1];
    if (z == 0 || isinf(z))
        return z == 0 ? -M_LN2 : fmin(z, 0);
    double u = nu / fmax(fabs(z), 1);
    double v = fabs(z) * fmin(fabs(z), 1);
    Dual tail = log_incomplete_beta(0.5 * moving(x, 1, chosen), 0.5, u, v) - M_LN2;
    if (chosen == 1)
        tail += dual(0, exp(log_incomplete_beta_rate(0.5 * nu, 0.5, u, v)) * pace(x, 1) / nu);
    double mass = exp(dual_value(tail));
    return z < 0 ? tail : dual(log1p(-mass), -mass * dual_slope(tail) / (1 - mass));
}
VALUE(student_below)
PARTIAL(student_below, 1)

static double student_below_by_0(const double *x) {
    double z = x[0];
    double half = 0.5 * x[1];
    if (z < -1)
        return -2 * exp(log_incomplete_beta_rate(half, 0.5, -x[1] / z, -z)) / z;
    double peak = half * log1p(0.5 / half) - 0.5 + stirling_error(half + 0.5) - stirling_error(half);
    return exp(peak - LOG_SQRT_TWO_PI - (half + 0.5) * log1p(z * z / x[1]) - x[2]);
}

/* z, alpha */
FORMULA(skew_normal_value, skew_normal_log_cdf(x[0], x[1]))
FORMULA(skew_normal_by_z, isinf(x[0]) ? 0 : 2 * exp(normal_log_density(x[0]) + normal_log_cdf(x[1] * x[0]) - x[2]))
FORMULA(skew_normal_by_alpha,
        isinf(x[0]) ? 0 : -exp(-0.5 * x[0] * x[0] * (1 + x[1] * x[1]) - x[2]) / (M_PI * (1 + x[1] * x[1])))

/* v, x */
static Dual scaled_bessel(const double *x, int chosen) {
    return log_scaled_bessel_i(moving(x, 0, chosen), moving(x, 1, chosen));
}
VALUE(scaled_bessel)
PARTIAL(scaled_bessel, 0)
PARTIAL(scaled_bessel, 1)

/* x, kappa */
static Dual von_mises_above(const double *x, int chosen) {
    return von_mises_log_tail(x[0], moving(x, 1, chosen));
}
VALUE(von_mises_above)
FORMULA(von_mises_above_by_0,
        -exp(-2 * x[1] * pow(sin(0.5 * x[0]), 2) - dual_value(log_scaled_bessel_i(0, x[1])) - x[2]) / (2 * M_PI))
PARTIAL(von_mises_above, 1)

static Dual gauss(const double *x, int chosen) {
    return gauss_hypergeometric(moving(x, 0, chosen), moving(x, 1, chosen), moving(x, 2, chosen), moving(x, 3, chosen));
}
VALUE(gauss)
PARTIAL(gauss, 0)
PARTIAL(gauss, 1)
PARTIAL(gauss, 2)
PARTIAL(gauss, 3)

/* x, n, step: the product of n factors, from x on. Within a few hundred of them it overflows, unless one is 0. */
static Dual stepped_product(const double *x, int chosen) {
    Dual product = 1;
    for (int k = 0; k < x[1] && isfinite(dual_value(product)) && isfinite(dual_slope(product)) && product != 0; k++)
        product = dual_times(product, moving(x, 0, chosen) + k * x[2]);
    double to_zero = -x[0] / x[2];
    if (to_zero >= 0 && to_zero < x[1] && to_zero == floor(to_zero))
        return dual(0, dual_slope(product));
    return product;
}
VALUE(stepped_product)
PARTIAL(stepped_product, 0)

/* k, x: the multivariate log gamma function. */
static double sum_of_halves(double (*function)(double), const double *x) {
    double sum = 0;
    for (int j = 0; j < fmin(x[0], INT_MAX); j++)
        sum += function(x[1] - 0.5 * j);
    return sum;
}
FORMULA(lmgamma_value, 0.25 * x[0] * (x[0] - 1) * log(M_PI) + sum_of_halves(log_gamma, x))
FORMULA(lmgamma_by_x, sum_of_halves(digamma, x))

/* y, then the diffusion in Stan's order. */
static Dual passage(Passage which, const double *x, int chosen) {
    Diffusion diffusion = {moving(x, 1, chosen), moving(x, 2, chosen), moving(x, 3, chosen), moving(x, 4, chosen),
                           moving(x, 5, chosen), moving(x, 6, chosen), moving(x, 7, chosen)};
    return wiener_log_passage(&diffusion, which, moving(x, 0, chosen));
}
#define PASSAGE(name, which)                                                                                           \
    static Dual name(const double *x, int chosen) {                                                                    \
        return passage(which, x, chosen);                                                                              \
    }                                                                                                                  \
    VALUE(name)                                                                                                        \
    PARTIAL(name, 0)                                                                                                   \
    PARTIAL(name, 1)                                                                                                   \
    PARTIAL(name, 2) PARTIAL(name, 3) PARTIAL(name, 4) PARTIAL(name, 5) PARTIAL(name, 6) PARTIAL(name, 7)
#define EIGHT_PARTIALS(name)                                                                                           \
    name##_by_0, name##_by_1, name##_by_2, name##_by_3, name##_by_4, name##_by_5, name##_by_6, name##_by_7
PASSAGE(passage_at, PASSAGE_AT)
PASSAGE(passage_before, PASSAGE_BEFORE)
PASSAGE(passage_after, PASSAGE_AFTER)

#define ENTRY(title, count, function, ...)                                                                             \
    {                                                                                                                  \
        .name = title, .arity = count, .value = function##_value, .partials = { __VA_ARGS__ }                          \
    }

const Primitive special_primitives[] = {
    ENTRY("log_inc_beta", 4, beta_tail, beta_tail_by_0, beta_tail_by_1, beta_tail_by_2, beta_tail_by_3),
    ENTRY("log_gamma_p", 2, gamma_below, gamma_below_by_0, gamma_below_by_1),
    ENTRY("log_gamma_q", 2, gamma_above, gamma_above_by_0, gamma_above_by_1),
    ENTRY("beta_quantile", 3, beta_quantile, beta_quantile_by_0, beta_quantile_by_1, beta_quantile_by_2),
    ENTRY("log_beta_below_series", 4, beta_race, beta_race_by_0, beta_race_by_1, beta_race_by_2, beta_race_by_3),
    ENTRY("log_student_below", 2, student_below, student_below_by_0, student_below_by_1),
    ENTRY("log_skew_normal_below", 2, skew_normal, skew_normal_by_z, skew_normal_by_alpha),
    ENTRY("log_scaled_bessel_i", 2, scaled_bessel, scaled_bessel_by_0, scaled_bessel_by_1),
    ENTRY("log_von_mises_above", 2, von_mises_above, von_mises_above_by_0, von_mises_above_by_1),
    ENTRY("hypergeometric_2F1", 4, gauss, gauss_by_0, gauss_by_1, gauss_by_2, gauss_by_3),
    ENTRY("stepped_product", 3, stepped_product, stepped_product_by_0),
    ENTRY("lmgamma", 2, lmgamma, NULL, lmgamma_by_x),
    ENTRY("log_passage_at", 8, passage_at, EIGHT_PARTIALS(passage_at)),
    ENTRY("log_passage_before", 8, passage_before, EIGHT_PARTIALS(passage_before)),
    ENTRY("log_passage_after", 8, passage_after, EIGHT_PARTIALS(passage_after)),
    {0},
};
