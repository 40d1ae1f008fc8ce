/* The generators that the library's _rng functions are written over. */
#include "base/variates.h"
#include "stdlib/primitives.h"

/* Apart from the small numbers by which the inference methods name their streams. */
#define LIBRARY_PURPOSE UINT64_MAX

/* x starts with a key and a counter. */
#define STREAM (&(Random[]){random_stream((uint64_t)(int64_t)x[0], LIBRARY_PURPOSE, (uint64_t)(int64_t)x[1], 0)}[0])

FORMULA(draw_uniform, random_uniform(STREAM))
FORMULA(draw_normal, random_normal(STREAM))
FORMULA(draw_gamma, random_gamma(STREAM, x[2]))
FORMULA(draw_log_gamma, random_log_gamma(STREAM, x[2]))
FORMULA(draw_von_mises, random_von_mises(STREAM, x[2]))
FORMULA(draw_poisson, random_poisson(STREAM, x[2]))
FORMULA(draw_binomial, random_binomial(STREAM, x[2], x[3]))
FORMULA(draw_hypergeometric, random_hypergeometric(STREAM, x[2], x[3], x[4]))

const Primitive random_primitives[] = {
    {.name = "std_uniform_rng", .arity = 2, .value = draw_uniform, .random = true},
    {.name = "std_normal_rng", .arity = 2, .value = draw_normal, .random = true},
    {.name = "std_gamma_rng", .arity = 3, .value = draw_gamma, .random = true},
    {.name = "log_std_gamma_rng", .arity = 3, .value = draw_log_gamma, .random = true},
    {.name = "std_von_mises_rng", .arity = 3, .value = draw_von_mises, .random = true},
    /* Real, since it may be too large for an int. */
    {.name = "arrivals_rng", .arity = 3, .value = draw_poisson, .random = true},
    {.name = "successes_rng", .arity = 4, .value = draw_binomial, .integer = true, .random = true},
    {.name = "urn_rng", .arity = 5, .value = draw_hypergeometric, .integer = true, .random = true},
    {0},
};
