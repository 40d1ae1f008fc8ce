#include "fit/chain_state.h"

void transfer_stream(Journal *journal, Random *random) {
    JOURNAL_FIELD(journal, random->counter);
    JOURNAL_FIELD(journal, random->block);
    JOURNAL_FIELD(journal, random->left);
    journal_seal(journal, random->left <= sizeof random->block / sizeof *random->block);
}

static void transfer_metric(Journal *journal, Chain *chain, size_t dimension, Arena *arena) {
    Metric metric = journal->reading ? (Metric){0} : *chain->metric;
    size_t kind = metric.kind, rank = metric.rank;
    JOURNAL_FIELD(journal, kind);
    JOURNAL_FIELD(journal, rank);
    if (!journal_seal(journal, kind <= METRIC_DENSE && rank <= dimension && rank <= METRIC_RANK_MAX))
        return;
    if (journal->reading) {
        metric = metric_create(arena, dimension, rank);
        metric.kind = (MetricKind)kind;
        metric.rank = rank;
        chain->metric = arena_copy(arena, &metric, 1, sizeof metric);
    }
    journal_transfer(journal, metric.scale, metric.quads * sizeof(Quad));
    journal_transfer(journal, metric.columns, 4 * quads_for(rank) * metric.quads * sizeof(Quad));
    journal_transfer(journal, metric.stretch, quads_for(rank) * sizeof(Quad));
}

void transfer_tuning(Journal *journal, Run *run, size_t index, bool is_first, Arena *arena) {
    Chain *chain = ensemble_chain(run->ensemble, index);
    const Metric *neighbour = is_first ? NULL : ensemble_chain(run->ensemble, index - 1)->metric;
    size_t shared = chain->metric == neighbour;
    JOURNAL_FIELD(journal, shared);
    JOURNAL_FIELD(journal, chain->step);
    JOURNAL_FIELD(journal, chain->max_depth);
    JOURNAL_FIELD(journal, run->ensemble->slots[index].temperature);
    journal_seal(journal, chain->max_depth <= run->options.max_depth && (neighbour || !shared));
    if (shared)
        chain->metric = neighbour;
    else
        transfer_metric(journal, chain, run->draws->dimension, arena);
}

static void transfer_slot(Journal *journal, ChainSlot *slot, size_t dimension) {
    Point *point = slot->chain.current;
    transfer_stream(journal, &slot->chain.random);
    journal_transfer(journal, point->position, dimension * sizeof(double));
    journal_transfer(journal, point->gradient, dimension * sizeof(double));
    JOURNAL_FIELD(journal, point->log_density);
    JOURNAL_FIELD(journal, slot->evaluations);
    JOURNAL_FIELD(journal, slot->iterations);
    JOURNAL_FIELD(journal, slot->divergences);
}

void transfer_progress(Journal *journal, Run *run, size_t chain) {
    if (run->ensemble)
        transfer_slot(journal, &run->ensemble->slots[chain], run->draws->dimension);
    if (run->gibbs) {
        transfer_stream(journal, gibbs_stream(run->gibbs, chain));
        journal_transfer(journal, gibbs_values(run->gibbs, chain), run->held * sizeof(double));
    }
}
