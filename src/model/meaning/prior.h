/* The prior as a directed model: each parameter's element is drawn once, given others. */
#pragma once

#include "model/meaning/meaning.h"

/* Elements that are drawn together. A flat prior has a term that stands for it. */
typedef struct {
    Term term; /* of one observation, truncated to the declared bounds too */
    size_t count;
    const size_t *elements;
    bool sorted; /* each element is a draw of the term, and they are then put in order */
} Unit;

typedef struct {
    LIST(Unit) units;
    size_t *unit_of; /* by element */
    double log_mass;
    Value stand_ins; /* of all parameters; a unit whose term has no arguments takes its values from here */
} Prior;

/* Fails unless the prior is proper, with a known mass. */
Prior prior_find(Meaning *meaning);
/* The same, but a parameter that has no distribution keeps its stand-in, and the mass means nothing. */
Prior prior_find_in_part(Meaning *meaning, Value stand_ins);
/* Its log mass, for the evidence. Fails if a bare constant may be meant to make up for it. */
double prior_evidence_mass(Meaning *meaning, const Prior *prior);

/* ancestry.c: both fail if the units depend on one another in a circle. */
void prior_check_order(Meaning *meaning, const Prior *prior);
/* A draw of all parameters' values, from the tracer's key. */
Value prior_draw(Meaning *meaning, const Prior *prior);

/* latent.c: by symbol. */
bool *meaning_latent(Meaning *meaning);
