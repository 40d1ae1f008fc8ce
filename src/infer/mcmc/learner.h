/* What each chain learns by itself during warm-up, and how it stands among the others. */
#pragma once

#include "infer/mcmc/sampler.h"

typedef struct {
    _Alignas(64) Metric own; /* diagonal */
    bool alone;              /* it uses its own metric rather than the shared one */
    double log_step, own_log_step;
    double reversals; /* of the step's error; the gain falls with them (Kesten 1958) */
    bool was_above;

    /* This round. */
    size_t iterations, divergences, roughs, evaluations_before;
    double log_density; /* the mean */
    double log_mass;    /* of a normal approximation to its surroundings, up to a constant */

    /* The mean log density of the last round, and the highest of any. */
    double earlier, record;

    bool straggling; /* far below the other chains, so it has no say in the shared metric */
    int stalls;      /* rounds in a row spent there without climbing */
    int heatings;
    double temperature;

    /* Heat can also send a chain off to infinity, so it is a trial, undone unless it ends higher than it began. */
    int trial_rounds; /* 0 when there is none */
    Point before;
    Quad *scale_before;
    double log_density_before, log_step_before;
} Learner;

/* The arena has a trap. */
void learner_init(Learner *learner, Arena *arena, size_t dimension, const Point *start);

void learner_open_round(Learner *learner, size_t evaluations);
/* Ends any trial by heat if another is due or `finally` is set, and begins the one that is due. The point is cool. */
void learner_turn_trial(Learner *learner, Point *current, bool finally);
void learner_observe(Learner *learner, const Chain *chain);
/* Sets the chain's step after a transition. */
void learner_tune_step(Learner *learner, Chain *chain, double target);
/* For once its own metric has been fitted to the round. */
void learner_estimate_mass(Learner *learner);
void learner_close_round(Learner *learner);

/* Whether this round took it well above all earlier ones. */
bool learner_is_climbing(const Learner *learner);

/* Marks the stragglers and sets each chain's temperature for the next round. Returns how many are worth waiting for.
 * `scratch` holds `count` numbers. */
size_t learners_rank(Learner *learners, size_t count, double *scratch);

/* The lower one. Reorders the values, of which there must be one. */
double median_of(double *values, size_t count);
