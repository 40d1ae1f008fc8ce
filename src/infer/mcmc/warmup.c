/* Four stages:
 *
 *     travel    Each chain climbs to the bulk of the posterior in short trees, with its own diagonal metric and step.
 *     shape     Growing windows fit one metric to all chains, until it stops improving.
 *     step      The metric is frozen, and the step is tuned to the target acceptance.
 *     check     While transitions diverge, the step is cut. */
#include "infer/mcmc/warmup.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "infer/mcmc/fisher.h"

typedef enum { TRAVEL, SHAPE, STEP, CHECK, DONE } Stage;

/* Lengths are iterations of each of eight NUTS chains. */
#define TRAVEL_ROUND 5
#define TRAVEL_MIN 15
#define TRAVEL_MAX 150
#define TRAVEL_DEPTH 4
#define FIRST_WINDOW 10
#define WINDOWS_MIN 3
#define SHAPE_MAX 700
#define STEP_ROUND 15
#define CHECK_ROUND 40
#define CUTS_MAX 3
#define CUT 1.5
enum { STEP_ROUNDS = 2 };

/* What one chain has seen. */
typedef struct {
    _Alignas(64) Metric own;
    bool alone; /* it uses its own metric */

    /* Stochastic approximation of the step. The gain falls only when the error changes sign (Kesten 1958). */
    double log_step, reversals;
    bool was_above;

    /* Sums over this round, and the mean log density of the last. */
    double log_density, acceptance, earlier_log_density;
    size_t iterations, divergences;
} Learner;

struct Warmup {
    Ensemble *ensemble;
    Arena *arena;
    WarmupOptions options;
    Learner *learners;
    double *weights, *scratch; /* one for each chain */
    double *earlier_scale;
    Window window;
    Metric shared;
    double lengthening; /* of the step by the shared metric's correction */

    Stage stage;
    size_t done, stage_done, rounds, length; /* rounds of this stage; the length of the current one */
    size_t evaluations_before;
    double leapfrogs; /* per transition in the last window */
    double target, tuned_log_step, first_divergence_rate;
    WarmupOutcome outcome;
};

static size_t chain_count(const Warmup *warmup) {
    return warmup->ensemble->options.chains;
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static bool is_fixed(const Warmup *warmup) {
    return warmup->options.iterations >= 0;
}

static size_t slowed(const Warmup *warmup, size_t length) {
    return length * warmup->ensemble->options.sampler->slowness;
}

/* Fewer chains need longer to collect as many draws. */
static size_t pooled(const Warmup *warmup, size_t length) {
    size_t chains = smaller(chain_count(warmup), 8);
    return slowed(warmup, chains == 1 ? length * 5 : length * 8 / chains);
}

static void enter(Warmup *warmup, Stage stage) {
    warmup->stage = stage;
    warmup->stage_done = warmup->rounds = 0;
}

Warmup *warmup_create(Ensemble *ensemble, Arena *arena, const WarmupOptions *options) {
    size_t dimension = ensemble->options.dimension, chains = ensemble->options.chains;
    const Sampler *sampler = ensemble->options.sampler;
    Warmup *warmup = ARENA_NEW(arena, Warmup, 1);
    double target = options->target_acceptance > 0 ? options->target_acceptance : sampler->target_acceptance;
    *warmup = (Warmup){.ensemble = ensemble,
                       .arena = arena,
                       .options = *options,
                       .learners = arena_lines(arena, chains, sizeof(Learner)),
                       .weights = ARENA_NEW(arena, double, chains),
                       .scratch = ARENA_NEW(arena, double, chains),
                       .earlier_scale = ARENA_NEW(arena, double, dimension),
                       .window = window_create(arena, dimension, chains, sampler->uses_gradient),
                       .shared = metric_create(arena, dimension, fisher_rank_limit(dimension)),
                       .lengthening = 1,
                       .leapfrogs = INFINITY,
                       .target = target,
                       .outcome = {.target_acceptance = target, .step_cut = 1}};
    for (size_t c = 0; c < chains; c++) {
        Learner *learner = &warmup->learners[c];
        *learner = (Learner){.own = metric_create(arena, dimension, 0),
                             .alone = true,
                             .log_step = log(0.25) - log((double)dimension) / 4,
                             .earlier_log_density = -INFINITY};
        const double *gradient = (const double *)ensemble_chain(ensemble, c)->current->gradient;
        for (size_t i = 0; i < dimension; i++)
            ((double *)learner->own.scale)[i] = 1 / sqrt(fmax(1, fabs(gradient[i])));
    }
    return warmup;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Reorders the values. */
static double median(double *values, size_t count) {
    qsort(values, count, sizeof *values, ascending);
    return values[count / 2];
}

/* The mean, but never so long that the most cautious chain would stall. */
static double common_log_step(const Warmup *warmup) {
    double sum = 0, least = INFINITY;
    for (size_t c = 0; c < chain_count(warmup); c++) {
        sum += warmup->learners[c].log_step;
        least = fmin(least, warmup->learners[c].log_step);
    }
    return fmin(sum / (double)chain_count(warmup), least + log(2));
}

static void set_steps(Warmup *warmup, double log_step) {
    for (size_t c = 0; c < chain_count(warmup); c++)
        warmup->learners[c].log_step = log_step;
}

/* For a warm-up too short to have a window: the geometric mean of the chains' own scales. */
static void average_own_metrics(Warmup *warmup) {
    for (size_t i = 0; i < warmup->shared.dimension; i++) {
        double sum = 0;
        for (size_t c = 0; c < chain_count(warmup); c++)
            sum += log(((double *)warmup->learners[c].own.scale)[i]);
        ((double *)warmup->shared.scale)[i] = exp(sum / (double)chain_count(warmup));
    }
}

static void freeze_metric(Warmup *warmup) {
    if (warmup->stage == TRAVEL)
        average_own_metrics(warmup);
    for (size_t c = 0; c < chain_count(warmup); c++)
        warmup->learners[c].alone = false;
    enter(warmup, STEP);
}

/* What a fixed warm-up keeps for the step and its check. */
static size_t reserve(const Warmup *warmup) {
    return (size_t)warmup->options.iterations / 4;
}

static size_t next_window(const Warmup *warmup) {
    return warmup->rounds == 0 ? pooled(warmup, FIRST_WINDOW) : (size_t)(warmup->length * 1.5);
}

static size_t automatic_length(const Warmup *warmup) {
    switch (warmup->stage) {
    case TRAVEL: return slowed(warmup, TRAVEL_ROUND);
    case SHAPE: return next_window(warmup);
    case STEP: return pooled(warmup, STEP_ROUND);
    case CHECK: return pooled(warmup, CHECK_ROUND);
    default: return 0;
    }
}

/* Stretches or squeezes the stages to end on the user's count. */
static size_t fixed_length(Warmup *warmup) {
    size_t total = (size_t)warmup->options.iterations, left = total - warmup->done;
    if (warmup->stage == TRAVEL && warmup->done + automatic_length(warmup) > total / 2) {
        average_own_metrics(warmup);
        enter(warmup, SHAPE);
    }
    if (warmup->stage == SHAPE) {
        size_t room = left - reserve(warmup), window = next_window(warmup);
        if (room >= TRAVEL_ROUND)
            return room < 2 * window ? room : window;
        freeze_metric(warmup);
    }
    if (warmup->stage == STEP)
        return smaller(left,
                       1 + reserve(warmup) / (left < pooled(warmup, 3 * CHECK_ROUND) ? STEP_ROUNDS : 2 * STEP_ROUNDS));
    return warmup->stage == DONE ? left : smaller(left, automatic_length(warmup));
}

size_t warmup_plan(Warmup *warmup) {
    size_t length = is_fixed(warmup) ? fixed_length(warmup) : automatic_length(warmup);
    if (length == 0 && warmup->stage == STEP)
        set_steps(warmup, common_log_step(warmup));
    /* Long trees are wasted while the metric is poor. */
    int depth = warmup->ensemble->options.max_depth;
    int limit = warmup->stage == TRAVEL  ? TRAVEL_DEPTH + (int)(warmup->rounds / 4)
                : warmup->stage == SHAPE ? 5 + (int)warmup->rounds
                                         : depth;
    for (size_t c = 0; c < chain_count(warmup); c++) {
        Learner *learner = &warmup->learners[c];
        Chain *chain = ensemble_chain(warmup->ensemble, c);
        chain->metric = learner->alone ? &learner->own : &warmup->shared;
        chain->step = exp(learner->log_step);
        chain->max_depth = limit < depth ? limit : depth;
        learner->log_density = learner->acceptance = 0;
        learner->iterations = learner->divergences = 0;
    }
    if (length > 0 && warmup->stage <= SHAPE)
        window_open(&warmup->window, length);
    warmup->evaluations_before = ensemble_evaluations(warmup->ensemble);
    return warmup->length = length;
}

static void learn_step(Learner *learner, double acceptance, double target) {
    bool above = acceptance > target;
    learner->reversals += above != learner->was_above;
    learner->was_above = above;
    /* The rejection rate goes as the square of the step, which makes this a Newton step. */
    double gain = 1 / (2 * (1 - target) * (1 + learner->reversals));
    learner->log_step += fmax(-1.5, gain * (acceptance - target));
    learner->log_step = fmin(fmax(learner->log_step, -200), 5);
}

void warmup_observe(Warmup *warmup, size_t chain_index) {
    Learner *learner = &warmup->learners[chain_index];
    Chain *chain = ensemble_chain(warmup->ensemble, chain_index);
    learner->log_density += chain->current->log_density / (double)warmup->length;
    learner->acceptance += chain->acceptance / (double)warmup->length;
    learner->divergences += chain->divergent;
    if (warmup->stage <= SHAPE)
        window_add(&warmup->window, chain_index, learner->iterations++, chain->current);
    if (warmup->stage <= STEP) {
        /* A strict target is needed only at the end, and would slow the way there. */
        double target = warmup->stage == STEP ? warmup->target : fmin(warmup->target, 0.8);
        learn_step(learner, chain->acceptance, target);
        chain->step = exp(learner->log_step);
    }
}

/* How far the log density strays in the bulk of a normal posterior. */
static double usual_swing(const Warmup *warmup) {
    return sqrt((double)warmup->shared.dimension / 2);
}

static bool is_climbing(const Warmup *warmup, const Learner *learner) {
    return learner->log_density - learner->earlier_log_density > 1 + 1.5 * usual_swing(warmup);
}

static double divergence_rate(const Warmup *warmup) {
    size_t sum = 0;
    for (size_t c = 0; c < chain_count(warmup); c++)
        sum += warmup->learners[c].divergences;
    return (double)sum / (double)(chain_count(warmup) * warmup->length);
}

/* How far past the spread of the draws a metric may reach. Gradients show a direction's width before the chains have
 * crossed it, but they do not see a wall of rejections, at which most trajectories end. */
static double reach(const Warmup *warmup) {
    return divergence_rate(warmup) > (warmup->stage == TRAVEL ? 0.5 : 0.3) ? 1 : 30;
}

static void fit_own_metric(Warmup *warmup, size_t chain) {
    memset(warmup->weights, 0, chain_count(warmup) * sizeof(double));
    warmup->weights[chain] = 1;
    fisher_diagonal(&warmup->window, warmup->weights, reach(warmup), warmup->arena, &warmup->learners[chain].own);
    warmup->learners[chain].reversals = 0.5;
}

/* Marks the chains far below the middle one, whether late or in a minor mode, and counts them. They go on with their
 * own metrics and stay out of the shared one. */
static size_t mark_stragglers(Warmup *warmup) {
    size_t chains = chain_count(warmup), count = 0;
    for (size_t c = 0; c < chains; c++)
        warmup->scratch[c] = warmup->learners[c].log_density;
    double floor = median(warmup->scratch, chains) - 10 - 6 * usual_swing(warmup);
    for (size_t c = 0; c < chains; c++)
        count += warmup->learners[c].alone = warmup->learners[c].log_density < floor;
    return count;
}

static void digest_travel(Warmup *warmup) {
    size_t climbing = 0;
    for (size_t c = 0; c < chain_count(warmup); c++) {
        fit_own_metric(warmup, c);
        climbing += is_climbing(warmup, &warmup->learners[c]);
    }
    bool arrived = 4 * climbing <= chain_count(warmup) && warmup->done >= slowed(warmup, TRAVEL_MIN);
    if (arrived || warmup->done >= slowed(warmup, TRAVEL_MAX)) {
        average_own_metrics(warmup);
        enter(warmup, SHAPE);
    }
}

/* Gives no chain more than a few times the middle one's say: one wild gradient would outweigh all other draws. */
static void weigh_chains(Warmup *warmup) {
    size_t dimension = warmup->shared.dimension, chains = chain_count(warmup), count = 0;
    const double *scale = (const double *)warmup->shared.scale;
    ArenaMark mark = arena_mark(warmup->arena);
    double *squares = ARENA_NEW(warmup->arena, double, 2 * dimension);
    for (size_t c = 0; c < chains; c++) {
        memset(squares, 0, 2 * dimension * sizeof(double));
        window_add_squares(&warmup->window, c, 1, squares, squares + dimension);
        double size = 0;
        for (size_t i = 0; i < dimension; i++)
            size += squares[i] / (scale[i] * scale[i]) + squares[dimension + i] * scale[i] * scale[i];
        warmup->weights[c] = warmup->learners[c].alone || !isfinite(size) ? 0 : size;
        if (warmup->weights[c] > 0)
            warmup->scratch[count++] = size;
    }
    double limit = count ? 4 * median(warmup->scratch, count) : 0;
    for (size_t c = 0; c < chains; c++)
        if (warmup->weights[c] > 0)
            warmup->weights[c] = fmin(1, limit / warmup->weights[c]);
    arena_release(warmup->arena, mark);
}

/* The root mean square change in the log of the scales. */
static double scale_change(const Warmup *warmup) {
    double sum = 0;
    for (size_t i = 0; i < warmup->shared.dimension; i++)
        sum += pow(log(((double *)warmup->shared.scale)[i] / warmup->earlier_scale[i]), 2);
    return sqrt(sum / (double)warmup->shared.dimension);
}

static void fit_shared_metric(Warmup *warmup) {
    size_t chains = chain_count(warmup), count = 0;
    weigh_chains(warmup);
    memcpy(warmup->earlier_scale, warmup->shared.scale, warmup->shared.dimension * sizeof(double));
    fisher_diagonal(&warmup->window, warmup->weights, reach(warmup), warmup->arena, &warmup->shared);
    Random random = random_stream(warmup->ensemble->options.seed, STREAM_METRIC, warmup->done, 0);
    double lengthening = fisher_correct(&warmup->window, warmup->weights, reach(warmup), warmup->options.gradient_cost,
                                        &random, warmup->arena, &warmup->shared);
    for (size_t c = 0; c < chains; c++)
        if (!warmup->learners[c].alone)
            warmup->scratch[count++] = warmup->learners[c].log_step;
    double log_step = fmin(0, median(warmup->scratch, count) + log(lengthening / warmup->lengthening));
    warmup->lengthening = lengthening;
    for (size_t c = 0; c < chains; c++)
        if (!warmup->learners[c].alone) {
            warmup->learners[c].log_step = log_step;
            warmup->learners[c].reversals = 1;
        }
}

static void digest_shape(Warmup *warmup) {
    size_t chains = chain_count(warmup), climbing = 0, stragglers = mark_stragglers(warmup);
    for (size_t c = 0; c < chains; c++) {
        if (warmup->learners[c].alone)
            fit_own_metric(warmup, c);
        climbing += is_climbing(warmup, &warmup->learners[c]);
    }
    fit_shared_metric(warmup);

    double leapfrogs = (double)(ensemble_evaluations(warmup->ensemble) - warmup->evaluations_before) /
                       (double)(chains * warmup->length);
    bool cut_short = leapfrogs > ldexp(0.6, ensemble_chain(warmup->ensemble, 0)->max_depth);
    bool improving = leapfrogs < 0.7 * warmup->leapfrogs || scale_change(warmup) > 0.15;
    warmup->leapfrogs = leapfrogs;
    warmup->outcome.settled = climbing == 0 && stragglers == 0 && !cut_short && !improving;
    bool exhausted = warmup->stage_done + next_window(warmup) > pooled(warmup, SHAPE_MAX);
    if (!is_fixed(warmup) && ((warmup->outcome.settled && warmup->rounds >= WINDOWS_MIN) || exhausted))
        freeze_metric(warmup);
}

static void cut_step(Warmup *warmup, double cut) {
    warmup->outcome.step_cut = cut;
    warmup->outcome.target_acceptance = 1 - (1 - warmup->target) / (cut * cut);
    set_steps(warmup, warmup->tuned_log_step - log(cut));
}

static void digest_step(Warmup *warmup) {
    warmup->tuned_log_step = common_log_step(warmup);
    set_steps(warmup, warmup->tuned_log_step);
    for (size_t c = 0; c < chain_count(warmup); c++)
        warmup->learners[c].reversals = fmax(warmup->learners[c].reversals, 10);
    if (warmup->rounds < STEP_ROUNDS)
        return;
    warmup->first_divergence_rate = divergence_rate(warmup);
    bool diverges = warmup->first_divergence_rate > 0 && warmup->options.target_acceptance == 0;
    if (diverges)
        cut_step(warmup, CUT);
    enter(warmup, diverges ? CHECK : DONE);
}

static void digest_check(Warmup *warmup) {
    double rate = divergence_rate(warmup);
    if (rate > 0 && warmup->rounds < (size_t)CUTS_MAX) {
        cut_step(warmup, warmup->outcome.step_cut * CUT);
        return;
    }
    /* A wall of rejections stops a trajectory however short its steps. */
    if (rate > 0.05 && rate > warmup->first_divergence_rate / 2)
        cut_step(warmup, 1);
    enter(warmup, DONE);
}

void warmup_digest(Warmup *warmup) {
    warmup->done += warmup->length;
    warmup->stage_done += warmup->length;
    warmup->rounds++;
    if (warmup->stage <= SHAPE)
        window_centre(&warmup->window);
    switch (warmup->stage) {
    case TRAVEL: digest_travel(warmup); break;
    case SHAPE: digest_shape(warmup); break;
    case STEP: digest_step(warmup); break;
    case CHECK: digest_check(warmup); break;
    case DONE: break;
    }
    for (size_t c = 0; c < chain_count(warmup); c++)
        warmup->learners[c].earlier_log_density = warmup->learners[c].log_density;
}

size_t warmup_remaining(const Warmup *warmup) {
    if (is_fixed(warmup))
        return (size_t)warmup->options.iterations - warmup->done;
    size_t windows = warmup->stage == TRAVEL ? 5 * FIRST_WINDOW : 0;
    return warmup->length + pooled(warmup, windows + (warmup->stage < STEP ? STEP_ROUNDS * STEP_ROUND : 0));
}

WarmupOutcome warmup_outcome(const Warmup *warmup) {
    return warmup->outcome;
}
