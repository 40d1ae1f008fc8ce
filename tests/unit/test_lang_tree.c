/* The tree and the types that accepted programs get. */
#include "compiled.h"
#include "lang/builtins.h"
#include "lang/signatures.h"

static const char declarations[] =
    "data { int n; real x; vector[n] v; row_vector[n] w; matrix[n, n] m; complex z; complex_matrix[n, n] zm;"
    "  array[n] int ns; array[n] real xs; array[n, n] vector[n] vs; array[n] tuple(int, vector[n]) ts; }";

static const Expr *expression(Bench *bench, const char *text) {
    const char *program = arena_format(&bench->arena, "%s generated quantities { print(%s); }", declarations, text);
    return last_statement(accepted(bench, program), BLOCK_GENERATED_QUANTITIES)->items[0];
}

static void test_types_of_expressions(void **state) {
    static const char *const cases[][2] = {
        {"n / 2", "int"},
        {"n ^ 2", "real"},
        {"n * x", "real"},
        {"2i + n", "complex"},
        {"w * v", "real"},
        {"v * w", "matrix"},
        {"m * v", "vector"},
        {"w / m", "row_vector"},
        {"m \\ v", "vector"},
        {"zm * v", "complex_vector"},
        {"v'", "row_vector"},
        {"-ns", "array[] int"},
        {"x < n", "int"},
        {"n ? 1 : x", "real"},
        {"m[1]", "row_vector"},
        {"m[:, 1]", "vector"},
        {"m[ns, 2:]", "matrix"},
        {"m[1, ]", "row_vector"},
        {"zm[1, 1]", "complex"},
        {"w[1]", "real"},
        {"vs[1]", "array[] vector"},
        {"vs[:, ns, 1]", "array[,] real"},
        {"vs[1, 2, ns]", "vector"},
        {"ts[1].2[1]", "real"},
        {"{1, x}", "array[] real"},
        {"{(1, x), (x, 1)}", "array[] tuple(real, real)"},
        {"[]", "row_vector"},
        {"[w, [1, z]]", "complex_matrix"},
        {"(n,)", "tuple(int)"},
        {"abs(ns)", "array[] int"},
        {"abs(zm)", "matrix"},
        {"exp(ns)", "array[] real"},
        {"max(n, 2)", "int"},
        {"sum(ns)", "int"},
        {"fmax(n, vs)", "array[,] vector"},
        {"to_complex(v, 1)", "complex_vector"},
        {"rep_array(xs, 2, 3)", "array[,,] real"},
        {"append_array(ns, xs)", "array[] real"},
        {"bessel_first_kind(ns, v)", "vector"},
        {"svd(m)", "tuple(matrix, vector, matrix)"},
        {"normal_lpdf(ns | v, 1)", "real"},
        {"normal_rng(0, 1)", "real"},
        {"normal_rng(w, 1)", "array[] real"},
        {"binomial_rng(ns, x)", "array[] int"},
        {"multi_normal_rng(vs[1], m)", "array[] vector"},
    };
    Bench *bench = *state;
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(type_name(&bench->arena, expression(bench, cases[i][0])->type), cases[i][1]);
}

static const char *grouping(Arena *arena, const Expr *expr) {
    if (!expr->operand_count)
        return expr->name ? expr->name : arena_format(arena, "%g", expr->number);
    const char *text = expr->kind == EXPR_OPERATOR ? operator_text(expr->op) : expr->kind == EXPR_INDEX ? "at" : "if";
    for (int i = 0; i < expr->operand_count; i++)
        text = arena_format(arena, "%s %s", text, grouping(arena, expr->operands[i]));
    return arena_format(arena, "(%s)", text);
}

static void test_precedence_and_numbers(void **state) {
    static const char *const cases[][2] = {
        {"1 - 2 - 3", "(- (- 1 2) 3)"},
        {"1 + 2 * 3", "(+ 1 (* 2 3))"},
        {"2 ^ 3 ^ 4", "(^ 2 (^ 3 4))"},
        {"-2 ^ 3", "(- (^ 2 3))"},
        {"2 ^ -3 * 4", "(* (^ 2 (- 3)) 4)"},
        {"2 * 7 %/% 3", "(* 2 (%/% 7 3))"},
        {"m * m \\ v", "(* m (\\ m v))"},
        {"2 * v .* v", "(.* (* 2 v) v)"},
        {"2 ^ v'", "(^ 2 (' v))"},
        {"-v[1]", "(- (at v))"},
        {"!1 == 2 < 3", "(== (! 1) (< 2 3))"},
        {"1 || 2 && 3", "(|| 1 (&& 2 3))"},
        {"1 ? 2 : 3 ? 4 : 5", "(if 1 2 (if 3 4 5))"},
        {"x<-1", "(< x (- 1))"},
        {"1_000 + .5 + 2.e-1 + 1E2", "(+ (+ (+ 1000 0.5) 0.2) 100)"},
    };
    Bench *bench = *state;
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(grouping(&bench->arena, expression(bench, cases[i][0])), cases[i][1]);
}

static void test_declarations(void **state) {
    const Program *program = accepted(*state, "parameters { cov_matrix[3] S; row_vector<upper=1>[2] a, b;"
                                              "  array[4] int<lower=1, upper=2> k; } model { real c; }");
    Stmt **declared = program->blocks[BLOCK_PARAMETERS]->statements;
    assert_string_equal(declared[0]->sized->constraint, "cov_matrix");
    assert_true(declared[0]->sized->rows->number == 3 && declared[0]->sized->columns->number == 3);
    assert_true(!declared[2]->sized->rows && declared[2]->sized->columns && declared[2]->sized->upper);
    assert_true(declared[3]->variable->top_level && declared[3]->sized->array_sizes[0]->number == 4);
    const Variable *local = last_statement(program, BLOCK_MODEL)->variable;
    assert_true(!local->top_level && local->slot == 4 && program->slot_count == 5);
    assert_int_equal(program->blocks[BLOCK_DATA]->count, 0);
}

static void test_overloads_resolve_to_definitions(void **state) {
    const Program *program = accepted(*state, "functions { real f(real x); real f(int n) { return f(n * 1.0); }"
                                              "  real f(real x) { return x; } real exp(real a, real b) { return a; } }"
                                              "model { print(f(1), f(1.0), exp(1), exp(1, 2)); }");
    Expr **calls = last_statement(program, BLOCK_MODEL)->items;
    assert_int_equal(program->function_count, 3);
    assert_ptr_equal(calls[0]->function, program->functions[0]);
    assert_ptr_equal(calls[1]->function, program->functions[1]);
    assert_null(calls[2]->function);
    assert_ptr_equal(calls[3]->function, program->functions[2]);
    assert_ptr_equal(program->functions[0]->body->statements[0]->value->function, program->functions[1]);
}

static void test_function_arguments_resolve_by_what_is_forwarded(void **state) {
    const Program *program = accepted(
        *state,
        "functions { vector f(real t, vector y, real k) { return y; }"
        "  vector f(real t, vector y, vector k) { return y; }"
        "  real g_lpmf(array[] int y, int from, int to) { return 0; } }"
        "model { print(ode_rk45(f, [1]', 0, {1}, 2), ode_bdf(f, [1]', 0, {1}, [2]'), reduce_sum(g_lupmf, {1}, 1)); }");
    Expr **calls = last_statement(program, BLOCK_MODEL)->items;
    for (int i = 0; i < 3; i++)
        assert_ptr_equal(calls[i]->operands[0]->function, program->functions[i]);
    assert_string_equal(calls[2]->operands[0]->name, "g_lupmf");
}

static void test_distribution_statements(void **state) {
    const Program *program =
        accepted(*state, "functions { real d_lpdf(real y) { return y; }"
                         "  real d_lcdf(real y) { return y; } real d_lccdf(real y) { return y; } }"
                         "model { 1 ~ poisson(2) T[, 5]; 1 ~ d() T[0, ]; {1, 2} ~ normal(0, 1); }");
    Stmt **statements = program->blocks[BLOCK_MODEL]->statements;
    assert_string_equal(statements[0]->value->name, "poisson_lpmf");
    assert_true(!statements[0]->truncation->lower && statements[0]->truncation->upper->number == 5);
    assert_null(statements[0]->truncation->lcdf);
    assert_ptr_equal(statements[1]->value->function, program->functions[0]);
    assert_ptr_equal(statements[1]->truncation->lcdf, program->functions[1]);
    assert_ptr_equal(statements[1]->truncation->lccdf, program->functions[2]);
    assert_int_equal(statements[2]->value->operands[0]->kind, EXPR_ARRAY);
}

static void test_data_only_follows_declarations(void **state) {
    const Program *program = accepted(*state, "data { vector[2] x; } parameters { real p; int<lower=1, upper=2> k; }"
                                              "model { real local = 1; print(exp(x) * 2, x * p, local, x[k]); }");
    Expr **items = last_statement(program, BLOCK_MODEL)->items;
    assert_true(items[0]->data_only && !items[1]->data_only && !items[2]->data_only && !items[3]->data_only);
}

static void test_other_forms_are_accepted(void **state) {
    static const char *const programs[] = {
        "",
        "\xEF\xBB\xBFmodel {\r\n  // caf\xC3\xA9\r\n  print(\"\xCE\xBC\"); /* } */\r\n}\r\n",
        "transformed data { real a; int b; tuple(real, real) t; (a, (b, t.1)) = (1, (2, 3)); (t.1, t.2) = (a, b); }",
        "functions { real f_jacobian(real x) { jacobian += x; return exp(x); } }"
        "parameters { real u; } transformed parameters { real s = f_jacobian(u); }",
        "functions { int f(int n) { while (1) { if (n) return n; } } void g_lp() { target += target(); } }"
        "model { profile(\"p\") { g_lp(); } for (x in [1, 2]) { if (x > 1) break; else continue; } }",
        "parameters { real a; real<multiplier=2, offset=a> b; tuple(simplex[2], real<lower=a>) t; }",
        "transformed data { complex z = 1; z ./= 2i; }",
        "data { int T; real beta; } model { beta ~ beta(T, 1) T[0, 1]; }",
    };
    for (size_t i = 0; i < COUNT(programs); i++)
        accepted(*state, programs[i]);
}

static void test_warnings(void **state) {
    const Program *program =
        accepted(*state, "model {\n print(1 / 2, 1 / 2.0, 1 %/% 2);\n print(1 < 2 < 3, (1 < 2) < 3); }");
    assert_int_equal(program->warning_count, 2);
    assert_non_null(strstr(program->warnings[0], "m.stan:2: warning: dividing integers"));
    assert_non_null(strstr(program->warnings[1], "m.stan:3: warning: a < b < c"));
}

static void test_library_function(void **state) {
    Bench *bench = *state;
    const Source *source = source_of(bench, "library",
                                     "$$ real f_lpdf(real y, real lower) { real z = g(\"text\", y);"
                                     "  return h_lpdf(z, lower) + h_lpdf(z | lower); } $$");
    if (setjmp(bench->trap.jump))
        fail_msg("%s", bench->error.message);
    const Function *function = lang_parse_library_function(&bench->arena, source, 2);
    assert_int_equal(function->slot_count, 3);
    assert_int_equal(function->body->statements[0]->value->operands[0]->kind, EXPR_STRING);
    const Expr *sum = function->body->statements[1]->value;
    assert_int_equal(sum->type.kind, TYPE_UNKNOWN);
    assert_ptr_equal(sum->operands[1]->operands[1]->variable, &function->arguments[1]);
}

static void test_every_builtin_is_listed_once_and_reads(void **state) {
    Bench *bench = *state;
    if (setjmp(bench->trap.jump))
        fail_msg("%s", bench->error.message);
    size_t count = 0;
    const BuiltinEntry *builtins = builtin_list(&bench->arena, &count);
    assert_int_equal(count, 563 + 33); /* those with fixed signatures, and the variadic ones */
    for (size_t i = 0; i < count; i++) {
        assert_true(i == 0 || strcmp(builtins[i - 1].name, builtins[i].name) < 0);
        const Signatures *read =
            signatures_of(&(Compiler){.arena = &bench->arena}, &(Symbol){.name = builtins[i].name});
        assert_string_equal(read->patterns, builtins[i].patterns);
        assert_true(read->list.count > 0);
    }
    assert_null(builtin_patterns(&bench->arena, "normal"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BENCH_TEST(test_types_of_expressions),
        BENCH_TEST(test_precedence_and_numbers),
        BENCH_TEST(test_declarations),
        BENCH_TEST(test_overloads_resolve_to_definitions),
        BENCH_TEST(test_function_arguments_resolve_by_what_is_forwarded),
        BENCH_TEST(test_distribution_statements),
        BENCH_TEST(test_data_only_follows_declarations),
        BENCH_TEST(test_other_forms_are_accepted),
        BENCH_TEST(test_warnings),
        BENCH_TEST(test_library_function),
        BENCH_TEST(test_every_builtin_is_listed_once_and_reads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
