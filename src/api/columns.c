/* Tables that are handed over column by column. */
#include <math.h>

#include "api/objects.h"
#include "base/hash.h"

static const char *kept_text(Arena *arena, const char *text) {
    return arena_text(arena, text, strlen(text));
}

/* Columns of one name but another length are another table's. */
static const DataTable *table_for(Dataset *dataset, const char *origin, size_t rows) {
    for (size_t c = dataset->columns.count; c-- > 0;) {
        const DataTable *table = dataset->columns.items[c].table;
        if (table->rows == rows && strcmp(table->origin, origin) == 0)
            return table;
    }
    return arena_copy(&dataset->arena, &(DataTable){kept_text(&dataset->arena, origin), .rows = rows}, 1,
                      sizeof(DataTable));
}

static void add_column(Dataset *dataset, const void *argument) {
    const PosterityTableColumn *given = argument;
    Arena *arena = &dataset->arena;
    size_t label_count = given->labels ? given->label_count : 0, distinct = 0;
    TextNumbering labels = {.numbering.arena = arena};
    for (size_t k = 0; k < label_count; k++)
        if (text_numbering_of(&labels, given->labels[k], strlen(given->labels[k])) != k)
            trap_raise(arena->trap, "error: %s has the label \"%.40s\" twice", given->name, given->labels[k]);
    double *values = arena_take(arena, given->rows, sizeof *values);
    bool *seen = ARENA_NEW(arena, bool, label_count + 1);
    for (size_t row = 0; row < given->rows; row++) {
        double value = given->values[row];
        values[row] = isnan(value) ? missing_value() : value;
        if (!given->labels || isnan(value))
            continue;
        if (value < 1 || value > (double)label_count || value != floor(value))
            trap_raise(arena->trap, "error: row %zu of %s is %g, but its codes run from 1 to %zu", row + 1, given->name,
                       value, label_count);
        distinct += !seen[(size_t)value];
        seen[(size_t)value] = true;
    }
    TableColumn column = {table_for(dataset, given->table ? given->table : "the table", given->rows),
                          kept_text(arena, given->name),
                          values,
                          {labels.texts.items, label_count},
                          given->ordered,
                          .is_key = distinct && distinct == given->rows};
    LIST_PUSH(arena, dataset->columns, column);
}

static void add_choice(Dataset *dataset, const void *argument) {
    const ColumnChoice *given = argument;
    Arena *arena = &dataset->arena;
    if (given->columns.count == 0)
        trap_raise(arena->trap, "error: no columns are chosen for %s", given->name);
    for (size_t i = 0; i < dataset->choices.count; i++)
        if (strcmp(dataset->choices.items[i].name, given->name) == 0)
            trap_raise(arena->trap, "error: the columns of %s are chosen twice", given->name);
    const char **names = ARENA_NEW(arena, const char *, given->columns.count);
    for (size_t c = 0; c < given->columns.count; c++)
        names[c] = kept_text(arena, given->columns.texts[c]);
    LIST_PUSH(arena, dataset->choices, (ColumnChoice){kept_text(arena, given->name), {names, given->columns.count}});
}

static bool change(Dataset *dataset, void (*work)(Dataset *, const void *), const void *argument, Error *error) {
    Trap trap = {.error = error};
    dataset->arena.trap = &trap;
    if (setjmp(trap.jump)) {
        dataset->arena.trap = NULL;
        return false;
    }
    work(dataset, argument);
    dataset->arena.trap = NULL;
    return true;
}

bool posterity_data_add_column(PosterityData *data, PosterityTableColumn column, PosterityError *error) {
    return change(&data->dataset, add_column, &column, inner_error(error));
}

bool posterity_data_select(PosterityData *data, const char *name, size_t count, const char *const *columns,
                           PosterityError *error) {
    return change(&data->dataset, add_choice, &(ColumnChoice){name, {columns, count}}, inner_error(error));
}
