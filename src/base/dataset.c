#include "base/dataset.h"

#include "base/spelling.h"

const DataItem *dataset_find(const Dataset *dataset, const char *name) {
    for (size_t i = 0; dataset && i < dataset->items.count; i++)
        if (strcmp(dataset->items.items[i].name, name) == 0)
            return &dataset->items.items[i];
    return NULL;
}

const char *dataset_fault(const Dataset *dataset, const char *name) {
    for (size_t i = 0; dataset && i < dataset->faults.count; i++) {
        const DataFault *fault = &dataset->faults.items[i];
        size_t length = strlen(fault->name);
        if (strncmp(fault->name, name, length) == 0 && (name[length] == '\0' || name[length] == '.'))
            return fault->message;
    }
    return NULL;
}

size_t dataset_missing(const Dataset *dataset) {
    size_t missing = 0;
    for (size_t i = 0; i < dataset->items.count; i++)
        missing += dataset->items.items[i].missing;
    return missing;
}

const char *dataset_advice(Arena *arena, const Dataset *dataset, const char *name) {
    enum { SHOWN = 12 };
    NearMiss miss = {.word = name};
    const char *list = "";
    for (size_t i = 0; i < dataset->items.count; i++)
        near_miss_offer(&miss, dataset->items.items[i].name);
    for (size_t c = 0; c < dataset->columns.count; c++) {
        const char *own = dataset->columns.items[c].name;
        near_miss_offer(&miss, own);
        if (c <= SHOWN)
            list =
                arena_format(arena, c < SHOWN ? "%s%s'%.40s'" : "%s%s...", list, c ? ", " : "; the columns are ", own);
    }
    return miss.best ? arena_format(arena, "; did you mean '%s'?", miss.best) : list;
}

void dataset_lend(Dataset *owner, const Dataset *borrower) {
    for (size_t b = 0; b < owner->blocks.count; b++) {
        DataBlock *block = &owner->blocks.items[b];
        for (size_t i = 0; block->bulk.size >= BULK_BYTES && i < borrower->items.count; i++)
            if (borrower->items.items[i].values == block->bulk.bytes)
                block->lent = true;
    }
}

void dataset_keep_lent(Dataset *owner) {
    for (size_t b = 0; b < owner->blocks.count; b++)
        if (owner->blocks.items[b].bulk.size >= BULK_BYTES && !owner->blocks.items[b].lent)
            bulk_free(&owner->blocks.items[b].bulk);
}

void dataset_set_aside(Dataset *dataset) {
    if (!dataset->arena.spill)
        return;
    for (size_t i = 0; i < dataset->blocks.count; i++)
        bulk_set_aside(&dataset->blocks.items[i].bulk);
    arena_set_aside(&dataset->arena);
}

void dataset_free(Dataset *dataset) {
    for (size_t i = 0; i < dataset->blocks.count; i++)
        bulk_free(&dataset->blocks.items[i].bulk);
    arena_free(&dataset->arena);
    *dataset = (Dataset){0};
}

size_t table_row(const DataTable *table, size_t index) {
    RowRun run = {0, 1};
    for (size_t i = 0; i < table->runs.count && table->runs.items[i].index <= index; i++)
        run = table->runs.items[i];
    return run.row + index - run.index;
}

const char *column_place(Arena *arena, const TableColumn *column, size_t index) {
    return arena_format(arena, "row %zu, column '%.60s' of %s", table_row(column->table, index), column->name,
                        column->table->origin);
}

const char *item_place(Arena *arena, const DataItem *item, size_t index) {
    const TableColumn *column = item->columns ? item->columns[index % item->column_count] : NULL;
    return column ? column_place(arena, column, index / item->column_count)
                  : arena_format(arena, "element %zu in %s", index + 1, item->origin);
}
