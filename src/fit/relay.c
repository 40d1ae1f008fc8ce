#include "fit/relay.h"

#include <math.h>
#include <stdlib.h>

#include "fit/chain_state.h"
#include "infer/metropolis/walk.h"
#include "infer/nuts/nuts.h"

/* A round is cut into legs, so that the transitions waiting to be sent take no more than about this. */
static const double LEG_BYTES = 32e6;

typedef struct {
    uint64_t seed;
    size_t chains, iterations, expected;
    int threads, max_depth;
    bool is_nuts, is_noncentred, opens_round, warms_up;
    double step_target; /* 0 while steps stay as they are */
} Leg;

/* A journal in memory, which travels as its size and then its bytes. */
typedef struct {
    Journal journal;
    char *bytes;
    size_t size;
} Parcel;

static Journal *parcel_start(Parcel *parcel) {
    *parcel = (Parcel){.journal.path = "a message between ranks"};
    journal_use(&parcel->journal, open_memstream(&parcel->bytes, &parcel->size), false);
    return &parcel->journal;
}

static void parcel_free(Parcel *parcel) {
    journal_close(&parcel->journal);
    free(parcel->bytes);
    parcel->bytes = NULL;
}

/* One that could not be written goes out empty, and so cannot be read. */
static void parcel_send(Parcel *parcel, const Ranks *ranks, int to) {
    bool whole = !parcel->journal.failure && fflush(parcel->journal.file) == 0;
    size_t size = whole ? parcel->size : 0;
    ranks->send(ranks->context, to, &size, sizeof size);
    ranks->send(ranks->context, to, parcel->bytes, size);
    parcel_free(parcel);
}

/* Its bytes live in the arena. */
static Journal parcel_receive(const Ranks *ranks, int from, Arena *arena) {
    size_t size;
    ranks->receive(ranks->context, from, &size, sizeof size);
    char *bytes = arena_take(arena, size + 1, 1);
    ranks->receive(ranks->context, from, bytes, size);
    Journal journal = {.path = "a message between ranks"};
    journal_use(&journal, fmemopen(bytes, size, "r"), true);
    return journal;
}

static bool finish_reading(Journal *journal, Error *error) {
    journal_close(journal);
    return !journal->failure || error_set(error, "error: a rank ran out of memory");
}

static void transfer_start(Journal *journal, Run *run, size_t chain, bool is_first, Learner *learner, Arena *arena) {
    transfer_tuning(journal, run, chain, is_first, arena);
    transfer_progress(journal, run, chain);
    if (!learner)
        return;
    JOURNAL_FIELD(journal, learner->log_step);
    JOURNAL_FIELD(journal, learner->reversals);
    JOURNAL_FIELD(journal, learner->was_above);
}

/* What run_observe looks at. */
static void transfer_transition(Journal *journal, Run *run, size_t index, const Leg *leg) {
    Chain *chain = ensemble_chain(run->ensemble, index);
    size_t bytes = run->draws->dimension * sizeof(double);
    journal_transfer(journal, chain->current->position, bytes);
    journal_transfer(journal, chain->current->gradient, leg->warms_up ? bytes : 0);
    JOURNAL_FIELD(journal, chain->current->log_density);
    JOURNAL_FIELD(journal, chain->acceptance);
    JOURNAL_FIELD(journal, chain->divergent);
    JOURNAL_FIELD(journal, chain->rough);
    JOURNAL_FIELD(journal, chain->columns);
    if (run->gibbs)
        journal_transfer(journal, gibbs_values(run->gibbs, index), run->held * sizeof(double));
}

/* ---- Rank 0 ---- */

static void send_chains(Run *run, int rank) {
    const Ranks *ranks = run->options.ranks;
    size_t first = ranks_first(ranks, rank, run->draws->chains), end = ranks_first(ranks, rank + 1, run->draws->chains);
    if (first == end)
        return;
    Parcel parcel;
    Journal *journal = parcel_start(&parcel);
    for (size_t c = first; c < end; c++)
        transfer_start(journal, run, c, c == first, run->warmup ? warmup_learner(run->warmup, c) : NULL, NULL);
    parcel_send(&parcel, ranks, rank);
}

static bool receive_chain(Run *run, int rank, size_t chain, const Leg *leg, Error *error) {
    ArenaMark mark = arena_mark(&run->arena);
    Journal journal = parcel_receive(run->options.ranks, rank, &run->arena);
    for (size_t i = 0; i < leg->iterations && !journal.failure; i++) {
        transfer_transition(&journal, run, chain, leg);
        run_observe(run, chain, i);
    }
    transfer_progress(&journal, run, chain);
    arena_release(&run->arena, mark);
    return finish_reading(&journal, error);
}

/* All that was sent is received, whatever fails, so that the ranks stay in step. */
static bool receive_chains(Run *run, int rank, const Leg *leg, Error *error) {
    const Ranks *ranks = run->options.ranks;
    size_t first = ranks_first(ranks, rank, leg->chains), end = ranks_first(ranks, rank + 1, leg->chains);
    bool good = true;
    if (first < end)
        ranks->receive(ranks->context, rank, &good, sizeof good);
    if (!good) {
        ranks->receive(ranks->context, rank, error, sizeof *error);
        return false;
    }
    for (size_t c = first; c < end; c++)
        good &= receive_chain(run, rank, c, leg, error);
    return good;
}

static bool run_leg(Run *run, Leg *leg, Error *error) {
    const Ranks *ranks = run->options.ranks;
    ranks_order(ranks, (RankOrder){.kind = ORDER_RUN_CHAINS});
    ranks->broadcast(ranks->context, leg, sizeof *leg);
    for (int rank = 1; leg->opens_round && rank < ranks->count; rank++)
        send_chains(run, rank);
    bool good = ensemble_advance(run->ensemble, leg->iterations, leg->expected, error);
    for (int rank = 1; rank < ranks->count; rank++)
        good &= receive_chains(run, rank, leg, error);
    return good;
}

bool relay_advance(Run *run, size_t iterations, size_t expected, Error *error) {
    const SampleOptions *options = &run->options;
    Leg leg = {.seed = options->seed,
               .chains = run->draws->chains,
               .expected = expected,
               .threads = options->threads,
               .max_depth = options->max_depth,
               .is_nuts = options->sampler == &nuts_sampler,
               .is_noncentred = run->noncentring != NULL,
               .warms_up = run->warmup != NULL,
               .step_target = run->warmup ? warmup_step_target(run->warmup) : 0};
    size_t values = (2 * run->draws->dimension + run->held + SAMPLER_COLUMNS_MAX) * run->ensemble->advancing;
    size_t most = (size_t)ceil(LEG_BYTES / sizeof(double) / (double)values);
    bool good = true;
    for (run->leg_start = 0; good && run->leg_start < iterations; run->leg_start += most) {
        leg.opens_round = run->leg_start == 0;
        leg.iterations = iterations - run->leg_start < most ? iterations - run->leg_start : most;
        good = run_leg(run, &leg, error);
    }
    return good;
}

/* ---- The other ranks ---- */

struct Relay {
    const Model *model;
    const Ranks *ranks;
    Sampler walk;
    Run runs[2]; /* in the declared coordinates, and in non-centred ones */
    Leg leg;
    size_t count;      /* of this rank's chains */
    Parcel *parcels;   /* for each, its transitions */
    Learner *learners; /* which tune their steps, as rank 0's will when they see the same transitions */
    Trap trap;
    Arena round;
};

Relay *relay_create(const Model *model, const Ranks *ranks) {
    Relay *relay = calloc(1, sizeof *relay);
    if (relay)
        *relay = (Relay){model, ranks, walk_sampler(model_dimension(model)), .round.trap = &relay->trap};
    return relay;
}

void relay_free(Relay *relay) {
    if (!relay)
        return;
    run_close(&relay->runs[0]);
    run_close(&relay->runs[1]);
    arena_free(&relay->round);
    free(relay);
}

static void keep_transition(void *context, size_t index, size_t iteration) {
    (void)iteration;
    Run *run = context;
    const Relay *relay = run->options.context;
    Chain *chain = ensemble_chain(run->ensemble, index);
    transfer_transition(&relay->parcels[index].journal, run, index, &relay->leg);
    if (relay->leg.step_target > 0)
        learner_tune_step(&relay->learners[index], chain, relay->leg.step_target);
}

static bool open_chains(Relay *relay, Run *run, Error *error) {
    const Leg *leg = &relay->leg;
    SampleOptions options = sample_defaults();
    options.seed = leg->seed;
    options.chains = (int)relay->count;
    options.threads = leg->threads < threads_available() ? leg->threads : threads_available();
    options.max_depth = leg->max_depth;
    options.sampler = leg->is_nuts ? NULL : &relay->walk;
    options.context = relay;
    if ((leg->is_noncentred && !model_noncentring(relay->model, &run->noncentring, error)) ||
        !run_open(run, relay->model, &options, error))
        return false;
    run->ensemble->options.observe = keep_transition;
    return true;
}

static bool take_chains(Relay *relay, Run *run, Error *error) {
    relay->trap.error = error;
    if (setjmp(relay->trap.jump))
        return false;
    arena_release(&relay->round, (ArenaMark){0});
    relay->parcels = ARENA_NEW(&relay->round, Parcel, relay->count);
    relay->learners = arena_lines(&relay->round, relay->count, sizeof(Learner));
    Journal journal = parcel_receive(relay->ranks, 0, &relay->round);
    for (size_t c = 0; c < relay->count; c++)
        transfer_start(&journal, run, c, c == 0, relay->leg.warms_up ? &relay->learners[c] : NULL, &relay->round);
    return finish_reading(&journal, error);
}

bool relay_serve(Relay *relay, Error *error) {
    const Ranks *ranks = relay->ranks;
    const Leg *leg = &relay->leg;
    ranks->broadcast(ranks->context, &relay->leg, sizeof *leg);
    relay->count = ranks_first(ranks, ranks->rank + 1, leg->chains) - ranks_first(ranks, ranks->rank, leg->chains);
    Run *run = &relay->runs[leg->is_noncentred];
    if (relay->count == 0)
        return true;
    if ((!run->ensemble && !open_chains(relay, run, error)) || (leg->opens_round && !take_chains(relay, run, error)))
        return false;
    for (size_t c = 0; c < relay->count; c++)
        parcel_start(&relay->parcels[c]);
    bool good = ensemble_advance(run->ensemble, leg->iterations, leg->expected, error);
    ranks->send(ranks->context, 0, &good, sizeof good);
    if (!good)
        ranks->send(ranks->context, 0, error, sizeof *error);
    for (size_t c = 0; c < relay->count; c++) {
        transfer_progress(&relay->parcels[c].journal, run, c);
        if (good)
            parcel_send(&relay->parcels[c], ranks, 0);
        parcel_free(&relay->parcels[c]);
    }
    if (!good) { /* a failed ensemble stays stopped, but rank 0 may carry on with an earlier attempt */
        run_close(run);
        *run = (Run){0};
    }
    return true;
}
