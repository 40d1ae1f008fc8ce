#include "model/outside.h"

#include <float.h>
#include <math.h>

#include "model/internal.h"

typedef struct {
    Model *model;
    size_t lanes;
    size_t count;               /* of distinct points in the batch */
    double *points, *gradients; /* one point after another */
    double values[LANES_MAX];
} Caller;

void model_set_outside(Model *model, Outside outside) {
    model->outside = outside;
}

bool model_is_outside(const Model *model) {
    return model->outside.point || model->outside.batch;
}

static bool call(const Caller *caller, double *values, double *gradients) {
    const Outside *outside = &caller->model->outside;
    size_t n = caller->model->dimension;
    if (!outside->concurrent)
        pthread_mutex_lock(&caller->model->lock);
    bool good = outside->point || outside->batch(outside->context, caller->count, caller->points, values, gradients);
    for (size_t k = 0; outside->point && k < caller->count; k++)
        values[k] = outside->point(outside->context, caller->points + k * n, gradients ? gradients + k * n : NULL);
    if (!outside->concurrent)
        pthread_mutex_unlock(&caller->model->lock);
    return good;
}

typedef struct {
    double at[LANES_MAX], values[LANES_MAX];
} Probe;

/* Moves coordinate i of every point by the step at which a central difference's two errors balance. A point that the
 * step takes out of the support stays, which makes its difference one-sided. */
static bool probe(Caller *caller, size_t i, double direction, Probe *side) {
    size_t n = caller->model->dimension, count = caller->count;
    double centres[LANES_MAX];
    for (size_t k = 0; k < count; k++) {
        double *x = &caller->points[k * n + i];
        centres[k] = *x;
        side->at[k] = *x += direction * cbrt(DBL_EPSILON) * fmax(1, fabs(*x));
    }
    bool good = call(caller, side->values, NULL);
    for (size_t k = 0; good && k < count; k++) {
        caller->points[k * n + i] = centres[k];
        if (!isfinite(side->values[k])) {
            side->at[k] = centres[k];
            side->values[k] = caller->values[k];
        }
    }
    return good;
}

static bool differentiate(Caller *caller) {
    size_t n = caller->model->dimension;
    for (size_t i = 0; i < n; i++) {
        Probe up = {0}, down = {0};
        if (!probe(caller, i, 1, &up) || !probe(caller, i, -1, &down))
            return false;
        for (size_t k = 0; k < caller->count; k++)
            caller->gradients[k * n + i] = (up.values[k] - down.values[k]) / (up.at[k] - down.at[k]);
    }
    return true;
}

/* The lane's place among the distinct points, since idle lanes copy busy ones; LANES_MAX if it is not finite. */
static size_t gather(Caller *caller, const double *points, size_t lane) {
    size_t n = caller->model->dimension, place = 0;
    double *point = caller->points + caller->count * n;
    for (size_t i = 0; i < n; i++) {
        point[i] = points[i * caller->lanes + lane];
        if (!isfinite(point[i]))
            return LANES_MAX;
    }
    while (place < caller->count && memcmp(caller->points + place * n, point, n * sizeof *point) != 0)
        place++;
    caller->count += place == caller->count;
    return place;
}

static bool evaluate(void *context, const double *points, double *log_densities, double *gradients, Error *error) {
    Caller *caller = context;
    size_t n = caller->model->dimension, lanes = caller->lanes, places[LANES_MAX];
    bool given = gradients && caller->model->outside.has_gradient;
    caller->count = 0;
    for (size_t lane = 0; lane < lanes; lane++)
        places[lane] = gather(caller, points, lane);
    if (caller->count > 0 && !(call(caller, caller->values, given ? caller->gradients : NULL) &&
                               (given || !gradients || differentiate(caller))))
        return error_set(error, "error: the log density's function ended the run");
    for (size_t lane = 0; lane < lanes; lane++) {
        size_t k = places[lane];
        bool inside = k < LANES_MAX && isfinite(caller->values[k]);
        log_densities[lane] = inside ? caller->values[k] : -INFINITY;
        for (size_t i = 0; gradients && i < n; i++)
            gradients[i * lanes + lane] = inside ? caller->gradients[k * n + i] : 0;
    }
    return true;
}

Density outside_density(const Model *model, int lanes, Arena *arena) {
    Caller *caller = ARENA_NEW(arena, Caller, 1);
    size_t size = (size_t)lanes * model->dimension;
    *caller = (Caller){.model = (Model *)model,
                       .lanes = (size_t)lanes,
                       .points = ARENA_NEW(arena, double, size),
                       .gradients = ARENA_NEW(arena, double, size)};
    return (Density){model->dimension, lanes, caller, evaluate};
}
