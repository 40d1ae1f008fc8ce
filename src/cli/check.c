#include <stdio.h>

#include "cli.h"

static void report(const char *path, const PosterityModel *model, bool json) {
    if (json && model)
        printf("{\"valid\": true, \"dimension\": %zu}\n", posterity_model_dimension(model));
    else if (json)
        printf("{\"valid\": true}\n");
    else if (model)
        printf("%s is a valid program, and the data suit it. Unconstrained parameters: %zu\n", path,
               posterity_model_dimension(model));
    else
        printf("%s is a valid program.\n", path);
}

static int run_check(Invocation *call) {
    Inputs inputs = {0};
    int json = 0;
    struct poptOption table[] = {FLAG_OPTION("json", &json, "print one JSON object"),
                                 OPTION_GROUP(inputs_options(&inputs), "Model:"), POPT_TABLEEND};
    if (!parse_options(call, table))
        return call->status;
    inputs_read_options(&inputs, call);
    if (call->status != EXIT_OK)
        return call->status;

    const char *path = call->operands[0];
    PosterityProgram *program = open_program(path);
    PosterityModel *model = program && inputs.data ? open_model(&inputs, program) : NULL;
    bool good = inputs.data ? model != NULL : program != NULL;
    if (good)
        report(path, model, json);
    posterity_model_free(model);
    posterity_program_free(program);
    return good ? EXIT_OK : EXIT_FAILED;
}

const Command CHECK_COMMAND = {
    .name = "check",
    .operands = "MODEL",
    .operands_least = 1,
    .operands_most = 1,
    .summary = "Check a model's syntax and types, and with --data its data",
    .example = "posterity check examples/coin.stan",
    .run = run_check,
};
