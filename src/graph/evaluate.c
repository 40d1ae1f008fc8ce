#include "graph/evaluate.h"

static Real value_of(const Evaluation *evaluation, Real x) {
    return real_is_number(x) ? x : evaluation->values.items[real_node(x)->id];
}

static Real evaluate_node(Evaluation *evaluation, const Node *node) {
    Graph *graph = evaluation->graph;
    if (node->op == OP_INPUT)
        return evaluation->inputs[node->detail];
    if (node->op == OP_MARK)
        return value_of(evaluation, node->operands[0]);
    ArenaMark mark = arena_mark(graph->work);
    Real *operands = arena_take(graph->work, node->count, sizeof *operands);
    for (uint32_t i = 0; i < node->count; i++)
        operands[i] = value_of(evaluation, node->operands[i]);
    Real value = graph_rebuild(graph, node, operands);
    arena_release(graph->work, mark);
    return value;
}

Real evaluation_of(Evaluation *evaluation, Real x) {
    while (!real_is_number(x) && evaluation->values.count <= real_node(x)->id) {
        Real value = evaluate_node(evaluation, evaluation->graph->nodes.items[evaluation->values.count]);
        LIST_PUSH(evaluation->graph->arena, evaluation->values, value);
    }
    return value_of(evaluation, x);
}
