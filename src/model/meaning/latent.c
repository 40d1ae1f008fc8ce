/* Telling latent effects from the parameters that a likelihood identifies. */
#include "graph/walk.h"
#include "model/meaning/prior.h"

enum { NO_SYMBOL = -1, SEVERAL = -2 };

static bool is_standard_normal(const Term *term) {
    return strcmp(term->family, "std_normal") == 0 ||
           (strcmp(term->family, "normal") == 0 && term->arguments[1].kind == VALUE_SCALAR &&
            real_is(term->arguments[1].real, 0) && term->arguments[2].kind == VALUE_SCALAR &&
            real_is(term->arguments[2].real, 1));
}

static int joined(int a, int b) {
    return a == NO_SYMBOL || a == b ? b : b == NO_SYMBOL ? a : SEVERAL;
}

typedef LIST(Real) Roots;

static void add_roots(Meaning *meaning, Roots *roots, Value x) {
    for (int i = 0; value_has_parts(x) && i < x.parts->count; i++)
        add_roots(meaning, roots, x.parts->items[i]);
    if ((x.kind == VALUE_SCALAR || x.kind == VALUE_TENSOR) && !value_is_plain(x))
        LIST_PUSH(meaning->arena, *roots, value_column(meaning->context, x));
}

/* Standard normal vectors that another parameter scales on their way into a density are non-centred effects. */
static void find_scaled(Meaning *meaning, const bool *standard, bool *latent) {
    Roots roots = {0};
    for (size_t id = 0, count = meaning->graph->nodes.count; id < count; id++) {
        const Term *term = term_of(real_of(meaning->graph->nodes.items[id]));
        for (int i = 0; term && term->kind == TERM_DENSITY && i < term->count; i++)
            add_roots(meaning, &roots, term->arguments[i]);
    }
    ArenaMark mark = arena_mark(meaning->graph->work);
    Walk walk = graph_walk(meaning->graph, roots.items, roots.count);
    int *sole = ARENA_NEW(meaning->graph->work, int, walk.count); /* the one symbol that a node is made from */
    for (size_t n = 0; n < walk.count; n++) {
        const Node *node = walk.nodes[n];
        const Symbol *symbol = cell_symbol(meaning, (Cell){real_of(node), 0});
        sole[n] = symbol ? (int)(symbol - meaning->symbols.items) : NO_SYMBOL;
        for (uint32_t i = 0; i < node->count; i++)
            if (!real_is_number(node->operands[i]))
                sole[n] = joined(sole[n], sole[walk_place(&walk, node->operands[i])]);
        bool scales = sole[n] == SEVERAL && (node->op == OP_MULTIPLY || node->op == OP_DIVIDE || node->op == OP_BLOCK);
        for (uint32_t i = 0; scales && i < node->count; i++) {
            int own = real_is_number(node->operands[i]) ? NO_SYMBOL : sole[walk_place(&walk, node->operands[i])];
            if (own >= 0 && standard[own])
                latent[own] = true;
        }
    }
    arena_release(meaning->graph->work, mark);
}

/* A prior that only borrows a parameter of the likelihood, as in mu ~ normal(0, sigma), leaves its variate identified.
 */
static bool depends_on_hidden(Meaning *meaning, const Roots *given, size_t own, const bool *in_likelihood) {
    const bool *used = symbols_in(meaning, given->items, given->count);
    for (size_t s = 0; s < meaning->symbols.count; s++)
        if (used[s] && (s == own || !in_likelihood[s]))
            return true;
    return false;
}

bool *meaning_latent(Meaning *meaning) {
    size_t count = meaning->symbols.count;
    bool *latent = ARENA_NEW(meaning->arena, bool, count), *standard = ARENA_NEW(meaning->arena, bool, count);
    Roots *given = ARENA_NEW(meaning->arena, Roots, count);
    for (size_t p = 0; p < meaning->pieces.count; p++) {
        const Piece *piece = &meaning->pieces.items[p];
        const Term *term = term_of(piece->core);
        if (piece->side != SIDE_PRIOR || !term || term->kind != TERM_DENSITY || value_has_parts(term->arguments[0]))
            continue;
        const Symbol *last = NULL;
        for (size_t i = 0; i < value_size(term->arguments[0]); i++) {
            const Symbol *symbol = cell_symbol(meaning, value_cell(term->arguments[0], i));
            if (!symbol || symbol == last)
                continue;
            last = symbol;
            size_t s = (size_t)(symbol - meaning->symbols.items);
            for (int k = 1; k < term->count; k++)
                add_roots(meaning, &given[s], term->arguments[k]);
            standard[s] |= symbol->count > 1 && !symbol->lower.kind && !term->function && is_standard_normal(term);
        }
    }
    Real likelihood = meaning_sum(meaning, SIDE_LIKELIHOOD);
    const bool *in_likelihood = symbols_in(meaning, &likelihood, 1);
    for (size_t s = 0; s < count; s++)
        latent[s] = depends_on_hidden(meaning, &given[s], s, in_likelihood);
    find_scaled(meaning, standard, latent);
    return latent;
}
