#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "base/random.h"

static void normals_fill_each_bin_in_proportion(void **state) {
    (void)state;
    enum { COUNT = 2000000, BINS = 72 };
    const double width = 0.125, first = -4.5;
    size_t counts[BINS] = {0};
    Random random = random_stream(1, 2, 3, 4);
    for (size_t i = 0; i < COUNT; i++) {
        double bin = floor((random_normal(&random) - first) / width);
        if (bin >= 0 && bin < BINS)
            counts[(size_t)bin]++;
    }
    double chi_square = 0;
    for (int b = 0; b < BINS; b++) {
        double low = first + b * width, expected = COUNT * (erfc(low / M_SQRT2) - erfc((low + width) / M_SQRT2)) / 2;
        chi_square += pow((double)counts[b] - expected, 2) / expected;
    }
    assert_true(chi_square < BINS + 4 * sqrt(2.0 * BINS));
}

static void every_argument_gives_an_unrelated_stream(void **state) {
    (void)state;
    enum { COUNT = 10000 };
    for (int argument = 0; argument < 4; argument++) {
        Random a = random_stream(0, 0, 0, 0);
        Random b = random_stream(argument == 0, argument == 1, argument == 2, argument == 3);
        double sum = 0;
        for (int i = 0; i < COUNT; i++)
            sum += 12 * (random_uniform(&a) - 0.5) * (random_uniform(&b) - 0.5);
        assert_true(fabs(sum) < 4 * sqrt(COUNT));
    }
}

static void uniforms_exclude_both_ends(void **state) {
    (void)state;
    Random random = {.block = {0, UINT64_MAX}, .left = 2};
    assert_true(random_uniform(&random) < 1);
    assert_true(random_uniform(&random) > 0);
}

static void a_huge_bound_has_no_bias(void **state) {
    (void)state;
    Random random = random_stream(5, 0, 0, 0);
    int low = 0;
    for (int i = 0; i < 9000; i++)
        low += random_below(&random, UINT64_C(3) << 62) < UINT64_C(1) << 62;
    assert_in_range(low, 2820, 3180);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(normals_fill_each_bin_in_proportion),
        cmocka_unit_test(every_argument_gives_an_unrelated_stream),
        cmocka_unit_test(uniforms_exclude_both_ends),
        cmocka_unit_test(a_huge_bound_has_no_bias),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
