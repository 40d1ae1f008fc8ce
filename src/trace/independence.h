/* Whether the passes of a `for` loop can run in any order, judged from its text. */
#pragma once

#include "base/arena.h"
#include "lang/ast.h"

enum { ACCUMULATED = -1 };

/* A variable from outside the loop that the loop assigns to. Either each pass keeps to its own part, having the loop
 * variable as the index in position `axis`, or the variable is a scalar that is only ever added to. */
typedef struct {
    const Variable *variable;
    int axis;
} LoopOutput;

typedef LIST(LoopOutput) LoopOutputs;

bool passes_are_independent(Arena *arena, const Stmt *loop, LoopOutputs *outputs);
