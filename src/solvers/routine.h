/* A user's function as a solver sees it: numbers in; numbers, and their partial derivatives, out. */
#pragma once

#include "engine/engine.h"
#include "stdlib/value.h"

/* Its inputs are the solver's variables, which fill the leading arguments, and then the parameters: every traced
 * element of the other arguments. It lasts as long as the user's statement. */
typedef struct {
    Context *context;
    Value function;
    Value *arguments;
    int count, leading;
    size_t variable_count, result_count;
    LIST(Real) inputs; /* as they are in the call */
} Callee;

/* `result_count` is the size that the function must return. */
Callee *callee_create(Context *context, Value function, const Value *leading, int leading_count, const Value *others,
                      int other_count, size_t result_count);
/* An ordinary call in the callee's own context, at other variables. */
const Real *callee_call(const Callee *callee, const Real *variables);

typedef struct {
    uint32_t result, input;
} Partial;

typedef struct {
    size_t variable_count, parameter_count, result_count;
    LIST(Partial) partials; /* those that are not always zero, by result and then by input */
    const Plan *plan;       /* NULL if the function cannot be traced; it is then traced again at every point */
    const Callee *callee;   /* only for that case */
    size_t first_input, end_input;
} Routine;

/* Has the partial derivatives by the inputs from `first_input` up to `end_input`. */
const Routine *routine_create(const Callee *callee, size_t first_input, size_t end_input, Arena *arena);

/* One thread's way to run a routine, on `lanes` points at once. Each pointer is to a row of lanes, and stays put. */
typedef struct {
    const Routine *routine;
    size_t lanes;
    Machine *machine;
    double *variables, *parameters; /* rows for the owner to fill */
    const double **results, **partials;
    const double *failures; /* not 0 where the function rejects */
    double *outputs;        /* what those point to when there is no machine */
} Caller;

Caller *caller_create(Arena *arena, const Routine *routine, int lanes);
/* After the parameters have been filled in. */
void caller_take_parameters(const Caller *caller);
/* Lanes whose `wanted` is 0 may be skipped. */
void caller_run(const Caller *caller, const double *variables, const double *wanted);
/* Runs one point, in lane 0. False if the function rejects it. */
bool caller_run_one(const Caller *caller, const double *variables);
/* Adds `scale` times lane 0's partials by `count` inputs into a matrix, stored by columns. */
void caller_add_partials(const Caller *caller, size_t first_input, size_t count, double scale, double *matrix);
