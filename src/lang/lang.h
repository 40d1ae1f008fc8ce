/* Stan text to a typed tree. Results live in the arena, whose trap is raised with the first error. */
#pragma once

#include "base/arena.h"
#include "lang/ast.h"

/* The source must outlive the program. `#include` looks in the folder of source->name. */
const Program *lang_compile(Arena *arena, const Source *source);

/* Parses the one function definition that starts at `start`, for the standard library. Variables get their slots,
 * but nothing is typed: every call is left as a built-in, any name may be defined, and strings may be arguments. */
const Function *lang_parse_library_function(Arena *arena, const Source *source, uint32_t start);

const char *type_name(Arena *arena, Type type);
