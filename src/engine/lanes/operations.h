/* Each map operation on one register; the tape and the kernels are both made from this. */
#pragma once

#include "engine/lanes/functions.h"

INLINE Vec product_or_zero(Vec a, Vec b) {
    return keep((a != 0) & (b != 0), a * b);
}

INLINE Vec operate(Code code, Vec a, Vec b, Vec c) {
    const Vec zero = {0}, one = splat(1);
    switch (code) {
    case CODE_ADD: return a + b;
    case CODE_SUBTRACT: return a - b;
    case CODE_MULTIPLY: return a * b;
    case CODE_MULTIPLY_OR_ZERO: return product_or_zero(a, b);
    case CODE_DIVIDE: return a / b;
    case CODE_NEGATE: return -a;
    case CODE_ABS: return magnitude(a);
    case CODE_SQUARE: return a * a;
    case CODE_SQRT: return square_root(a);
    case CODE_EXP: return vector_exp(a);
    case CODE_EXPM1: return vector_expm1(a);
    case CODE_LOG: return vector_log(a);
    case CODE_LOG1P: return vector_log1p(a);
    case CODE_POWER: return vector_power(a, b);
    case CODE_LGAMMA: return vector_lgamma(a);
    case CODE_DIGAMMA: return vector_digamma(a);
    case CODE_MIN: return choose(b <= INFINITY, smaller(a, b), a);
    case CODE_MAX: return choose(b <= INFINITY, larger(a, b), a);
    case CODE_LESS: return keep(a < b, one);
    case CODE_LESS_EQUAL: return keep(a <= b, one);
    case CODE_EQUAL: return keep(a == b, one);
    case CODE_SELECT: return choose(a != 0, b, c);
    case CODE_DECAY: return vector_exp(-magnitude(a));
    case CODE_GAP: return keep(a != b, a - b);
    case CODE_LOG1P_EXP: return larger(a, zero) + vector_log1p(b);
    case CODE_INV_LOGIT: return choose(a < 0, b, one) / (1 + b);
    case CODE_LOG_SUM_EXP: return larger(a, b) + vector_log1p(c);
    case CODE_FMA: return multiply_add(a, b, c);
    case CODE_FMS: return multiply_add(a, b, -c);
    case CODE_FNMA: return multiply_add(-a, b, c);
    case CODE_FMAZ: return c + product_or_zero(a, b);
    case CODE_FNMAZ: return c - product_or_zero(a, b);
    default: return a;
    }
}

INLINE Vec load(const double *row, size_t part, bool is_data) {
    return is_data ? splat(*row) : ((const Vec *)row)[part];
}

/* One row. An operation with fewer than three operands does not read the others. */
INLINE void operate_on_row(Code code, int count, unsigned data, double *result, const double *a, const double *b,
                           const double *c) {
    EACH_PART(p) {
        Vec x = load(a, p, data & 1), y = count > 1 ? load(b, p, data & 2) : x,
            z = count > 2 ? load(c, p, data & 4) : x;
        ((Vec *)result)[p] = operate(code, x, y, z);
    }
}
