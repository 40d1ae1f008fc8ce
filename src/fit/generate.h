/* Turns unconstrained draws into the model's columns, generated quantities included, in lanes and on threads. */
#pragma once

#include "base/threads.h"
#include "fit/draws.h"

typedef struct Generator Generator;

typedef struct {
    const Model *model;
    uint64_t seed;
    int threads; /* at most */
    void *context;
    bool (*poll)(void *context); /* called often, on the calling thread; false cancels */
    /* If set, the runners are of TARGET_JOINT, and the points' discrete values are here, in the points' order. */
    const double *discrete;
    const size_t *sources; /* which of the model's columns each of the draws' is; NULL if they have all */
} GeneratorOptions;

/* The arena has a trap. */
Generator *generator_create(Arena *arena, const GeneratorOptions *options);
/* Ends its threads and frees its runners. Accepts NULL. */
void generator_close(Generator *generator);

/* The runner of thread `member` at that width, made on first use, so that sampling can share it. NULL on failure. */
ModelRunner *generator_runner(Generator *generator, int member, int lanes, Error *error);

/* Fills rows `first` to `first + count - 1` of each chain in one of the draws' tables. Point r of chain c starts at
 * points[(c * count + r) * dimension]. Random numbers depend on the seed, the table, the chain and the iteration alone.
 */
bool generator_fill(Generator *generator, const double *points, const Draws *draws, const DrawTable *table,
                    size_t first, size_t count, Error *error);

/* The kept draws whose generated quantities were rejected. */
typedef struct {
    size_t count;
    char reason[512]; /* for one of them */
} RejectedDraws;

RejectedDraws generator_rejections(const Generator *generator);
/* Counts in those of the rows that an earlier process made. */
void generator_recall(Generator *generator, const RejectedDraws *earlier);
/* Adds a note if any kept draw's generated quantities were rejected. */
void generator_report(const Generator *generator, Draws *draws);
