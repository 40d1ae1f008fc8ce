#include "trace/library.h"

#include "lang/lang.h"
#include "trace/intrinsics.h"

/* The build joins src/stdlib/stan into this one text. */
extern const char library_text[];

struct LibraryEntry {
    LIST(uint32_t) starts;
    Builtin *builtin;
};

static struct LibraryEntry *entry_of(Library *library, const char *name, size_t length) {
    uint32_t number = numbering_of(&library->names, hash_bytes(length, name, length));
    if (number == library->entries.count)
        LIST_PUSH(library->arena, library->entries, (struct LibraryEntry){0});
    return &library->entries.items[number];
}

/* The name is the word before the first parenthesis that does not belong to a tuple type. */
static void index_definition(Library *library, const char *line) {
    const char *name, *end = line;
    do {
        end = strchr(end + 1, '(');
        for (name = end; name > line && !strchr(" (", name[-1]);)
            name--;
    } while (end - name == 5 && memcmp(name, "tuple", 5) == 0);
    struct LibraryEntry *entry = entry_of(library, name, (size_t)(end - name));
    LIST_PUSH(library->arena, entry->starts, (uint32_t)(line - library_text));
}

static void index_text(Library *library) {
    library->source = (Source){"standard library", library_text, strlen(library_text)};
    library->names.arena = library->arena;
    for (const char *line = library_text; *line; line = strchr(line, '\n') + 1)
        if (*line >= 'a' && *line <= 'z')
            index_definition(library, line);
}

static const Builtin *relative(Library *library, const Builtin *builtin, const char *suffix) {
    return library_find(library, arena_format(library->arena, "%s%s", builtin->family, suffix));
}

static void find_family(Library *library, Builtin *builtin) {
    static const struct {
        const char *suffix;
        Role role;
        const char *same_as;
    } roles[] = {
        {"_lpdf", ROLE_DENSITY, NULL},     {"_lpmf", ROLE_DENSITY, NULL}, {"_lupdf", ROLE_DENSITY, "_lpdf"},
        {"_lupmf", ROLE_DENSITY, "_lpmf"}, {"_lcdf", ROLE_LOG_CDF, NULL}, {"_lccdf", ROLE_LOG_CDF, NULL},
        {"_cdf", ROLE_CDF, "_lcdf"},       {"_rng", ROLE_RNG, NULL},      {"_unnorm", ROLE_LOG_CDF, NULL},
    };
    const char *suffix = strrchr(builtin->name, '_');
    for (size_t i = 0; suffix && i < sizeof roles / sizeof *roles; i++) {
        if (strcmp(suffix, roles[i].suffix) != 0)
            continue;
        builtin->role = roles[i].role;
        builtin->family = arena_text(library->arena, builtin->name, (size_t)(suffix - builtin->name));
        builtin->parameters = relative(library, builtin, "_parameters");
        if (builtin->role == ROLE_DENSITY)
            builtin->variate = relative(library, builtin, "_variate");
        if (roles[i].same_as && !builtin_exists(builtin))
            builtin->same_as = relative(library, builtin, roles[i].same_as);
    }
}

const Builtin *library_find(Library *library, const char *name) {
    if (!library->source.text)
        index_text(library);
    size_t length = strlen(name);
    struct LibraryEntry *entry = entry_of(library, name, length);
    if (entry->builtin)
        return entry->builtin;

    Builtin *builtin = entry->builtin = ARENA_NEW(library->arena, Builtin, 1);
    builtin->name = arena_text(library->arena, name, length);
    for (size_t i = 0; i < entry->starts.count; i++) {
        const Function *function =
            lang_parse_library_function(library->arena, &library->source, entry->starts.items[i]);
        LIST_PUSH(library->arena, builtin->overloads, function);
    }
    builtin->native = intrinsic_find(name);
    if (!builtin->native)
        builtin->native = native_find(name);
    builtin->primitive = primitive_find(name);
    find_family(library, builtin);
    return builtin;
}
