/* NUTS and its warm-up on densities with known moments. Tolerances are 4.5 Monte Carlo standard errors. */
#include "targets.h"

#include "infer/mcmc/learner.h"
#include "infer/nuts/nuts.h"

static Plan plan_for(LogDensity *target, size_t dimension, size_t draws) {
    return (Plan){.sampler = &nuts_sampler,
                  .target = target,
                  .dimension = dimension,
                  .chains = 8,
                  .draws = draws,
                  .warmup = -1,
                  .seed = 1};
}

static const Metric *metric_of(const Trial *trial) {
    return ensemble_chain(trial->ensemble, 0)->metric;
}

/* At a low acceptance rate the leaves' weights differ most, so a wrong choice among them shows. */
static void a_skewed_target_comes_out_right_with_long_steps(void **state) {
    (void)state;
    const double euler = 0.5772156649015329;
    Plan plan = plan_for(skewed, 3, 15000);
    plan.target_acceptance = 0.7;
    Trial trial;
    assert_true(trial_run(&trial, plan));
    for (size_t i = 0; i < 3; i++) {
        assert_moment(&trial, i, 1, -euler);
        assert_moment(&trial, i, 2, M_PI * M_PI / 6 + euler * euler);
    }
    trial_free(&trial);
}

static void scales_twelve_orders_apart_are_learnt(void **state) {
    (void)state;
    Trial trial;
    assert_true(trial_run(&trial, plan_for(badly_scaled, 5, 500)));
    double variances[5];
    metric_diagonal(metric_of(&trial), variances);
    for (size_t i = 0; i < 5; i++) {
        double scale = 1e-6 * pow(1e3, (double)i);
        assert_moment(&trial, i, 1, 50 * scale);
        assert_true(fabs(variances[i] / (scale * scale) - 1) < 1e-3);
    }
    assert_int_equal(metric_of(&trial)->kind, METRIC_DIAGONAL);
    assert_true(trial.outcome.settled && trial.warmup_iterations < 300);
    trial_free(&trial);
}

static void correlations_get_a_dense_or_low_rank_metric(void **state) {
    (void)state;
    const struct {
        size_t dimension;
        MetricKind kind;
        double leapfrogs;
    } cases[] = {{3, METRIC_DENSE, 7}, {150, METRIC_LOW_RANK, 20}};
    for (size_t k = 0; k < 2; k++) {
        Trial trial;
        assert_true(trial_run(&trial, plan_for(correlated, cases[k].dimension, 200)));
        assert_int_equal(metric_of(&trial)->kind, cases[k].kind);
        assert_true(trial_evaluations_per_draw(&trial) < cases[k].leapfrogs);
        assert_moment(&trial, 2, 1, 0);
        assert_moment(&trial, 2, 2, 1);
        double variances[TARGET_DIMENSION_MAX];
        metric_diagonal(metric_of(&trial), variances);
        assert_true(fabs(log(variances[2])) < 0.7);
        trial_free(&trial);
    }
}

static void only_a_round_posterior_gets_quarter_orbits(void **state) {
    (void)state;
    Trial trial;
    assert_true(trial_run(&trial, plan_for(standard_normal, 20, 500)));
    assert_true(trial_evaluations_per_draw(&trial) <= 3);
    assert_true(trial_summary(&trial, 0, 1).ess_bulk > 2000 && trial_summary(&trial, 0, 2).ess_bulk > 2000);
    assert_moment(&trial, 0, 2, 1);
    assert_moment(&trial, 1, 4, 3);
    trial_free(&trial);
    assert_true(trial_run(&trial, plan_for(funnel, 10, 1)));
    assert_int_equal(trial.outcome.depth, 0);
    trial_free(&trial);
}

static void heavy_tails_are_reached(void **state) {
    (void)state;
    Trial trial;
    assert_true(trial_run(&trial, plan_for(heavy_tailed, 4, 2000)));
    assert_moment(&trial, 0, 2, 5.0 / 3);
    assert_true(fabs(trial_summary(&trial, 1, 1).q95 - 2.015) < 0.15);
    trial_free(&trial);
}

static void walls_of_rejections_do_not_shrink_the_step(void **state) {
    (void)state;
    Trial trial;
    assert_true(trial_run(&trial, plan_for(walled, 2, 2000)));
    assert_moment(&trial, 0, 1, 0.5);
    assert_moment(&trial, 0, 2, 1.0 / 3);
    assert_moment(&trial, 1, 1, sqrt(2 / M_PI));
    assert_true(trial.outcome.step_cut == 1);
    trial_free(&trial);
}

static void chains_stay_in_both_modes(void **state) {
    (void)state;
    Trial trial;
    assert_true(trial_run(&trial, plan_for(two_modes, 2, 200)));
    assert_true(trial_summary(&trial, 0, 1).rhat > 1.2);
    assert_moment(&trial, 0, 2, 401);
    assert_moment(&trial, 1, 2, 1);
    trial_free(&trial);
}

/* A normal at 6, and a mode at -1 that lies 40 lower, behind a barrier of 8.6. */
static double with_a_dip(size_t dimension, const double *x, double *gradient) {
    (void)dimension;
    double peak = -2 * (x[0] - 6) * (x[0] - 6), dip = -40 - 2 * (x[0] + 1) * (x[0] + 1);
    gradient[0] = -4 * (peak > dip ? x[0] - 6 : x[0] + 1);
    return fmax(peak, dip);
}

static void chains_climb_out_of_a_dip_without_mass(void **state) {
    (void)state;
    Plan plan = plan_for(with_a_dip, 1, 200);
    plan.chains = 16;
    Trial trial;
    assert_true(trial_run(&trial, plan));
    assert_moment(&trial, 0, 1, 6);
    assert_moment(&trial, 0, 2, 36.25);
    trial_free(&trial);
}

static void heat_that_leads_no_higher_is_undone(void **state) {
    (void)state;
    Arena arena = {0};
    for (int gain = -50; gain <= 50; gain += 50) {
        Point point = point_create(&arena, 1);
        Learner learner;
        learner_init(&learner, &arena, 1, &point);
        learner.log_density = point.log_density = -100;
        learner.temperature = 3;
        learner_turn_trial(&learner, &point, false);

        point.position[0][0] = 7;
        learner.log_density = point.log_density += gain;
        learner.temperature = 1;
        learner_turn_trial(&learner, &point, true);
        assert_true(point.position[0][0] == (gain > 0 ? 7 : 0));
        assert_true(point.log_density == (gain > 0 ? -50 : -100));
    }
    arena_free(&arena);
}

/* x[1] is normal about 2 x[0]^2, so the ridge narrows as it bends away. */
static double banana(size_t dimension, const double *x, double *gradient) {
    (void)dimension;
    double z = x[1] - 2 * x[0] * x[0];
    gradient[0] = -x[0] + 4 * x[0] * z;
    gradient[1] = -z;
    return -(x[0] * x[0] + z * z) / 2;
}

static void divergences_cut_the_step_unless_the_user_set_a_target(void **state) {
    (void)state;
    Plan plan = plan_for(banana, 2, 2000);
    Trial mended, plain;
    assert_true(trial_run(&mended, plan));
    plan.target_acceptance = nuts_sampler.target_acceptance;
    assert_true(trial_run(&plain, plan));
    assert_true(mended.outcome.step_cut > 1 && plain.outcome.step_cut == 1);
    assert_true(5 * mended.divergences < plain.divergences);
    assert_moment(&mended, 1, 1, 2);
    trial_free(&mended);
    trial_free(&plain);
}

static void the_target_acceptance_is_met(void **state) {
    (void)state;
    const double targets[] = {0.6, 0.95};
    for (size_t k = 0; k < 2; k++) {
        Plan plan = plan_for(standard_normal, 10, 300);
        plan.target_acceptance = targets[k];
        Trial trial;
        assert_true(trial_run(&trial, plan));
        assert_true(fabs(log((1 - trial.acceptance[0]) / (1 - targets[k]))) < 0.4);
        trial_free(&trial);
    }
}

static void any_warmup_length_and_chain_count_is_honoured(void **state) {
    (void)state;
    const long lengths[] = {0, 1, 2, 7, 10, 23, 100, 401};
    const size_t chains[] = {1, 3, 9};
    for (size_t k = 0; k < 8 * 3; k++) {
        Plan plan = plan_for(correlated, 2, 1000 / chains[k % 3]);
        plan.warmup = lengths[k / 3];
        plan.chains = chains[k % 3];
        Trial trial;
        assert_true(trial_run(&trial, plan));
        assert_int_equal(trial.warmup_iterations, plan.warmup);
        const Chain *last = ensemble_chain(trial.ensemble, plan.chains - 1);
        assert_true(last->step == ensemble_chain(trial.ensemble, 0)->step && last->metric == metric_of(&trial));
        if (plan.warmup >= 100)
            assert_moment(&trial, 0, 2, 1);
        trial_free(&trial);
    }
}

static void threads_and_lanes_leave_the_draws_alone(void **state) {
    (void)state;
    Plan plan = plan_for(funnel, 7, 50);
    plan.chains = 11;
    Trial alone;
    assert_true(trial_run(&alone, plan));
    for (plan.threads = 2; plan.threads <= 3; plan.threads++) {
        Trial together;
        assert_true(trial_run(&together, plan));
        assert_non_null(together.ensemble->team);
        assert_int_equal(together.ensemble->lanes, plan.threads == 2 ? LANES_MAX : LANES_MIN);
        assert_memory_equal(alone.draws, together.draws, plan.chains * plan.draws * plan.dimension * sizeof(double));
        trial_free(&together);
    }
    trial_free(&alone);
}

static double beyond_ten(size_t dimension, const double *x, double *gradient) {
    double log_density = standard_normal(dimension, (double[]){x[0] - 15}, gradient);
    return x[0] > 10 ? log_density : -INFINITY;
}

static double without_gradient(size_t dimension, const double *x, double *gradient) {
    (void)dimension, (void)x;
    gradient[0] = NAN;
    return 0;
}

static void starts_are_sought_widely_and_failure_is_explained(void **state) {
    (void)state;
    Trial trial;
    assert_true(trial_run(&trial, plan_for(beyond_ten, 1, 200)));
    assert_moment(&trial, 0, 1, 15);
    trial_free(&trial);
    assert_false(trial_run(&trial, plan_for(without_gradient, 1, 200)));
    assert_non_null(strstr(trial.error.message, "the reason"));
    trial_free(&trial);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_skewed_target_comes_out_right_with_long_steps),
        cmocka_unit_test(scales_twelve_orders_apart_are_learnt),
        cmocka_unit_test(correlations_get_a_dense_or_low_rank_metric),
        cmocka_unit_test(only_a_round_posterior_gets_quarter_orbits),
        cmocka_unit_test(heavy_tails_are_reached),
        cmocka_unit_test(walls_of_rejections_do_not_shrink_the_step),
        cmocka_unit_test(chains_stay_in_both_modes),
        cmocka_unit_test(chains_climb_out_of_a_dip_without_mass),
        cmocka_unit_test(heat_that_leads_no_higher_is_undone),
        cmocka_unit_test(divergences_cut_the_step_unless_the_user_set_a_target),
        cmocka_unit_test(the_target_acceptance_is_met),
        cmocka_unit_test(any_warmup_length_and_chain_count_is_honoured),
        cmocka_unit_test(threads_and_lanes_leave_the_draws_alone),
        cmocka_unit_test(starts_are_sought_widely_and_failure_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
