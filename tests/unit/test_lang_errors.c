/* Programs that are refused, and what the modeller is told. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "compiled.h"

typedef struct {
    const char *program, *words;
} Refusal;

static void assert_all_refused(Bench *bench, const Refusal *cases, size_t count) {
    for (size_t i = 0; i < count; i++)
        assert_refused(bench, cases[i].program, cases[i].words);
}

static void test_whole_message(void **state) {
    Bench *bench = *state;
    assert_refused(bench, "data {\n  vector[2] county;\n}\nmodel {\n  print(county[ county[1] ]);\n}", "index");
    assert_string_equal(bench->error.message,
                        "m.stan:5:17: error: an index must be an integer or an array of integers, but this is real\n"
                        "    5 |   print(county[ county[1] ]);\n"
                        "      |                 ^~~~~~~~~\n"
                        "hint: county is declared as vector on line 2");
}

static void test_syntax(void **state) {
    static const Refusal cases[] = {
        {"data {\n  int N // size\n\n  real y;\n}", "m.stan:2:8: error: a ';' is missing"},
        {"data {\n  int N;\nmodel { }", "the '{' on line 1 is still open"},
        {"model { } data { }", "out of order"},
        {"parameter { }", "the blocks are, in order"},
        {"data { vectr[3] v; }", "did you mean vector?"},
        {"model { double x; }", "did you mean real?"},
        {"data { vector[3]<lower=0> v; }", "bounds come before the sizes"},
        {"data { matrix[3] m; }", "two sizes"},
        {"data { int N = 3; }", "move it to transformed data"},
        {"data { real lower; }", "reserved word"},
        {"data { real<lower=0, offset=1> x; }", "without bounds"},
        {"model { real<lower=0> x; }", "local variable cannot have a constraint"},
        {"model { for (int i = 0; ; ) { } }", "for (n in 1:N)"},
        {"model { if (1 = 2) { } }", "equality is tested with =="},
        {"model { int n; n++; }", "write n += 1"},
        {"model { print(2 ** 3); }", "a ^ b"},
        {"model { if (1 and 2) { } }", "is written &&"},
        {"data { int N, real y; }", "separated by ';'"},
        {"model { 1 ~ normal(0, 1) T(0, ); }", "T[lower, ]"},
        {"model { target = 1; }", "can only be added to"},
        {"model { 1 = 2; }", "only a variable"},
        {"model { print(2147483648); }", "add .0"},
        {"model { print(1e99999); }", "range of a real"},
        {"model { target += normal_lpdf(1, 0, 1); }", "normal_lpdf(1 | 0, 1)"},
        {"model { print(\"open); }", "string is not closed"},
        {"model { /* open }", "comment is not closed"},
        {"model { print(\u201Ca\u201D); }", "Stan needs a plain '\"'"},
        {"model { print(1 \u2212 2); }", "print(1 - 2);"},
        {"parameters { real \u03BC; }", "beyond ASCII"},
        {"\xFF\xFEm", "UTF-16"},
    };
    assert_all_refused(*state, cases, COUNT(cases));
}

static void test_removed_syntax_is_rewritten(void **state) {
    static const Refusal cases[] = {
        {"data { int N;\n  real<lower=0> y[N, 2]; // y\n}", "\n    array[N, 2] real<lower=0> y; // y"},
        {"data {\n vector[2] v[size({1})];\n}", "\n    array[size({1})] vector[2] v;"},
        {"functions {\nreal f(data real[,] x) { return 1; } }", "real f(data array[,] real x)"},
        {"model { real x;\n x <- 1;\n}", "\n    x = 1;"},
        {"model { vector[1] x;\n x[1] <- 1;\n}", "\n    x[1] = 1;"},
        {"model {\n real x <- 1;\n}", "\n    real x = 1;"},
        {"# a note\nmodel { }", "\n    // a note"},
        {"model {\n increment_log_prob(-2 * 3);\n}", "\n    target += -2 * 3;"},
        {"model { print(get_lp()); }", "print(target());"},
        {"model { print(if_else(1 > 0, 2, (3))); }", "print((1 > 0 ? 2 : (3)));"},
        {"model { print(normal_log(1, 0, 2)); }", "print(normal_lpdf(1 | 0, 2));"},
        {"model { print(poisson_ccdf_log(1, 2)); }", "print(poisson_lccdf(1 | 2));"},
        {"model { print(cov_exp_quad({1.0}, 1, 2)); }", "print(gp_exp_quad_cov({1.0}, 1, 2));"},
        {"functions { real d_log(real y) { return y; } } model { 1 ~ d(); }", "rename d_log to d_lpdf"},
    };
    assert_all_refused(*state, cases, COUNT(cases));
}

static void test_names(void **state) {
    static const Refusal cases[] = {
        {"parameters { real sigma; } model { print(simga); }", "did you mean sigma?"},
        {"data { int N; vector[n] y; }", "did you mean N?"},
        {"data { vector[N] y; int N; }", "declared further down"},
        {"model { real mu; } generated quantities { print(mu); }", "declare it in transformed parameters"},
        {"data { int N; }\nmodel { for (N in 1:2) { } }", "already declared on line 1"},
        {"model { print(inv_logt(1)); }", "did you mean inv_logit?"},
        {"model { 1 ~ Normal(0, 1); }", "did you mean normal?"},
        {"model { 1 ~ dnorm(0, 1); }", "Stan calls it normal"},
        {"model { 1 ~ normal_lpdf(0, 1); }", "write normal(...)"},
        {"model { print(poisson_lpdf(1 | 1)); }", "has poisson_lpmf"},
        {"functions { real f() { return 1; } } model { print(f); }", "a function, not a value"},
        {"functions { real f() { return 1; } } model { real f = f(); }", "hides this function"},
    };
    assert_all_refused(*state, cases, COUNT(cases));
}

static void test_types(void **state) {
    static const Refusal cases[] = {
        {"model { int n = 1.5; }", "n is int, but this value is real"},
        {"model { vector[1] v = [1]; }", "turns a row into a column"},
        {"model { vector[1] v; print(v * v); }", "dot_product()"},
        {"model { print({1.0} + 1); }", "arrays have no arithmetic"},
        {"model { 1.5 ~ poisson(1); }", "poisson_lpmf(ints, reals) -> real"},
        {"model { print(max(0.5, 1)); }", "use fmax"},
        {"model { 1 ~ normal(0); }", "number of arguments"},
        {"model { if (1.5) { } }", "a condition must be an integer"},
        {"model { real x; print(x[1]); }", "too many indices"},
        {"model { print((1, 2).3); }", "only the fields 1 to 2"},
        {"model { print({1, [1]}); }", "an array's element must be int"},
        {"model { int n; n += 0.5; }", "'+=' cannot update int with real"},
        {"model { 1 ~ poisson(1) T[0.5, ]; }", "bounds of a discrete distribution are integers"},
        {"model { [1]' ~ dirichlet([1]') T[0, ]; }", "can be truncated"},
        {"data { int<lower=0.5> n; }", "must be an integer"},
        {"parameters { real p; } model { print(to_int(p)); }", "must be data"},
        {"functions { real f(int a, real b) { return 1; } real f(real a, int b) { return 1; } }"
         "model { print(f(1, 1)); }",
         "several overloads"},
        {"functions { vector f(real t, vector y, data real k) { return y; } } parameters { real k; }"
         "model { print(ode_rk45(f, [1]', 0, {1}, k)); }",
         "must be data"},
        {"functions { real f(real t, vector y) { return t; } } model { print(ode_rk45(f, [1]', 0, {1})); }",
         "f(real, vector) -> real"},
    };
    assert_all_refused(*state, cases, COUNT(cases));
}

static void test_rules_of_blocks_and_functions(void **state) {
    static const Refusal cases[] = {
        {"parameters { int<lower=0> k; }", "needs both a lower and an upper bound"},
        {"parameters { tuple(int<lower=0, upper=1>, real) k; }", "cannot be part of a tuple"},
        {"transformed parameters { int<lower=0, upper=1> k; }", "cannot be an integer"},
        {"parameters { int<lower=1, upper=2> k; vector[k] v; }", "must come from data"},
        {"parameters { real p; } model { p = 1; }", "earlier block"},
        {"model { for (i in 1:2) i = 1; }", "cannot be assigned to"},
        {"model { array[2] real a; (a[1], a[2]) = (1, 2); }", "written twice"},
        {"model { array[2] int a; a[a[1]] = 1; }", "both assigned to and read"},
        {"model { array[2] int a; a[1:2][1] = 1; }", "cannot be indexed again"},
        {"model { print(normal_rng(0, 1)); }", "allowed only in transformed data"},
        {"generated quantities { real y; y ~ normal(0, 1); }", "to draw a value"},
        {"generated quantities { print(normal_lupdf(1 | 0, 1)); }", "use normal_lpdf"},
        {"model { jacobian += 1; }", "only in transformed parameters"},
        {"model { break; }", "only in a loop"},
        {"model { normal_lpdf(1 | 0, 1); }", "target +="},
        {"functions { void f() { target += 1; } }", "end this function's name in _lp"},
        {"functions { real f(real x) { if (x > 0) return x; } }", "without returning"},
        {"functions { real f(real x); }", "never defined"},
        {"functions { real f() { return 1; } int f() { return 1; } }", "already declared"},
        {"functions { real exp(real x) { return x; } }", "already built in"},
        {"functions { real f_lpdf(int n) { return 1; } }", "ends in _lpmf"},
        {"functions { real h(vector t) { return hmm_marginal([[1]], [[1]], t); }"
         "  real l(vector t, int n) { return h(t); } matrix K(int n) { return [[1]]; } }"
         "model { target += laplace_marginal(l, (1,), 1, K, (1,)); }",
         "no second derivatives"},
    };
    assert_all_refused(*state, cases, COUNT(cases));
}

static const char *repeat(Arena *arena, const char *piece, size_t times) {
    size_t length = strlen(piece);
    char *text = arena_zeros(arena, length * times + 1, 1);
    for (size_t i = 0; i < length * times; i++)
        text[i] = piece[i % length];
    return text;
}

static void test_limits(void **state) {
    static const struct {
        const char *before, *opening, *middle, *closing, *after;
        size_t fine;
        const char *words;
    } cases[] = {
        {"print(", "1 + ", "1", "", ");", HEIGHT_MAX, "chain at most"},
        {"print([1]", "'", "", "", ");", HEIGHT_MAX - 1, "chain at most"},
        {"print(", "exp(", "1", ")", ");", NESTING_MAX - 2, "nest at most"},
        {"print(", "-", "1", "", ");", NESTING_MAX - 2, "nest at most"},
        {"print(", "1 ? 1 : ", "1", "", ");", NESTING_MAX - 2, "nest at most"},
        {"", "{", "", "}", "", NESTING_MAX, "nest at most"},
        {"", "if (1) ; else ", ";", "", "", NESTING_MAX - 1, "nest at most"},
        {"", "tuple(", "real", ",)", " t;", NESTING_MAX, "nest at most"},
        {"array[", "1, ", "1", "", "] real a;", ARRAY_RANK_MAX - 1, "dimensions"},
        {"print(", "{", "1", "}", ");", ARRAY_RANK_MAX, "dimensions"},
    };
    Bench *bench = *state;
    Arena *arena = &bench->arena;
    for (size_t i = 0; i < COUNT(cases); i++)
        for (size_t times = cases[i].fine; times <= cases[i].fine + 1; times++) {
            const char *text =
                arena_format(arena, "model { %s%s%s%s%s }", cases[i].before, repeat(arena, cases[i].opening, times),
                             cases[i].middle, repeat(arena, cases[i].closing, times), cases[i].after);
            if (times == cases[i].fine)
                accepted(bench, text);
            else
                assert_refused(bench, text, cases[i].words);
        }
}

static void test_every_cut_of_a_program_is_refused_cleanly(void **state) {
    static const char program[] =
        "functions { tuple(real, array[] int) f(data array[,] real x) { return (x[1, :][1], {1}); } }";
    Bench *bench = *state;
    accepted(bench, program);
    for (size_t length = 1; length < strlen(program); length++)
        assert_refused(bench, arena_text(&bench->arena, program, length), "m.stan:1:");
}

static void test_includes(void **state) {
    static const char *const files[][2] = {
        {"sizes.stan", "int N;\n#include <values.stan>"},
        {"values.stan", "vector[N] y;"},
        {"wrong.stan", "\nvector[M] y;"},
        {"circle.stan", "#include \"./circle.stan\""},
    };
    static const Refusal cases[] = {
        {"data {\n#include sizes.stan\n} model { print(y); }", NULL},
        {"data { #include \"wrong.stan\" }", "wrong.stan:2:8: error: M is not declared"},
        {"data { #include \"sizes.stan\" int N; }", "sizes.stan"},
        {"#include circle.stan", "includes itself"},
        {"#include absent.stan", "cannot find"},
        {"#include .", "not a plain file"},
    };
    Bench *bench = *state;
    char folder[] = "/tmp/posterity-include-XXXXXX";
    assert_non_null(mkdtemp(folder));
    for (size_t i = 0; i < COUNT(files); i++) {
        FILE *file = fopen(arena_format(&bench->arena, "%s/%s", folder, files[i][0]), "w");
        assert_true(file && fputs(files[i][1], file) >= 0 && fclose(file) == 0);
    }
    const char *model = arena_format(&bench->arena, "%s/model.stan", folder);
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_int_equal(try_source(bench, source_of(bench, model, cases[i].program)) == NULL, cases[i].words != NULL);
        if (cases[i].words)
            assert_says(bench, cases[i].words);
    }
    for (size_t i = 0; i < COUNT(files); i++)
        assert_int_equal(unlink(arena_format(&bench->arena, "%s/%s", folder, files[i][0])), 0);
    assert_int_equal(rmdir(folder), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BENCH_TEST(test_whole_message),
        BENCH_TEST(test_syntax),
        BENCH_TEST(test_removed_syntax_is_rewritten),
        BENCH_TEST(test_names),
        BENCH_TEST(test_types),
        BENCH_TEST(test_rules_of_blocks_and_functions),
        BENCH_TEST(test_limits),
        BENCH_TEST(test_every_cut_of_a_program_is_refused_cleanly),
        BENCH_TEST(test_includes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
