/* A model's discrete parameters: the elements of its `int` parameters, in the order of declaration, last index fastest.
 * They are no part of the unconstrained point. Where they can be, they are summed out of every target, drawn by
 * runner_generate and set to their most probable values by runner_constrain. Otherwise TARGET_JOINT is the only target.
 */
#pragma once

#include "base/discrete_range.h"
#include "model/split.h"

const DiscreteRange *model_discrete(const Model *model, size_t *count);
/* Why they cannot be summed out, as a clause; NULL if they can, or if there are none. */
const char *model_discrete_obstacle(const Model *model);

/* For a model whose parameters are all discrete: which of them a column holds; which columns, if any, may hold random
 * draws; and a query of one row, the log prior as the program writes it. */
size_t model_discrete_place(const Model *model, size_t column);
const bool *model_random_columns(const Model *model);
Query *query_create_discrete_prior(const Model *model, int lanes, Error *error);

/* model_unconstrain, which also overwrites the discrete values of the parameters that `values` names. */
bool model_read_start(const Model *model, const Dataset *values, double *point, double *discrete, Error *error);
/* model_explain, with the discrete parameters at these values. */
void model_explain_joint(const Model *model, const double *point, const double *discrete, Error *reason);

/* The discrete values that a runner of TARGET_JOINT works with, laid out by lane. The caller sets them. */
double *runner_discrete(ModelRunner *runner);
/* From now on runner_generate gives the jointly most probable discrete values instead of a draw. */
void runner_prefer_most_probable(ModelRunner *runner);

typedef struct {
    uint32_t total;
    double weight;
} TotalShare;

/* Each total is its offset plus weighted addends. Those are the last rows of the factors, and are no part of the
 * density. */
typedef struct {
    size_t count, first_addend, addend_count;
    const double *offsets;
    const uint32_t *starts; /* addend a has shares[starts[a]] up to shares[starts[a + 1]] */
    const TotalShare *shares;
} Totals;

/* Parameters of one colour share no factor of the density, so given the others they are independent. */
typedef struct {
    size_t count;
    const uint32_t *starts, *members; /* colour c has members[starts[c]] up to members[starts[c + 1]] */
    const uint32_t *factor_starts,
        *factors; /* likewise, the factors of each parameter; NULL if the density is evaluated whole */
    const Totals
        *totals; /* if set, the density has wide factors too, through which the members do depend on one another */
} Colours;

/* NULL on failure. */
const Colours *model_colours(const Model *model, Error *error);
/* For a runner of TARGET_JOINT. Gives each member of the colour, by lane, the part of the log density that depends on
 * it: -INFINITY if its value is impossible. Only after model_colours. */
bool runner_local_densities(ModelRunner *runner, const double *points, size_t colour, double *densities, Error *error);
/* Where there are totals: the column of factors; and the sum of the wide factors, which reads the points only if they
 * are not NULL. Each is by lane and lasts until its next call. NULL on failure. */
const double *runner_factors(ModelRunner *runner, const double *points, Error *error);
const double *runner_wide_factors(ModelRunner *runner, const double *points, const double *totals, Error *error);
