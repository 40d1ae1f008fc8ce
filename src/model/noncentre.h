/* Non-centred coordinates: a parameter x ~ normal(mu, sigma), or of a like family, is replaced with (x - mu) / sigma.
 * That straightens the funnel of a hierarchical model. The change is triangular and its Jacobian is added, so the
 * posterior is the same whichever parameters are chosen. */
#pragma once

#include "model/model.h"

typedef struct Noncentring Noncentring;

/* *found lasts as long as the model, and is NULL if no parameter has such a prior with a scale that is a parameter. */
bool model_noncentring(const Model *model, const Noncentring **found, Error *error);
/* The variables concerned, as "theta, alpha". */
const char *noncentring_names(const Noncentring *noncentring);

/* One thread's workspace. */
typedef struct Noncentred Noncentred;

Noncentred *noncentred_create(const Noncentring *noncentring, Density declared, Error *error);
void noncentred_free(Noncentred *noncentred); /* accepts NULL */

/* The declared density in the new coordinates. */
Density noncentred_density(Noncentred *noncentred);
/* Turns `count` points, one after another, into the declared coordinates, and gives the log Jacobian of each unless
 * that is NULL. */
void noncentred_to_declared(Noncentred *noncentred, double *points, size_t count, double *log_jacobians);
void noncentred_from_declared(Noncentred *noncentred, double *point);
