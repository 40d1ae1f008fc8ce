/* I_x(a, b) is the kernel x^a y^b / B(a, b) over a continued fraction, as in DiDonato and Morris (1992). Their form of
 * the fraction, and the kernel's saddle-point form, depend on x through lambda = a y - b x, so nothing cancels. */
#include "base/incomplete.h"

#include "base/special.h"

/* At the mean, the fraction needs about 10 terms times the cube root of the smaller shape. */
enum { TERMS_MAX = 20000000 };

typedef struct {
    double x, y, log_x, log_y;
} Split;

static Split split(double u, double v) {
    double total = u + v;
    double x = u / total;
    double y = v / total;
    return (Split){x, y, x > DBL_MIN ? log(x) : log(u) - log(total), y > DBL_MIN ? log(y) : log(v) - log(total)};
}

static Split mirror(Split at) {
    return (Split){at.y, at.x, at.log_y, at.log_x};
}

/* log(1 + t) - t, for |t| < 1/2. */
static double log1p_less(double t) {
    if (fabs(t) > 0.01)
        return log1p(t) - t;
    double r = t / (2 + t);
    double s = r * r;
    return r * (2 * s * (1.0 / 3 + s * (1.0 / 5 + s / 7)) - t);
}

/* One shape's part of the log kernel. The excess is n x - a, where n = a + b. */
static Dual kernel_part(Dual shape, double n, double excess, double log_x) {
    double a = dual_value(shape);
    bool near = fabs(excess) < 0.5 * a;
    double log_ratio = near ? log1p(excess / a) : log_x + log(n) - log(a);
    double value = (near ? a * log1p_less(excess / a) : a * log_ratio - excess) - stirling_error(a);
    if (dual_slope(shape) == 0)
        return value;
    return dual(value, dual_slope(shape) * (log_ratio - stirling_error_slope(a)));
}

static Dual log_kernel(Dual a, Dual b, Split at) {
    double p = dual_value(a);
    double q = dual_value(b);
    double n = p + q;
    double lambda = p * at.y - q * at.x;
    double spread = 0.5 * (log(fmin(p, q)) + log(fmax(p, q) / n)) + stirling_error(n) - LOG_SQRT_TWO_PI;
    double slope = 0.5 * (dual_slope(a) / p * (q / n) + dual_slope(b) / q * (p / n));
    if (dual_slope(a + b) != 0)
        slope += dual_slope(a + b) * stirling_error_slope(n);
    return kernel_part(a, n, -lambda, at.log_x) + kernel_part(b, n, lambda, at.log_y) + dual(spread, slope);
}

/* Summed by Steed's method. */
static Dual fraction(Dual a, Dual b, Split at) {
    Dual lambda = a * at.y - b * at.x;
    double sd = 1 / sqrt(1 / dual_value(a) + 1 / dual_value(b));
    double z = dual_value(lambda) / sd;
    if (sd > 1e8 && z < 1) { /* the normal limit errs less than rounding x does */
        double excess = normal_mean_excess(z);
        return (z + excess) * dual(sd, excess * dual_slope(lambda));
    }
    Dual sum = dual_times(dual_over(a, a + 1), lambda + 1);
    Dual ratio = 0;
    Dual step = 0;
    for (int term = 1; term < TERMS_MAX; term++) {
        double m = term;
        Dual width = a + (2 * m - 1);
        Dual lead = dual_over(m * at.x * (b - m), width);
        Dual top = dual_times(dual_times(dual_over(a + (m - 1), width), (a + b + (m - 1)) * at.x), lead);
        Dual bottom = m + lead + dual_times(dual_over(a + m, width + 2), lambda + (1 + m * (1 + at.y)));
        Dual carried = dual_times(top, ratio);
        ratio = dual_over(1, bottom + carried);
        step = dual_times(term == 1 ? top : -dual_times(carried, step), ratio);
        sum += step;
        if (dual_negligible(step, sum))
            return sum;
    }
    return NAN;
}

static bool in_lower_tail(double a, double b, Split at) {
    return at.x * (b + 1) < at.y * (a + 1);
}

static bool in_domain(double a, double b, double u, double v) {
    return a > 0 && b > 0 && u >= 0 && v >= 0 && u + v > 0 && isfinite(a + b);
}

static Dual log_lower_tail(Dual a, Dual b, Split at) {
    return log_kernel(a, b, at) - dual_log(fraction(a, b, at));
}

Dual log_incomplete_beta(Dual a, Dual b, double u, double v) {
    double p = dual_value(a);
    double q = dual_value(b);
    if (!in_domain(p, q, u, v))
        return dual(NAN, NAN);
    if (u == 0 || isinf(v))
        return -INFINITY;
    if (v == 0 || isinf(u))
        return 0;
    Split at = split(u, v);
    if (in_lower_tail(p, q, at))
        return log_lower_tail(a, b, at);
    Dual other = log_lower_tail(b, a, mirror(at));
    double rest = exp(dual_value(other));
    /* Only a tiny shape leaves nearly all the mass in the tail. Subtracting it would lose digits. */
    if (rest > 0.99 && at.y > DBL_MIN && at.x > DBL_MIN) {
        double mass = at.x < at.y ? incomplete_beta(p, q, at.x) : incomplete_beta_complement(q, p, at.y);
        return dual_log(dual(mass, -rest * dual_slope(other)));
    }
    return dual(log1p(-rest), -rest * dual_slope(other) / (1 - rest));
}

double log_incomplete_beta_rate(double a, double b, double u, double v) {
    if (!in_domain(a, b, u, v))
        return NAN;
    if (u == 0 || isinf(v))
        return log(a);
    if (v == 0 || isinf(u))
        return -INFINITY;
    Split at = split(u, v);
    if (in_lower_tail(a, b, at))
        return log(dual_value(fraction(a, b, at)));
    return dual_value(log_kernel(a, b, at) - log_incomplete_beta(a, b, u, v));
}

/* The log of I is concave in the log odds, so Newton's method converges from anywhere. */
static double log_odds_quantile(double a, double b, double log_p) {
    double t = log(a) - log(b);
    for (int pass = 0; pass < 200; pass++) {
        double u = exp(fmin(t, 0));
        double v = exp(fmin(-t, 0));
        if (u < DBL_MIN || v < DBL_MIN) { /* the quantile is at an end, unless a step has overshot */
            if (t > 0 || dual_value(log_incomplete_beta(a, b, DBL_MIN, 1)) > log_p)
                return t * INFINITY;
            u = DBL_MIN;
            t = log(u);
        }
        double step = (log_p - dual_value(log_incomplete_beta(a, b, u, v))) / exp(log_incomplete_beta_rate(a, b, u, v));
        if (pass > 0 && !(step > DBL_EPSILON * fabs(t))) /* after the first step, all lead up */
            return t + step;
        t += step;
    }
    return t;
}

double inverse_incomplete_beta(double a, double b, double p) {
    if (!in_domain(a, b, p, 1 - p))
        return NAN;
    if (p == 0 || p == 1)
        return p;
    return 1 / (1 + exp(p <= 0.5 ? -log_odds_quantile(a, b, log(p)) : log_odds_quantile(b, a, log1p(-p))));
}

/* A gamma variable is the limit of b times the odds of a beta variable. A power of 2 keeps x exact. */
static double boundless_shape(double a, double x) {
    return ldexp(1, (int)fmin(logb(fmax(fmax(a, x), 1)) + 64, 1020));
}

Dual log_incomplete_gamma(Dual a, double x, bool upper) {
    double b = boundless_shape(dual_value(a), x);
    return upper ? log_incomplete_beta(b, a, b, x) : log_incomplete_beta(a, b, x, b);
}

double log_incomplete_gamma_rate(double a, double x, bool upper) {
    double b = boundless_shape(a, x);
    return upper ? log_incomplete_beta_rate(b, a, b, x) : log_incomplete_beta_rate(a, b, x, b);
}

/* Raising a by 1 takes g / a off the probability, where g is the ratio of beta functions, and raising d takes off g /
 * d. Raising both in turn takes it to 0, in the end by a factor of 4 each time. */
Dual log_beta_below_series(Dual a, Dual b, Dual c, Dual d) {
    if (!in_domain(dual_value(a), dual_value(b), 1, 1) || !in_domain(dual_value(c), dual_value(d), 1, 1))
        return dual(NAN, NAN);
    Dual g = 1;
    Dual sum = 0;
    for (int term = 0; term < TERMS_MAX; term++) {
        Dual first = dual_over(g, a);
        g = dual_times(dual_times(first, a + c), dual_over(a + b, a + b + c + d));
        a += 1;
        Dual second = dual_over(g, d);
        g = dual_times(dual_times(second, b + d), dual_over(c + d, a + b + c + d));
        d += 1;
        sum += first + second;
        if (dual_negligible(first + second, sum))
            return dual_log(sum);
    }
    return dual(NAN, NAN);
}
