/* The library has what the checker accepts, and docs/functions.md lists it. To rewrite that page, run this test with
 * POSTERITY_WRITE_DOCS=1. */
#include <stdio.h>
#include <stdlib.h>

#include "compiled.h"
#include "io/text.h"
#include "lang/builtins.h"
#include "trace/library.h"

static const char INTRODUCTION[] =
    "# Functions\n\n"
    "Posterity has these functions of Stan 2.39, with gradients. The page is generated from the type checker's table "
    "by\n"
    "`tests/unit/test_functions.c`. Every `_lpdf` and `_lpmf` also has its `_lupdf` or `_lupmf` and its `~` form.\n"
    "[solvers.md](solvers.md) and [complex.md](complex.md) say how those parts of the library behave.\n\n"
    "| Notation | Meaning |\n"
    "|---|---|\n"
    "| `a\\|b` | either type |\n"
    "| `reals`, `ints` | a scalar, or a vector, row vector or array of them |\n"
    "| `vectors` | a vector or row vector, or an array of them |\n"
    "| `for T = a\\|b` | the signature holds for each of these types |\n"
    "| `array[*] a` | any number of array dimensions, even none, the same throughout; each comma adds one more |\n"
    "| `data a` | must not depend on parameters |\n"
    "| `(a, ...) -> b` as an argument | a function of yours; the call's last arguments supply its `...` |\n"
    "| `draws of a` | one `a` when every argument is a scalar, otherwise an array of them |\n"
    "| `also complex` | the signature also holds with each real type replaced by its complex counterpart |\n";

static void every_name_runs_unless_it_is_listed_as_absent(void **state) {
    Bench *bench = *state;
    if (setjmp(bench->trap.jump))
        fail_msg("%s", bench->error.message);
    Library library = {.arena = &bench->arena};
    size_t count, wrong = 0;
    const BuiltinEntry *entries = builtin_list(&bench->arena, &count);
    for (size_t i = 0; i < count; i++) {
        if (builtin_exists(library_find(&library, entries[i].name)) != builtin_is_absent(entries[i].name))
            continue;
        print_error("%s\n", entries[i].name);
        wrong++;
    }
    assert_true(count > 550);
    assert_int_equal(wrong, 0);
}

static void add(Text *page, const char *piece) {
    text_add(page, piece, strlen(piece));
}

static void add_patterns(Text *page, const char *patterns) {
    for (const char *at = patterns; *at; at++) {
        if (*at == ';')
            add(page, *++at ? "`<br>`" : "");
        else
            text_add(page, *at == '|' ? "\\|" : at, *at == '|' ? 2 : 1);
    }
}

/* Names with the same signatures share a row. */
static void add_rows(Text *page, const BuiltinEntry *entries, size_t count, bool *done) {
    for (size_t i = 0; i < count; i++) {
        if (done[i])
            continue;
        for (size_t k = i; k < count; k++) {
            if (done[k] || strcmp(entries[k].patterns, entries[i].patterns) != 0)
                continue;
            add(page, k == i ? "| `" : "`, `");
            add(page, entries[k].name);
            done[k] = true;
        }
        add(page, "` | `");
        add_patterns(page, entries[i].patterns);
        add(page, "` |\n");
    }
}

static void the_page_is_current(void **state) {
    Bench *bench = *state;
    size_t count;
    const BuiltinEntry *entries = builtin_list(&bench->arena, &count);
    bool *done = ARENA_NEW(&bench->arena, bool, count);
    Text page = {0}, saved = {0};
    add(&page, INTRODUCTION);
    add(&page, "\n## Absent\n\nA program that calls one of these is refused before it runs:\n\n");
    for (size_t i = 0; i < count; i++)
        if ((done[i] = builtin_is_absent(entries[i].name)))
            add(&page, arena_format(&bench->arena, "- `%s`\n", entries[i].name));
    add(&page, "\n## Signatures\n\n| Functions | Signatures |\n|---|---|\n");
    add_rows(&page, entries, count, done);

    int root = (int)(strlen(__FILE__) - strlen("tests/unit/test_functions.c"));
    const char *path = arena_format(&bench->arena, "%.*sdocs/functions.md", root, __FILE__);
    if (getenv("POSTERITY_WRITE_DOCS")) {
        FILE *file = fopen(path, "w");
        assert_true(file && fwrite(page.bytes, page.length, 1, file) == 1 && fclose(file) == 0);
    }
    assert_true(file_read(path, &saved, &bench->error));
    bool current = saved.length == page.length && memcmp(saved.bytes, page.bytes, page.length) == 0;
    text_free(&page);
    text_free(&saved);
    if (!current)
        fail_msg("%s is out of date; run this test with POSTERITY_WRITE_DOCS=1", path);
}

int main(void) {
    const struct CMUnitTest tests[] = {BENCH_TEST(every_name_runs_unless_it_is_listed_as_absent),
                                       BENCH_TEST(the_page_is_current)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
