/* The data readers: the input is read as JSON and as a table, and bound to a program. */
#include "scratch.h"

static const char PROGRAM[] = "data { int N, J; array[N] int<lower=1, upper=J> g; vector[N] x, y; }"
                              "parameters { vector[J] m; } model { y ~ normal(m[g] + x, 1); }";

static void read_as(const char *path, const uint8_t *bytes, size_t size, PosterityProgram *program) {
    scratch_write(path, bytes, size);
    PosterityError error;
    PosterityData *data = posterity_data_create(&error);
    if (data && posterity_data_read(data, path, &error))
        posterity_model_free(posterity_model_create(program, data, NULL, &error));
    posterity_data_free(data);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    PosterityError error;
    PosterityProgram *program = posterity_program_parse(PROGRAM, "model.stan", &error);
    if (!program)
        abort();
    read_as(SCRATCH "/data.json", bytes, size, program);
    read_as(SCRATCH "/data.csv", bytes, size, program);
    posterity_program_free(program);
    return 0;
}
