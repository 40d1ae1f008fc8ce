#include "fit/study.h"

#include <assert.h>

#include "base/vector.h"
#include "infer/mcmc/starts.h"
#include "infer/metropolis/walk.h"
#include "model/discrete/discrete.h"

#define CANCELLED "the run was cancelled"

static const double PROGRESS_SECONDS = 0.05;

struct StudyTarget {
    StudyTarget *next;
    Study *study;
    ModelRunner *runner;
    Density density;
    double constant;
};

static bool keep_going(void *context) {
    Study *study = context;
    if (!study->options.progress || clock_seconds() < study->next_progress)
        return true;
    study->next_progress = clock_seconds() + PROGRESS_SECONDS;
    return study->options.progress(study->options.progress_context, study->stage, study->evaluations);
}

void study_open(Study *study, const Program *program, const Model *model, const StudyOptions *options, Error *error) {
    *study = (Study){.program = program,
                     .model = model,
                     .options = *options,
                     .dimension = model_dimension(model),
                     .trap.error = error,
                     .arena.trap = &study->trap,
                     .lasting.trap = &study->trap,
                     .stage = "starting",
                     .next_progress = clock_seconds() + PROGRESS_SECONDS};
    study->columns = model_columns(model, &study->column_count);
}

void study_close(Study *study) {
    for (StudyTarget *target = study->targets; target; target = target->next)
        runner_free(target->runner);
    for (size_t k = 0; k < study->query_count; k++)
        query_free(study->queries[k]);
    model_free(study->variant);
    generator_close(study->generator);
    draws_free(study->draws);
    arena_free(&study->arena);
    arena_free(&study->lasting);
}

void study_require(Study *study, bool done) {
    if (!done)
        trap_unwind(&study->trap);
}

static bool evaluate(void *context, const double *points, double *log_densities, double *gradients, Error *error) {
    const StudyTarget *target = context;
    if (!target->density.evaluate(target->density.context, points, log_densities, gradients, error))
        return false;
    for (int lane = 0; lane < LANES_MAX; lane++)
        log_densities[lane] += target->constant;
    target->study->evaluations += LANES_MAX;
    return keep_going(target->study) || error_set(error, CANCELLED);
}

Batch study_adopt(Study *study, ModelRunner *runner) {
    study_require(study, runner);
    study->lasting.trap = NULL; /* the runner has no owner yet */
    StudyTarget *target = ARENA_NEW(&study->lasting, StudyTarget, 1);
    study->lasting.trap = &study->trap;
    if (!target) {
        runner_free(runner);
        trap_raise(&study->trap, "error: out of memory");
    }
    runner_share_rows(runner, study->options.threads);
    double constant = runner_constant(runner);
    *target = (StudyTarget){study->targets, study, runner, runner_density(runner), isfinite(constant) ? constant : 0};
    study->targets = target;
    return batch_create((Density){study->dimension, LANES_MAX, target, evaluate}, &study->arena);
}

Batch study_batch(Study *study, TargetKind kind) {
    return study_adopt(study, runner_create(study->model, kind, LANES_MAX, study->trap.error));
}

static bool open_density(void *context, int member, int lanes, Density *density, Error *error) {
    (void)member, (void)lanes, (void)error;
    *density = ((const Batch *)context)->density;
    return true;
}

static bool pin_start(void *context, size_t start, double *point, Error *error) {
    const Study *study = context;
    const Dataset *values = study->options.init_count ? study->options.inits[start % study->options.init_count] : NULL;
    return !values || model_unconstrain(study->model, values, point, error);
}

static void explain_start(void *context, const double *point, Error *reason) {
    model_explain(((const Study *)context)->model, point, reason);
}

double *study_starts(Study *study, Batch *batch, size_t count, bool with_gradient) {
    size_t n = study->dimension;
    if (n == 0)
        trap_raise(&study->trap, "error: this method needs a continuous parameter, and the model has none\n"
                                 "hint: use sample or exact");
    double *starts = batch_vectors(batch, count);
    ArenaMark mark = arena_mark(&study->arena);
    Sampler sampler = walk_sampler(n);
    sampler.uses_gradient = with_gradient;
    Ensemble *ensemble =
        ensemble_create(&study->arena, &(EnsembleOptions){.sampler = &sampler,
                                                          .dimension = n,
                                                          .chains = count < LANES_MAX ? LANES_MAX : count,
                                                          .seed = study->options.seed,
                                                          .threads = 1,
                                                          .context = batch,
                                                          .open = open_density});
    StartHooks hooks = {study, pin_start, explain_start};
    study_require(study, starts_find(ensemble, &study->arena, &hooks, study->trap.error));
    for (size_t k = 0; k < count; k++)
        vector_copy(n, (const double *)ensemble_chain(ensemble, k)->current->position, starts + k * n);
    arena_release(&study->arena, mark);
    return starts;
}

static Generator *generator_of(Study *study) {
    if (!study->generator)
        study->generator = generator_create(&study->lasting, &(GeneratorOptions){.model = study->model,
                                                                                 .seed = study->options.seed,
                                                                                 .threads = study->options.threads,
                                                                                 .context = study,
                                                                                 .poll = keep_going});
    return study->generator;
}

static ModelRunner *column_runner(Study *study) {
    ModelRunner *runner = generator_runner(generator_of(study), 0, LANES_MAX, study->trap.error);
    study_require(study, runner);
    return runner;
}

void study_prefer_most_probable(Study *study) {
    runner_prefer_most_probable(column_runner(study));
}

void study_columns(Study *study, size_t count, const double *points, bool all, double *columns) {
    Error *error = study->trap.error;
    ModelRunner *runner = column_runner(study);
    size_t n = study->dimension, width = study->column_count;
    size_t wanted = all ? width : model_parameter_column_count(study->model);
    ArenaMark mark = arena_mark(&study->arena);
    double *in = arena_lines(&study->arena, n * LANES_MAX, sizeof(double));
    double *out = arena_lines(&study->arena, width * LANES_MAX, sizeof(double));
    const uint64_t keys[LANES_MAX] = {0};
    for (size_t first = 0; first < count; first += LANES_MAX) {
        size_t busy = count - first < LANES_MAX ? count - first : LANES_MAX;
        lanes_fill(n, LANES_MAX, busy, points + first * n, in);
        study_require(study,
                      all ? runner_generate(runner, in, keys, out, error) : runner_constrain(runner, in, out, error));
        lanes_empty(wanted, LANES_MAX, busy, out, columns + first * wanted);
    }
    arena_release(&study->arena, mark);
}

Query *study_query(Study *study, Query *query) {
    study_require(study, query);
    assert(study->query_count < STUDY_QUERIES);
    return study->queries[study->query_count++] = query;
}

void study_ask(Study *study, Query *query, size_t count, const double *values, const uint64_t *keys, double *results) {
    size_t width = model_parameter_column_count(study->model), rows = query_rows(query);
    ArenaMark mark = arena_mark(&study->arena);
    double *in = values ? arena_lines(&study->arena, width * LANES_MAX, sizeof(double)) : NULL;
    double *out = arena_lines(&study->arena, rows * LANES_MAX, sizeof(double));
    for (size_t first = 0; first < count; first += LANES_MAX) {
        size_t busy = count - first < LANES_MAX ? count - first : LANES_MAX;
        uint64_t lane_keys[LANES_MAX] = {0};
        for (size_t lane = 0; keys && lane < LANES_MAX; lane++)
            lane_keys[lane] = keys[first + (lane < busy ? lane : 0)];
        if (values)
            lanes_fill(width, LANES_MAX, busy, values + first * width, in);
        study_require(study, query_run(query, in, lane_keys, out, study->trap.error));
        lanes_empty(rows, LANES_MAX, busy, out, results + first * rows);
    }
    arena_release(&study->arena, mark);
    if (!keep_going(study))
        trap_raise(&study->trap, CANCELLED);
}

double *study_values(Study *study, const Draws *draws, size_t first, size_t count) {
    size_t width = model_parameter_column_count(study->model);
    if (first == 0 && !draws_have_parameters(draws, study->model))
        trap_raise(&study->trap, PARAMETERS_NOT_KEPT);
    double *values = ARENA_NEW(&study->arena, double, count *width);
    for (size_t c = 0; c < width; c++) {
        const double *column = draws_column(draws, &draws->kept, draws->method_column_count + c) + first;
        for (size_t k = 0; k < count; k++)
            values[k * width + c] = column[k];
    }
    return values;
}

Draws *study_draws(Study *study, const char *const *method_columns, size_t method_column_count, size_t chains) {
    study->draws = draws_create(study->columns, study->column_count, method_columns, method_column_count, chains,
                                study->trap.error);
    study_require(study, study->draws);
    study->draws->dimension = study->dimension;
    return study->draws;
}

void study_record(Study *study, DrawTable *table, size_t count, const double *points) {
    size_t first = table->rows;
    Error *error = study->trap.error;
    study_require(study, draws_resize(study->draws, table, first + count, error) &&
                             generator_fill(generator_of(study), points, study->draws, table, first, count, error));
}
