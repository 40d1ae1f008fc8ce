#include <stdio.h>
#include <sys/stat.h>

#include "cli.h"

enum { DRAWS_MAX = 1000000000 };

typedef struct {
    PosterityPredictOptions options;
    int prior;
} Settings;

/* Given a model and no --prior, the parameters are sampled first. */
static PosterityFit *predict(PosterityModel *model, const PosterityRun *run, const void *context,
                             PosterityError *error) {
    const Settings *settings = context;
    PosterityPredictOptions options = settings->options;
    options.run = *run;
    if (settings->prior || posterity_model_parameter_count(model) == 0)
        options.fit = NULL;
    if (options.fit || settings->prior || posterity_model_parameter_count(model) == 0)
        return posterity_predict(model, &options, error);
    PosteritySampleOptions sampling = posterity_sample_defaults();
    sampling.run = *run;
    sampling.draws = options.draws ? (options.draws + sampling.chains - 1) / sampling.chains : sampling.draws;
    PosterityFit *fit = posterity_sample(model, &sampling, error);
    options.fit = fit;
    options.draws = 0;
    PosterityFit *prediction = fit ? posterity_predict(model, &options, error) : NULL;
    posterity_fit_free(fit);
    return prediction;
}

static int predict_from_fit(Fitting *fitting, Invocation *call, Settings *settings, const char *other_program) {
    PosterityError error;
    PosterityFit *fit = posterity_fit_load(call->operands[0], 0, &error);
    if (!fit)
        return show_error(&error);
    PosterityProgram *program = other_program ? open_program(other_program) : NULL;
    PosterityModel *other = program ? posterity_model_with_program(posterity_fit_model(fit), program, &error) : NULL;
    fitting->model = other_program ? other : posterity_fit_model(fit);
    settings->options.fit = fit;
    int status = fitting->model ? fitting_run(fitting, call, predict, settings)
                 : program      ? show_error(&error)
                                : EXIT_FAILED;
    posterity_model_free(other);
    posterity_program_free(program);
    posterity_fit_free(fit);
    return status;
}

static int run_predict(Invocation *call) {
    Fitting fitting = {.ending = "prediction"};
    Settings settings = {0};
    Option draws = NULL, new_data = NULL, program = NULL;
    struct poptOption own[] = {
        FLAG_OPTION("prior", &settings.prior, "draw the parameters from their prior"),
        VALUE_OPTION("new-data", &new_data, "FILE", "new inputs to predict for; with a fit, --data means the same"),
        VALUE_OPTION("model", &program, "FILE", "with a fit: run this program, which has the same parameters"),
        VALUE_OPTION("draws", &draws, "N", "in all (default: one for each of the fit's, or 4000)"), POPT_TABLEEND};
    struct poptOption table[] = {OPTION_GROUP(fitting_options(&fitting), NULL), OPTION_GROUP(own, "Prediction:"),
                                 POPT_TABLEEND};
    if (!parse_options(call, table))
        return call->status;
    struct stat file;
    bool is_fit = stat(call->operands[0], &file) == 0 && S_ISDIR(file.st_mode);
    settings.options.draws = option_whole(call, "draws", draws, 1, DRAWS_MAX, 0);
    if (program && !is_fit)
        usage_error(call, "--model goes with a fit's folder, not with a model");
    if (is_fit && new_data && fitting.inputs.data)
        usage_error(call, "with a fit, give the new data with --data or with --new-data, not both");
    if (call->status != EXIT_OK)
        return call->status;

    PosterityError error;
    Inputs fresh = is_fit ? fitting.inputs : (Inputs){0};
    fresh.data = new_data ? new_data : fresh.data;
    PosterityData *data = inputs_have_data(&fresh) ? read_data(&fresh, &error) : NULL;
    settings.options.data = data;
    int status = inputs_have_data(&fresh) && !data ? show_error(&error)
                 : is_fit                          ? predict_from_fit(&fitting, call, &settings, option_text(program))
                                                   : fitting_run(&fitting, call, predict, &settings);
    posterity_data_free(data);
    return status;
}

const Command PREDICT_COMMAND = {
    .name = "predict",
    .operands = "FIT|MODEL",
    .operands_least = 1,
    .operands_most = 1,
    .summary = "Draw new observations and generated quantities, from a fit or from the prior",
    .example = "posterity predict examples/coin.stan --data examples/coin.json --prior",
    .run = run_predict,
};
