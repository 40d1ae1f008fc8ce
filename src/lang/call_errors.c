/* Explains why a call found no function. */
#include <string.h>

#include "lang/builtins.h"
#include "lang/checker.h"
#include "lang/signatures.h"

enum { SHOWN_MAX = 12 };

/* Names that R, BUGS and textbooks use for Stan's distributions. */
static const struct {
    const char *foreign, *stan;
} foreign_names[] = {
    {"dnorm norm gaussian", "normal"},
    {"dbin dbinom binom", "binomial"},
    {"dbern", "bernoulli"},
    {"dpois", "poisson"},
    {"dunif", "uniform"},
    {"dexp exp", "exponential"},
    {"dt t student", "student_t"},
    {"laplace ddexp", "double_exponential"},
    {"dcat", "categorical"},
    {"dmnorm mvnormal multivariate_normal", "multi_normal"},
    {"negative_binomial dnegbin", "neg_binomial_2"},
    {"inverse_gamma", "inv_gamma"},
};

static bool exists(Checker *checker, const char *stem, const char *suffix) {
    return names_function(checker, symbol_named(checker->compiler, arena_format(checker->arena, "%s%s", stem, suffix)));
}

static const char *density_suffix(Checker *checker, const char *stem) {
    return exists(checker, stem, "_lpdf") ? "_lpdf" : exists(checker, stem, "_lpmf") ? "_lpmf" : NULL;
}

static void offer_function(Arena *arena, NearMiss *miss, const char *name, bool distribution) {
    if (!distribution)
        near_miss_offer(miss, name);
    else if (ends_with(name, "_lpdf") || ends_with(name, "_lpmf"))
        near_miss_offer(miss, name_stem(arena, name));
}

static const char *hint_similar(Checker *checker, const char *name, bool distribution) {
    const Compiler *compiler = checker->compiler;
    NearMiss miss = {.word = name};
    for (size_t i = 0; i < compiler->symbol_capacity; i++)
        if (compiler->symbols[i] && compiler->symbols[i]->user_function)
            offer_function(checker->arena, &miss, compiler->symbols[i]->name, distribution);
    size_t count = 0;
    const BuiltinEntry *builtins = builtin_list(checker->arena, &count);
    for (size_t i = 0; i < count; i++)
        offer_function(checker->arena, &miss, builtins[i].name, distribution);
    return near_miss_hint(checker->compiler, &miss);
}

void refuse_unknown_function(Checker *checker, const Expr *call) {
    Arena *arena = checker->arena;
    refuse_removed_call(checker->compiler, call);
    const char *name = call->name, *stem = name_stem(arena, name), *hint = NULL, *suffix = NULL;
    const Symbol *symbol = symbol_named(checker->compiler, name);
    if ((suffix = density_suffix(checker, name)))
        hint = arena_format(arena, "write y ~ %s(...), or call %s%s for the log density or %s_rng for a draw", name,
                            name, suffix, name);
    else if ((name_takes_bar(name) || ends_with(name, "_rng")) && (suffix = density_suffix(checker, stem)))
        hint = arena_format(arena, "the distribution %s has %s%s, but not this form", stem, stem, suffix);
    else if (symbol->variable || symbol->expired)
        hint = arena_format(arena, "%s is a variable; index it with [ ], or multiply it with *", name);
    else
        hint = hint_similar(checker, name, false);
    fail_at(checker->compiler, call->span, hint, "there is no function named %s", name);
}

static const char *hint_distribution(Checker *checker, const char *name) {
    Arena *arena = checker->arena;
    if (ends_with(name, "_lpdf") || ends_with(name, "_lpmf") || name_is_unnormalized(name))
        return arena_format(arena, "after '~' the suffix is left out: write %s(...)", name_stem(arena, name));
    if (name_takes_bar(name))
        return arena_format(arena, "write target += %s(y | ...); with the _lcdf or _lccdf form", name);
    if (symbol_named(checker->compiler, arena_format(arena, "%s_log", name))->user_function)
        return arena_format(arena, "Stan no longer accepts the suffix _log: rename %s_log to %s_lpdf or %s_lpmf", name,
                            name, name);
    if (starts_with(name, "half_") && density_suffix(checker, name + strlen("half_")))
        return arena_format(arena, "declare the variable with <lower=0> and use %s", name + strlen("half_"));
    for (size_t i = 0; i < sizeof foreign_names / sizeof *foreign_names; i++)
        if (word_in(foreign_names[i].foreign, name))
            return arena_format(arena, "Stan calls it %s; its parameters may differ", foreign_names[i].stan);
    return hint_similar(checker, name, true);
}

void refuse_unknown_distribution(Checker *checker, const Expr *call) {
    fail_at(checker->compiler, call->span, hint_distribution(checker, call->name), "there is no distribution named %s",
            call->name);
}

static const char *append_item(Arena *arena, const char *list, int index, const char *item) {
    if (index > 2 * SHOWN_MAX)
        return list;
    return arena_format(arena, "%s%s%s", list, index ? ", " : "", index == 2 * SHOWN_MAX ? "..." : item);
}

static const char *list_overloads(Arena *arena, const char *text, const Symbol *symbol) {
    for (size_t i = 0; i < symbol->overloads.count && i < SHOWN_MAX; i++) {
        const Function *function = symbol->overloads.items[i];
        const char *list = "";
        for (int j = 0; j < function->argument_count; j++)
            list = append_item(arena, list, j,
                               arena_format(arena, "%s%s", function->arguments[j].data_only ? "data " : "",
                                            type_name(arena, function->arguments[j].type)));
        text =
            arena_format(arena, "%s\n    %s(%s) -> %s", text, symbol->name, list, type_name(arena, function->result));
    }
    return text;
}

static const char *hint_signatures(Checker *checker, const Expr *call, Symbol *symbol) {
    Arena *arena = checker->arena;
    const char *text = list_overloads(arena, "the signatures are", symbol);
    const char *patterns = signatures_of(checker->compiler, symbol)->patterns;
    for (const char *at = patterns; at && *at; at += strspn(at, "; ")) {
        int length = (int)strcspn(at, ";");
        text = arena_format(arena, "%s\n    %s%.*s", text, symbol->name, length, at);
        at += length;
    }
    if (patterns && (strstr(patterns, "reals") || strstr(patterns, "ints")))
        text = arena_format(arena, "%s\n  (reals: real, vector, row_vector or array[] real; ints: int or array[] int)",
                            text);
    if (word_in("min max", symbol->name) && call->operand_count == 2)
        text = arena_format(arena, "%s\n  for two reals, use f%s", text, symbol->name);
    for (int i = 0; i < call->operand_count && i < SHOWN_MAX; i++)
        if (call->operands[i]->kind == EXPR_FUNCTION)
            text = list_overloads(arena, arena_format(arena, "%s\n  and it is given", text),
                                  symbol_named(checker->compiler, name_normalized(arena, call->operands[i]->name)));
    return text;
}

void refuse_arguments(Checker *checker, const Expr *call, Symbol *symbol, const Match *match) {
    Arena *arena = checker->arena;
    const char *types = "", *hint = hint_signatures(checker, call, symbol);
    for (int i = 0; i < call->operand_count; i++)
        types = append_item(arena, types, i, type_name(arena, call->operands[i]->type));
    if (match->cost != NO_FIT)
        fail_at(checker->compiler, call->span, hint, "this call of %s with (%s) fits several overloads equally well",
                call->name, types);
    if (match->misfit_needs_data)
        fail_at(checker->compiler, match->misfit->span,
                "compute it in transformed data; in a function, mark the arguments it comes from as 'data'",
                "this argument of %s must be data, but may depend on parameters", call->name);
    const char *declaration = match->misfit ? hint_declaration(checker->compiler, match->misfit) : NULL;
    if (declaration)
        hint = arena_format(arena, "%s; %s", declaration, hint);
    fail_at(checker->compiler, match->misfit ? match->misfit->span : call->span, hint, "%s cannot take (%s)%s",
            call->name, types, match->misfit ? "" : ": the number of arguments is wrong");
}
