/* Tokens to a tree, by recursive descent. Variables are resolved here; types and functions are left to the checker. */
#pragma once

#include <string.h>

#include "lang/compiler.h"

typedef struct {
    Compiler *compiler;
    Arena *arena;
    const Token *token;
    int nesting;
    BlockKind block;
    int slot_count;
    LIST(Symbol *) scope; /* the visible variables, oldest first */
} Parser;

typedef LIST(Expr *) ExprList;
typedef LIST(Stmt *) StmtList;

/* Whether the token is this word or mark. */
static inline bool token_is(const Token *token, const char *text) {
    return token->text[0] == text[0] && token->kind != TOKEN_STRING && strcmp(token->text, text) == 0;
}

static inline bool parser_at(const Parser *parser, const char *text) {
    return token_is(parser->token, text);
}

static inline bool parser_accept(Parser *parser, const char *text) {
    if (!parser_at(parser, text))
        return false;
    parser->token++;
    return true;
}

/* parser.c */
void parser_expect(Parser *parser, const char *text);
void parser_close(Parser *parser, const Token *opening); /* expects the bracket that matches */
_Noreturn void parser_expected(Parser *parser, const char *wanted, const char *hint);
const Token *parser_new_name(Parser *parser);
Span parser_span_from(const Parser *parser, const Token *first);
void parser_descend(Parser *parser); /* undone by `nesting--` */

/* scope.c */
Variable variable_named(const Parser *parser, const Token *name, Type type);
Variable *scope_declare(Parser *parser, Variable *variable);
void scope_leave(Parser *parser, size_t count); /* back to that many variables */
_Noreturn void scope_refuse_unknown(Parser *parser, const Token *name);

/* parse_expression.c */
Expr *parse_expression(Parser *parser);
Expr *parse_bound(Parser *parser); /* stops at a comparison, so that `>` can close a constraint */
Expr *parse_distribution(Parser *parser, Expr *variate);
Expr *parse_printable(Parser *parser);

/* parse_declaration.c */
bool is_type_name(const char *word);
void offer_type_names(NearMiss *miss);
bool parser_at_declaration(const Parser *parser);
void parse_declaration(Parser *parser, bool top_level, StmtList *statements);
Type parse_unsized_type(Parser *parser);

/* parse_statement.c */
Stmt *stmt_new(Parser *parser, StmtKind kind, Span span);
Stmt *parse_block(Parser *parser, bool top_level);

/* parse_program.c. A forward declaration has no body. */
Function *parse_function(Parser *parser);
Program *parse_program(Parser *parser);

/* outdated.c */
void refuse_arrow(Parser *parser, const Token *token);
_Noreturn void refuse_sizes_after_name(Parser *parser, const Token *type_start, Span type);
_Noreturn void refuse_brackets_after_type(Parser *parser, const Token *type_start);
