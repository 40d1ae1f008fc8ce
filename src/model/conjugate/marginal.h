/* The distribution of one number, perhaps cut to an interval. */
#pragma once

#include <stdbool.h>

#include "base/random.h"

typedef enum {
    MARGINAL_UNIFORM,
    MARGINAL_BETA,    /* shapes a and b */
    MARGINAL_GAMMA,   /* x^c has shape a and rate b */
    MARGINAL_NORMAL,  /* mean a, sd b */
    MARGINAL_STUDENT, /* location a, scale b, c degrees of freedom; never cut */
} MarginalKind;

typedef struct {
    MarginalKind kind;
    double a, b, c;
    double lower, upper;
    /* Set by marginal_prepare. */
    bool cut;
    double log_mass, log_below, log_above; /* of the interval, and of the tails beyond its ends */
} Marginal;

void marginal_prepare(Marginal *marginal);
double marginal_log_density(const Marginal *marginal, double x);
/* The probability comes with its complement, so that both tails keep their digits. */
double marginal_quantile(const Marginal *marginal, double below, double above);
void marginal_moments(const Marginal *marginal, double *mean, double *sd);
double marginal_draw(const Marginal *marginal, Random *random);
