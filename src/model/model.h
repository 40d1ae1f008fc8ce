/* A Stan program bound to its data and compiled for the engine. It does not change, so threads may share it. */
#pragma once

#include <stdint.h>

#include "base/dataset.h"
#include "base/density.h"
#include "base/ranks.h"
#include "lang/ast.h"

typedef struct Model Model;

typedef struct {
    uint64_t seed; /* for random draws in transformed data */
    /* Receives each line that the program prints, from any thread. May be NULL. */
    void (*print)(void *context, const char *line);
    void *print_context;
    const char *instruction_set; /* "avx512", "avx2" or "baseline"; NULL picks the best that the processor has */
    const bool *estimated;       /* NULL, but see marginal.h */
    const Ranks *ranks;          /* NULL, or this is rank 0 and runners may send their rows to the others */
} ModelOptions;

/* One value of a draw. Columns come in Stan CSV order. */
typedef struct {
    const char *name;     /* as in Stan CSV: "a.1.2" */
    const char *label;    /* as people write it: "a[1,2]" */
    const char *variable; /* "a" */
    BlockKind block;
    bool integer;
    bool constant; /* the same in every draw by construction, like the diagonal of a correlation matrix */
} ModelColumn;

/* The program and the data (which may be NULL) must outlive the model. NULL on failure. */
Model *model_create(const Program *program, const Dataset *data, const ModelOptions *options, Error *error);
void model_free(Model *model);

size_t model_dimension(const Model *model);     /* of the unconstrained space */
double model_gradient_cost(const Model *model); /* roughly, in multiplications */
const ModelColumn *model_columns(const Model *model, size_t *count);
size_t model_parameter_column_count(const Model *model);

/* Who had better share the rows of one gradient than take chains of their own. Ranks imply threads. */
typedef enum { ROWS_FOR_NOBODY, ROWS_FOR_THREADS, ROWS_FOR_RANKS } RowSharing;
RowSharing model_row_sharing(const Model *model);

/* Overwrites the coordinates of the parameters that `values` names and leaves the others as they are. */
bool model_unconstrain(const Model *model, const Dataset *values, double *point, Error *error);

/* Says which statement rejects the point or makes its log density or gradient infinite or NaN, and on what value. */
void model_explain(const Model *model, const double *point, Error *reason);

typedef enum {
    TARGET_POSTERIOR,   /* with the Jacobian of the transforms */
    TARGET_NO_JACOBIAN, /* the density on the declared scale, as a function of the unconstrained point */
    TARGET_LIKELIHOOD,  /* without the Jacobian; see split.h */
    TARGET_PRIOR,       /* the rest of TARGET_POSTERIOR, so with the Jacobian */
    TARGET_JOINT,       /* TARGET_POSTERIOR at given values of the discrete parameters; see discrete/discrete.h */
    TARGET_MARGINAL,    /* see marginal.h */
    TARGET_KINDS,
} TargetKind;

/* One thread's workspace. */
typedef struct ModelRunner ModelRunner;

ModelRunner *runner_create(const Model *model, TargetKind target, int lanes, Error *error);
void runner_free(ModelRunner *runner);
/* Before its first run: large kernels are to take up to that many threads. With ROWS_FOR_RANKS they take the ranks
 * too, so the runner must then stay on the thread that talks to them. */
void runner_share_rows(ModelRunner *runner, int threads);

/* The density leaves out terms without parameters; runner_constant is their sum, and may be infinite. */
Density runner_density(ModelRunner *runner);
double runner_constant(const ModelRunner *runner);

/* Writes the columns of a batch of points, laid out by lane as in a Density: the parameters alone, or every column.
 * A lane's random draws are a function of its key. A lane whose generated quantities are rejected gets NaN in them,
 * and the reason is kept for runner_rejection. False means a fatal error. */
bool runner_constrain(ModelRunner *runner, const double *points, double *columns, Error *error);
bool runner_generate(ModelRunner *runner, const double *points, const uint64_t *keys, double *columns, Error *error);

/* How many lanes runner_generate has seen rejected; *first is the first one's message. */
size_t runner_rejection(const ModelRunner *runner, const char **first);
