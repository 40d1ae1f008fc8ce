#include <math.h>
#include <stdlib.h>

#include "cli.h"

enum { CHAINS_MAX = 4096, ITERATIONS_MAX = 1000000000, DEPTH_MAX = 30 };

typedef struct {
    PosteritySampleOptions options;
    PosterityRecording recording;
} Settings;

static PosterityFit *sample(PosterityModel *model, const PosterityRun *run, const void *settings,
                            PosterityError *error) {
    const Settings *own = settings;
    PosteritySampleOptions options = own->options;
    options.run = *run;
    ranks_note_folder(own->recording.folder);
    return posterity_sample_recorded(model, &options, &own->recording, error);
}

static char *join_names(Option names) {
    size_t size = 1;
    for (Option name = names; *name; name++)
        size += strlen(*name) + 1;
    char *joined = calloc(size, 1), *end = joined;
    for (Option name = names; joined && *name; name++)
        end = stpcpy(stpcpy(end, name == names ? "" : ","), *name);
    return joined;
}

static int run_sample(Invocation *call) {
    Fitting fitting = {0};
    Option chains = NULL, draws = NULL, warmup = NULL, depth = NULL, acceptance = NULL;
    Option algorithm = NULL, proposal_sd = NULL, proposal = NULL, keep = NULL, thin = NULL, checkpoint = NULL;
    int keep_warmup = 0;
    struct poptOption sampler[] = {
        VALUE_OPTION("chains", &chains, "N", "how many chains (default: 8)"),
        VALUE_OPTION("draws", &draws, "N", "for each chain (default: 500, and more if R-hat or ESS need them)"),
        VALUE_OPTION("warmup", &warmup, "N", "iterations for each chain (default: until the sampler has settled)"),
        VALUE_OPTION("thin", &thin, "N", "save one draw in N"),
        VALUE_OPTION("keep", &keep, "NAMES", "save only these variables, joined by commas; may be repeated"),
        VALUE_OPTION("checkpoint", &checkpoint, "SECONDS", "how often a long run saves its state (default: 5)"),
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

    Settings settings = {options,
                         {.thin = option_whole(call, "thin", thin, 1, ITERATIONS_MAX, 1),
                          .checkpoint_seconds = option_real(call, "checkpoint", checkpoint, 0, INFINITY, 0)}};
    char *names = keep ? join_names(keep) : NULL;
    if (keep && !names)
        return show_error(&(PosterityError){"out of memory"});
    settings.recording.keep = names;
    fitting.claimed = &settings.recording.folder;
    int status = fitting_run(&fitting, call, sample, &settings);
    free(names);
    return status;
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
