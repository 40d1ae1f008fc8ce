/* The log density at points of the caller's choosing, and its cost. */
#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "api/objects.h"
#include "base/random.h"
#include "base/threads.h"

static const double TIMING_SECONDS = 0.1, ROUND_SECONDS = 0.002, JITTER = 1e-3;

typedef struct {
    ModelRunner *runner;
    Density density;
    double *points, *gradients, *columns;
    double log_densities[LANES_MAX];
    Arena arena;
} Batch;

static bool batch_create(Batch *batch, const PosterityModel *model, Error *error) {
    *batch = (Batch){.runner = runner_create(model->compiled, TARGET_POSTERIOR, LANES_MAX, error)};
    if (!batch->runner)
        return false;
    batch->density = runner_density(batch->runner);
    size_t size = LANES_MAX * batch->density.dimension;
    batch->points = arena_lines(&batch->arena, size, sizeof(double));
    batch->gradients = arena_lines(&batch->arena, size, sizeof(double));
    batch->columns = arena_lines(&batch->arena, LANES_MAX * posterity_model_column_count(model), sizeof(double));
    return (batch->points && batch->gradients && batch->columns) || no_memory(error);
}

static void batch_free(Batch *batch) {
    if (batch->runner)
        runner_free(batch->runner);
    arena_free(&batch->arena);
}

/* Takes the points in turn until the lanes are full. */
static void batch_fill(const Batch *batch, const double *points, size_t count) {
    size_t dimension = batch->density.dimension;
    for (size_t lane = 0; lane < LANES_MAX; lane++)
        for (size_t i = 0; i < dimension; i++)
            batch->points[i * LANES_MAX + lane] = points[lane % count * dimension + i];
}

static bool batch_evaluate(Batch *batch, bool gradients, Error *error) {
    return batch->density.evaluate(batch->density.context, batch->points, batch->log_densities,
                                   gradients ? batch->gradients : NULL, error);
}

bool posterity_log_density(const PosterityModel *model, size_t count, const double *points, double *log_densities,
                           double *gradients, double *parameters, PosterityError *error) {
    size_t dimension = posterity_model_dimension(model), columns = posterity_model_parameter_count(model);
    Batch batch;
    bool good = batch_create(&batch, model, inner_error(error));
    for (size_t first = 0; good && first < count; first += LANES_MAX) {
        batch_fill(&batch, points + first * dimension, count - first);
        good = batch_evaluate(&batch, gradients != NULL, inner_error(error)) &&
               (!parameters || runner_constrain(batch.runner, batch.points, batch.columns, inner_error(error)));
        for (size_t lane = 0, p = first; good && lane < LANES_MAX && p < count; lane++, p++) {
            bool rejected = batch.log_densities[lane] == -INFINITY;
            log_densities[p] = rejected ? -INFINITY : batch.log_densities[lane] + runner_constant(batch.runner);
            for (size_t i = 0; gradients && i < dimension; i++)
                gradients[p * dimension + i] = rejected ? NAN : batch.gradients[i * LANES_MAX + lane];
            for (size_t k = 0; parameters && k < columns; k++)
                parameters[p * columns + k] = batch.columns[k * LANES_MAX + lane];
        }
    }
    batch_free(&batch);
    return good;
}

bool posterity_generate(const PosterityModel *model, size_t count, const double *points, double *columns,
                        PosterityError *error) {
    size_t dimension = posterity_model_dimension(model), width = posterity_model_column_count(model);
    Random random = random_stream(model->options.seed, 0, 0, 0);
    Batch batch;
    bool good = batch_create(&batch, model, inner_error(error));
    for (size_t first = 0; good && first < count; first += LANES_MAX) {
        uint64_t keys[LANES_MAX];
        for (size_t lane = 0; lane < LANES_MAX; lane++)
            keys[lane] = random_bits(&random);
        batch_fill(&batch, points + first * dimension, count - first);
        good = runner_generate(batch.runner, batch.points, keys, batch.columns, inner_error(error));
        for (size_t lane = 0, p = first; good && lane < LANES_MAX && p < count; lane++, p++)
            for (size_t k = 0; k < width; k++)
                columns[p * width + k] = batch.columns[k * LANES_MAX + lane];
    }
    batch_free(&batch);
    return good;
}

void posterity_explain(const PosterityModel *model, const double *point, PosterityError *reason) {
    model_explain(model->compiled, point, inner_error(reason));
}

/* Processor time, so that other programs on the machine do not count. */
static double thread_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The fastest of several rounds, since other work on the machine can only slow one down. */
static bool time_batch(Batch *batch, double *seconds, Error *error) {
    *seconds = INFINITY;
    size_t repeats = 1;
    for (double end = thread_seconds() + TIMING_SECONDS; isinf(*seconds) || thread_seconds() < end;) {
        double start = thread_seconds();
        for (size_t i = 0; i < repeats; i++)
            if (!batch_evaluate(batch, true, error))
                return false;
        double elapsed = thread_seconds() - start;
        if (elapsed >= ROUND_SECONDS)
            *seconds = fmin(*seconds, elapsed / (double)repeats);
        else
            repeats *= 2;
    }
    return true;
}

bool posterity_time_gradient(const PosterityModel *model, size_t count, const double *points, PosterityTiming *timing,
                             PosterityError *error) {
    if (count == 0)
        return error_set(inner_error(error), "error: timing needs at least one point");
    Batch batch;
    double seconds = NAN;
    bool good = batch_create(&batch, model, inner_error(error));
    if (good) {
        batch_fill(&batch, points, count);
        Random random = random_stream(0, 0, 0, 0);
        for (size_t i = 0; i < LANES_MAX * batch.density.dimension; i++)
            batch.points[i] += i % LANES_MAX < count ? 0 : JITTER * random_normal(&random);
        good = batch_evaluate(&batch, true, inner_error(error)) && time_batch(&batch, &seconds, inner_error(error));
    }
    batch_free(&batch);
    *timing = (PosterityTiming){1e9 * seconds, 1e9 * seconds / LANES_MAX};
    return good;
}
