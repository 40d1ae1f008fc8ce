#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "base/random.h"
#include "stats/mixing.h"
#include "stats/sort.h"
#include "stats/summary.h"

enum { CHAINS = 4, DRAWS = 1000, COUNT = CHAINS * DRAWS };

#define assert_near(value, expected, tolerance) assert_true(fabs((value) - (expected)) <= (tolerance))

static Summary summary_of(const double *values, size_t chains, size_t draws) {
    Summary summary;
    Error error;
    assert_true(summarize(&(DrawArray){values, chains, draws, 1, draws, 1, 0}, 1, &summary, &error));
    return summary;
}

static void autoregression(double *values, size_t count, double correlation) {
    Random random = random_stream(1, 0, 0, 0);
    values[0] = random_normal(&random);
    for (size_t i = 1; i < count; i++)
        values[i] = correlation * values[i - 1] + sqrt(1 - correlation * correlation) * random_normal(&random);
}

static void sorts_every_kind_of_array(void **state) {
    (void)state;
    static double values[COUNT];
    static uint32_t order[COUNT];
    static uint64_t scratch[2 * COUNT];
    Random random = random_stream(2, 0, 0, 0);
    for (int trial = 0; trial < 200; trial++) {
        size_t count = random_below(&random, trial % 2 ? COUNT : 80);
        for (size_t i = 0; i < count; i++) {
            double z = random_normal(&random);
            double kinds[] = {z, round(z), z * exp(200 * z), i ? 1 + 1e-14 * z : -1e300, z > 1 ? -INFINITY : z};
            values[i] = kinds[trial % 5];
        }
        sort_order(values, count, order, scratch);
        memset(scratch, 0, sizeof scratch);
        for (size_t i = 0; i < count; i++) {
            assert_true(order[i] < count && scratch[order[i]]++ == 0);
            assert_true(i == 0 || values[order[i - 1]] <= values[order[i]]);
        }
    }
}

/* With correlation r at lag one, a draw is worth (1 - r) / (1 + r). The slowest needs the Fourier transform. */
static void ess_of_an_autoregression(void **state) {
    (void)state;
    const size_t length = 60000;
    const double correlations[] = {-0.5, 0, 0.7, 0.98};
    double *values = malloc(3 * length * sizeof *values), *scratch = calloc(chains_scratch_size(length), 8);
    for (int i = 0; i < 4; i++) {
        autoregression(values, 3 * length, correlations[i]);
        Chains chains = chains_center(values, 3, length);
        assert_near(chains_ess(&chains, scratch) / 180000 * (1 + correlations[i]) / (1 - correlations[i]), 1, 0.15);
    }
    free(values);
    free(scratch);
}

static void rhat_sees_location_and_scale(void **state) {
    (void)state;
    static double values[COUNT];
    autoregression(values, COUNT, 0);
    assert_true(summary_of(values, CHAINS, DRAWS).rhat < 1.005);
    for (int i = 0; i < DRAWS; i++)
        values[i] *= 3;
    assert_true(summary_of(values, CHAINS, DRAWS).rhat > 1.1);
    for (int i = 0; i < DRAWS; i++)
        values[i] = values[i] / 3 + 1.5;
    assert_true(summary_of(values, CHAINS, DRAWS).rhat > 1.1);
}

static void moments_hold_at_any_scale(void **state) {
    (void)state;
    for (int power = -290; power <= 290; power += 145) {
        double unit = pow(10, power), values[] = {5 * unit, 2 * unit, unit, 4 * unit, 3 * unit};
        Summary summary = summary_of(values, 1, 5);
        assert_near(summary.mean / unit, 3, 1e-14);
        assert_near(summary.sd / unit, sqrt(2.5), 1e-14);
        assert_near(summary.q5 / unit, 1.2, 1e-14);
    }
}

static void odd_columns(void **state) {
    (void)state;
    Summary constant = summary_of((double[]){0.1, 0.1, 0.1, 0.1, 0.1, 0.1}, 1, 6);
    assert_true(constant.mean == 0.1 && constant.sd == 0 && constant.mcse == 0 && isnan(constant.rhat));
    assert_true(isinf(summary_of((double[]){1, 1, 1, 1, 2, 2, 2, 2}, 2, 4).rhat));
    Summary infinite = summary_of((double[]){1, INFINITY, 3, 2, 5, 4}, 1, 6);
    assert_true(infinite.mean == INFINITY && isnan(infinite.sd) && infinite.q50 == 3.5 && isfinite(infinite.rhat));
    assert_true(isnan(summary_of((double[]){1, NAN, 3, 2}, 1, 4).q50));
    Summary single = summary_of((double[]){7}, 1, 1);
    assert_true(single.mean == 7 && single.q95 == 7 && isnan(single.sd) && isnan(single.ess_bulk));
    assert_true(isnan(summary_of((double[]){7}, 1, 0).mean));
}

static void threads_and_layout_change_nothing(void **state) {
    (void)state;
    enum { COLUMNS = 203, ROWS = 101, ALL_ROWS = CHAINS * ROWS };
    static double values[ALL_ROWS * COLUMNS], column[ALL_ROWS];
    static Summary summaries[COLUMNS];
    autoregression(values, (size_t)ALL_ROWS * COLUMNS, 0.5);
    Error error;
    DrawArray draws = {values, CHAINS, ROWS, COLUMNS, (size_t)ROWS * COLUMNS, COLUMNS, 1};
    assert_true(summarize(&draws, 3, summaries, &error));
    for (int k = 0; k < COLUMNS; k++) {
        for (int i = 0; i < ALL_ROWS; i++)
            column[i] = values[i * COLUMNS + k];
        Summary alone = summary_of(column, CHAINS, ROWS);
        assert_memory_equal(&alone, &summaries[k], sizeof alone);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sorts_every_kind_of_array),
        cmocka_unit_test(ess_of_an_autoregression),
        cmocka_unit_test(rhat_sees_location_and_scale),
        cmocka_unit_test(moments_hold_at_any_scale),
        cmocka_unit_test(odd_columns),
        cmocka_unit_test(threads_and_layout_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
