/* What the files of this folder share. Each piece of the target is absorbed into a kernel for each parameter's element,
 * or into rows of a least-squares problem; the posterior is then read off those. */
#pragma once

#include "model/conjugate/conjugate.h"
#include "model/conjugate/marginal.h"
#include "model/meaning/meaning.h"

#define NO_ELEMENT SIZE_MAX

/* ---- forms.c: false means that the cell does not have the form ---- */

typedef struct {
    size_t element;
    double weight;
} Entry;

/* offset + the sum of weight * element. An element may come more than once. */
typedef struct {
    double offset;
    LIST(Entry) entries;
    size_t steps;
} Affine;

/* factor * element^power */
typedef struct {
    double factor, power;
    size_t element;
    bool signless; /* it might be positive for a negative element too */
} Monomial;

/* Adds weight * cell to the form. */
bool affine_add(const Meaning *meaning, Affine *form, Cell cell, double weight);
bool signed_monomial_of(const Meaning *meaning, Cell cell, Monomial *form);
bool monomial_of(const Meaning *meaning, Cell cell, Monomial *form); /* whose factor is not negative */
bool monomial_of_exp(const Meaning *meaning, Cell cell, Monomial *form);

static inline Cell cell_operand(Cell cell, int which) {
    return cell_source(real_node(cell.x)->operands[which], cell.row);
}

/* ---- The model as it is collected ---- */

typedef enum {
    USE_NONE,
    USE_POWER, /* only in x^power so far, which suits both of the next two */
    USE_CHANCE,
    USE_RATE,
    USE_MEAN,
    USE_SHARE, /* of a simplex */
} Use;

/* x^power (1 - x)^other_power exp(-rate x^rate_power) from lower to upper; or for a mean, its rows' scale. */
typedef struct {
    Use use;
    Span first_use, bound_from;
    double power, other_power, rate, rate_power;
    double lower, upper;
    Monomial scale;
    size_t leader, rows; /* of a mean: the way to its group's root, and in how many rows it is */
    size_t group, place;
} Kernel;

/* A standard normal residual, or one whose sd is its elements' scale. Its entries run up to the next row's. */
typedef struct {
    size_t first;
    double offset;
} Row;

/* Means that rows link. Given their scale s they are normal, with precision R'R / s^2. */
typedef struct {
    size_t size;
    size_t *elements;
    double *factor; /* R', by columns; until it is solved, with one more row and column for the residual */
    double *means;
    Monomial scale;
} Group;

typedef enum {
    OUTCOME_BERNOULLI,
    OUTCOME_BINOMIAL,
    OUTCOME_POISSON,
    OUTCOME_EXPONENTIAL,
    OUTCOME_NORMAL,
    OUTCOME_CATEGORICAL,
    OUTCOME_MULTINOMIAL,
    OUTCOME_OTHER,
} OutcomeKind;

/* One observation, as far as predicting another like it goes. A chance with factor -1 is 1 - element. */
typedef struct {
    OutcomeKind kind;
    Monomial parameter;
    double trials;
    Affine mean;
} Outcome;

typedef struct {
    const Expr *call;
    Span span;
    LIST(Outcome) first_few;
    uint64_t first_hash;
    bool varied;
} Statement;

struct Conjugate {
    Pointwise run; /* for its workshop and library */
    Meaning *meaning;
    Span span;     /* of the piece that is being absorbed */
    bool observed; /* whether that is a term of the likelihood */
    Affine form;   /* room for one */
    Kernel *kernels;
    LIST(Row) rows;
    LIST(Entry) entries;
    Numbering statement_numbers;
    LIST(Statement) statements;

    LIST(Group) groups;
    Marginal *marginals; /* by element */
    double *point;       /* room for two */
    double log_integral; /* of the target */
    LIST(Law) posterior, predictive;
};

/* kernels.c */
_Noreturn void conjugate_refuse(const Conjugate *conjugate, Span span, const char *format, ...) PRINTF_LIKE(3);
void kernels_start(Conjugate *conjugate);
size_t kernel_root(Kernel *kernels, size_t element);
void kernel_narrow(Conjugate *conjugate, size_t element, double lower, double upper);
/* Multiplies the posterior by x^power (1 - x)^other_power; by x^power exp(-rate x); by share^power. */
void absorb_chance(Conjugate *conjugate, size_t element, double power, double other_power);
void absorb_rate(Conjugate *conjugate, Monomial x, double power, double rate);
void absorb_share(Conjugate *conjugate, size_t element, double power);
/* By the normal density of a residual with this sd, to the power `weight`. */
void absorb_residual(Conjugate *conjugate, const Affine *residual, Monomial sd, double weight);

/* absorb.c */
void absorb_pieces(Conjugate *conjugate);

/* solve.c */
void solve_posterior(Conjugate *conjugate);
/* The variance of an affine form of the means, apart from their scale. */
double affine_variance(const Conjugate *conjugate, const Affine *form);

/* laws.c */
void note_outcome(Conjugate *conjugate, const Term *term, const Outcome *outcome);
void write_laws(Conjugate *conjugate);

static inline bool is_share(const Symbol *symbol) {
    return symbol->sized->constraint && strcmp(symbol->sized->constraint, "simplex") == 0;
}
