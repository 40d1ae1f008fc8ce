#include <stdio.h>

#include "cli.h"

static bool report_model(const char *path, const PosterityModel *model, bool json) {
    PosterityError error;
    char *split = json ? posterity_split_json(model, &error) : posterity_split_text(model, &error);
    if (!split)
        show_error(&error);
    else if (json)
        printf("{\"valid\": true, \"dimension\": %zu, \"split\": %s}\n", posterity_model_dimension(model), split);
    else
        printf("%s is a valid program, and the data suit it. Unconstrained parameters: %zu\n%s", path,
               posterity_model_dimension(model), split);
    for (size_t i = 0; split && !json && posterity_model_note(model, i); i++)
        puts(posterity_model_note(model, i));
    posterity_text_free(split);
    return split != NULL;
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
    PosterityModel *model = program && inputs_have_data(&inputs) ? open_model(&inputs, program) : NULL;
    bool good = inputs_have_data(&inputs) ? model != NULL : program != NULL;
    if (model)
        good = report_model(path, model, json);
    else if (good && json)
        printf("{\"valid\": true}\n");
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
    .summary = "Check a model's syntax and types, and with --data its data, prior and likelihood",
    .example = "posterity check examples/coin.stan",
    .run = run_check,
};
