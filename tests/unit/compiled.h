/* Compiles Stan text for the tests of the language. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "lang/lang.h"

#define COUNT(items) (sizeof(items) / sizeof *(items))

/* The state of each test. */
typedef struct {
    Error error;
    Trap trap;
    Arena arena;
} Bench;

static inline int bench_open(void **state) {
    Bench *bench = *state = test_calloc(1, sizeof(Bench));
    bench->trap.error = &bench->error;
    bench->arena.trap = &bench->trap;
    return 0;
}

static inline int bench_close(void **state) {
    arena_free(&((Bench *)*state)->arena);
    test_free(*state);
    return 0;
}

#define BENCH_TEST(test) cmocka_unit_test_setup_teardown(test, bench_open, bench_close)

static inline const Source *source_of(Bench *bench, const char *name, const char *text) {
    return arena_copy(&bench->arena, &(Source){name, text, strlen(text)}, 1, sizeof(Source));
}

/* NULL when the program is refused. */
static inline const Program *try_source(Bench *bench, const Source *source) {
    if (setjmp(bench->trap.jump))
        return NULL;
    return lang_compile(&bench->arena, source);
}

static inline const Program *accepted(Bench *bench, const char *text) {
    const Program *program = try_source(bench, source_of(bench, "m.stan", text));
    if (!program)
        fail_msg("refused: %.300s\n%s", text, bench->error.message);
    return program;
}

static inline void assert_says(const Bench *bench, const char *words) {
    if (!strstr(bench->error.message, words))
        fail_msg("expected \"%s\" in:\n%s", words, bench->error.message);
}

static inline void assert_refused(Bench *bench, const char *text, const char *words) {
    if (try_source(bench, source_of(bench, "m.stan", text)))
        fail_msg("accepted: %.300s", text);
    assert_says(bench, words);
}

static inline const Stmt *last_statement(const Program *program, BlockKind block) {
    return program->blocks[block]->statements[program->blocks[block]->count - 1];
}
