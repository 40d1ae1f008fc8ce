/* Markov chain Monte Carlo on a model: starts, pooled warm-up, sampling and generated quantities. */
#pragma once

#include "fit/draws.h"

typedef struct Sampler Sampler;

enum {
    SAMPLE_AUTOMATIC = -1,
    SAMPLE_CHAINS = 8,
    SAMPLE_DRAWS = 500,      /* per chain, where an automatic run first looks at R-hat and ESS */
    SAMPLE_DRAWS_CAP = 8000, /* and where it gives up */
    SAMPLE_DEPTH = 10,
    SAMPLE_DEPTH_LIMIT = 30,
    SAMPLE_CHAINS_LIMIT = 4096,
    SAMPLE_THIN_LIMIT = 1000000000,
    SAMPLE_CHECKPOINT_SECONDS = 5,
};

/* A run that shows trouble is tried again in other ways. Each attempt has its own file of checkpoints. */
enum { ATTEMPT_FIRST, ATTEMPT_NONCENTRED, ATTEMPT_CAREFUL, ATTEMPT_MORE_CAREFUL, ATTEMPTS };
#define CHECKPOINT_FILES                                                                                               \
    { "declared.bin", "noncentred.bin", "careful.bin", "more-careful.bin" }

typedef struct {
    bool warming_up;
    size_t done, total; /* iterations over all chains, warm-up included; an automatic run revises the total */
    size_t divergences; /* since warm-up ended */
} SampleProgress;

typedef struct {
    uint64_t seed;
    int chains;
    long draws;               /* per chain and before thinning, or SAMPLE_AUTOMATIC */
    long warmup;              /* per chain, or SAMPLE_AUTOMATIC */
    int threads;              /* at most; 0 is as many as there are processors */
    int max_depth;            /* of a NUTS tree */
    double target_acceptance; /* 0 is the sampler's own, which it raises when warm-up shows divergences */
    const Sampler *sampler;   /* NULL is NUTS */
    const Ranks *ranks;       /* NULL, or ranks that have the model and are to share the chains */

    /* With a program, the chains take untuned Metropolis steps, and the sampler only names their two columns. */
    struct {
        const Program *program;
        double sd;        /* of a normal step in every parameter, unless there is a name */
        const char *name; /* of the program's own functions NAME_rng and NAME_lpdf */
    } proposal;

    /* Chain c starts from inits[c % init_count], which may be NULL. Parameters that it does not name start at random.
     */
    const Dataset *const *inits;
    size_t init_count;

    bool keep_warmup, keep_points;
    long thin;        /* one iteration in this many is recorded */
    const char *keep; /* the variables to record, as keep_variables takes them; NULL is all */

    const char *folder; /* NULL, or where the draws will be saved; a table too large for memory lies there */
    /* NULL, or a folder for checkpoints, which `prepare` makes before each. Points are not among what they hold. */
    const char *checkpoints;
    bool (*prepare)(void *context, Error *error);
    double checkpoint_seconds; /* about how long a round of sampling lasts */
    bool resume;               /* from the checkpoints that are there */

    /* Called on the calling thread, about 20 times a second. Returning false stops the run, which gives unfinished
     * draws if every chain has some, and otherwise an error. May be NULL. */
    bool (*progress)(void *context, const SampleProgress *progress);
    void *context;
} SampleOptions;

static inline SampleOptions sample_defaults(void) {
    return (SampleOptions){.chains = SAMPLE_CHAINS,
                           .draws = SAMPLE_AUTOMATIC,
                           .warmup = SAMPLE_AUTOMATIC,
                           .max_depth = SAMPLE_DEPTH,
                           .thin = 1,
                           .checkpoint_seconds = SAMPLE_CHECKPOINT_SECONDS};
}

/* NUTS's own columns are CmdStan's seven, from lp__ to energy__, also for a model without parameters.
 * The model must outlive the result. NULL on failure. */
Draws *sample_model(const Model *model, const SampleOptions *options, Error *error);
