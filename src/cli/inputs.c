#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>

#include "cli.h"

struct poptOption *inputs_options(Inputs *inputs) {
    const struct poptOption table[] = {
        VALUE_OPTION("data", &inputs->data, "FILE", "the data, in Stan's JSON format; may be repeated"),
        VALUE_OPTION("seed", &inputs->seed, "N", "for all random numbers (default: a new one)"),
        VALUE_OPTION("instruction-set", &inputs->instruction_set, "NAME",
                     "avx512, avx2 or baseline (default: the best that the processor has)"),
        VALUE_OPTION("prior-line", &inputs->prior_lines, "N", "count what this line adds as prior; may be repeated"),
        VALUE_OPTION("likelihood-line", &inputs->likelihood_lines, "N", "or as likelihood"),
        POPT_TABLEEND};
    return SET_TABLE(inputs->table, table);
}

/* Short enough to type, and to fit the integers of R and CmdStan. */
static long long new_seed(void) {
    unsigned bits;
    if (getentropy(&bits, sizeof bits) != 0)
        bits = (unsigned)time(NULL);
    return bits % 1000000000;
}

void inputs_read_options(Inputs *inputs, Invocation *call) {
    const char *set = option_text(inputs->instruction_set);
    if (set && strcmp(set, "avx512") != 0 && strcmp(set, "avx2") != 0 && strcmp(set, "baseline") != 0)
        usage_error(call, "--instruction-set takes avx512, avx2 or baseline, not '%s'", set);
    for (Option line = inputs->prior_lines; line && *line; line++)
        option_whole(call, "prior-line", (const char *[]){*line, NULL}, 1, INT_MAX, 0);
    for (Option line = inputs->likelihood_lines; line && *line; line++)
        option_whole(call, "likelihood-line", (const char *[]){*line, NULL}, 1, INT_MAX, 0);
    inputs->model = (PosterityModelOptions){
        .seed = (uint64_t)option_whole(call, "seed", inputs->seed, 0, LLONG_MAX, new_seed()),
        .instruction_set = set,
        .print = show_printed,
    };
}

PosterityProgram *open_program(const char *path) {
    PosterityError error;
    PosterityProgram *program = posterity_program_read(path, &error);
    if (!program)
        show_error(&error);
    for (size_t i = 0; program && posterity_program_warning(program, i); i++)
        fprintf(stderr, "%s\n", posterity_program_warning(program, i));
    return program;
}

static bool settle_side(Option lines, PosteritySide side, PosterityModel *model, PosterityError *error) {
    for (Option line = lines; line && *line; line++)
        if (!posterity_model_settle(model, (int)strtod(*line, NULL), side, error))
            return false;
    return true;
}

bool settle_lines(const Inputs *inputs, PosterityModel *model, PosterityError *error) {
    return settle_side(inputs->prior_lines, POSTERITY_PRIOR, model, error) &&
           settle_side(inputs->likelihood_lines, POSTERITY_LIKELIHOOD, model, error);
}

PosterityData *read_data(Option paths, PosterityError *error) {
    PosterityData *data = posterity_data_create(error);
    for (Option path = paths; data && *path; path++) {
        if (!posterity_data_read(data, *path, error)) {
            posterity_data_free(data);
            return NULL;
        }
    }
    return data;
}

PosterityModel *open_model(const Inputs *inputs, PosterityProgram *program) {
    PosterityError error;
    PosterityData *data = inputs->data ? read_data(inputs->data, &error) : NULL;
    bool good = data || !inputs->data;
    PosterityModel *model = good ? posterity_model_create(program, data, &inputs->model, &error) : NULL;
    posterity_data_free(data);
    if (model && settle_lines(inputs, model, &error))
        return model;
    posterity_model_free(model);
    show_error(&error);
    return NULL;
}
