/* Library functions written in C. Each file of them ends with a table, listed in tables.c. */
#pragma once

#include "stdlib/value.h"

typedef struct {
    const char *name;
    /* The checker has settled the types of a user's arguments, but not their sizes. Ints may stand for reals. */
    Value (*call)(Context *context, const Value *arguments, int count);
} Native;

/* NULL when the name has none. Tables end with a zero entry. */
const Native *native_find(const char *name);
const Primitive *primitive_find(const char *name);

/* False for a native that knows only real values. */
bool native_takes_complex(const Native *native);
