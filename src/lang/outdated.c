/* Syntax and functions that Stan has removed, refused with the line as it is written today. */
#include "lang/builtins.h"
#include "lang/parser.h"

static const struct {
    const char *removed, *current;
} renamed[] = {
    {"get_lp", "target"},          {"cov_exp_quad", "gp_exp_quad_cov"},     {"fabs", "abs"},
    {"multiply_log", "lmultiply"}, {"binomial_coefficient_log", "lchoose"},
};

/* The longer suffixes come first. */
static const struct {
    const char *removed, *current;
} suffixes[] = {{"_ccdf_log", "_lccdf"}, {"_cdf_log", "_lcdf"}, {"_log", "_lpdf"}, {"_log", "_lpmf"}};

void refuse_arrow(Parser *parser, const Token *token) {
    if (!token_is(token, "<") || token->span.source->text[token->span.end] != '-')
        return;
    Span arrow = {token->span.source, token->span.start, token->span.end + 1};
    fail_at(parser->compiler, arrow, hint_rewrite(parser->compiler, arrow, "="),
            "assignment is written '='; Stan no longer accepts '<-'");
}

/* Steps over a '[' and all up to its ']'. */
static Span skip_brackets(Parser *parser) {
    const Token *opening = parser->token++;
    for (int depth = 1; parser->token->kind != TOKEN_END; parser->token++) {
        depth += parser_at(parser, "[") - parser_at(parser, "]");
        if (!depth)
            break;
    }
    parser_close(parser, opening);
    return parser_span_from(parser, opening);
}

void refuse_sizes_after_name(Parser *parser, const Token *type_start, Span type) {
    Compiler *compiler = parser->compiler;
    const Token *name = parser->token - 1;
    Span sizes = skip_brackets(parser);
    const char *current =
        arena_format(parser->arena, "array%s %s %s", span_copy(compiler, sizes), span_copy(compiler, type), name->text);
    const char *hint = token_is(type_start, "array") ? "put all dimensions in one pair of brackets, as in array[M, N]"
                       : token_is(name - 1, ",")     ? arena_format(parser->arena, "declare it apart: %s;", current)
                                                     : hint_rewrite(compiler, span_join(type, sizes), current);
    fail_at(compiler, sizes, hint, "an array's sizes come before its type; Stan no longer accepts them after the name");
}

void refuse_brackets_after_type(Parser *parser, const Token *type_start) {
    Compiler *compiler = parser->compiler;
    Span type = parser_span_from(parser, type_start);
    bool has_sizes = !token_is(parser->token + 1, "]") && !token_is(parser->token + 1, ",");
    Span brackets = skip_brackets(parser);
    if (has_sizes)
        fail_at(compiler, brackets, hint_rewrite(compiler, brackets, ""), "a function's types have no sizes");
    const char *current =
        arena_format(parser->arena, "array%s %s", span_copy(compiler, brackets), span_copy(compiler, type));
    fail_at(compiler, brackets, hint_rewrite(compiler, span_join(type, brackets), current),
            "an array's brackets come before its type; Stan no longer accepts them after it");
}

/* `name(first | second, ...)`, or with another separator. */
static const char *respell(Compiler *compiler, const Expr *call, const char *name, const char *separator) {
    int count = call->operand_count;
    const char *first = count ? span_copy(compiler, call->operands[0]->span) : "";
    if (count < 2)
        return arena_format(compiler->arena, "%s(%s)", name, first);
    Span rest = span_join(call->operands[1]->span, call->operands[count - 1]->span);
    return arena_format(compiler->arena, "%s(%s%s%s)", name, first, separator, span_copy(compiler, rest));
}

static const char *current_spelling(Compiler *compiler, const Expr *call) {
    Arena *arena = compiler->arena;
    Expr **operands = call->operands;
    if (strcmp(call->name, "increment_log_prob") == 0 && call->operand_count == 1)
        return arena_format(arena, "target += %s", span_copy(compiler, operands[0]->span));
    if (strcmp(call->name, "if_else") == 0 && call->operand_count == 3)
        return arena_format(arena, "(%s ? %s : %s)", span_copy(compiler, operands[0]->span),
                            span_copy(compiler, operands[1]->span), span_copy(compiler, operands[2]->span));
    for (size_t i = 0; i < sizeof renamed / sizeof *renamed; i++)
        if (strcmp(call->name, renamed[i].removed) == 0)
            return respell(compiler, call, renamed[i].current, ", ");
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        if (!ends_with(call->name, suffixes[i].removed))
            continue;
        int stem = (int)(strlen(call->name) - strlen(suffixes[i].removed));
        const char *name = arena_format(arena, "%.*s%s", stem, call->name, suffixes[i].current);
        if (builtin_patterns(arena, name) || symbol_named(compiler, name)->user_function)
            return respell(compiler, call, name, " | ");
    }
    return NULL;
}

void refuse_removed_call(Compiler *compiler, const Expr *call) {
    const char *current = current_spelling(compiler, call);
    if (current)
        fail_at(compiler, call->span, hint_rewrite(compiler, call->span, current), "%s has been removed from Stan",
                call->name);
}
