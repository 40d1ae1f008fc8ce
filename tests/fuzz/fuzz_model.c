/* The parser, the type checker and the evaluator: the input is a program, and perhaps a line of "====" and data. */
#include "scratch.h"

enum { DIMENSION_MAX = 64 };

static PosterityData *read_data(const uint8_t *start, const uint8_t *end) {
    PosterityError error;
    scratch_write(SCRATCH "/data.json", start, (size_t)(end - start));
    PosterityData *data = posterity_data_create(&error);
    if (data && posterity_data_read(data, SCRATCH "/data.json", &error))
        return data;
    posterity_data_free(data);
    return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    /* An include would read whatever file the fuzzer thought of. */
    if (memmem(bytes, size, "include", strlen("include")))
        return -1;
    PosterityError error;
    const uint8_t *divider = memmem(bytes, size, DIVIDER, strlen(DIVIDER));
    char *text = strndup((const char *)bytes, divider ? (size_t)(divider - bytes) : size);
    PosterityProgram *program = text ? posterity_program_parse(text, "model.stan", &error) : NULL;
    PosterityData *data = program && divider ? read_data(divider + strlen(DIVIDER), bytes + size) : NULL;
    PosterityModel *model = program ? posterity_model_create(program, data, NULL, &error) : NULL;
    if (model && posterity_model_dimension(model) <= DIMENSION_MAX) {
        double point[DIMENSION_MAX] = {0.3, -0.2, 0.1}, gradient[DIMENSION_MAX], log_density;
        posterity_log_density(model, 1, point, &log_density, gradient, NULL, &error);
        PosteritySampleOptions options = posterity_sample_defaults();
        options.chains = options.max_depth = options.run.threads = 1;
        options.warmup = options.draws = 1;
        posterity_fit_free(posterity_sample(model, &options, &error));
    }
    posterity_model_free(model);
    posterity_data_free(data);
    posterity_program_free(program);
    free(text);
    return 0;
}
