/* Variational fits against optima known in closed form. */
#include "analytic.h"

#include "infer/variational/elbo.h"
#include "infer/variational/pathfinder.h"
#include "stats/psis.h"

static ElboFit fit(Batch *batch, bool full_rank, Random *random) {
    Mixture paths = pathfinder_fit(batch, scattered_starts(batch, 1), STARTS, random);
    return elbo_maximize(batch, paths.parts, full_rank, random);
}

static double sd_of(Arena *arena, const Gaussian *q, size_t i) {
    double *unit = ARENA_NEW(arena, double, q->dimension);
    unit[i] = 1;
    gaussian_pull_back(q, 1, unit);
    return sqrt(vector_dot(q->dimension, unit, unit));
}

static void factors_agree_with_the_two_loop_recursion(void **state) {
    OPEN_BATCH(12, chain);
    Lbfgs search = lbfgs_create(arena, 12, 5, 0, 9);
    lbfgs_start(&search, scattered_starts(&batch, 2));
    lbfgs_climb(&batch, &search, 1, NULL, NULL);
    Gaussian q = gaussian_create(arena, 12, false, 5);
    gaussian_of_search(&q, &search);
    assert_int_equal(q.rank, 5);
    gaussian_pull_back(&q, 1, search.gradient);
    gaussian_stretch(&q, 1, search.gradient);
    for (size_t i = 0; i < 12; i++)
        assert_near(search.gradient[i], search.direction[i], 1e-7 * vector_largest_size(12, search.direction));

    Gaussian dense = gaussian_dense(arena, &q);
    Random random = random_stream(1, 0, 0, 0);
    double point[12], drawn, by_factors, by_triangle;
    gaussian_draw(&q, &random, 1, point, &drawn);
    gaussian_log_densities(&q, arena, 1, point, &by_factors);
    gaussian_log_densities(&dense, arena, 1, point, &by_triangle);
    assert_near(by_factors, drawn, 1e-6);
    assert_near(by_triangle, drawn, 1e-6);
}

static void full_rank_recovers_a_normal_from_a_poor_start(void **state) {
    OPEN_BATCH(10, chain);
    Random random = random_stream(1, 0, 0, 0);
    Gaussian start = gaussian_create(arena, 10, false, 0);
    ElboFit result = elbo_maximize(&batch, &start, true, &random);
    assert_true(result.converged);
    for (size_t i = 0; i < 10; i++) {
        assert_near(result.q.mean[i], (double)i, 0.05 * chain_sd(i));
        assert_near(sd_of(arena, &result.q, i), chain_sd(i), 0.05 * chain_sd(i));
    }
    assert_near(result.trace.items[result.trace.count - 1].elbo, 0, 0.005);
}

static void mean_field_has_conditional_sds_and_a_high_k(void **state) {
    OPEN_BATCH(10, chain);
    Random random = random_stream(1, 0, 0, 0);
    ElboFit result = fit(&batch, false, &random);
    assert_true(result.converged);
    double rho2 = CHAIN_RHO * CHAIN_RHO;
    for (size_t i = 0; i < 10; i++) {
        double sd = chain_sd(i) * sqrt((1 - rho2) / (i % 9 ? 1 + rho2 : 1));
        assert_near(result.q.mean[i], (double)i, 0.01 * chain_sd(i));
        assert_near(result.q.scales[i], sd, 0.02 * sd);
    }
    Approximation draws = approximation_draw(&batch, mixture_of_one(&result.q), 4000, 4000, &random);
    Estimate elbo = approximation_elbo(arena, &draws);
    assert_near(elbo.value, (log(1 - rho2) - 8 * log(1 + rho2)) / 2, 4 * elbo.error);
    assert_true(psis_smooth(arena, 4000, approximation_log_ratios(arena, &draws), 1) > 0.7);
}

/* For Gamma(a, 1) on the log scale, the best normal has the variance 1 / a and the mean log a - 1 / 2a. */
static void skewed_target_has_its_known_optimum(void **state) {
    OPEN_BATCH(6, log_gamma);
    for (int full_rank = 0; full_rank < 2; full_rank++) {
        Random random = random_stream(2, 0, 0, 0);
        ElboFit result = fit(&batch, full_rank, &random);
        assert_true(result.converged);
        for (size_t i = 0; i < 6; i++) {
            assert_near(result.q.mean[i], log(3) - 1.0 / 6, 0.02);
            assert_near(sd_of(arena, &result.q, i), sqrt(1.0 / 3), 0.02);
        }
    }
}

static double improper(size_t n, const double *x, double *gradient) {
    (void)n;
    gradient[0] = 1 / (1 + exp(x[0]));
    return -log1p(exp(-x[0]));
}

static void improper_target_does_not_converge(void **state) {
    OPEN_BATCH(1, improper);
    Random random = random_stream(1, 0, 0, 0);
    Gaussian start = gaussian_create(arena, 1, false, 0);
    assert_false(elbo_maximize(&batch, &start, true, &random).converged);
}

static void rejected_draws_cut_the_approximation(void **state) {
    OPEN_BATCH(2, walled);
    Random random = random_stream(1, 0, 0, 0);
    Gaussian q = gaussian_create(arena, 2, false, 0);
    Approximation draws = approximation_draw(&batch, mixture_of_one(&q), 4000, 4000, &random);
    Estimate elbo = approximation_elbo(arena, &draws);
    assert_near(elbo.value, LOG_TWO_PI + log(erfc(-M_SQRT1_2) / 2), 4 * elbo.error);
    assert_true(elbo.error < 0.01);
    assert_false(fit(&batch, true, &random).converged);
}

static void pathfinder_weighs_both_modes(void **state) {
    OPEN_BATCH(1, two_hills);
    Random random = random_stream(1, 0, 0, 0);
    Mixture paths = pathfinder_fit(&batch, scattered_starts(&batch, 1), STARTS, &random);
    Approximation draws = approximation_draw(&batch, paths, 4000, 4000, &random);
    double *weights = approximation_log_ratios(arena, &draws);
    assert_near(vector_log_mean_exp(4000, weights), 0, 0.05);
    size_t chosen[1000], right = 0;
    resample(&random, 4000, weights, 1000, chosen);
    for (size_t k = 0; k < 1000; k++)
        right += draws.points[chosen[k]] > 0;
    assert_in_range(right, 650, 750);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(factors_agree_with_the_two_loop_recursion),
        cmocka_unit_test(full_rank_recovers_a_normal_from_a_poor_start),
        cmocka_unit_test(mean_field_has_conditional_sds_and_a_high_k),
        cmocka_unit_test(skewed_target_has_its_known_optimum),
        cmocka_unit_test(improper_target_does_not_converge),
        cmocka_unit_test(rejected_draws_cut_the_approximation),
        cmocka_unit_test(pathfinder_weighs_both_modes),
    };
    return cmocka_run_group_tests(tests, open_arena, close_arena);
}
