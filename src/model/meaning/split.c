/* The split as the rest of the library sees it. Its trace is made once, in the model's own workshop. */
#include "model/meaning/prior.h"

static Meaning *traced_meaning(Model *model) {
    if (model_is_outside(model))
        trap_raise(
            &model->workshop.trap,
            "error: the log density is a function of the caller's, so its prior and likelihood cannot be told apart");
    if (!model->meaning) {
        Meaning *meaning = meaning_start(model, &model->workshop, &model->library, real_number(0));
        meaning_trace(meaning);
        model->meaning = meaning;
    }
    tracer_context(model->meaning->tracer); /* this may be another thread's stack */
    return model->meaning;
}

Real split_target(Model *model, TargetKind target) {
    Meaning *meaning = traced_meaning(model);
    meaning_demand_split(meaning);
    for (size_t i = 0; i < meaning->symbols.count; i++)
        if (meaning->symbols.items[i].value.integer)
            meaning_fail(meaning, meaning->symbols.items[i].variable->span, NULL,
                         "%s is discrete, so the likelihood is not a function of the continuous parameters alone",
                         meaning->symbols.items[i].variable->name);
    if (!model->density_traced)
        trap_raise(&model->workshop.trap,
                   "%s: error: what the program runs depends on its parameters, so it cannot be split into prior and "
                   "likelihood",
                   model->program->source->name);
    Real total = target == TARGET_MARGINAL
                     ? meaning_marginal_sum(meaning)
                     : meaning_sum(meaning, target == TARGET_PRIOR ? SIDE_PRIOR : SIDE_LIKELIHOOD);
    meaning_bind_parameters(meaning, model->parameter_values);
    meaning_resolve(meaning, &total, 1);
    return target != TARGET_LIKELIHOOD ? graph_add(meaning->graph, total, model->density.jacobian) : total;
}

static bool settle(Model *model, const Source *source, int line, Side side) {
    const char *start = source->text;
    for (int i = 1; start && i < line; i++)
        start = strchr(start, '\n') ? strchr(start, '\n') + 1 : NULL;
    if (!start || line < 1)
        return false;
    uint32_t first = (uint32_t)(start - source->text);
    LIST_PUSH(&model->workshop.nodes, model->settled,
              (Settlement){{source, first, first + (uint32_t)strcspn(start, "\n")}, side});
    return true;
}

bool model_settle(Model *model, int line, Side side, Error *error) {
    const Program *program = model->program;
    if (model->meaning)
        return error_set(error, "error: a line can be settled only before the split is first used");
    for (size_t i = 0; i < model->settled.count; i++)
        if (span_line(model->settled.items[i].line) == line && model->settled.items[i].side != side)
            return error_set(error, "error: line %d cannot be both prior and likelihood", line);
    if (setjmp(model->workshop.trap.jump)) {
        *error = model->workshop.error;
        return false;
    }
    bool found = settle(model, program->source, line, side);
    for (size_t i = 0; i < program->inclusion_count; i++)
        found |= settle(model, program->inclusions[i].source, line, side);
    return found || error_set(error, "%s: error: there is no line %d to settle", program->source->name, line);
}

Side model_settled(const Model *model, size_t turn, int *line) {
    if (turn >= model->settled.count)
        return SIDE_OPEN;
    *line = span_line(model->settled.items[turn].line);
    return model->settled.items[turn].side;
}

typedef LIST(SplitLine) SplitLines;

static void list_lines(Model *model, void *result) {
    Meaning *meaning = traced_meaning(model);
    SplitLines *lines = result;
    Numbering numbering = {.arena = meaning->arena};
    for (size_t i = 0; i < meaning->pieces.count; i++) {
        const Piece *piece = &meaning->pieces.items[i];
        const Term *term = term_of(piece->core);
        bool is_density = term && term->kind == TERM_DENSITY;
        if (!is_density && !piece->loose && !(real_traits(meaning, piece->value) & HAS_PARAMETER))
            continue;
        uint64_t key = hash_mix((uintptr_t)(piece->span.source->text + piece->span.start), piece->side);
        uint32_t number = numbering_of(&numbering, key);
        if (number == lines->count)
            LIST_PUSH(meaning->arena, *lines, (SplitLine){piece->span, piece->side, 0, piece->reason});
        bool same_run =
            i > 0 && piece->increment && piece[-1].increment == piece->increment && lines->items[number].count;
        lines->items[number].count += is_density ? term_observations(term) : same_run ? 0 : piece_runs(piece);
    }
}

bool model_split_lines(const Model *model, const SplitLine **lines, size_t *count, Error *error) {
    SplitLines found = {0};
    bool ok = model_under_lock(model, list_lines, &found, error);
    *lines = found.items;
    *count = found.count;
    return ok;
}

static void find_log_mass(Model *model, void *log_mass) {
    Meaning *meaning = traced_meaning(model);
    Prior prior = prior_find(meaning);
    *(double *)log_mass = prior_evidence_mass(meaning, &prior);
}

bool model_prior_log_mass(const Model *model, double *log_mass, Error *error) {
    *log_mass = 0;
    return model_is_outside(model) || model_under_lock(model, find_log_mass, log_mass, error);
}

static void find_latent(Model *model, void *result) {
    Meaning *meaning = traced_meaning(model);
    meaning_demand_split(meaning);
    const Stmt *block = model->program->blocks[BLOCK_PARAMETERS];
    const bool *by_symbol = meaning_latent(meaning);
    bool *latent = result;
    for (int i = 0; i < block->count; i++) {
        latent[i] = false;
        for (size_t s = 0; s < meaning->symbols.count; s++)
            latent[i] |= by_symbol[s] && meaning->symbols.items[s].variable == block->statements[i]->variable;
    }
}

bool model_latent(const Model *model, bool *latent, Error *error) {
    return model_under_lock(model, find_latent, latent, error);
}

static void hash_observed(Model *model, void *result) {
    Meaning *meaning = traced_meaning(model);
    uint64_t *hash = result, sum = 1;
    *hash = 0;
    for (size_t p = 0; p < meaning->pieces.count; p++) {
        const Piece *piece = &meaning->pieces.items[p];
        if (piece->side != SIDE_LIKELIHOOD)
            continue;
        const Value *variate = piece->is_term ? term_of(piece->core)->arguments : NULL;
        if (!variate || value_has_parts(*variate) || !value_is_plain(*variate))
            return;
        const Real *cells = value_cells(meaning->context, *variate);
        for (size_t i = 0; i < value_size(*variate); i++) {
            float rounded = (float)cells[i].number + 0.0F; /* two programs may compute them with other rounding */
            sum += hash_bytes(0, &rounded, sizeof rounded);
        }
    }
    *hash = sum;
}

bool model_observed_hash(const Model *model, uint64_t *hash, Error *error) {
    return model_under_lock(model, hash_observed, hash, error);
}
