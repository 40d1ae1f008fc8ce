/* The posterior of a conjugate model in closed form. docs/exact.md lists what is recognised. */
#pragma once

#include "base/random.h"
#include "model/conjugate/marginal.h"
#include "model/model.h"

typedef struct Conjugate Conjugate;

/* Fails, naming the statement in the way, unless the model is conjugate and its posterior proper. */
Conjugate *conjugate_create(const Model *model, Error *error);
void conjugate_free(Conjugate *conjugate);

/* Fails if the prior is improper, or a line is not settled. */
bool conjugate_log_evidence(Conjugate *conjugate, double *log_evidence, Error *error);

/* `name ~ law`, as one would write it in Stan. */
typedef struct {
    const char *name, *variable, *law;
    int line;           /* of a prediction */
    size_t observation; /* which of that line's, from 1; 0 if the law is that of each */
} Law;

typedef struct {
    const Law *posterior; /* the marginal law of each parameter or simplex */
    size_t posterior_count;
    const Law *predictive; /* of a new observation like each given one; only a line's first few if they differ */
    size_t predictive_count;
    bool correlated; /* whether some parameters depend on one another */
} Laws;

Laws conjugate_laws(const Conjugate *conjugate);

/* A moment that does not exist is infinite or NaN. */
typedef struct {
    double mean, sd, q5, q50, q95;
} Moments;

Moments conjugate_moments(const Conjugate *conjugate, size_t column);
Marginal conjugate_marginal(const Conjugate *conjugate, size_t column);

/* Writes one independent draw of the parameters' columns, `stride` apart. */
void conjugate_draw(Conjugate *conjugate, Random *random, double *columns, size_t stride);
