/* Pareto smoothing against arviz-stats 0.8.0, and at the edges where that refuses. */
#include "analytic.h"

#include "stats/psis.h"

static double values[4000];

static void agrees_with_arviz(void **state) {
    static const struct {
        size_t count;
        double relative_ess, power, elpd, k;
    } cases[] = {
        {1000, 1, 0.25, -0.290087018119366, 0.288799820839495},
        {4000, 0.4, 0.8, -1.46325596157497, 0.780561202010195},
        {100, 1, 0.1, -0.106346244635189, 0.579996851498454},
    };
    for (size_t c = 0; c < 3; c++) {
        size_t count = cases[c].count;
        for (size_t s = 0; s < count; s++)
            values[s] = cases[c].power * log(((double)(s * 37 % count) + 0.5) / (double)count) + 0.1 * sin((double)s);
        size_t size = loo_tally_size(count, cases[c].relative_ess);
        LooTally tally = loo_tally_start(size, ARENA_NEW(*state, double, size));
        loo_tally_add(&tally, count, values);
        LooPoint point = loo_tally_finish(*state, &tally);
        assert_near(point.elpd, cases[c].elpd, 1e-11);
        assert_near(point.pareto_k, cases[c].k, 1e-11);
    }
}

static void level_tied_and_missing_weights(void **state) {
    vector_fill(1000, -3, values);
    assert_true(psis_smooth(*state, 1000, values, 1) == -INFINITY);
    assert_near(values[0], -log(1000), 1e-12);

    for (size_t s = 0; s < 1000; s++)
        values[s] = s < 40 ? (double)s / 40 : 0;
    assert_true(psis_smooth(*state, 1000, values, 1) < 0.7);
    assert_near(vector_log_sum_exp(1000, values), 0, 1e-12);

    for (size_t s = 0; s < 1000; s++)
        values[s] = s < 10 ? 0 : -INFINITY;
    assert_true(psis_smooth(*state, 1000, values, 1) == INFINITY);
    assert_true(psis_smooth(*state, 10, values, 1) == INFINITY);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_arviz),
        cmocka_unit_test(level_tied_and_missing_weights),
    };
    return cmocka_run_group_tests(tests, open_arena, close_arena);
}
