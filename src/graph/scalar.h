/* What each elementwise operation means, on plain numbers. The engine's vector versions are tested against this. */
#pragma once

#include "graph/graph.h"

int op_operand_count(Op op);
/* The operands without the trailing e that some operations carry. */
int op_argument_count(Op op);
/* Needs only the arguments. */
double op_evaluate(Op op, const double *x);

static inline double primitive_evaluate(const Primitive *primitive, int detail, const double *x) {
    return detail ? primitive->partials[detail - 1](x) : primitive->value(x);
}
