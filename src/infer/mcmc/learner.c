#include "infer/mcmc/learner.h"

#include <math.h>
#include <stdlib.h>

/* A stalled chain has had a round under each metric before it is first heated. */
enum { STALLS_BEFORE_HEAT = 2, HEATINGS_MAX = 24 };

void learner_init(Learner *learner, Arena *arena, size_t dimension, const Point *start) {
    *learner = (Learner){.own = metric_create(arena, dimension, 0),
                         .alone = true,
                         .log_step = log(0.5) - log((double)dimension) / 4,
                         .record = -INFINITY,
                         .temperature = 1};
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

void learner_tune_step(Learner *learner, double acceptance, double target) {
    bool above = acceptance > target;
    learner->reversals += above != learner->was_above;
    learner->was_above = above;
    /* The rejection rate goes about as the square of the step, which makes the first update a Newton step. */
    double gain = 1 / (2 * (1 - target) * (1 + learner->reversals));
    learner->log_step += fmax(-1.5, gain * (acceptance - target));
    learner->log_step = fmin(fmax(learner->log_step, -200), 5);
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
    return fmin(pow(3, 1 + learner->heatings++ % 4), fmax(3, gap / 8));
}

/* A chain that has come to rest far below the best is heated for a round, so that it can climb out of a dip that holds
 * next to no mass. It is never moved: if it finds no way out it stays, and R-hat shows it. */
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
