#include "cli.h"

enum { STARTS_MAX = 4096 };

static PosterityFit *optimize(PosterityModel *model, const PosterityRun *run, const void *settings,
                              PosterityError *error) {
    PosterityOptimizeOptions options = *(const PosterityOptimizeOptions *)settings;
    options.run = *run;
    return posterity_optimize(model, &options, error);
}

static int run_optimize(Invocation *call) {
    Fitting fitting = {0};
    Option starts = NULL, marginal = NULL;
    int mle = 0;
    struct poptOption optimiser[] = {
        FLAG_OPTION("mle", &mle, "maximise the likelihood alone, without the priors"),
        VALUE_OPTION("marginal", &marginal, "NAMES",
                     "maximise the evidence over these parameters (such as mu,tau), with the rest integrated out"),
        VALUE_OPTION("starts", &starts, "N", "how many searches (default: 8)"), POPT_TABLEEND};
    struct poptOption table[] = {OPTION_GROUP(fitting_options(&fitting), NULL), OPTION_GROUP(optimiser, "Optimiser:"),
                                 POPT_TABLEEND};
    if (!parse_options(call, table))
        return call->status;

    PosterityOptimizeOptions options = posterity_optimize_defaults();
    options.starts = (int)option_whole(call, "starts", starts, 1, STARTS_MAX, options.starts);
    options.mle = mle;
    options.marginal = option_text(marginal);
    if (marginal && marginal[1])
        usage_error(call, "give --marginal once, with the names joined by commas");
    return fitting_run(&fitting, call, optimize, &options);
}

const Command OPTIMIZE_COMMAND = {
    .name = "optimize",
    .operands = "MODEL",
    .operands_least = 1,
    .operands_most = 1,
    .summary = "Find the most probable values (MAP) or the most likely ones (MLE), with standard errors",
    .example = "posterity optimize examples/coin.stan --data examples/coin.json --mle",
    .run = run_optimize,
};
