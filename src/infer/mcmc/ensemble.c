#include "infer/mcmc/ensemble.h"

/* One thread's density and its batch, with the coordinates padded like a chain's. */
struct Worker {
    _Alignas(64) Density density;
    Quad *points, *gradients;
    Quad *discarded; /* takes the gradients of idle lanes */
    bool failed;
    Error *error;
};

static size_t batch_count(const Ensemble *ensemble, int lanes) {
    return (ensemble->advancing + (size_t)lanes - 1) / (size_t)lanes;
}

static size_t batch_size(const Ensemble *ensemble, size_t first, size_t chains) {
    size_t left = chains - first;
    return left < (size_t)ensemble->lanes ? left : (size_t)ensemble->lanes;
}

Ensemble *ensemble_create(Arena *arena, const EnsembleOptions *options) {
    Ensemble *ensemble = arena_lines(arena, 1, sizeof *ensemble);
    ensemble->options = *options;
    ensemble->advancing = options->chains - options->elsewhere;
    ensemble->lanes = ensemble->advancing > LANES_MIN ? LANES_MAX : LANES_MIN;
    if ((size_t)options->threads > batch_count(ensemble, LANES_MIN))
        ensemble->options.threads = (int)batch_count(ensemble, LANES_MIN);

    ensemble->slots = arena_lines(arena, options->chains, sizeof(ChainSlot));
    for (size_t c = 0; c < options->chains; c++) {
        Chain *chain = ensemble_chain(ensemble, c);
        ensemble->slots[c].temperature = 1;
        chain->max_depth = options->max_depth;
        chain->random = random_stream(options->seed, STREAM_TRANSITIONS, c, 0);
        options->sampler->create(chain, arena, options->dimension);
    }
    size_t quads = quads_for(options->dimension);
    ensemble->workers = arena_lines(arena, (size_t)ensemble->options.threads, sizeof(Worker));
    for (int i = 0; i < ensemble->options.threads; i++)
        ensemble->workers[i] = (Worker){.points = quads_new(arena, quads * LANES_MAX),
                                        .gradients = quads_new(arena, quads * LANES_MAX),
                                        .discarded = quads_new(arena, quads),
                                        .error = arena_take(arena, 1, sizeof(Error))};
    return ensemble;
}

void ensemble_close(Ensemble *ensemble) {
    if (!ensemble)
        return;
    team_free(ensemble->team);
    ensemble->team = NULL;
}

static void divide(const Ensemble *ensemble, Point *point, double divisor) {
    point->log_density /= divisor;
    for (size_t i = 0; i < quads_for(ensemble->options.dimension); i++)
        point->gradient[i] /= divisor;
}

void ensemble_set_temperature(Ensemble *ensemble, size_t chain, double temperature) {
    ChainSlot *slot = &ensemble->slots[chain];
    if (temperature != slot->temperature)
        divide(ensemble, slot->chain.current, temperature / slot->temperature);
    slot->temperature = temperature;
}

static bool open_worker(Ensemble *ensemble, int member) {
    Worker *worker = &ensemble->workers[member];
    if (worker->density.lanes == ensemble->lanes)
        return true;
    /* The padding moves with the width, and must be zero. */
    for (size_t i = 0; i < quads_for(ensemble->options.dimension) * LANES_MAX; i++)
        worker->gradients[i] = (Quad){0};
    return ensemble->options.open(ensemble->options.context, member, ensemble->lanes, &worker->density, worker->error);
}

/* Evaluates the points asked for, one to a lane. A NULL lane is idle; `busy` is any point that is not. */
WIDE static bool evaluate_batch(Worker *worker, Point *const *asked, const Point *busy, bool with_gradient) {
    const Density *density = &worker->density;
    size_t quads = quads_for(density->dimension), width = (size_t)density->lanes / 4;
    for (size_t part = 0; part < width; part++) {
        const Quad *from[4];
        for (size_t l = 0; l < 4; l++)
            from[l] = (asked[4 * part + l] ? asked[4 * part + l] : busy)->position;
        Quad *to = worker->points + part;
        for (size_t i = 0; i < quads; i++, to += 4 * width)
            quads_transpose(from[0] + i, from[1] + i, from[2] + i, from[3] + i, to, to + width, to + 2 * width,
                            to + 3 * width);
    }
    _Alignas(64) double log_densities[LANES_MAX];
    if (!density->evaluate(density->context, (const double *)worker->points, log_densities,
                           with_gradient ? (double *)worker->gradients : NULL, worker->error))
        return false;
    for (size_t part = 0; part < width; part++) {
        Quad *to[4];
        for (size_t l = 0; l < 4; l++) {
            Point *point = asked[4 * part + l];
            to[l] = point ? point->gradient : worker->discarded;
            if (point)
                point->log_density = log_densities[4 * part + l];
        }
        const Quad *from = worker->gradients + part;
        for (size_t i = 0; with_gradient && i < quads; i++, from += 4 * width)
            quads_transpose(from, from + width, from + 2 * width, from + 3 * width, to[0] + i, to[1] + i, to[2] + i,
                            to[3] + i);
    }
    return true;
}

/* False once the run has failed or been cancelled. */
static bool poll(Ensemble *ensemble) {
    if (ensemble->options.poll && !ensemble->stopped && !ensemble->options.poll(ensemble->options.context))
        ensemble->stopped = true;
    return !ensemble->stopped;
}

static bool seat(const Ensemble *ensemble, int member, size_t first, bool move) {
    const EnsembleOptions *options = &ensemble->options;
    return !options->seat || options->seat(options->context, member, first, move, ensemble->workers[member].error);
}

bool ensemble_evaluate(Ensemble *ensemble, Point *points, Error *error) {
    Worker *worker = ensemble->workers;
    for (size_t first = 0; first < ensemble->options.chains; first += (size_t)ensemble->lanes) {
        Point *asked[LANES_MAX] = {0};
        for (size_t l = 0; l < batch_size(ensemble, first, ensemble->options.chains); l++) {
            asked[l] = &points[first + l];
            ensemble->slots[first + l].evaluations++;
        }
        if (!open_worker(ensemble, 0) || !seat(ensemble, 0, first, false) ||
            !evaluate_batch(worker, asked, &points[first], ensemble->options.sampler->uses_gradient))
            return error_set(error, "%s", worker->error->message);
    }
    return poll(ensemble) || error_set(error, "error: sampling was cancelled");
}

static void poll_while_waiting(void *context) {
    poll(context);
}

/* For a counter with one writer, which needs no locked instruction. */
static void count_up(atomic_size_t *counter, size_t more) {
    atomic_store_explicit(counter, atomic_load_explicit(counter, memory_order_relaxed) + more, memory_order_relaxed);
}

/* Reading the clock costs as much as a small model's gradient, so it is read about once a millisecond. */
typedef struct {
    size_t ticks_left, stride;
    double last;
} Pacer;

static bool keep_going(Ensemble *ensemble, int member, Pacer *pacer) {
    if (--pacer->ticks_left > 0)
        return true;
    double now = clock_seconds();
    pacer->ticks_left = pacer->stride = now - pacer->last < 1e-3 ? 2 * pacer->stride : 1;
    pacer->last = now;
    return member == 0 ? poll(ensemble) : !ensemble->stopped;
}

/* Takes a batch through the iterations from `start` up to `end`. */
static bool run_batch(Ensemble *ensemble, size_t first, int member, size_t start, size_t end) {
    const EnsembleOptions *options = &ensemble->options;
    const Sampler *sampler = options->sampler;
    ChainSlot *slots = ensemble->slots + first;
    size_t count = batch_size(ensemble, first, ensemble->advancing), done[LANES_MAX] = {0};
    Point *asked[LANES_MAX] = {0}, *busy = NULL;
    for (size_t l = 0; l < count; l++)
        busy = asked[l] = sampler->begin(&slots[l].chain);
    Pacer pacer = {1, 1, clock_seconds()};
    while (busy && keep_going(ensemble, member, &pacer)) {
        if (!evaluate_batch(&ensemble->workers[member], asked, busy, sampler->uses_gradient))
            return false;
        busy = NULL;
        for (size_t l = 0; l < count; l++) {
            if (!asked[l])
                continue;
            ChainSlot *slot = &slots[l];
            slot->evaluations++;
            if (slot->temperature != 1)
                divide(ensemble, asked[l], slot->temperature);
            asked[l] = sampler->tell(&slot->chain);
            if (!asked[l]) {
                count_up(&slot->iterations, 1);
                count_up(&slot->divergences, slot->chain.divergent);
                options->observe(options->context, first + l, start + done[l]);
                if (++done[l] == end - start)
                    continue;
                asked[l] = sampler->begin(&slot->chain);
            }
            busy = asked[l];
        }
    }
    return true;
}

static bool run_batch_in_step(Ensemble *ensemble, size_t first, int member) {
    ChainSlot *slots = ensemble->slots + first;
    size_t count = batch_size(ensemble, first, ensemble->advancing);
    for (size_t done = 0; done < ensemble->round_length && !ensemble->stopped; done++) {
        Point *current[LANES_MAX] = {0};
        for (size_t l = 0; l < count; l++)
            current[l] = slots[l].chain.current;
        if (!seat(ensemble, member, first, true) ||
            !evaluate_batch(&ensemble->workers[member], current, current[0], ensemble->options.sampler->uses_gradient))
            return false;
        for (size_t l = 0; l < count; l++)
            divide(ensemble, current[l], slots[l].temperature);
        if (!run_batch(ensemble, first, member, done, done + 1))
            return false;
    }
    return true;
}

static void batch_task(void *context, size_t batch, int member) {
    Ensemble *ensemble = context;
    if (ensemble->stopped)
        return;
    size_t first = batch * (size_t)ensemble->lanes;
    if (!open_worker(ensemble, member) ||
        !(ensemble->options.seat ? run_batch_in_step(ensemble, first, member)
                                 : run_batch(ensemble, first, member, 0, ensemble->round_length)))
        ensemble->stopped = ensemble->workers[member].failed = true;
}

static void consider_threads(Ensemble *ensemble, size_t expected) {
    int threads = ensemble->options.threads;
    if (ensemble->team || threads < 2 || ensemble->seconds_per_iteration * (double)expected < TEAM_WORTH_SECONDS)
        return;
    ensemble->team = team_create(threads);
    team_watch(ensemble->team, poll_while_waiting, ensemble);
    if (ensemble->team && batch_count(ensemble, LANES_MAX) < (size_t)threads)
        ensemble->lanes = LANES_MIN;
}

bool ensemble_advance(Ensemble *ensemble, size_t iterations, size_t expected, Error *error) {
    if (iterations == 0)
        return true;
    consider_threads(ensemble, expected);
    double start = clock_seconds();
    ensemble->round_length = iterations;
    team_run(ensemble->team, batch_count(ensemble, ensemble->lanes), batch_task, ensemble);
    ensemble->seconds_per_iteration = (clock_seconds() - start) / (double)iterations;
    for (int i = 0; i < ensemble->options.threads; i++)
        if (ensemble->workers[i].failed)
            return error_set(error, "%s", ensemble->workers[i].error->message);
    return !ensemble->stopped || error_set(error, "error: sampling was cancelled");
}

size_t ensemble_iterations(const Ensemble *ensemble) {
    size_t sum = 0;
    for (size_t c = 0; c < ensemble->options.chains; c++)
        sum += atomic_load_explicit(&ensemble->slots[c].iterations, memory_order_relaxed);
    return sum;
}

size_t ensemble_evaluations(const Ensemble *ensemble) {
    size_t sum = 0;
    for (size_t c = 0; c < ensemble->options.chains; c++)
        sum += ensemble->slots[c].evaluations;
    return sum;
}

size_t ensemble_divergences(const Ensemble *ensemble) {
    size_t sum = 0;
    for (size_t c = 0; c < ensemble->options.chains; c++)
        sum += atomic_load_explicit(&ensemble->slots[c].divergences, memory_order_relaxed);
    return sum;
}
