#include "lang/builtins.h"

#include <stdlib.h>
#include <string.h>

#include "lang/builtin_table.h"
#include "lang/compiler.h"

static const BuiltinRow *const tables[] = {function_rows, distribution_rows};

enum { TABLE_COUNT = sizeof tables / sizeof *tables };

static const char *row_patterns(Arena *arena, const BuiltinRow *row, const char *suffix) {
    if (strcmp(suffix, "_rng") != 0 || strcmp(row->suffixes, "_rng") == 0)
        return row->patterns;
    const char *parameters = strchr(row->patterns, ' ') + 1;
    return arena_format(arena, "(%.*s) -> draws of %s", (int)strcspn(parameters, ")"), parameters,
                        starts_with(row->patterns, "(int") ? "int" : "real");
}

const char *builtin_patterns(Arena *arena, const char *name) {
    const char *stem = name_stem(arena, name), *suffix = name + strlen(stem);
    for (size_t i = 0; i < TABLE_COUNT; i++)
        for (const BuiltinRow *row = tables[i]; row->names; row++) {
            if (!row->suffixes && word_in(row->names, name))
                return row->patterns;
            if (row->suffixes && word_in(row->suffixes, suffix) && word_in(row->names, stem))
                return row_patterns(arena, row, suffix);
        }
    return NULL;
}

bool builtin_is_absent(const char *name) {
    return strstr(name, "laplace_") != NULL;
}

/* Copies the word at the cursor and steps to the next. */
static const char *take_word(Arena *arena, const char **cursor) {
    size_t length = strcspn(*cursor, " ");
    const char *word = arena_text(arena, *cursor, length);
    *cursor += length + ((*cursor)[length] == ' ');
    return word;
}

static int compare_builtins(const void *a, const void *b) {
    return strcmp(((const BuiltinEntry *)a)->name, ((const BuiltinEntry *)b)->name);
}

const BuiltinEntry *builtin_list(Arena *arena, size_t *count) {
    LIST(BuiltinEntry) list = {0};
    for (size_t i = 0; i < TABLE_COUNT; i++)
        for (const BuiltinRow *row = tables[i]; row->names; row++)
            for (const char *names = row->names; *names;) {
                const char *stem = take_word(arena, &names), *suffixes = row->suffixes ? row->suffixes : "";
                do {
                    const char *suffix = take_word(arena, &suffixes);
                    LIST_PUSH(
                        arena, list,
                        (BuiltinEntry){arena_format(arena, "%s%s", stem, suffix), row_patterns(arena, row, suffix)});
                } while (*suffixes);
            }
    if (list.count)
        qsort(list.items, list.count, sizeof(BuiltinEntry), compare_builtins);
    *count = list.count;
    return list.items;
}
