/* The scalar functions written in C. Each table ends with a zero entry. */
#pragma once

#include "graph/graph.h"

extern const Primitive elementary_primitives[];
extern const Primitive special_primitives[];
extern const Primitive random_primitives[];

/* Defines a value or a partial derivative from an expression in x, the arguments. */
#define FORMULA(name, expression)                                                                                      \
    static double name(const double *x) {                                                                              \
        return (expression);                                                                                           \
    }
