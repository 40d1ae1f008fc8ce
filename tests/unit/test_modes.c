/* The optimiser must find tops exactly, and say what kind each is. */
#include "analytic.h"

#include "infer/optimize/mode.h"

static Modes find(Batch *batch) {
    return modes_find(batch, scattered_starts(batch, 1), STARTS);
}

static double sd_of(const Mode *mode, size_t n, size_t i) {
    double variance = 0;
    for (size_t k = mode->curvature.flat; k < n; k++)
        variance += pow(mode->curvature.axes[k * n + i], 2);
    return sqrt(variance);
}

static void badly_scaled_normal(void **state) {
    OPEN_BATCH(23, chain);
    Modes modes = find(&batch);
    assert_int_equal(modes.count, 1);
    assert_int_equal(modes.items->starts, STARTS);
    assert_true(mode_is_regular(modes.items));
    for (size_t i = 0; i < 23; i++) {
        assert_near(modes.items->point[i], (double)i, 1e-8 * chain_sd(i));
        assert_near(sd_of(modes.items, 23, i), chain_sd(i), 1e-6 * chain_sd(i));
    }
    assert_near(modes.items->curvature.log_determinant / 2 - 23 * LOG_TWO_PI / 2, modes.items->value, 1e-6);
}

static double rosenbrock(size_t n, const double *x, double *gradient) {
    (void)n;
    double bend = x[1] - x[0] * x[0];
    gradient[0] = 400 * bend * x[0] + 2 * (1 - x[0]);
    gradient[1] = -200 * bend;
    return x[0] > 1.05 || x[1] < -1.5 ? -INFINITY : -100 * bend * bend - (1 - x[0]) * (1 - x[0]);
}

static void curved_valley_beside_rejected_points(void **state) {
    OPEN_BATCH(2, rosenbrock);
    Modes modes = find(&batch);
    assert_true(mode_is_regular(modes.items));
    assert_near(modes.items->point[0], 1, 1e-9);
    assert_near(modes.items->point[1], 1, 1e-9);
}

static void different_modes(void **state) {
    OPEN_BATCH(1, two_hills);
    Modes modes = find(&batch);
    assert_int_equal(modes.count, 2);
    assert_near(modes.items[0].point[0], 1.5, 1e-9);
    assert_near(modes.items[1].point[0], -1.5, 1e-9);
    assert_int_equal(modes.items[0].starts + modes.items[1].starts, STARTS);
}

static void start_in_the_dip_between_modes(void **state) {
    OPEN_BATCH(1, two_hills);
    Modes modes = modes_find(&batch, (double[]){0.04 * log(0.3 / 0.7) / 3}, 1);
    assert_near(fabs(modes.items->point[0]), 1.5, 1e-9);
}

/* Two heads in two tosses on the logit scale, beside an ordinary parameter. */
static double all_heads(size_t n, const double *x, double *gradient) {
    (void)n;
    gradient[0] = 2 / (1 + exp(x[0]));
    gradient[1] = (3 - x[1]) / 4;
    return -2 * log1p(exp(-x[0])) - (x[1] - 3) * (x[1] - 3) / 8;
}

static void top_at_a_bound(void **state) {
    OPEN_BATCH(2, all_heads);
    Modes modes = find(&batch);
    assert_int_equal(modes.count, 1);
    assert_true(modes.items->stationary);
    assert_non_null(modes.items->escape);
    assert_true(modes.items->escape[0] > 15 && modes.items->escape[1] == 0);
    assert_near(sd_of(modes.items, 2, 1), 2, 1e-6);
}

/* A mean of 0.01 on the log scale: far to the left the density is level, but that is not its top. */
static double plateau(size_t n, const double *x, double *gradient) {
    (void)n;
    double z = (exp(x[0]) - 0.01) / 0.005;
    gradient[0] = -z / 0.005 * exp(x[0]);
    return -z * z / 2;
}

static void plateau_is_not_a_bound(void **state) {
    OPEN_BATCH(1, plateau);
    for (double start = -40; start > -1000; start *= 4) {
        Modes modes = modes_find(&batch, &start, 1);
        assert_true(mode_is_regular(modes.items));
        assert_near(exp(modes.items->point[0]), 0.01, 1e-10);
    }
}

/* Gamma(1/2, 1) on the log scale without the Jacobian, with the underflow that a model would meet. */
static double spike(size_t n, const double *x, double *gradient) {
    (void)n;
    gradient[0] = -0.5 - exp(x[0]);
    return -0.5 * log(exp(x[0])) - exp(x[0]);
}

static double kink(size_t n, const double *x, double *gradient) {
    (void)n;
    gradient[0] = -copysign(3, x[0] - 1) - x[0];
    return -3 * fabs(x[0] - 1) - x[0] * x[0] / 2;
}

static void tops_without_a_level_gradient(void **state) {
    OPEN_BATCH(1, spike);
    Modes modes = find(&batch);
    assert_false(modes.items->stationary);
    assert_true(modes.items->point[0] < -100);

    batch = analytic_batch(arena, 1, kink);
    modes = find(&batch);
    assert_false(modes.items->stationary);
    assert_near(modes.items->point[0], 1, 1e-6);
}

static double only_a_product(size_t n, const double *x, double *gradient) {
    (void)n;
    double z = x[0] * x[1] - 2;
    gradient[0] = -z * x[1];
    gradient[1] = -z * x[0];
    gradient[2] = 1 - x[2];
    return -(z * z + (x[2] - 1) * (x[2] - 1)) / 2;
}

static double nearly_collinear(size_t n, const double *x, double *gradient) {
    (void)n;
    double sum = x[0] + x[1] - 1, difference = 1e-5 * (x[0] - x[1] - 50);
    gradient[0] = -sum - 1e-5 * difference;
    gradient[1] = -sum + 1e-5 * difference;
    return -(sum * sum + difference * difference) / 2;
}

static void ridge_differs_from_strong_correlation(void **state) {
    OPEN_BATCH(3, only_a_product);
    Modes modes = find(&batch);
    assert_int_equal(modes.count, 1);
    assert_true(modes.items->stationary && !modes.items->escape);
    assert_int_equal(modes.items->curvature.flat, 1);
    assert_near(sd_of(modes.items, 3, 2), 1, 1e-6);

    batch = analytic_batch(arena, 2, nearly_collinear);
    modes = find(&batch);
    assert_true(mode_is_regular(modes.items));
    assert_near(sd_of(modes.items, 2, 0), 5e4, 5e3);
}

static void rejected_starts_give_no_mode(void **state) {
    OPEN_BATCH(1, walled);
    assert_int_equal(modes_find(&batch, (double[]){-2, -3}, 2).count, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(badly_scaled_normal),
        cmocka_unit_test(curved_valley_beside_rejected_points),
        cmocka_unit_test(different_modes),
        cmocka_unit_test(start_in_the_dip_between_modes),
        cmocka_unit_test(top_at_a_bound),
        cmocka_unit_test(plateau_is_not_a_bound),
        cmocka_unit_test(tops_without_a_level_gradient),
        cmocka_unit_test(ridge_differs_from_strong_correlation),
        cmocka_unit_test(rejected_starts_give_no_mode),
    };
    return cmocka_run_group_tests(tests, open_arena, close_arena);
}
