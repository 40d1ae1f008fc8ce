/* The data readers: the input is read as JSON and as a table, and bound to programs. */
#include "scratch.h"

static const char *const PROGRAMS[] = {
    "data { int N, J; array[N] int<lower=1, upper=J> g; vector[N] x, y; }"
    "parameters { vector[J] m; } model { y ~ normal(m[g] + x, 1); }",
    "data { int N, K; real s; matrix[N, K] X; array[N] int<lower=0, upper=1> y; array[N] int<lower=1, upper=K> g, h; }",
    "data { array[2] tuple(int, vector[2]) t; complex_vector[1] z; simplex[2] p; array[1, 2] matrix[1, 1] x; }",
};

static void read_as(const char *path, const uint8_t *bytes, size_t size, PosterityProgram *program) {
    scratch_write(path, bytes, size);
    PosterityError error;
    PosterityData *data = posterity_data_create(&error);
    if (data && posterity_data_read(data, path, &error) &&
        (size % 6 != 1 || posterity_data_select(data, "X", 3, (const char *[]){"1", "x", "g"}, &error)))
        posterity_model_free(posterity_model_create(program, data, NULL, &error));
    posterity_data_free(data);
}

/* The size picks the program, so that an input is a plain file. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    PosterityError error;
    PosterityProgram *program = posterity_program_parse(PROGRAMS[size % 3], "model.stan", &error);
    if (!program)
        abort();
    scratch_write(SCRATCH "/data.bin", bytes, size < 16 ? size : 16);
    read_as(SCRATCH "/data.json", bytes, size, program);
    read_as(SCRATCH "/data.csv", bytes, size, program);
    posterity_program_free(program);
    return 0;
}
