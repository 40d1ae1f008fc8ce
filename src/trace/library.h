/* What a built-in name stands for. The library's Stan functions are parsed when first asked for. */
#pragma once

#include "base/hash.h"
#include "lang/ast.h"
#include "stdlib/native.h"

typedef enum { ROLE_PLAIN, ROLE_DENSITY, ROLE_LOG_CDF, ROLE_CDF, ROLE_RNG } Role;

typedef struct Builtin {
    const char *name;
    LIST(const Function *) overloads;
    const Native *native;
    const Primitive *primitive;
    Role role;
    const char *family;                         /* "normal" for normal_lpdf, and so on */
    const struct Builtin *parameters, *variate; /* the family's checks */
    const struct Builtin *same_as;              /* the _lpdf of an _lupdf; the _lcdf of a _cdf with no definition */
} Builtin;

/* Serves one thread. Starts as `{.arena = arena}`. */
typedef struct {
    Arena *arena;
    Source source;
    Numbering names;
    LIST(struct LibraryEntry) entries;
} Library;

/* Never NULL; see builtin_exists. */
const Builtin *library_find(Library *library, const char *name);

static inline bool builtin_exists(const Builtin *builtin) {
    return builtin->overloads.count || builtin->native || builtin->primitive ||
           (builtin->same_as && builtin_exists(builtin->same_as));
}
