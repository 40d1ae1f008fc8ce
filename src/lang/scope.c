/* Which variables are visible, and their slots. */
#include "lang/parser.h"

Variable variable_named(const Parser *parser, const Token *name, Type type) {
    return (Variable){.name = name->text, .span = name->span, .type = type, .block = parser->block};
}

Variable *scope_declare(Parser *parser, Variable *variable) {
    Symbol *symbol = symbol_named(parser->compiler, variable->name);
    if (symbol->variable)
        fail_at(parser->compiler, variable->span, "choose another name, or leave out the type to assign to it",
                "%s is already declared on %s", variable->name,
                span_place(parser->compiler, symbol->variable->span, variable->span));
    variable->slot = parser->slot_count++;
    symbol->variable = variable;
    LIST_PUSH(parser->arena, parser->scope, symbol);
    return variable;
}

void scope_leave(Parser *parser, size_t count) {
    while (parser->scope.count > count) {
        Symbol *symbol = parser->scope.items[--parser->scope.count];
        symbol->expired = symbol->variable;
        symbol->variable = NULL;
    }
}

static bool declared_later(const Token *name) {
    for (const Token *token = name + 1; token->kind != TOKEN_END; token++)
        if (token->symbol == name->symbol && token[-1].kind == TOKEN_KEYWORD && is_type_name(token[-1].text))
            return true;
    return false;
}

static const char *hint_unknown(Parser *parser, const Token *name) {
    const Variable *expired = name->symbol->expired;
    if (expired && (expired->block == BLOCK_FUNCTIONS) == (parser->block == BLOCK_FUNCTIONS))
        return arena_format(parser->arena, "the %s on %s is local to its own block or loop%s", name->text,
                            span_place(parser->compiler, expired->span, name->span),
                            expired->block != parser->block ? "; declare it in transformed parameters to keep it" : "");
    if (word_in("pi e", name->text))
        return arena_format(parser->arena, "the constant is written %s()", name->text);
    if (word_in("true false TRUE FALSE", name->text))
        return "truth values are written 1 and 0";
    NearMiss miss = {.word = name->text};
    for (size_t i = 0; i < parser->scope.count; i++)
        near_miss_offer(&miss, parser->scope.items[i]->name);
    if (miss.best)
        return near_miss_hint(parser->compiler, &miss);
    if (parser->block == BLOCK_FUNCTIONS)
        return "a function sees only its own arguments and variables";
    return declared_later(name) ? "it is declared further down; move the declaration above this line"
                                : "declare it with its type before this line";
}

void scope_refuse_unknown(Parser *parser, const Token *name) {
    fail_at(parser->compiler, name->span, hint_unknown(parser, name), "%s is not declared", name->text);
}
