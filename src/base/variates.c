#include "base/variates.h"

#include <math.h>

/* Counts with a smaller mean are found by walking up the cdf. */
enum { WALK_MEAN_MAX = 48 };

/* Marsaglia and Tsang (2000). */
static double gamma_from_one(Random *random, double shape) {
    double d = shape - 1.0 / 3;
    double c = 1 / sqrt(9 * d);
    for (;;) {
        double z = random_normal(random);
        double t = c * z;
        if (t <= -1)
            continue;
        double growth = t * (3 + t * (3 + t));
        double u = random_uniform(random);
        if (u < 1 - 0.0331 * z * z * z * z || log(u) < 0.5 * z * z + d * (3 * log1p(t) - growth))
            return d * (1 + t) * (1 + t) * (1 + t);
    }
}

double random_gamma(Random *random, double shape) {
    return shape >= 1 && isfinite(shape) ? gamma_from_one(random, shape) : exp(random_log_gamma(random, shape));
}

double random_log_gamma(Random *random, double shape) {
    if (!(shape > 0 && isfinite(shape)))
        return NAN;
    if (shape >= 1)
        return log(gamma_from_one(random, shape));
    double boosted = log(gamma_from_one(random, shape + 1));
    return boosted + log(random_uniform(random)) / shape;
}

/* Inverts a cdf whose masses follow p(k + 1) = p(k) (first - k * fall) / (k + 1). */
static double walk(Random *random, double mass_at_zero, double first, double fall) {
    for (;;) {
        double left = random_uniform(random);
        double mass = mass_at_zero;
        for (int k = 0; mass > 0; k++) {
            left -= mass;
            if (left <= 0)
                return k;
            mass *= (first - k * fall) / (k + 1);
        }
    }
}

/* Large counts are split at an order statistic near the mean, which leaves a count of about its square root
 * (Devroye 1986, chapter X). */
double random_binomial(Random *random, double trials, double chance) {
    if (!(trials >= 0 && isfinite(trials) && chance >= 0 && chance <= 1))
        return NAN;
    if (chance > 0.5)
        return trials - random_binomial(random, trials, 1 - chance);
    if (trials * chance < WALK_MEAN_MAX) {
        double odds = chance / (1 - chance);
        return fmin(walk(random, exp(trials * log1p(-chance)), trials * odds, odds), trials);
    }
    double rank = floor(trials * chance);
    double below = gamma_from_one(random, rank);
    double cut = below / (below + gamma_from_one(random, trials + 1 - rank));
    if (cut <= chance)
        return rank + random_binomial(random, trials - rank, (chance - cut) / (1 - cut));
    return random_binomial(random, rank - 1, chance / cut);
}

double random_poisson(Random *random, double mean) {
    if (!(mean >= 0))
        return NAN;
    if (mean > 0x1p52) /* whole numbers are no longer exact */
        return mean;
    if (mean < WALK_MEAN_MAX)
        return walk(random, exp(-mean), mean, 0);
    double rank = floor(mean);
    double arrival = gamma_from_one(random, rank);
    return arrival <= mean ? rank + random_poisson(random, mean - arrival)
                           : random_binomial(random, rank - 1, mean / arrival);
}

/* Gives every ball a uniform key, and keeps those with the smallest keys. A cut near the last one settles most balls.
 */
double random_hypergeometric(Random *random, double draws, double successes, double failures) {
    if (!(draws >= 0 && successes >= 0 && failures >= 0 && draws <= successes + failures))
        return NAN;
    double count = 0;
    while (draws > 0 && draws < successes + failures) {
        double cut = draws / (successes + failures);
        double low_successes = random_binomial(random, successes, cut);
        double low_failures = random_binomial(random, failures, cut);
        if (low_successes + low_failures > draws) {
            successes = low_successes;
            failures = low_failures;
        } else {
            count += low_successes;
            draws -= low_successes + low_failures;
            successes -= low_successes;
            failures -= low_failures;
        }
    }
    return draws > 0 ? count + successes : count;
}

/* Rejection from a wrapped Cauchy distribution (Best and Fisher 1979), in terms of tan(x / 2) so that no concentration
 * cancels. Their r is 1 + gap / kappa. */
double random_von_mises(Random *random, double kappa) {
    if (!(kappa >= 0 && isfinite(kappa)))
        return NAN;
    double gap = 0.5 + 0.25 / (hypot(0.5, kappa) + kappa);
    double width = sqrt(0.5 * gap / (0.5 * gap + kappa));
    for (;;) {
        double u = width * tan(M_PI * (random_uniform(random) - 0.5));
        double c = gap + kappa * (2 * u * u / (1 + u * u));
        if (random_uniform(random) <= c * exp(1 - c))
            return 2 * atan(u);
    }
}
