/* What all solvers share. A problem is a block whose result holds its outcome, its values and their derivatives. */
#pragma once

#include "solvers/routine.h"

typedef enum {
    SOLVED,
    UNSOLVED, /* so far */
    NOT_WANTED,
    FUNCTION_REJECTS,
    FUNCTION_NOT_FINITE,
    START_NOT_FINITE,
    TIMES_NOT_FINITE,
    TIMES_OUT_OF_ORDER,
    LIMITS_OUT_OF_ORDER,
    TOO_MANY_STEPS,
    STEP_VANISHED,
    NO_ROOT,
    SINGULAR_ROOT,
    INTEGRAL_UNSETTLED,
    NO_MEMORY,
} Outcome;

typedef struct Problem Problem;

/* One or more lanes of a problem. Row i of lane l is at [i * lanes + l]. */
typedef struct {
    const Problem *problem;
    Caller *caller;
    double *work; /* aligned to a cache line */
    void **state; /* the method's own, for the thread; NULL at first */
    size_t lanes;
    const double *bounds, *start, *parameters;
    double *outcome;
    double *where;  /* after a failure, the function's variables there */
    double *values; /* followed by their derivatives in each direction */
} Attempt;

typedef struct {
    /* Takes the lanes that are UNSOLVED, and may leave them so. Optional. */
    void (*solve_lanes)(const Attempt *attempt);
    /* For each lane that is left, as an attempt of one lane whose parameters are in the caller. */
    Outcome (*solve_one)(const Attempt *attempt);
    /* Looks at the bounds and the start of one lane; UNSOLVED if they will do. */
    Outcome (*check)(const Attempt *attempt, size_t lane);
    size_t (*work_count)(const Problem *problem, size_t caller_lanes);
    void (*release)(void *state);
    size_t first_input;     /* the variables before this one are never differentiated */
    bool needs_jacobian;    /* even for values alone */
    bool expects_stiffness; /* solve_one gets every lane at which solve_lanes fails */
    bool start_matters;     /* it is more than a guess */
    const char *variable;   /* what messages call the first variable; NULL for nothing */
} Method;

struct Problem {
    Block block;
    const Method *method;
    const Routine *routine;
    size_t bound_count, start_count, value_count;
    /* Directions of differentiation: first these elements of the start, then the parameters. */
    const uint32_t *seeds;
    size_t seed_count, direction_count;
    double relative_tolerance, absolute_tolerance, max_steps;
};

/* The caller fills in the method, the value count and the settings. Bounds are times or limits, and get no
 * derivative here. Gives the values as an array, or rejects with the reason. */
Value problem_solve(Problem problem, const Callee *callee, Value bounds, Value start);

/* A setting of the user's, which must be positive and finite. */
double positive_setting(Context *context, Value x, const char *name);
/* 0, but with `slope` as its derivative by x. */
Real tangent(Graph *graph, Real x, Real slope);
/* UNSOLVED if the lane's start is finite. */
Outcome check_start(const Attempt *attempt, size_t lane);
