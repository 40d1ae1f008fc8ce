/* Reading and writing through indices. An index may be a traced int; a range's ends may not. */
#include <math.h>

#include "trace/tracer.h"

/* The picks applied to a shape, with one axis per dimension. */
typedef struct {
    Shape result;
    size_t count;
    int rank;
    bool traced;
    struct Axis {
        int size, count;
        size_t stride;
        int first;        /* from 0, when there is no list */
        const Real *list; /* from 1 */
    } axes[RANK_MAX];
    int order[RANK_MAX]; /* the axes, slowest first, as the result stores them */
} Selection;

typedef struct {
    const Expr *expr;
    const char *text;
} Name;

Pick evaluate_pick(Tracer *tracer, const Index *index) {
    if (!index->at) {
        Pick range = {.kind = PICK_RANGE, .open_ended = !index->to};
        range.from = index->from ? evaluate_int(tracer, index->from) : 1;
        range.to = index->to ? evaluate_int(tracer, index->to) : 0;
        return range;
    }
    Value at = evaluate(tracer, index->at);
    if (at.kind == VALUE_SCALAR)
        return (Pick){.kind = PICK_ONE, .at = at.real};
    return (Pick){.kind = PICK_LIST, .list = value_cells(&tracer->context, at), .count = (int)at.tensor->count};
}

static const char *name_text(Tracer *tracer, Name name) {
    return name.expr ? span_text(tracer, name.expr->span) : name.text;
}

static _Noreturn void out_of_range(Tracer *tracer, Name name, const Shape *shape, int axis, Real index, int entry) {
    Arena *scratch = tracer->context.scratch;
    const char *which = shape_rank(shape) > 1 ? arena_format(scratch, " in position %d", axis + 1) : "";
    const char *where = entry ? arena_format(scratch, " (element %d of the indices)", entry) : "";
    const char *unset = real_is(index, INT32_MIN) ? "; the index was never given a value" : "";
    context_fail(&tracer->context, "index %s%s%s is out of range for %s, which is %s%s",
                 value_text(tracer, value_int(index)), where, which, name_text(tracer, name),
                 shape_text(&tracer->context, shape), unset);
}

static bool index_in_range(Tracer *tracer, Real index, int size) {
    if (real_is_number(index))
        return index.number >= 1 && index.number <= size;
    size_t row = 0;
    while (real_is_constant(index) && row < real_rows(index) && constant_at(index, row) >= 1 &&
           constant_at(index, row) <= size)
        row++;
    if (row == real_rows(index))
        return true;
    Graph *graph = tracer->context.graph;
    Real above = graph_binary(graph, OP_LESS_EQUAL, ONE, index);
    Real below = graph_binary(graph, OP_LESS_EQUAL, index, real_number(size));
    return size > 0 && tracer->context.holds(&tracer->context, graph_and(graph, above, below));
}

static void select_axis(Tracer *tracer, Selection *selection, const Shape *shape, int d, const Pick *pick, Name name) {
    struct Axis *axis = &selection->axes[d];
    if (pick->kind == PICK_RANGE) {
        int to = pick->open_ended ? axis->size : pick->to;
        axis->count = 0;
        if (to < pick->from)
            return;
        if (pick->from < 1 || to > axis->size)
            out_of_range(tracer, name, shape, d, real_number(pick->from < 1 ? pick->from : to), 0);
        axis->first = pick->from - 1;
        axis->count = to - axis->first;
        return;
    }
    axis->list = pick->kind == PICK_ONE ? &pick->at : pick->list;
    axis->count = pick->kind == PICK_ONE ? 1 : pick->count;
    for (int i = 0; i < axis->count; i++) {
        if (!index_in_range(tracer, axis->list[i], axis->size))
            out_of_range(tracer, name, shape, d, axis->list[i], pick->kind == PICK_ONE ? 0 : i + 1);
        selection->traced |= !real_is_number(axis->list[i]);
    }
}

static void select_elements(Tracer *tracer, Selection *selection, const Shape *shape, const Pick *picks, int count,
                            Name name) {
    int rank = shape_rank(shape), kept = 0;
    selection->rank = rank;
    selection->traced = false;
    selection->result = (Shape){0};
    for (int d = 0; d < rank; d++)
        selection->order[d] = shape_axis(shape, d);
    size_t stride = 1;
    for (int k = rank - 1; k >= 0; k--) {
        int d = selection->order[k];
        selection->axes[d] = (struct Axis){.size = shape->sizes[d], .count = shape->sizes[d], .stride = stride};
        stride *= (size_t)shape->sizes[d];
    }
    for (int d = 0; d < rank; d++) {
        if (d < count)
            select_axis(tracer, selection, shape, d, &picks[d], name);
        if (d < count && picks[d].kind == PICK_ONE)
            continue;
        selection->result.sizes[kept++] = selection->axes[d].count;
        if (d < shape->array_rank)
            selection->result.array_rank++;
        else if (shape->form != FORM_MATRIX)
            selection->result.form = shape->form;
        else
            selection->result.form = d == rank - 2            ? FORM_VECTOR
                                     : selection->result.form ? FORM_MATRIX
                                                              : FORM_ROW_VECTOR;
    }
    selection->count = shape_count(&tracer->context, &selection->result);
}

static Real axis_index(const struct Axis *axis, int i) {
    return axis->list ? axis->list[i] : real_number(axis->first + i + 1);
}

/* The positions of an untraced selection, in the result's order. */
static uint32_t *positions_of(Tracer *tracer, const Selection *selection) {
    uint32_t *positions = ARENA_NEW(tracer->context.scratch, uint32_t, selection->count + 1);
    size_t done = 1;
    for (int k = selection->rank - 1; k >= 0 && selection->count; k--) {
        const struct Axis *axis = &selection->axes[selection->order[k]];
        for (int i = axis->count - 1; i >= 0; i--) {
            uint32_t offset = (uint32_t)(((size_t)axis_index(axis, i).number - 1) * axis->stride);
            for (size_t j = 0; j < done; j++)
                positions[(size_t)i * done + j] = positions[j] + offset;
        }
        done *= (size_t)axis->count;
    }
    return positions;
}

static bool is_one_run(const Selection *selection, size_t *first) {
    bool partial = false;
    *first = 0;
    for (int k = selection->rank - 1; k >= 0 && selection->count; k--) {
        const struct Axis *axis = &selection->axes[selection->order[k]];
        if (axis->count > 1 && (partial || axis->list))
            return false;
        partial = partial || axis->count != axis->size;
        *first += ((size_t)axis_index(axis, 0).number - 1) * axis->stride;
    }
    return true;
}

/* Each axis's index for one element of the result. */
static void indices_at(const Selection *selection, size_t element, Real *indices) {
    for (int k = selection->rank - 1; k >= 0; k--) {
        const struct Axis *axis = &selection->axes[selection->order[k]];
        indices[selection->order[k]] = axis_index(axis, (int)(element % (size_t)axis->count));
        element /= (size_t)axis->count;
    }
}

static Real read_traced(Tracer *tracer, Value x, const Selection *selection, const Real *indices, int d,
                        size_t position) {
    enum { SELECTS_MAX = 4 };
    Context *context = &tracer->context;
    Graph *graph = context->graph;
    if (d == selection->rank)
        return value_at(context, x, position);
    const struct Axis *axis = &selection->axes[d];
    if (real_is_number(indices[d]) || tracer->setup.at_hand) {
        size_t index = (size_t)tracer_number(tracer, indices[d]) - 1;
        return read_traced(tracer, x, selection, indices, d + 1, position + index * axis->stride);
    }
    Real from_zero = graph_subtract(graph, indices[d], ONE);
    if (selection->rank == 1 && axis->size > SELECTS_MAX && !tracer->batch)
        return graph_gather(graph, value_column(context, x), from_zero);
    Real *options = cells_new(context, (size_t)axis->size);
    bool scalars = true;
    for (int i = 0; i < axis->size; i++) {
        options[i] = read_traced(tracer, x, selection, indices, d + 1, position + (size_t)i * axis->stride);
        scalars = scalars && real_rows(options[i]) == 1;
    }
    if (scalars && axis->size > SELECTS_MAX)
        return graph_gather(graph, graph_collect(graph, options, (size_t)axis->size), from_zero);
    Real chosen = options[0];
    for (int i = 1; i < axis->size; i++)
        chosen = graph_select(graph, graph_binary(graph, OP_EQUAL, indices[d], real_number(i + 1)), options[i], chosen);
    return chosen;
}

static bool holds_scalars(Value x) {
    const Tensor *tensor = x.tensor;
    for (size_t i = 0; !tensor->has_column && tensor->count <= BATCHED_TENSOR_MAX && i < tensor->count; i++)
        if (real_rows(tensor->cells[i]) > 1)
            return false;
    return true;
}

/* In a loop on columns: the elements that the passes read from a tensor that is the same for all. */
static Real read_for_passes(Tracer *tracer, Value x, const Selection *selection, const Real *indices) {
    Graph *graph = tracer->context.graph;
    Tensor *tensor = x.tensor;
    size_t rows = 1;
    bool known = true;
    for (int d = 0; d < selection->rank; d++) {
        rows = real_rows(indices[d]) > rows ? real_rows(indices[d]) : rows;
        known = known && real_is_constant(indices[d]);
    }
    Real position = ZERO;
    for (int d = 0; !known && d < selection->rank; d++)
        position = graph_add(graph, position,
                             graph_multiply(graph, real_number((double)selection->axes[d].stride),
                                            graph_subtract(graph, indices[d], ONE)));
    if (known) {
        ArenaMark mark = arena_mark(graph->work);
        Real *taken = ARENA_NEW(graph->work, Real, rows);
        for (int d = 0; d < selection->rank; d++) /* a pass that is masked may have any index */
            for (size_t row = 0; row < rows; row++)
                taken[row].number += (double)selection->axes[d].stride *
                                     (fmin(fmax(constant_at(indices[d], row), 1), selection->axes[d].size) - 1);
        bool by_cells = tensor->cells && (!tensor->has_column || real_is_constant(tensor->column));
        for (size_t row = 0; by_cells && row < rows; row++)
            taken[row] = tensor->cells[(size_t)taken[row].number];
        position = graph_collect(graph, taken, rows);
        arena_release(graph->work, mark);
        if (by_cells)
            return position;
    }
    return graph_gather(graph, tensor->has_column ? tensor->column : graph_collect(graph, tensor->cells, tensor->count),
                        position);
}

/* The common case: a plain, valid index for every dimension. */
static bool single_position(const Shape *shape, const Pick *picks, int count, size_t *position) {
    int rank = shape_rank(shape);
    if (count != rank)
        return false;
    *position = 0;
    for (int k = 0; k < rank; k++) {
        int d = shape_axis(shape, k);
        if (picks[d].kind != PICK_ONE || !(picks[d].at.number >= 1 && picks[d].at.number <= shape->sizes[d]))
            return false;
        *position = *position * (size_t)shape->sizes[d] + (size_t)picks[d].at.number - 1;
    }
    return true;
}

static __attribute__((noinline)) Value read_selection(Tracer *tracer, Value x, const Pick *picks, int count,
                                                      Name name) {
    Context *context = &tracer->context;
    Selection selection;
    select_elements(tracer, &selection, &x.tensor->shape, picks, count, name);
    size_t first;
    if (!selection.traced)
        return is_one_run(&selection, &first)
                   ? value_slice(context, x, selection.result, first)
                   : value_take(context, x, selection.result, positions_of(tracer, &selection));
    Real *cells = cells_new(context, selection.count), indices[RANK_MAX];
    bool same_for_all = tracer->batch && holds_scalars(x);
    for (size_t i = 0; i < selection.count; i++) {
        indices_at(&selection, i, indices);
        cells[i] = same_for_all ? read_for_passes(tracer, x, &selection, indices)
                                : read_traced(tracer, x, &selection, indices, 0, 0);
    }
    return value_from_cells(context, selection.result, x.integer, cells);
}

static Value read_within(Tracer *tracer, Value x, const Pick *picks, int count, Name name) {
    size_t position;
    if (value_has_parts(x)) {
        int dropped = 0;
        for (int i = 0; i < count; i++)
            dropped += picks[i].kind == PICK_ONE;
        Value result = parts_like(&tracer->context, x, -dropped);
        for (int i = 0; i < x.parts->count; i++)
            result.parts->items[i] = read_within(tracer, x.parts->items[i], picks, count, name);
        return result;
    }
    if (x.kind != VALUE_TENSOR || count > shape_rank(&x.tensor->shape))
        tracer_halt(tracer, STOP_ERROR, "%s has too many indices", name_text(tracer, name));
    if (!single_position(&x.tensor->shape, picks, count, &position))
        return read_selection(tracer, x, picks, count, name);
    return (Value){.kind = VALUE_SCALAR, .integer = x.integer, .real = value_at(&tracer->context, x, position)};
}

Value index_read(Tracer *tracer, Value x, const Pick *picks, int count, const Expr *named) {
    return read_within(tracer, x, picks, count, (Name){named, "the value"});
}

static Real *writable_cells(Tracer *tracer, Value variable) {
    value_cells(&tracer->context, variable);
    variable.tensor->has_column = false;
    return variable.tensor->storage;
}

static void write_cell(Tracer *tracer, Real *cell, Real x, Real condition) {
    *cell = real_is(condition, 1) ? x : graph_select(tracer->context.graph, condition, x, *cell);
}

static void write_traced(Tracer *tracer, Real *cells, const Selection *selection, const Real *indices, int d, Real x,
                         Real condition) {
    Graph *graph = tracer->context.graph;
    if (d == selection->rank) {
        write_cell(tracer, cells, x, condition);
        return;
    }
    const struct Axis *axis = &selection->axes[d];
    bool known = real_is_number(indices[d]) || tracer->setup.at_hand;
    int first = known ? (int)tracer_number(tracer, indices[d]) - 1 : 0;
    for (int i = first; i < (known ? first + 1 : axis->size); i++) {
        Real here = known ? ONE : graph_binary(graph, OP_EQUAL, indices[d], real_number(i + 1));
        write_traced(tracer, cells + (size_t)i * axis->stride, selection, indices, d + 1, x,
                     graph_and(graph, condition, here));
    }
}

static void write_whole(Tracer *tracer, Value variable, Value x, Real condition) {
    Tensor *tensor = variable.tensor;
    if (!real_is(condition, 1))
        x = value_select(tracer, condition, x, variable);
    Tensor source = *x.tensor;
    bool keep_column = source.has_column && !real_is_constant(source.column) && source.count > SMALL_TENSOR;
    if (!keep_column && source.count)
        memmove(tensor->storage, value_cells(&tracer->context, x), source.count * sizeof(Real));
    tensor->cells = keep_column ? NULL : tensor->storage;
    tensor->has_column = source.has_column;
    tensor->column = source.column;
}

static __attribute__((noinline)) void write_selection(Tracer *tracer, Value variable, const Pick *picks, int count,
                                                      Value x, Real condition, const char *name) {
    Context *context = &tracer->context;
    Selection selection;
    select_elements(tracer, &selection, &variable.tensor->shape, picks, count, (Name){NULL, name});
    Shape found = value_shape(x);
    if (!selection.count && !value_size(x) && selection.result.array_rank && !selection.result.sizes[0] &&
        !found.sizes[0])
        return;
    if (!shape_same_sizes(&selection.result, &found))
        context_fail(context, "the sizes must match, but %s%s is %s and the value assigned to it is %s",
                     count ? "this part of " : "", name, shape_text(context, &selection.result),
                     shape_text(context, &found));
    size_t first;
    if (x.kind == VALUE_TENSOR && !selection.traced && selection.count == variable.tensor->count &&
        real_rows(condition) == 1 && is_one_run(&selection, &first)) {
        write_whole(tracer, variable, value_reshape(context, x, variable.tensor->shape), condition);
        return;
    }
    /* The value, and the indices too, may be cells of this same variable. */
    const Real *source = arena_copy(context->scratch, value_cells(context, x), selection.count, sizeof(Real));
    const uint32_t *positions = selection.traced ? NULL : positions_of(tracer, &selection);
    Real *cells = writable_cells(tracer, variable), indices[RANK_MAX];
    for (size_t i = 0; i < selection.count; i++) {
        if (positions) {
            write_cell(tracer, &cells[positions[i]], source[i], condition);
        } else {
            indices_at(&selection, i, indices);
            write_traced(tracer, cells, &selection, indices, 0, source[i], condition);
        }
    }
}

void index_write(Tracer *tracer, Value variable, const Pick *picks, int count, Value x, Real condition,
                 const char *name) {
    size_t position;
    if (!variable.tensor->storage || count > shape_rank(&variable.tensor->shape))
        tracer_halt(tracer, STOP_ERROR, "%s cannot be assigned to in this way", name);
    if (x.kind == VALUE_SCALAR && single_position(&variable.tensor->shape, picks, count, &position))
        write_cell(tracer, &writable_cells(tracer, variable)[position], x.real, condition);
    else
        write_selection(tracer, variable, picks, count, x, condition, name);
}
