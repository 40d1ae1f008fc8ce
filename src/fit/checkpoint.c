/* A checkpoint is all that decides a run's later draws, with the rows made since the one before. */
#include "base/hash.h"
#include "fit/chain_state.h"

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

/* What warm-up settled. */
static void transfer_settled(Run *run) {
    Journal *journal = &run->journal;
    Draws *draws = run->draws;
    JOURNAL_FIELD(journal, run->constant);
    JOURNAL_FIELD(journal, run->step_was_cut);
    JOURNAL_FIELD(journal, run->warmup_divergences);
    JOURNAL_FIELD(journal, draws->warmup_iterations);
    JOURNAL_FIELD(journal, draws->warmup_evaluations);
    JOURNAL_FIELD(journal, draws->target_acceptance);
    for (size_t c = 0; run->ensemble && c < draws->chains && !journal->failure; c++)
        transfer_tuning(journal, run, c, c == 0, &run->arena);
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
    for (size_t c = 0; c < draws->chains; c++)
        transfer_progress(journal, run, c);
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
        transfer_settled(run);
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
