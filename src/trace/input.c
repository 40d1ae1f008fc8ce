/* Giving a declared variable its value from a dataset. */
#include <math.h>
#include <strings.h>

#include "trace/tracer.h"

static const char *dimensions_text(Arena *arena, const size_t *sizes, int rank) {
    const char *text = rank ? "" : "a single number";
    for (int d = 0; d < rank; d++)
        text = arena_format(arena, "%s%s%zu", text, d ? " x " : "", sizes[d]);
    return rank ? arena_format(arena, "%s value%s", text, rank == 1 && sizes[0] == 1 ? "" : "s") : text;
}

static _Noreturn void fail_missing(Tracer *tracer, const Dataset *data, const char *name) {
    Context *context = &tracer->context;
    if (!data || !data->items.count)
        context_fail(context, "%s needs a value, but no data were given", name);
    for (size_t i = 0; i < data->items.count; i++) {
        const DataItem *item = &data->items.items[i];
        if (strcasecmp(item->name, name) == 0)
            context_fail(context, "%s is missing from %s, which has %s; names are case-sensitive", name, item->origin,
                         item->name);
    }
    context_fail(context, "%s is missing from %s", name, data->items.items[0].origin);
}

static void check_sizes(Tracer *tracer, const DataItem *item, const Shape *shape, bool complex, size_t count) {
    Arena *scratch = tracer->context.scratch;
    size_t sizes[RANK_MAX + 1];
    int rank = shape_rank(shape);
    for (int d = 0; d < rank; d++)
        sizes[d] = (size_t)shape->sizes[d];
    if (complex)
        sizes[rank++] = 2;
    bool same = item->rank == rank && memcmp(item->sizes, sizes, (size_t)rank * sizeof *sizes) == 0;
    /* R writes a vector of length 1 as a number, and the other way round; `[]` is any empty container. */
    if (same || (count == item->count && count <= 1))
        return;
    context_fail(&tracer->context, "%s is declared with %s, but %s gives it %s", item->name,
                 dimensions_text(scratch, sizes, rank), item->origin,
                 dimensions_text(scratch, item->sizes, item->rank));
}

/* Every step-th value, with matrices turned from rows to columns. The data's own cells serve where they can. */
static Value arrange(Tracer *tracer, const double *values, size_t step, Shape shape, bool integer) {
    Context *context = &tracer->context;
    size_t count = shape_count(context, &shape);
    if (step == 1 && shape.form != FORM_MATRIX && count)
        return value_from_cells(context, shape, integer, (Real *)values);
    size_t rows = (size_t)shape_rows(&shape), columns = (size_t)shape_columns(&shape);
    Real *cells = cells_new(context, count);
    for (size_t start = 0; start < count; start += rows * columns)
        for (size_t i = 0; i < rows; i++)
            for (size_t j = 0; j < columns; j++)
                cells[start + j * rows + i] = real_number(values[step * (start + i * columns + j)]);
    return value_from_cells(context, shape, integer, cells);
}

static void check_ints(Tracer *tracer, const DataItem *item, Value x) {
    for (size_t i = 0; i < item->count; i++) {
        double number = item->values[i];
        if (number != floor(number) || number < INT32_MIN || number > INT32_MAX)
            context_fail(&tracer->context, "%s is %.15g in %s, but must be %s", element_name(tracer, item->name, x, i),
                         number, item->origin,
                         number == floor(number) ? "within the range of an int, about 2.1 billion" : "a whole number");
    }
}

static Value read_within(Tracer *tracer, const Dataset *data, const char *name, const SizedType *sized,
                         const Shape *enclosing) {
    Context *context = &tracer->context;
    Shape shape = sized_shape(tracer, sized, enclosing);
    if (sized->type.kind == TYPE_TUPLE) {
        Value *fields = ARENA_NEW(context->scratch, Value, (size_t)sized->type.field_count);
        for (int i = 0; i < sized->type.field_count; i++)
            fields[i] = read_within(tracer, data, arena_format(context->scratch, "%s.%d", name, i + 1),
                                    &sized->fields[i], &shape);
        Value tuple = value_tuple(context, fields, sized->type.field_count);
        tuple.parts->array_rank = shape.array_rank;
        return tuple;
    }
    bool complex = type_is_complex(&sized->type), integer = sized->type.kind == TYPE_INT;
    size_t count = shape_count(context, &shape);
    static const double nothing[2];
    const DataItem *item = dataset_find(data, name), absent = {.name = name, .values = nothing};
    if (!item && dataset_fault(data, name))
        context_fail(context, "%s", dataset_fault(data, name));
    if (!item && count)
        fail_missing(tracer, data, name);
    check_sizes(tracer, item ? item : &absent, &shape, complex, complex ? 2 * count : count);
    item = count ? item : &absent;
    if (complex)
        return value_complex(context, arrange(tracer, item->values, 2, shape, false),
                             arrange(tracer, item->values + 1, 2, shape, false));
    Value x = arrange(tracer, item->values, 1, shape, integer);
    if (integer)
        check_ints(tracer, item, x);
    return x;
}

Value read_variable(Tracer *tracer, const Dataset *data, const char *name, const SizedType *sized) {
    Value x = read_within(tracer, data, name, sized, NULL);
    check_constraint(tracer, name, sized, x);
    return x;
}

bool dataset_has(Tracer *tracer, const Dataset *data, const char *name, const SizedType *sized) {
    if (sized->type.kind != TYPE_TUPLE)
        return dataset_find(data, name) || dataset_fault(data, name);
    return dataset_has(tracer, data, arena_format(tracer->context.scratch, "%s.1", name), &sized->fields[0]);
}
