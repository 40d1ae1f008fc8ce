#include "model/marginal.h"

#include "model/meaning/meaning.h"

Model *model_marginal(const Model *model, const Dataset *data, const bool *estimated, Error *error) {
    ModelOptions options = model->options;
    options.estimated = estimated;
    options.print = NULL; /* transformed data have printed once already */
    Model *copy = model_create(model->program, data, &options, error);
    if (copy) {
        copy->settled = model->settled;
        copy->settled.capacity = copy->settled.count;
    }
    return copy;
}

const size_t *model_parameter_starts(const Model *model) {
    return model->parameter_starts;
}

static bool is_estimated(const Meaning *meaning, const Symbol *symbol) {
    const Stmt *block = meaning->model->program->blocks[BLOCK_PARAMETERS];
    for (int i = 0; i < block->count; i++)
        if (block->statements[i]->variable == symbol->variable)
            return meaning->model->options.estimated[i];
    return false;
}

/* By node, whether it is made from a parameter that is integrated out. Operands come before their users. */
static const bool *find_integrated(Meaning *meaning) {
    const Graph *graph = meaning->graph;
    bool *integrated = ARENA_NEW(meaning->arena, bool, graph->nodes.count);
    for (size_t id = 0; id < graph->nodes.count; id++) {
        const Node *node = graph->nodes.items[id];
        const Symbol *symbol = cell_symbol(meaning, (Cell){real_of(node), 0});
        integrated[id] = symbol && symbol_is_parameter(symbol) && !is_estimated(meaning, symbol);
        for (uint32_t i = 0; i < node->count; i++)
            integrated[id] |= !real_is_number(node->operands[i]) && integrated[real_node(node->operands[i])->id];
    }
    return integrated;
}

static void check_order(const Meaning *meaning, const Piece *piece) {
    const Term *term = term_of(piece->core);
    if (!term || term->kind != TERM_DENSITY || value_has_parts(term->arguments[0]) || !value_size(term->arguments[0]))
        return;
    const Symbol *variate = cell_symbol(meaning, value_cell(term->arguments[0], 0));
    if (variate && is_estimated(meaning, variate))
        meaning_fail(meaning, piece->span, "name the parameters at the top of the hierarchy, or those as well",
                     "%s is to be estimated, but its prior depends on a parameter that is to be integrated out",
                     variate->variable->name);
}

Real meaning_marginal_sum(Meaning *meaning) {
    const bool *integrated = find_integrated(meaning);
    Real total = meaning_sum(meaning, SIDE_LIKELIHOOD);
    for (size_t i = 0; i < meaning->pieces.count; i++) {
        const Piece *piece = &meaning->pieces.items[i];
        if (piece->side != SIDE_PRIOR || real_is_number(piece->value) || !integrated[real_node(piece->value)->id])
            continue;
        check_order(meaning, piece);
        total = graph_add(meaning->graph, total, piece->value);
    }
    return total;
}
