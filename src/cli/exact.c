#include "cli.h"

enum { DRAWS_MAX = 1000000000 };

static PosterityFit *exact(PosterityModel *model, const PosterityRun *run, const void *settings,
                           PosterityError *error) {
    PosterityExactOptions options = *(const PosterityExactOptions *)settings;
    options.run = *run;
    return posterity_exact(model, &options, error);
}

static int run_exact(Invocation *call) {
    Fitting fitting = {0};
    Option draws = NULL;
    struct poptOption own[] = {VALUE_OPTION("draws", &draws, "N", "independent draws to save (default: 4000)"),
                               POPT_TABLEEND};
    struct poptOption table[] = {OPTION_GROUP(fitting_options(&fitting), NULL), OPTION_GROUP(own, "Draws:"),
                                 POPT_TABLEEND};
    if (!parse_options(call, table))
        return call->status;
    PosterityExactOptions options = posterity_exact_defaults();
    options.draws = option_whole(call, "draws", draws, 1, DRAWS_MAX, options.draws);
    return fitting_run(&fitting, call, exact, &options);
}

const Command EXACT_COMMAND = {
    .name = "exact",
    .operands = "MODEL",
    .operands_least = 1,
    .operands_most = 1,
    .summary = "Give the posterior and the evidence in closed form, where there is one",
    .example = "posterity exact examples/coin.stan --data examples/coin.json",
    .run = run_exact,
};
