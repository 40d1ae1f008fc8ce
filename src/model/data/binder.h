/* What the files of this folder share. */
#pragma once

#include "model/data/bind.h"

/* A variable of the data block. */
typedef struct {
    const Variable *variable;
    const SizedType *sized;
    const char *name;
    DataItem item; /* it has a name once the sizes are known, and values unless there is a fault */
    bool given;    /* under its own name, not by columns */
    bool coded;    /* filled with the codes of a text column */
    bool faulty;
    const DataTable *rows_of; /* of a size that was taken from a table's length */
} Wanted;

typedef struct {
    const Program *program;
    const Dataset *given, *training;
    Dataset *bound;
    Arena *arena;
    LIST(Wanted) wanted;
    const char *inferred; /* "N = 9, J = 2" */
} Binder;

#define EACH_WANTED(each, binder)                                                                                      \
    for (Wanted * (each) = (binder)->wanted.items; (each) != (binder)->wanted.items + (binder)->wanted.count; (each)++)

/* bind.c */
void binder_fault(Binder *binder, Wanted *wanted, const char *format, ...) PRINTF_LIKE(3);
void binder_note(Binder *binder, const char *format, ...) PRINTF_LIKE(2);
/* The int of the data block that an expression names; NULL if it is anything else. */
Wanted *binder_size(const Binder *binder, const Expr *expr);
/* The expression for a dimension, from 0; NULL past the last. */
const Expr *declared_size(const SizedType *sized, int dimension);
bool bound_is(const Expr *bound, double number);

/* columns.c */
bool names_match(const char *a, const char *b); /* but for case, spaces and punctuation */
void fill_from_columns(Binder *binder, Wanted *wanted);

/* codes.c: codes this variable and all that share its upper bound. Returns their labels. */
Labels code_labels(Binder *binder, Wanted *wanted);

/* labels.c: a copy without control characters. NULL if memory ran out. */
char *label_text(Arena *arena, const char *label);

/* gaps.c: faults a variable whose missing values cannot be left out. */
void check_gaps(Binder *binder, Wanted *wanted);

/* strays.c: what the model block adds for the variable's rows apart from their densities; NULL if nothing. */
const Expr *find_stray_term(const Binder *binder, const Wanted *gappy);
