#include "graph/scalar.h"

#include <math.h>

#include "base/special.h"

int op_operand_count(Op op) {
    static const uint8_t counts[] = {
#define X(name, operands) operands,
        ELEMENTWISE_OPS(X)
#undef X
    };
    return counts[op];
}

int op_argument_count(Op op) {
    return op_operand_count(op) - (op == OP_LOG1P_EXP || op == OP_INV_LOGIT || op == OP_LOG_SUM_EXP);
}

static double gap(double a, double b) {
    return a == b ? 0 : a - b;
}

static double decay(double x) {
    return exp(-fabs(x));
}

double op_evaluate(Op op, const double *x) {
    switch (op) {
    case OP_ADD: return x[0] + x[1];
    case OP_SUBTRACT: return x[0] - x[1];
    case OP_MULTIPLY: return x[0] * x[1];
    case OP_MULTIPLY_OR_ZERO: return x[0] == 0 || x[1] == 0 ? 0 : x[0] * x[1];
    case OP_DIVIDE: return x[0] / x[1];
    case OP_NEGATE: return -x[0];
    case OP_ABS: return fabs(x[0]);
    case OP_SQUARE: return x[0] * x[0];
    case OP_SQRT: return sqrt(x[0]);
    case OP_EXP: return exp(x[0]);
    case OP_EXPM1: return expm1(x[0]);
    case OP_LOG: return log(x[0]);
    case OP_LOG1P: return log1p(x[0]);
    case OP_POWER: return pow(x[0], x[1]);
    case OP_LGAMMA: return log_gamma(x[0]);
    case OP_DIGAMMA: return digamma(x[0]);
    case OP_MIN: return fmin(x[0], x[1]);
    case OP_MAX: return fmax(x[0], x[1]);
    case OP_LESS: return x[0] < x[1];
    case OP_LESS_EQUAL: return x[0] <= x[1];
    case OP_EQUAL: return x[0] == x[1];
    case OP_SELECT: return x[0] != 0 ? x[1] : x[2];
    case OP_DECAY: return decay(x[0]);
    case OP_GAP: return gap(x[0], x[1]);
    case OP_LOG1P_EXP: return fmax(x[0], 0) + log1p(decay(x[0]));
    case OP_INV_LOGIT: return (x[0] < 0 ? decay(x[0]) : 1) / (1 + decay(x[0]));
    case OP_LOG_SUM_EXP: return fmax(x[0], x[1]) + log1p(decay(gap(x[0], x[1])));
    default: return x[0];
    }
}
