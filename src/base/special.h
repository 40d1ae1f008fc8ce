/* Special functions. All are thread-safe, and give NaN outside their domain. */
#pragma once

#include "base/boost_math.h"

#define LOG_SQRT_TWO_PI 0.91893853320467274178

double log_gamma(double x); /* of the absolute value */
double tetragamma(double x);

/* What Stirling's formula leaves out of log_gamma(x), and its derivative. */
double stirling_error(double x);
double stirling_error_slope(double x);

/* Of the standard normal distribution. */
double normal_log_density(double z);
double normal_cdf(double z);
double normal_log_cdf(double z);
double normal_quantile(double p);
double normal_log_quantile(double log_p);
/* Mills' ratio is the upper tail over the density. The excess, 1 / ratio - z, is the mean distance of that tail from z.
 */
double normal_log_mills(double z);
double normal_mean_excess(double z);
