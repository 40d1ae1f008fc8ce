/* Comparing and promoting types. */
#pragma once

#include "lang/lang.h"

enum { NO_FIT = -1 };

static inline Type type_of_kind(TypeKind kind) {
    return (Type){.kind = kind};
}

static inline bool type_is(Type type, TypeKind kind) {
    return type.kind == kind && type.array_rank == 0;
}

const char *kind_name(TypeKind kind);
bool kind_is_complex(TypeKind kind);
TypeKind kind_complex(TypeKind kind); /* the complex counterpart of a real kind; any other stays as it is */

bool type_equal(Type a, Type b);
bool type_is_discrete(Type type); /* made of integers only */

/* How many steps along int, real, complex turn `from` into `to`, or NO_FIT. */
int promotion_cost(Type from, Type to);

/* The least type that both promote to; TYPE_UNKNOWN when there is none. */
Type type_common(Arena *arena, Type a, Type b);
