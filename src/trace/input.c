/* Giving a declared variable its value from a dataset. */
#include <math.h>

#include "trace/tracer.h"

static const char *dimensions_text(Arena *arena, const size_t *sizes, int rank) {
    const char *text = rank ? "" : "a single number";
    for (int d = 0; d < rank; d++)
        text = arena_format(arena, "%s%s%zu", text, d ? " x " : "", sizes[d]);
    return rank ? arena_format(arena, "%s value%s", text, rank == 1 && sizes[0] == 1 ? "" : "s") : text;
}

static _Noreturn void fail_missing(Tracer *tracer, const Dataset *data, const char *name, int rank) {
    Context *context = &tracer->context;
    if (!data || (!data->items.count && !data->columns.count))
        context_fail(context, "%s needs a value, but no data were given", name);
    context_fail(context, "%s is missing from %s%s%s", name,
                 data->columns.count ? data->columns.items[0].table->origin : data->items.items[0].origin,
                 dataset_advice(context->scratch, data, name),
                 !data->columns.count || rank == 1 ? ""
                 : rank == 0 ? arena_format(context->scratch, " (give a single number with --set %s=VALUE)", name)
                             : arena_format(context->scratch, " (make a matrix with --columns %s=a,b)", name));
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

const char *cell_text(Tracer *tracer, Value x, size_t position) {
    const DataItem *item = tracer->reading;
    if (!item || !item->columns)
        return "";
    Shape shape = value_shape(x);
    if (shape.form == FORM_MATRIX)
        position = position % item->sizes[0] * item->column_count + position / item->sizes[0];
    return arena_format(tracer->context.scratch, " in %s", item_place(tracer->context.scratch, item, position));
}

static void check_ints(Tracer *tracer, const DataItem *item, Value x) {
    for (size_t i = 0; i < item->count; i++) {
        double number = item->values[i];
        if (!is_missing(number) && (number != floor(number) || number < INT32_MIN || number > INT32_MAX))
            context_fail(&tracer->context, "%s is %.15g in %s, but must be %s", element_name(tracer, item->name, x, i),
                         number, item->columns ? item_place(tracer->context.scratch, item, i) : item->origin,
                         number == floor(number) ? "within the range of an int, about 2.1 billion" : "a whole number");
    }
}

static void check_present(Tracer *tracer, const DataItem *item) {
    tracer->has_missing |= item->missing > 0;
    for (size_t i = 0; !item->missing && i < item->count; i++)
        if (is_missing(item->values[i]))
            context_fail(&tracer->context, "%s needs all its values, but %s is missing (null, NA or empty)", item->name,
                         item_place(tracer->context.scratch, item, i));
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
    if (dataset_fault(data, name))
        context_fail(context, "%s", dataset_fault(data, name));
    if (!item && count)
        fail_missing(tracer, data, name, shape_rank(&shape));
    check_sizes(tracer, item ? item : &absent, &shape, complex, complex ? 2 * count : count);
    item = count ? item : &absent;
    check_present(tracer, item);
    tracer->longest_data = count > tracer->longest_data ? count : tracer->longest_data;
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
    tracer->reading = dataset_find(data, name);
    check_constraint(tracer, name, sized, x);
    tracer->reading = NULL;
    return x;
}

bool dataset_has(Tracer *tracer, const Dataset *data, const char *name, const SizedType *sized) {
    if (sized->type.kind != TYPE_TUPLE)
        return dataset_find(data, name) || dataset_fault(data, name);
    return dataset_has(tracer, data, arena_format(tracer->context.scratch, "%s.1", name), &sized->fields[0]);
}

static bool uses_unread(const Tracer *tracer, const Expr *expr) {
    if (!expr)
        return false;
    bool found = expr->kind == EXPR_VARIABLE && tracer_variable(tracer, expr->variable).kind == VALUE_NONE;
    for (int i = 0; i < expr->operand_count; i++)
        found |= uses_unread(tracer, expr->operands[i]);
    for (const Index *index = expr->indices; index && index < expr->indices + expr->index_count; index++)
        found |= uses_unread(tracer, index->at) || uses_unread(tracer, index->from) || uses_unread(tracer, index->to);
    return found;
}

static bool needs_unread(const Tracer *tracer, const SizedType *sized) {
    bool found = uses_unread(tracer, sized->rows) || uses_unread(tracer, sized->columns) ||
                 uses_unread(tracer, sized->lower) || uses_unread(tracer, sized->upper);
    for (int i = 0; i < sized->type.array_rank; i++)
        found |= uses_unread(tracer, sized->array_sizes[i]);
    for (int i = 0; i < sized->type.field_count; i++)
        found |= needs_unread(tracer, &sized->fields[i]);
    return found;
}

/* A product wants a matrix by rows, as the data have it. */
static Value with_rows(Value x, const Dataset *data, const char *name) {
    if (x.kind == VALUE_TENSOR && x.tensor->shape.form == FORM_MATRIX && !x.tensor->shape.array_rank && x.tensor->count)
        x.tensor->by_rows = dataset_find(data, name)->values;
    return x;
}

/* A variable whose declaration needs one that could not be read is checked only for being there. */
static bool try_reading(Tracer *tracer, const Dataset *data, const Stmt *stmt) {
    if (setjmp(tracer->context.scratch->trap->jump))
        return false;
    const char *name = stmt->variable->name;
    const SizedType *sized = stmt->sized;
    tracer_enter(tracer);
    tracer_point_at(tracer, sized->span);
    if (dataset_fault(data, name) && !*dataset_fault(data, name))
        return true;
    if (!needs_unread(tracer, sized))
        tracer_set_variable(tracer, stmt->variable, with_rows(read_variable(tracer, data, name, sized), data, name));
    else if (dataset_fault(data, name))
        context_fail(&tracer->context, "%s", dataset_fault(data, name));
    else if (data && !dataset_has(tracer, data, name, sized))
        fail_missing(tracer, data, name, sized->type.array_rank + (sized->rows != NULL) + (sized->columns != NULL));
    return true;
}

void read_data_block(Tracer *tracer, const Dataset *data) {
    enum { ROOM_FOR_THE_COUNT = 64 };
    const Stmt *block = tracer->setup.program->blocks[BLOCK_DATA];
    Trap *trap = tracer->context.scratch->trap, outer = *trap;
    Error all;
    int shown = 0, left_out = 0;
    all.message[0] = '\0';
    for (int i = 0; i < block->count && (data || !shown); i++) {
        if (block->statements[i]->kind != STMT_DECLARE || try_reading(tracer, data, block->statements[i]))
            continue;
        if (shown && strlen(all.message) + strlen(trap->error->message) + ROOM_FOR_THE_COUNT > sizeof all.message)
            left_out++;
        else
            error_append(&all, "%s%s", shown++ ? "\n" : "", trap->error->message);
    }
    *trap = outer;
    if (left_out)
        error_append(&all, "\nerror: %d more variables have problems", left_out);
    if (shown)
        trap_raise(trap, "%s", all.message);
}
