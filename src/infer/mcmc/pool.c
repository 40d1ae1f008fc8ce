#include "infer/mcmc/pool.h"

#include <math.h>
#include <string.h>

#include "infer/mcmc/fisher.h"

Pool pool_create(Arena *arena, size_t dimension, size_t chains, bool with_gradients, double gradient_cost) {
    return (Pool){.arena = arena,
                  .chains = chains,
                  .learners = arena_lines(arena, chains, sizeof(Learner)),
                  .window = window_create(arena, dimension, chains, with_gradients),
                  .shared = metric_create(arena, dimension, fisher_rank_limit(dimension)),
                  .gradient_cost = gradient_cost,
                  .lengthening = 1,
                  .jumps = ARENA_NEW(arena, double, dimension),
                  .variances = ARENA_NEW(arena, double, dimension),
                  .weights = ARENA_NEW(arena, double, chains),
                  .scratch = ARENA_NEW(arena, double, chains)};
}

double pool_divergence_rate(const Pool *pool) {
    size_t sum = 0;
    for (size_t c = 0; c < pool->chains; c++)
        sum += pool->learners[c].divergences;
    return (double)sum / (double)(pool->chains * pool->learners->iterations);
}

double pool_rough_rate(const Pool *pool) {
    size_t sum = 0;
    for (size_t c = 0; c < pool->chains; c++)
        sum += pool->learners[c].roughs;
    return (double)sum / (double)(pool->chains * pool->learners->iterations);
}

/* How far past the spread of the draws a metric may reach. Gradients show a direction's width before the chains have
 * crossed it, but they do not see a wall of rejections, at which most trajectories end. */
static double reach(const Pool *pool) {
    return pool_divergence_rate(pool) > 0.45 ? 1 : 30;
}

void pool_fit_own(Pool *pool) {
    window_centre(&pool->window);
    double limit = reach(pool);
    memset(pool->weights, 0, pool->chains * sizeof(double));
    for (size_t c = 0; c < pool->chains; c++) {
        pool->weights[c] = 1;
        fisher_diagonal(&pool->window, pool->weights, limit, pool->arena, &pool->learners[c].own);
        pool->weights[c] = 0;
        learner_estimate_mass(&pool->learners[c]);
        pool->learners[c].reversals = 0.5;
    }
}

void pool_average(Pool *pool) {
    for (size_t i = 0; i < pool->shared.dimension; i++) {
        double sum = 0;
        for (size_t c = 0; c < pool->chains; c++)
            sum += log(((double *)pool->learners[c].own.scale)[i]);
        ((double *)pool->shared.scale)[i] = exp(sum / (double)pool->chains);
    }
}

/* Gives no chain more than a few times the middle one's say: one wild gradient would outweigh all other draws. */
static void weigh_chains(Pool *pool) {
    size_t dimension = pool->shared.dimension, count = 0;
    const double *scale = (const double *)pool->shared.scale;
    double *squares = ARENA_NEW(pool->arena, double, 2 * dimension);
    for (size_t c = 0; c < pool->chains; c++) {
        memset(squares, 0, 2 * dimension * sizeof(double));
        window_add_squares(&pool->window, c, 1, squares, squares + dimension);
        double size = 0;
        for (size_t i = 0; i < dimension; i++)
            size += squares[i] / (scale[i] * scale[i]) + squares[dimension + i] * scale[i] * scale[i];
        pool->weights[c] = pool->learners[c].straggling || !isfinite(size) ? 0 : size;
        if (pool->weights[c] > 0)
            pool->scratch[count++] = size;
    }
    double limit = count ? 4 * median_of(pool->scratch, count) : 0;
    for (size_t c = 0; c < pool->chains; c++)
        if (pool->weights[c] > 0)
            pool->weights[c] = fmin(1, limit / pool->weights[c]);
}

static double scale_change(const Metric *metric, const double *earlier) {
    double count = (double)metric->dimension, mean = 0, squares = 0;
    for (size_t i = 0; i < metric->dimension; i++) {
        double change = log(((double *)metric->scale)[i] / earlier[i]);
        mean += change / count;
        squares += change * change / count;
    }
    return sqrt(fmax(0, squares - mean * mean));
}

static void hand_out(Pool *pool, double lengthening) {
    size_t count = 0;
    for (size_t c = 0; c < pool->chains; c++)
        if (!pool->learners[c].straggling)
            pool->scratch[count++] = pool->learners[c].log_step;
    double log_step = fmin(0, median_of(pool->scratch, count) + log(lengthening / pool->lengthening));
    pool->lengthening = lengthening;
    for (Learner *learner = pool->learners; learner < pool->learners + pool->chains; learner++) {
        if (learner->alone)
            learner->own_log_step = learner->log_step;
        /* A straggler may be late on the same ridge or somewhere quite unlike it, so it takes the metrics in turn. */
        learner->alone = learner->straggling && (learner->temperature > 1 || !learner->alone);
        learner->log_step = learner->alone ? learner->own_log_step : log_step;
        learner->reversals = 1;
    }
}

double pool_fit_shared(Pool *pool, Random *random) {
    ArenaMark mark = arena_mark(pool->arena);
    const double *earlier = arena_copy(pool->arena, pool->shared.scale, pool->shared.dimension, sizeof(double));
    weigh_chains(pool);
    fisher_diagonal(&pool->window, pool->weights, reach(pool), pool->arena, &pool->shared);
    hand_out(pool, fisher_correct(&pool->window, pool->weights, reach(pool), pool->gradient_cost, random, pool->arena,
                                  &pool->shared));
    double change = scale_change(&pool->shared, earlier);
    arena_release(pool->arena, mark);
    return change;
}

void pool_add_jumps(Pool *pool) {
    if (pool->window.stride > 1 || pool->window.length < 2)
        return;
    window_add_jumps(&pool->window, pool->jumps, pool->variances);
    pool->jump_count += pool->chains * (pool->window.length - 1);
}

bool pool_overshoots(const Pool *pool) {
    if (pool->jump_count < 100)
        return false;
    double mean = 0, largest = -1;
    for (size_t i = 0; i < pool->shared.dimension; i++) {
        double correlation = 1 - pool->jumps[i] / pool->variances[i];
        mean += correlation / (double)pool->shared.dimension;
        largest = fmax(largest, correlation);
    }
    /* The largest of many estimates is high by chance. */
    double chance = fmax(0, sqrt(2 * log((double)pool->shared.dimension)) - 2) / sqrt((double)pool->jump_count);
    return mean < -0.05 && largest - chance < fmin(mean + 0.3, 0.1);
}

double pool_log_step(const Pool *pool) {
    double sum = 0, least = INFINITY;
    for (size_t c = 0; c < pool->chains; c++) {
        sum += pool->learners[c].log_step;
        least = fmin(least, pool->learners[c].log_step);
    }
    return fmin(sum / (double)pool->chains, least + log(2));
}

void pool_set_log_step(Pool *pool, double log_step) {
    for (size_t c = 0; c < pool->chains; c++)
        pool->learners[c].log_step = log_step;
}
