/* Reads the notation of builtins.h. The patterns are the project's own, and a test reads them all. */
#include "lang/signatures.h"

#include <string.h>

#include "lang/builtins.h"
#include "lang/types.h"

typedef struct {
    Arena *arena;
    const char *at;
    TypeKind variable; /* what T stands for */
    bool complex;
} Reader;

static const struct {
    const char *name, *choices;
} classes[] = {
    {"reals", "real|vector|row_vector|array[] real"},
    {"ints", "int|array[] int"},
    {"vectors", "vector|row_vector|array[] vector|array[] row_vector"},
};

static Signature read_signature(Reader *reader, bool has_result);

static bool take(Reader *reader, const char *text) {
    if (*reader->at != *text || !starts_with(reader->at, text))
        return false;
    reader->at += strlen(text);
    return true;
}

static void require(Reader *reader, bool found) {
    if (!found)
        trap_raise(reader->arena->trap, "internal error: a built-in signature is malformed at '%s'", reader->at);
}

static TypeKind read_kind(Reader *reader) {
    if (take(reader, "complex T"))
        return kind_complex(reader->variable);
    if (take(reader, "T"))
        return reader->variable;
    /* Downwards, since "complex" begins the names after it. */
    TypeKind kind = TYPE_TUPLE;
    while (kind != TYPE_VOID && !take(reader, kind_name(kind)))
        kind--;
    require(reader, kind != TYPE_VOID);
    return kind;
}

static void read_choices(Reader *reader, Slot *slot);

static bool read_class(Reader *reader, Slot *slot) {
    for (size_t i = 0; i < sizeof classes / sizeof *classes; i++)
        if (take(reader, classes[i].name)) {
            read_choices(&(Reader){.arena = reader->arena, .at = classes[i].choices}, slot);
            return true;
        }
    return false;
}

static void read_parts(Reader *reader, Slot *slot, bool has_result) {
    Signature parts = read_signature(reader, has_result);
    slot->parts = arena_copy(reader->arena, &parts, 1, sizeof parts);
}

static void read_choices(Reader *reader, Slot *slot) {
    do {
        if (read_class(reader, slot))
            continue;
        Choice choice = {0};
        if (take(reader, "array[")) {
            choice.open_rank = take(reader, "*");
            for (choice.array_rank = !choice.open_rank; take(reader, ",");)
                choice.array_rank++;
            require(reader, take(reader, "] "));
        }
        choice.kind = *reader->at == '(' ? TYPE_FUNCTION : read_kind(reader);
        if (reader->complex)
            choice.kind = kind_complex(choice.kind);
        if (choice.kind == TYPE_TUPLE || choice.kind == TYPE_FUNCTION)
            read_parts(reader, slot, choice.kind == TYPE_FUNCTION);
        LIST_PUSH(reader->arena, slot->choices, choice);
    } while (take(reader, "|"));
}

static Signature read_signature(Reader *reader, bool has_result) {
    Signature signature = {0};
    require(reader, take(reader, "("));
    for (; !take(reader, ")"); take(reader, ", ")) {
        signature.variadic = take(reader, "...");
        if (signature.variadic)
            continue;
        Slot slot = {.data_only = take(reader, "data ")};
        read_choices(reader, &slot);
        LIST_PUSH(reader->arena, signature.slots, slot);
    }
    if (has_result) {
        require(reader, take(reader, " -> "));
        signature.draws = take(reader, "draws of ");
        read_choices(reader, &signature.result);
    }
    return signature;
}

/* Adds a signature for each T, and its complex twin. Returns the start of the next pattern. */
static const char *read_pattern(Arena *arena, const char *pattern, Signatures *signatures) {
    Reader ending = {.arena = arena, .at = pattern};
    Signature plain = read_signature(&ending, true);
    Slot variable = {0};
    if (take(&ending, " for T = "))
        read_choices(&ending, &variable);
    bool twin = take(&ending, ", also complex");
    require(&ending, take(&ending, "; ") || !*ending.at);

    if (!variable.choices.count) {
        LIST_PUSH(arena, signatures->list, plain);
        if (twin)
            LIST_PUSH(arena, signatures->list, read_signature(&(Reader){arena, pattern, TYPE_UNKNOWN, true}, true));
    }
    for (size_t i = 0; i < variable.choices.count; i++) {
        TypeKind kind = variable.choices.items[i].kind;
        for (int complex = 0; complex <= (twin && kind != TYPE_INT); complex++)
            LIST_PUSH(arena, signatures->list, read_signature(&(Reader){arena, pattern, kind, complex}, true));
    }
    return ending.at;
}

const Signatures *signatures_of(Compiler *compiler, Symbol *symbol) {
    if (!symbol->builtin) {
        Signatures *signatures = ARENA_NEW(compiler->arena, Signatures, 1);
        signatures->patterns = builtin_patterns(compiler->arena, symbol->name);
        for (const char *at = signatures->patterns; at && *at;)
            at = read_pattern(compiler->arena, at, signatures);
        symbol->builtin = signatures;
    }
    return symbol->builtin;
}
