/* What stands behind the public header's programs, data and models. */
#pragma once

#include <stdatomic.h>

#include "io/json.h"
#include "model/model.h"
#include "posterity.h"

struct PosterityProgram {
    atomic_int owners;
    Arena arena;
    Source source;
    const char *name;
    const Program *tree;
};

struct PosterityData {
    atomic_int owners;
    Dataset dataset;
};

struct PosterityModel {
    atomic_int owners;
    PosterityProgram *program;
    PosterityData *data; /* may be NULL */
    Dataset dataset;     /* the data as they were when the model was made, bound to the program */
    ModelOptions options;
    Model *compiled;
};

_Static_assert(sizeof(Error) == sizeof(PosterityError), "the public error is the internal one");

_Static_assert(sizeof(Ranks) == sizeof(PosterityRanks), "and so are the public ranks");

static inline const Ranks *inner_ranks(const PosterityRanks *ranks) {
    return (const Ranks *)ranks;
}

static inline Error *inner_error(PosterityError *error) {
    return (Error *)error;
}

static inline PosterityError *public_error(Error *error) {
    return (PosterityError *)error;
}

/* Returns NULL. */
void *no_memory(Error *error);

/* For a model's share in its data. Accepts NULL. */
void data_release(PosterityData *data);
/* Gives back the memory of the model's data, if they lie in files. */
void model_set_data_aside(PosterityModel *model);

/* Hands text to the public caller, or reports that memory ran out. */
char *public_text(Text *text, PosterityError *error);

/* The program with its included files in place, so that it stands alone. */
void program_write(Text *text, const PosterityProgram *program);

/* Checks that each start of a run names a parameter. Returns the starts' datasets, for the caller to free. */
const Dataset **run_starts(const PosterityRun *run, const PosterityModel *model, Error *error);
/* Records the seed and the starts. */
void run_record(const PosterityRun *run, Json *settings);
/* Resolves the public default of 0. */
int thread_count(int threads);
