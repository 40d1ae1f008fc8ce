#include "io/json_runs.h"

#include <string.h>

#include "io/number.h"

typedef struct {
    const char *start;
    size_t length;
} Name;

typedef struct {
    RunJson *json;
    const Source *source;
    Arena *arena;
    const char *copied; /* the source before this is in the skeleton */
    double *values;     /* where the next run's go */
    LIST(Name) names;
} Scanner;

static _Noreturn void refuse(const Scanner *scanner, const char *at, const char *message, const char *hint) {
    uint32_t offset = (uint32_t)(at - scanner->source->text);
    error_at(scanner->arena->trap->error, (Span){scanner->source, offset, offset + 1}, message, hint);
    trap_unwind(scanner->arena->trap);
}

static inline bool is_space(char c) {
    return c == ' ' || c == '\n' || c == '\t' || c == '\r';
}

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool in_word(char c) {
    return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '.' || c == '+' || c == '-' || c == '_';
}

static const char *skip_space(const char *at) {
    while (is_space(*at))
        at++;
    return at;
}

/* A zero before other digits is most likely the tail of 1,000. */
static const char *scan_number(const Scanner *scanner, const char *at, double *value) {
    const char *end = number_from_text(at, scanner->source->text + scanner->source->length, value);
    return end && !in_word(*end) && !(at[0] == '0' && is_digit(at[1])) ? end : NULL;
}

static const char *scan_word(Scanner *scanner, const char *start, bool in_list) {
    double value;
    const char *end = scan_number(scanner, start, &value);
    if (!end) {
        for (end = start; in_word(*end);)
            end++;
        if (*skip_space(end) == ':')
            refuse(scanner, start, "a name needs quotation marks round it", NULL);
        if (strncasecmp(start, "true", 4) != 0 && strncasecmp(start, "false", 5) != 0 &&
            strncasecmp(start, "null", 4) != 0)
            refuse(scanner, start, "this is not a number", "write numbers like 1200, -0.5, 1e-3, Inf or NaN");
        return end;
    }
    NumberRun run = {.values = scanner->values, .start = (size_t)(start - scanner->source->text)};
    for (const char *next = end, *comma; next;) {
        scanner->values[run.count++] = value;
        end = next;
        comma = skip_space(end);
        next = *comma == ',' ? scan_number(scanner, skip_space(comma + 1), &value) : NULL;
        if (next && !in_list)
            refuse(scanner, comma, "two numbers stand where one value belongs",
                   "the decimal mark is a point, as in 2.5, and a list needs brackets, as in [2, 5]");
    }
    RunJson *json = scanner->json;
    text_add(&json->skeleton, scanner->copied, (size_t)(start - scanner->copied));
    run.skeleton_start = json->skeleton.length;
    text_number(&json->skeleton, (double)json->runs.count);
    run.skeleton_end = json->skeleton.length;
    run.end = (size_t)(end - scanner->source->text);
    LIST_PUSH(scanner->arena, json->runs, run);
    scanner->values += run.count;
    return scanner->copied = end;
}

static const char *skip_string(const char *at) {
    char quote = *at++;
    for (; *at && *at != quote; at++)
        at += at[0] == '\\' && at[1];
    return at + (*at != '\0');
}

/* json-c would keep the last value without a word. */
static void add_name(Scanner *scanner, Name name) {
    for (size_t i = 0; i < scanner->names.count; i++)
        if (scanner->names.items[i].length == name.length &&
            memcmp(scanner->names.items[i].start, name.start, name.length) == 0)
            refuse(scanner, name.start,
                   arena_format(scanner->arena, "%.*s is given twice", (int)name.length, name.start), NULL);
    if (scanner->names.count == JSON_NAMES_MAX)
        refuse(scanner, name.start, arena_format(scanner->arena, "there are over %d names", JSON_NAMES_MAX), NULL);
    LIST_PUSH(scanner->arena, scanner->names, name);
}

static void scan(Scanner *scanner) {
    uint64_t lists = 0; /* a bit for each open bracket, set for `[`; json-c refuses more than fit */
    long depth = 0;
    const char *at = scanner->source->text;
    while (*at) {
        if (*at == '"' || *at == '\'') {
            const char *start = at;
            at = skip_string(at);
            if (depth == 1 && *skip_space(at) == ':')
                add_name(scanner, (Name){start + 1, (size_t)(at - start - 2)});
        } else if (at[0] == '/' && (at[1] == '/' || at[1] == '*')) {
            const char *close = at[1] == '/' ? "\n" : "*/", *end = strstr(at + 2, close);
            at = end ? end + strlen(close) : at + strlen(at);
        } else if (in_word(*at)) {
            at = scan_word(scanner, at, lists & 1);
        } else {
            if (*at == '[' || *at == '{')
                depth++, lists = lists << 1 | (*at == '[');
            else if (*at == ']' || *at == '}')
                depth--, lists >>= 1;
            at++;
        }
    }
    text_add(&scanner->json->skeleton, scanner->copied, (size_t)(at - scanner->copied));
}

static size_t source_offset(const RunJson *json, size_t skeleton_offset) {
    for (size_t i = json->runs.count; i-- > 0;) {
        const NumberRun *run = &json->runs.items[i];
        if (skeleton_offset >= run->skeleton_start)
            return skeleton_offset < run->skeleton_end ? run->start : run->end + skeleton_offset - run->skeleton_end;
    }
    return skeleton_offset;
}

void run_json_parse(RunJson *json, const Source *source, Arena *arena) {
    if (source->length >= UINT32_MAX)
        trap_raise(arena->trap, "%s: error: a JSON file must be under 4 GB", source->name);
    /* Numbers stand at least a byte apart. Pages that are never written cost nothing. */
    Scanner scanner = {json, source, arena, source->text, arena_take(arena, source->length / 2 + 1, sizeof(double)),
                       {0}};
    scan(&scanner);
    if (json->skeleton.failed)
        trap_raise(arena->trap, "%s: error: out of memory", source->name);
    JsonFault fault;
    json->root = json_parse(json->skeleton.bytes, json->skeleton.length, &fault);
    if (fault.reason)
        refuse(&scanner, source->text + source_offset(json, fault.offset),
               arena_format(arena, "this is not valid JSON: %s", fault.reason), NULL);
}

void run_json_free(RunJson *json) {
    json_free(json->root);
    text_free(&json->skeleton);
}
