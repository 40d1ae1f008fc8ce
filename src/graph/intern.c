#include "graph/intern.h"

#include "base/hash.h"

enum { NODES_MAX = 50 * 1000 * 1000 };

struct GraphEntry {
    uint32_t hash;
    uint32_t id; /* plus one; 0 is an empty entry */
};

uint32_t graph_checked_rows(Graph *graph, size_t rows) {
    if (rows > INT32_MAX)
        trap_raise(graph->arena->trap, "error: the model needs an array of %zu values; the limit is %d", rows,
                   INT32_MAX);
    return (uint32_t)rows;
}

Real graph_append(Graph *graph, Node head, const Real *operands) {
    if (graph->nodes.count >= NODES_MAX)
        trap_raise(graph->arena->trap,
                   "error: the model does more than %d separate operations on parameters\n"
                   "hint: write its largest loops as operations on whole vectors",
                   NODES_MAX);
    Node *node = arena_take(graph->arena, 1, sizeof(Node) + head.count * sizeof(Real));
    *node = head;
    node->id = (uint32_t)graph->nodes.count;
    for (uint32_t i = 0; i < head.count; i++)
        node->operands[i] = operands[i];
    node->first_users[0] = node->first_users[1] = 0;
    const Node **before = graph->nodes.items;
    LIST_PUSH(graph->arena, graph->nodes, node);
    if (before != graph->nodes.items)
        arena_forget((void *)before, node->id * sizeof(const Node *));
    return real_of(node);
}

static void grow_table(Graph *graph) {
    size_t size = graph->table_size ? 4 * graph->table_size : 256;
    struct GraphEntry *table = ARENA_NEW(graph->arena, struct GraphEntry, size);
    for (size_t i = 0; i < graph->table_size; i++) {
        if (!graph->table[i].id)
            continue;
        size_t at = graph->table[i].hash;
        while (table[at & (size - 1)].id)
            at++;
        table[at & (size - 1)] = graph->table[i];
    }
    arena_forget(graph->table, graph->table_size * sizeof *table);
    graph->table = table;
    graph->table_size = size;
}

/* For a payload compared by content, the head's rows (data) or detail (blocks) settle its size. */
static bool matches(const Node *node, const Node *head, const Real *operands, size_t payload_size) {
    if (node->op != head->op || node->rows != head->rows || node->count != head->count || node->detail != head->detail)
        return false;
    for (uint32_t i = 0; i < head->count; i++)
        if (!real_same(node->operands[i], operands[i]))
            return false;
    if (head->op == OP_PACK) /* its payload follows from its operands */
        return true;
    return payload_size ? memcmp(node->payload, head->payload, payload_size) == 0 : node->payload == head->payload;
}

/* A large table misses the cache at every look. But most nodes are among the first users of their newest operand, which
 * was made a moment ago and so lists them cheaply. Only its later users go into the table. */
Real graph_intern_elementwise(Graph *graph, Node head, const Real *operands) {
    Node *newest = NULL;
    for (uint32_t i = 0; i < head.count; i++)
        if (!real_is_number(operands[i]) && (!newest || real_node(operands[i])->id > newest->id))
            newest = (Node *)real_node(operands[i]);
    for (int k = 0; newest && k < 2; k++) {
        if (!newest->first_users[k]) {
            Real made = graph_append(graph, head, operands);
            newest->first_users[k] = real_node(made)->id;
            return made;
        }
        if (matches(graph->nodes.items[newest->first_users[k]], &head, operands, 0))
            return real_of(graph->nodes.items[newest->first_users[k]]);
    }
    return graph_intern(graph, head, operands, 0);
}

void graph_prepare_to_intern(Graph *graph) {
    if (2 * graph->table_used >= graph->table_size)
        grow_table(graph);
}

static inline Real intern(Graph *graph, Node head, const Real *operands, size_t payload_size, bool copies) {
    uint64_t wide = (uint64_t)head.rows << 32 | (uint64_t)head.detail << 8 | head.op;
    for (uint32_t i = 0; i < head.count; i++)
        wide = hash_mix(wide, operands[i].bits);
    wide = payload_size ? hash_bytes(wide, head.payload, payload_size) : hash_mix(wide, (uintptr_t)head.payload);

    uint32_t hash = (uint32_t)wide;
    for (size_t at = hash;; at++) {
        struct GraphEntry *entry = &graph->table[at & (graph->table_size - 1)];
        if (!entry->id) {
            if (payload_size && copies)
                head.payload = arena_copy(graph->arena, head.payload, payload_size, 1);
            Real made = graph_append(graph, head, operands);
            *entry = (struct GraphEntry){hash, real_node(made)->id + 1};
            graph->table_used++;
            return made;
        }
        if (entry->hash == hash && matches(graph->nodes.items[entry->id - 1], &head, operands, payload_size))
            return real_of(graph->nodes.items[entry->id - 1]);
    }
}

Real graph_intern(Graph *graph, Node head, const Real *operands, size_t payload_size) {
    graph_prepare_to_intern(graph);
    return intern(graph, head, operands, payload_size, true);
}

Real graph_intern_in_place(Graph *graph, Node head) {
    return intern(graph, head, NULL, head.rows * sizeof(double), false);
}
