#include "base/special.h"

#include <math.h>

/* From here on the asymptotic series below are exact to rounding. */
enum { GAMMA_SERIES_FROM = 15, NORMAL_TAIL_FROM = 8 };

double log_gamma(double x) {
    int sign;
    return lgamma_r(x, &sign);
}

double tetragamma(double x) {
    if (x <= 0)
        return x == floor(x) ? NAN : tetragamma(1 - x) - 2 * pow(M_PI / sin(M_PI * x), 3) * cos(M_PI * x);
    double shift = 0;
    while (x < 2 * GAMMA_SERIES_FROM) {
        shift += 2 / (x * x * x);
        x += 1;
    }
    double r = 1 / (x * x);
    return -shift - r * (1 + 1 / x + r * (0.5 - r * (1.0 / 6 - r * (1.0 / 6 - r * (0.3 - r * 5 / 6)))));
}

double stirling_error(double x) {
    if (x < GAMMA_SERIES_FROM)
        return log_gamma(x) - (x - 0.5) * log(x) + x - LOG_SQRT_TWO_PI;
    double r = 1 / (x * x);
    return (1.0 / 12 - r * (1.0 / 360 - r * (1.0 / 1260 - r * (1.0 / 1680 - r / 1188)))) / x;
}

double stirling_error_slope(double x) {
    if (x < GAMMA_SERIES_FROM)
        return digamma(x) - log(x) + 0.5 / x;
    double r = 1 / (x * x);
    return -r * (1.0 / 12 - r * (1.0 / 120 - r * (1.0 / 252 - r * (1.0 / 240 - r / 132))));
}

double normal_log_density(double z) {
    return -0.5 * z * z - LOG_SQRT_TWO_PI;
}

double normal_cdf(double z) {
    return 0.5 * erfc(-z * M_SQRT1_2);
}

double normal_log_cdf(double z) {
    if (z > 0)
        return log1p(-normal_cdf(-z));
    return z < -NORMAL_TAIL_FROM ? normal_log_density(z) + normal_log_mills(-z) : log(normal_cdf(z));
}

double normal_mean_excess(double z) {
    if (!(z > NORMAL_TAIL_FROM))
        return exp(normal_log_density(z)) / normal_cdf(-z) - z;
    /* Laplace's continued fraction. */
    double rest = 0;
    for (int k = 18; k > 0; k--)
        rest = k / (z + rest);
    return rest;
}

double normal_log_mills(double z) {
    return z > NORMAL_TAIL_FROM ? -log(z + normal_mean_excess(z)) : normal_log_cdf(-z) - normal_log_density(z);
}

double normal_quantile(double p) {
    return -M_SQRT2 * inverse_erfc(2 * p);
}

double normal_log_quantile(double log_p) {
    if (log_p > -M_LN2)
        return -normal_quantile(-expm1(log_p));
    if (!(log_p < -700) || isinf(log_p))
        return normal_quantile(exp(log_p));
    /* Solves z^2 / 2 = log(Mills' ratio / sqrt(2 pi)) - log_p; each pass gains a factor of z^2. */
    double z = M_SQRT2 * sqrt(-log_p);
    for (int pass = 0; pass < 6; pass++)
        z = M_SQRT2 * sqrt(normal_log_mills(z) - LOG_SQRT_TWO_PI - log_p);
    return -z;
}
