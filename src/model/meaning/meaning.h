/* A trace that keeps what the statements mean. Each parameter is an input node on its declared scale, so a variate or
 * an argument shows plainly which parameters it is made of. Everything here fails by raising the workshop's trap. */
#pragma once

#include "model/internal.h"
#include "model/meaning/flow.h"
#include "trace/terms.h"

enum { INPUT_FIRST_SYMBOL = 16 };

/* A variable that is traced as an input node; a tuple or a complex variable has one for each of its parts. */
typedef struct {
    const Variable *variable;
    const SizedType *sized;
    Value value;
    Real input;
    size_t count;
    size_t first;       /* of a parameter: the place of its first element among all parameters' values */
    Value lower, upper; /* of a parameter; VALUE_NONE where there is none */
    Real actual;        /* what meaning_resolve puts in the input's place; at first the input itself */
} Symbol;

/* The target is the sum of its pieces. A piece is a term if it is one density call, with weight 1 and under no
 * condition on parameters; then term_of(core) describes it. */
typedef struct {
    Real value; /* what it adds */
    Real core;  /* the same without its weight and condition */
    double weight;
    /* A piece of a loop on columns stands for `passes` pieces, and its core has a row for each, or is the same in all.
     * `each` is what each adds, and `scale` is positive data that multiply the weight. Otherwise passes is 0. */
    size_t passes;
    Real each, scale;
    bool conditional;
    bool is_term;
    bool loose;            /* a constant that nothing ties to its side */
    const Term *increment; /* the run of `target +=` that it is part of; NULL for `~` */
    Span span;
    Side side;
    const char *reason; /* why the side is open */
} Piece;

/* What a value is made from. A density or tail hides the calls within it. */
enum {
    HAS_PARAMETER = 1,
    HAS_DATA_SYMBOL = 2,
    HAS_MARK = 4,
    HAS_DATA_DENSITY = 8,       /* whose variate has no parameter */
    HAS_PARAMETER_DENSITY = 16, /* whose variate has no data */
    HAS_MIXED_DENSITY = 32,
    HAS_DATA_TAIL = 64,
    HAS_PARAMETER_TAIL = 128,
    HAS_PASSES = 256, /* a term of a loop on columns */
};

typedef struct Meaning {
    const Model *model;
    Workshop *workshop;
    Graph *graph;
    Arena *arena;
    Tracer *tracer;
    Context *context;
    Flows flows;
    VariableSet from_data;
    LIST(Symbol) symbols;
    size_t transformed_checks; /* how many of the tracer's checks come before the model block */
    size_t element_count;      /* of all parameters */
    LIST(Piece) pieces;        /* in the order in which they are added */
    LIST(uint16_t) traits;     /* by node */
    bool passes_differ;        /* the passes of some loop on columns may not all mean the same */
} Meaning;

/* ---- meaning.c ---- */

/* With a tracer that has the model's data, and has run nothing else. */
Meaning *meaning_start(const Model *model, Workshop *workshop, Library *library, Real key);
/* Makes the parameters symbols, runs the transformed parameters and the model, and sorts the pieces. */
void meaning_trace(Meaning *meaning);

/* Replaces a variable's value with symbols. They stand for that value if `known`. */
void meaning_add_symbols(Meaning *meaning, const Stmt *declaration, Value x, bool known);
/* Gives the parameters the values of a vector, in which they lie end to end as the evaluator stores them. */
void meaning_set_parameters(Meaning *meaning, Value values);
/* Lets the parameters' symbols stand for the rows of such a column. */
void meaning_bind_parameters(Meaning *meaning, Real values);
/* Replaces each symbol with what it stands for, and drops the marks. */
void meaning_resolve(Meaning *meaning, Real *roots, size_t count);

/* By symbol: whether the roots are made from it. */
bool *symbols_in(Meaning *meaning, const Real *roots, size_t count);

/* One row of a value. */
typedef struct {
    Real x;
    size_t row;
} Cell;

/* The same row, past all nodes that only move rows about. */
Cell cell_source(Real x, size_t row);
Cell value_cell(Value x, size_t position); /* a scalar serves for every position */
/* NULL unless the cell is an element of a symbol. */
const Symbol *cell_symbol(const Meaning *meaning, Cell cell);
/* The place among all parameters' values, or SIZE_MAX if the cell is no parameter. */
size_t cell_element(const Meaning *meaning, Cell cell);
const Symbol *element_symbol(const Meaning *meaning, size_t element);
const char *element_label(const Meaning *meaning, size_t element); /* "theta[2]" */

static inline bool symbol_is_parameter(const Symbol *symbol) {
    return symbol->variable->block == BLOCK_PARAMETERS;
}

/* The number of elements in one vector or matrix of a symbol. */
static inline size_t symbol_inner_size(const Symbol *symbol) {
    Shape shape = value_shape(symbol->value);
    return (size_t)shape_rows(&shape) * (size_t)shape_columns(&shape);
}

_Noreturn void meaning_fail(const Meaning *meaning, Span span, const char *hint, const char *format, ...)
    PRINTF_LIKE(4);

/* ---- pieces.c ---- */

/* False if the loops must be traced pass by pass to tell. */
bool pieces_find(Meaning *meaning, Real target);
/* How many pieces, from this one on, come from one run of a statement. */
size_t pieces_run(const Meaning *meaning, size_t first);
/* How many runs of its statement a piece stands for. */
static inline size_t piece_runs(const Piece *piece) {
    size_t runs = piece->increment ? piece->increment->passes : piece->passes;
    return runs ? runs : 1;
}
unsigned real_traits(Meaning *meaning, Real x);
unsigned value_traits(Meaning *meaning, Value x);
/* Whether every element of x is an element of a parameter. */
bool value_is_parameters(const Meaning *meaning, Value x);
_Noreturn void piece_fail_open(const Meaning *meaning, const Piece *piece, const char *reason);
/* Fails at the first piece whose side is open. */
void meaning_demand_split(const Meaning *meaning);
Real meaning_sum(const Meaning *meaning, Side side);

/* ---- marginal.c ---- */

/* The likelihood, and the priors of the parameters that are integrated out. */
Real meaning_marginal_sum(Meaning *meaning);
