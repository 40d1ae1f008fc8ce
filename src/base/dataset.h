/* Named arrays of numbers: a model's data or starting values, whatever they were read from. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

#include "base/arena.h"
#include "base/bulk.h"

enum { RANK_MAX = 12 };

/* A missing value is a signalling NaN, which copying keeps and no arithmetic produces. */
#define MISSING_BITS UINT64_C(0x7FF2000000000000)

static inline double missing_value(void) {
    double value;
    memcpy(&value, &(uint64_t){MISSING_BITS}, sizeof value);
    return value;
}

static inline bool is_missing(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits == MISSING_BITS;
}

/* The texts for which the codes 1, 2, ... stand. */
typedef struct {
    const char *const *texts;
    size_t count;
} Labels;

/* From the value at `index` on, values lie in consecutive rows of the file, starting with `row`. */
typedef struct {
    size_t index, row;
} RowRun;

typedef struct {
    const char *origin;
    size_t rows;
    LIST(RowRun) runs; /* none if the rows count from 1 */
} DataTable;

typedef struct {
    const DataTable *table;
    const char *name;
    const double *values;
    Labels labels;     /* if there are any, the values are their codes */
    bool ordered;      /* whether the order of the labels was chosen */
    bool is_key;       /* whether each row has a label of its own */
    const char *fault; /* why it cannot be used, if so */
} TableColumn;

/* Field 2 of the tuple t is named "t.2"; in an array of tuples, the array's sizes come before the field's own.
 * A complex number is a last size of 2. An empty array has only the sizes that its text showed. */
typedef struct {
    const char *name;
    const char *origin; /* the file it came from, for messages */
    int rank;
    size_t sizes[RANK_MAX];
    size_t count;
    const double *values; /* the last index runs fastest */
    Labels labels;        /* of the codes in an array, of the columns of a matrix, or of the indices up to a size */
    const TableColumn *const *columns; /* that it was filled from, side by side; NULL if none */
    size_t column_count;
    size_t missing; /* how many values are, once it is known that the program can do without them */
} DataItem;

/* A variable that was given but could not be read. It matters only if something asks for it. */
typedef struct {
    const char *name;
    const char *message; /* names the file, the place and the cause; "" if that is another variable's fault */
} DataFault;

/* A variable that is to be filled from columns of other names. */
typedef struct {
    const char *name;
    Labels columns;
} ColumnChoice;

/* The values of a table's column. */
typedef struct {
    Bulk bulk;
    atomic_bool lent; /* to an item of another dataset */
} DataBlock;

/* Starts as `{0}`; dataset_free releases the arena, which holds the items, and the blocks. */
typedef struct {
    Arena arena;
    LIST(DataItem) items;
    LIST(DataFault) faults;
    LIST(TableColumn) columns; /* become items only when a program asks for them; see model/data/bind.h */
    LIST(ColumnChoice) choices;
    LIST(const char *) notes;
    LIST(DataBlock) blocks;
} Dataset;

/* NULL when there is no such item, or no dataset. */
const DataItem *dataset_find(const Dataset *dataset, const char *name);
/* Why an item, or the variable that it is a field of, could not be read; NULL when it was read or never given. */
const char *dataset_fault(const Dataset *dataset, const char *name);
size_t dataset_missing(const Dataset *dataset); /* values, in all items */
/* To follow the news that a name is not there: "; did you mean ...?", the columns that are, or "". */
const char *dataset_advice(Arena *arena, const Dataset *dataset, const char *name);
/* Notes which of the owner's large blocks the borrower's items point to. Threads may do so at once. */
void dataset_lend(Dataset *owner, const Dataset *borrower);
/* Frees the other large blocks, after which the owner's columns keep only their names and labels. */
void dataset_keep_lent(Dataset *owner);
/* Gives back the memory of all that lies in files. */
void dataset_set_aside(Dataset *dataset);
void dataset_free(Dataset *dataset);

/* As a spreadsheet numbers it. */
size_t table_row(const DataTable *table, size_t index);
/* "row 7, column 'age' of a.csv" */
const char *column_place(Arena *arena, const TableColumn *column, size_t index);
/* The same for a value of an item, or else "element 3 in a.json". */
const char *item_place(Arena *arena, const DataItem *item, size_t index);
