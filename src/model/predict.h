/* Queries that give predictions from the parameters' values and a key. `fresh` holds new data and may be NULL; a
 * variable that it leaves out keeps its value if that still fits. It must outlive the query. */
#pragma once

#include "model/split.h"

/* Like QUERY_PRIOR_DRAW, but a draw that a `reject` or a transformed parameter's constraint rules out is NaN. The model
 * must have a parameter. */
Query *query_create_allowed_prior(const Model *model, int lanes, Error *error);

/* Draws of the observed variables, from the terms of the likelihood. Fails, by line, where that is not possible. */
Query *query_create_observed(const Model *model, const Dataset *fresh, int lanes, Error *error);

/* Draws of the missing values alone, given all that was observed. `data` is what the model was made with. */
Query *query_create_missing(const Model *model, const Dataset *data, int lanes, Error *error);

/* The transformed parameters and generated quantities, or with `generated_only` the latter. With `plain` they run on
 * plain numbers, so that query_rejection can say why a lane was rejected. */
typedef struct {
    const Dataset *fresh;
    bool generated_only, plain;
} DerivedOptions;

Query *query_create_derived(const Model *model, DerivedOptions options, int lanes, Error *error);

/* One for each row of such a query. */
const ModelColumn *query_columns(const Query *query);
/* The message of the last lane that was rejected on plain numbers. */
const char *query_rejection(const Query *query);
