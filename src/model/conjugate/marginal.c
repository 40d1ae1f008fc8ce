/* The work is done on a standard scale t, on which the density is log-concave: the logit of a beta variate, the log of
 * a gamma variate with rate 1, the z score of a normal one. */
#include "model/conjugate/marginal.h"

#include "base/incomplete.h"
#include "base/special.h"
#include "base/variates.h"
#include "base/vector.h"

enum { NEWTON_STEPS = 200 };
static const double QUADRATURE_STEP = 0.125, QUADRATURE_REACH = 4.5;
/* With less mass than this, drawing until a draw falls inside costs more than inverting the cdf. */
static const double LOG_MASS_FOR_REJECTION = -3;

static double inverse_logit(double t) {
    return t < 0 ? exp(t) / (1 + exp(t)) : 1 / (1 + exp(-t));
}

static double log_add(double a, double b) {
    return a == -INFINITY ? b : vector_log_sum_exp(2, (double[]){a, b});
}

static bool is_reversed(const Marginal *m) {
    return m->kind == MARGINAL_GAMMA && m->c < 0;
}

static double standardised(const Marginal *m, double x) {
    return m->kind == MARGINAL_BETA    ? log(x) - log1p(-x)
           : m->kind == MARGINAL_GAMMA ? log(m->b) + m->c * log(x)
                                       : (x - m->a) / m->b;
}

static double declared(const Marginal *m, double t) {
    double x = m->kind == MARGINAL_BETA    ? inverse_logit(t)
               : m->kind == MARGINAL_GAMMA ? exp((t - log(m->b)) / m->c)
                                           : m->a + m->b * t;
    return fmin(fmax(x, m->lower), m->upper);
}

/* Also gives the log of its slope's size, unless log_slope is NULL. */
static double log_tail(const Marginal *m, double t, bool upper, double *log_slope) {
    double s = upper ? -t : t, unused;
    if (isinf(t))
        return s > 0 ? 0 : -INFINITY;
    log_slope = log_slope ? log_slope : &unused;
    if (m->kind == MARGINAL_GAMMA) {
        *log_slope = log_incomplete_gamma_rate(m->a, exp(t), upper);
        return dual_value(log_incomplete_gamma(m->a, exp(t), upper));
    }
    if (m->kind == MARGINAL_BETA) {
        double a = upper ? m->b : m->a, b = upper ? m->a : m->b, u = inverse_logit(s), v = inverse_logit(-s);
        *log_slope = log_incomplete_beta_rate(a, b, u, v);
        return dual_value(log_incomplete_beta(a, b, u, v));
    }
    *log_slope = -normal_log_mills(-s);
    return normal_log_cdf(s);
}

void marginal_prepare(Marginal *m) {
    m->log_mass = 0;
    m->log_below = m->log_above = -INFINITY;
    if (m->kind == MARGINAL_UNIFORM || m->kind == MARGINAL_STUDENT)
        return;
    double from = standardised(m, is_reversed(m) ? m->upper : m->lower);
    double to = standardised(m, is_reversed(m) ? m->lower : m->upper);
    m->cut = isfinite(from) || isfinite(to);
    m->log_below = log_tail(m, from, false, NULL);
    m->log_above = log_tail(m, to, true, NULL);
    bool high = m->log_below > m->log_above;
    double outer = log_tail(m, high ? from : to, high, NULL);
    m->log_mass = outer + log(-expm1((high ? m->log_above : m->log_below) - outer));
}

/* As the slope of the cdf, since the plain formulas cancel for huge shapes. */
double marginal_log_density(const Marginal *m, double x) {
    if (m->kind == MARGINAL_UNIFORM)
        return -log(m->upper - m->lower);
    double log_slope = 0, log_cdf = log_tail(m, standardised(m, x), false, &log_slope);
    double stretch = m->kind == MARGINAL_BETA ? x * (1 - x) : m->kind == MARGINAL_GAMMA ? x / fabs(m->c) : m->b;
    return log_cdf + log_slope - log(stretch) - m->log_mass;
}

/* Newton's method on the log tail, which is concave. Steps are limited at first, so that none lands in underflow. */
static double solve_tail(const Marginal *m, double log_p, bool upper) {
    if (m->kind == MARGINAL_NORMAL)
        return upper ? -normal_log_quantile(log_p) : normal_log_quantile(log_p);
    bool beta = m->kind == MARGINAL_BETA;
    double t = log(beta ? m->a / m->b : m->a), scale = fmin(1, sqrt(1 / m->a + (beta ? 1 / m->b : 0))), limit = scale;
    for (int i = 0; i < NEWTON_STEPS; i++, limit *= 1.5) {
        double log_slope, gap = log_p - log_tail(m, t, upper, &log_slope);
        double step = fmax(-limit, fmin(limit, (upper ? -gap : gap) * exp(-log_slope)));
        if (!isfinite(gap))
            break;
        t += step;
        if (fabs(step) <= 1e-9 * scale)
            break;
    }
    return t;
}

static double student_quantile(double nu, double below, double above) {
    double tail = 2 * fmin(below, above);
    if (tail == 1)
        return 0;
    double x = inverse_incomplete_beta(nu / 2, 0.5, tail);
    double rest = x > 0.5 && tail > 1e-6 ? inverse_incomplete_beta(0.5, nu / 2, 1 - tail) : 1 - x;
    return copysign(sqrt(nu * rest / x), below - above);
}

double marginal_quantile(const Marginal *m, double below, double above) {
    if (m->kind == MARGINAL_UNIFORM)
        return above * m->lower + below * m->upper;
    if (m->kind == MARGINAL_STUDENT)
        return m->a + m->b * student_quantile(m->c, below, above);
    double lower_tail = log_add(m->log_below, m->log_mass + log(is_reversed(m) ? above : below));
    double upper_tail = log_add(m->log_above, m->log_mass + log(is_reversed(m) ? below : above));
    return declared(m, solve_tail(m, fmin(lower_tail, upper_tail), upper_tail < lower_tail));
}

/* The formulas for cut distributions cancel far out in a tail, so this integrates the quantile function instead, by
 * the tanh-sinh rule (Takahasi and Mori 1974). */
static void cut_moments(const Marginal *m, double *mean, double *sd) {
    double middle = marginal_quantile(m, 0.5, 0.5), first = 0, second = 0;
    int reach = (int)(QUADRATURE_REACH / QUADRATURE_STEP);
    for (int i = -reach; i <= reach; i++) {
        double s = i * QUADRATURE_STEP, below = inverse_logit(M_PI * sinh(s)), above = inverse_logit(-M_PI * sinh(s));
        double weight = QUADRATURE_STEP * M_PI * cosh(s) * below * above;
        double gap = marginal_quantile(m, below, above) - middle;
        first += weight * gap;
        second += weight * gap * gap;
    }
    *mean = middle + first;
    *sd = sqrt(second - first * first);
}

/* log(gamma(a + s) / (gamma(a) a^s)), which keeps its digits for a huge a. */
static double log_rising_excess(double a, double s) {
    return (a + s - 0.5) * log1p(s / a) - s + stirling_error(a + s) - stirling_error(a);
}

static void gamma_moments(const Marginal *m, double *mean, double *sd) {
    double a = m->a, s = 1 / m->c;
    if (m->cut) {
        cut_moments(m, mean, sd);
    } else if (fabs(s) == 1) {
        *mean = s > 0 ? a / m->b : m->b / (a - 1);
        *sd = *mean / sqrt(s > 0 ? a : a - 2);
    } else {
        *mean = pow(a / m->b, s) * exp(log_rising_excess(a, s));
        *sd = *mean * sqrt(expm1(log_rising_excess(a, 2 * s) - 2 * log_rising_excess(a, s)));
    }
    *mean = isinf(m->upper) && a + s <= 0 ? INFINITY : *mean;
    *sd = isinf(m->upper) && a + 2 * s <= 0 ? INFINITY : *sd;
}

void marginal_moments(const Marginal *m, double *mean, double *sd) {
    *mean = m->a;
    *sd = m->b;
    if (m->kind == MARGINAL_GAMMA) {
        gamma_moments(m, mean, sd);
    } else if (m->cut) {
        cut_moments(m, mean, sd);
    } else if (m->kind == MARGINAL_UNIFORM) {
        *mean = (m->lower + m->upper) / 2;
        *sd = (m->upper - m->lower) / sqrt(12);
    } else if (m->kind == MARGINAL_BETA) {
        *mean = m->a / (m->a + m->b);
        *sd = sqrt(*mean * m->b / (m->a + m->b) / (m->a + m->b + 1));
    } else if (m->kind == MARGINAL_STUDENT) {
        *mean = m->c > 1 ? m->a : NAN;
        *sd = m->c > 2 ? m->b * sqrt(m->c / (m->c - 2)) : INFINITY;
    }
}

double marginal_draw(const Marginal *m, Random *random) {
    if (m->kind == MARGINAL_UNIFORM || m->kind == MARGINAL_STUDENT || m->log_mass < LOG_MASS_FOR_REJECTION) {
        double u = random_uniform(random);
        return marginal_quantile(m, u, 1 - u);
    }
    for (;;) {
        double t = m->kind == MARGINAL_NORMAL ? random_normal(random) : random_log_gamma(random, m->a);
        t -= m->kind == MARGINAL_BETA ? random_log_gamma(random, m->b) : 0;
        if (!m->cut || (t - standardised(m, m->lower)) * (t - standardised(m, m->upper)) <= 0)
            return declared(m, t);
    }
}
