/* A fit as the public header sees it. A method hands its draws to fit_create, fills in the settings and results, and
 * gives a verdict; printing, saving and loading then work alike for all. */
#pragma once

#include <time.h>

#include "api/objects.h"
#include "fit/draws.h"

struct PosterityFit {
    PosterityModel *model; /* NULL for imported draws */
    Draws *draws;          /* with their summaries */
    const char *method;    /* the command's name */
    bool markov;           /* whether the draws are Markov chains, for which ESS and R-hat mean something */
    time_t time;           /* when it was made */
    Json *settings;        /* what repeats the run */
    Json *results;         /* what the method found: "converged", "verdict", and figures of its own */
};

/* Takes over the draws, even if it fails, and summarises them. */
PosterityFit *fit_create(PosterityModel *model, Draws *draws, const char *method, bool markov, int threads,
                         Error *error);

/* Whether the fit is one estimate, not a sample. */
static inline bool fit_is_point(const PosterityFit *fit) {
    return json_get(fit->results, "estimate") != NULL;
}

/* Every chain's kept values of one of the method's columns; NULL if there is none of that name. */
const double *fit_method_column(const PosterityFit *fit, const char *name);

/* Records the verdict, which is whole sentences, a line for each finding. Frees the text. */
void fit_conclude(PosterityFit *fit, bool converged, Text *verdict);

/* What a column's draws fall short of, as a set of these. */
enum { TROUBLE_STUCK = 1, TROUBLE_RHAT = 2, TROUBLE_ESS = 4, TROUBLE_NOT_FINITE = 8 };
unsigned column_trouble(const PosterityFit *fit, size_t column);

/* The columns with the largest R-hat and the smallest ESS; the number of columns when there is none. */
typedef struct {
    size_t rhat, ess;
} WorstColumns;
WorstColumns worst_columns(const PosterityFit *fit);

/* Adds the words as lines that fit a terminal. */
void print_wrapped(Text *text, const char *words);

/* The verdict on Markov chains. */
void judge_chains(PosterityFit *fit);
