#include "base/series.h"

#include "base/special.h"

enum { TERMS_MAX = 20000000 };

/* Hankel's expansion, for x well above v^2. */
static Dual bessel_i_asymptotic(Dual v, Dual x) {
    Dual sum = 1;
    Dual term = 1;
    for (int k = 1; k < 60 && !dual_negligible(term, sum - 1); k++) {
        term = dual_times(term, dual_over((k - 0.5) * (k - 0.5) - dual_times(v, v), 2 * k * x));
        sum += term;
    }
    return dual_log(sum) - 0.5 * dual_log(x) - LOG_SQRT_TWO_PI;
}

/* log(h^n exp(-h) / n!), accurate for large n. */
static Dual log_poisson_term(Dual n, Dual h) {
    double count = dual_value(n);
    double rate = dual_value(h);
    double r = rate / count;
    double value = count < 100
                       ? count * log(rate) - rate - log_gamma(count + 1)
                       : count * (log(r) - (r - 1)) - 0.5 * log(count) - stirling_error(count) - LOG_SQRT_TWO_PI;
    return dual(value, dual_slope(n) * (log(rate) - digamma(count + 1)) + dual_slope(h) * (count - rate) / rate);
}

Dual log_scaled_bessel_i(Dual v, Dual x) {
    double order = dual_value(v);
    double size = dual_value(x);
    if (!(order >= 0 && size >= 0 && isfinite(order + size)))
        return dual(NAN, NAN);
    if (size == 0)
        return order == 0 ? -x : -INFINITY;
    if (size > 30 + order * order)
        return bessel_i_asymptotic(v, x);
    /* The power series, outwards from its largest term. */
    Dual quarter = 0.25 * dual_times(x, x);
    double peak = floor(0.5 * (hypot(order, size) - order));
    Dual sum = 1;
    Dual up = 1;
    Dual down = 1;
    for (int step = 1; step < TERMS_MAX; step++) {
        double k = peak + step;
        double j = peak + 1 - step;
        up = dual_times(up, dual_over(quarter, k * (v + k)));
        down = j > 0 ? dual_times(down, dual_over(j * (v + j), quarter)) : 0;
        sum += up + down;
        if (dual_negligible(up + down, sum))
            return log_poisson_term(peak, 0.5 * x) + log_poisson_term(v + peak, 0.5 * x) + dual_log(sum);
    }
    return dual(NAN, NAN);
}

static bool is_pole(Dual x) {
    return dual_value(x) <= 0 && dual_value(x) == floor(dual_value(x));
}

static Dual dual_log_gamma(Dual x) {
    return dual(log_gamma(dual_value(x)), dual_slope(x) * digamma(dual_value(x)));
}

static double gamma_sign(Dual x) {
    return dual_value(x) < 0 && fmod(floor(dual_value(x)), 2) != 0 ? -1 : 1;
}

static Dual gauss_series(Dual a, Dual b, Dual c, Dual z) {
    Dual sum = 1;
    Dual term = 1;
    double largest = 1;
    /* Terms can grow again until every factor is positive. */
    double settled = -fmin(dual_value(c), fmin(dual_value(a), dual_value(b)));
    for (int k = 0; k < TERMS_MAX; k++) {
        Dual top = dual_times(dual_times(term, z), dual_times(a + k, b + k));
        term = top == 0 ? 0 : dual_over(top, (c + k) * (k + 1));
        sum += term;
        largest = fmax(largest, fabs(dual_value(term)));
        if (term == 0 || (k > settled && dual_negligible(term, sum * fabs(1 - dual_value(z)))))
            return largest < 1e8 * fmax(fabs(dual_value(sum)), 1) ? sum : dual(NAN, NAN);
    }
    return dual(NAN, NAN);
}

Dual gauss_hypergeometric(Dual a, Dual b, Dual c, Dual z) {
    double x = dual_value(z);
    if (!isfinite(dual_value(a + b + c + z)))
        return dual(NAN, NAN);
    if (x < 0) { /* Pfaff's transformation; it keeps the smaller parameter, so that the terms fall faster */
        Dual kept = dual_value(a) < dual_value(b) ? a : b;
        Dual other = dual_value(a) < dual_value(b) ? b : a;
        return dual_times(dual_exp(-dual_times(kept, dual_log(1 - z))),
                          gauss_series(kept, c - other, c, dual_over(z, z - 1)));
    }
    if (x < 1 && !is_pole(a) && !is_pole(b) && fmin(dual_value(a), dual_value(b)) < 0 &&
        fmin(dual_value(c - a), dual_value(c - b)) > 0) /* Euler's, where it makes all terms positive */
        return dual_times(dual_exp(dual_times(c - a - b, dual_log(1 - z))), gauss_series(c - a, c - b, c, z));
    if (x < 1 || is_pole(a) || is_pole(b))
        return gauss_series(a, b, c, z);
    if (x != 1 || dual_value(c - a - b) <= 0)
        return dual(NAN, NAN);
    /* Gauss's sum. */
    double sign = gamma_sign(c) * gamma_sign(c - a) * gamma_sign(c - b);
    Dual size = dual_log_gamma(c) + dual_log_gamma(c - a - b) - dual_log_gamma(c - a) - dual_log_gamma(c - b);
    if (dual_slope(z) != 0)
        size += dual(0, dual_slope(z) * dual_value(a) * dual_value(b) / fmax(dual_value(c - a - b) - 1, 0));
    return sign * dual_exp(size);
}

/* A tail integral from `start` on. The integrand is 1 there and falls, first over about the given scale. */
typedef struct Tail {
    Dual (*integrand)(const struct Tail *tail, double distance);
    double start, scale;
    Dual sharpness;
} Tail;

/* The trapezoidal rule in u, where the distance is scale * exp(u - exp(-u)) (Takahasi and Mori 1974). */
static Dual integrate_tail(const Tail *tail) {
    const double step = 0.125;
    Dual sum = 0;
    for (int k = -30; k < 600; k++) {
        double squeeze = exp(-k * step);
        double distance = tail->scale * exp(-squeeze) / squeeze;
        Dual term = tail->integrand(tail, distance) * (distance * (1 + squeeze));
        sum += term;
        if (k > 0 && dual_negligible(term, sum))
            break;
    }
    return sum * step;
}

static Dual owen_integrand(const Tail *tail, double distance) {
    double rise = distance * (2 * tail->start + distance);
    return exp(-dual_value(tail->sharpness) * rise) / (1 + rise / (1 + tail->start * tail->start));
}

/* The log cdf at -h for h >= 0 and alpha >= 0: the integral of exp(-h^2 (1 + x^2) / 2) / (pi (1 + x^2)) from alpha on.
 */
static double skew_normal_thin_tail(double h, double alpha) {
    double whole = normal_cdf(-h);
    double mass = whole - 2 * owens_t(h, alpha);
    if (mass > 0.01 * whole && whole > 1e-12)
        return log(mass);
    Tail tail = {owen_integrand, alpha, 1 / (h * h * alpha + h + 1 / (1 + alpha)), 0.5 * h * h};
    double width = 1 + alpha * alpha;
    return log(dual_value(integrate_tail(&tail)) / M_PI) - log(width) - 0.5 * h * h * width;
}

double skew_normal_log_cdf(double z, double alpha) {
    if (isinf(z) || isnan(z + alpha))
        return z > 0 ? 0 * alpha : z + alpha;
    double thin = skew_normal_thin_tail(fabs(z), fabs(alpha));
    if (z <= 0 && alpha >= 0)
        return thin;
    if (z <= 0) {
        double both = M_LN2 + normal_log_cdf(z);
        return isinf(both) ? both : both + log1p(-exp(thin - both));
    }
    if (alpha <= 0)
        return log1p(-exp(thin));
    return z < 1 ? log(erf(z * M_SQRT1_2) + exp(thin)) : log1p(exp(thin) - erfc(z * M_SQRT1_2));
}

/* In u = tan(x / 2), the density is proportional to exp(2 kappa / (1 + u^2)) / (1 + u^2). */
static Dual von_mises_integrand(const Tail *tail, double distance) {
    double width = 1 + tail->start * tail->start;
    double rise = distance * (2 * tail->start + distance);
    return dual_exp(-tail->sharpness * (rise / (width + rise))) * (width / (width + rise));
}

Dual von_mises_log_tail(double x, Dual kappa) {
    double u = tan(0.5 * x);
    double width = 1 + u * u;
    Dual sharpness = 2 * kappa / width;
    double curvature = dual_value(sharpness) / width;
    Tail tail = {von_mises_integrand, u, 1 / (2 * u * curvature + sqrt(curvature) + 1 / (1 + u)), sharpness};
    return dual_log(integrate_tail(&tail) / (M_PI * width)) - sharpness * (u * u) - log_scaled_bessel_i(0, kappa);
}
