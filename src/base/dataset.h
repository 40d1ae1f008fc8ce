/* Named arrays of numbers: a model's data or starting values, whatever they were read from. */
#pragma once

#include "base/arena.h"

enum { RANK_MAX = 12 };

/* Field 2 of the tuple t is named "t.2"; in an array of tuples, the array's sizes come before the field's own.
 * A complex number is a last size of 2. An empty array has only the sizes that its text showed. */
typedef struct {
    const char *name;
    const char *origin; /* the file it came from, for messages */
    int rank;
    size_t sizes[RANK_MAX];
    size_t count;
    const double *values; /* the last index runs fastest */
} DataItem;

/* A variable that was given but could not be read. It matters only if something asks for it. */
typedef struct {
    const char *name;
    const char *message; /* names the file, the place and the cause */
} DataFault;

/* Starts as `{0}`; dataset_free releases the arena, which holds the items. */
typedef struct {
    Arena arena;
    LIST(DataItem) items;
    LIST(DataFault) faults;
} Dataset;

/* NULL when there is no such item, or no dataset. */
const DataItem *dataset_find(const Dataset *dataset, const char *name);
/* Why an item, or the variable that it is a field of, could not be read; NULL when it was read or never given. */
const char *dataset_fault(const Dataset *dataset, const char *name);
void dataset_free(Dataset *dataset);
