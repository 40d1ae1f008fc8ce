/* Statements and blocks. */
#include "lang/parser.h"

static Stmt *parse_statement(Parser *parser);

Stmt *stmt_new(Parser *parser, StmtKind kind, Span span) {
    Stmt *stmt = ARENA_NEW(parser->arena, Stmt, 1);
    stmt->kind = kind;
    stmt->span = span;
    return stmt;
}

static Stmt *block_new(Parser *parser, const Token *start, StmtList statements) {
    Stmt *block = stmt_new(parser, STMT_BLOCK, parser_span_from(parser, start));
    block->statements = statements.items;
    block->count = (int)statements.count;
    return block;
}

static bool at_block_name(const Parser *parser) {
    return parser->token->symbol && !parser->compiler->library &&
           word_in("functions data transformed parameters model generated", parser->token->text);
}

/* A statement cannot start with two names, so the first was meant as a type. */
static void refuse_unknown_type(Parser *parser) {
    const Token *word = parser->token;
    if (word->kind != TOKEN_NAME || word->symbol->variable || token_is(word + 1, "("))
        return;
    NearMiss miss = {.word = word->text};
    offer_type_names(&miss);
    if (word[1].kind != TOKEN_NAME && !(miss.best && (token_is(word + 1, "[") || token_is(word + 1, "<"))))
        return;
    if (word_in("double float numeric", word->text))
        miss.best = "real";
    if (word_in("integer bool long", word->text))
        miss.best = "int";
    fail_at(parser->compiler, word->span, near_miss_hint(parser->compiler, &miss), "%s is not a type", word->text);
}

static void parse_item(Parser *parser, bool top_level, StmtList *statements) {
    if (parser_at_declaration(parser)) {
        parse_declaration(parser, top_level, statements);
        return;
    }
    refuse_unknown_type(parser);
    if ((parser->block == BLOCK_DATA || parser->block == BLOCK_PARAMETERS) && !parser_at(parser, ";"))
        parser_expected(parser, "a declaration",
                        "this block only declares variables; statements go in a transformed block or the model block");
    Stmt *stmt = parse_statement(parser);
    LIST_PUSH(parser->arena, *statements, stmt);
}

/* { item ... }. The variables of a top-level block stay visible after it. */
Stmt *parse_block(Parser *parser, bool top_level) {
    const Token *opening = parser->token;
    size_t visible = parser->scope.count;
    StmtList statements = {0};
    parser_expect(parser, "{");
    while (!parser_at(parser, "}") && parser->token->kind != TOKEN_END && !at_block_name(parser))
        parse_item(parser, top_level, &statements);
    parser_close(parser, opening);
    if (!top_level)
        scope_leave(parser, visible);
    return block_new(parser, opening, statements);
}

/* What a loop or a branch runs: one item, in a scope of its own. */
static Stmt *parse_body(Parser *parser) {
    const Token *start = parser->token;
    size_t visible = parser->scope.count;
    StmtList statements = {0};
    parse_item(parser, false, &statements);
    scope_leave(parser, visible);
    return statements.items[0]->kind == STMT_DECLARE ? block_new(parser, start, statements) : statements.items[0];
}

/* ( expression ) body [else body], after `if` or `while` */
static void parse_guarded(Parser *parser, Stmt *stmt) {
    const Token *opening = parser->token;
    parser_expect(parser, "(");
    stmt->value = parse_expression(parser);
    parser_close(parser, opening);
    stmt->body = parse_body(parser);
    if (stmt->kind == STMT_IF && parser_accept(parser, "else"))
        stmt->otherwise = parse_body(parser);
}

/* ( name in expression [: expression] ) body */
static void parse_for(Parser *parser, Stmt *stmt) {
    static const char hint[] = "a loop is written for (n in 1:N)";
    const Token *opening = parser->token;
    if (!parser_accept(parser, "(") || parser_at(parser, "int"))
        parser_expected(parser, "'(' and a name", hint);
    const Token *name = parser_new_name(parser);
    if (!parser_accept(parser, "in"))
        parser_expected(parser, "'in'", hint);
    stmt->value = parse_expression(parser);
    if (parser_accept(parser, ":"))
        stmt->last = parse_expression(parser);
    else
        stmt->kind = STMT_FOREACH;
    parser_close(parser, opening);

    size_t visible = parser->scope.count;
    stmt->variable = ARENA_NEW(parser->arena, Variable, 1);
    *stmt->variable = variable_named(parser, name, (Type){.kind = stmt->last ? TYPE_INT : TYPE_UNKNOWN});
    stmt->variable->read_only = true;
    scope_declare(parser, stmt->variable);
    stmt->body = parse_body(parser);
    scope_leave(parser, visible);
}

/* ( string or expression, ... ) ; */
static void parse_message(Parser *parser, Stmt *stmt) {
    const Token *opening = parser->token;
    ExprList items = {0};
    parser_expect(parser, "(");
    do {
        Expr *item = parse_printable(parser);
        LIST_PUSH(parser->arena, items, item);
    } while (parser_accept(parser, ","));
    parser_close(parser, opening);
    parser_expect(parser, ";");
    stmt->items = items.items;
    stmt->count = (int)items.count;
}

/* ( string ) block */
static void parse_profile(Parser *parser, Stmt *stmt) {
    parser_expect(parser, "(");
    if (parser->token->kind != TOKEN_STRING)
        parser_expected(parser, "a name in quotes", "write profile(\"name\") { ... }");
    parser->token++;
    parser_expect(parser, ")");
    *stmt = *parse_block(parser, false);
}

/* [expression] ; */
static void parse_return(Parser *parser, Stmt *stmt) {
    if (!parser_at(parser, ";"))
        stmt->value = parse_expression(parser);
    parser_expect(parser, ";");
}

static void parse_jump(Parser *parser, Stmt *stmt) {
    (void)stmt;
    parser_expect(parser, ";");
}

/* += expression ; */
static void parse_increment(Parser *parser, Stmt *stmt) {
    if (!parser_accept(parser, "+="))
        parser_expected(parser, "'+='", "the log density can only be added to; to subtract, add the negative");
    stmt->value = parse_expression(parser);
    parser_expect(parser, ";");
}

/* [ [expression] , [expression] ], after `T`. Without bounds there is no truncation. */
static Truncation *parse_truncation(Parser *parser) {
    static const char hint[] = "a truncation is written T[lower, upper], T[lower, ] or T[ , upper]";
    const Token *opening = parser->token;
    Truncation *truncation = ARENA_NEW(parser->arena, Truncation, 1);
    if (!parser_accept(parser, "["))
        parser_expected(parser, "'['", hint);
    if (!parser_at(parser, ","))
        truncation->lower = parse_expression(parser);
    if (!parser_accept(parser, ","))
        parser_expected(parser, "','", hint);
    if (!parser_at(parser, "]"))
        truncation->upper = parse_expression(parser);
    parser_close(parser, opening);
    return truncation->lower || truncation->upper ? truncation : NULL;
}

static bool accept_assignment(Parser *parser, Stmt *stmt) {
    static const struct {
        const char *text;
        Operator op;
    } assignments[] = {{"=", OPERATOR_NONE},
                       {"+=", OPERATOR_ADD},
                       {"-=", OPERATOR_SUBTRACT},
                       {"*=", OPERATOR_MULTIPLY},
                       {"/=", OPERATOR_DIVIDE},
                       {".*=", OPERATOR_ELEMENT_MULTIPLY},
                       {"./=", OPERATOR_ELEMENT_DIVIDE}};
    for (size_t i = 0; i < sizeof assignments / sizeof *assignments; i++)
        if (parser_accept(parser, assignments[i].text)) {
            stmt->op = assignments[i].op;
            return true;
        }
    return false;
}

static void require_place(Parser *parser, const Expr *place, bool may_unpack) {
    if (place->kind == EXPR_TUPLE && may_unpack) {
        for (int i = 0; i < place->operand_count; i++)
            require_place(parser, place->operands[i], true);
    } else if ((place->kind == EXPR_INDEX || place->kind == EXPR_FIELD) && !place->bracketed) {
        require_place(parser, place->operands[0], false);
    } else if (place->kind != EXPR_VARIABLE || place->bracketed) {
        fail_at(parser->compiler, place->span, NULL, "only a variable, or a part of one, can be assigned to");
    }
}

/* place = expression ; | expression ~ distribution [T truncation] ; | call ; */
static void parse_simple(Parser *parser, Stmt *stmt) {
    const Token *start = parser->token;
    if (start->kind == TOKEN_NAME && token_is(start + 1, "<"))
        refuse_arrow(parser, start + 1);
    Expr *left = parse_expression(parser);
    if (accept_assignment(parser, stmt)) {
        require_place(parser, left, true);
        stmt->kind = STMT_ASSIGN;
        stmt->target = left;
        stmt->value = parse_expression(parser);
    } else if (parser_accept(parser, "~")) {
        stmt->kind = STMT_TILDE;
        stmt->value = parse_distribution(parser, left);
        if (parser_accept(parser, "T"))
            stmt->truncation = parse_truncation(parser);
    } else if (left->kind == EXPR_CALL && !left->bracketed) {
        stmt->kind = STMT_CALL;
        stmt->value = left;
    } else {
        for (const Token *token = start; token < parser->token; token++)
            refuse_arrow(parser, token);
        parser_expected(parser, "'=' or '~'", "a value on its own is not a statement");
    }
    parser_expect(parser, ";");
}

static const struct {
    const char *word;
    StmtKind kind;
    void (*parse_rest)(Parser *, Stmt *);
} openers[] = {
    {"if", STMT_IF, parse_guarded},
    {"while", STMT_WHILE, parse_guarded},
    {"for", STMT_FOR, parse_for},
    {"return", STMT_RETURN, parse_return},
    {"break", STMT_BREAK, parse_jump},
    {"continue", STMT_CONTINUE, parse_jump},
    {"print", STMT_PRINT, parse_message},
    {"reject", STMT_REJECT, parse_message},
    {"fatal_error", STMT_FATAL_ERROR, parse_message},
    {"profile", STMT_BLOCK, parse_profile},
    {"target", STMT_TARGET, parse_increment},
    {"jacobian", STMT_JACOBIAN, parse_increment},
};

/* `{a, b} ~ normal(0, 1);` starts as a block does. */
static bool at_array_variate(const Parser *parser) {
    const Token *token = parser->token + 1;
    for (int depth = 1; depth > 0; token++) {
        if (token->kind == TOKEN_END || depth > NESTING_MAX || token_is(token, ";") ||
            (token_is(token, "}") && token_is(token - 1, "{")))
            return false;
        depth += token_is(token, "{") - token_is(token, "}");
    }
    return token_is(token, "~") || token_is(token, "[");
}

static Stmt *parse_unnested(Parser *parser) {
    const Token *start = parser->token;
    if (parser_at(parser, "{") && !at_array_variate(parser))
        return parse_block(parser, false);
    Stmt *stmt = stmt_new(parser, STMT_BLOCK, start->span);
    if (parser_accept(parser, ";"))
        return stmt;
    if (parser_at(parser, "else"))
        fail_at(parser->compiler, start->span, "put braces around the statements of the 'if', with no ';' after them",
                "this 'else' belongs to no 'if'");
    void (*parse_rest)(Parser *, Stmt *) = parse_simple;
    bool is_value =
        start->symbol && (start->symbol->variable || (token_is(start, "target") && token_is(start + 1, "(")));
    for (size_t i = 0; i < sizeof openers / sizeof *openers && !is_value; i++)
        if (parser_accept(parser, openers[i].word)) {
            stmt->kind = openers[i].kind;
            parse_rest = openers[i].parse_rest;
            break;
        }
    parse_rest(parser, stmt);
    stmt->span = parser_span_from(parser, start);
    return stmt;
}

static Stmt *parse_statement(Parser *parser) {
    parser_descend(parser);
    Stmt *stmt = parse_unnested(parser);
    parser->nesting--;
    return stmt;
}
