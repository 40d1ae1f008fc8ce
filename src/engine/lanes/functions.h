/* exp, log and their kin, inline so that a tile's rows overlap in the pipeline. Each is good to a few units in the
 * last place over its usual range; *usual tells which lanes were in it, and the others hold anything. */
#pragma once

#include <float.h>

#include "engine/lanes/vector.h"

/* log 2 in two parts; the first has 32 bits, so that its product with an exponent is exact. */
#define LN2_HIGH 0x1.62e42feep-1
#define LN2_LOW 0x1.a39ef35793c76p-33
/* Adding this rounds a double to a whole number, and leaves that number in the low bits. */
#define ROUNDER 0x1.8p52
#define MANTISSA_BITS ((UINT64_C(1) << 52) - 1)
#define ONE_BITS (UINT64_C(1023) << 52)
#define SQRT_HALF_BITS UINT64_C(0x3FE6A09E667F3BCD)

/* Even and odd powers apart, which halves the chain of dependent steps. */
INLINE Vec polynomial(Vec x, const double *coefficients, int count) {
    Vec square = x * x, halves[2] = {splat(coefficients[count - 2]), splat(coefficients[count - 1])};
    UNROLLED for (int i = count - 3; i >= 0; i--) halves[(count - i) % 2] =
        multiply_add(halves[(count - i) % 2], square, splat(coefficients[i]));
    return multiply_add(halves[(count + 1) % 2], x, halves[count % 2]);
}

/* exp(x) = *power * (1 + result), for |x| <= 708. The coefficients are a Chebyshev fit on |r| <= log(2) / 2. */
INLINE Vec exp_parts(Vec x, Vec *power) {
    static const double c[] = {0.5,
                               0.1666666666666667,
                               0.04166666666666667,
                               0.00833333333332612,
                               0.0013888888888883737,
                               0.00019841269874873975,
                               2.480158732558584e-05,
                               2.755725533255441e-06,
                               2.7557273594799413e-07,
                               2.510524515390137e-08,
                               2.0914707069612355e-09};
    Vec rounded = multiply_add(x, splat(M_LOG2E), splat(ROUNDER + 1023)), k = rounded - (ROUNDER + 1023);
    Vec r = multiply_add(k, splat(-LN2_LOW), multiply_add(k, splat(-LN2_HIGH), x));
    *power = (Vec)((Bits)rounded << 52);
    return multiply_add(r * r, polynomial(r, c, 11), r);
}

INLINE Vec vector_exp(Vec x, Mask *usual) {
    Vec power, y = exp_parts(x, &power);
    Mask normal = magnitude(x) <= 708;
    *usual = normal | (x < -746);
    return keep(normal, multiply_add(y, power, power));
}

INLINE Vec vector_expm1(Vec x, Mask *usual) {
    Vec power, y = exp_parts(larger(splat(-50), x), &power);
    *usual = x <= 708;
    return multiply_add(y, power, power - 1);
}

/* log(x + correction) for a normal, positive x: with x = m 2^k and s = (m - 1) / (m + 1), log m = 2 atanh(s). */
INLINE Vec log_corrected(Vec x, Vec correction, bool corrected) {
    static const double c[] = {0.666666666666667,   0.3999999999989945,  0.28571428626001427, 0.22222211130560726,
                               0.18182889433757515, 0.15331711346672997, 0.14616576421644387};
    Bits shifted = (Bits)x + (ONE_BITS - SQRT_HALF_BITS);
    Vec k = (Vec)((shifted >> 52) + (Bits)splat(ROUNDER)) - (ROUNDER + 1023);
    Vec f = (Vec)((shifted & MANTISSA_BITS) + SQRT_HALF_BITS) - 1;
    if (corrected)
        f = multiply_add(correction, (Vec)(2 * ONE_BITS - (shifted & ~MANTISSA_BITS)), f);
    Vec s = f / (2 + f), z = s * s;
    Vec small = multiply_add(s, multiply_add(z, polynomial(z, c, 7), -f), k * LN2_LOW);
    return multiply_add(k, splat(LN2_HIGH), f + small);
}

INLINE Vec log_of_usual(Vec x) {
    return log_corrected(x, x, false);
}

INLINE Mask is_positive_and_normal(Vec x) {
    return (x >= DBL_MIN) & (x <= DBL_MAX);
}

/* For -1 < x < 1e300, or NaN. */
INLINE Vec log1p_of_usual(Vec x) {
    Vec sum = 1 + x;
    return log_corrected(sum, x - (sum - 1), true);
}

INLINE Vec vector_power(Vec base, Vec exponent, Mask *usual) {
    Vec t = exponent * log_of_usual(base), power, y = exp_parts(t, &power);
    /* The error grows with t, so large results go the exact way too. */
    Mask moderate = is_positive_and_normal(base) & (magnitude(t) <= 64);
    *usual = moderate | ((base == 0) & (exponent > 0));
    return keep(moderate, multiply_add(y, power, power));
}

/* Stirling's series needs x >= 8. Below that, *product becomes x (x + 1) ... (x + 7) and *slope its derivative. */
INLINE Vec shift_up(Vec x, Vec *product, Vec *slope) {
    Mask low = x < 8;
    Vec u = x * (x + 7), front = u * (u + 6), back = (u + 10) * (u + 12);
    *product = choose(low, front * back, splat(1));
    *slope = keep(low, multiply_add(u + u + 6, back, front * (u + u + 22)) * (x + x + 7));
    return x + keep(low, splat(8));
}

INLINE Mask is_moderate(Vec x) {
    return (x > 1e-150) & (x < 1e150);
}

INLINE Vec vector_lgamma(Vec x) {
    static const double c[] = {1. / 12, -1. / 360, 1. / 1260, -1. / 1680, 1. / 1188, -691. / 360360, 1. / 156};
    const double half_log_two_pi = 0.9189385332046728;
    Vec product, slope, z = shift_up(x, &product, &slope), inverse = 1 / z;
    Vec y = multiply_add(z - 0.5, log_of_usual(z),
                         multiply_add(inverse, polynomial(inverse * inverse, c, 7), half_log_two_pi - z));
    if (!all(x >= 8))
        y = keep((x != 1) & (x != 2), y - log_of_usual(product));
    return y;
}

INLINE Vec vector_digamma(Vec x) {
    static const double c[] = {-1. / 12, 1. / 120, -1. / 252, 1. / 240, -1. / 132, 691. / 32760, -1. / 12};
    Vec product, slope, z = shift_up(x, &product, &slope), inverse = 1 / z, square = inverse * inverse;
    return log_of_usual(z) + multiply_add(square, polynomial(square, c, 7), -0.5 * inverse) - slope / product;
}
