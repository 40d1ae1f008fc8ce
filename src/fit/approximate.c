#include "fit/approximate.h"

#include "base/vector.h"
#include "infer/variational/pathfinder.h"
#include "stats/psis.h"

enum {
    CHECK_DRAWS_MIN = 1000, /* behind the ELBO and Pareto k, however few the user keeps */
    ROUGH_DRAWS = 64,
    POOL_FACTOR = 2,           /* how many more draws Pathfinder makes than it keeps */
    POOL_VALUES_MAX = 1 << 22, /* a larger pool is drawn twice instead of being stored */
};

/* Pareto k is blind to scale: it can be huge for weights that differ by a few percent, as they do when a normal fits
 * all but the far tails. So weights this even pass whatever k is. */
static const double EVEN_SHARE = 0.9;

Closeness closeness_of(Arena *scratch, size_t count, double *log_weights) {
    double effective;
    estimate_log_mean(count, log_weights, &effective);
    double k = psis_smooth(scratch, count, log_weights, 1), limit = psis_k_limit(count),
           share = effective / (double)count;
    return (Closeness){k, limit, share, k <= limit || share >= EVEN_SHARE};
}

static const char *irregularity(const Mode *mode) {
    if (!mode->stationary)
        return "the density has no smooth top: it is unbounded, or has a kink or a wall there";
    if (mode->escape)
        return "the density keeps rising towards infinity, so the posterior is improper";
    return "the density is level in some direction at its top: some parameters are not identified";
}

Laplace laplace_fit(Study *study, Batch *posterior) {
    size_t n = study->dimension;
    if (n > CURVATURE_DIMENSION_LIMIT)
        trap_raise(&study->trap,
                   "error: Laplace's method takes at most %d parameters, and this model has %zu\n"
                   "hint: use sample or variational",
                   CURVATURE_DIMENSION_LIMIT, n);
    study->stage = "optimising";
    Modes modes = modes_find(posterior, study_starts(study, posterior, APPROXIMATE_STARTS, true), APPROXIMATE_STARTS);
    double masses[APPROXIMATE_STARTS];
    for (size_t k = 0; k < modes.count; k++) {
        const Mode *mode = &modes.items[k];
        double width = ((double)n * LOG_TWO_PI - mode->curvature.log_determinant) / 2;
        masses[k] = mode_is_regular(mode) ? mode->value + width : -INFINITY;
    }
    size_t best = vector_argmax(modes.count, masses);
    if (masses[best] == -INFINITY)
        trap_raise(&study->trap, "error: there is no normal approximation at the mode, because %s\nhint: use sample",
                   irregularity(modes.items));
    return (Laplace){gaussian_at_mode(&study->arena, n, &modes.items[best]), masses[best],
                     -expm1(masses[best] - vector_log_sum_exp(modes.count, masses))};
}

static bool is_far_outside(Study *study, const Gaussian *q, const double *point) {
    size_t n = study->dimension;
    double *offset = ARENA_NEW(&study->arena, double, n);
    vector_step(n, point, -1, q->mean, offset);
    gaussian_whiten(q, 1, offset);
    return vector_dot(n, offset, offset) > 25 + 4 * (double)n;
}

static double rough_elbo(Batch *posterior, const Gaussian *q, Random *random) {
    Approximation draws = approximation_draw(posterior, mixture_of_one(q), ROUGH_DRAWS, 0, random);
    return approximation_elbo(posterior->arena, &draws).value;
}

/* A path far from q stands for another mode, and an ELBO is about the log of its mode's mass. Paths may share a
 * mode, so only the best counts. */
static double share_missed(Study *study, Batch *posterior, const Gaussian *q, Mixture paths, Random *random) {
    double elsewhere = -INFINITY;
    for (const Gaussian *path = paths.parts; path < paths.parts + paths.count; path++)
        if (is_far_outside(study, q, path->mean) && is_far_outside(study, path, q->mean))
            elsewhere = fmax(elsewhere, rough_elbo(posterior, path, random));
    return elsewhere > -INFINITY ? 1 / (1 + exp(rough_elbo(posterior, q, random) - elsewhere)) : 0;
}

static Mixture fit_family(Study *study, Batch *posterior, Approximate *result) {
    if (result->family == FAMILY_LAPLACE) {
        Laplace laplace = laplace_fit(study, posterior);
        result->fit = (ElboFit){.q = laplace.q, .converged = true};
        result->missed = laplace.missed;
        return mixture_of_one(&result->fit.q);
    }
    if (result->family == FAMILY_FULL_RANK && study->dimension > FULL_RANK_DIMENSION_LIMIT)
        trap_raise(&study->trap,
                   "error: the full-rank family takes at most %d parameters, and this model has %zu\n"
                   "hint: use the mean-field family or Pathfinder",
                   FULL_RANK_DIMENSION_LIMIT, study->dimension);
    study->stage = "optimising";
    Random random = random_stream(study->options.seed, STREAM_FIT, 0, 0);
    const double *starts = study_starts(study, posterior, APPROXIMATE_STARTS, true);
    Mixture paths = pathfinder_fit(posterior, starts, APPROXIMATE_STARTS, &random);
    if (result->family == FAMILY_PATHFINDER) {
        result->fit.converged = true;
        return paths;
    }
    study->stage = "fitting";
    result->fit = elbo_maximize(posterior, paths.parts, result->family == FAMILY_FULL_RANK, &random);
    result->missed = share_missed(study, posterior, &result->fit.q, paths, &random);
    return mixture_of_one(&result->fit.q);
}

/* In random order, so that any part of the draws is a fair sample. */
static Approximation resampled(Batch *posterior, Mixture q, const Approximation *pool, const double *log_weights,
                               size_t count, Random *random) {
    Arena *arena = posterior->arena;
    size_t *chosen = ARENA_NEW(arena, size_t, count), *unplaced = ARENA_NEW(arena, size_t, count),
           *places = ARENA_NEW(arena, size_t, count);
    resample(random, pool->count, log_weights, count, chosen);
    Approximation kept = {count,
                          batch_vectors(posterior, count),
                          ARENA_NEW(arena, double, count),
                          ARENA_NEW(arena, double, count),
                          .kept = pool->kept,
                          .stored = count};
    for (size_t k = 0; k < count; k++)
        unplaced[k] = k;
    for (size_t left = count; left > 0; left--) {
        size_t *pick = &unplaced[random_below(random, left)];
        places[*pick] = left - 1;
        kept.log_p[left - 1] = pool->log_p[chosen[*pick]];
        kept.log_q[left - 1] = pool->log_q[chosen[*pick]];
        *pick = unplaced[left - 1];
    }
    approximation_recall(pool, posterior, q, count, chosen, places, kept.points);
    return kept;
}

Approximate approximate_posterior(Study *study, Family family, size_t draws) {
    if (family == FAMILY_AUTOMATIC)
        family = study->dimension <= FULL_RANK_BY_DEFAULT ? FAMILY_FULL_RANK : FAMILY_MEAN_FIELD;
    Approximate result = {.family = family};
    Batch posterior = study_batch(study, TARGET_POSTERIOR);
    Mixture q = fit_family(study, &posterior, &result);

    study->stage = "drawing";
    size_t count = family == FAMILY_PATHFINDER ? POOL_FACTOR * draws : draws;
    count = count < CHECK_DRAWS_MIN ? CHECK_DRAWS_MIN : count;
    Random random = random_stream(study->options.seed, STREAM_APPROXIMATE, 0, 0);
    size_t stored = family != FAMILY_PATHFINDER ? draws : count * study->dimension <= POOL_VALUES_MAX ? count : 0;
    Approximation made = approximation_draw(&posterior, q, count, stored, &random);
    double *log_weights = approximation_log_ratios(&study->arena, &made);
    result.elbo = approximation_elbo(&study->arena, &made);
    result.closeness = closeness_of(&study->arena, count, log_weights);
    result.kept = made.kept;
    if (family == FAMILY_PATHFINDER)
        made = resampled(&posterior, q, &made, log_weights, draws, &random);

    static const char *const columns[] = {"lp__", "lp_approx__"};
    Draws *table = study_draws(study, columns, 2, 1);
    study_record(study, &table->kept, draws, made.points);
    generator_report(study->generator, table);
    vector_copy(draws, made.log_p, draws_column(table, &table->kept, 0));
    vector_copy(draws, made.log_q, draws_column(table, &table->kept, 1));
    return result;
}
