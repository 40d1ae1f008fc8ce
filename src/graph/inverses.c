/* Functions that undo one another. */
#include "graph/optimise.h"
#include "graph/walk.h"

/* log(p) or log(1 - p) of a logistic p, from its logit. */
static Real log_logistic(Graph *graph, const Node *p, bool complement) {
    Real x = complement ? p->operands[0] : graph_unary(graph, OP_NEGATE, p->operands[0]);
    return graph_unary(graph, OP_NEGATE, graph_unary(graph, OP_LOG1P_EXP, x));
}

static Real simplify_log(Graph *graph, Real x) {
    const Node *node = real_is_number(x) ? NULL : real_node(x);
    switch (node ? node->op : OP_DATA) {
    case OP_EXP: return node->operands[0];
    case OP_SQRT: return graph_multiply(graph, real_number(0.5), simplify_log(graph, node->operands[0]));
    case OP_INV_LOGIT: return log_logistic(graph, node, false);
    case OP_SUBTRACT:
        if (real_is(node->operands[0], 1) && real_as(node->operands[1], OP_INV_LOGIT))
            return log_logistic(graph, real_node(node->operands[1]), true);
        break;
    case OP_GATHER:
        if (real_as(node->operands[0], OP_EXP))
            return graph_gather(graph, real_node(node->operands[0])->operands[0], node->operands[1]);
        break;
    default: break;
    }
    return graph_unary(graph, OP_LOG, x);
}

static bool is_square_of_root(const Node *node) {
    return node->op == OP_SQUARE && real_as(node->operands[0], OP_SQRT);
}

static Real cancel(Graph *graph, void *closure, const Node *node, const Real *x) {
    const bool *is_real = closure;
    const Node *negated = node->op == OP_LOG1P ? real_as(x[0], OP_NEGATE) : NULL;
    if (node->op == OP_LOG)
        return simplify_log(graph, x[0]);
    if (negated && real_as(negated->operands[0], OP_INV_LOGIT))
        return log_logistic(graph, real_node(negated->operands[0]), true);
    /* The root of a negative number must still spoil the density. */
    if (is_square_of_root(node) && real_as(x[0], OP_SQRT) && is_real[real_node(node->operands[0])->id])
        return real_node(x[0])->operands[0];
    return graph_rebuild(graph, node, x);
}

void graph_cancel_inverses(Graph *graph, Real *roots, size_t count) {
    ArenaMark mark = arena_mark(graph->work);
    Walk walk = graph_walk(graph, roots, count);
    LIST(Real) squared = {0};
    for (size_t place = 0; place < walk.count; place++)
        if (is_square_of_root(walk.nodes[place]))
            LIST_PUSH(graph->work, squared, walk.nodes[place]->operands[0]);
    const Range *ranges = graph_ranges(graph, squared.items, squared.count);
    bool *is_real = ARENA_NEW(graph->work, bool, graph->nodes.count);
    for (size_t i = 0; i < squared.count; i++)
        is_real[real_node(squared.items[i])->id] = ranges[i].low >= 0;
    walk_rewrite(graph, &walk, roots, count, cancel, is_real);
    arena_release(graph->work, mark);
}
