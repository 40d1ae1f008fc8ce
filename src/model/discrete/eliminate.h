/* Variable elimination (Dechter 1999) on the graph: the result is a graph in the continuous parameters alone. */
#pragma once

#include "model/discrete/order.h"

typedef enum { ELIMINATE_SUM, ELIMINATE_MAX } Reduction;

typedef struct {
    Effects marginal; /* its target and checks */
    const Step *steps;
    /* A column with, for each step, each joint value of its parents and each value of its parameter, a weight in
     * proportion to the probability of that value given the parents'. */
    Real weights;
} Elimination;

/* Row i of `input` is the parameter with ranges[i]. The density is `total`, under the checks of `effects`; where it is
 * NaN or a check fails, those values have probability 0. False if the tables would be too large. */
bool eliminate(Graph *graph, Real input, const DiscreteRange *ranges, Real total, const Effects *effects,
               Reduction reduction, Elimination *result);

/* Goes back through the steps and sets the values from the weights, both laid out by lane. With a key for each lane it
 * draws them; without, it takes the heaviest. */
void elimination_choose(const Elimination *elimination, const DiscreteRange *ranges, size_t count,
                        const double *weights, size_t lanes, const uint64_t *keys, double *values);
