/* A checkpoint is all that decides a run's later draws, with the rows made since the one before. */
#include "base/hash.h"
#include "fit/run.h"

static size_t count_bytes(Journal *journal, const char *text) {
    size_t length = journal->reading ? 0 : strlen(text);
    JOURNAL_FIELD(journal, length);
    return length;
}

static void transfer_notes(Journal *journal, Draws *draws) {
    size_t count = draws->note_count;
    JOURNAL_FIELD(journal, count);
    draws->note_count = journal->reading ? 0 : count;
    for (size_t i = 0; journal_seal(journal, count <= NOTES_MAX) && i < count; i++) {
        Error note = {0};
        size_t length = count_bytes(journal, draws->notes[i]);
        if (journal_seal(journal, length < sizeof note.message))
            journal_transfer(journal, journal->reading ? note.message : (char *)draws->notes[i], length);
        if (journal->reading)
            draws_note(draws, "%s", note.message);
    }
}

static void transfer_metric(Run *run, Chain *chain) {
    Journal *journal = &run->journal;
    size_t dimension = run->draws->dimension;
    Metric metric = journal->reading ? (Metric){0} : *chain->metric;
    size_t kind = metric.kind, rank = metric.rank;
    JOURNAL_FIELD(journal, kind);
    JOURNAL_FIELD(journal, rank);
    if (!journal_seal(journal, kind <= METRIC_DENSE && rank <= dimension && rank <= METRIC_RANK_MAX))
        return;
    if (journal->reading) {
        metric = metric_create(&run->arena, dimension, rank);
        metric.kind = (MetricKind)kind;
        metric.rank = rank;
        chain->metric = arena_copy(&run->arena, &metric, 1, sizeof metric);
    }
    journal_transfer(journal, metric.scale, metric.quads * sizeof(Quad));
    journal_transfer(journal, metric.columns, 4 * quads_for(rank) * metric.quads * sizeof(Quad));
    journal_transfer(journal, metric.stretch, quads_for(rank) * sizeof(Quad));
}

/* What warm-up settled. */
static void transfer_tuning(Run *run) {
    Journal *journal = &run->journal;
    Draws *draws = run->draws;
    JOURNAL_FIELD(journal, run->constant);
    JOURNAL_FIELD(journal, run->step_was_cut);
    JOURNAL_FIELD(journal, run->warmup_divergences);
    JOURNAL_FIELD(journal, draws->warmup_iterations);
    JOURNAL_FIELD(journal, draws->warmup_evaluations);
    JOURNAL_FIELD(journal, draws->target_acceptance);
    for (size_t c = 0; run->ensemble && c < draws->chains && !journal->failure; c++) {
        Chain *chain = ensemble_chain(run->ensemble, c);
        const Metric *neighbour = c ? ensemble_chain(run->ensemble, c - 1)->metric : NULL;
        size_t shared = chain->metric == neighbour;
        JOURNAL_FIELD(journal, shared);
        JOURNAL_FIELD(journal, chain->step);
        JOURNAL_FIELD(journal, chain->max_depth);
        JOURNAL_FIELD(journal, run->ensemble->slots[c].temperature);
        journal_seal(journal, chain->max_depth <= run->options.max_depth && (neighbour || !shared));
        if (shared)
            chain->metric = neighbour;
        else
            transfer_metric(run, chain);
    }
}

static void transfer_stream(Journal *journal, Random *random) {
    JOURNAL_FIELD(journal, random->counter);
    JOURNAL_FIELD(journal, random->block);
    JOURNAL_FIELD(journal, random->left);
    journal_seal(journal, random->left <= sizeof random->block / sizeof *random->block);
}

static void transfer_chain(Journal *journal, ChainSlot *slot, size_t dimension) {
    Point *point = slot->chain.current;
    transfer_stream(journal, &slot->chain.random);
    journal_transfer(journal, point->position, dimension * sizeof(double));
    journal_transfer(journal, point->gradient, dimension * sizeof(double));
    JOURNAL_FIELD(journal, point->log_density);
    JOURNAL_FIELD(journal, slot->evaluations);
    JOURNAL_FIELD(journal, slot->iterations);
    JOURNAL_FIELD(journal, slot->divergences);
}

static void transfer_hastings(Journal *journal, Hastings *chains, size_t dimension) {
    JOURNAL_FIELD(journal, chains->steps);
    journal_transfer(journal, chains->points, chains->chains * dimension * sizeof(double));
    journal_transfer(journal, chains->log_densities, chains->chains * sizeof(double));
    for (size_t c = 0; c < chains->chains; c++)
        transfer_stream(journal, &chains->streams[c]);
}

static void transfer_state(Run *run) {
    Journal *journal = &run->journal;
    Draws *draws = run->draws;
    JOURNAL_FIELD(journal, run->chosen);
    JOURNAL_FIELD(journal, run->wanted);
    JOURNAL_FIELD(journal, run->drawn);
    JOURNAL_FIELD(journal, draws->warmup_seconds);
    JOURNAL_FIELD(journal, draws->sampling_seconds);
    transfer_notes(journal, draws);
    RejectedDraws rejections = generator_rejections(run->generator);
    JOURNAL_FIELD(journal, rejections.count);
    journal_transfer(journal, rejections.reason, sizeof rejections.reason - 1);
    if (journal->reading)
        generator_recall(run->generator, &rejections);
    if (run->metropolis)
        transfer_hastings(journal, metropolis_chains(run->metropolis), draws->dimension);
    for (size_t c = 0; c < draws->chains; c++) {
        if (run->ensemble)
            transfer_chain(journal, &run->ensemble->slots[c], draws->dimension);
        if (run->gibbs) {
            transfer_stream(journal, gibbs_stream(run->gibbs, c));
            journal_transfer(journal, gibbs_values(run->gibbs, c), run->held * sizeof(double));
        }
    }
}

static bool transfer_rows(Run *run, DrawTable *table, size_t size, size_t first, size_t end, Error *error) {
    if (!draws_resize(run->draws, table, size, error))
        return false;
    for (size_t series = 0; first < end && series < draws_width(run->draws) * run->draws->chains; series++)
        journal_transfer(&run->journal, table->values + series * size + first, (end - first) * sizeof(double));
    return true;
}

static uint64_t identity(const Run *run) {
    const Draws *draws = run->draws;
    uint64_t facts[] = {run->options.seed,       (uint64_t)run->options.thin, draws->chains,
                        draws->dimension,        draws_width(draws),          run->held,
                        run->noncentring != NULL};
    return hash_bytes(0, facts, sizeof facts);
}

static bool transfer(Run *run, Error *error) {
    Journal *journal = &run->journal;
    Draws *draws = run->draws;
    if (run->checkpoints == 0) {
        uint64_t found = identity(run);
        JOURNAL_FIELD(journal, found);
        journal_seal(journal, found == identity(run));
        transfer_tuning(run);
        size_t rows = run->options.keep_warmup ? run_rows(run, draws->warmup_iterations) : 0;
        if (journal_seal(journal, true) && !transfer_rows(run, &draws->warmup, rows, 0, rows, error))
            return false;
    }
    transfer_state(run);
    if (journal_seal(journal, run->saved <= run->drawn && run->drawn <= run->wanted) &&
        !transfer_rows(run, &draws->kept, run->wanted, run->saved, run->drawn, error))
        return false;
    run->saved = run->drawn;
    run->checkpoints++;
    return journal_end(journal, error);
}

bool checkpoint_restore(Run *run, Error *error) {
    while (run->options.resume && journal_next(&run->journal))
        if (!transfer(run, error))
            return false;
    return journal_check(&run->journal, error);
}

bool checkpoint_if_due(Run *run, Error *error) {
    const SampleOptions *options = &run->options;
    /* Rounds are planned to last the whole interval, and one that ends a little early still counts. */
    if (!run->journal.path || clock_seconds() - run->last_checkpoint < options->checkpoint_seconds / 2)
        return true;
    if (!options->prepare(options->context, error))
        return false;
    run_tally(run);
    journal_append(&run->journal);
    bool written = transfer(run, error);
    run->last_checkpoint = clock_seconds();
    return written;
}
