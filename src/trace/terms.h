/* What the marks of a recording trace mean (TraceSetup.records). Each density call of the user's program, each call of
 * a cdf and each `target +=` gives its value as graph_mark(value, Term). Terms live in the graph's arena. */
#pragma once

#include "trace/trace.h"

/* TERM_PASSES marks the sum over the passes of a loop that is traced on columns. Its one argument is the column. */
typedef enum { TERM_DENSITY, TERM_TAIL, TERM_INCREMENT, TERM_PASSES } TermKind;

/* Tracing a loop on columns takes its passes out of their order. This tells where a term belongs. */
typedef struct {
    uint32_t loop; /* counts such loops from 1; 0 outside them */
    Real counter;  /* the loop's variable: a number, or data with a row for each pass */
} Turn;

enum { STACKED_MAX = 32 };

typedef struct {
    TermKind kind;
    Span span;
    uint64_t pass; /* tells the passes of the user's `for` loops apart; 0 outside them */
    Turn turn;
    /* In a loop on columns, how many passes the term stands for, each with one observation; otherwise 0. Its mark then
     * has a row for each. So has each argument whose bit is set in `stacked`, as an array; the variate always does. */
    size_t passes;
    uint32_t stacked;
    const Expr *call;         /* NULL for an increment, and for a term that stands for a flat prior */
    const char *family;       /* "normal"; a GLM is recorded as its plain family, with the linear predictor */
    const Function *function; /* of a user's distribution */
    bool discrete;
    int count;
    const Value *arguments; /* the variate first; an increment has only what it adds */
    const Truncation *truncation;
    Value lower, upper; /* of the truncation, whose mass the marked value has lost; VALUE_NONE where there is none */
} Term;

static inline const Term *term_of(Real x) {
    return real_as(x, OP_MARK) ? real_node(x)->payload : NULL;
}

static inline bool term_is_call(const Term *term) {
    return term->kind == TERM_DENSITY || term->kind == TERM_TAIL;
}

bool call_is_density(const Expr *call);

/* A vectorised density is a sum over observations, each a scalar, a vector or a matrix of the variate. */
size_t term_observations(const Term *term);
/* Whether every argument of one observation is a scalar. */
bool term_is_scalar(const Term *term);
/* How many dimensions an argument of a built-in family has for one observation. */
int term_argument_rank(const Term *term, int argument);
/* The term of one observation alone. */
Term term_observation(Tracer *tracer, const Term *term, size_t index);

/* For each observation, with the truncation. */
Value term_log_densities(Tracer *tracer, const Term *term);
/* Of the interval from term->lower to term->upper, for each element of the parameters. */
Value term_log_mass(Tracer *tracer, const Term *term);

/* A draw of the variate that honours the truncation. Fails at the term's line if the family cannot be drawn. */
Value term_draw(Tracer *tracer, const Term *term);
