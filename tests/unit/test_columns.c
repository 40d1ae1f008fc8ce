/* Tables handed to the public interface column by column. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "posterity.h"

static const char PROGRAM[] = "data { int N, J; array[N] int<lower=1, upper=J> g; vector[N] y; }"
                              "parameters { vector[J] a; } model { y ~ normal(a[g], 1); }";
static const char *const LABELS[] = {"c", "unused", "a"};

static void check_gradient(bool ordered, size_t dimension, const double *expected) {
    PosterityError error;
    PosterityProgram *program = posterity_program_parse(PROGRAM, "m.stan", &error);
    PosterityData *data = posterity_data_create(&error);
    PosterityTableColumn groups = {"frame", "G", 4, (double[]){1, 3, 3, 1}, LABELS, 3, ordered};
    PosterityTableColumn weights = {"frame", "weight", 4, .values = (double[]){10, 2, NAN, 20}};
    assert_true(posterity_data_add_column(data, groups, &error));
    assert_true(posterity_data_add_column(data, weights, &error));
    assert_true(posterity_data_select(data, "y", 1, (const char *[]){"weight"}, &error));
    PosterityModel *model = posterity_model_create(program, data, NULL, &error);
    posterity_data_free(data);
    assert_non_null(model);
    assert_int_equal(posterity_model_dimension(model), dimension);
    assert_non_null(strstr(posterity_model_note(model, 0), "1 of the 4 values of y is missing"));
    double log_density, gradient[3];
    assert_true(posterity_log_density(model, 1, (double[3]){0}, &log_density, gradient, NULL, &error));
    for (size_t j = 0; j < dimension; j++)
        assert_true(fabs(gradient[j] - expected[j]) < 1e-12);
    posterity_model_free(model);
    posterity_program_free(program);
}

static void labels_are_sorted_unless_ordered(void **state) {
    (void)state;
    check_gradient(false, 2, (double[]){2, 30});
    check_gradient(true, 3, (double[]){30, 0, 2});
}

static void bad_codes_and_labels_are_refused(void **state) {
    (void)state;
    PosterityError error;
    PosterityData *data = posterity_data_create(&error);
    PosterityTableColumn column = {"frame", "g", 2, (double[]){1, 0}, LABELS, 3, false};
    assert_false(posterity_data_add_column(data, column, &error));
    assert_non_null(strstr(error.message, "row 2 of g is 0"));
    column.labels = (const char *[]){"a", "b", "a"};
    assert_false(posterity_data_add_column(data, column, &error));
    assert_non_null(strstr(error.message, "\"a\" twice"));
    posterity_data_free(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(labels_are_sorted_unless_ordered),
                                       cmocka_unit_test(bad_codes_and_labels_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
