#include "fit/metropolis.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "fit/study.h"

/* Chains hold unconstrained points, but the proposal and the target are densities on the declared scale. */
struct Metropolis {
    Study study;
    Error error;
    Batch target;
    Hastings chains;
    double sd;
    Query *own, *unconstrain;
    double *values, *results;
    uint64_t *keys;
};

static void propose(void *context, size_t count, const double *points, Random *streams, double *proposals,
                    double *log_ratios) {
    Metropolis *proposer = context;
    Study *study = &proposer->study;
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

static bool start(Metropolis *metropolis, const SampleOptions *options) {
    Study *study = &metropolis->study;
    if (setjmp(study->trap.jump))
        return false;
    check_free_values(study);
    size_t chains = (size_t)options->chains;
    Batch *target = &metropolis->target;
    *target = study_batch(study, TARGET_NO_JACOBIAN);
    double *starts = study_starts(study, target, chains, false);
    Error *error = &metropolis->error;
    metropolis->sd = options->proposal.sd;
    metropolis->unconstrain = study_query(study, query_create(study->model, QUERY_UNCONSTRAIN, LANES_MAX, error));
    if (options->proposal.name)
        metropolis->own =
            study_query(study, query_create_proposal(study->model, options->proposal.name, LANES_MAX, error));
    metropolis->values = batch_vectors(target, chains);
    metropolis->results = batch_vectors(target, chains);
    metropolis->keys = ARENA_NEW(&study->arena, uint64_t, chains);
    Random *streams = ARENA_NEW(&study->arena, Random, chains);
    for (size_t c = 0; c < chains; c++)
        streams[c] = random_stream(options->seed, STREAM_PROPOSALS, c, 0);
    metropolis->chains = hastings_create(target, (Proposal){metropolis, propose}, chains, starts, streams);
    return true;
}

Metropolis *metropolis_create(const Model *model, const SampleOptions *options, Error *error) {
    Metropolis *metropolis = calloc(1, sizeof *metropolis);
    if (!metropolis) {
        error_set(error, "error: out of memory");
        return NULL;
    }
    StudyOptions own = {
        .seed = options->seed, .threads = 1, .inits = options->inits, .init_count = options->init_count};
    study_open(&metropolis->study, options->proposal.program, model, &own, &metropolis->error);
    if (start(metropolis, options))
        return metropolis;
    *error = metropolis->error;
    metropolis_free(metropolis);
    return NULL;
}

void metropolis_free(Metropolis *metropolis) {
    if (metropolis)
        study_close(&metropolis->study);
    free(metropolis);
}

bool metropolis_step(Metropolis *metropolis, Error *error) {
    if (setjmp(metropolis->study.trap.jump)) {
        *error = metropolis->error;
        return false;
    }
    hastings_step(&metropolis->chains);
    return true;
}

Hastings *metropolis_chains(Metropolis *metropolis) {
    return &metropolis->chains;
}
