/* What the files of this folder share. */
#pragma once

#include <pthread.h>

#include "engine/engine.h"
#include "model/discrete/state.h"
#include "model/outside.h"
#include "model/split.h"
#include "trace/trace.h"

enum { INPUT_POINT, INPUT_KEY, INPUT_DISCRETE, INPUT_TOTALS };

/* A graph with its memory, and the trap that all of it raises. It must not move once started. */
typedef struct {
    Trap trap;
    Error error;
    Arena nodes, work, values;
    Graph graph;
} Workshop;

void workshop_start(Workshop *workshop);
void workshop_clear(Workshop *workshop); /* forgets its graph and values */
void workshop_set_aside(Workshop *workshop);
void workshop_free(Workshop *workshop);

/* A plan, made when first asked for. */
typedef enum {
    PLAN_PARAMETERS,   /* outputs: the values */
    PLAN_GENERATED,    /* the values, the count of failed checks */
    PLAN_WEIGHTS,      /* of the discrete values, for drawing them */
    PLAN_BEST_WEIGHTS, /* for finding the most probable ones */
    PLAN_FACTORS,      /* those of the density that involve discrete parameters */
    PLAN_WIDE_FACTORS, /* the sum of the wide ones, from their totals */
    PLAN_DENSITY,      /* the log density, the count of failed checks, and for odd ones the gradient; two per target */
} PlanKind;

enum { PLAN_KINDS = PLAN_DENSITY + 2 * TARGET_KINDS };

static inline int density_plan(TargetKind target, bool with_gradient) {
    return PLAN_DENSITY + 2 * (int)target + with_gradient;
}

typedef struct {
    bool ready;
    Real value, failures;
    double constant;
} Target;

/* The variables of a draw, end to end as the evaluator stores them, are its values. */
typedef struct {
    LIST(ModelColumn) columns;
    LIST(uint32_t) rows;      /* for each column, its place among the values */
    size_t ends[BLOCK_COUNT]; /* how many columns there are up to the end of each block */
} Layout;

typedef struct {
    Span line;
    Side side;
} Settlement;

struct Model {
    const Program *program;
    ModelOptions options;
    InstructionSet instructions;
    Workshop workshop;
    Library library;
    const Tracer *data;
    const size_t *parameter_starts;
    size_t dimension;
    Layout layout;
    Discrete discrete;
    Outside outside;

    /* What could not be traced runs a point at a time. */
    bool parameters_traced, transformed_traced, density_traced, generated_traced;
    Effects before_model_block, density, generated; /* the last two each go on from the first */
    Real parameter_values, all_values;

    pthread_mutex_t lock; /* over the workshop and what follows, once the model is made */
    Target targets[TARGET_KINDS];
    const Plan *plans[PLAN_KINDS];
    const Shipment *shipments[PLAN_KINDS];
    LIST(Settlement) settled;
    struct Meaning *meaning;
    const struct Noncentring *noncentring;
};

/* model.c: the unconstrained point as the graph's input. */
Value traced_point(const Model *model, Tracer *tracer);

/* layout.c */
void layout_build(Layout *layout, Tracer *tracer, const Program *program, Arena *arena);
/* Lists the columns of one more variable, whose value has x's sizes. */
void layout_add(Layout *layout, Tracer *tracer, const Variable *variable, Value x, Arena *arena);
/* The values of the blocks up to `last`, as a vector. */
Value layout_values(Tracer *tracer, const Program *program, BlockKind last);

/* plans.c: these take the lock, and give NULL or false on failure. */
bool model_under_lock(const Model *model, void (*work)(Model *, void *), void *argument, Error *error);
const Plan *model_plan(const Model *model, int kind, Error *error);
const Shipment *model_shipment(const Model *model, int kind, int threads, Error *error); /* of a plan that is made */
bool model_constant(const Model *model, TargetKind target, double *constant, Error *error);
Real target_of(Graph *graph, const Effects *effects, TargetKind target);

/* meaning/split.c: under the lock; raises the workshop's trap. */
Real split_target(Model *model, TargetKind target);
static inline bool target_is_split(TargetKind target) {
    return target == TARGET_LIKELIHOOD || target == TARGET_PRIOR || target == TARGET_MARGINAL;
}

/* pointwise.c: running the program for one point. A run that stops leaves its message in workshop.error. */
typedef struct {
    const Model *model;
    Workshop workshop;
    Arena lasting;
    Library library;
    Tracer *tracer;
    const double *discrete; /* the values of the discrete parameters; NULL stands for their lowest */
    bool demands_finite;    /* see TraceSetup */
    Stop stop;
    double apart;
} Pointwise;

void pointwise_start(Pointwise *run, const Model *model);
void pointwise_free(Pointwise *run);
/* The log density less `apart`, and the gradient unless that is NULL. */
bool pointwise_density(Pointwise *run, const double *point, TargetKind target, bool prints, double *log_density,
                       double *gradient);
/* Writes the values up to the block `last`. On failure, those of the blocks that were not finished are NaN. */
bool pointwise_values(Pointwise *run, const double *point, BlockKind last, double key, double *values);

/* Keys of random draws are whole numbers that a double holds. */
static inline double key_number(uint64_t key) {
    return (double)((key ^ key >> 53) & ((UINT64_C(1) << 53) - 1));
}
