/* Primitives on a tile: a value at a time, but for the normal distribution's tails, which probit, censored and
 * truncated models spend their time in. */
#include "base/special.h"
#include "engine/lanes/tile.h"

/* The upper tail at t >= 0, over exp(-t^2 / 2). Times t + 5, that is smooth in u = (t - 5) / (t + 5) all the way to
 * infinity (Shepherd and Laframboise 1981), and the coefficients are a Chebyshev fit. */
INLINE Vec scaled_tail(Vec t) {
    static const double c[] = {
        0.769193049750063,      -0.6653825028900568,    0.49530561596998063,    -0.31353315667128584,
        0.16502036617018967,    -0.06911863870695671,   0.02079506680331947,    -0.002993376760347635,
        -0.0007978694284287862, 0.0005448989774454366,  -5.937558516344092e-05, -4.9762364675076814e-05,
        1.66808435196405e-05,   3.979457180792064e-06,  -2.768861633372952e-06, -3.337060350836233e-07,
        4.334561019475896e-07,  3.875330922438858e-08,  -6.740161179773142e-08, -7.068045654003209e-09,
        9.268659037032018e-09,  1.3221029627910637e-09, -7.842796363645234e-10, -1.4191921893751352e-10};
    Vec inverse = 1 / (t + 5);
    return inverse * polynomial(multiply_add(inverse, splat(-10), splat(1)), c, 24);
}

/* Infinities are the open ends of intervals, and this far out they act alike. NaN stays. */
INLINE Vec bounded_magnitude(Vec z) {
    return smaller(splat(1e100), magnitude(z));
}

static __attribute__((noinline)) Vec vector_phi(Vec z, Mask *usual) {
    Vec t = bounded_magnitude(z), tail = scaled_tail(t) * vector_exp(-0.5 * t * t, usual);
    return choose(z < 0, tail, 1 - tail);
}

INLINE Vec vector_log_phi(Vec z, Mask *usual) {
    Mask low = z < 0;
    Vec t = bounded_magnitude(z), scaled = scaled_tail(t), exponent = -0.5 * t * t;
    Vec tail = scaled * vector_exp(exponent, usual), rest = 1 - tail;
    *usual = (*usual & ~low) | (low & (t < 1e100));
    return log_corrected(choose(low, scaled, rest), keep(~low, (1 - rest) - tail), true) + keep(low, exponent);
}

/* Mirrored into the lower tail, where the two probabilities keep their digits. */
INLINE Vec vector_log_phi_between(Vec low, Vec high, Mask *usual) {
    Mask mirrored = low > -high, other;
    Vec mass = vector_phi(choose(mirrored, -low, high), usual) - vector_phi(choose(mirrored, -high, low), &other);
    *usual &= other & (mass > 1e-190) & (mass < 0.999);
    return log_of_usual(mass);
}

/* The density at z over a probability, given its logarithm. */
INLINE Vec density_over(Vec z, Vec log_probability, Mask *usual) {
    Vec t = bounded_magnitude(z), ratio = vector_exp(-0.5 * t * t - LOG_SQRT_TWO_PI - log_probability, usual);
    *usual &= log_probability > -30; /* or the two logarithms cancel */
    return ratio;
}

/* x holds the arguments and, for a partial derivative, then the value. */
INLINE Vec run_in_lanes(VectorForm form, uint32_t detail, const Vec *x, Mask *usual) {
    if (form == VECTOR_PHI)
        return detail ? density_over(x[0], splat(0), usual) : vector_phi(x[0], usual);
    if (form == VECTOR_LOG_PHI)
        return detail ? density_over(x[0], x[1], usual) : vector_log_phi(x[0], usual);
    if (!detail)
        return vector_log_phi_between(x[0], x[1], usual);
    return density_over(x[detail - 1], x[2], usual) * (detail == 1 ? -1.0 : 1.0);
}

void BUILD_NAME(run_primitive)(const Tile *tile) {
    const Step *step = tile->step;
    VectorForm form = step->primitive->vector_form;
    Cursor cursors[PRIMITIVE_ARITY_MAX + 1];
    for (int k = 0; k < (int)step->count; k++)
        cursors[k] = step->operands[k].data ? cursor_at(tile, k, true) : cursor_at(tile, k, false);
    Vec *result = result_of(tile);
    for (size_t i = 0; i < tile->rows * PARTS; i++) {
        Vec x[PRIMITIVE_ARITY_MAX + 1], y = {0};
        for (uint32_t k = 0; k < step->count; k++)
            x[k] = load(cursors[k].row + i / PARTS * cursors[k].stride, i % PARTS, step->operands[k].data != NULL);
        Mask usual = {0};
        if (form != VECTOR_NONE)
            y = run_in_lanes(form, step->width, x, &usual);
        for (int lane = 0; lane < WIDTH && !all(usual); lane++) {
            double arguments[PRIMITIVE_ARITY_MAX + 1];
            for (uint32_t k = 0; k < step->count; k++)
                arguments[k] = x[k][lane];
            if (!usual[lane])
                y[lane] = primitive_evaluate(step->primitive, (int)step->width, arguments);
        }
        result[i] = y;
    }
}
