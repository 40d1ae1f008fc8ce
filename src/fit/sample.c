#include "fit/sample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "fit/extend.h"
#include "fit/generate.h"
#include "fit/gibbs.h"
#include "fit/trouble.h"
#include "infer/mcmc/starts.h"
#include "infer/mcmc/warmup.h"
#include "infer/nuts/nuts.h"
#include "model/noncentre.h"

_Static_assert((int)SAMPLE_DEPTH_LIMIT <= (int)NUTS_DEPTH_LIMIT, "NUTS must have room for the deepest tree");

static const double PROGRESS_SECONDS = 0.05;
enum { THREADS_LIMIT = 256, BUFFER_VALUES = 1 << 22, GIBBS_WARMUP = 200 };

typedef struct {
    const Model *model;
    SampleOptions options;
    Trap trap;
    Arena arena;
    Draws *draws;
    Generator *generator;
    Ensemble *ensemble; /* NULL for a model without parameters */
    Warmup *warmup;     /* NULL once it is over */
    Gibbs *gibbs;       /* NULL unless there are discrete parameters that cannot be summed out */
    double constant;    /* that lp__ adds to the density */
    bool step_was_cut, cancelled;

    /* If set, the chains move in these coordinates. Each thread has a workspace, and so does the driver. */
    const Noncentring *noncentring;
    Noncentred *workspaces[THREADS_LIMIT], *own_workspace;
    double *log_jacobians;

    /* Where transitions are being recorded: rows from `first` of the table, which may be NULL. Their unconstrained
     * points wait in the buffer, `count` to a chain, until the model's columns are made from them. */
    DrawTable *table;
    size_t first, count, buffer_rows;
    double *buffer;
    size_t held; /* how many discrete values the Gibbs steps hold for each chain */
    double *held_buffer;

    size_t planned; /* iterations per chain in the whole run, as now foreseen */
    size_t wanted;  /* kept rows per chain */
    size_t warmup_divergences;
    double next_progress;
} Run;

static bool check_options(const SampleOptions *options, Error *error) {
    if (options->chains < 1 || options->chains > SAMPLE_CHAINS_LIMIT)
        return error_set(error, "error: the number of chains must be from 1 to %d, not %d", SAMPLE_CHAINS_LIMIT,
                         options->chains);
    if (options->draws < 1 && options->draws != SAMPLE_AUTOMATIC)
        return error_set(error, "error: the number of draws must be at least 1, not %ld", options->draws);
    if (options->warmup < 0 && options->warmup != SAMPLE_AUTOMATIC)
        return error_set(error, "error: the number of warm-up iterations must be at least 0, not %ld", options->warmup);
    if (options->threads < 0)
        return error_set(error, "error: the number of threads must be at least 0, not %d", options->threads);
    if (options->max_depth < 1 || options->max_depth > SAMPLE_DEPTH_LIMIT)
        return error_set(error, "error: the greatest tree depth must be from 1 to %d, not %d", SAMPLE_DEPTH_LIMIT,
                         options->max_depth);
    if (!(options->target_acceptance >= 0 && options->target_acceptance < 1))
        return error_set(error, "error: the target acceptance must be between 0 and 1, not %g",
                         options->target_acceptance);
    return true;
}

static bool open_density(void *context, int member, int lanes, Density *density, Error *error) {
    Run *run = context;
    ModelRunner *runner = generator_runner(run->generator, member, lanes, error);
    if (!runner)
        return false;
    *density = runner_density(runner);
    if (!run->noncentring)
        return true;
    noncentred_free(run->workspaces[member]);
    Noncentred *workspace = run->workspaces[member] = noncentred_create(run->noncentring, *density, error);
    if (workspace)
        *density = noncentred_density(workspace);
    return workspace != NULL;
}

static bool seat_chains(void *context, int member, size_t first, bool move, Error *error) {
    const Run *run = context;
    GibbsBatch batch = {generator_runner(run->generator, member, run->ensemble->lanes, error), member, first};
    const double *points[LANES_MAX];
    for (size_t l = 0; l < LANES_MAX && first + l < run->draws->chains; l++)
        points[l] = (const double *)ensemble_chain(run->ensemble, first + l)->current->position;
    if (!move)
        gibbs_load(run->gibbs, batch);
    return !move || gibbs_sweep(run->gibbs, batch, points, error);
}

static void hold_discrete(const Run *run, size_t chain, size_t iteration) {
    if (run->gibbs)
        memcpy(run->held_buffer + (chain * run->count + iteration) * run->held, gibbs_values(run->gibbs, chain),
               run->held * sizeof(double));
}

static bool pin_start(void *context, size_t chain, double *point, Error *error) {
    const Run *run = context;
    const Dataset *values = run->options.init_count ? run->options.inits[chain % run->options.init_count] : NULL;
    if (values && run->noncentring) {
        noncentred_to_declared(run->own_workspace, point, 1, NULL);
        if (!model_unconstrain(run->model, values, point, error))
            return false;
        noncentred_from_declared(run->own_workspace, point);
        return true;
    }
    return !values || (run->gibbs ? gibbs_pin(run->gibbs, chain, values, point, error)
                                  : model_unconstrain(run->model, values, point, error));
}

static void explain_start(void *context, const double *point, Error *reason) {
    model_explain(((Run *)context)->model, point, reason);
}

static bool report_progress(void *context) {
    Run *run = context;
    if (!run->options.progress || clock_seconds() < run->next_progress)
        return true;
    run->next_progress = clock_seconds() + PROGRESS_SECONDS;
    size_t chains = run->draws->chains;
    SampleProgress progress = {.warming_up = run->ensemble && run->table != &run->draws->kept,
                               .done = run->ensemble ? ensemble_iterations(run->ensemble) : chains * run->first,
                               .total = chains * run->planned};
    if (run->ensemble && !progress.warming_up)
        progress.divergences = ensemble_divergences(run->ensemble) - run->warmup_divergences;
    run->cancelled = !run->options.progress(run->options.progress_context, &progress);
    return !run->cancelled;
}

static void observe(void *context, size_t chain_index, size_t iteration) {
    const Run *run = context;
    const Chain *chain = ensemble_chain(run->ensemble, chain_index);
    if (run->table) {
        const Draws *draws = run->draws;
        size_t place = chain_index * run->table->rows + run->first + iteration;
        run->table->values[place] = ensemble_log_density(run->ensemble, chain_index) + run->constant;
        for (size_t k = 1; k < draws->method_column_count; k++)
            draws_column(draws, run->table, k)[place] = chain->columns[k];
        memcpy(run->buffer + (chain_index * run->count + iteration) * draws->dimension, chain->current->position,
               draws->dimension * sizeof(double));
        hold_discrete(run, chain_index, iteration);
    }
    if (run->warmup)
        warmup_observe(run->warmup, chain_index);
}

/* With nothing to sample, every transition stays where it is. */
static void record_stillness(const Run *run) {
    for (size_t k = 0; k < run->draws->method_column_count; k++)
        for (size_t c = 0; c < run->draws->chains; c++)
            for (size_t row = run->first; row < run->first + run->count; row++)
                draws_column(run->draws, run->table, k)[c * run->table->rows + row] = k == 0 ? run->constant : 0;
}

/* Without continuous parameters, a transition is a Gibbs sweep alone. */
static bool sweep_chains(Run *run, size_t iterations, Error *error) {
    GibbsBatch batch = {.runner = generator_runner(run->generator, 0, LANES_MAX, error)};
    Density density = runner_density(batch.runner);
    for (; batch.first < run->draws->chains; batch.first += LANES_MAX) {
        for (size_t i = 0; i < iterations; i++) {
            double log_densities[LANES_MAX];
            if (!report_progress(run))
                return error_set(error, "error: sampling was cancelled");
            if (!gibbs_sweep(run->gibbs, batch, NULL, error) ||
                !density.evaluate(density.context, run->buffer, log_densities, NULL, error))
                return false;
            for (size_t l = 0, c = batch.first; run->table && l < LANES_MAX && c < run->draws->chains; l++, c++) {
                run->table->values[c * run->table->rows + run->first + i] += log_densities[l];
                hold_discrete(run, c, i);
            }
        }
    }
    return true;
}

/* What is recorded is in the declared coordinates, lp__ too. */
static void undo_noncentring(const Run *run) {
    for (size_t c = 0; c < run->draws->chains; c++) {
        noncentred_to_declared(run->own_workspace, run->buffer + c * run->count * run->draws->dimension, run->count,
                               run->log_jacobians);
        for (size_t i = 0; i < run->count; i++)
            run->table->values[c * run->table->rows + run->first + i] -= run->log_jacobians[i];
    }
}

static void keep_points(const Run *run) {
    size_t dimension = run->draws->dimension;
    for (size_t c = 0; c < run->draws->chains; c++)
        memcpy(run->draws->points + (c * run->table->rows + run->first) * dimension,
               run->buffer + c * run->count * dimension, run->count * dimension * sizeof(double));
}

static bool grow_points(Draws *draws, size_t old_rows, Error *error) {
    size_t before = old_rows * draws->dimension, after = draws->kept.rows * draws->dimension;
    double *points = realloc(draws->points, draws->chains * after * sizeof(double) + 1);
    if (!points)
        return error_set(error, "error: out of memory");
    for (size_t c = draws->chains; c-- > 1;)
        memmove(points + c * after, points + c * before, before * sizeof(double));
    draws->points = points;
    return true;
}

static bool advance(Run *run, size_t iterations, Error *error) {
    if (!run->ensemble)
        return !run->gibbs || sweep_chains(run, iterations, error);
    size_t expected = run->planned - ensemble_iterations(run->ensemble) / run->draws->chains;
    return ensemble_advance(run->ensemble, iterations, expected, error);
}

/* Lengthens every chain by that many rows of the table. */
static bool record(Run *run, DrawTable *table, size_t iterations, Error *error) {
    run->table = table;
    run->first = table->rows;
    bool with_points = run->options.keep_points && table == &run->draws->kept;
    if (!draws_resize(run->draws, table, table->rows + iterations, error) ||
        (with_points && !grow_points(run->draws, run->first, error)))
        return false;
    for (; run->first < table->rows; run->first += run->count) {
        run->count = table->rows - run->first < run->buffer_rows ? table->rows - run->first : run->buffer_rows;
        if (!run->ensemble)
            record_stillness(run);
        if (!advance(run, run->count, error))
            return false;
        if (run->noncentring)
            undo_noncentring(run);
        if (with_points)
            keep_points(run);
        if (!generator_fill(run->generator, run->buffer, run->draws, table, run->first, run->count, error))
            return false;
    }
    return true;
}

static size_t first_draws(const Run *run) {
    return run->options.draws == SAMPLE_AUTOMATIC ? SAMPLE_DRAWS : (size_t)run->options.draws;
}

static bool start_chains(Run *run, Error *error) {
    const SampleOptions *options = &run->options;
    run->ensemble = ensemble_create(&run->arena, &(EnsembleOptions){.sampler = options->sampler,
                                                                    .dimension = run->draws->dimension,
                                                                    .chains = run->draws->chains,
                                                                    .seed = options->seed,
                                                                    .max_depth = options->max_depth,
                                                                    .threads = options->threads,
                                                                    .context = run,
                                                                    .open = open_density,
                                                                    .observe = observe,
                                                                    .seat = run->gibbs ? seat_chains : NULL,
                                                                    .poll = report_progress});
    return starts_find(run->ensemble, &run->arena, &(StartHooks){run, pin_start, explain_start}, error);
}

static void report_warmup(Run *run) {
    Draws *draws = run->draws;
    WarmupOutcome outcome = warmup_outcome(run->warmup);
    const Chain *chain = ensemble_chain(run->ensemble, 0);
    draws->step_size = chain->step;
    draws->target_acceptance = outcome.target_acceptance;
    draws->metric_rank = chain->metric->rank;
    draws->inverse_metric = ARENA_NEW(&draws->arena, double, draws->dimension);
    if (draws->inverse_metric)
        metric_diagonal(chain->metric, draws->inverse_metric);
    draws->warmup_evaluations = ensemble_evaluations(run->ensemble);
    run->step_was_cut = outcome.step_cut > 1;
    if (run->step_was_cut)
        draws_note(draws, "Warm-up showed signs of divergences, so the step was cut from %.2g to %.2g.",
                   chain->step * outcome.step_cut, chain->step);
}

static bool warm_up(Run *run, Error *error) {
    Draws *draws = run->draws;
    WarmupOptions options = {run->options.warmup, run->options.target_acceptance, model_gradient_cost(run->model)};
    run->warmup = warmup_create(run->ensemble, &run->arena, &options);
    for (size_t length; (length = warmup_plan(run->warmup)) > 0; warmup_digest(run->warmup)) {
        run->planned = draws->warmup_iterations + warmup_remaining(run->warmup) + first_draws(run);
        if (!(run->options.keep_warmup ? record(run, &draws->warmup, length, error) : advance(run, length, error)))
            return false;
        draws->warmup_iterations += length;
    }
    report_warmup(run);
    run->warmup_divergences = ensemble_divergences(run->ensemble);
    run->warmup = NULL;
    return true;
}

/* A model without parameters still has its say on whether the data are possible. */
static bool check_density(Run *run, ModelRunner *runner, Error *error) {
    Density density = runner_density(runner);
    double log_densities[LANES_MAX];
    if (!density.evaluate(density.context, run->buffer, log_densities, NULL, error))
        return false;
    if (!isfinite(log_densities[0])) {
        model_explain(run->model, run->buffer, error);
        return false;
    }
    run->constant += log_densities[0];
    return true;
}

static bool start_gibbs(Run *run, ModelRunner *runner, Error *error) {
    const SampleOptions *options = &run->options;
    Draws *draws = run->draws;
    draws_note(draws, "The discrete parameters take Gibbs steps: they cannot be summed out, because %s.",
               model_discrete_obstacle(run->model));
    run->gibbs = gibbs_create(&run->arena, run->model, draws->chains, options->threads, options->seed, error);
    for (size_t first = 0; first < draws->chains; first += LANES_MAX)
        if (!run->gibbs ||
            !gibbs_start(run->gibbs, (GibbsBatch){runner, 0, first}, options->inits, options->init_count, error))
            return false;
    if (draws->dimension)
        return true;
    draws->warmup_iterations = options->warmup == SAMPLE_AUTOMATIC ? GIBBS_WARMUP : (size_t)options->warmup;
    return options->keep_warmup && draws->warmup_iterations
               ? record(run, &draws->warmup, draws->warmup_iterations, error)
               : advance(run, draws->warmup_iterations, error);
}

static bool draw_wanted(Run *run, Error *error) {
    Draws *draws = run->draws;
    double start = clock_seconds();
    bool open_ended = run->options.draws == SAMPLE_AUTOMATIC && (run->ensemble || run->gibbs);
    run->planned = draws->warmup_iterations + run->wanted;
    if (!record(run, &draws->kept, run->wanted - draws->kept.rows, error) ||
        (open_ended && !extend_decide(draws, run->options.threads, &run->wanted, error)))
        return false;
    if (run->ensemble)
        draws->sampling_evaluations = ensemble_evaluations(run->ensemble) - draws->warmup_evaluations;
    draws->sampling_seconds += clock_seconds() - start;
    return true;
}

/* Warms up and makes the first draws. */
static bool begin(Run *run, Error *error) {
    if (setjmp(run->trap.jump))
        return false;
    Draws *draws = run->draws;
    double start = clock_seconds();
    run->next_progress = start + PROGRESS_SECONDS;
    run->planned = run->wanted = first_draws(run);
    draws->dimension = model_dimension(run->model);
    size_t row_values = draws->chains * draws->dimension;
    if (model_discrete_obstacle(run->model))
        model_discrete(run->model, &run->held);
    run->buffer_rows = LANES_MAX + BUFFER_VALUES / (row_values + draws->chains * run->held + 2048);
    if (run->held)
        run->held_buffer = arena_take(&run->arena, run->buffer_rows * draws->chains * run->held, sizeof(double));
    run->buffer = arena_take(&run->arena, run->buffer_rows * row_values, sizeof(double));
    run->generator =
        generator_create(&run->arena, &(GeneratorOptions){run->model, run->options.seed, run->options.threads, run,
                                                          report_progress, run->held_buffer});
    ModelRunner *runner = generator_runner(run->generator, 0, LANES_MAX, error);
    if (!runner)
        return false;
    run->constant = isfinite(runner_constant(runner)) ? runner_constant(runner) : 0;

    if (run->noncentring) {
        run->log_jacobians = arena_take(&run->arena, run->buffer_rows, sizeof(double));
        run->own_workspace = noncentred_create(run->noncentring, runner_density(runner), error);
        if (!run->own_workspace)
            return false;
    }
    if (run->held && !start_gibbs(run, runner, error))
        return false;
    if (draws->dimension == 0 ? !run->gibbs && !check_density(run, runner, error)
                              : !start_chains(run, error) || !warm_up(run, error))
        return false;
    draws->warmup_seconds = clock_seconds() - start;
    return draw_wanted(run, error);
}

static bool finish(Run *run, Error *error) {
    if (setjmp(run->trap.jump))
        return false;
    while (run->wanted > run->draws->kept.rows)
        if (!draw_wanted(run, error))
            return false;
    generator_report(run->generator, run->draws);
    return true;
}

static bool open_run(Run *run, const Model *model, const SampleOptions *options, Error *error) {
    run->model = model;
    run->options = *options;
    run->trap.error = error;
    run->arena.trap = &run->trap;
    const Sampler *sampler = run->options.sampler = options->sampler ? options->sampler : &nuts_sampler;
    int threads = options->threads > 0 ? options->threads : threads_available();
    run->options.threads = threads < THREADS_LIMIT ? threads : THREADS_LIMIT;
    size_t count;
    const ModelColumn *columns = model_columns(model, &count);
    run->draws = draws_create(columns, count, sampler->columns, sampler->column_count, (size_t)options->chains, error);
    return run->draws && begin(run, error);
}

static void close_run(Run *run) {
    ensemble_close(run->ensemble);
    for (int member = 0; member < THREADS_LIMIT; member++)
        noncentred_free(run->workspaces[member]);
    noncentred_free(run->own_workspace);
    generator_close(run->generator);
    arena_free(&run->arena);
    draws_free(run->draws);
}

static bool judge(Run *run, Trouble *trouble, Error *error) {
    if (!run->draws->summaries && !draws_summarize(run->draws, run->options.threads, error))
        return false;
    *trouble = trouble_of(run->draws, ensemble_divergences(run->ensemble) - run->warmup_divergences, run->step_was_cut);
    return true;
}

/* Where the first draws show trouble, starts again in non-centred coordinates and goes on with the better run. */
static bool mend(Run *declared, Run *second, Run **chosen, Error *error) {
    Trouble before, after;
    if (!declared->ensemble || declared->options.sampler != &nuts_sampler ||
        declared->options.warmup != SAMPLE_AUTOMATIC)
        return true;
    if (!judge(declared, &before, error) ||
        (trouble_shows(before) && !model_noncentring(declared->model, &second->noncentring, error)))
        return false;
    if (!second->noncentring)
        return true;
    if (!open_run(second, declared->model, &declared->options, error) || !judge(second, &after, error))
        return !second->cancelled;
    if (trouble_is_less(after, before)) {
        *chosen = second;
        second->draws->warmup_seconds += declared->draws->warmup_seconds + declared->draws->sampling_seconds;
        draws_note(second->draws,
                   "A first run had trouble, so %s moved in non-centred coordinates; the draws are as declared.",
                   noncentring_names(second->noncentring));
    }
    return true;
}

Draws *sample_model(const Model *model, const SampleOptions *options, Error *error) {
    Run declared = {0}, noncentred = {0}, *chosen = &declared;
    Draws *draws = NULL;
    if (check_options(options, error) && open_run(&declared, model, options, error) &&
        mend(&declared, &noncentred, &chosen, error) && finish(chosen, error)) {
        draws = chosen->draws;
        chosen->draws = NULL;
    }
    close_run(&declared);
    close_run(&noncentred);
    return draws;
}
