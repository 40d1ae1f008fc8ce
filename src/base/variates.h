/* Draws from the distributions that have no simple inverse cdf. A parameter outside its range gives NaN. */
#pragma once

#include "base/random.h"

/* With rate 1. The logarithm does not underflow for small shapes. */
double random_gamma(Random *random, double shape);
double random_log_gamma(Random *random, double shape);

double random_poisson(Random *random, double mean);
double random_binomial(Random *random, double trials, double chance);
/* The successes among `draws` taken without replacement. */
double random_hypergeometric(Random *random, double draws, double successes, double failures);
/* Between -pi and pi, with the mode at 0. */
double random_von_mises(Random *random, double kappa);
