#include "infer/mcmc/learner.h"

#include <math.h>
#include <stdlib.h>

/* A stalled chain has had a round under each metric before it is first heated. */
enum { STALLS_BEFORE_HEAT = 2, HEATINGS_MAX = 24, TRIAL_ROUNDS = 4 };

void learner_init(Learner *learner, Arena *arena, size_t dimension, const Point *start) {
    *learner = (Learner){.own = metric_create(arena, dimension, 0),
                         .alone = true,
                         .log_step = log(0.5) - log((double)dimension) / 4,
                         .record = -INFINITY,
                         .temperature = 1,
                         .before = point_create(arena, dimension),
                         .scale_before = quads_new(arena, quads_for(dimension))};
    for (size_t i = 0; i < dimension; i++)
        ((double *)learner->own.scale)[i] = 1 / sqrt(fmax(1, fabs(((const double *)start->gradient)[i])));
}

void learner_open_round(Learner *learner, size_t evaluations) {
    learner->evaluations_before = evaluations;
    learner->iterations = learner->divergences = learner->roughs = 0;
    learner->log_density = 0;
}

void learner_observe(Learner *learner, const Chain *chain) {
    double log_density = chain->current->log_density * learner->temperature;
    learner->log_density += (log_density - learner->log_density) / (double)++learner->iterations;
    learner->divergences += chain->divergent;
    learner->roughs += chain->rough;
}

void learner_tune_step(Learner *learner, Chain *chain, double target) {
    double acceptance = chain->acceptance;
    bool above = acceptance > target;
    learner->reversals += above != learner->was_above;
    learner->was_above = above;
    /* The rejection rate goes about as the square of the step, which makes the first update a Newton step. */
    double gain = 1 / (2 * (1 - target) * (1 + learner->reversals));
    learner->log_step += fmax(-1.5, gain * (acceptance - target));
    learner->log_step = fmin(fmax(learner->log_step, -200), 5);
    chain->step = exp(learner->log_step);
}

void learner_estimate_mass(Learner *learner) {
    learner->log_mass = learner->log_density;
    for (size_t i = 0; i < learner->own.dimension; i++)
        learner->log_mass += log(((double *)learner->own.scale)[i]);
}

void learner_close_round(Learner *learner) {
    learner->earlier = learner->log_density;
    learner->record = fmax(learner->record, learner->log_density);
}

/* The standard deviation of a normal posterior's log density. */
static double usual_swing(const Learner *learner) {
    return sqrt((double)learner->own.dimension / 2);
}

static bool has_risen(const Learner *learner, double from) {
    return learner->log_density - from > 1 + 1.5 * usual_swing(learner);
}

bool learner_is_climbing(const Learner *learner) {
    return has_risen(learner, learner->record);
}

static bool trial_has_succeeded(const Learner *learner) {
    return learner->log_density > learner->log_density_before + 3 * usual_swing(learner);
}

void learner_turn_trial(Learner *learner, Point *current, bool finally) {
    size_t dimension = learner->own.dimension;
    bool due = learner->temperature > 1;
    if (trial_has_succeeded(learner))
        learner->trial_rounds = 0;
    if (learner->trial_rounds > 0 && (due || finally || learner->trial_rounds >= TRIAL_ROUNDS)) {
        point_copy(&learner->before, dimension, current);
        memcpy(learner->own.scale, learner->scale_before, dimension * sizeof(double));
        learner->log_density = learner->earlier = learner->log_density_before;
        learner->own_log_step = learner->log_step_before;
        if (learner->alone)
            learner->log_step = learner->own_log_step;
        learner->trial_rounds = 0;
    }
    learner->trial_rounds += due || learner->trial_rounds > 0;
    if (!due)
        return;
    point_copy(current, dimension, &learner->before);
    memcpy(learner->scale_before, learner->own.scale, dimension * sizeof(double));
    learner->log_density_before = learner->log_density;
    learner->log_step_before = learner->own_log_step;
    learner->log_step += log(learner->temperature) / 2;
}

/* No higher than in the last round, or back where it was before it was heated. */
static bool is_at_rest(const Learner *learner) {
    return !has_risen(learner, learner->earlier) ||
           fabs(learner->log_density - learner->record) < 3 * usual_swing(learner);
}

/* Both must be far lower, since a wide place has low density and may yet hold most of the mass. */
static bool is_far_below(const Learner *learner, double log_density, double log_mass) {
    double margin = 10 + 6 * usual_swing(learner);
    return learner->log_density < log_density - margin && learner->log_mass < log_mass - margin;
}

/* Hotter each time, and then from the bottom again. The walls of a dip are seldom higher than it lies below the peak.
 */
static double next_temperature(Learner *learner, double gap) {
    return fmin(pow(3, 1 + learner->heatings++ % 4), fmax(2, gap / (double)(learner->own.dimension + 2)));
}

/* A chain that has come to rest far below the best is heated for a round, so that it can climb out of a dip that holds
 * next to no mass. If it finds no way out it stays, and R-hat shows it. */
size_t learners_rank(Learner *learners, size_t count, double *scratch) {
    size_t cool = 0, awaited = 0;
    const Learner *best = NULL;
    for (const Learner *learner = learners; learner < learners + count; learner++) {
        if (learner->temperature > 1)
            continue;
        scratch[cool++] = learner->log_density;
        if (!best || learner->log_mass > best->log_mass)
            best = learner;
    }
    if (!best)
        return count;
    double middle = median_of(scratch, cool);
    for (Learner *learner = learners; learner < learners + count; learner++) {
        bool was_hot = learner->temperature > 1, hopeful = learner->heatings < HEATINGS_MAX;
        bool stalled = !was_hot && is_far_below(learner, best->log_density, best->log_mass) && is_at_rest(learner);
        learner->stalls = stalled ? learner->stalls + 1 : 0;
        learner->straggling = was_hot || stalled || is_far_below(learner, middle, best->log_mass);
        bool trapped = learner->stalls >= (learner->heatings ? 1 : STALLS_BEFORE_HEAT);
        learner->temperature =
            trapped && hopeful ? next_temperature(learner, best->log_density - learner->log_density) : 1;
        awaited += learner->straggling && (hopeful || !trapped);
    }
    return awaited;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median_of(double *values, size_t count) {
    qsort(values, count, sizeof *values, ascending);
    return values[(count - 1) / 2];
}
