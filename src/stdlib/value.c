#include "stdlib/value.h"

#include <stdlib.h>

enum { ELEMENTS_MAX = 1000 * 1000 * 1000, MAP_OPERANDS_MAX = 12 };

void context_fail(Context *context, const char *format, ...) {
    char message[1024];
    FORMAT_ARGUMENTS(message, format);
    context->fail(context, message);
    __builtin_unreachable();
}

size_t shape_count(Context *context, const Shape *shape) {
    double count = 1;
    for (int i = 0; i < shape_rank(shape); i++) {
        if (shape->sizes[i] < 0)
            context_fail(context, "a size cannot be negative, but this is %s", shape_text(context, shape));
        count *= shape->sizes[i];
    }
    if (count > ELEMENTS_MAX)
        context_fail(context, "%s has %.3g elements; the limit is %d", shape_text(context, shape), count, ELEMENTS_MAX);
    return (size_t)count;
}

bool shape_same_sizes(const Shape *a, const Shape *b) {
    int rank = shape_rank(a);
    if (rank != shape_rank(b))
        return false;
    for (int i = 0; i < rank; i++)
        if (a->sizes[i] != b->sizes[i])
            return false;
    return true;
}

static const char *sizes_text(Context *context, const char *word, const int *sizes, int count) {
    const char *text = word;
    for (int i = 0; i < count; i++)
        text = arena_format(context->scratch, "%s%s%d%s", text, i ? ", " : "[", sizes[i], i + 1 == count ? "]" : "");
    return text;
}

const char *shape_text(Context *context, const Shape *shape) {
    static const char *const forms[] = {"a scalar", "vector", "row_vector", "matrix"};
    int outer = shape->array_rank;
    const char *array = sizes_text(context, "array", shape->sizes, outer);
    const char *element = sizes_text(context, forms[shape->form], shape->sizes + outer, shape_rank(shape) - outer);
    return !outer ? element : shape->form ? arena_format(context->scratch, "%s %s", array, element) : array;
}

Shape value_shape(Value x) {
    if (x.kind == VALUE_COMPLEX)
        return value_shape(x.parts->items[0]);
    return x.kind == VALUE_TENSOR ? x.tensor->shape : (Shape){0};
}

size_t value_size(Value x) {
    if (x.kind == VALUE_COMPLEX)
        return value_size(x.parts->items[0]);
    return x.kind == VALUE_TENSOR ? x.tensor->count : 1;
}

bool value_is_plain(Value x) {
    if (x.kind == VALUE_SCALAR)
        return real_is_number(x.real);
    if (x.kind == VALUE_COMPLEX || x.kind == VALUE_TUPLE)
        for (int i = 0; i < x.parts->count; i++)
            if (!value_is_plain(x.parts->items[i]))
                return false;
    if (x.kind != VALUE_TENSOR)
        return true;
    if (x.tensor->has_column)
        return real_is_constant(x.tensor->column);
    for (size_t i = 0; i < x.tensor->count; i++)
        if (!real_is_number(x.tensor->cells[i]))
            return false;
    return true;
}

Real value_at(Context *context, Value x, size_t position) {
    if (x.kind == VALUE_SCALAR)
        return x.real;
    return x.tensor->cells ? x.tensor->cells[position] : graph_element(context->graph, x.tensor->column, position);
}

/* Whether a traced value of this size is kept as a column. */
static bool is_large(const Context *context, size_t count) {
    return count > SMALL_TENSOR && !context_is_batched(context);
}

Real *cells_new(Context *context, size_t count) {
    if (count > BATCHED_TENSOR_MAX && context_is_batched(context))
        context->leave_batch(context);
    return arena_take(context->scratch, count, sizeof(Real));
}

const Real *value_cells(Context *context, Value x) {
    if (x.kind == VALUE_SCALAR)
        return arena_copy(context->scratch, &x.real, 1, sizeof(Real));
    Tensor *tensor = x.tensor;
    if (tensor->cells)
        return tensor->cells;
    /* Only a variable's own storage lasts as long as the tensor does. */
    Real *cells = tensor->storage ? tensor->storage : cells_new(context, tensor->count);
    for (size_t i = 0; i < tensor->count; i++)
        cells[i] = graph_element(context->graph, tensor->column, i);
    tensor->cells = tensor->storage;
    return cells;
}

Real value_column(Context *context, Value x) {
    if (x.kind == VALUE_SCALAR)
        return x.real;
    if (context_is_batched(context))
        context->leave_batch(context);
    if (!x.tensor->has_column) {
        x.tensor->column = graph_collect(context->graph, x.tensor->cells, x.tensor->count);
        x.tensor->has_column = true;
    }
    return x.tensor->column;
}

static Value tensor_value(Context *context, Tensor tensor, bool integer) {
    Tensor *kept = arena_take(context->scratch, 1, sizeof tensor);
    *kept = tensor;
    return (Value){.kind = VALUE_TENSOR, .integer = integer, .tensor = kept};
}

static Value scalar_value(Real x, bool integer) {
    return integer ? value_int(x) : value_real(x);
}

Value value_from_cells(Context *context, Shape shape, bool integer, Real *cells) {
    if (shape_rank(&shape) == 0)
        return scalar_value(cells[0], integer);
    return tensor_value(context, (Tensor){.shape = shape, .count = shape_count(context, &shape), .cells = cells},
                        integer);
}

Value value_from_column(Context *context, Shape shape, bool integer, Real column) {
    if (shape_rank(&shape) == 0)
        return scalar_value(column, integer);
    Tensor tensor = {.shape = shape, .count = shape_count(context, &shape)};
    if (real_as(column, OP_FILL))
        column = real_node(column)->operands[0];
    if (real_is_number(column) || context_is_batched(context) ||
        (real_rows(column) == 1 && tensor.count <= SMALL_TENSOR)) {
        tensor.cells = cells_new(context, tensor.count);
        for (size_t i = 0; i < tensor.count; i++)
            tensor.cells[i] = column;
    } else {
        tensor.column = graph_fill(context->graph, column, tensor.count);
        tensor.has_column = true;
        if (real_as(column, OP_DATA))
            tensor.cells = (Real *)real_node(column)->payload;
    }
    return tensor_value(context, tensor, integer);
}

Value value_reshape(Context *context, Value x, Shape shape) {
    if (shape_rank(&shape) == 0)
        return scalar_value(value_at(context, x, 0), x.integer);
    if (x.kind == VALUE_SCALAR)
        return value_from_column(context, shape, x.integer, x.real);
    Tensor tensor = *x.tensor;
    tensor.shape = shape;
    tensor.storage = NULL;
    tensor.by_rows = NULL;
    return tensor_value(context, tensor, x.integer);
}

Value value_take(Context *context, Value x, Shape shape, const uint32_t *positions) {
    size_t count = shape_count(context, &shape);
    Real *cells = cells_new(context, count);
    /* Packing x costs its size, so a small part of a large x is taken cell by cell. */
    bool gather =
        is_large(context, count) && (value_is_traced_column(x) || (count > value_size(x) && !value_is_plain(x)));
    for (size_t i = 0; i < count; i++)
        cells[i] = gather ? real_number(positions[i]) : value_at(context, x, positions[i]);
    if (!gather)
        return value_from_cells(context, shape, x.integer, cells);
    Real index = graph_data(context->graph, &cells->number, count);
    return value_from_column(context, shape, x.integer, graph_gather(context->graph, value_column(context, x), index));
}

Value value_slice(Context *context, Value x, Shape shape, size_t first) {
    size_t count = shape_count(context, &shape);
    if (count == value_size(x))
        return value_reshape(context, x, shape);
    if (is_large(context, count) && value_is_traced_column(x))
        return value_from_column(context, shape, x.integer,
                                 graph_slice(context->graph, x.tensor->column, first, count));
    if (x.kind == VALUE_TENSOR && x.tensor->cells)
        return value_from_cells(context, shape, x.integer, x.tensor->cells + (count ? first : 0));
    Real *cells = cells_new(context, count);
    for (size_t i = 0; i < count; i++)
        cells[i] = value_at(context, x, first + i);
    return value_from_cells(context, shape, x.integer, cells);
}

Value value_join(Context *context, Shape shape, const Value *pieces, size_t count) {
    bool integer = count > 0, columns = false;
    for (size_t i = 0; i < count; i++) {
        integer = integer && pieces[i].integer;
        columns = columns || (value_is_traced_column(pieces[i]) && is_large(context, value_size(pieces[i])));
    }
    Real *joined = cells_new(context, columns ? count : shape_count(context, &shape));
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        size_t size = value_size(pieces[i]);
        if (columns && size)
            joined[used++] = value_column(context, pieces[i]);
        for (size_t j = 0; !columns && j < size; j++)
            joined[used++] = value_at(context, pieces[i], j);
    }
    return columns ? value_from_column(context, shape, integer, graph_pack(context->graph, joined, used))
                   : value_from_cells(context, shape, integer, joined);
}

Real value_sum(Context *context, Value x) {
    size_t count = value_size(x);
    if (is_large(context, count) && value_is_traced_column(x))
        return graph_sum(context->graph, x.tensor->column);
    if (count > BATCHED_TENSOR_MAX && context_is_batched(context))
        context->leave_batch(context);
    Real total = real_number(0);
    for (size_t i = 0; i < count; i++)
        total = graph_add(context->graph, total, value_at(context, x, i));
    return total;
}

Value value_tuple(Context *context, const Value *fields, int count) {
    Parts *parts = arena_zeros(context->scratch, 1, sizeof(Parts) + (size_t)count * sizeof(Value));
    parts->count = count;
    memcpy(parts->items, fields, (size_t)count * sizeof(Value));
    return (Value){.kind = VALUE_TUPLE, .parts = parts};
}

Value value_complex(Context *context, Value real, Value imaginary) {
    real.integer = imaginary.integer = false;
    Value pair = value_tuple(context, (Value[]){real, imaginary}, 2);
    pair.kind = VALUE_COMPLEX;
    return pair;
}

int value_length(Value array) {
    return array.kind == VALUE_TENSOR ? array.tensor->shape.sizes[0] : value_length(array.parts->items[0]);
}

Value parts_like(Context *context, Value model, int more_array_rank) {
    Value copy = value_tuple(context, model.parts->items, model.parts->count);
    copy.kind = model.kind;
    copy.parts->array_rank = model.kind == VALUE_TUPLE ? model.parts->array_rank + more_array_rank : 0;
    return copy;
}

Value value_element(Context *context, Value array, int position) {
    if (value_has_parts(array)) {
        Value element = parts_like(context, array, -1);
        for (int i = 0; i < array.parts->count; i++)
            element.parts->items[i] = value_element(context, array.parts->items[i], position);
        return element;
    }
    const Shape *outer = &array.tensor->shape;
    Shape shape = {outer->form, outer->array_rank - 1, {0}};
    memcpy(shape.sizes, outer->sizes + 1, (RANK_MAX - 1) * sizeof(int));
    return value_slice(context, array, shape, (size_t)position * (array.tensor->count / (size_t)outer->sizes[0]));
}

Value value_stack(Context *context, const Value *elements, int count) {
    if (value_has_parts(elements[0])) {
        Value array = parts_like(context, elements[0], 1);
        Value *fields = ARENA_NEW(context->scratch, Value, (size_t)count);
        for (int i = 0; i < array.parts->count; i++) {
            for (int j = 0; j < count; j++)
                fields[j] = elements[j].parts->items[i];
            array.parts->items[i] = value_stack(context, fields, count);
        }
        return array;
    }
    Shape inner = value_shape(elements[0]), shape = {inner.form, inner.array_rank + 1, {count}};
    if (shape_rank(&shape) > RANK_MAX)
        context_fail(context, "a container can have at most %d dimensions", RANK_MAX);
    for (int j = 1; j < count; j++) {
        Shape other = value_shape(elements[j]);
        if (!shape_same_sizes(&inner, &other))
            context_fail(context, "the elements must have the same sizes, but the first is %s and number %d is %s",
                         shape_text(context, &inner), j + 1, shape_text(context, &other));
    }
    memcpy(shape.sizes + 1, inner.sizes, (RANK_MAX - 1) * sizeof(int));
    return value_join(context, shape, elements, (size_t)count);
}

/* The container whose shape the result takes, after checking the others against it; NULL if all are scalars. */
static const Tensor *leading_tensor(Context *context, const Value *operands, int count) {
    const Tensor *leader = NULL;
    for (int i = 0; i < count; i++) {
        if (operands[i].kind != VALUE_TENSOR)
            continue;
        const Tensor *tensor = operands[i].tensor;
        if (leader && !shape_same_sizes(&leader->shape, &tensor->shape))
            context_fail(context, "the sizes must match, but one argument is %s and another is %s",
                         shape_text(context, &leader->shape), shape_text(context, &tensor->shape));
        if (!leader || (leader->shape.form == FORM_SCALAR && tensor->shape.form != FORM_SCALAR))
            leader = tensor;
    }
    return leader;
}

Value value_map(Context *context, ElementFunction apply, const void *closure, const Value *operands, int count) {
    Real x[MAP_OPERANDS_MAX] = {{0}};
    const Tensor *leader = leading_tensor(context, operands, count);
    bool columns = !leader;
    for (int i = 0; i < count && !columns && is_large(context, leader->count); i++)
        columns = !value_is_plain(operands[i]);
    if (columns) {
        for (int i = 0; i < count; i++)
            x[i] = value_column(context, operands[i]);
        Real result = apply(context, closure, x);
        return leader ? value_from_column(context, leader->shape, false, result) : value_real(result);
    }
    Real *cells = cells_new(context, leader->count);
    for (size_t row = 0; row < leader->count; row++) {
        for (int i = 0; i < count; i++)
            x[i] = value_at(context, operands[i], row);
        cells[row] = apply(context, closure, x);
    }
    return value_from_cells(context, leader->shape, false, cells);
}

static Real apply_unary(Context *context, const void *op, const Real *x) {
    return graph_unary(context->graph, *(const Op *)op, x[0]);
}

static Real apply_binary(Context *context, const void *op, const Real *x) {
    return graph_binary(context->graph, *(const Op *)op, x[0], x[1]);
}

Value value_unary(Context *context, Op op, Value x) {
    if (x.kind == VALUE_SCALAR)
        return value_real(graph_unary(context->graph, op, x.real));
    return value_map(context, apply_unary, &op, &x, 1);
}

Value value_binary(Context *context, Op op, Value a, Value b) {
    if (a.kind == VALUE_SCALAR && b.kind == VALUE_SCALAR)
        return value_real(graph_binary(context->graph, op, a.real, b.real));
    return value_map(context, apply_binary, &op, (Value[]){a, b}, 2);
}
