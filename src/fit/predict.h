/* Tables of draws that follow from the parameters' declared values. */
#pragma once

#include "fit/study.h"

typedef struct {
    const Draws *source;  /* whose first columns are the parameters; NULL draws them from the prior */
    size_t draws;         /* from the prior, or for each draw of the source */
    const Dataset *fresh; /* new data; may be NULL */
} PredictOptions;

/* Makes study->draws: the observed variables and generated quantities, after the parameters and transformed parameters
 * if those are from the prior. Says how many columns are observed variables. */
size_t predict_run(Study *study, const PredictOptions *options);

/* Fills in all other columns of study->draws, which has the model's, from its parameters. */
void predict_derived(Study *study);

/* Gives study->draws, which has the model's columns, one more for each missing value; or a note on why not. */
void predict_missing(Study *study, const Dataset *data);
