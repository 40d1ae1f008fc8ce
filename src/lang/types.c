#include "lang/types.h"

enum { FIELDS_SHOWN = 20 };

const char *kind_name(TypeKind kind) {
    static const char *const names[] = {"unknown",        "void",   "int",     "real",           "vector",
                                        "row_vector",     "matrix", "complex", "complex_vector", "complex_row_vector",
                                        "complex_matrix", "tuple",  "function"};
    return names[kind];
}

const char *type_name(Arena *arena, Type type) {
    const char *name = kind_name(type.kind);
    for (int i = 0; i < type.field_count && i < FIELDS_SHOWN; i++)
        name = arena_format(arena, "%s%s%s", name, i ? ", " : "(", type_name(arena, type.fields[i]));
    if (type.field_count)
        name = arena_format(arena, "%s%s)", name, type.field_count > FIELDS_SHOWN ? ", ..." : "");
    if (type.array_rank)
        name = arena_format(arena, "array[%.*s] %s", type.array_rank - 1, ",,,,,,,,,,,,,,,,", name);
    return name;
}

bool kind_is_complex(TypeKind kind) {
    return kind >= TYPE_COMPLEX && kind <= TYPE_COMPLEX_MATRIX;
}

TypeKind kind_complex(TypeKind kind) {
    return kind >= TYPE_REAL && kind <= TYPE_MATRIX ? kind + (TYPE_COMPLEX - TYPE_REAL) : kind;
}

bool type_equal(Type a, Type b) {
    return promotion_cost(a, b) == 0;
}

bool type_is_discrete(Type type) {
    for (int i = 0; i < type.field_count; i++)
        if (!type_is_discrete(type.fields[i]))
            return false;
    return type.kind == TYPE_INT || type.kind == TYPE_TUPLE;
}

int promotion_cost(Type from, Type to) {
    if (from.array_rank != to.array_rank || from.field_count != to.field_count)
        return NO_FIT;
    if (from.kind == TYPE_INT && to.kind != TYPE_INT)
        return to.kind == TYPE_REAL ? 1 : to.kind == TYPE_COMPLEX ? 2 : NO_FIT;
    if (from.kind != to.kind)
        return kind_complex(from.kind) == to.kind ? 1 : NO_FIT;
    int total = 0;
    for (int i = 0; i < from.field_count; i++) {
        int cost = promotion_cost(from.fields[i], to.fields[i]);
        if (cost == NO_FIT)
            return NO_FIT;
        total += cost;
    }
    return total;
}

Type type_common(Arena *arena, Type a, Type b) {
    if (promotion_cost(b, a) != NO_FIT)
        return a;
    if (promotion_cost(a, b) != NO_FIT)
        return b;
    if (a.kind != TYPE_TUPLE || a.array_rank != b.array_rank || a.field_count != b.field_count)
        return type_of_kind(TYPE_UNKNOWN);
    Type *fields = ARENA_NEW(arena, Type, (size_t)a.field_count);
    for (int i = 0; i < a.field_count; i++) {
        fields[i] = type_common(arena, a.fields[i], b.fields[i]);
        if (fields[i].kind == TYPE_UNKNOWN)
            return fields[i];
    }
    a.fields = fields;
    return a;
}
