/* Densities with known moments, and a whole run of a sampler on one. */
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "infer/mcmc/starts.h"
#include "infer/mcmc/warmup.h"
#include "stats/summary.h"

enum { TARGET_DIMENSION_MAX = 200 };

typedef double LogDensity(size_t dimension, const double *x, double *gradient);

typedef struct {
    const Sampler *sampler;
    LogDensity *target;
    size_t dimension, chains, draws;
    long warmup; /* negative for automatic */
    uint64_t seed;
    int threads;
    double target_acceptance;
} Plan;

typedef struct Trial Trial;

typedef struct {
    const Trial *trial;
    int lanes;
} TrialLanes;

struct Trial {
    Plan plan;
    Error error;
    Trap trap;
    Arena arena;
    Ensemble *ensemble;
    Warmup *warmup;
    TrialLanes widths[2];

    double *draws;      /* [chain][draw][coordinate] */
    double *acceptance; /* each chain's mean */
    size_t warmup_iterations, warmup_evaluations, divergences;
    WarmupOutcome outcome;
};

static inline bool trial_evaluate(void *context, const double *points, double *log_densities, double *gradients,
                                  Error *error) {
    (void)error;
    const TrialLanes *width = context;
    size_t dimension = width->trial->plan.dimension, lanes = (size_t)width->lanes;
    for (size_t l = 0; l < lanes; l++) {
        double x[TARGET_DIMENSION_MAX], gradient[TARGET_DIMENSION_MAX];
        for (size_t i = 0; i < dimension; i++)
            x[i] = points[i * lanes + l];
        log_densities[l] = width->trial->plan.target(dimension, x, gradient);
        for (size_t i = 0; gradients && i < dimension; i++)
            gradients[i * lanes + l] = gradient[i];
    }
    return true;
}

static inline bool trial_open(void *context, int member, int lanes, Density *density, Error *error) {
    (void)member, (void)error;
    Trial *trial = context;
    *density = (Density){trial->plan.dimension, lanes, &trial->widths[lanes == LANES_MAX], trial_evaluate};
    return true;
}

static inline void trial_observe(void *context, size_t chain_index, size_t iteration) {
    Trial *trial = context;
    const Plan *plan = &trial->plan;
    if (trial->warmup) {
        warmup_observe(trial->warmup, chain_index);
        return;
    }
    const Chain *chain = ensemble_chain(trial->ensemble, chain_index);
    trial->acceptance[chain_index] += chain->acceptance / (double)plan->draws;
    memcpy(trial->draws + (chain_index * plan->draws + iteration) * plan->dimension, chain->current->position,
           plan->dimension * sizeof(double));
}

static inline void trial_explain(void *context, const double *point, Error *reason) {
    (void)context, (void)point;
    error_set(reason, "the reason");
}

/* Whether it ran or not, the trial needs trial_free. Asking for threads is enough to get them. */
static inline bool trial_run(Trial *trial, Plan plan) {
    *trial = (Trial){.plan = plan,
                     .trap.error = &trial->error,
                     .arena.trap = &trial->trap,
                     .widths = {{trial, LANES_MIN}, {trial, LANES_MAX}}};
    if (setjmp(trial->trap.jump))
        return false;
    trial->draws = ARENA_NEW(&trial->arena, double, plan.chains *plan.draws *plan.dimension);
    trial->acceptance = ARENA_NEW(&trial->arena, double, plan.chains);
    trial->ensemble = ensemble_create(&trial->arena, &(EnsembleOptions){.sampler = plan.sampler,
                                                                        .dimension = plan.dimension,
                                                                        .chains = plan.chains,
                                                                        .seed = plan.seed,
                                                                        .max_depth = 10,
                                                                        .threads = plan.threads ? plan.threads : 1,
                                                                        .context = trial,
                                                                        .open = trial_open,
                                                                        .observe = trial_observe});
    if (!starts_find(trial->ensemble, &trial->arena, &(StartHooks){.explain = trial_explain}, &trial->error))
        return false;
    trial->warmup =
        warmup_create(trial->ensemble, &trial->arena, &(WarmupOptions){plan.warmup, plan.target_acceptance, 0});
    for (size_t length; (length = warmup_plan(trial->warmup)) > 0; warmup_digest(trial->warmup)) {
        if (!ensemble_advance(trial->ensemble, length, SIZE_MAX, &trial->error))
            return false;
        trial->warmup_iterations += length;
    }
    trial->outcome = warmup_outcome(trial->warmup);
    trial->warmup = NULL;
    trial->warmup_evaluations = ensemble_evaluations(trial->ensemble);
    size_t before = ensemble_divergences(trial->ensemble);
    bool ran = ensemble_advance(trial->ensemble, plan.draws, SIZE_MAX, &trial->error);
    trial->divergences = ensemble_divergences(trial->ensemble) - before;
    return ran;
}

static inline void trial_free(Trial *trial) {
    ensemble_close(trial->ensemble);
    arena_free(&trial->arena);
}

static inline double trial_evaluations_per_draw(const Trial *trial) {
    return (double)(ensemble_evaluations(trial->ensemble) - trial->warmup_evaluations) /
           (double)(trial->plan.chains * trial->plan.draws);
}

/* Of one coordinate, raised to a power. */
static inline Summary trial_summary(Trial *trial, size_t coordinate, int power) {
    size_t count = trial->plan.chains * trial->plan.draws;
    double *values = ARENA_NEW(&trial->arena, double, count);
    for (size_t d = 0; d < count; d++)
        values[d] = pow(trial->draws[d * trial->plan.dimension + coordinate], power);
    Summary summary;
    DrawArray array = {values, trial->plan.chains, trial->plan.draws, 1, trial->plan.draws, 1, 0};
    assert_true(summarize(&array, 1, &summary, &trial->error));
    return summary;
}

static inline void assert_moment(Trial *trial, size_t coordinate, int power, double expected) {
    Summary summary = trial_summary(trial, coordinate, power);
    if (!(fabs(summary.mean - expected) < 4.5 * summary.mcse && summary.ess_bulk > 100))
        fail_msg("E x[%zu]^%d is %g +- %g (ESS %.0f), not %g", coordinate, power, summary.mean, summary.mcse,
                 summary.ess_bulk, expected);
}

static inline double standard_normal(size_t dimension, const double *x, double *gradient) {
    double sum = 0;
    for (size_t i = 0; i < dimension; i++) {
        gradient[i] = -x[i];
        sum -= x[i] * x[i] / 2;
    }
    return sum;
}

/* Independent normals with standard deviations 1e-6, 1e-3, 1, 1e3, ..., whose means are 50 of those from zero. */
static inline double badly_scaled(size_t dimension, const double *x, double *gradient) {
    double sum = 0, scale = 1e-6;
    for (size_t i = 0; i < dimension; i++, scale *= 1e3) {
        double z = x[i] / scale - 50;
        gradient[i] = -z / scale;
        sum -= z * z / 2;
    }
    return sum;
}

/* Unit variances, and every correlation is 0.99. */
static inline double correlated(size_t dimension, const double *x, double *gradient) {
    double rho = 0.99, total = 0, sum = 0;
    for (size_t i = 0; i < dimension; i++)
        total += x[i];
    for (size_t i = 0; i < dimension; i++) {
        gradient[i] = -(x[i] - rho * total / (1 + (double)(dimension - 1) * rho)) / (1 - rho);
        sum += x[i] * gradient[i] / 2;
    }
    return sum;
}

/* Student's t with 5 degrees of freedom, of variance 5/3. */
static inline double heavy_tailed(size_t dimension, const double *x, double *gradient) {
    double sum = 0;
    for (size_t i = 0; i < dimension; i++) {
        gradient[i] = -6 * x[i] / (5 + x[i] * x[i]);
        sum -= 3 * log1p(x[i] * x[i] / 5);
    }
    return sum;
}

/* The logarithm of an exponential variate: mean minus Euler's constant, variance pi^2 / 6. */
static inline double skewed(size_t dimension, const double *x, double *gradient) {
    double sum = 0;
    for (size_t i = 0; i < dimension; i++) {
        gradient[i] = 1 - exp(x[i]);
        sum += x[i] - exp(x[i]);
    }
    return sum;
}

/* A uniform on (0, 1) and a half-normal, both by rejection. */
static inline double walled(size_t dimension, const double *x, double *gradient) {
    (void)dimension;
    bool inside = x[0] > 0 && x[0] < 1 && x[1] > 0;
    gradient[0] = inside ? 0 : NAN;
    gradient[1] = -x[1];
    return inside ? -x[1] * x[1] / 2 : -INFINITY;
}

/* Unit normals at -20 and 20 in the first coordinate. */
static inline double two_modes(size_t dimension, const double *x, double *gradient) {
    double sum = standard_normal(dimension - 1, x + 1, gradient + 1), z = x[0] - copysign(20, x[0]);
    gradient[0] = -z;
    return sum - z * z / 2;
}

/* x[0] is standard normal, and the log of the others' variance. */
static inline double funnel(size_t dimension, const double *x, double *gradient) {
    double precision = exp(-x[0]), sum = -x[0] * x[0] / 2;
    gradient[0] = -x[0];
    for (size_t i = 1; i < dimension; i++) {
        gradient[i] = -x[i] * precision;
        gradient[0] += (x[i] * x[i] * precision - 1) / 2;
        sum -= (x[i] * x[i] * precision + x[0]) / 2;
    }
    return sum;
}
