#include "fit/enumerate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "infer/mcmc/ensemble.h"
#include "model/discrete/discrete.h"

enum { HELD_VALUES = 1 << 24 }; /* of columns that wait to be summarised */

typedef struct {
    const Model *model;
    const EnumerationOptions *options;
    Enumeration *result;
    Trap trap;
    Arena arena;
    ModelRunner *runner;
    Query *prior;
    double *columns; /* of one batch */
} Job;

typedef struct {
    double value, weight;
} Atom;

static void require(Job *job, bool done) {
    if (!done)
        trap_unwind(&job->trap);
}

void hypothesis_values(const Model *model, size_t hypothesis, size_t stride, double *values) {
    size_t count;
    const DiscreteRange *ranges = model_discrete(model, &count);
    for (size_t i = count; i-- > 0; hypothesis /= ranges[i].size)
        values[i * stride] = ranges[i].lowest + (double)(hypothesis % ranges[i].size);
}

static size_t count_hypotheses(Job *job) {
    size_t count;
    const DiscreteRange *ranges = model_discrete(job->model, &count);
    double total = 1, digits = 0;
    for (size_t i = 0; i < count; i++) {
        total *= (double)ranges[i].size;
        digits += log10((double)ranges[i].size);
    }
    if (total > HYPOTHESES_MAX)
        trap_raise(&job->trap,
                   "error: the parameters have %s joint values, and at most %d can be enumerated\n"
                   "hint: use `posterity sample`, which needs no list of them",
                   total < 1e15 ? arena_format(&job->arena, "%.0f", total)
                                : arena_format(&job->arena, "about 10^%.0f", digits),
                   HYPOTHESES_MAX);
    return (size_t)total;
}

/* Loads the runner with hypotheses from place `first` of a list, or of them all. Returns how many lanes are busy. */
static size_t load_batch(Job *job, const size_t *list, size_t first, size_t count) {
    const EnumerationOptions *options = job->options;
    if (options->poll && !options->poll(options->context, first, count))
        trap_raise(&job->trap, "error: the run was cancelled");
    size_t busy = count - first < LANES_MAX ? count - first : LANES_MAX;
    for (size_t l = 0; l < LANES_MAX; l++) {
        size_t place = first + (l < busy ? l : 0);
        hypothesis_values(job->model, list ? list[place] : place, LANES_MAX, runner_discrete(job->runner) + l);
    }
    return busy;
}

static void weigh_hypotheses(Job *job) {
    Enumeration *result = job->result;
    Density density = runner_density(job->runner);
    Error *error = job->trap.error;
    for (size_t first = 0; first < result->count; first += LANES_MAX) {
        size_t busy = load_batch(job, NULL, first, result->count);
        double joint[LANES_MAX], prior[LANES_MAX];
        require(job, density.evaluate(density.context, job->columns, joint, NULL, error));
        require(job, !job->prior || (runner_constrain(job->runner, job->columns, job->columns, error) &&
                                     query_run(job->prior, job->columns, NULL, prior, error)));
        for (size_t l = 0; l < busy; l++) {
            result->log_joint[first + l] = joint[l] + runner_constant(job->runner);
            if (job->prior)
                result->log_prior[first + l] = isfinite(prior[l]) ? prior[l] : -INFINITY;
        }
    }
}

static double log_total(const double *logs, size_t count) {
    double largest = -INFINITY, sum = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, logs[i]);
    for (size_t i = 0; i < count; i++)
        sum += exp(logs[i] - largest);
    return isfinite(largest) ? largest + log(sum) : largest;
}

static void normalise(Job *job) {
    Enumeration *result = job->result;
    double total = log_total(result->log_joint, result->count);
    if (!isfinite(total)) {
        model_explain(job->model, job->columns, job->trap.error);
        trap_unwind(&job->trap);
    }
    double mass = result->log_prior ? log_total(result->log_prior, result->count) : NAN;
    result->log_evidence = total - mass;
    result->log_prior_mass = mass;
    for (size_t h = 0; h < result->count; h++) {
        result->posterior[h] = exp(result->log_joint[h] - total);
        if (result->log_prior)
            result->log_prior[h] -= mass;
    }
}

static size_t first_above(const double *ascending, size_t count, double bar) {
    size_t low = 0;
    for (size_t high = count - 1; low < high;) {
        size_t middle = (low + high) / 2;
        if (ascending[middle] > bar)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void fill_draws(Job *job) {
    const Enumeration *result = job->result;
    Draws *draws = result->draws;
    size_t rows = job->options->draws, *drawn = ARENA_NEW(&job->arena, size_t, rows);
    double *cumulative = ARENA_NEW(&job->arena, double, result->count), total = 0;
    for (size_t h = 0; h < result->count; h++)
        cumulative[h] = total += result->posterior[h];
    require(job, draws_resize(draws, &draws->kept, rows, job->trap.error));
    Random random = random_stream(job->options->seed, STREAM_DISCRETE, 0, 0);
    for (size_t row = 0; row < rows; row++) {
        drawn[row] = first_above(cumulative, result->count, total * random_uniform(&random));
        draws->kept.values[row] = result->log_joint[drawn[row]];
    }
    for (size_t first = 0; first < rows; first += LANES_MAX) {
        size_t busy = load_batch(job, drawn, first, rows);
        uint64_t keys[LANES_MAX];
        for (size_t l = 0; l < LANES_MAX; l++)
            keys[l] = l < busy ? random_bits(&random) : keys[0];
        require(job, runner_generate(job->runner, job->columns, keys, job->columns, job->trap.error));
        for (size_t c = 0; c < draws->column_count; c++)
            memcpy(draws_column(draws, &draws->kept, 1 + c) + first, job->columns + c * LANES_MAX,
                   busy * sizeof(double));
    }
    const char *reason;
    if (runner_rejection(job->runner, &reason))
        draws_note(draws, "Generated quantities are NaN where they were rejected: %.*s", (int)strcspn(reason, "\n"),
                   reason);
}

static int by_value(const void *a, const void *b) {
    return (((const Atom *)a)->value > ((const Atom *)b)->value) -
           (((const Atom *)a)->value < ((const Atom *)b)->value);
}

static double atoms_quantile(const Atom *sorted, size_t count, double probability) {
    size_t i = 0;
    for (double sum = sorted[0].weight; sum < probability - 1e-12 && i + 1 < count;)
        sum += sorted[++i].weight;
    return sorted[i].value;
}

static Summary summarize_atoms(Atom *atoms, size_t count) {
    double first = isfinite(atoms[0].value) ? atoms[0].value : 0, mean = first, variance = 0;
    for (size_t i = 0; i < count; i++)
        mean += atoms[i].weight * (atoms[i].value - first);
    if (isnan(mean))
        return (Summary){NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    for (size_t i = 0; i < count; i++)
        variance += atoms[i].weight * (atoms[i].value - mean) * (atoms[i].value - mean);
    qsort(atoms, count, sizeof *atoms, by_value);
    return (Summary){mean,
                     0,
                     sqrt(variance),
                     atoms_quantile(atoms, count, 0.05),
                     atoms_quantile(atoms, count, 0.5),
                     atoms_quantile(atoms, count, 0.95),
                     NAN,
                     NAN,
                     NAN};
}

static void summarize_exactly(Job *job) {
    const Enumeration *result = job->result;
    Draws *draws = result->draws;
    require(job, draws_summarize(draws, 1, job->trap.error));
    Summary *summaries = (Summary *)draws->summaries;
    size_t *possible = ARENA_NEW(&job->arena, size_t, result->count), count = 0;
    for (size_t h = 0; h < result->count; h++)
        if (result->posterior[h] > 0)
            possible[count++] = h;
    size_t width = draws->column_count, room = HELD_VALUES / count < width ? HELD_VALUES / count : width;
    const bool *random = model_random_columns(job->model);
    Atom *atoms = arena_take(&job->arena, room * count, sizeof *atoms);
    for (size_t start = 0; start < width; start += room) {
        size_t held = width - start < room ? width - start : room;
        for (size_t first = 0; first < count; first += LANES_MAX) {
            size_t busy = load_batch(job, possible, first, count);
            require(job, runner_generate(job->runner, job->columns, (uint64_t[LANES_MAX]){0}, job->columns,
                                         job->trap.error));
            for (size_t c = 0; c < held; c++)
                for (size_t l = 0; l < busy; l++)
                    atoms[c * count + first + l] =
                        (Atom){job->columns[(start + c) * LANES_MAX + l], result->posterior[possible[first + l]]};
        }
        for (size_t c = 0; c < held; c++)
            if (!random[start + c])
                summaries[start + c] = summarize_atoms(atoms + c * count, count);
    }
}

static bool run_job(Job *job) {
    if (setjmp(job->trap.jump))
        return false;
    static const char *const own_columns[] = {"lp__"};
    Enumeration *result = job->result;
    size_t width;
    const ModelColumn *columns = model_columns(job->model, &width);
    result->count = count_hypotheses(job);
    result->draws = draws_create(columns, width, own_columns, 1, 1, job->trap.error);
    require(job, result->draws);
    job->runner = runner_create(job->model, TARGET_JOINT, LANES_MAX, job->trap.error);
    require(job, job->runner);
    job->prior = query_create_discrete_prior(job->model, LANES_MAX, &result->unsplit);
    job->columns = arena_lines(&job->arena, width * LANES_MAX, sizeof(double));
    result->log_joint = ARENA_NEW(&result->draws->arena, double, 3 * result->count);
    if (!result->log_joint)
        trap_raise(&job->trap, "error: out of memory");
    result->posterior = result->log_joint + result->count;
    result->log_prior = job->prior ? result->posterior + result->count : NULL;
    weigh_hypotheses(job);
    normalise(job);
    fill_draws(job);
    summarize_exactly(job);
    return true;
}

bool enumerate_model(const Model *model, const EnumerationOptions *options, Enumeration *result, Error *error) {
    *result = (Enumeration){0};
    Job job = {.model = model, .options = options, .result = result, .trap.error = error, .arena.trap = &job.trap};
    bool done = run_job(&job);
    runner_free(job.runner);
    query_free(job.prior);
    arena_free(&job.arena);
    if (!done)
        draws_free(result->draws);
    return done;
}
