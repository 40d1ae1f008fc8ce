/* Each map operation on one register; the tape and the kernels are both made from this. */
#pragma once

#include "engine/lanes/functions.h"
#include "graph/scalar.h"

INLINE Vec product_or_zero(Vec a, Vec b) {
    return keep((a != 0) & (b != 0), a * b);
}

/* Sets *usual only if some lanes may need the scalar version. */
INLINE Vec operate(Code code, Vec a, Vec b, Vec c, Mask *usual) {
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
    case CODE_EXP: return vector_exp(a, usual);
    case CODE_EXPM1: return vector_expm1(a, usual);
    case CODE_LOG: *usual = is_positive_and_normal(a); return log_of_usual(a);
    case CODE_LOG1P: *usual = (a > -1) & (a < 1e300); return log1p_of_usual(a);
    case CODE_POWER: return vector_power(a, b, usual);
    case CODE_LGAMMA: *usual = is_moderate(a); return vector_lgamma(a);
    case CODE_DIGAMMA: *usual = is_moderate(a); return vector_digamma(a);
    case CODE_MIN: return choose(b <= INFINITY, smaller(a, b), a);
    case CODE_MAX: return choose(b <= INFINITY, larger(a, b), a);
    case CODE_LESS: return keep(a < b, one);
    case CODE_LESS_EQUAL: return keep(a <= b, one);
    case CODE_EQUAL: return keep(a == b, one);
    case CODE_SELECT: return choose(a != 0, b, c);
    case CODE_DECAY: return vector_exp(-magnitude(a), usual);
    case CODE_GAP: return keep(a != b, a - b);
    case CODE_LOG1P_EXP: return larger(a, zero) + log1p_of_usual(b);
    case CODE_INV_LOGIT: return choose(a < 0, b, one) / (1 + b);
    case CODE_LOG_SUM_EXP: return larger(a, b) + log1p_of_usual(c);
    case CODE_FMA: return multiply_add(a, b, c);
    case CODE_FMS: return multiply_add(a, b, -c);
    case CODE_FNMA: return multiply_add(-a, b, c);
    case CODE_FMAZ: return c + product_or_zero(a, b);
    case CODE_FNMAZ: return c - product_or_zero(a, b);
    default: return a;
    }
}

INLINE bool has_unusual_lanes(Code code) {
    return (code >= CODE_EXP && code <= CODE_DIGAMMA) || code == CODE_DECAY;
}

INLINE Vec load(const double *row, size_t part, bool is_data) {
    return is_data ? splat(*row) : ((const Vec *)row)[part];
}

static __attribute__((noinline, cold, unused)) void redo_row(Code code, double *result, const double *a,
                                                             const double *b) {
    for (size_t p = 0; p < PARTS; p++) {
        Mask usual = {0};
        Vec x = load(a, p, false), y = load(b, p, false), z = operate(code, x, y, y, &usual);
        for (int i = 0; i < WIDTH; i++)
            if (!usual[i])
                z[i] = op_evaluate((Op)code, (double[3]){x[i], y[i]});
        ((Vec *)result)[p] = z;
    }
}

/* One row. An operation with fewer than three operands does not read the others. */
INLINE void operate_on_row(Code code, int count, unsigned data, double *result, const double *a, const double *b,
                           const double *c) {
    Vec results[PARTS];
    Mask all_usual = ~(Mask){0};
    EACH_PART(p) {
        Mask usual = ~(Mask){0};
        Vec x = load(a, p, data & 1), y = count > 1 ? load(b, p, data & 2) : x,
            z = count > 2 ? load(c, p, data & 4) : x;
        results[p] = operate(code, x, y, z, &usual);
        all_usual &= usual;
    }
    if (has_unusual_lanes(code) && __builtin_expect(!all(all_usual), 0))
        redo_row(code, result, a, count > 1 ? b : a);
    else
        EACH_PART(p)((Vec *)result)[p] = results[p];
}
