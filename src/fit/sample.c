#include "fit/sample.h"

#include <math.h>

#include "fit/extend.h"
#include "fit/run.h"
#include "fit/trouble.h"
#include "infer/mcmc/starts.h"
#include "infer/nuts/nuts.h"

_Static_assert((int)SAMPLE_DEPTH_LIMIT <= (int)NUTS_DEPTH_LIMIT, "NUTS must have room for the deepest tree");

enum { GIBBS_WARMUP = 200, METROPOLIS_WARMUP = 1000 };

static bool check_options(const SampleOptions *options, Error *error) {
    if (options->chains < 1 || options->chains > SAMPLE_CHAINS_LIMIT)
        return error_set(error, "error: the number of chains must be from 1 to %d, not %d", SAMPLE_CHAINS_LIMIT,
                         options->chains);
    if (options->draws < 1 && options->draws != SAMPLE_AUTOMATIC)
        return error_set(error, "error: the number of draws must be at least 1, not %ld", options->draws);
    if (options->warmup < 0 && options->warmup != SAMPLE_AUTOMATIC)
        return error_set(error, "error: the number of warm-up iterations must be at least 0, not %ld", options->warmup);
    if (options->thin < 1 || options->thin > SAMPLE_THIN_LIMIT)
        return error_set(error, "error: the thinning must be from 1 to %d, not %ld", SAMPLE_THIN_LIMIT, options->thin);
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

static void report_tuning(Run *run) {
    Draws *draws = run->draws;
    const Chain *chain = ensemble_chain(run->ensemble, 0);
    draws->step_size = chain->step;
    draws->metric_rank = chain->metric->rank;
    draws->inverse_metric = ARENA_NEW(&draws->arena, double, draws->dimension);
    if (draws->inverse_metric)
        metric_diagonal(chain->metric, draws->inverse_metric);
}

static void report_warmup(Run *run) {
    Draws *draws = run->draws;
    WarmupOutcome outcome = warmup_outcome(run->warmup);
    const Chain *chain = ensemble_chain(run->ensemble, 0);
    draws->target_acceptance = outcome.target_acceptance;
    draws->warmup_evaluations = ensemble_evaluations(run->ensemble);
    run->step_was_cut = outcome.step_cut > 1;
    if (run->step_was_cut)
        draws_note(draws, "Warm-up showed signs of divergences, so the step was cut from %.2g to %.2g.",
                   chain->step * outcome.step_cut, chain->step);
}

static bool warm_up(Run *run, Error *error) {
    Draws *draws = run->draws;
    if (!starts_find(run->ensemble, &run->arena, &(StartHooks){run, pin_start, explain_start}, error))
        return false;
    WarmupOptions options = {run->options.warmup, run->options.target_acceptance, model_gradient_cost(run->model)};
    run->warmup = warmup_create(run->ensemble, &run->arena, &options);
    for (size_t length; (length = warmup_plan(run->warmup)) > 0; warmup_digest(run->warmup)) {
        run->planned =
            draws->warmup_iterations + warmup_remaining(run->warmup) + run->wanted * (size_t)run->options.thin;
        if (!run_warm(run, length, error))
            return false;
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
    for (size_t first = 0; first < draws->chains; first += LANES_MAX)
        if (!gibbs_start(run->gibbs, (GibbsBatch){runner, 0, first}, options->inits, options->init_count, error))
            return false;
    return draws->dimension ||
           run_warm(run, options->warmup == SAMPLE_AUTOMATIC ? GIBBS_WARMUP : (size_t)options->warmup, error);
}

static bool draw_wanted(Run *run, Error *error) {
    bool open_ended = run->options.draws == SAMPLE_AUTOMATIC && (run->ensemble || run->gibbs || run->metropolis);
    run->last_tally = clock_seconds();
    bool good =
        run_draw(run, error) && (!open_ended || extend_decide(run->draws, run->options.threads, &run->wanted, error));
    run_tally(run);
    return good;
}

static bool burn_in(Run *run, Error *error) {
    size_t steps = run->options.warmup == SAMPLE_AUTOMATIC ? METROPOLIS_WARMUP : (size_t)run->options.warmup;
    run->planned = steps + run->wanted * (size_t)run->options.thin;
    run->draws->warmup_evaluations = run->draws->chains * steps;
    return run_warm(run, steps, error);
}

static bool start_from_seed(Run *run, ModelRunner *runner, Error *error) {
    if (run->metropolis)
        return burn_in(run, error);
    if (run->gibbs && !start_gibbs(run, runner, error))
        return false;
    return run->ensemble ? warm_up(run, error) : run->gibbs || check_density(run, runner, error);
}

/* Warms up, or goes to the last checkpoint, and makes the first draws. */
static bool begin(Run *run, Error *error) {
    if (setjmp(run->trap.jump))
        return false;
    double start = run->last_checkpoint = clock_seconds();
    run->next_progress = start + PROGRESS_SECONDS;
    if (!checkpoint_restore(run, error))
        return false;
    if (run->checkpoints == 0) {
        if (!start_from_seed(run, generator_runner(run->generator, 0, LANES_MAX, error), error))
            return false;
        run->draws->warmup_seconds = clock_seconds() - start;
    }
    if (run->ensemble)
        report_tuning(run);
    return draw_wanted(run, error);
}

static bool finish(Run *run, Error *error) {
    if (setjmp(run->trap.jump))
        return false;
    run->chosen = true;
    while (run->wanted > run->drawn)
        if (!draw_wanted(run, error))
            return false;
    generator_report(run->generator, run->draws);
    return true;
}

static bool judge(Run *run, Trouble *trouble, Error *error) {
    if (!run->draws->summaries && !draws_summarize(run->draws, run->options.threads, error))
        return false;
    *trouble = trouble_of(run->draws, run->draws->divergences, run->step_was_cut);
    return true;
}

static void note_mending(const Run *run, const Run *replaced) {
    Draws *draws = run->draws;
    draws->warmup_seconds += replaced->draws->warmup_seconds + replaced->draws->sampling_seconds;
    if (run->noncentring)
        draws_note(draws, "A first run had trouble, so %s moved in non-centred coordinates; the draws are as declared.",
                   noncentring_names(run->noncentring));
    if (run->attempt >= ATTEMPT_CAREFUL)
        draws_note(draws, "An earlier run had divergences, so this one aimed at an acceptance rate of %g.",
                   run->options.target_acceptance);
}

/* Runs a challenger up to its first draws, and puts it in the place of *best if it has less trouble. */
static bool challenge(Run **best, Trouble *trouble, Run *challenger, const SampleOptions *options, Error *error) {
    Trouble found;
    bool ran = run_open(challenger, (*best)->model, options, error) && begin(challenger, error);
    if (challenger->chosen) { /* before its checkpoint */
        *best = challenger;
        return ran;
    }
    /* Only a failure of the model in this attempt is a reason to carry on without it. */
    if (!ran || !judge(challenger, &found, error))
        return !challenger->cancelled && !challenger->journal.failure;
    if (trouble_is_less(found, *trouble)) {
        note_mending(challenger, *best);
        *best = challenger;
        *trouble = found;
    }
    return true;
}

/* Where the first draws show trouble, starts again in non-centred coordinates; where they still diverge, with shorter
 * steps. The best run goes on. */
static bool mend(Run *runs, Run **best, Error *error) {
    static const double targets[ATTEMPTS] = {[ATTEMPT_CAREFUL] = 0.95, [ATTEMPT_MORE_CAREFUL] = 0.995};
    SampleOptions options = runs->options;
    Trouble trouble;
    if (runs->chosen || !runs->ensemble || options.sampler != &nuts_sampler || options.warmup != SAMPLE_AUTOMATIC)
        return true;
    Run *next = &runs[ATTEMPT_NONCENTRED];
    if (!judge(runs, &trouble, error) ||
        (trouble_shows(trouble) && !model_noncentring(runs->model, &next->noncentring, error)) ||
        (next->noncentring && !challenge(best, &trouble, next, &options, error)))
        return false;
    for (next++; next < runs + ATTEMPTS && !(*best)->chosen && !runs->options.target_acceptance &&
                 trouble_wants_shorter_steps(trouble);
         next++) {
        next->noncentring = (*best)->noncentring;
        options.target_acceptance = targets[next->attempt];
        if (!challenge(best, &trouble, next, &options, error))
            return false;
    }
    return true;
}

/* Cuts a cancelled run's draws to the rows that it has. */
static bool leave_unfinished(Run *run, Error *error) {
    Draws *draws = run->draws;
    if (run->drawn == 0 || run->options.keep_points)
        return false;
    draws->unfinished = true;
    draws->summaries = NULL;
    return draws_resize(draws, &draws->kept, run->drawn, error);
}

Draws *sample_model(const Model *model, const SampleOptions *options, Error *error) {
    Run runs[ATTEMPTS], *best = runs;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++)
        runs[attempt] = (Run){.attempt = attempt};
    Draws *draws = NULL;
    bool finished = check_options(options, error) && run_open(runs, model, options, error) && begin(runs, error) &&
                    mend(runs, &best, error) && finish(best, error);
    bool cancelled = false;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++)
        cancelled = cancelled || runs[attempt].cancelled;
    if (finished || (cancelled && leave_unfinished(best, error))) {
        draws = best->draws;
        draws->folder = NULL;
        best->draws = NULL;
    }
    for (int attempt = 0; attempt < ATTEMPTS; attempt++)
        run_close(&runs[attempt]);
    return draws;
}
