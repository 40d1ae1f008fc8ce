/* The user's functions, then each block in turn. */
#include <string.h>

#include "lang/checker.h"
#include "lang/signatures.h"

enum { OVERLOADS_MAX = 1000 };

static bool same_arguments(const Function *a, const Function *b, bool compare_data) {
    if (a->argument_count != b->argument_count)
        return false;
    for (int i = 0; i < a->argument_count; i++)
        if (!type_equal(a->arguments[i].type, b->arguments[i].type) ||
            (compare_data && a->arguments[i].data_only != b->arguments[i].data_only))
            return false;
    return true;
}

static void check_distribution_function(Checker *checker, const Function *function) {
    const char *name = function->name;
    if (name_takes_bar(name) && !type_is(function->result, TYPE_REAL))
        fail_at(checker->compiler, function->span, NULL, "%s is a probability function, so it must return real", name);
    bool has_variate = function->argument_count > 0;
    bool discrete = has_variate && type_is_discrete(function->arguments[0].type);
    if (ends_with(name, "_lpdf") && (!has_variate || discrete))
        fail_at(checker->compiler, function->span, "a distribution of integers ends in _lpmf",
                "the first argument of %s must be real-valued", name);
    if (ends_with(name, "_lpmf") && !discrete)
        fail_at(checker->compiler, function->span, "a distribution of reals ends in _lpdf",
                "the first argument of %s must be integer-valued", name);
}

static void refuse_builtin_clash(Checker *checker, Symbol *symbol, const Function *function) {
    const char *patterns = signatures_of(checker->compiler, symbol)->patterns;
    if (!patterns)
        return;
    Expr **arguments = ARENA_NEW(checker->arena, Expr *, (size_t)function->argument_count + 1);
    for (int i = 0; i < function->argument_count; i++) {
        arguments[i] = ARENA_NEW(checker->arena, Expr, 1);
        *arguments[i] = (Expr){.kind = EXPR_VARIABLE, .type = function->arguments[i].type, .data_only = true};
    }
    if (strstr(patterns, "...") || match_builtins(checker, symbol, arguments, function->argument_count).cost == 0)
        fail_at(checker->compiler, function->span, "remove this definition, or give it another name",
                "%s is already built in", function->name);
}

/* A definition takes the place of its forward declaration. */
static void add_overload(Checker *checker, Function *function) {
    Symbol *symbol = symbol_named(checker->compiler, function->name);
    refuse_builtin_clash(checker, symbol, function);
    for (size_t i = 0; i < symbol->overloads.count; i++) {
        const Function *earlier = symbol->overloads.items[i];
        if (!same_arguments(earlier, function, false))
            continue;
        if (earlier->body || !function->body || !same_arguments(earlier, function, true) ||
            !type_equal(earlier->result, function->result))
            fail_at(checker->compiler, function->span, "overloads must differ in the types of their arguments",
                    "%s is already declared with these arguments on %s", function->name,
                    span_place(checker->compiler, earlier->span, function->span));
        symbol->overloads.items[i] = function;
        return;
    }
    if (symbol->overloads.count == OVERLOADS_MAX)
        fail_at(checker->compiler, function->span, NULL, "a function may have at most %d overloads", OVERLOADS_MAX);
    LIST_PUSH(checker->arena, symbol->overloads, function);
}

static void require_definition(Checker *checker, const Function *function) {
    const Symbol *symbol = symbol_named(checker->compiler, function->name);
    for (size_t i = 0; i < symbol->overloads.count; i++)
        if (symbol->overloads.items[i] == function)
            fail_at(checker->compiler, function->span,
                    "give it a body in Stan; functions written in C++ cannot be used",
                    "%s is declared but never defined", function->name);
}

/* Leaves only the definitions in the program's list. */
static void check_functions(Checker *checker, Program *program) {
    for (int i = 0; i < program->function_count; i++) {
        check_distribution_function(checker, program->functions[i]);
        add_overload(checker, program->functions[i]);
    }
    int kept = 0;
    for (int i = 0; i < program->function_count; i++)
        if (program->functions[i]->body)
            program->functions[kept++] = program->functions[i];
        else
            require_definition(checker, program->functions[i]);
    program->function_count = kept;
    for (int i = 0; i < kept; i++) {
        const Function *function = checker->function = program->functions[i];
        if (check_statement(checker, function->body) != FLOW_RETURNS && function->result.kind != TYPE_VOID)
            fail_at(checker->compiler, function->span, "end every branch with a return or a reject",
                    "%s may reach its end without returning a value", function->name);
    }
    checker->function = NULL;
}

void check_program(Compiler *compiler, Program *program) {
    Checker checker = {.compiler = compiler, .arena = compiler->arena, .block = BLOCK_FUNCTIONS};
    check_functions(&checker, program);
    for (checker.block = BLOCK_DATA; checker.block < BLOCK_COUNT; checker.block++)
        check_statement(&checker, program->blocks[checker.block]);
    check_likelihoods(&checker);
    program->absent_call = checker.absent_call;
}
