#include <stdlib.h>
#include <string.h>

#include "api/objects.h"
#include "lang/lang.h"

enum { NAME_LENGTH_MAX = 100 };

static const char *plain_name(Arena *arena, const char *path) {
    const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path, *dot = strrchr(file, '.');
    size_t length = dot ? (size_t)(dot - file) : strlen(file);
    char *name = arena_text(arena, file, length < NAME_LENGTH_MAX ? length : NAME_LENGTH_MAX);
    for (char *at = name; *at; at++)
        if (!strchr("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", *at) &&
            (*at != '-' || at == name))
            *at = '_';
    return *name ? name : "model";
}

static bool compile(PosterityProgram *program, const char *text, const char *name, Trap *trap) {
    if (setjmp(trap->jump))
        return false;
    Arena *arena = &program->arena;
    size_t length = strlen(text);
    program->source = (Source){arena_text(arena, name, strlen(name)), arena_text(arena, text, length), length};
    program->name = plain_name(arena, name);
    program->tree = lang_compile(arena, &program->source);
    return true;
}

PosterityProgram *posterity_program_parse(const char *text, const char *name, PosterityError *error) {
    PosterityProgram *program = malloc(sizeof *program);
    if (!program)
        return no_memory(inner_error(error));
    Trap trap = {.error = inner_error(error)};
    *program = (PosterityProgram){.owners = 1, .arena.trap = &trap};
    bool good = compile(program, text, name, &trap);
    program->arena.trap = NULL;
    if (good)
        return program;
    posterity_program_free(program);
    return NULL;
}

PosterityProgram *posterity_program_read(const char *path, PosterityError *error) {
    Text text = {0};
    if (!file_read(path, &text, inner_error(error)))
        return NULL;
    PosterityProgram *program = posterity_program_parse(text.bytes, path, error);
    text_free(&text);
    return program;
}

void posterity_program_free(PosterityProgram *program) {
    if (!program || --program->owners > 0)
        return;
    arena_free(&program->arena);
    free(program);
}

const char *posterity_program_name(const PosterityProgram *program) {
    return program->name;
}

const char *posterity_program_warning(const PosterityProgram *program, size_t index) {
    return index < (size_t)program->tree->warning_count ? program->tree->warnings[index] : NULL;
}

/* Returns the index of the first inclusion that lies beyond this source. */
static size_t write_source(Text *text, const Program *tree, const Source *source, size_t next) {
    size_t at = strncmp(source->text, UTF8_MARK, 3) == 0 ? 3 : 0;
    while (next < tree->inclusion_count && tree->inclusions[next].directive.source == source) {
        const Inclusion *inclusion = &tree->inclusions[next];
        text_add(text, source->text + at, inclusion->directive.start - at);
        next = write_source(text, tree, inclusion->source, next + 1);
        text_add(text, "\n", 1);
        at = inclusion->directive.end;
    }
    text_add(text, source->text + at, source->length - at);
    return next;
}

void program_write(Text *text, const PosterityProgram *program) {
    write_source(text, program->tree, &program->source, 0);
}

char *posterity_program_text(const PosterityProgram *program, PosterityError *error) {
    Text text = {0};
    program_write(&text, program);
    return public_text(&text, error);
}
