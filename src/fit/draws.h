/* The result of any method, in memory: a table of draws for each chain, and what the method learnt on the way. */
#pragma once

#include "base/arena.h"
#include "base/bulk.h"
#include "model/model.h"
#include "stats/summary.h"

enum { NOTES_MAX = 16 };

/* Rows of every chain. Value (column, chain, row) is at [(column * chains + chain) * rows + row]. */
typedef struct {
    size_t rows; /* per chain */
    double *values;
    Bulk bulk; /* that holds them */
} DrawTable;

/* A table's columns are the method's own ("lp__" and so on), then the model's. */
typedef struct {
    size_t chains;
    const char *const *method_columns; /* borrowed */
    size_t method_column_count;
    const ModelColumn *columns; /* borrowed from the model */
    size_t column_count;

    DrawTable kept;
    DrawTable warmup;         /* has rows only when they were asked for */
    size_t warmup_iterations; /* per chain, whether kept or not */
    size_t thin;              /* iterations for each row */
    size_t divergences;       /* since warm-up, in the iterations between rows too; only the sampler sets it */
    bool unfinished;          /* the run was stopped before it had all its rows */
    const char *folder;       /* borrowed; where a table too large for memory lies; NULL is the system's choice */

    /* Of the kept table, one for each of the model's columns; NULL unless the method had to work them out. */
    const Summary *summaries;

    size_t dimension;
    double *points; /* unconstrained, at [(chain * kept.rows + row) * dimension]; NULL unless asked for */

    /* Adaptation is pooled, so all chains share these. */
    double step_size, target_acceptance;
    double *inverse_metric; /* its diagonal, `dimension` long; may be NULL */
    size_t metric_rank;     /* how many directions correct the diagonal metric */

    size_t warmup_evaluations, sampling_evaluations; /* of the density, over all chains */
    double warmup_seconds, sampling_seconds;

    const char *notes[NOTES_MAX]; /* for the user: each a sentence on one line */
    size_t note_count;

    Arena arena; /* holds the notes and anything else small; it has no trap */
} Draws;

/* With empty tables. NULL on failure. */
Draws *draws_create(const ModelColumn *columns, size_t column_count, const char *const *method_columns,
                    size_t method_column_count, size_t chains, Error *error);
/* Also frees the tables' values, and the points, which come from malloc. Accepts NULL. */
void draws_free(Draws *draws);

/* The bytes that one large table may take of this process's memory. */
double memory_allowance(void);
/* Gives a table room for that many values in all, and keeps those that it has where they are. */
bool draws_reserve(const Draws *draws, DrawTable *table, double count, Error *error);
/* Fails if the draws' folder cannot possibly take that many rows as text. */
bool draws_check_room(const Draws *draws, size_t rows, Error *error);

/* Gives one of the draws' tables `rows` rows per chain. Rows that it had keep their values; new ones are not set. */
bool draws_resize(const Draws *draws, DrawTable *table, size_t rows, Error *error);

/* Whether the draws open with all of the model's parameters. */
bool draws_have_parameters(const Draws *draws, const Model *model);
#define PARAMETERS_NOT_KEPT "error: this needs all of the parameters, but the fit kept only some variables"

/* Sets draws->summaries from the kept table as it is now. */
bool draws_summarize(Draws *draws, int threads, Error *error);

/* Whether the model's column has no reason to vary, so that its R-hat and ESS mean nothing. Needs the summaries. */
bool draws_column_is_fixed(const Draws *draws, size_t column);

void draws_note(Draws *draws, const char *format, ...) PRINTF_LIKE(2);
/* Adds an error to the notes as one sentence, after an opening. */
void draws_note_error(Draws *draws, const char *opening, const Error *error);

static inline size_t draws_width(const Draws *draws) {
    return draws->method_column_count + draws->column_count;
}

/* A column's values, chain after chain. The model's column c is column method_column_count + c. */
static inline double *draws_column(const Draws *draws, const DrawTable *table, size_t column) {
    return table->values + column * draws->chains * table->rows;
}
