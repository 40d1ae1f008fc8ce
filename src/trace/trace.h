/* The one evaluator of Stan programs. On plain numbers it computes; where a value is a node, it builds the graph. */
#pragma once

#include "base/discrete_range.h"
#include "graph/evaluate.h"
#include "stdlib/value.h"
#include "trace/library.h"

typedef struct Tracer Tracer;

/* Why the trap was raised; its error has the message. */
typedef enum {
    STOP_ERROR,       /* out of memory, or past a limit */
    STOP_REJECTED,    /* a check failed, whatever the traced values are */
    STOP_FATAL,       /* fatal_error() */
    STOP_UNTRACEABLE, /* the course of the program depends on a traced value: run it again with values at hand */
} Stop;

typedef struct {
    const Program *program;
    Library *library;
    Graph *graph;
    Arena *values;       /* holds the tracer and its variables; its trap is raised when a run stops */
    const Tracer *data;  /* a tracer that has run trace_data, and is only read; NULL for that tracer itself */
    Real key;            /* of random draws: a whole number below 2^53, or a node */
    Real *discrete;      /* the elements of the int parameters, end to end; NULL if there are none */
    Evaluation *at_hand; /* if set, branches on traced values follow these numbers, so every program can be traced */
    bool batches_loops;  /* trace a long loop once, on columns, where its passes are independent */
    bool demands_finite; /* stop at the first statement that adds an infinity or NaN to the target */
    bool records;        /* marks densities and increments; see terms.h */
    /* If set, may replace the result of each call in the user's program. */
    Value (*after_call)(void *context, const Expr *call, Value result);
    void *call_context;
    void (*print)(void *context, const char *line); /* may be NULL */
    void *print_context;
    const bool *without_jacobian; /* by statement of the parameters block; may be NULL */
} TraceSetup;

/* A prior that is a shifted and scaled standard one, on rows of the unconstrained point. */
typedef struct {
    Real variate, location, scale;
} LocationScale;

/* What the blocks traced so far have added up to. */
typedef struct {
    Real target, jacobian;
    double apart;                        /* `~` statements without parameters, which may be infinite without harm */
    LIST(Real) checks;                   /* conditions that must hold in every row; they live in the graph's arena */
    LIST(LocationScale) location_scales; /* those whose scale depends on parameters */
    bool prints, may_be_fatal;
    Span rejection; /* a reject or fatal_error of the user's that some values reach */
    Real rejected;  /* whether any of them is reached; kept only if the trace records */
} Effects;

Tracer *tracer_create(const TraceSetup *setup);
Stop tracer_stop(const Tracer *tracer);
Effects *tracer_effects(Tracer *tracer);
/* The key and the hooks may be changed between blocks. */
TraceSetup *tracer_setup(Tracer *tracer);

/* Reads and checks the data, which must outlive the tracer, and runs the transformed data block. */
void trace_data(Tracer *tracer, const Dataset *data);

/* Where each parameter's unconstrained values start, by its place in the block, and then their count. */
size_t *trace_parameter_starts(Tracer *tracer);
/* Sets the parameters from an unconstrained point, a vector. */
void trace_parameters(Tracer *tracer, Value point);
/* Finds all values that each discrete parameter's bounds can allow, whatever the parameters before it are. */
void trace_discrete_ranges(Tracer *tracer, Value point, DiscreteRange *ranges);
/* Overwrites the coordinates, and the setup's discrete values, of the parameters that `values` names. */
void trace_unconstrain(Tracer *tracer, const Dataset *values, double *point);
/* The unconstrained point of the parameters as they are set, a vector. */
Value trace_free_values(Tracer *tracer, size_t dimension);
/* Runs a block after the parameters, and checks the constraints of its variables. */
void trace_block(Tracer *tracer, BlockKind block);

Value tracer_variable(const Tracer *tracer, const Variable *variable);
void tracer_set_variable(Tracer *tracer, const Variable *variable, Value x);
/* A variable's value from a dataset, checked against its declaration; whether the dataset names it. */
Value read_variable(Tracer *tracer, const Dataset *data, const char *name, const SizedType *sized);
bool dataset_has(Tracer *tracer, const Dataset *data, const char *name, const SizedType *sized);
void check_constraint(Tracer *tracer, const char *name, const SizedType *sized, Value x);
/* A bound with x's sizes, or a scalar. */
Value evaluate_bound(Tracer *tracer, const Expr *bound, Value x);
/* An unset value with a declaration's sizes. */
Value tracer_blank(Tracer *tracer, const SizedType *sized);
/* For working with values, and calling functions. */
Context *tracer_context(Tracer *tracer);
