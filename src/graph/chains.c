/* Chains of scalar additions, read as weighted sums. */
#include <math.h>

#include "graph/optimise.h"
#include "graph/walk.h"

enum { ROOT_TERMS_MIN = 16, INNER_TERMS_MIN = 32 };

/* A chain is a linear node, its head, with the linear nodes that nothing outside the chain uses. */
typedef struct {
    uint32_t head;
    uint32_t lone_terms; /* of a head: terms that little else uses, and so might be rolled */
    bool claimed, shared, is_root;
    double weight;
    struct Chain *chain;
} Link;

typedef struct Chain {
    double constant;
    LIST(Real) terms;
    LIST(double) weights;
} Chain;

static bool is_linear(const Node *node) {
    return node->rows == 1 && (node->op == OP_ADD || node->op == OP_SUBTRACT || node->op == OP_NEGATE ||
                               (node->op == OP_MULTIPLY && isfinite(node->operands[0].number)));
}

static double weight_of(const Node *node, uint32_t operand) {
    if (node->op == OP_MULTIPLY)
        return operand ? node->operands[0].number : 0;
    return node->op == OP_NEGATE || (node->op == OP_SUBTRACT && operand) ? -1 : 1;
}

static Link *find_heads(Graph *graph, const Walk *walk, const Real *roots, size_t count) {
    Link *links = ARENA_NEW(graph->work, Link, walk->count);
    for (size_t i = 0; i < count; i++)
        if (!real_is_number(roots[i]))
            links[walk_place(walk, roots[i])].shared = links[walk_place(walk, roots[i])].is_root = true;
    for (uint32_t place = (uint32_t)walk->count; place-- > 0;) {
        const Node *node = walk->nodes[place];
        Link *link = &links[place];
        if (link->shared || !is_linear(node))
            link->head = place;
        for (uint32_t i = 0; i < node->count; i++) {
            if (real_is_number(node->operands[i]))
                continue;
            uint32_t at = walk_place(walk, node->operands[i]);
            Link *operand = &links[at];
            operand->shared |= !is_linear(node) || (operand->claimed && operand->head != link->head);
            operand->claimed = true;
            operand->head = link->head;
            if (is_linear(node) && !is_linear(walk->nodes[at]) && (links[link->head].is_root || walk->uses[at] <= 2))
                links[link->head].lone_terms++;
        }
    }
    return links;
}

/* Fills in the chains that heads have been given, with their terms last first. */
static void read_chains(Graph *graph, const Walk *walk, Link *links) {
    for (uint32_t place = (uint32_t)walk->count; place-- > 0;) {
        const Node *node = walk->nodes[place];
        uint32_t head = links[place].head;
        Chain *chain = links[head].chain;
        for (uint32_t i = node->count; chain && i-- > 0;) {
            Real x = node->operands[i];
            double weight = (place == head ? 1 : links[place].weight) * weight_of(node, i);
            if (real_is_number(x)) {
                chain->constant += node->op == OP_MULTIPLY ? 0 : weight * x.number;
            } else if (links[walk_place(walk, x)].head == head) {
                links[walk_place(walk, x)].weight += weight;
            } else {
                LIST_PUSH(graph->work, chain->terms, x);
                LIST_PUSH(graph->work, chain->weights, weight);
            }
        }
    }
}

static Real sum_as_column(Graph *graph, const Walk *walk, const Real *images, const Chain *chain) {
    size_t count = chain->terms.count;
    Real *terms = arena_take(graph->work, count, sizeof *terms);
    double *weights = arena_take(graph->work, count, sizeof *weights);
    for (size_t i = 0; i < count; i++) {
        terms[i] = walk_image(walk, images, chain->terms.items[count - 1 - i]);
        weights[i] = chain->weights.items[count - 1 - i];
    }
    Real weighted = graph_multiply(graph, graph_data(graph, weights, count), graph_pack(graph, terms, count));
    return graph_add(graph, real_number(chain->constant), graph_sum(graph, weighted));
}

void graph_flatten_sums(Graph *graph, Real *roots, size_t count) {
    ArenaMark mark = arena_mark(graph->work);
    Walk walk = graph_walk(graph, roots, count);
    Link *links = find_heads(graph, &walk, roots, count);
    for (size_t place = 0; place < walk.count; place++)
        if (links[place].lone_terms >= (links[place].is_root ? ROOT_TERMS_MIN : INNER_TERMS_MIN))
            links[place].chain = ARENA_NEW(graph->work, Chain, 1);
    read_chains(graph, &walk, links);
    Real *images = arena_take(graph->work, walk.count, sizeof *images);
    for (size_t place = 0; place < walk.count; place++) {
        if (links[place].chain)
            images[place] = sum_as_column(graph, &walk, images, links[place].chain);
        else if (!links[links[place].head].chain)
            images[place] = walk_rebuild(graph, &walk, images, walk.nodes[place]);
    }
    for (size_t i = 0; i < count; i++)
        roots[i] = walk_image(&walk, images, roots[i]);
    arena_release(graph->work, mark);
}

Real graph_split_constant(Graph *graph, Real x, double *constant) {
    *constant = isfinite(x.number) ? x.number : 0;
    if (real_is_number(x) || !is_linear(real_node(x)))
        return isfinite(x.number) ? real_number(0) : x;
    ArenaMark mark = arena_mark(graph->work);
    Walk walk = graph_walk(graph, &x, 1);
    Link *links = find_heads(graph, &walk, &x, 1);
    Chain chain = {0};
    links[walk.count - 1].chain = &chain;
    read_chains(graph, &walk, links);

    double *weights = ARENA_NEW(graph->work, double, walk.count);
    for (size_t i = 0; i < chain.terms.count; i++)
        weights[walk_place(&walk, chain.terms.items[i])] += chain.weights.items[i];
    *constant = isfinite(chain.constant) ? chain.constant : 0;
    Real rest = real_number(chain.constant - *constant);
    for (size_t place = 0; place < walk.count; place++)
        if (weights[place] != 0)
            rest =
                graph_add(graph, rest, graph_multiply(graph, real_number(weights[place]), real_of(walk.nodes[place])));
    arena_release(graph->work, mark);
    return rest;
}
