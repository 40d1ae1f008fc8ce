#include "infer/mcmc/warmup.h"

#include <math.h>

#include "infer/mcmc/pool.h"

typedef enum {
    TRAVEL, /* each chain climbs to the bulk of the posterior in short trees, with its own diagonal metric and step */
    SHAPE,  /* growing windows fit one metric to all chains, until it stops improving */
    STEP,   /* the metric is frozen, and the step is tuned to the target acceptance */
    CHECK,  /* while transitions diverge, the step is cut */
    DONE,
} Stage;

/* Lengths are iterations of each of eight NUTS chains. */
enum {
    TRAVEL_ROUND = 5,
    TRAVEL_MIN = 15,
    TRAVEL_MAX = 150,
    FIRST_WINDOW = 10,
    WINDOWS_MIN = 3,
    SHAPE_MAX = 700,
    STEP_ROUND = 15,
    STEP_ROUNDS = 2,
    CHECK_ROUND = 40,
    CUTS_MAX = 4,
};
static const double WINDOW_GROWTH = 1.5, CUT = 1.5, QUARTER_ORBIT = M_PI / 2;

/* Long trees are wasted while the metric is poor, and on a chain that is lost, except to carry it out of a dip. */
enum { TRAVEL_DEPTH = 3, SHAPE_DEPTH = 5, HOT_DEPTH = 8 };

struct Warmup {
    Ensemble *ensemble;
    WarmupOptions options;
    Pool pool;

    Stage stage;
    size_t done, stage_done, rounds; /* the rounds are this stage's */
    size_t windows;                  /* how often they have grown */

    /* The round under way. */
    size_t length;
    int depth;

    double earlier_leapfrogs; /* per transition in the last window */
    double target, tuned_log_step, first_divergence_rate;
    WarmupOutcome outcome;
};

Warmup *warmup_create(Ensemble *ensemble, Arena *arena, const WarmupOptions *options) {
    size_t dimension = ensemble->options.dimension, chains = ensemble->options.chains;
    const Sampler *sampler = ensemble->options.sampler;
    double target = options->target_acceptance > 0 ? options->target_acceptance : sampler->target_acceptance;
    Warmup *warmup = ARENA_NEW(arena, Warmup, 1);
    *warmup = (Warmup){.ensemble = ensemble,
                       .options = *options,
                       .pool = pool_create(arena, dimension, chains, sampler->uses_gradient, options->gradient_cost),
                       .earlier_leapfrogs = INFINITY,
                       .target = target,
                       .outcome = {.target_acceptance = target, .step_cut = 1}};
    for (size_t c = 0; c < chains; c++)
        learner_init(&warmup->pool.learners[c], arena, dimension, ensemble_chain(ensemble, c)->current);
    return warmup;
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
    size_t chains = smaller(warmup->pool.chains, 8);
    return slowed(warmup, chains <= 1 ? length * 5 : length * 8 / chains);
}

static void enter(Warmup *warmup, Stage stage) {
    warmup->stage = stage;
    warmup->stage_done = warmup->rounds = 0;
    if (stage == SHAPE)
        pool_average(&warmup->pool);
    for (size_t c = 0; stage == STEP && c < warmup->pool.chains; c++) {
        Learner *learner = &warmup->pool.learners[c];
        learner->alone = learner->straggling = false;
        learner->temperature = 1;
    }
}

static size_t automatic_length(const Warmup *warmup) {
    switch (warmup->stage) {
    case TRAVEL: return slowed(warmup, TRAVEL_ROUND);
    case SHAPE: return pooled(warmup, (size_t)(FIRST_WINDOW * pow(WINDOW_GROWTH, (double)warmup->windows)));
    case STEP: return pooled(warmup, STEP_ROUND);
    case CHECK: return pooled(warmup, CHECK_ROUND);
    default: return 0;
    }
}

/* Stretches or squeezes the stages to end on the user's count. The last quarter is for the step and its check. */
static size_t fixed_length(Warmup *warmup) {
    size_t total = (size_t)warmup->options.iterations, left = total - warmup->done, reserve = total / 4;
    if (warmup->stage == TRAVEL && warmup->done + automatic_length(warmup) > total / 2)
        enter(warmup, SHAPE);
    if (warmup->stage == SHAPE) {
        size_t room = left - reserve, window = automatic_length(warmup);
        if (room >= TRAVEL_ROUND)
            return room < 2 * window ? room : window;
        enter(warmup, STEP);
    }
    if (warmup->stage == STEP) {
        size_t tuning = reserve < pooled(warmup, (size_t)3 * CHECK_ROUND) ? reserve : reserve / 3;
        return smaller(left, 1 + tuning / STEP_ROUNDS);
    }
    return warmup->stage == DONE ? left : smaller(left, automatic_length(warmup));
}

static int depth_limit(const Warmup *warmup) {
    size_t depth = (size_t)warmup->ensemble->options.max_depth;
    if (warmup->outcome.depth)
        return warmup->outcome.depth;
    if (warmup->stage == TRAVEL)
        return (int)smaller(depth, smaller(TRAVEL_DEPTH + warmup->rounds / 4, SHAPE_DEPTH));
    return (int)(warmup->stage == SHAPE ? smaller(depth, SHAPE_DEPTH + warmup->windows) : depth);
}

static int straggler_depth(const Warmup *warmup, const Learner *learner) {
    return (int)smaller((size_t)warmup->ensemble->options.max_depth,
                        learner->temperature > 1 ? HOT_DEPTH : SHAPE_DEPTH);
}

size_t warmup_plan(Warmup *warmup) {
    Pool *pool = &warmup->pool;
    size_t length = warmup->length = is_fixed(warmup) ? fixed_length(warmup) : automatic_length(warmup);
    if (length == 0 && warmup->stage == STEP)
        pool_set_log_step(pool, pool_log_step(pool));
    warmup->depth = depth_limit(warmup);
    /* A heated chain needs time to come down again, and only its point can be put back, not the state of a Gibbs step.
     */
    bool late = is_fixed(warmup) && warmup->done + length > (size_t)warmup->options.iterations / 2;
    for (size_t c = 0; c < pool->chains; c++) {
        Learner *learner = &pool->learners[c];
        Chain *chain = ensemble_chain(warmup->ensemble, c);
        if (late || warmup->ensemble->options.seat)
            learner->temperature = 1;
        ensemble_set_temperature(warmup->ensemble, c, 1);
        learner_turn_trial(learner, chain->current, warmup->stage > SHAPE);
        ensemble_set_temperature(warmup->ensemble, c, learner->temperature);
        learner_open_round(learner, warmup->ensemble->slots[c].evaluations);
        chain->metric = learner->alone ? &learner->own : &pool->shared;
        chain->step = exp(learner->log_step);
        chain->max_depth = learner->straggling ? straggler_depth(warmup, learner) : warmup->depth;
    }
    if (length > 0 && warmup->stage <= STEP)
        window_open(&pool->window, length);
    return length;
}

Learner *warmup_learner(Warmup *warmup, size_t chain) {
    return &warmup->pool.learners[chain];
}

/* A strict target is needed only at the end, and would slow the way there. */
double warmup_step_target(const Warmup *warmup) {
    double usual = warmup->ensemble->options.sampler->target_acceptance;
    return warmup->stage > STEP ? 0 : warmup->stage == STEP ? warmup->target : fmin(warmup->target, usual);
}

void warmup_observe(Warmup *warmup, size_t chain_index) {
    Learner *learner = &warmup->pool.learners[chain_index];
    Chain *chain = ensemble_chain(warmup->ensemble, chain_index);
    if (warmup->stage <= STEP)
        window_add(&warmup->pool.window, chain_index, learner->iterations, chain->current);
    learner_observe(learner, chain);
    if (warmup->stage <= STEP)
        learner_tune_step(learner, chain, warmup_step_target(warmup));
}

/* Per transition, of the chains that are not stragglers. */
static double leapfrogs(const Warmup *warmup) {
    size_t evaluations = 0, transitions = 0;
    for (size_t c = 0; c < warmup->pool.chains; c++) {
        const Learner *learner = &warmup->pool.learners[c];
        if (learner->straggling)
            continue;
        evaluations += warmup->ensemble->slots[c].evaluations - learner->evaluations_before;
        transitions += warmup->length;
    }
    return (double)evaluations / (double)transitions;
}

/* Whether most trees ran into this round's limit. */
static bool is_cut_short(const Warmup *warmup) {
    return warmup->ensemble->options.sampler->uses_gradient && leapfrogs(warmup) > ldexp(0.6, warmup->depth);
}

static size_t count_climbing(const Warmup *warmup) {
    size_t count = 0;
    for (size_t c = 0; c < warmup->pool.chains; c++)
        count += learner_is_climbing(&warmup->pool.learners[c]);
    return count;
}

static void digest_travel(Warmup *warmup) {
    pool_fit_own(&warmup->pool);
    bool arrived = 4 * count_climbing(warmup) <= warmup->pool.chains;
    /* Trees that outgrow their limit mean a ridge, which only the shared metric can follow. */
    if ((warmup->done >= slowed(warmup, TRAVEL_MIN) && (arrived || is_cut_short(warmup))) ||
        warmup->done >= slowed(warmup, TRAVEL_MAX))
        enter(warmup, SHAPE);
}

static void digest_shape(Warmup *warmup) {
    Pool *pool = &warmup->pool;
    pool_fit_own(pool);
    size_t stragglers = learners_rank(pool->learners, pool->chains, pool->scratch);
    Random random = random_stream(warmup->ensemble->options.seed, STREAM_METRIC, warmup->done, 0);
    double change = pool_fit_shared(pool, &random);

    /* Windows stay short for stragglers, whose every round is another chance. */
    if (stragglers == 0 || (is_cut_short(warmup) && warmup->windows < WINDOWS_MIN))
        warmup->windows++;
    bool improving = change > 0.15 || leapfrogs(warmup) < 0.7 * warmup->earlier_leapfrogs;
    warmup->earlier_leapfrogs = leapfrogs(warmup);
    warmup->outcome.settled = !improving && stragglers == 0 && count_climbing(warmup) == 0 && !is_cut_short(warmup);
    bool exhausted = warmup->stage_done + automatic_length(warmup) > pooled(warmup, SHAPE_MAX);
    if (!is_fixed(warmup) && ((warmup->outcome.settled && warmup->windows >= WINDOWS_MIN) || exhausted))
        enter(warmup, STEP);
}

/* Divergences are too rare to count in a short round, so near misses count too. */
static bool needs_cut(const Warmup *warmup) {
    return pool_rough_rate(&warmup->pool) > 0.002 && warmup->options.target_acceptance == 0;
}

static void cut_step(Warmup *warmup, double cut) {
    warmup->outcome.step_cut = cut;
    warmup->outcome.target_acceptance = 1 - (1 - warmup->target) / (cut * cut);
    pool_set_log_step(&warmup->pool, warmup->tuned_log_step - log(cut));
}

/* On a round normal posterior a U-turn takes half an orbit, which mirrors the draw: good for means, but its distance
 * from the centre hardly changes, and variances and tails suffer. A quarter orbit, of time pi / 2, gives an independent
 * draw for fewer gradients. A tree's draw lies about half its length from the start. */
static void shorten_to_quarter_orbit(Warmup *warmup) {
    double step = exp(warmup->tuned_log_step);
    int depth = 2;
    while (ldexp(step, depth - 1) < 0.85 * QUARTER_ORBIT)
        depth++;
    if (depth > warmup->ensemble->options.max_depth)
        return;
    warmup->outcome.depth = depth;
    pool_set_log_step(&warmup->pool, log(fmin(step, ldexp(QUARTER_ORBIT, 1 - depth))));
}

static void digest_step(Warmup *warmup) {
    Pool *pool = &warmup->pool;
    pool_add_jumps(pool);
    warmup->tuned_log_step = pool_log_step(pool);
    pool_set_log_step(pool, warmup->tuned_log_step);
    for (size_t c = 0; c < pool->chains; c++)
        pool->learners[c].reversals = fmax(pool->learners[c].reversals, 10);
    if (warmup->rounds < STEP_ROUNDS)
        return;
    warmup->first_divergence_rate = pool_divergence_rate(pool);
    if (needs_cut(warmup))
        cut_step(warmup, CUT);
    else if (warmup->options.target_acceptance == 0 && warmup->ensemble->options.sampler->uses_gradient &&
             pool_overshoots(pool))
        shorten_to_quarter_orbit(warmup);
    enter(warmup, needs_cut(warmup) ? CHECK : DONE);
}

static void digest_check(Warmup *warmup) {
    /* A wall of rejections stops a trajectory however short its steps. */
    double rate = pool_divergence_rate(&warmup->pool);
    bool walled = warmup->rounds >= 2 && rate > 0.1 && rate > 0.7 * warmup->first_divergence_rate;
    bool again = !walled && needs_cut(warmup) && warmup->rounds < CUTS_MAX;
    if (walled || again)
        cut_step(warmup, walled ? 1 : warmup->outcome.step_cut * CUT);
    if (!again)
        enter(warmup, DONE);
}

void warmup_digest(Warmup *warmup) {
    warmup->done += warmup->length;
    warmup->stage_done += warmup->length;
    warmup->rounds++;
    switch (warmup->stage) {
    case TRAVEL: digest_travel(warmup); break;
    case SHAPE: digest_shape(warmup); break;
    case STEP: digest_step(warmup); break;
    case CHECK: digest_check(warmup); break;
    case DONE: break;
    }
    for (size_t c = 0; c < warmup->pool.chains; c++)
        learner_close_round(&warmup->pool.learners[c]);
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
