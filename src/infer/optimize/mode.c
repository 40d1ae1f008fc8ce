#include "infer/optimize/mode.h"

#include <float.h>
#include <stdlib.h>

#include "base/linalg.h"
#include "base/vector.h"
#include "infer/optimize/lbfgs.h"

enum { MEMORY = 20, ITERATION_LIMIT = 5000, NEWTON_LIMIT = 40, ROUNDS = 4, FAILURES_MAX = 2 };
/* For Newton steps over all starts, each of which counts as the cube of the dimension. */
static const double NEWTON_BUDGET = 1e8;
static const double TOLERANCE = 1e-10;
static const double LEVEL = 1e-7; /* a difference in log density that counts as none */

typedef struct {
    Batch *batch;
    Mode *mode;
    double *budget;
    bool *held;     /* coordinates that escape on their own */
    double *probes; /* LANES_MAX points */
    double *direction, *gradient;
} Polish;

static double noise(double value) {
    return 64 * DBL_EPSILON * fabs(value);
}

/* Stays where it is if the gradient there is not finite. */
static bool move_to(Polish *polish, const double *point) {
    Mode *mode = polish->mode;
    size_t n = polish->batch->density.dimension;
    double value;
    batch_evaluate(polish->batch, 1, point, &value, polish->gradient);
    if (value == -INFINITY)
        return false;
    vector_copy(n, point, mode->point);
    vector_copy(n, polish->gradient, mode->gradient);
    mode->value = value;
    return true;
}

static void probe(Polish *polish, size_t count, const double *lengths, double *values) {
    size_t n = polish->batch->density.dimension;
    for (size_t k = 0; k < count; k++)
        vector_step(n, polish->mode->point, lengths[k], polish->direction, polish->probes + k * n);
    batch_evaluate(polish->batch, count, polish->probes, values, NULL);
}

/* Returns the gain that a full step predicts. A rising axis gets a whole standard deviation, to leave a saddle. */
static double newton_direction(Polish *polish) {
    const Curvature *curvature = &polish->mode->curvature;
    size_t n = polish->batch->density.dimension;
    double gain = 0;
    vector_fill(n, 0, polish->direction);
    for (size_t k = curvature->flat; k < n; k++) {
        double slope = vector_dot(n, curvature->axes + k * n, polish->mode->gradient);
        gain += slope * slope / 2;
        if (k < curvature->flat + curvature->rising)
            slope = copysign(fmax(1, fabs(slope)), slope);
        vector_add(n, slope, curvature->axes + k * n, polish->direction);
    }
    return gain;
}

/* An axis without measurable curvature may still lead uphill, at any distance. True if one did. */
static bool climb_flat_axes(Polish *polish) {
    static const double lengths[LANES_MAX] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7};
    Mode *mode = polish->mode;
    size_t n = polish->batch->density.dimension;
    bool moved = false;
    for (size_t k = 0; k < mode->curvature.flat; k++) {
        const double *axis = mode->curvature.axes + k * n;
        double values[LANES_MAX];
        vector_fill(n, 0, polish->direction);
        vector_add(n, copysign(1, vector_dot(n, axis, mode->gradient)), axis, polish->direction);
        probe(polish, LANES_MAX, lengths, values);
        size_t best = vector_argmax(LANES_MAX, values);
        moved |=
            values[best] > mode->value + 100 * LEVEL + noise(mode->value) && move_to(polish, polish->probes + best * n);
    }
    return moved;
}

/* Ends with the curvature measured at the point, or within a negligible last step of it. */
static void newton(Polish *polish) {
    static const double lengths[LANES_MAX] = {1, 4, 0.5, 0.25, 0x1p-4, 0x1p-7, 0x1p-11, 0x1p-16};
    Mode *mode = polish->mode;
    size_t n = polish->batch->density.dimension;
    for (int iteration = 0;; iteration++) {
        curvature_measure(&mode->curvature, polish->batch, mode->point, mode->value, polish->held);
        *polish->budget -= pow((double)n, 3);
        if (iteration == NEWTON_LIMIT || (iteration > 0 && *polish->budget < 0))
            return;
        if (climb_flat_axes(polish))
            continue;
        double gain = newton_direction(polish), values[LANES_MAX];
        probe(polish, LANES_MAX, lengths, values);
        size_t best = vector_argmax(LANES_MAX, values);
        /* So near the top, the gradient knows more than the rounded density does. */
        bool last = gain < TOLERANCE + noise(mode->value) && mode->curvature.rising == 0;
        if (last && values[0] > mode->value - LEVEL)
            best = 0;
        else if (!(values[best] > mode->value))
            return;
        mode->iterations++;
        if (!move_to(polish, polish->probes + best * n) || last)
            return;
    }
}

typedef enum { PROBE_NOTHING, PROBE_ESCAPES, PROBE_MOVED } Probe;

/* `direction` is a part of the point. A density that is the same with that part doubled, and lower without it, has
 * its top at infinity. If it is higher on the way back, the search had only strayed on to a plateau. */
static Probe probe_escape(Polish *polish) {
    static const double lengths[LANES_MAX] = {1, -0.25, -0.5, -0.75, -0.875, -0.95, -0.99, -1};
    Mode *mode = polish->mode;
    size_t n = polish->batch->density.dimension;
    double values[LANES_MAX], level = LEVEL + noise(mode->value);
    probe(polish, LANES_MAX, lengths, values);
    size_t best = vector_argmax(LANES_MAX, values);
    if (values[best] > mode->value + level && move_to(polish, polish->probes + best * n))
        return PROBE_MOVED;
    bool rounded_onto_bound = values[0] == -INFINITY && fabs(vector_dot(n, mode->gradient, polish->direction)) < 1e-4 &&
                              values[1] > mode->value - 1e-4;
    if (!(values[0] > mode->value - level || rounded_onto_bound) || values[LANES_MAX - 1] > mode->value - 1000 * level)
        return PROBE_NOTHING;
    if (!mode->escape)
        mode->escape = batch_vectors(polish->batch, 1);
    vector_add(n, 1, polish->direction, mode->escape);
    return PROBE_ESCAPES;
}

/* Holds those that escape, trying them together and then by halves. True if that found a better point. */
static bool probe_coordinates(Polish *polish, const size_t *coordinates, size_t count) {
    vector_fill(polish->batch->density.dimension, 0, polish->direction);
    for (size_t k = 0; k < count; k++)
        polish->direction[coordinates[k]] = polish->mode->point[coordinates[k]];
    Probe found = probe_escape(polish);
    for (size_t k = 0; k < count; k++)
        polish->held[coordinates[k]] = found == PROBE_ESCAPES;
    if (found != PROBE_NOTHING || count == 1)
        return found == PROBE_MOVED;
    bool moved = probe_coordinates(polish, coordinates, count / 2);
    return probe_coordinates(polish, coordinates + count / 2, count - count / 2) || moved;
}

/* In many dimensions, only the coordinates that are far out and still level a tenth of the way back are tried. */
static bool probe_saturated(Polish *polish) {
    const Mode *mode = polish->mode;
    size_t n = polish->batch->density.dimension, count = 0, kept = 0;
    size_t *far = ARENA_NEW(polish->batch->arena, size_t, n);
    double *back = polish->probes, value;
    vector_copy(n, mode->point, back);
    for (size_t i = 0; i < n; i++)
        if (fabs(mode->point[i]) >= 10 && fabs(mode->gradient[i]) < 1e-6) {
            far[count++] = i;
            back[i] *= 0.9;
        }
    if (count > 0)
        batch_evaluate(polish->batch, 1, back, &value, polish->gradient);
    for (size_t k = 0; k < count; k++)
        if (value == -INFINITY || fabs(polish->gradient[far[k]] * back[far[k]]) < 0.01)
            far[kept++] = far[k];
    return kept > 0 && probe_coordinates(polish, far, kept);
}

/* The part of the point that lies in the span of the flat axes. */
static void project_on_flat_axes(Polish *polish) {
    Batch *batch = polish->batch;
    size_t n = batch->density.dimension, flat = polish->mode->curvature.flat;
    double *axes = arena_copy(batch->arena, polish->mode->curvature.axes, n * flat, sizeof(double));
    double *basis = batch_vectors(batch, flat);
    linalg_qr(n, flat, axes, NULL, basis, flat, ARENA_NEW(batch->arena, double, linalg_work_size(n, flat)));
    vector_fill(n, 0, polish->direction);
    for (size_t k = 0; k < flat; k++)
        vector_add(n, vector_dot(n, basis + k * n, polish->mode->point), basis + k * n, polish->direction);
}

/* Tries each coordinate (a bounded scalar), the flat axes (a simplex) and the whole point (separated data).
 * False when that found a better point instead. */
static bool find_escapes(Polish *polish) {
    Mode *mode = polish->mode;
    size_t n = polish->batch->density.dimension;
    bool dense = mode->curvature.axes != NULL, moved = false;
    for (size_t i = 0; dense && i < n; i++)
        moved |= probe_coordinates(polish, &i, 1);
    if (dense ? moved : probe_saturated(polish))
        return false;
    if (dense && mode->escape)
        newton(polish);
    if (mode->curvature.flat > 0) {
        project_on_flat_axes(polish);
        if (probe_escape(polish) == PROBE_MOVED)
            return false;
    }
    if (mode->escape)
        return true;
    vector_copy(n, mode->point, polish->direction);
    Probe found = probe_escape(polish);
    for (size_t i = 0; i < n && found == PROBE_ESCAPES; i++)
        polish->held[i] = true;
    if (dense && found == PROBE_ESCAPES)
        newton(polish);
    return found != PROBE_MOVED;
}

static bool is_stationary(Polish *polish) {
    const Mode *mode = polish->mode;
    size_t n = polish->batch->density.dimension;
    for (size_t i = 0; i < n; i++)
        if (polish->held[i] && fabs(mode->gradient[i]) > 1e-4)
            return false;
    for (size_t k = 0; k < mode->curvature.flat; k++)
        if (fabs(vector_dot(n, mode->curvature.axes + k * n, mode->gradient)) > 1e-4)
            return false;
    return mode->curvature.smooth && mode->curvature.rising == 0 &&
           newton_direction(polish) < 1e-6 + noise(mode->value);
}

static Mode polish_mode(Batch *batch, Lbfgs *search, double *budget) {
    size_t n = batch->density.dimension;
    bool dense = n <= CURVATURE_DIMENSION_LIMIT, settled = false;
    Mode mode = {.point = batch_vectors(batch, 1), .gradient = batch_vectors(batch, 1), .starts = 1};
    Polish polish = {batch,
                     &mode,
                     budget,
                     ARENA_NEW(batch->arena, bool, n + 1),
                     batch_vectors(batch, LANES_MAX),
                     batch_vectors(batch, 1),
                     batch_vectors(batch, 1)};
    if (dense)
        mode.curvature = curvature_create(batch);
    for (int round = 0; round < ROUNDS && !settled; round++) {
        if (round > 0) {
            if (search->state == LBFGS_EXHAUSTED)
                search->iteration_limit /= 4;
            lbfgs_start(search, mode.point);
            lbfgs_climb(batch, search, 1, NULL, NULL);
        }
        move_to(&polish, search->point);
        mode.iterations += search->iterations;
        mode.escape = NULL;
        memset(polish.held, 0, n);
        if (dense)
            newton(&polish);
        settled = find_escapes(&polish);
    }
    mode.stationary = settled && (dense ? is_stationary(&polish) : search->state == LBFGS_CONVERGED);
    return mode;
}

/* Two points are on one hill unless the density dips between them. */
static bool share_hill(Batch *batch, const Mode *mode, const double *point, double value) {
    size_t n = batch->density.dimension;
    ArenaMark mark = arena_mark(batch->arena);
    double *between = batch_vectors(batch, LANES_MAX), values[LANES_MAX];
    static const double fractions[LANES_MAX] = {0.01, 0.05, 0.2, 0.4, 0.5, 0.7, 0.9, 0.99};
    for (size_t k = 0; k < LANES_MAX; k++)
        for (size_t i = 0; i < n; i++)
            between[k * n + i] = point[i] + fractions[k] * (mode->point[i] - point[i]);
    batch_evaluate(batch, LANES_MAX, between, values, NULL);
    arena_release(batch->arena, mark);
    /* Along a curved ridge there is a dip, but no second mode. */
    bool level_ridge = mode->curvature.flat > 0 && fabs(value - mode->value) < 10 * LEVEL;
    for (size_t k = 0; k < LANES_MAX && !level_ridge; k++)
        if (values[k] < fmin(value, mode->value) - 10 * LEVEL - noise(value))
            return false;
    return true;
}

static bool join_known(Batch *batch, Modes *modes, const double *point, double value, bool stationary) {
    for (size_t k = 0; k < modes->count; k++) {
        Mode *known = &modes->items[k];
        if (known->stationary ? value < known->value + 1e-4 && share_hill(batch, known, point, value) : !stationary) {
            known->starts++;
            return true;
        }
    }
    return false;
}

static int by_value(double a, double b) {
    return (a < b) - (a > b);
}

static int compare_searches(const void *a, const void *b) {
    return by_value(((const Lbfgs *)a)->value, ((const Lbfgs *)b)->value);
}

static int compare_modes(const void *left, const void *right) {
    const Mode *a = left, *b = right;
    return a->stationary != b->stationary ? b->stationary - a->stationary : by_value(a->value, b->value);
}

Modes modes_find(Batch *batch, const double *starts, size_t count) {
    size_t n = batch->density.dimension;
    Lbfgs *searches = ARENA_NEW(batch->arena, Lbfgs, count);
    for (size_t k = 0; k < count; k++) {
        searches[k] = lbfgs_create(batch->arena, n, n > CURVATURE_DIMENSION_LIMIT ? MEMORY / 2 : MEMORY, TOLERANCE,
                                   ITERATION_LIMIT);
        lbfgs_start(&searches[k], starts + k * n);
    }
    lbfgs_climb(batch, searches, count, NULL, NULL);
    qsort(searches, count, sizeof *searches, compare_searches);

    Modes modes = {ARENA_NEW(batch->arena, Mode, count), 0};
    double budget = NEWTON_BUDGET;
    for (size_t k = 0, failures = 0; k < count && searches[k].state != LBFGS_REJECTED; k++) {
        /* Where polishing has failed before, a search that did not converge is taken to be lost in the same way. */
        bool hopeful = searches[k].state == LBFGS_CONVERGED || failures < (budget > 0 ? FAILURES_MAX : 1);
        if (join_known(batch, &modes, searches[k].point, searches[k].value, hopeful))
            continue;
        ArenaMark mark = arena_mark(batch->arena);
        Mode mode = polish_mode(batch, &searches[k], &budget);
        failures += !mode.stationary;
        if (join_known(batch, &modes, mode.point, mode.value, mode.stationary))
            arena_release(batch->arena, mark);
        else
            modes.items[modes.count++] = mode;
    }
    qsort(modes.items, modes.count, sizeof *modes.items, compare_modes);
    return modes;
}
