#include <stdio.h>

#include "cli.h"

static int run_check(Invocation *call) {
    Inputs inputs = {0};
    if (!parse_options(call, inputs_options(&inputs)))
        return call->status;
    inputs_read_options(&inputs, call);
    if (call->status != EXIT_OK)
        return call->status;

    const char *path = call->operands[0];
    PosterityProgram *program = open_program(path);
    PosterityModel *model = program && inputs.data ? open_model(&inputs, program) : NULL;
    bool good = inputs.data ? model != NULL : program != NULL;
    if (model)
        printf("%s is a valid program, and the data suit it. Unconstrained parameters: %zu\n", path,
               posterity_model_dimension(model));
    else if (good)
        printf("%s is a valid program.\n", path);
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
