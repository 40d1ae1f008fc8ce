/* One run of a set of chains: sample.c directs it, record.c advances it, and checkpoint.c saves and restores it. */
#pragma once

#include "fit/generate.h"
#include "fit/gibbs.h"
#include "fit/journal.h"
#include "fit/metropolis.h"
#include "infer/mcmc/warmup.h"
#include "model/noncentre.h"

#define PROGRESS_SECONDS 0.05
enum { THREADS_LIMIT = 256 };

typedef struct {
    const Model *model;
    SampleOptions options;
    Trap trap;
    Arena arena;
    Draws *draws;
    Generator *generator;
    Ensemble *ensemble;     /* NULL for a model without parameters, and with a proposal */
    Metropolis *metropolis; /* NULL without a proposal */
    Warmup *warmup;         /* NULL once it is over */
    Gibbs *gibbs;           /* NULL unless there are discrete parameters that cannot be summed out */
    double constant;        /* that lp__ adds to the density */
    bool step_was_cut, cancelled;
    int attempt;
    bool chosen; /* it goes on to the end, with nothing else left to try */

    /* If set, the chains move in these coordinates. Each thread has a workspace, and so does the driver. */
    const Noncentring *noncentring;
    Noncentred *workspaces[THREADS_LIMIT], *own_workspace;
    double *log_jacobians;

    /* Where transitions are being recorded: rows from `first` of the table, which may be NULL. Their unconstrained
     * points wait in the buffer, `count` to a chain, until the model's columns are made from them. */
    DrawTable *table;
    size_t first, count, buffer_rows;
    size_t skipped;   /* iterations of this round before its first row */
    size_t leg_start; /* and before those that the ensemble is counting; see relay.c */
    double *buffer;
    size_t held; /* how many discrete values the Gibbs steps hold for each chain */
    double *held_buffer;

    size_t planned;       /* iterations per chain in the whole run, as now foreseen */
    size_t wanted, drawn; /* kept rows per chain */
    size_t warmup_divergences;
    double next_progress, last_tally;
    double seconds_per_row; /* in the last round of kept draws */

    Journal journal;           /* has no path if the run keeps no checkpoints */
    size_t checkpoints, saved; /* the second counts kept rows per chain */
    double last_checkpoint;
} Run;

/* How many rows that many iterations leave. The first iteration is recorded, and every `thin`th after it. */
static inline size_t run_rows(const Run *run, size_t iterations) {
    return (iterations + (size_t)run->options.thin - 1) / (size_t)run->options.thin;
}

/* ---- run.c ---- */

/* The run starts as zeros, but for its attempt and its noncentring. It needs run_close either way. */
bool run_open(Run *run, const Model *model, const SampleOptions *options, Error *error);
void run_close(Run *run);

/* ---- record.c ---- */

/* The ensemble's hooks. The context is the run. */
bool run_poll(void *context);
void run_observe(void *context, size_t chain, size_t iteration);

/* Takes the chains through more iterations of warm-up. */
bool run_warm(Run *run, size_t iterations, Error *error);
/* Goes on until `wanted` rows are drawn. If it is cancelled, `drawn` counts the rows that every chain has. */
bool run_draw(Run *run, Error *error);
/* Brings the draws' time and counts up to date. */
void run_tally(Run *run);

/* ---- checkpoint.c ---- */

/* For a run whose chains have not started. It goes to its last checkpoint, if it has any. */
bool checkpoint_restore(Run *run, Error *error);
/* For between rounds, once warm-up is over. */
bool checkpoint_if_due(Run *run, Error *error);
