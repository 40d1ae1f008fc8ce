#pragma once

#include "stdlib/value.h"

/* OP_ADD, OP_SUBTRACT, OP_MULTIPLY or OP_DIVIDE on ints. Fails on overflow and on division by zero. */
Real int_arithmetic(Context *context, Op op, Real a, Real b);
