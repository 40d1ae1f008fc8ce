/* The log probability that a standard normal value lies in an interval. As one primitive it costs a third of what two
 * log cdfs and their difference do, and ordinal regressions spend their time here. */
#include <math.h>

#include "base/special.h"
#include "stdlib/primitives.h"

/* Mirrored into the lower tail, where the cdf keeps its digits until it underflows. */
static double log_between(double low, double high) {
    if (low > -high)
        return log_between(-high, -low);
    if (low == -INFINITY)
        return normal_log_cdf(high);
    if (high > -30)
        return log(normal_cdf(high) - normal_cdf(low));
    double whole = normal_log_cdf(high);
    return whole + log(-expm1(normal_log_cdf(low) - whole));
}

FORMULA(between_value, log_between(x[0], x[1]))
FORMULA(between_by_low, isinf(x[0]) ? 0 : -exp(normal_log_density(x[0]) - x[2]))
FORMULA(between_by_high, isinf(x[1]) ? 0 : exp(normal_log_density(x[1]) - x[2]))

const Primitive ordinal_primitives[] = {
    {.name = "log_Phi_between",
     .arity = 2,
     .value = between_value,
     .partials = {between_by_low, between_by_high},
     .vector_form = VECTOR_LOG_PHI_BETWEEN},
    {0},
};
