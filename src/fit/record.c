/* Advances a run's chains in rounds, and turns their transitions into rows. The draws do not depend on where the rounds
 * of sampling end, so those can follow the clock. */
#include <math.h>
#include <stdlib.h>

#include "fit/relay.h"

/* Lanes wait for one another at a round's end, which in shorter rounds would cost over a few percent. */
enum { ROUND_ITERATIONS_MIN = 50, TRIAL_ROWS = 512 };

/* Whether an iteration of this round is recorded, and as which of its rows. */
static bool row_of(const Run *run, size_t iteration, size_t *row) {
    size_t thin = (size_t)run->options.thin;
    *row = thin == 1 ? iteration : iteration / thin;
    return run->table && iteration - *row * thin == run->skipped;
}

static void hold_discrete(const Run *run, size_t chain, size_t row) {
    if (run->gibbs)
        memcpy(run->held_buffer + (chain * run->count + row) * run->held, gibbs_values(run->gibbs, chain),
               run->held * sizeof(double));
}

/* Over all chains. */
static size_t iterations_done(const Run *run) {
    if (run->ensemble)
        return ensemble_iterations(run->ensemble);
    return run->draws->chains *
           (run->metropolis ? metropolis_chains(run->metropolis)->steps : run->first * (size_t)run->options.thin);
}

bool run_poll(void *context) {
    Run *run = context;
    if (!run->options.progress || clock_seconds() < run->next_progress)
        return true;
    run->next_progress = clock_seconds() + PROGRESS_SECONDS;
    SampleProgress progress = {.warming_up = (run->ensemble || run->metropolis) && run->table != &run->draws->kept,
                               .done = iterations_done(run),
                               .total = run->draws->chains * run->planned};
    if (run->ensemble && !progress.warming_up)
        progress.divergences = ensemble_divergences(run->ensemble) - run->warmup_divergences;
    run->cancelled = !run->options.progress(run->options.context, &progress);
    return !run->cancelled;
}

void run_observe(void *context, size_t chain_index, size_t iteration) {
    const Run *run = context;
    const Chain *chain = ensemble_chain(run->ensemble, chain_index);
    size_t row;
    if (row_of(run, run->leg_start + iteration, &row)) {
        const Draws *draws = run->draws;
        size_t place = chain_index * run->table->rows + run->first + row;
        run->table->values[place] = ensemble_log_density(run->ensemble, chain_index) + run->constant;
        for (size_t k = 1; k < draws->method_column_count; k++)
            draws_column(draws, run->table, k)[place] = chain->columns[k];
        memcpy(run->buffer + (chain_index * run->count + row) * draws->dimension, chain->current->position,
               draws->dimension * sizeof(double));
        hold_discrete(run, chain_index, row);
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
            if (!run_poll(run))
                return error_set(error, "error: sampling was cancelled");
            if (!gibbs_sweep(run->gibbs, batch, NULL, error) ||
                !density.evaluate(density.context, run->buffer, log_densities, NULL, error))
                return false;
            size_t row;
            bool recorded = row_of(run, i, &row);
            for (size_t l = 0, c = batch.first; recorded && l < LANES_MAX && c < run->draws->chains; l++, c++) {
                run->table->values[c * run->table->rows + run->first + row] += log_densities[l];
                hold_discrete(run, c, row);
            }
        }
    }
    return true;
}

static bool step_chains(Run *run, size_t iterations, Error *error) {
    const Hastings *chains = metropolis_chains(run->metropolis);
    size_t dimension = run->draws->dimension, row;
    for (size_t i = 0; i < iterations; i++) {
        if (!run_poll(run))
            return error_set(error, "error: sampling was cancelled");
        if (!metropolis_step(run->metropolis, error))
            return false;
        bool recorded = row_of(run, i, &row);
        for (size_t c = 0; recorded && c < chains->chains; c++) {
            size_t place = c * run->table->rows + run->first + row;
            draws_column(run->draws, run->table, 0)[place] = chains->log_densities[c];
            draws_column(run->draws, run->table, 1)[place] = chains->accepted[c];
            memcpy(run->buffer + (c * run->count + row) * dimension, chains->points + c * dimension,
                   dimension * sizeof(double));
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
    if (run->metropolis)
        return step_chains(run, iterations, error);
    if (!run->ensemble)
        return !run->gibbs || sweep_chains(run, iterations, error);
    size_t expected = run->planned - ensemble_iterations(run->ensemble) / run->draws->chains;
    return run->options.ranks ? relay_advance(run, iterations, expected, error)
                              : ensemble_advance(run->ensemble, iterations, expected, error);
}

/* Makes the model's columns of the round's rows. */
static bool fill_rows(Run *run, Error *error) {
    if (run->count == 0)
        return true;
    if (run->noncentring)
        undo_noncentring(run);
    if (run->options.keep_points && run->table == &run->draws->kept)
        keep_points(run);
    return generator_fill(run->generator, run->buffer, run->draws, run->table, run->first, run->count, error);
}

/* A round takes the table's iterations from `start` up to `end`. */
static bool advance_round(Run *run, DrawTable *table, size_t start, size_t end, Error *error) {
    run->table = table;
    run->first = run_rows(run, start);
    run->count = run_rows(run, end) - run->first;
    run->skipped = run->first * (size_t)run->options.thin - start;
    if (!run->ensemble)
        record_stillness(run);
    return advance(run, end - start, error);
}

bool run_warm(Run *run, size_t iterations, Error *error) {
    Draws *draws = run->draws;
    size_t start = draws->warmup_iterations, end = draws->warmup_iterations += iterations;
    if (!run->options.keep_warmup)
        return advance(run, iterations, error);
    if (!draws_resize(draws, &draws->warmup, run_rows(run, end), error))
        return false;
    for (size_t most = run->buffer_rows * (size_t)run->options.thin; start < end; start += most)
        if (!advance_round(run, &draws->warmup, start, end - start < most ? end : start + most, error) ||
            !fill_rows(run, error))
            return false;
    return true;
}

static size_t round_rows(const Run *run) {
    double rows = (double)(run->wanted - run->drawn), pace = run->seconds_per_row;
    if (run->ensemble)
        pace = fmax(pace, run->ensemble->seconds_per_iteration * (double)run->options.thin);
    /* A run that has no pace yet takes a short round to find it. */
    double timely = pace > 0 ? run->options.checkpoint_seconds / pace : (double)run_rows(run, TRIAL_ROWS);
    timely = fmax(timely, (double)run_rows(run, ROUND_ITERATIONS_MIN));
    return (size_t)fmin(fmin(rows, (double)run->buffer_rows), timely);
}

/* Cuts a cancelled round to the rows that every chain finished, and fills them. */
static bool salvage_round(Run *run, Error *error) {
    Draws *draws = run->draws;
    size_t rows = run->ensemble || run->metropolis ? run->count : 0;
    for (size_t c = 0; rows > 0 && c < draws->chains; c++) {
        size_t steps = run->ensemble ? run->ensemble->slots[c].iterations : metropolis_chains(run->metropolis)->steps;
        size_t done = run_rows(run, steps - draws->warmup_iterations) - run->first;
        rows = done < rows ? done : rows;
    }
    for (size_t c = 1; c < draws->chains; c++) {
        memmove(run->buffer + c * rows * draws->dimension, run->buffer + c * run->count * draws->dimension,
                rows * draws->dimension * sizeof(double));
        if (run->held)
            memmove(run->held_buffer + c * rows * run->held, run->held_buffer + c * run->count * run->held,
                    rows * run->held * sizeof(double));
    }
    run->count = rows;
    run->options.progress = NULL;
    return fill_rows(run, error);
}

bool run_draw(Run *run, Error *error) {
    Draws *draws = run->draws;
    size_t thin = (size_t)run->options.thin, old_rows = draws->kept.rows;
    run->planned = draws->warmup_iterations + run->wanted * thin;
    if (!draws_resize(draws, &draws->kept, run->wanted, error) ||
        (run->options.keep_points && !grow_points(draws, old_rows, error)))
        return false;
    while (run->drawn < run->wanted) {
        if (!checkpoint_if_due(run, error))
            return false;
        double start = clock_seconds();
        if (!advance_round(run, &draws->kept, run->drawn * thin, (run->drawn + round_rows(run)) * thin, error)) {
            if (run->cancelled && salvage_round(run, error))
                run->drawn += run->count;
            return false;
        }
        if (!fill_rows(run, error))
            return false;
        run->drawn += run->count;
        run->seconds_per_row = (clock_seconds() - start) / (double)run->count;
    }
    return true;
}

void run_tally(Run *run) {
    Draws *draws = run->draws;
    double now = clock_seconds();
    draws->sampling_seconds += now - run->last_tally;
    run->last_tally = now;
    if (run->metropolis)
        draws->sampling_evaluations = iterations_done(run) - draws->warmup_evaluations;
    if (run->ensemble) {
        draws->sampling_evaluations = ensemble_evaluations(run->ensemble) - draws->warmup_evaluations;
        draws->divergences = ensemble_divergences(run->ensemble) - run->warmup_divergences;
    }
}
