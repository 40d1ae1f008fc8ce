/* The coin from C. From the project's root, after `make`:
 *
 *     cc examples/coin.c -Iinclude -Lbuild -lposterity -Wl,-rpath,build -o build/coin && build/coin examples/coin.stan
 */
#include <stdio.h>

#include <posterity.h>

static PosterityData *coin_data(PosterityError *error) {
    const char *names[] = {"n", "h", "a", "b"};
    const double values[] = {100, 61, 10, 10};
    PosterityData *data = posterity_data_create(error);
    for (int i = 0; data && i < 4; i++)
        if (!posterity_data_set(data, names[i], (PosterityArray){.values = &values[i]}, error)) {
            posterity_data_free(data);
            return NULL;
        }
    return data;
}

int main(int argc, char **argv) {
    PosterityError error = {"usage: coin MODEL"};
    PosteritySampleOptions options = posterity_sample_defaults();
    options.run.seed = 1;

    PosterityProgram *program = argc == 2 ? posterity_program_read(argv[1], &error) : NULL;
    PosterityData *data = program ? coin_data(&error) : NULL;
    PosterityModel *model = data ? posterity_model_create(program, data, NULL, &error) : NULL;
    PosterityFit *fit = model ? posterity_sample(model, &options, &error) : NULL;
    posterity_model_free(model);
    posterity_data_free(data);
    posterity_program_free(program);
    if (!fit) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    for (size_t i = 0; i < posterity_fit_shape(fit).columns; i++) {
        PosterityColumn column = posterity_fit_column(fit, i);
        if (column.role == POSTERITY_PARAMETER)
            printf("%s = %.3f +- %.3f\n", column.label, column.summary.mean, column.summary.sd);
    }
    posterity_fit_free(fit);
    return 0;
}
