/* Builders of the nodes that make columns, and that move values between columns. */
#include <math.h>
#include <stdlib.h>

#include "base/hash.h"
#include "graph/intern.h"

Real graph_input(Graph *graph, int which, size_t rows) {
    Node head = {.op = OP_INPUT, .detail = (uint16_t)which, .rows = graph_checked_rows(graph, rows)};
    return graph_intern(graph, head, NULL, 0);
}

Real graph_fill(Graph *graph, Real x, size_t rows) {
    if (real_rows(x) == rows)
        return x;
    bool boolean = real_is_number(x) ? x.number == 0 || x.number == 1 : real_node(x)->flags & NODE_BOOLEAN;
    Node head = {.op = OP_FILL, .flags = boolean, .rows = graph_checked_rows(graph, rows), .count = 1};
    return graph_intern(graph, head, &x, 0);
}

/* False if the values are all the same. */
static bool describe_data(Graph *graph, const double *values, size_t rows, Node *head) {
    bool same = true, boolean = true, range = true;
    for (size_t i = 0; i < rows && (same || boolean || range); i++) {
        same = same && real_same(real_number(values[i]), real_number(values[0]));
        boolean = boolean && (values[i] == 0 || values[i] == 1);
        range = range && values[i] == values[0] + (double)i;
    }
    *head = (Node){.op = OP_DATA, .rows = graph_checked_rows(graph, rows), .payload = values};
    head->flags = (boolean ? NODE_BOOLEAN : 0) | (range ? NODE_RANGE : 0);
    return !same;
}

Real graph_data(Graph *graph, const double *values, size_t rows) {
    Node head;
    return describe_data(graph, values, rows, &head) ? graph_intern(graph, head, NULL, rows * sizeof *values)
                                                     : graph_fill(graph, real_number(values[0]), rows);
}

Real graph_lasting_data(Graph *graph, const double *values, size_t rows) {
    graph_prepare_to_intern(graph);
    Node head;
    return describe_data(graph, values, rows, &head) ? graph_intern_in_place(graph, head)
                                                     : graph_fill(graph, real_number(values[0]), rows);
}

Draft graph_start_data(Graph *graph, size_t rows) {
    graph_prepare_to_intern(graph);
    ArenaMark mark = arena_mark(graph->arena);
    return (Draft){mark, arena_take(graph->arena, graph_checked_rows(graph, rows), sizeof(double)), rows};
}

Real graph_finish_data(Graph *graph, Draft draft) {
    Node head;
    bool varies = describe_data(graph, draft.values, draft.rows, &head);
    Real data = varies ? graph_intern_in_place(graph, head) : real_number(draft.values[0]);
    if (!varies || real_node(data)->payload != draft.values)
        arena_release(graph->arena, draft.mark);
    return graph_fill(graph, data, draft.rows);
}

static Draft start_zeros(Graph *graph, size_t rows) {
    Draft draft = graph_start_data(graph, rows);
    memset(draft.values, 0, rows * sizeof(double));
    return draft;
}

Real graph_range(Graph *graph, size_t first, size_t rows) {
    if (rows == 1)
        return real_number((double)first);
    Draft draft = graph_start_data(graph, rows);
    for (size_t i = 0; i < rows; i++)
        draft.values[i] = (double)(first + i);
    return graph_finish_data(graph, draft);
}

bool constant_is_finite(Real x) {
    for (size_t i = 0; real_is_constant(x) && i < real_rows(x); i++)
        if (!isfinite(constant_at(x, i)))
            return false;
    return real_is_constant(x);
}

bool index_is_range(Real index) {
    return real_is_number(index) || (real_node(index)->flags & NODE_RANGE);
}

/* Clamped, since substituting a value for a traced index can make a constant one that was never checked. */
static size_t index_at(Real index, size_t row, size_t limit) {
    double position = constant_at(index, row);
    return position >= (double)limit ? limit - 1 : position > 0 ? (size_t)position : 0;
}

/* A pack's payload holds where each operand starts, and then its rows. */
uint32_t pack_piece_holding(const Node *pack, size_t row) {
    const uint32_t *starts = pack->payload;
    uint32_t low = 0, high = pack->count;
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        *(starts[middle] <= row ? &low : &high) = middle;
    }
    return low;
}

static Real gather_constant_index(Graph *graph, const Node *source, Real index) {
    size_t rows = real_rows(index), lowest = SIZE_MAX, highest = 0;
    if (source->op == OP_DATA) {
        Draft draft = graph_start_data(graph, rows);
        for (size_t i = 0; i < rows; i++)
            draft.values[i] = constant_at(real_of(source), index_at(index, i, source->rows));
        return graph_finish_data(graph, draft);
    }
    if (source->op == OP_GATHER && real_is_constant(source->operands[1]))
        return graph_gather(graph, source->operands[0], graph_gather(graph, source->operands[1], index));

    bool in_range = true;
    for (size_t i = 0; i < rows; i++) {
        size_t row = index_at(index, i, source->rows);
        in_range = in_range && (double)row == constant_at(index, i);
        lowest = row < lowest ? row : lowest;
        highest = row > highest ? row : highest;
    }
    if (!in_range) {
        index = graph_binary(graph, OP_MAX, real_number((double)lowest), index);
        index = graph_binary(graph, OP_MIN, real_number((double)highest), index);
    }
    if (rows == source->rows && index_is_range(index))
        return real_of(source);
    if (source->op == OP_PACK) {
        const uint32_t *starts = source->payload;
        uint32_t piece = pack_piece_holding(source, lowest);
        if (highest < starts[piece + 1])
            return graph_gather(graph, source->operands[piece],
                                graph_subtract(graph, index, real_number(starts[piece])));
    }
    Node head = {.op = OP_GATHER, .flags = source->flags & NODE_BOOLEAN, .rows = (uint32_t)rows, .count = 2};
    return graph_intern(graph, head, (Real[]){real_of(source), index}, 0);
}

Real graph_gather(Graph *graph, Real source, Real index) {
    size_t rows = real_rows(index);
    if (real_as(source, OP_FILL))
        source = real_node(source)->operands[0];
    if (real_rows(source) == 1)
        return graph_fill(graph, source, rows);
    if (real_as(index, OP_FILL))
        return graph_fill(graph, graph_gather(graph, source, real_node(index)->operands[0]), rows);
    if (real_is_number(index) && real_as(source, OP_DATA))
        return real_number(constant_at(source, index_at(index, 0, real_rows(source))));
    if (real_is_constant(index))
        return gather_constant_index(graph, real_node(source), index);
    return graph_intern(graph, (Node){.op = OP_GATHER, .rows = (uint32_t)rows, .count = 2}, (Real[]){source, index}, 0);
}

Real graph_element(Graph *graph, Real source, size_t row) {
    return graph_gather(graph, source, real_number((double)row));
}

Real graph_slice(Graph *graph, Real source, size_t first, size_t rows) {
    return rows == real_rows(source) ? source : graph_gather(graph, source, graph_range(graph, first, rows));
}

static Real join_constants(Graph *graph, const Real *pieces, size_t count) {
    size_t rows = 0;
    for (size_t i = 0; i < count; i++)
        rows += real_rows(pieces[i]);
    Draft draft = graph_start_data(graph, rows);
    double *next = draft.values;
    for (size_t i = 0; i < count; i++)
        for (size_t row = 0; row < real_rows(pieces[i]); row++)
            *next++ = constant_at(pieces[i], row);
    return graph_finish_data(graph, draft);
}

Real graph_pack(Graph *graph, const Real *pieces, size_t count) {
    if (count == 1)
        return pieces[0];
    ArenaMark mark = arena_mark(graph->work);
    Real *kept = arena_take(graph->work, count, sizeof *kept);
    uint32_t *starts = ARENA_NEW(graph->work, uint32_t, count + 1), n = 0;
    for (size_t i = 0, run; i < count; i += run, n++) {
        for (run = 1; real_is_constant(pieces[i]) && i + run < count && real_is_constant(pieces[i + run]);)
            run++;
        kept[n] = run > 1 ? join_constants(graph, pieces + i, run) : pieces[i];
        starts[n + 1] = graph_checked_rows(graph, starts[n] + real_rows(kept[n]));
    }
    Node head = {.op = OP_PACK, .rows = starts[n], .count = n, .payload = starts};
    Real result = n == 1 ? kept[0] : graph_intern(graph, head, kept, (n + 1) * sizeof *starts);
    arena_release(graph->work, mark);
    return result;
}

/* Gathering from a column pays when it gives at least this many of the scalars. */
enum { GATHER_MIN = 4 };

static const Node *as_element(Real x) {
    const Node *gather = real_as(x, OP_GATHER);
    return gather && real_is_number(gather->operands[1]) ? gather : NULL;
}

/* Packs distinct scalars, with those of one column side by side; `places` gets where each one went. */
static Real pack_by_source(Graph *graph, const Real *scalars, uint32_t count, double *places) {
    typedef struct {
        uint32_t members, start, placed;
    } Source;
    Numbering numbering = {.arena = graph->work};
    Source *sources = ARENA_NEW(graph->work, Source, count);
    uint32_t *source_of = ARENA_NEW(graph->work, uint32_t, count), next = 0, piece_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const Node *element = as_element(scalars[i]);
        source_of[i] = numbering_of(&numbering, (element ? element->operands[0] : scalars[i]).bits);
        sources[source_of[i]].members++;
    }
    double *rows = ARENA_NEW(graph->work, double, count);
    uint32_t *firsts = ARENA_NEW(graph->work, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        Source *source = &sources[source_of[i]];
        if (source->members < GATHER_MIN || !source->placed) {
            firsts[piece_count++] = i;
            source->start = next;
            source->placed = 0;
            next += source->members < GATHER_MIN ? 1 : source->members;
        }
        uint32_t place = source->start + source->placed++;
        places[i] = place;
        rows[place] = as_element(scalars[i]) ? as_element(scalars[i])->operands[1].number : 0;
    }
    Real *pieces = ARENA_NEW(graph->work, Real, piece_count);
    for (uint32_t p = 0; p < piece_count; p++) {
        const Source *source = &sources[source_of[firsts[p]]];
        pieces[p] = scalars[firsts[p]];
        if (source->members >= GATHER_MIN)
            pieces[p] = graph_gather(graph, real_node(pieces[p])->operands[0],
                                     graph_data(graph, rows + source->start, source->members));
    }
    return graph_pack(graph, pieces, piece_count);
}

Real graph_collect(Graph *graph, const Real *scalars, size_t count) {
    size_t numbers = 0;
    while (numbers < count && real_is_number(scalars[numbers]))
        numbers++;
    if (numbers == count)
        return graph_data(graph, &scalars->number, count);

    ArenaMark mark = arena_mark(graph->work);
    Numbering numbering = {.arena = graph->work};
    Real *distinct = arena_take(graph->work, count, sizeof *distinct);
    double *index = arena_take(graph->work, count, sizeof *index);
    for (size_t i = 0; i < count; i++) {
        uint32_t number = numbering_of(&numbering, scalars[i].bits);
        distinct[number] = scalars[i];
        index[i] = number;
    }
    double *places = ARENA_NEW(graph->work, double, numbering.count);
    Real packed = pack_by_source(graph, distinct, numbering.count, places);
    for (size_t i = 0; i < count; i++)
        index[i] = places[(size_t)index[i]];
    Real result = graph_gather(graph, packed, graph_data(graph, index, count));
    arena_release(graph->work, mark);
    return result;
}

static int by_first_index(const void *a, const void *b) {
    double first = constant_at(((const Real *)a)[1], 0), second = constant_at(((const Real *)b)[1], 0);
    return (first > second) - (first < second);
}

/* Runs that do not overlap need no adding: they are a pack, with zeros between them. */
static bool scatter_as_pack(Graph *graph, size_t rows, const Real *pairs, size_t count, Real *result) {
    for (size_t i = 0; i < count; i++)
        if (!index_is_range(pairs[2 * i + 1]))
            return false;
    ArenaMark mark = arena_mark(graph->work);
    Real *sorted = arena_copy(graph->work, pairs, count, 2 * sizeof *pairs);
    qsort(sorted, count, 2 * sizeof *sorted, by_first_index);
    Real *pieces = ARENA_NEW(graph->work, Real, 2 * count + 1);
    size_t piece_count = 0, end = 0;
    bool apart = true;
    for (size_t i = 0; i <= count && apart; i++) {
        size_t start = i < count ? (size_t)constant_at(sorted[2 * i + 1], 0) : rows;
        apart = start >= end;
        if (start > end)
            pieces[piece_count++] = graph_fill(graph, real_number(0), start - end);
        if (i < count) {
            pieces[piece_count++] = sorted[2 * i];
            end = start + real_rows(sorted[2 * i]);
        }
    }
    if (apart)
        *result = graph_pack(graph, pieces, piece_count);
    arena_release(graph->work, mark);
    return apart;
}

Real graph_scatter(Graph *graph, size_t rows, const Real *values_and_indices, size_t pairs) {
    const Real *x = values_and_indices;
    Real result = real_number(0);
    if (rows == 1) {
        for (size_t i = 0; i < pairs; i++)
            result = graph_add(graph, result, graph_sum(graph, x[2 * i]));
        return result;
    }
    bool constant = true;
    for (size_t i = 0; i < 2 * pairs; i++)
        constant = constant && real_is_constant(x[i]);
    if (constant) {
        Draft draft = start_zeros(graph, rows);
        for (size_t i = 0; i < pairs; i++)
            for (size_t row = 0; row < real_rows(x[2 * i + 1]); row++)
                draft.values[index_at(x[2 * i + 1], row, rows)] += constant_at(x[2 * i], row);
        return graph_finish_data(graph, draft);
    }
    if (scatter_as_pack(graph, rows, x, pairs, &result))
        return result;
    return graph_intern(graph, (Node){.op = OP_SCATTER, .rows = (uint32_t)rows, .count = 2 * (uint32_t)pairs}, x, 0);
}

Real graph_sum(Graph *graph, Real x) {
    size_t rows = real_rows(x);
    if (rows == 1)
        return x;
    if (real_as(x, OP_FILL))
        return graph_multiply(graph, real_number((double)rows), real_node(x)->operands[0]);
    if (!real_as(x, OP_DATA))
        return graph_intern(graph, (Node){.op = OP_SUM, .rows = 1, .count = 1}, &x, 0);
    double total = 0;
    for (size_t i = 0; i < rows; i++)
        total += constant_at(x, i);
    return real_number(total);
}

static Real matrix_product(Graph *graph, Op op, Real matrix, Real x) {
    size_t inner = real_rows(x), rows = real_rows(matrix) / inner;
    if (inner == 1)
        return graph_multiply(graph, matrix, x);
    if (rows == 1 || real_as(matrix, OP_FILL)) {
        Real factor = rows == 1 ? matrix : real_node(matrix)->operands[0];
        return graph_fill(graph, graph_sum(graph, graph_multiply(graph, factor, x)), rows);
    }
    if (!real_is_constant(x))
        return graph_intern(graph, (Node){.op = op, .rows = (uint32_t)rows, .count = 2}, (Real[]){matrix, x}, 0);
    const double *entry = real_node(matrix)->payload;
    Draft draft = start_zeros(graph, rows);
    size_t height = op == OP_MATVEC ? rows : inner, width = op == OP_MATVEC ? inner : rows;
    for (size_t i = 0; i < height; i++)
        for (size_t j = 0; j < width; j++)
            draft.values[op == OP_MATVEC ? i : j] += *entry++ * constant_at(x, op == OP_MATVEC ? j : i);
    return graph_finish_data(graph, draft);
}

Real graph_matvec(Graph *graph, Real matrix, Real vector) {
    return matrix_product(graph, OP_MATVEC, matrix, vector);
}

Real graph_vecmat(Graph *graph, Real matrix, Real column) {
    return matrix_product(graph, OP_VECMAT, matrix, column);
}

Real graph_block(Graph *graph, const Block *block, size_t size, size_t rows, const Real *operands, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (real_is_constant(operands[i]))
            continue;
        Node head = {.op = OP_BLOCK, .detail = (uint16_t)size, .count = (uint32_t)count, .payload = block};
        head.rows = graph_checked_rows(graph, rows);
        return graph_intern(graph, head, operands, size);
    }
    ArenaMark mark = arena_mark(graph->work);
    double *result = ARENA_NEW(graph->work, double, rows);
    const double **numbers = ARENA_NEW(graph->work, const double *, count);
    for (size_t i = 0; i < count; i++) {
        double *values = ARENA_NEW(graph->work, double, real_rows(operands[i]));
        for (size_t row = 0; row < real_rows(operands[i]); row++)
            values[row] = constant_at(operands[i], row);
        numbers[i] = values;
    }
    void *workspace = block->prepare ? block->prepare(block, 1, graph->work) : NULL;
    block->run(block, numbers, result, 1, workspace);
    if (block->release)
        block->release(workspace);
    Real data = graph_data(graph, result, rows);
    arena_release(graph->work, mark);
    return data;
}

Real graph_mark(Graph *graph, Real x, const void *meaning) {
    graph->has_marks = true;
    return graph_append(graph, (Node){.op = OP_MARK, .rows = (uint32_t)real_rows(x), .count = 1, .payload = meaning},
                        &x);
}

/* Scalars that have become elements of a column are gathered from it, a run at a time. */
static Real repack(Graph *graph, const Real *operands, size_t count) {
    ArenaMark mark = arena_mark(graph->work);
    Real *pieces = arena_take(graph->work, count, sizeof *pieces);
    size_t piece_count = 0;
    for (size_t i = 0, run; i < count; i += run) {
        for (run = 1; real_rows(operands[i]) == 1 && i + run < count && real_rows(operands[i + run]) == 1;)
            run++;
        pieces[piece_count++] = run > 1 ? graph_collect(graph, operands + i, run) : operands[i];
    }
    Real result = graph_pack(graph, pieces, piece_count);
    arena_release(graph->work, mark);
    return result;
}

Real graph_rebuild(Graph *graph, const Node *node, const Real *operands) {
    uint32_t same = 0;
    while (same < node->count && real_same(node->operands[same], operands[same]))
        same++;
    if (same == node->count)
        return real_of(node);
    switch (node->op) {
    case OP_PRIMITIVE: return graph_primitive(graph, node->payload, node->detail, operands);
    case OP_FILL: return graph_fill(graph, operands[0], node->rows);
    case OP_GATHER: return graph_gather(graph, operands[0], operands[1]);
    case OP_PACK: return repack(graph, operands, node->count);
    case OP_SUM: return graph_sum(graph, operands[0]);
    case OP_SCATTER: return graph_scatter(graph, node->rows, operands, node->count / 2);
    case OP_MATVEC:
    case OP_VECMAT: return matrix_product(graph, node->op, operands[0], operands[1]);
    case OP_BLOCK: return graph_block(graph, node->payload, node->detail, node->rows, operands, node->count);
    case OP_MARK: return graph_mark(graph, operands[0], node->payload);
    default: return graph_apply(graph, node->op, operands);
    }
}
