/* Steps that all grammar rules take, and their syntax errors. */
#include "lang/parser.h"

/* Words that the lexer leaves as names, though a program cannot declare them. */
static const char reserved[] = "lower upper offset multiplier jacobian generated quantities transformed repeat until "
                               "then true false typedef struct var export extern static auto";

static const char *describe_token(Parser *parser) {
    if (parser->token->kind == TOKEN_END)
        return "the end of the file";
    return arena_format(parser->arena, "'%s'", span_copy(parser->compiler, parser->token->span));
}

void parser_expected(Parser *parser, const char *wanted, const char *hint) {
    fail_at(parser->compiler, parser->token->span, hint, "expected %s, but found %s", wanted, describe_token(parser));
}

static Span after_previous(const Parser *parser) {
    Span span = parser->token[-1].span;
    span.start = span.end;
    return span;
}

void parser_expect(Parser *parser, const char *text) {
    if (parser_accept(parser, text))
        return;
    if (*text != ';')
        parser_expected(parser, arena_format(parser->arena, "'%s'", text), NULL);
    Span gap = after_previous(parser), next = parser->token->span;
    bool line_ends = gap.source != next.source || span_line(gap) != span_line(next);
    if (line_ends || parser_at(parser, "}") || parser->token->kind == TOKEN_END)
        fail_at(parser->compiler, gap, hint_rewrite(parser->compiler, gap, ";"), "a ';' is missing here");
    bool surplus = parser_at(parser, ")") || parser_at(parser, "]");
    parser_expected(parser, "';'", surplus ? "this bracket closes nothing" : "is an operator or a ';' missing?");
}

void parser_close(Parser *parser, const Token *opening) {
    const char *closing = token_is(opening, "(") ? ")" : token_is(opening, "[") ? "]" : "}";
    if (parser_accept(parser, closing))
        return;
    const char *hint = parser_at(parser, "=") ? "equality is tested with ==, and arguments are not named"
                       : parser_at(parser, "and") || parser_at(parser, "or") || parser_at(parser, "|")
                           ? "'and' is written &&, and 'or' is written ||"
                           : arena_format(parser->arena, "the '%s' on %s is still open", opening->text,
                                          span_place(parser->compiler, opening->span, parser->token->span));
    parser_expected(parser, arena_format(parser->arena, "'%s'", closing), hint);
}

const Token *parser_new_name(Parser *parser) {
    const Token *name = parser->token;
    if (name->kind != TOKEN_NAME && name->kind != TOKEN_KEYWORD)
        parser_expected(parser, "a name", NULL);
    parser->token++;
    if (parser->compiler->library)
        return name;
    if (name->kind == TOKEN_KEYWORD || is_type_name(name->text) || word_in(reserved, name->text))
        fail_at(parser->compiler, name->span, "choose another name", "'%s' is a reserved word", name->text);
    if (ends_with(name->text, "__"))
        fail_at(parser->compiler, name->span, "choose another name", "names that end in two underscores are reserved");
    if (name_is_unnormalized(name->text))
        fail_at(parser->compiler, name->span, "define the _lpdf or _lpmf function, and this form comes with it",
                "names that end in _lupdf or _lupmf are reserved");
    return name;
}

Span parser_span_from(const Parser *parser, const Token *first) {
    return span_join(first->span, parser->token[-1].span);
}

void parser_descend(Parser *parser) {
    if (++parser->nesting > NESTING_MAX)
        fail_at(parser->compiler, parser->token->span, "move the inner part into a variable or a function",
                "brackets, blocks and 'else if' arms may nest at most %d deep", NESTING_MAX);
}
