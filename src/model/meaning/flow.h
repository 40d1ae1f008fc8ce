/* Which variables are made from which, read off the program's text without running it. */
#pragma once

#include "base/arena.h"
#include "base/words.h"
#include "lang/ast.h"

/* An assignment, a loop over a container, or an argument on its way into a function. */
typedef struct {
    const Variable *to;
    const Expr *from;
    BlockKind block;
    bool accumulates; /* the new value builds on the old */
    Span span;
} Flow;

typedef struct {
    const Expr *call;
    BlockKind block;
} CallSite;

typedef struct {
    Arena *arena;
    LIST(Flow) flows;
    LIST(CallSite) calls;
    LIST(const Stmt *) declarations;
} Flows;

typedef LIST(const Variable *) VariableSet;

Flows flows_read(Arena *arena, const Program *program);

bool set_has(const VariableSet *set, const Variable *variable);
bool set_add(Arena *arena, VariableSet *set, const Variable *variable); /* false if it was there */

/* Whether the values of any of the variables go into the expression; their use as indices or for sizes does not count.
 */
bool expr_uses(const Expr *expr, const VariableSet *set);
bool expr_uses_only_data(const Expr *expr);
/* Adds all that is made from the set's variables. */
void flows_spread(const Flows *flows, VariableSet *set);

/* The variable whose elements an expression picks or rearranges; NULL if it computes something. */
const Variable *expr_source(const Expr *expr);
/* The variables of the data and transformed data blocks whose elements are variates. */
VariableSet flows_observed(const Flows *flows);
