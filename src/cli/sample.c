#include <math.h>

#include "cli.h"

enum { CHAINS_MAX = 4096, ITERATIONS_MAX = 1000000000, DEPTH_MAX = 30 };

static PosterityFit *sample(PosterityModel *model, const PosterityRun *run, const void *settings,
                            PosterityError *error) {
    PosteritySampleOptions options = *(const PosteritySampleOptions *)settings;
    options.run = *run;
    return posterity_sample(model, &options, error);
}

static int run_sample(Invocation *call) {
    Fitting fitting = {0};
    Option chains = NULL, draws = NULL, warmup = NULL, depth = NULL, acceptance = NULL;
    Option algorithm = NULL, proposal_sd = NULL, proposal = NULL;
    int keep_warmup = 0;
    struct poptOption sampler[] = {
        VALUE_OPTION("chains", &chains, "N", "how many chains (default: 8)"),
        VALUE_OPTION("draws", &draws, "N", "for each chain (default: 500, and more if R-hat or ESS need them)"),
        VALUE_OPTION("warmup", &warmup, "N", "iterations for each chain (default: until the sampler has settled)"),
        FLAG_OPTION("keep-warmup", &keep_warmup, "save the warm-up draws too"),
        VALUE_OPTION("max-depth", &depth, "N", "a trajectory takes at most 2^N steps (default: 10)"),
        VALUE_OPTION("target-acceptance", &acceptance, "P",
                     "nearer 1 takes smaller steps (default: chosen in warm-up)"),
        VALUE_OPTION("algorithm", &algorithm, "NAME", "nuts (the default), or metropolis: a tuned random walk"),
        VALUE_OPTION("proposal-sd", &proposal_sd, "S", "metropolis with a fixed normal step on the declared scale"),
        VALUE_OPTION("proposal", &proposal, "NAME", "metropolis with the model's functions NAME_rng and NAME_lpdf"),
        POPT_TABLEEND};
    struct poptOption table[] = {OPTION_GROUP(fitting_options(&fitting), NULL), OPTION_GROUP(sampler, "Sampler:"),
                                 POPT_TABLEEND};
    if (!parse_options(call, table))
        return call->status;

    PosteritySampleOptions options = posterity_sample_defaults();
    options.chains = (int)option_whole(call, "chains", chains, 1, CHAINS_MAX, options.chains);
    options.draws = option_whole(call, "draws", draws, 1, ITERATIONS_MAX, options.draws);
    options.warmup = option_whole(call, "warmup", warmup, 0, ITERATIONS_MAX, options.warmup);
    options.max_depth = (int)option_whole(call, "max-depth", depth, 1, DEPTH_MAX, options.max_depth);
    options.target_acceptance = option_real(call, "target-acceptance", acceptance, 0, 1, options.target_acceptance);
    options.keep_warmup = keep_warmup;
    int chosen = option_choice(call, "algorithm", algorithm, (const char *const[]){"nuts", "metropolis", NULL});
    options.proposal_sd = option_real(call, "proposal-sd", proposal_sd, 0, INFINITY, 0);
    options.proposal = option_text(proposal);
    if (chosen == POSTERITY_METROPOLIS || proposal_sd || proposal)
        options.algorithm = POSTERITY_METROPOLIS;
    if ((proposal_sd != NULL) + (proposal != NULL) + (chosen == POSTERITY_NUTS) > 1)
        usage_error(call, "--proposal-sd, --proposal and --algorithm nuts exclude one another");
    if (options.algorithm == POSTERITY_METROPOLIS && (depth || (acceptance && (proposal_sd || proposal))))
        usage_error(call, "--%s has no meaning for this sampler", depth ? "max-depth" : "target-acceptance");
    return fitting_run(&fitting, call, sample, &options);
}

const Command SAMPLE_COMMAND = {
    .name = "sample",
    .operands = "MODEL",
    .operands_least = 1,
    .operands_most = 1,
    .summary = "Draw from the posterior, check the draws and save them",
    .example = "posterity sample examples/coin.stan --data examples/coin.json",
    .run = run_sample,
};
