/* A model's prior and likelihood, told apart by the rule in docs/exact.md. The program is traced again, with its terms
 * recorded, when something here is first asked for. A function that needs a line which the rule leaves open fails, with
 * a message that names the line and the option that settles it. What they return lasts as long as the model. */
#pragma once

#include "model/model.h"

typedef enum { SIDE_OPEN, SIDE_PRIOR, SIDE_LIKELIHOOD } Side;

/* Puts what a line adds to the target on one side. Only before the split is first used. */
bool model_settle(Model *model, int line, Side side, Error *error);
/* The side of the line that was settled at that turn; SIDE_OPEN past the last. */
Side model_settled(const Model *model, size_t turn, int *line);

/* One statement or density call, however often it runs. */
typedef struct {
    Span span;
    Side side;
    size_t count;       /* of variates, or of runs of a `target +=` */
    const char *reason; /* why it is open; otherwise NULL */
} SplitLine;

/* In the program's order. Open lines are listed, and are no failure. */
bool model_split_lines(const Model *model, const SplitLine **lines, size_t *count, Error *error);

/* The log of the prior's total mass, as the program writes it. So the evidence is the integral of TARGET_POSTERIOR,
 * with its constant, less this; and so is the proper prior from TARGET_PRIOR. Fails, by name or line, for a prior
 * that is improper or whose mass is not known. */
bool model_prior_log_mass(const Model *model, double *log_mass, Error *error);

/* Whether some unbounded parameter is no density's variate, by the text alone. The arena has a trap. */
bool program_lacks_a_prior(Arena *arena, const Program *program);

/* Sets latent[i] for each statement i of the parameters block: whether it declares effects, centred or not, whose
 * distribution has parameters of its own. */
bool model_latent(const Model *model, bool *latent, Error *error);

/* A hash of the observed values, in any order; 0 where some of the likelihood is not a plain term. */
bool model_observed_hash(const Model *model, uint64_t *hash, Error *error);

/* ---- Functions of the parameters' declared values, in lanes ---- */

typedef struct Query Query;

/* "Values" are the parameters' columns, as runner_constrain writes them and a fit holds them. */
typedef enum {
    QUERY_UNCONSTRAIN,   /* values -> the unconstrained point; not finite if they are out of bounds or on one */
    QUERY_POINTWISE,     /* values -> the log likelihood of each observation */
    QUERY_PRIOR_DRAW,    /* a key -> the values of an independent draw from the prior */
    QUERY_PRIOR_IN_PART, /* values and a key -> the same, but parameters without a distribution keep their values */
} QueryKind;

/* A query serves one thread. NULL on failure. */
Query *query_create(const Model *model, QueryKind kind, int lanes, Error *error);

/* The user's NAME_rng(from, ...) and NAME_lpdf(to | from, ...). `from` is the only parameter, or a vector of all the
 * values; further arguments are the data variables of the same names. The query takes values and a key, and gives
 * the proposed values and then one more row: log q(from | to) - log q(to | from). */
Query *query_create_proposal(const Model *model, const char *name, int lanes, Error *error);
void query_free(Query *query);

size_t query_rows(const Query *query);
/* What the user should know of the results, such as what counts as one observation; NULL past the last. */
const char *query_note(const Query *query, size_t index);

/* Arrays are laid out by lane, as in a Density; what a kind does not take may be NULL. A lane that the program
 * rejects gets NaN. False means a fatal error. */
bool query_run(Query *query, const double *values, const uint64_t *keys, double *results, Error *error);

/* ---- Conjugate models ---- */

/* Fails, naming the statement in the way, unless the model is conjugate and its prior proper. */
bool model_exact_log_evidence(const Model *model, double *log_evidence, Error *error);
