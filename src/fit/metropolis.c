#include "fit/metropolis.h"

#include "base/vector.h"
#include "fit/extend.h"
#include "infer/metropolis/hastings.h"

enum { WARMUP = 1000, BUFFER_VALUES = 1 << 20 };

/* Chains hold unconstrained points, but the proposal and the target are densities on the declared scale. */
typedef struct {
    Study *study;
    double sd;
    Query *own, *unconstrain;
    double *values, *results;
    uint64_t *keys;
} Proposer;

static void propose(void *context, size_t count, const double *points, Random *streams, double *proposals,
                    double *log_ratios) {
    Proposer *proposer = context;
    Study *study = proposer->study;
    size_t n = study->dimension;
    study_columns(study, count, points, false, proposer->values);
    if (proposer->own) {
        for (size_t c = 0; c < count; c++)
            proposer->keys[c] = random_bits(&streams[c]);
        study_ask(study, proposer->own, count, proposer->values, proposer->keys, proposer->results);
    }
    for (size_t c = 0; c < count; c++) {
        double *values = proposer->values + c * n, *result = proposer->results + c * (n + 1);
        for (size_t i = 0; i < n; i++)
            values[i] = proposer->own ? result[i] : values[i] + proposer->sd * random_normal(&streams[c]);
        log_ratios[c] = proposer->own ? result[n] : 0;
        if (log_ratios[c] == INFINITY)
            trap_raise(&study->trap, "error: the proposal's _rng drew a value to which its _lpdf gives no density");
    }
    study_ask(study, proposer->unconstrain, count, proposer->values, NULL, proposals);
    for (size_t i = 0; i < count * n; i++)
        if (!isfinite(proposals[i]))
            log_ratios[i / n] = -INFINITY;
}

/* A free step in each value would never land on a simplex, a unit vector, a correlation matrix or an integer. */
static bool is_tied(const SizedType *sized) {
    bool tied = sized->type.kind == TYPE_INT || (sized->constraint && !strstr(sized->constraint, "ordered"));
    for (int i = 0; sized->fields && i < sized->type.field_count; i++)
        tied |= is_tied(&sized->fields[i]);
    return tied;
}

static void check_free_values(Study *study) {
    const Stmt *block = study->program->blocks[BLOCK_PARAMETERS];
    for (int i = 0; i < block->count; i++)
        if (is_tied(block->statements[i]->sized)) {
            const char *message =
                arena_format(&study->arena, "the values of %s are not free to take any step on the declared scale",
                             block->statements[i]->variable->name);
            error_at(study->trap.error, block->statements[i]->span, message,
                     "use --algorithm metropolis without a proposal, which steps on the unconstrained scale");
            trap_unwind(&study->trap);
        }
}

static void advance(Study *study, Hastings *hastings, DrawTable *table, size_t steps) {
    size_t n = study->dimension, chains = hastings->chains, room = 1 + BUFFER_VALUES / (chains * n);
    for (size_t count; steps > 0; steps -= count) {
        count = steps < room ? steps : room;
        ArenaMark mark = arena_mark(&study->arena);
        double *points = arena_take(&study->arena, chains * count, n * sizeof(double));
        double *own = arena_take(&study->arena, chains * count, 2 * sizeof(double));
        for (size_t row = 0; row < count; row++) {
            hastings_step(hastings);
            for (size_t c = 0; c < chains; c++) {
                vector_copy(n, hastings->points + c * n, points + (c * count + row) * n);
                own[c * count + row] = hastings->log_densities[c];
                own[(chains + c) * count + row] = hastings->accepted[c];
            }
        }
        if (table)
            study_record(study, table, count, points);
        for (size_t k = 0; table && k < 2 * chains; k++)
            vector_copy(count, own + k * count, table->values + (k + 1) * table->rows - count);
        arena_release(&study->arena, mark);
    }
}

void metropolis_run(Study *study, const MetropolisOptions *options) {
    check_free_values(study);
    Arena *arena = &study->arena;
    Error *error = study->trap.error;
    size_t chains = options->chains;
    Batch target = study_batch(study, TARGET_NO_JACOBIAN);
    double start = clock_seconds(), *starts = study_starts(study, &target, chains, false);
    Proposer proposer = {.study = study,
                         .sd = options->sd,
                         .unconstrain =
                             study_query(study, query_create(study->model, QUERY_UNCONSTRAIN, LANES_MAX, error)),
                         .values = batch_vectors(&target, chains),
                         .results = batch_vectors(&target, chains),
                         .keys = ARENA_NEW(arena, uint64_t, chains)};
    if (options->name)
        proposer.own = study_query(study, query_create_proposal(study->model, options->name, LANES_MAX, error));
    Random *streams = ARENA_NEW(arena, Random, chains);
    for (size_t c = 0; c < chains; c++)
        streams[c] = random_stream(study->options.seed, STREAM_PROPOSALS, c, 0);
    Hastings hastings = hastings_create(&target, (Proposal){&proposer, propose}, chains, starts, streams);

    static const char *const columns[] = {"lp__", "accept_stat__"};
    Draws *draws = study_draws(study, columns, 2, chains);
    study->stage = "warm-up";
    draws->warmup_iterations = options->warmup == SAMPLE_AUTOMATIC ? WARMUP : (size_t)options->warmup;
    advance(study, &hastings, options->keep_warmup ? &draws->warmup : NULL, draws->warmup_iterations);
    draws->warmup_seconds = clock_seconds() - start;

    study->stage = "sampling";
    bool open_ended = options->draws == SAMPLE_AUTOMATIC;
    for (size_t rows = open_ended ? SAMPLE_DRAWS : (size_t)options->draws; rows > draws->kept.rows;) {
        advance(study, &hastings, &draws->kept, rows - draws->kept.rows);
        study_require(study, !open_ended || extend_decide(draws, study->options.threads, &rows, error));
    }
    generator_report(study->generator, draws);
    draws->sampling_seconds = clock_seconds() - start - draws->warmup_seconds;
    draws->warmup_evaluations = chains * draws->warmup_iterations;
    draws->sampling_evaluations = chains * draws->kept.rows;
}
