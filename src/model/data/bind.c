#include "model/data/binder.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

static const char *formatted(Binder *binder, const char *format, va_list arguments) {
    char text[1024];
    vsnprintf(text, sizeof text, format, arguments);
    return arena_text(binder->arena, text, strlen(text));
}

void binder_fault(Binder *binder, Wanted *wanted, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = formatted(binder, format, arguments);
    va_end(arguments);
    if (!wanted->faulty)
        LIST_PUSH(binder->arena, binder->bound->faults, (DataFault){wanted->name, message});
    wanted->faulty = true;
}

void binder_note(Binder *binder, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *note = formatted(binder, format, arguments);
    va_end(arguments);
    LIST_PUSH(binder->arena, binder->bound->notes, note);
}

static Wanted *wanted_named(const Binder *binder, const char *name) {
    EACH_WANTED (wanted, binder)
        if (strcmp(wanted->name, name) == 0)
            return wanted;
    return NULL;
}

Wanted *binder_size(const Binder *binder, const Expr *expr) {
    bool is_int = expr && expr->kind == EXPR_VARIABLE && expr->type.kind == TYPE_INT && !expr->type.array_rank;
    return is_int ? wanted_named(binder, expr->name) : NULL;
}

const Expr *declared_size(const SizedType *sized, int dimension) {
    int inner = dimension - sized->type.array_rank;
    if (inner < 0)
        return sized->array_sizes[dimension];
    if (inner == 0)
        return sized->rows ? sized->rows : sized->columns;
    return inner == 1 && sized->rows ? sized->columns : NULL;
}

bool bound_is(const Expr *bound, double number) {
    return bound && bound->kind == EXPR_INT && bound->number == number;
}

static bool is_open(const Wanted *size) {
    return size && !size->item.name && !size->faulty;
}

static void infer(Binder *binder, Wanted *size, double value, const Wanted *from) {
    const char *origin = arena_format(binder->arena, "%s in %s", from->name, from->item.origin);
    size->item =
        (DataItem){size->name, origin, .count = 1, .values = arena_copy(binder->arena, &value, 1, sizeof value)};
    binder->inferred = arena_format(binder->arena, "%s%s%s = %.0f", binder->inferred ? binder->inferred : "",
                                    binder->inferred ? ", " : "", size->name, value);
}

static const DataTable *table_of(const DataItem *item) {
    for (size_t c = 0; c < item->column_count; c++)
        if (item->columns[c])
            return item->columns[c]->table;
    return NULL;
}

static void infer_from_sizes(Binder *binder, const Wanted *wanted) {
    const DataItem *item = &wanted->item;
    for (int d = 0; item->name && declared_size(wanted->sized, d) && (d < item->rank || item->count == 1); d++) {
        Wanted *size = binder_size(binder, declared_size(wanted->sized, d));
        if (!size)
            continue;
        if (is_open(size))
            infer(binder, size, d < item->rank ? (double)item->sizes[d] : 1, wanted);
        if (d == 0 && !size->rows_of)
            size->rows_of = table_of(item);
        if (d == 1 && item->columns && !size->item.labels.count)
            size->item.labels = item->labels;
    }
}

static bool sizes_a_parameter(const Binder *binder, const Wanted *size) {
    const Stmt *block = binder->program->blocks[BLOCK_PARAMETERS];
    for (int i = 0; i < block->count; i++)
        for (int d = 0; block->statements[i]->kind == STMT_DECLARE && declared_size(block->statements[i]->sized, d);
             d++)
            if (binder_size(binder, declared_size(block->statements[i]->sized, d)) == size)
                return true;
    return false;
}

/* Of all columns that count from 1 up to the size. */
static double largest_code(const Binder *binder, const Wanted *size) {
    double largest = 1;
    EACH_WANTED (wanted, binder) {
        bool counts = wanted->item.values && binder_size(binder, wanted->sized->upper) == size;
        for (size_t i = 0; counts && i < wanted->item.count; i++)
            largest = wanted->item.values[i] > largest ? wanted->item.values[i] : largest;
    }
    return floor(largest);
}

/* An upper bound is taken from the values only where it counts groups: it may also be, say, a number of trials. */
static void infer_groups(Binder *binder, Wanted *wanted) {
    Wanted *size = binder->training ? NULL : binder_size(binder, wanted->sized->upper);
    Labels labels =
        wanted->coded && !wanted->item.values && !wanted->faulty ? code_labels(binder, wanted) : (Labels){0};
    bool absent = !wanted->item.name && binder->given->columns.count && bound_is(wanted->sized->lower, 1);
    if (is_open(size) && (wanted->faulty || (absent && declared_size(wanted->sized, 0))))
        binder_fault(binder, size, "%s", "");
    if (!size || !wanted->item.columns || !wanted->item.rank)
        return;
    if (!size->given && size->rows_of == table_of(&wanted->item) &&
        size != binder_size(binder, declared_size(wanted->sized, 0)))
        binder_fault(binder, size,
                     "%s counts the groups in %s, but is also the length of %s, which has a value in "
                     "every row; give one value for each group, in a table of its own",
                     size->name, wanted->name, size->item.origin);
    if (is_open(size) && labels.count)
        infer(binder, size, (double)labels.count, wanted);
    else if (is_open(size) && bound_is(wanted->sized->lower, 1) && sizes_a_parameter(binder, size))
        infer(binder, size, largest_code(binder, size), wanted);
    if (labels.count && !size->given && !size->faulty && size->item.values &&
        *size->item.values != (double)labels.count)
        binder_fault(binder, wanted,
                     "%s has %zu labels, but %s is %.0f, as given by %s; put the labels in a column "
                     "beside those values",
                     wanted->name, labels.count, size->name, *size->item.values, size->item.origin);
    if (labels.count)
        size->item.labels = labels;
}

static void list_wanted(Binder *binder) {
    const Stmt *block = binder->program->blocks[BLOCK_DATA];
    binder->wanted.items = arena_grow(binder->arena, NULL, &binder->wanted.capacity, sizeof(Wanted));
    for (int i = 0; i < block->count; i++) {
        const Stmt *stmt = block->statements[i];
        if (stmt->kind != STMT_DECLARE)
            continue;
        const char *name = stmt->variable->name;
        const DataItem *item = dataset_find(binder->given, name);
        LIST_PUSH(binder->arena, binder->wanted,
                  (Wanted){stmt->variable, stmt->sized, name, item ? *item : (DataItem){0}, .given = item != NULL,
                           .faulty = dataset_fault(binder->given, name) != NULL});
    }
    for (size_t i = 0; i < binder->given->choices.count; i++)
        if (!wanted_named(binder, binder->given->choices.items[i].name))
            trap_raise(binder->arena->trap, "error: columns are chosen for %s, which is not in the data block",
                       binder->given->choices.items[i].name);
}

static void collect_items(Binder *binder) {
    const Dataset *given = binder->given;
    for (size_t i = 0; i < given->items.count; i++) {
        const DataItem *item = &given->items.items[i];
        const Wanted *wanted = wanted_named(binder, item->name);
        LIST_PUSH(binder->arena, binder->bound->items, wanted ? wanted->item : *item);
        size_t length = strlen(item->name);
        if (!wanted && strncmp(item->origin, item->name, length) == 0 && item->origin[length] == '=')
            binder_note(binder, "%s is set, but the data block has no variable of that name.", item->name);
    }
    EACH_WANTED (wanted, binder)
        if (!wanted->given && !wanted->faulty && wanted->item.name)
            LIST_PUSH(binder->arena, binder->bound->items, wanted->item);
}

static bool bind(Binder *binder) {
    if (setjmp(binder->arena->trap->jump))
        return false;
    for (size_t i = 0; i < binder->given->faults.count; i++)
        LIST_PUSH(binder->arena, binder->bound->faults, binder->given->faults.items[i]);
    binder->bound->columns = binder->given->columns; /* for suggestions */
    list_wanted(binder);
    EACH_WANTED (wanted, binder)
        fill_from_columns(binder, wanted);
    EACH_WANTED (wanted, binder)
        infer_from_sizes(binder, wanted);
    EACH_WANTED (wanted, binder)
        infer_groups(binder, wanted);
    if (binder->inferred)
        binder_note(binder, "From the data: %s.", binder->inferred);
    EACH_WANTED (wanted, binder)
        if (wanted->item.values && !wanted->faulty)
            check_gaps(binder, wanted);
    collect_items(binder);
    return true;
}

bool data_bind(Dataset *bound, const Program *program, const Dataset *given, const Dataset *training, Error *error) {
    Trap trap = {.error = error};
    bound->arena.trap = &trap;
    bool good = !given || bind(&(Binder){program, given, training, bound, .arena = &bound->arena});
    bound->arena.trap = NULL;
    return good;
}
