/* The patterns of builtins.h, read into a form that calls are matched against. */
#pragma once

#include "lang/compiler.h"

typedef struct Signature Signature;

typedef struct {
    TypeKind kind;
    int array_rank;
    bool open_rank; /* the call's own number of dimensions is added */
} Choice;

/* One argument, field or result. */
typedef struct {
    bool data_only;
    LIST(Choice) choices;
    const Signature *parts; /* the fields of a tuple, or the signature of a function */
} Slot;

struct Signature {
    LIST(Slot) slots;
    bool variadic;
    bool draws; /* the result is an array unless every argument is a scalar */
    Slot result;
};

struct Signatures {
    const char *patterns; /* NULL when the name is not built in */
    LIST(Signature) list;
};

const Signatures *signatures_of(Compiler *compiler, Symbol *symbol);
