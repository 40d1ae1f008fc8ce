/* What only a caller of the library can reach. The command's tests cover the rest. */
#include <ftw.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "api/folder.h"
#include "posterity.h"

static const char PROGRAM[] = "data { matrix[2, 3] m; } parameters { vector[2] x; }"
                              "transformed parameters { tuple(real, vector[2]) t = (1, x); }"
                              "model { x ~ normal(m[:, 2], 1); } generated quantities { int k = poisson_rng(3); }";

/* Frees what the model was made from before it is used. */
static PosterityModel *make_model(void) {
    PosterityError error;
    PosterityProgram *program = posterity_program_parse(PROGRAM, "my model.stan", &error);
    assert_string_equal(posterity_program_name(program), "my_model");
    PosterityData *data = posterity_data_create(&error);
    PosterityArray m = {2, (size_t[]){2, 3}, (double[]){1, 2, 3, 4, 5, 6}};
    assert_true(posterity_data_set(data, "m", m, &error));
    assert_false(posterity_data_set(data, "m", m, &error));
    PosterityModel *model = posterity_model_create(program, data, NULL, &error);
    if (!model)
        fail_msg("%s", error.message);
    posterity_program_free(program);
    posterity_data_free(data);
    return model;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static PosterityFit *saved_fit(char *path) {
    PosterityError error;
    PosterityModel *model = make_model();
    PosteritySampleOptions options = posterity_sample_defaults();
    options.chains = 3;
    options.draws = 51;
    options.keep_warmup = true;
    PosterityFit *fit = posterity_sample(model, &options, &error);
    posterity_model_free(model);
    PosterityFolder *folder = posterity_folder_claim(mkdtemp(path), POSTERITY_FOLDER_NEW, &error);
    assert_true(fit && folder && posterity_fit_save(fit, folder, 0, &error));
    posterity_folder_free(folder);
    return fit;
}

static void assert_same_text(char *a, char *b) {
    assert_string_equal(a, b);
    posterity_text_free(a);
    posterity_text_free(b);
}

static void a_loaded_fit_is_the_saved_one(void **state) {
    (void)state;
    char path[] = "/tmp/posterity-fit-XXXXXX";
    PosterityError error;
    PosterityFit *fit = saved_fit(path), *loaded = posterity_fit_load(path, 0, &error);
    nftw(path, remove_entry, 4, FTW_DEPTH);
    if (!loaded)
        fail_msg("%s", error.message);
    PosterityShape shape = posterity_fit_shape(fit), loaded_shape = posterity_fit_shape(loaded);
    assert_true(shape.columns == 13 && shape.warmup > 0);
    assert_memory_equal(&shape, &loaded_shape, sizeof shape);
    for (size_t k = 0; k < shape.columns; k++) {
        PosterityColumn a = posterity_fit_column(fit, k), b = posterity_fit_column(loaded, k);
        assert_string_equal(a.label, b.label);
        assert_string_equal(a.variable, b.variable);
        assert_true(a.role == b.role && a.integer == b.integer);
        assert_memory_equal(a.draws, b.draws, shape.chains * shape.draws * sizeof(double));
        assert_memory_equal(a.warmup, b.warmup, shape.chains * shape.warmup * sizeof(double));
    }
    assert_same_text(posterity_fit_json(fit, NULL, &error), posterity_fit_json(loaded, NULL, &error));
    assert_same_text(posterity_fit_text(fit, false, &error), posterity_fit_text(loaded, false, &error));

    double density, gradient[2];
    assert_true(
        posterity_log_density(posterity_fit_model(loaded), 1, (double[]){0, 0}, &density, gradient, NULL, &error));
    assert_true(fabs(density + log(2 * M_PI) + 14.5) < 1e-12 && gradient[0] == 2 && gradient[1] == 5);
    posterity_fit_free(fit);
    posterity_fit_free(loaded);
}

static void replace_in_file(const char *path, const char *old, const char *new) {
    Error error;
    Text text = {0};
    assert_true(file_read(path, &text, &error));
    const char *at = strstr(text.bytes, old);
    assert_non_null(at);
    FILE *file = fopen(path, "w");
    fprintf(file, "%.*s%s%s", (int)(at - text.bytes), text.bytes, new, at + strlen(old));
    assert_int_equal(fclose(file), 0);
    text_free(&text);
}

static void a_damaged_fit_is_refused(void **state) {
    (void)state;
    const char *cases[][4] = {
        {"fit.json", "\"format_version\": 1", "\"format_version\": 2", "format version 2"},
        {"fit.json", "\"format\":", "\"format\"!", "not the record of a fit"},
        {"fit.json", "\"method_columns\": 7", "\"method_columns\": 70", "damaged"},
        {"fit.json", "\"count\": 2", "\"count\": 2000", "damaged"},
        {"fit.json", "\n  \"chains\": 3", "\n  \"chains\": 3000000000", "missing"},
        {"chain-2.csv", "x.2,", "y.2,", "columns differ"},
        {"chain-3.csv", "# Adaptation terminated", "# Adapted", "damaged"},
    };
    char path[] = "/tmp/posterity-fit-XXXXXX";
    posterity_fit_free(saved_fit(path));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        Path file = path_in(path, "%s", cases[i][0]);
        PosterityError error;
        replace_in_file(file.text, cases[i][1], cases[i][2]);
        assert_null(posterity_fit_load(path, 1, &error));
        assert_non_null(strstr(error.message, cases[i][3]));
        replace_in_file(file.text, cases[i][2], cases[i][1]);
    }
    nftw(path, remove_entry, 4, FTW_DEPTH);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loaded_fit_is_the_saved_one),
        cmocka_unit_test(a_damaged_fit_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
