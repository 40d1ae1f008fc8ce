/* The names and signatures of Stan's built-in functions.
 *
 * A function has one or more patterns, separated by "; ", such as "(array[*] T, int) -> T for T = vector|matrix":
 *     a|b               either type
 *     reals             real|vector|row_vector|array[] real
 *     ints              int|array[] int
 *     vectors           vector|row_vector|array[] vector|array[] row_vector
 *     for T = a|b       the pattern holds for each of these types
 *     array[*] a        any number of array dimensions, even none, the same throughout; each comma adds one more
 *     data a            must not depend on parameters
 *     (a, ...) -> b     a function of the user's; the call's own `...`, or its next `tuple(...)`, supplies the rest
 *     draws of a        one `a` when every argument is a scalar, otherwise an array of them
 *     , also complex    the pattern also holds with each real type replaced by its complex counterpart
 */
#pragma once

#include "base/arena.h"

typedef struct {
    const char *name;
    const char *patterns;
} BuiltinEntry;

/* NULL when there is no such function. The _lupdf and _lupmf forms go by their _lpdf and _lpmf names. */
const char *builtin_patterns(Arena *arena, const char *name);

/* A function of Stan's that Posterity checks but cannot run. */
bool builtin_is_absent(const char *name);

/* Every built-in function, sorted by name. */
const BuiltinEntry *builtin_list(Arena *arena, size_t *count);
