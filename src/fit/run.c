/* Makes all that a run's chains work with, and frees it. */
#include "fit/run.h"

#include <math.h>

#include "fit/keep.h"
#include "infer/nuts/nuts.h"

enum { BUFFER_VALUES = 1 << 22 };

static bool open_density(void *context, int member, int lanes, Density *density, Error *error) {
    Run *run = context;
    ModelRunner *runner = generator_runner(run->generator, member, lanes, error);
    if (!runner)
        return false;
    runner_share_rows(runner, run->options.threads / run->ensemble->options.threads);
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
    for (size_t l = 0; l < (size_t)run->ensemble->lanes && first + l < run->draws->chains; l++)
        points[l] = (const double *)ensemble_chain(run->ensemble, first + l)->current->position;
    if (!move)
        gibbs_load(run->gibbs, batch);
    return !move || gibbs_sweep(run->gibbs, batch, points, error);
}

static size_t first_draws(const Run *run) {
    return run->options.draws == SAMPLE_AUTOMATIC ? SAMPLE_DRAWS : run_rows(run, (size_t)run->options.draws);
}

static void create_chains(Run *run) {
    const SampleOptions *options = &run->options;
    const Ranks *ranks = options->ranks;
    size_t chains = run->draws->chains;
    int threads = model_row_sharing(run->model) == ROWS_FOR_NOBODY ? options->threads : 1;
    run->ensemble =
        ensemble_create(&run->arena, &(EnsembleOptions){.sampler = options->sampler,
                                                        .dimension = run->draws->dimension,
                                                        .chains = chains,
                                                        .elsewhere = ranks ? chains - ranks_first(ranks, 1, chains) : 0,
                                                        .seed = options->seed,
                                                        .max_depth = options->max_depth,
                                                        .threads = threads,
                                                        .context = run,
                                                        .open = open_density,
                                                        .observe = run_observe,
                                                        .seat = run->gibbs ? seat_chains : NULL,
                                                        .poll = run_poll});
}

static bool equip(Run *run, Error *error) {
    if (setjmp(run->trap.jump))
        return false;
    run->planned = run->wanted = first_draws(run);
    const SampleOptions *options = &run->options;
    Draws *draws = run->draws;
    const size_t *sources = options->keep ? keep_variables(draws, options->keep, error) : NULL;
    if ((options->keep && !sources) || !draws_check_room(draws, run->wanted, error))
        return false;
    if (options->proposal.program && !(run->metropolis = metropolis_create(run->model, options, error)))
        return false;
    size_t row_values = draws->chains * draws->dimension;
    if (model_discrete_obstacle(run->model))
        model_discrete(run->model, &run->held);
    run->buffer_rows = LANES_MAX + BUFFER_VALUES / (row_values + draws->chains * run->held + 2048);
    if (run->held)
        run->held_buffer = arena_take(&run->arena, run->buffer_rows * draws->chains * run->held, sizeof(double));
    run->buffer = arena_take(&run->arena, run->buffer_rows * row_values, sizeof(double));
    run->generator = generator_create(&run->arena, &(GeneratorOptions){run->model, options->seed, options->threads, run,
                                                                       run_poll, run->held_buffer, sources});
    ModelRunner *runner = generator_runner(run->generator, 0, LANES_MAX, error);
    if (!runner)
        return false;
    run->constant = isfinite(runner_constant(runner)) ? runner_constant(runner) : 0;
    if (run->noncentring) {
        run->log_jacobians = arena_take(&run->arena, run->buffer_rows, sizeof(double));
        run->own_workspace = noncentred_create(run->noncentring, runner_density(runner), error);
    }
    if (run->held)
        run->gibbs = gibbs_create(&run->arena, run->model, draws->chains, options->threads, options->seed, error);
    if (draws->dimension && !run->metropolis)
        create_chains(run);
    static const char *const files[] = CHECKPOINT_FILES;
    if (options->checkpoints)
        run->journal.path = arena_format(&run->arena, "%s/%s", options->checkpoints, files[run->attempt]);
    return (!run->noncentring || run->own_workspace) && (!run->held || run->gibbs);
}

bool run_open(Run *run, const Model *model, const SampleOptions *options, Error *error) {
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
    if (!run->draws)
        return false;
    run->draws->dimension = model_dimension(model);
    run->draws->thin = (size_t)options->thin;
    run->draws->folder = options->folder;
    return equip(run, error);
}

void run_close(Run *run) {
    journal_close(&run->journal);
    ensemble_close(run->ensemble);
    metropolis_free(run->metropolis);
    for (int member = 0; member < THREADS_LIMIT; member++)
        noncentred_free(run->workspaces[member]);
    noncentred_free(run->own_workspace);
    generator_close(run->generator);
    arena_free(&run->arena);
    draws_free(run->draws);
}
