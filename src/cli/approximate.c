/* The commands variational and laplace. */
#include "cli.h"

enum { DRAWS_MAX = 100000000 };

static PosterityFit *approximate(PosterityModel *model, const PosterityRun *run, const void *settings,
                                 PosterityError *error) {
    PosterityApproximateOptions options = *(const PosterityApproximateOptions *)settings;
    options.run = *run;
    return posterity_approximate(model, &options, error);
}

static int run_approximate(Invocation *call) {
    bool laplace = call->command == &LAPLACE_COMMAND;
    Fitting fitting = {0};
    Option draws = NULL, family = NULL;
    struct poptOption approximation[] = {
        VALUE_OPTION("family", &family, "NAME",
                     "meanfield, fullrank or pathfinder (default: fullrank up to 100 parameters, then meanfield)"),
        VALUE_OPTION("draws", &draws, "N", "how many to keep (default: 1000)"), POPT_TABLEEND};
    struct poptOption table[] = {OPTION_GROUP(fitting_options(&fitting), NULL),
                                 OPTION_GROUP(laplace ? approximation + 1 : approximation, "Approximation:"),
                                 POPT_TABLEEND};
    if (!parse_options(call, table))
        return call->status;

    static const char *const names[] = {"meanfield", "fullrank", "pathfinder", NULL};
    PosterityApproximateOptions options = posterity_approximate_defaults();
    options.draws = option_whole(call, "draws", draws, 1, DRAWS_MAX, options.draws);
    options.family = laplace ? POSTERITY_LAPLACE : POSTERITY_MEAN_FIELD + option_choice(call, "family", family, names);
    return fitting_run(&fitting, call, approximate, &options);
}

const Command VARIATIONAL_COMMAND = {
    .name = "variational",
    .operands = "MODEL",
    .operands_least = 1,
    .operands_most = 1,
    .summary = "Fit a normal approximation to the posterior, check it and draw from it",
    .example = "posterity variational examples/coin.stan --data examples/coin.json",
    .run = run_approximate,
};

const Command LAPLACE_COMMAND = {
    .name = "laplace",
    .operands = "MODEL",
    .operands_least = 1,
    .operands_most = 1,
    .summary = "Draw from the normal approximation at the posterior's mode",
    .example = "posterity laplace examples/coin.stan --data examples/coin.json",
    .run = run_approximate,
};
