/* The table of names, and what a name's suffix says. */
#include <string.h>

#include "lang/compiler.h"

static const char keywords[] =
    "functions data parameters model return if else while for in break continue profile print reject fatal_error "
    "target void int real complex vector row_vector matrix complex_vector complex_row_vector complex_matrix tuple "
    "array";

bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

bool word_in(const char *words, const char *word) {
    size_t length = strlen(word);
    for (const char *at = words; length && (at = strstr(at, word)); at++)
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

bool name_is_unnormalized(const char *name) {
    return ends_with(name, "_lupdf") || ends_with(name, "_lupmf");
}

bool name_takes_bar(const char *name) {
    const char *suffix = strrchr(name, '_');
    return suffix && word_in("_lpdf _lupdf _lpmf _lupmf _cdf _lcdf _lccdf", suffix);
}

const char *name_stem(Arena *arena, const char *name) {
    const char *suffix = strrchr(name, '_');
    return suffix ? arena_text(arena, name, (size_t)(suffix - name)) : name;
}

const char *name_normalized(Arena *arena, const char *name) {
    if (!name_is_unnormalized(name))
        return name;
    return arena_format(arena, "%s_%s", name_stem(arena, name), ends_with(name, "_lupdf") ? "lpdf" : "lpmf");
}

/* The place that holds the name, or the free one where it belongs. The hash is FNV-1a. */
static Symbol **find_place(Symbol **symbols, size_t capacity, const char *text, size_t length) {
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)text[i]) * 16777619U;
    for (size_t at = hash;; at++) {
        Symbol **place = &symbols[at & (capacity - 1)];
        if (!*place || (strncmp((*place)->name, text, length) == 0 && !(*place)->name[length]))
            return place;
    }
}

static void grow_table(Compiler *compiler) {
    size_t capacity = compiler->symbol_capacity ? 4 * compiler->symbol_capacity : 64;
    Symbol **symbols = ARENA_NEW(compiler->arena, Symbol *, capacity);
    for (size_t i = 0; i < compiler->symbol_capacity; i++) {
        Symbol *symbol = compiler->symbols[i];
        if (symbol)
            *find_place(symbols, capacity, symbol->name, strlen(symbol->name)) = symbol;
    }
    compiler->symbols = symbols;
    compiler->symbol_capacity = capacity;
}

Symbol *symbol_intern(Compiler *compiler, const char *text, size_t length) {
    if (2 * compiler->symbol_count >= compiler->symbol_capacity)
        grow_table(compiler);
    Symbol **place = find_place(compiler->symbols, compiler->symbol_capacity, text, length);
    if (!*place) {
        Symbol *symbol = ARENA_NEW(compiler->arena, Symbol, 1);
        symbol->name = arena_text(compiler->arena, text, length);
        symbol->keyword = word_in(keywords, symbol->name);
        *place = symbol;
        compiler->symbol_count++;
    }
    return *place;
}

Symbol *symbol_named(Compiler *compiler, const char *name) {
    return symbol_intern(compiler, name, strlen(name));
}
