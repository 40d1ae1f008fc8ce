/* What the methods that work on a Batch need of a model: densities, starts, columns and a table of draws.
 * A study owns all that it hands out. Its functions raise its trap, which the caller sets. */
#pragma once

#include "fit/generate.h"
#include "infer/batch.h"
#include "model/split.h"

/* Purposes of a seed's random streams, apart from the samplers'. */
enum { STREAM_FIT = 32, STREAM_APPROXIMATE, STREAM_EVIDENCE, STREAM_PROPOSALS };

typedef struct {
    uint64_t seed;
    int threads; /* at most; positive */
    /* Start k takes its values from inits[k % init_count]. */
    const Dataset *const *inits;
    size_t init_count;
    /* Called about 20 times a second with the evaluations so far. False ends the study. May be NULL. */
    bool (*progress)(void *context, const char *stage, size_t done);
    void *progress_context;
} StudyOptions;

typedef struct StudyTarget StudyTarget;

enum { STUDY_QUERIES = 4 };

typedef struct {
    const Program *program;
    const Model *model;
    StudyOptions options;
    size_t dimension, column_count;
    const ModelColumn *columns;
    Trap trap;
    Arena arena;
    Arena lasting; /* for what a release of `arena` to a mark must not take */
    const char *stage;
    size_t evaluations;
    Draws *draws; /* set this to NULL to take them over */

    StudyTarget *targets;
    Model *variant; /* freed with the study */
    Query *queries[STUDY_QUERIES];
    size_t query_count;
    Generator *generator;
    double next_progress;
} Study;

/* The study must stay where it is until it is closed. */
void study_open(Study *study, const Program *program, const Model *model, const StudyOptions *options, Error *error);
void study_close(Study *study);

/* Raises the trap unless `done`; the message is already in study->trap.error. */
void study_require(Study *study, bool done);

/* The density includes its constant, if that is finite. */
Batch study_batch(Study *study, TargetKind kind);
/* The same for a runner with LANES_MAX lanes, which the study takes over. NULL raises the trap. */
Batch study_adopt(Study *study, ModelRunner *runner);

/* Dispersed points, one after another, at which the batch's density is finite; and its gradient, if that is wanted. */
double *study_starts(Study *study, Batch *batch, size_t count, bool with_gradient);

/* The columns of each point, one point after another: the parameters', or all. All points get the same random draws. */
void study_columns(Study *study, size_t count, const double *points, bool all, double *columns);

/* From here on, columns give discrete parameters their most probable values instead of draws. */
void study_prefer_most_probable(Study *study);

/* Takes over a query with LANES_MAX lanes. NULL raises the trap. */
Query *study_query(Study *study, Query *query);
/* Runs a query on `count` sets of the parameters' values, or keys, or both; each set and result follows the last. */
void study_ask(Study *study, Query *query, size_t count, const double *values, const uint64_t *keys, double *results);
/* The parameters' values in kept draws from `first`, which are numbered through the chains. */
double *study_values(Study *study, const Draws *draws, size_t first, size_t count);

/* Makes study->draws, with empty tables. */
Draws *study_draws(Study *study, const char *const *method_columns, size_t method_column_count, size_t chains);
/* Adds `count` rows to each chain of a table, with the model's columns filled in; see generator_fill. */
void study_record(Study *study, DrawTable *table, size_t count, const double *points);
