#include "infer/marginal/marginal.h"

#include "base/vector.h"

enum { NARROWINGS_MAX = 8, MANY_GROUPS = 200 };
static const double BEND_MAX = 1e-4;

typedef struct {
    Latent latent;
    size_t count, *coordinates; /* those that are not latent */
    double *anchor;             /* the last point whose latent coordinates had a mode */
    const double *start;
    double *outer;
    int *narrowings; /* by coordinate: how many the next difference starts with */
} Marginal;

static double integrate_from(Marginal *marginal, const double *guess, const double *outer) {
    Latent *latent = &marginal->latent;
    size_t n = latent->joint->density.dimension;
    vector_copy(n, guess, latent->point);
    for (size_t i = 0; i < marginal->count; i++)
        latent->point[marginal->coordinates[i]] = outer[i];
    double value = latent_integrate(latent);
    if (value > -INFINITY)
        vector_copy(n, latent->point, marginal->anchor);
    else
        vector_fill(n, 1, latent->scales);
    return value;
}

static double integrate(Marginal *marginal, const double *outer) {
    double value = integrate_from(marginal, marginal->anchor, outer);
    return value > -INFINITY ? value : integrate_from(marginal, marginal->start, outer);
}

/* A central difference, narrowed until it spans a small part of a standard deviation. */
static double slope_at(Marginal *marginal, size_t i, double value) {
    double *outer = marginal->outer, centre = outer[i], slope = NAN;
    for (int narrowings = marginal->narrowings[i]; narrowings < NARROWINGS_MAX; narrowings++) {
        double step = ldexp(1, ilogb(fmax(1, fabs(centre))) - 10 - 3 * narrowings);
        outer[i] = centre + step;
        double above = integrate(marginal, outer);
        outer[i] = centre - step;
        double below = integrate(marginal, outer);
        slope = (above - below) / (2 * step);
        double bend = fabs(above - 2 * value + below);
        if (bend < BEND_MAX) {
            marginal->narrowings[i] = narrowings > 0 && bend > BEND_MAX / 64 ? narrowings : 0;
            break;
        }
    }
    outer[i] = centre;
    return slope;
}

static bool repeats_first_lane(const Marginal *marginal, const double *points, size_t lane) {
    for (size_t i = 0; i < marginal->count; i++)
        if (points[i * LANES_MAX + lane] != points[i * LANES_MAX])
            return false;
    return lane > 0;
}

/* The lanes go to each integral's own points, so the outer points take turns. */
static bool evaluate(void *context, const double *points, double *values, double *gradients, Error *error) {
    (void)error; /* the joint density raises the trap that both batches share */
    Marginal *marginal = context;
    for (size_t lane = 0; lane < LANES_MAX; lane++) {
        bool idle = repeats_first_lane(marginal, points, lane);
        for (size_t i = 0; i < marginal->count; i++)
            marginal->outer[i] = points[i * LANES_MAX + lane];
        values[lane] = idle ? values[0] : integrate(marginal, marginal->outer);
        for (size_t i = 0; gradients && values[lane] > -INFINITY && i < marginal->count; i++)
            gradients[i * LANES_MAX + lane] = idle ? gradients[i * LANES_MAX] : slope_at(marginal, i, values[lane]);
    }
    return true;
}

/* With zeros in the latent coordinates. */
static double *widen(const Marginal *marginal, const double *outer) {
    double *wide = batch_vectors(marginal->latent.joint, 1);
    for (size_t i = 0; i < marginal->count; i++)
        wide[marginal->coordinates[i]] = outer[i];
    return wide;
}

/* Gives an axis the latent coordinates' response, so that their errors include the others'. */
static void follow_axis(Marginal *marginal, const double *centre, const double *axis, double *wide) {
    static const double STEP = 1e-3;
    size_t n = marginal->latent.joint->density.dimension;
    for (int side = -1; side <= 1; side += 2) {
        vector_step(marginal->count, centre, side * STEP, axis, marginal->outer);
        integrate(marginal, marginal->outer);
        vector_add(n, side / (2 * STEP), marginal->latent.point, wide);
    }
}

static void widen_mode(Marginal *marginal, Mode *mode) {
    Batch *joint = marginal->latent.joint;
    size_t n = joint->density.dimension, count = marginal->count;
    const double *axes = mode->curvature.axes;
    bool all = axes && n <= CURVATURE_DIMENSION_LIMIT;
    mode->curvature.count = all ? n : count;
    mode->curvature.axes = axes ? batch_vectors(joint, mode->curvature.count) : NULL;
    for (size_t k = 0; axes && k < count; k++)
        follow_axis(marginal, mode->point, axes + k * count, mode->curvature.axes + k * n);
    integrate(marginal, mode->point);
    if (all)
        latent_axes(&marginal->latent, mode->curvature.axes + count * n);
    mode->point = arena_copy(joint->arena, marginal->latent.point, n, sizeof(double));
    mode->gradient = widen(marginal, mode->gradient);
    mode->escape = mode->escape ? widen(marginal, mode->escape) : NULL;
}

/* Laplace's integral costs a tenth of quadrature, so it takes the starts most of the way. Those that meet share a
 * lane's work from there on. */
static void move_to_rough_modes(Marginal *marginal, Batch *outer, double *starts, size_t count) {
    marginal->latent.integral = INTEGRAL_LAPLACE;
    Modes modes = modes_find(outer, starts, count);
    marginal->latent.integral = INTEGRAL_QUADRATURE;
    for (size_t k = 0; k < modes.count; k++)
        if (!mode_is_regular(&modes.items[k]))
            return;
    for (size_t k = 0; k < modes.count; k++)
        for (size_t start = 0; start < modes.items[k].starts; start++, starts += marginal->count)
            vector_copy(marginal->count, modes.items[k].point, starts);
}

Modes marginal_modes(Batch *joint, const bool *is_latent, const double *starts, size_t count, Integral *integral) {
    size_t n = joint->density.dimension;
    Marginal marginal = {.latent = latent_create(joint, is_latent, starts),
                         .coordinates = ARENA_NEW(joint->arena, size_t, n),
                         .anchor = arena_copy(joint->arena, starts, n, sizeof(double)),
                         .start = starts,
                         .outer = batch_vectors(joint, 1),
                         .narrowings = ARENA_NEW(joint->arena, int, n)};
    for (size_t i = 0; i < n; i++)
        if (!is_latent[i])
            marginal.coordinates[marginal.count++] = i;
    Batch outer = batch_create((Density){marginal.count, LANES_MAX, &marginal, evaluate}, joint->arena);
    double *outer_starts = batch_vectors(&outer, count);
    for (size_t k = 0; k < count; k++)
        for (size_t i = 0; i < marginal.count; i++)
            outer_starts[k * marginal.count + i] = starts[k * n + marginal.coordinates[i]];
    if (marginal.latent.integral == INTEGRAL_QUADRATURE && marginal.latent.groups.count > MANY_GROUPS)
        move_to_rough_modes(&marginal, &outer, outer_starts, count);
    Modes modes = modes_find(&outer, outer_starts, count);
    for (size_t k = 0; k < modes.count; k++)
        widen_mode(&marginal, &modes.items[k]);
    *integral = marginal.latent.integral;
    return modes;
}
