/* What the model itself says of the variables in a posterior figure. Where it refuses, the scene gets a remark. */
#pragma once

#include "model/conjugate/marginal.h"
#include "report/scene.h"

typedef struct {
    Sample prior; /* empty if there is none */
    bool exact;
    Marginal marginal;
} Theory;

/* One for each of the columns. */
Theory *theory_of(Scene *scene, const size_t *columns, size_t count);

/* For a model whose only parameter is the column: the prior's density, and the likelihood scaled to an area of 1.
 * Both are over the window. */
typedef struct {
    bool has_prior, has_likelihood;
    Curve prior, likelihood;
} Factors;

bool is_only_parameter(const Scene *scene, size_t column);
Factors factors_over(Scene *scene, Range window, bool with_prior);

/* Keys for the model's random draws, from a fixed seed, so that a fit always gives the same picture. */
uint64_t *picture_keys(Arena *arena, Random *random, size_t count);
