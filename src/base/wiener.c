/* With the start and delay fixed, the density is a short series (Navarro and Fuss 2009). All else is an integral of
 * it, taken on the log scale, so that the tails keep their digits. */
#include "base/wiener.h"

#include "base/special.h"

typedef struct Integrand {
    Dual (*log_value)(const struct Integrand *integrand, Dual x);
    const Diffusion *diffusion;
    Dual time;           /* fixed, for an integral over starts */
    Dual level, incline; /* an integral over times has the weight level + incline * time */
} Integrand;

static Dual log_add(Dual x, Dual y) {
    if (dual_value(x) == -INFINITY || dual_value(y) == -INFINITY)
        return dual_value(x) == -INFINITY ? y : x;
    double top = fmax(dual_value(x), dual_value(y));
    return top + dual_log(dual_exp(x - top) + dual_exp(y - top));
}

/* Gauss-Legendre on [-1, 1]; each node stands for a pair. */
enum { NODES = 12, PANELS_MAX = 400 };
static const double nodes[NODES / 2] = {0.1252334085114689, 0.3678314989981802, 0.5873179542866175,
                                        0.7699026741943047, 0.9041172563704748, 0.9815606342467192};
static const double weights[NODES / 2] = {0.2491470458134027, 0.2334925365383546, 0.2031674267230658,
                                          0.1600783285433464, 0.1069393259953189, 0.0471753363865120};

/* For an integrand with one peak, at or near `from`. Each panel is narrow enough that the integrand changes by a
 * bounded factor across it, and the walk ends when they stop counting. */
static Dual log_integral(const Integrand *integrand, Dual from, Dual to) {
    Dual span = to - from;
    Dual total = -INFINITY;
    if (dual_value(span) == 0)
        return total;
    double widest = fmin(1, 1.5 / fabs(dual_value(span)));
    double width = widest;
    double done = 0;
    for (int panel = 0; panel < PANELS_MAX; panel++) {
        width = fmin(width, 1 - done);
        Dual logs[NODES];
        double top = -INFINITY;
        double bottom = INFINITY;
        for (int i = 0; i < NODES; i++) {
            double node = i % 2 ? nodes[i / 2] : -nodes[i / 2];
            logs[i] = integrand->log_value(integrand, from + span * (done + 0.5 * width * (1 + node)));
            top = fmax(top, dual_value(logs[i]));
            bottom = fmin(bottom, dual_value(logs[i]));
        }
        if (!isfinite(top))
            break;
        bool negligible = top < dual_value(total) - 32;
        /* So far out, the logarithm's own rounding is larger than anything that the rule could resolve. */
        bool unresolvable = top - bottom < 1e-13 * fabs(top);
        if (top - bottom > 12 && !negligible && !unresolvable) {
            width *= fmax(0.01, fmin(0.5, 10 / (top - bottom)));
            continue;
        }
        Dual sum = 0;
        for (int i = 0; i < NODES; i++)
            sum += weights[i / 2] * dual_exp(logs[i] - top);
        total = log_add(total, top + dual_log(0.5 * width * sum));
        done += width;
        if (negligible || done > 1 - DBL_EPSILON || (unresolvable && fabs(top) > 1e12))
            return total + dual_log(dual_value(span) < 0 ? -span : span);
        if (top - bottom < 6)
            width = fmin(2 * width, widest);
    }
    return dual(NAN, NAN);
}

/* Without drift, at time u, for boundaries 1 apart and a start at distance w. */
static Dual log_standard_density(Dual u, Dual w) {
    if (dual_value(u) < 0.35) {
        Dual rate = dual_over(-2, u);
        Dual sum = w;
        for (int k = -2; k <= 2; k += k == -1 ? 2 : 1)
            sum += dual_times(w + 2 * k, dual_exp(dual_times(k * (k + w), rate)));
        return dual_log(sum) + 0.25 * dual_times(dual_times(w, w), rate) - 1.5 * dual_log(u) - LOG_SQRT_TWO_PI;
    }
    Dual decay = -0.5 * M_PI * M_PI * u;
    Dual sum = 0;
    for (int k = 1; k <= 4; k++) {
        Dual angle = k * M_PI * w;
        Dual sine = dual(sin(dual_value(angle)), cos(dual_value(angle)) * dual_slope(angle));
        sum += k * dual_times(sine, dual_exp((k * k - 1) * decay));
    }
    return dual_log(M_PI * sum) + decay;
}

static Dual log_density_from(const Integrand *integrand, Dual w) {
    const Diffusion *diffusion = integrand->diffusion;
    Dual t = integrand->time;
    Dual area = dual_times(diffusion->separation, diffusion->separation);
    Dual distance = dual_times(diffusion->separation, w);
    Dual variance = dual_times(diffusion->drift_sd, diffusion->drift_sd);
    Dual spread = 1 + dual_times(variance, t);
    Dual push = dual_times(variance, dual_times(distance, distance)) +
                dual_times(diffusion->drift, 2 * distance - dual_times(diffusion->drift, t));
    return log_standard_density(dual_over(t, area), w) + 0.5 * dual_over(push, spread) -
           0.5 * dual_log(dual_times(spread, dual_times(area, area)));
}

/* A range this small, relative to its place, is as good as its midpoint. */
static const double narrow = 1e-6;

static Dual log_density(const Diffusion *diffusion, Dual t) {
    Integrand starts = {.log_value = log_density_from, .diffusion = diffusion, .time = t};
    Dual w = 1 - diffusion->start;
    Dual range = diffusion->start_range;
    if (dual_value(range) < narrow * dual_value(w))
        return log_density_from(&starts, w);
    return log_integral(&starts, w - 0.5 * range, w + 0.5 * range) - dual_log(range);
}

static Dual log_weighted_density(const Integrand *integrand, Dual log_time) {
    Dual t = dual_exp(log_time);
    Dual weight = integrand->level + dual_times(integrand->incline, t);
    return dual_value(weight) > 0 ? log_density(integrand->diffusion, t) + log_time + dual_log(weight) : -INFINITY;
}

/* The times may be 0 or less, and infinite. */
static Dual log_mass(const Diffusion *diffusion, Dual first, Dual last, Dual level, Dual incline) {
    if (dual_value(last) <= 0 || dual_value(first) == INFINITY)
        return -INFINITY;
    Integrand times = {log_weighted_density, diffusion, 0, level, incline};
    double distance = dual_value(diffusion->separation) * (1 - dual_value(diffusion->start));
    double pull = hypot(dual_value(diffusion->drift), M_PI / dual_value(diffusion->separation));
    double peak = log(distance * distance / (1 + distance * pull));
    Dual from = dual_value(first) > 0 ? dual_log(first) : fmin(peak, log(dual_value(last))) - 80;
    Dual to = isinf(dual_value(last)) ? fmax(peak, dual_value(from)) + 80 : dual_log(last);
    if (peak >= dual_value(to))
        return log_integral(&times, to, from);
    if (peak <= dual_value(from))
        return log_integral(&times, from, to);
    return log_add(log_integral(&times, peak, from), log_integral(&times, peak, to));
}

Dual wiener_log_passage(const Diffusion *diffusion, Passage passage, Dual y) {
    Dual t = y - diffusion->delay;
    Dual range = diffusion->delay_range;
    if (isnan(dual_value(t)))
        return dual(NAN, NAN);
    if (dual_value(t) <= 0 || dual_value(range) < narrow * dual_value(t)) {
        t -= 0.5 * range;
        if (passage == PASSAGE_AT)
            return dual_value(t) > 0 ? log_density(diffusion, t) : -INFINITY;
        return passage == PASSAGE_BEFORE ? log_mass(diffusion, 0, t, 1, 0) : log_mass(diffusion, t, INFINITY, 1, 0);
    }
    /* A passage at a time between these two is seen before y with a chance that falls from 1 to 0. */
    Dual first = t - range;
    Dual height = dual_over(1, range);
    if (passage == PASSAGE_AT)
        return log_mass(diffusion, first, t, height, 0);
    if (passage == PASSAGE_BEFORE)
        return log_add(log_mass(diffusion, 0, first, 1, 0),
                       log_mass(diffusion, first, t, dual_over(t, range), -height));
    return log_add(log_mass(diffusion, t, INFINITY, 1, 0),
                   log_mass(diffusion, first, t, -dual_over(first, range), height));
}
