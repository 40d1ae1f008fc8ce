/* Bayes' theorem by enumeration, for a model whose parameters are all discrete. A hypothesis is a joint value. */
#pragma once

#include "fit/draws.h"

enum { HYPOTHESES_MAX = 1 << 20 };

typedef struct {
    uint64_t seed;
    size_t draws;
    void *context;
    bool (*poll)(void *context, size_t done, size_t total); /* called often; false cancels. May be NULL */
} EnumerationOptions;

/* The arrays go by hypothesis, the last parameter fastest, and live in the draws' arena. */
typedef struct {
    size_t count;
    double *log_joint, *posterior;
    double *log_prior; /* normalised; NULL if the model cannot be split, and then `unsplit` says why */
    Error unsplit;
    double log_evidence, log_prior_mass; /* the second as the program writes the prior */
    /* Independent ones, in one chain. Their summaries are exact but for columns that hold random draws. */
    Draws *draws;
} Enumeration;

bool enumerate_model(const Model *model, const EnumerationOptions *options, Enumeration *result, Error *error);

/* The discrete values of a hypothesis, `stride` apart. */
void hypothesis_values(const Model *model, size_t hypothesis, size_t stride, double *values);
