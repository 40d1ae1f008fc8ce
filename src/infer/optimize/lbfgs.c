#include "infer/optimize/lbfgs.h"

#include <float.h>

#include "base/vector.h"

enum { TRIALS_MAX = 40, PATIENCE = 2, SMALL_GAINS_MAX = 20 };
static const double SUFFICIENT_RISE = 1e-4, SUFFICIENT_FLATTENING = 0.9;

Lbfgs lbfgs_create(Arena *arena, size_t dimension, size_t memory, double tolerance, size_t iteration_limit) {
    Lbfgs search = {.dimension = dimension,
                    .memory = memory,
                    .tolerance = tolerance,
                    .patience = PATIENCE,
                    .iteration_limit = iteration_limit};
    double **vectors[] = {&search.point,    &search.gradient,  &search.trial,
                          &search.diagonal, &search.direction, &search.low_gradient};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++)
        *vectors[k] = ARENA_NEW(arena, double, dimension + 1);
    search.steps = arena_take(arena, memory, (dimension + 1) * sizeof(double));
    search.falls = arena_take(arena, memory, (dimension + 1) * sizeof(double));
    search.products = ARENA_NEW(arena, double, memory);
    search.weights = ARENA_NEW(arena, double, memory);
    return search;
}

static void forget(Lbfgs *search) {
    search->pairs = search->oldest = 0;
    search->reach = 1;
    vector_fill(search->dimension, 1, search->diagonal);
}

void lbfgs_start(Lbfgs *search, const double *start) {
    vector_copy(search->dimension, start, search->trial);
    search->state = LBFGS_RUNNING;
    search->value = -INFINITY;
    search->iterations = 0;
    search->small_gains = 0;
    forget(search);
}

static void choose_direction(Lbfgs *search) {
    size_t n = search->dimension;
    double *d = search->direction;
    vector_copy(n, search->gradient, d);
    for (size_t k = search->pairs; k-- > 0;) {
        size_t slot = lbfgs_slot(search, k);
        search->weights[k] = vector_dot(n, search->steps + slot * n, d) / search->products[slot];
        vector_add(n, -search->weights[k], search->falls + slot * n, d);
    }
    for (size_t i = 0; i < n; i++)
        d[i] *= search->diagonal[i];
    for (size_t k = 0; k < search->pairs; k++) {
        size_t slot = lbfgs_slot(search, k);
        double back = vector_dot(n, search->falls + slot * n, d) / search->products[slot];
        vector_add(n, search->weights[k] - back, search->steps + slot * n, d);
    }
    search->slope = vector_dot(n, search->gradient, d);
}

static void try_length(Lbfgs *search, double length) {
    search->length = length;
    vector_step(search->dimension, search->point, length, search->direction, search->trial);
}

static double resolution(const Lbfgs *search) {
    return search->tolerance + 8 * DBL_EPSILON * fabs(search->value);
}

static void begin_line(Lbfgs *search) {
    choose_direction(search);
    if (!(search->slope > 0 && isfinite(search->slope))) {
        forget(search);
        choose_direction(search);
    }
    bool level = search->slope / 2 < resolution(search);
    if (search->slope == 0 || (level && search->small_gains >= search->patience))
        search->state = LBFGS_CONVERGED;
    else if (!isfinite(search->slope) || search->small_gains > SMALL_GAINS_MAX)
        search->state = LBFGS_STALLED;
    else if (search->iterations >= search->iteration_limit)
        search->state = LBFGS_EXHAUSTED;
    search->trials = 0;
    search->low = 0;
    search->low_value = search->value;
    search->low_slope = search->slope;
    search->high = INFINITY;
    /* Steps grow gradually, because one leap can land where a transform is saturated and the gradient is zero. */
    try_length(search, fmin(1, search->reach / vector_largest_size(search->dimension, search->direction)));
}

static void rescale_diagonal(Lbfgs *search, const double *s, const double *y, double sy) {
    size_t n = search->dimension;
    double *diagonal = search->diagonal, yy = 0, ss = 0;
    for (size_t i = 0; i < n; i++) {
        yy += diagonal[i] * y[i] * y[i];
        ss += s[i] * s[i] / diagonal[i];
    }
    for (size_t i = 0; i < n; i++) {
        double unexplored = 1 - s[i] * s[i] / (diagonal[i] * ss);
        double updated = sy / (yy * unexplored / diagonal[i] + y[i] * y[i]);
        if (updated > 0 && isfinite(updated))
            diagonal[i] = updated;
    }
}

static void remember(Lbfgs *search, double length, const double *gradient) {
    size_t n = search->dimension;
    double sy = length * (search->slope - vector_dot(n, search->direction, gradient));
    if (!(sy > 1e-10 * length * search->slope && isfinite(sy)))
        return;
    size_t slot = lbfgs_slot(search, search->pairs);
    if (search->pairs < search->memory)
        search->pairs++;
    else
        search->oldest = lbfgs_slot(search, 1);
    double *s = search->steps + slot * n, *y = search->falls + slot * n;
    for (size_t i = 0; i < n; i++) {
        s[i] = length * search->direction[i];
        y[i] = search->gradient[i] - gradient[i];
    }
    search->products[slot] = sy;
    rescale_diagonal(search, s, y, sy);
}

static void move(Lbfgs *search, double length, double value, const double *gradient) {
    size_t n = search->dimension;
    remember(search, length, gradient);
    vector_add(n, length, search->direction, search->point);
    vector_copy(n, gradient, search->gradient);
    search->reach = fmax(2, 4 * length * vector_largest_size(n, search->direction));
    search->small_gains = value - search->value < resolution(search) ? search->small_gains + 1 : 0;
    search->value = value;
    search->iterations++;
    begin_line(search);
}

static double next_length(const Lbfgs *search) {
    if (isinf(search->high))
        return 4 * search->length;
    /* The top of the parabola through the bracket; at a rejected point that is the near end. */
    double width = search->high - search->low, rise = search->low_slope * width;
    double fraction = rise / (2 * (rise - (search->high_value - search->low_value)));
    return search->low + width * fmin(0.5, fmax(search->low > 0 ? 0.25 : 0.1, fraction));
}

bool lbfgs_tell(Lbfgs *search, double value, const double *gradient) {
    size_t n = search->dimension;
    if (search->value == -INFINITY) {
        vector_copy(n, search->trial, search->point);
        vector_copy(n, gradient, search->gradient);
        search->value = value;
        if (value == -INFINITY)
            search->state = LBFGS_REJECTED;
        else
            begin_line(search);
        return false;
    }

    double slope = vector_dot(n, gradient, search->direction);
    if (!(value > search->low_value && value >= search->value + SUFFICIENT_RISE * search->length * search->slope)) {
        search->high = search->length;
        search->high_value = value;
    } else if (slope <= SUFFICIENT_FLATTENING * search->slope) {
        move(search, search->length, value, gradient);
        return true;
    } else {
        search->low = search->length;
        search->low_value = value;
        search->low_slope = slope;
        vector_copy(n, gradient, search->low_gradient);
    }

    bool worthwhile = (search->high - search->low) * search->low_slope > resolution(search) / 16;
    if (++search->trials < TRIALS_MAX && worthwhile) {
        try_length(search, next_length(search));
    } else if (search->low > 0) {
        move(search, search->low, search->low_value, search->low_gradient);
        return true;
    } else if (search->slope / 2 < resolution(search)) {
        search->state = LBFGS_CONVERGED;
    } else if (search->pairs > 0) {
        forget(search);
        begin_line(search);
    } else {
        search->state = LBFGS_STALLED;
    }
    return false;
}

void lbfgs_climb(Batch *batch, Lbfgs *searches, size_t count, void (*moved)(void *context, size_t search),
                 void *context) {
    size_t n = batch->density.dimension;
    double *trials = batch_vectors(batch, count), *gradients = batch_vectors(batch, count);
    double *values = ARENA_NEW(batch->arena, double, count);
    for (;;) {
        size_t running = 0;
        for (size_t k = 0; k < count; k++)
            if (searches[k].state == LBFGS_RUNNING)
                vector_copy(n, searches[k].trial, trials + running++ * n);
        if (running == 0)
            return;
        batch_evaluate(batch, running, trials, values, gradients);
        for (size_t k = 0, told = 0; k < count; k++) {
            if (searches[k].state != LBFGS_RUNNING)
                continue;
            if (lbfgs_tell(&searches[k], values[told], gradients + told * n) && moved)
                moved(context, k);
            told++;
        }
    }
}
