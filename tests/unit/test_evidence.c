/* Over repeated seeds, each estimate's stated error must be the size of its real one. */
#include "analytic.h"

#include "infer/evidence/bridge.h"
#include "infer/evidence/smc.h"

/* The truth should lie within two stated errors 95 times in 100, but within half of one only 38 times. */
static void assert_calibrated(size_t count, const Estimate *estimates, double truth, double largest_error) {
    double within_two = 0, within_half = 0, n = (double)count;
    for (size_t k = 0; k < count; k++) {
        double z = fabs(estimates[k].value - truth) / estimates[k].error;
        assert_true(estimates[k].error < largest_error);
        within_two += (z < 2) / n;
        within_half += (z < 0.5) / n;
    }
    assert_near(within_two, 0.95, 3 * sqrt(0.95 * 0.05 / n));
    assert_near(within_half, 0.38, 3 * sqrt(0.38 * 0.62 / n));
}

/* Chains of exact draws from log_gamma that keep their last value with the given probability. */
static double *sticky_chains(Batch *batch, size_t count, double stickiness, Random *random) {
    size_t n = batch->density.dimension;
    double *points = batch_vectors(batch, count);
    for (size_t k = 0; k < count; k++) {
        bool stays = k > 0 && random_uniform(random) < stickiness;
        for (size_t i = k * n; i < (k + 1) * n; i++)
            points[i] = stays ? points[i - n]
                              : log(-log(random_uniform(random) * random_uniform(random) * random_uniform(random)));
    }
    return points;
}

static void bridge_error_allows_for_autocorrelation(void **state) {
    OPEN_BATCH(4, log_gamma);
    Estimate estimates[150];
    for (uint64_t seed = 0; seed < 150; seed++) {
        Random random = random_stream(seed, 0, 0, 0);
        estimates[seed] = bridge_estimate(&batch, 4, 400, sticky_chains(&batch, 1600, 0.8, &random), &random);
    }
    assert_calibrated(150, estimates, 4 * M_LN2, 0.1);
}

static double wide_normal(size_t n, const double *x, double *gradient) {
    vector_add(n, -1.0 / 25, x, gradient);
    return -vector_dot(n, x, x) / 50 - (double)n * (log(5) + LOG_TWO_PI / 2);
}

static void check_smc(Batch *target, double truth) {
    enum { ISLAND = 24, PARTICLES = (SMC_ISLANDS + SMC_PILOT_ISLANDS) * ISLAND, SEEDS = 25 };
    size_t n = target->density.dimension;
    Batch reference = analytic_batch(target->arena, n, wide_normal);
    double *particles = batch_vectors(target, PARTICLES);
    Estimate estimates[SEEDS];
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        Random random = random_stream(seed, 0, 0, 0);
        for (size_t i = 0; i < PARTICLES * n; i++)
            particles[i] = 5 * random_normal(&random);
        estimates[seed] = smc_estimate(target, &reference, particles, ISLAND, &random).log_ratio;
    }
    assert_calibrated(SEEDS, estimates, truth, 0.2);
}

static void smc_covers_two_modes_and_a_wall(void **state) {
    OPEN_BATCH(1, two_hills);
    check_smc(&batch, 0);
    batch = analytic_batch(arena, 2, walled);
    check_smc(&batch, LOG_TWO_PI + log(erfc(-M_SQRT1_2) / 2));
}

static void plain_mean_covers(void **state) {
    (void)state;
    Estimate estimates[100];
    double terms[500];
    for (uint64_t seed = 0; seed < 100; seed++) {
        Random random = random_stream(seed, 0, 0, 0);
        for (size_t k = 0; k < 500; k++)
            terms[k] = log(random_uniform(&random)) - 1000;
        estimates[seed] = estimate_log_mean(500, terms, NULL);
    }
    assert_calibrated(100, estimates, -1000 - M_LN2, 0.03);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bridge_error_allows_for_autocorrelation),
        cmocka_unit_test(smc_covers_two_modes_and_a_wall),
        cmocka_unit_test(plain_mean_covers),
    };
    return cmocka_run_group_tests(tests, open_arena, close_arena);
}
