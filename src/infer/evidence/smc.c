#include "infer/evidence/smc.h"

#include "base/vector.h"

enum { STAGES_MAX = 1000, MOVES_MIN = 2, MOVES_MAX = 20, LEAPS_MAX = 16, CHUNK = 32 };
static const double MEMORY_LEFT = 0.15;
static const double KEPT_SHARE = 0.7; /* of the effective sample size, in each stage */

typedef struct {
    Batch *target, *reference;
    Random *random;
    size_t dimension;
    double *particles, *log_weights;
    double temperature; /* the power of the target: from 0 to 1 */
    Gaussian metric;
    double step;
    double *proposals, *momenta, *gradients, *scratch; /* CHUNK vectors each */
} Smc;

static void log_ratios(Smc *smc, size_t count, const double *points, double *ratios) {
    double *bases = ARENA_NEW(smc->target->arena, double, count);
    batch_evaluate(smc->target, count, points, ratios, NULL);
    batch_evaluate(smc->reference, count, points, bases, NULL);
    for (size_t k = 0; k < count; k++)
        ratios[k] = bases[k] > -INFINITY ? ratios[k] - bases[k] : -INFINITY;
}

static double effective_count(size_t count, const double *ratios, double power) {
    double top = ratios[vector_argmax(count, ratios)], sum = 0, squares = 0;
    for (size_t k = 0; k < count; k++) {
        double weight = ratios[k] > -INFINITY ? exp(power * (ratios[k] - top)) : 0;
        sum += weight;
        squares += weight * weight;
    }
    return sum * sum / squares;
}

/* Bisects on a log scale, because a vague prior needs first steps like 1e-12. */
static double next_rise(const Smc *smc, size_t pilots) {
    double wanted = KEPT_SHARE * effective_count(pilots, smc->log_weights, 0), low = 1e-300,
           high = 1 - smc->temperature;
    if (effective_count(pilots, smc->log_weights, high) >= wanted)
        return high;
    for (int step = 0; step < 20; step++) {
        double middle = sqrt(low) * sqrt(high);
        if (effective_count(pilots, smc->log_weights, middle) >= wanted)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* Returns the log of the population's mean weight. */
static double reweigh(Smc *smc, size_t first, size_t count, double rise) {
    Arena *arena = smc->target->arena;
    size_t n = smc->dimension, *chosen = ARENA_NEW(arena, size_t, count);
    double *weights = smc->log_weights + first, *particles = smc->particles + first * n;
    for (size_t k = 0; k < count; k++)
        weights[k] *= rise;
    double log_mean = vector_log_mean_exp(count, weights);
    if (log_mean == -INFINITY)
        return log_mean;
    resample(smc->random, count, weights, count, chosen);
    const double *before = arena_copy(arena, particles, count * n, sizeof(double));
    for (size_t k = 0; k < count; k++)
        vector_copy(n, before + chosen[k] * n, particles + k * n);
    return log_mean;
}

/* The tempered log density at the proposals, with its gradient in the metric's coordinates. */
static void evaluate(Smc *smc, size_t count, double *values) {
    double bases[CHUNK], t = smc->temperature;
    batch_evaluate(smc->target, count, smc->proposals, values, smc->gradients);
    batch_evaluate(smc->reference, count, smc->proposals, bases, smc->scratch);
    for (size_t k = 0; k < count; k++)
        values[k] = t * values[k] + (1 - t) * bases[k];
    for (size_t i = 0; i < count * smc->dimension; i++)
        smc->gradients[i] = t * smc->gradients[i] + (1 - t) * smc->scratch[i];
    gaussian_pull_back(&smc->metric, count, smc->gradients);
}

/* One Hamiltonian transition of up to CHUNK particles. Returns how many moved. */
static size_t move_chunk(Smc *smc, size_t count, double *particles) {
    size_t n = smc->dimension, size = count * n, moved = 0;
    /* Now and then a much shorter step frees the particles in the neck of a funnel. */
    double before[CHUNK], after[CHUNK], step = smc->step * (0.5 + random_uniform(smc->random));
    step *= random_uniform(smc->random) < 0.25 ? 0.2 : 1;
    vector_copy(size, particles, smc->proposals);
    random_normals(smc->random, size, smc->momenta);
    evaluate(smc, count, before);
    for (size_t k = 0; k < count; k++)
        before[k] -= vector_dot(n, smc->momenta + k * n, smc->momenta + k * n) / 2;
    for (int leaps = (int)fmin(LEAPS_MAX, ceil(1.5 / smc->step)); leaps > 0; leaps--) {
        vector_add(size, step / 2, smc->gradients, smc->momenta);
        vector_copy(size, smc->momenta, smc->scratch);
        gaussian_stretch(&smc->metric, count, smc->scratch);
        vector_add(size, step, smc->scratch, smc->proposals);
        evaluate(smc, count, after);
        vector_add(size, step / 2, smc->gradients, smc->momenta);
        for (size_t k = 0; k < count; k++)
            if (after[k] == -INFINITY) { /* the gradient there is arbitrary, so the path is not reversible */
                before[k] = INFINITY;
                vector_copy(n, particles + k * n, smc->proposals + k * n);
                vector_fill(n, 0, smc->momenta + k * n);
                vector_fill(n, 0, smc->gradients + k * n);
            }
    }
    for (size_t k = 0; k < count; k++) {
        double change = after[k] - vector_dot(n, smc->momenta + k * n, smc->momenta + k * n) / 2 - before[k];
        if (log(random_uniform(smc->random)) < change) {
            vector_copy(n, smc->proposals + k * n, particles + k * n);
            moved++;
        }
    }
    return moved;
}

static double move(Smc *smc, size_t first, size_t count) {
    size_t moved = 0;
    for (size_t done = 0; done < count; done += CHUNK)
        moved += move_chunk(smc, count - done < CHUNK ? count - done : CHUNK,
                            smc->particles + (first + done) * smc->dimension);
    return (double)moved / (double)count;
}

/* The correlation between which particles were above the mean log weight before and which are now. */
static double memory_of(size_t count, const double *before, const double *now) {
    double pivot = vector_mean(count, before), was = 0, is = 0, both = 0;
    for (size_t k = 0; k < count; k++) {
        was += (before[k] > pivot) / (double)count;
        is += (now[k] > pivot) / (double)count;
        both += (before[k] > pivot && now[k] > pivot) / (double)count;
    }
    return (both - was * is) / sqrt(was * (1 - was) * is * (1 - is));
}

/* Returns how many moves it takes for the particles to forget their weights. */
static int tune_on_pilots(Smc *smc, size_t pilots) {
    smc->metric = gaussian_of_points(smc->target->arena, smc->dimension, pilots, smc->particles);
    double *before = ARENA_NEW(smc->target->arena, double, pilots);
    log_ratios(smc, pilots, smc->particles, before);
    int moves = 0;
    do {
        double acceptance = move(smc, 0, pilots);
        smc->step = fmin(1.2, fmax(1e-8, smc->step * exp(1.5 * (acceptance - 0.8))));
        log_ratios(smc, pilots, smc->particles, smc->log_weights);
    } while (++moves < MOVES_MIN || (moves < MOVES_MAX && memory_of(pilots, before, smc->log_weights) > MEMORY_LEFT));
    return moves;
}

SmcResult smc_estimate(Batch *target, Batch *reference, double *particles, size_t island_size, Random *random) {
    Arena *arena = target->arena;
    size_t pilots = SMC_PILOT_ISLANDS * island_size, others = SMC_ISLANDS * island_size, stages = 0;
    Smc smc = {.target = target,
               .reference = reference,
               .random = random,
               .dimension = target->density.dimension,
               .particles = particles,
               .log_weights = ARENA_NEW(arena, double, pilots + others),
               .step = 0.5,
               .proposals = batch_vectors(target, CHUNK),
               .momenta = batch_vectors(target, CHUNK),
               .gradients = batch_vectors(target, CHUNK),
               .scratch = batch_vectors(target, CHUNK)};
    double log_z[SMC_ISLANDS] = {0};
    for (bool last = false; !last; stages++) {
        ArenaMark mark = arena_mark(arena);
        log_ratios(&smc, pilots + others, particles, smc.log_weights);
        if (stages == STAGES_MAX || vector_log_sum_exp(pilots, smc.log_weights) == -INFINITY)
            trap_raise(arena->trap, "error: sequential Monte Carlo found no way from its start to the posterior\n"
                                    "hint: use bridge sampling");
        double rise = next_rise(&smc, pilots);
        last = rise == 1 - smc.temperature;
        smc.temperature += rise;
        reweigh(&smc, 0, pilots, rise);
        for (size_t island = 0; island < SMC_ISLANDS; island++)
            log_z[island] += reweigh(&smc, pilots + island * island_size, island_size, rise);
        for (int moves = last ? 0 : tune_on_pilots(&smc, pilots); moves > 0; moves--)
            move(&smc, pilots, others);
        arena_release(arena, mark);
    }
    /* Where a few islands dominate the mean, its own error understates; the spread of the logs does not. */
    Estimate estimate = estimate_log_mean(SMC_ISLANDS, log_z, NULL);
    double variance = vector_variance(SMC_ISLANDS, log_z);
    if (isfinite(variance))
        estimate.error =
            fmax(estimate.error, sqrt(fmin(expm1(variance) / SMC_ISLANDS, variance * variance + variance)));
    return (SmcResult){estimate, stages};
}
