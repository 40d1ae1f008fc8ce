/* Expressions, by precedence climbing. */
#include <limits.h>
#include <stdlib.h>

#include "io/number.h"
#include "lang/builtins.h"
#include "lang/parser.h"

enum { LEVEL_OR = 1, LEVEL_AND, LEVEL_EQUALITY, LEVEL_ORDER, LEVEL_SUM, LEVEL_PRODUCT, LEVEL_QUOTIENT, LEVEL_POWER };

/* Unary operators have no level. */
static const struct {
    const char *text;
    int level;
} operators[] = {
    [OPERATOR_NONE] = {"", 0},
    [OPERATOR_ADD] = {"+", LEVEL_SUM},
    [OPERATOR_SUBTRACT] = {"-", LEVEL_SUM},
    [OPERATOR_MULTIPLY] = {"*", LEVEL_PRODUCT},
    [OPERATOR_DIVIDE] = {"/", LEVEL_PRODUCT},
    [OPERATOR_INT_DIVIDE] = {"%/%", LEVEL_QUOTIENT},
    [OPERATOR_MODULUS] = {"%", LEVEL_PRODUCT},
    [OPERATOR_LEFT_DIVIDE] = {"\\", LEVEL_QUOTIENT},
    [OPERATOR_ELEMENT_MULTIPLY] = {".*", LEVEL_PRODUCT},
    [OPERATOR_ELEMENT_DIVIDE] = {"./", LEVEL_PRODUCT},
    [OPERATOR_POWER] = {"^", LEVEL_POWER},
    [OPERATOR_ELEMENT_POWER] = {".^", LEVEL_POWER},
    [OPERATOR_OR] = {"||", LEVEL_OR},
    [OPERATOR_AND] = {"&&", LEVEL_AND},
    [OPERATOR_EQUAL] = {"==", LEVEL_EQUALITY},
    [OPERATOR_NOT_EQUAL] = {"!=", LEVEL_EQUALITY},
    [OPERATOR_LESS] = {"<", LEVEL_ORDER},
    [OPERATOR_LESS_EQUAL] = {"<=", LEVEL_ORDER},
    [OPERATOR_GREATER] = {">", LEVEL_ORDER},
    [OPERATOR_GREATER_EQUAL] = {">=", LEVEL_ORDER},
    [OPERATOR_NEGATE] = {"-", 0},
    [OPERATOR_PLUS] = {"+", 0},
    [OPERATOR_NOT] = {"!", 0},
    [OPERATOR_TRANSPOSE] = {"'", 0},
};

static Expr *parse_binary(Parser *parser, int level);

const char *operator_text(Operator op) {
    return operators[op].text;
}

static Operator find_operator(const Token *token, Operator first, Operator last) {
    for (Operator op = first; token->kind == TOKEN_MARK && op <= last; op++)
        if (token_is(token, operators[op].text))
            return op;
    return OPERATOR_NONE;
}

static void rise_above(Parser *parser, Expr *expr, const Expr *part) {
    if (part && part->height >= expr->height)
        expr->height = part->height + 1;
    if (expr->height > HEIGHT_MAX)
        fail_at(parser->compiler, parser->token[-1].span, "split it over several statements",
                "an expression may chain at most %d operations", HEIGHT_MAX);
}

/* The expression spans from `start` to the last token read. */
static Expr *expr_new(Parser *parser, ExprKind kind, Span start, Expr **operands, size_t count) {
    Expr *expr = ARENA_NEW(parser->arena, Expr, 1);
    expr->kind = kind;
    expr->span = span_join(start, parser->token[-1].span);
    expr->operand_count = (int)count;
    expr->operands = count ? arena_copy(parser->arena, operands, count, sizeof(Expr *)) : NULL;
    for (size_t i = 0; i < count; i++)
        rise_above(parser, expr, operands[i]);
    return expr;
}

static Expr *operator_new(Parser *parser, Operator op, Span start, Expr *left, Expr *right) {
    Expr *expr = expr_new(parser, EXPR_OPERATOR, start, (Expr *[]){left, right}, right ? 2 : 1);
    expr->op = op;
    return expr;
}

static Expr *parse_named(Parser *parser, ExprKind kind) {
    const Token *token = parser->token++;
    Expr *expr = expr_new(parser, kind, token->span, NULL, 0);
    expr->name = token->text;
    expr->variable = token->symbol ? token->symbol->variable : NULL;
    return expr;
}

static Expr *parse_number(Parser *parser, ExprKind kind) {
    const Token *token = parser->token++;
    Expr *expr = expr_new(parser, kind, token->span, NULL, 0);
    if (!number_from_text(token->text, token->text + strlen(token->text), &expr->number))
        fail_at(parser->compiler, token->span, NULL, "this number is far outside the range of a real");
    if (kind == EXPR_INT && expr->number > INT_MAX)
        fail_at(parser->compiler, token->span, "add .0 to make it a real", "an integer may be at most %d", INT_MAX);
    return expr;
}

static void parse_more(Parser *parser, ExprList *list) {
    do {
        Expr *item = parse_expression(parser);
        LIST_PUSH(parser->arena, *list, item);
    } while (parser_accept(parser, ","));
}

static Expr *call_new(Parser *parser, const Token *name, ExprList arguments) {
    Expr *call = expr_new(parser, EXPR_CALL, name->span, arguments.items, arguments.count);
    call->name = name->text;
    return call;
}

/* name ( [expression [| or ,] expression, ...] ) */
static Expr *parse_call(Parser *parser) {
    Compiler *compiler = parser->compiler;
    const Token *name = parser->token++, *opening = parser->token++, *separator = NULL;
    if (name->symbol->variable && name->symbol->user_function && !builtin_patterns(parser->arena, name->text))
        fail_at(compiler, name->span, "rename the variable or the function",
                "the variable %s, on %s, hides this function", name->text,
                span_place(compiler, name->symbol->variable->span, name->span));
    ExprList arguments = {0};
    if (!parser_at(parser, ")")) {
        Expr *first = parse_expression(parser);
        LIST_PUSH(parser->arena, arguments, first);
        if (parser_at(parser, "|") || parser_at(parser, ","))
            separator = parser->token++;
        if (separator && !(token_is(separator, "|") && parser_at(parser, ")")))
            parse_more(parser, &arguments);
    }
    parser_close(parser, opening);
    if (separator && !compiler->library && token_is(separator, "|") != name_takes_bar(name->text)) {
        if (token_is(separator, ","))
            fail_at(compiler, separator->span, hint_rewrite(compiler, separator->span, " |"),
                    "%s needs a '|' after its first argument", name->text);
        fail_at(compiler, separator->span, "a log density is called like normal_lpdf(y | mu, sigma)",
                "'|' belongs only in functions that end in _lpdf, _lupdf, _lpmf, _lupmf, _cdf, _lcdf or _lccdf");
    }
    return call_new(parser, name, arguments);
}

/* name ( [expression, ...] ), as a call that has the variate first */
Expr *parse_distribution(Parser *parser, Expr *variate) {
    if (parser->token->kind != TOKEN_NAME)
        parser_expected(parser, "a distribution", "write, for example, y ~ normal(mu, sigma);");
    const Token *name = parser->token++, *opening = parser->token;
    ExprList arguments = {0};
    LIST_PUSH(parser->arena, arguments, variate);
    parser_expect(parser, "(");
    if (!parser_at(parser, ")"))
        parse_more(parser, &arguments);
    parser_close(parser, opening);
    return call_new(parser, name, arguments);
}

/* ( expression ) | ( expression , ) | ( expression, expression, ... ) */
static Expr *parse_parentheses(Parser *parser) {
    const Token *opening = parser->token++;
    Expr *first = parse_expression(parser);
    if (!parser_accept(parser, ",")) {
        parser_close(parser, opening);
        first->bracketed = true;
        first->span = parser_span_from(parser, opening);
        return first;
    }
    ExprList fields = {0};
    LIST_PUSH(parser->arena, fields, first);
    if (!parser_at(parser, ")"))
        parse_more(parser, &fields);
    parser_close(parser, opening);
    return expr_new(parser, EXPR_TUPLE, opening->span, fields.items, fields.count);
}

/* { expression, ... } | [ [expression, ...] ] */
static Expr *parse_container(Parser *parser, ExprKind kind) {
    const Token *opening = parser->token++;
    ExprList items = {0};
    if (kind == EXPR_ARRAY || !parser_at(parser, "]"))
        parse_more(parser, &items);
    parser_close(parser, opening);
    return expr_new(parser, kind, opening->span, items.items, items.count);
}

static Expr *parse_name(Parser *parser) {
    const Token *name = parser->token;
    if (token_is(name + 1, "("))
        return parse_call(parser);
    if (name->symbol->variable)
        return parse_named(parser, EXPR_VARIABLE);
    if (!symbol_named(parser->compiler, name_normalized(parser->arena, name->text))->user_function)
        scope_refuse_unknown(parser, name);
    return parse_named(parser, EXPR_FUNCTION);
}

/* For the token at which an expression was expected. At least a block's name and brace come before it. */
static const char *hint_doubled_operator(const Token *token) {
    if (token_is(token, "*") && token_is(token - 1, "*"))
        return "a power is written a ^ b";
    if (token_is(token - 1, "%") && token_is(token, "*"))
        return "a matrix product is written A * B";
    return token_is(token - 1, "+") && token_is(token - 2, "+") ? "Stan has no ++; write n += 1" : NULL;
}

static Expr *parse_primary(Parser *parser) {
    const Token *token = parser->token;
    switch (token->kind) {
    case TOKEN_INT: return parse_number(parser, EXPR_INT);
    case TOKEN_REAL:
    case TOKEN_FIELD: return parse_number(parser, EXPR_REAL);
    case TOKEN_IMAGINARY: return parse_number(parser, EXPR_IMAGINARY);
    case TOKEN_NAME: return parse_name(parser);
    case TOKEN_STRING:
        if (parser->compiler->library)
            return parse_named(parser, EXPR_STRING);
        parser_expected(parser, "an expression", "only print, reject and fatal_error take strings");
    default: break;
    }
    if (parser_at(parser, "("))
        return parse_parentheses(parser);
    if (parser_at(parser, "{"))
        return parse_container(parser, EXPR_ARRAY);
    if (parser_at(parser, "["))
        return parse_container(parser, EXPR_ROW);
    if (!parser_accept(parser, "target"))
        parser_expected(parser, "an expression", hint_doubled_operator(token));
    if (!parser_accept(parser, "(") || !parser_accept(parser, ")"))
        fail_at(parser->compiler, token->span, "add to it with target += ...; and read it with target()",
                "target is not a variable");
    return expr_new(parser, EXPR_TARGET, token->span, NULL, 0);
}

static Expr *parse_index_part(Parser *parser) {
    return parser_at(parser, ":") || parser_at(parser, ",") || parser_at(parser, "]") ? NULL : parse_expression(parser);
}

/* [ index, ... ] where index is: [expression] | [expression] : [expression] */
static Expr *parse_indices(Parser *parser, Expr *base) {
    const Token *opening = parser->token++;
    LIST(Index) indices = {0};
    do {
        Index index = {.at = parse_index_part(parser)};
        if (parser_accept(parser, ":"))
            index = (Index){.from = index.at, .to = parse_index_part(parser)};
        LIST_PUSH(parser->arena, indices, index);
    } while (parser_accept(parser, ","));
    parser_close(parser, opening);
    Expr *expr = expr_new(parser, EXPR_INDEX, base->span, &base, 1);
    expr->indices = indices.items;
    expr->index_count = (int)indices.count;
    for (size_t i = 0; i < indices.count; i++) {
        rise_above(parser, expr, indices.items[i].at);
        rise_above(parser, expr, indices.items[i].from);
        rise_above(parser, expr, indices.items[i].to);
    }
    return expr;
}

/* primary { [indices] | .field | ' } */
static Expr *parse_postfix(Parser *parser) {
    Expr *expr = parse_primary(parser);
    for (;;) {
        if (parser_at(parser, "[")) {
            expr = parse_indices(parser, expr);
        } else if (parser->token->kind == TOKEN_FIELD) {
            long field = strtol(parser->token++->text + 1, NULL, 10);
            expr = expr_new(parser, EXPR_FIELD, expr->span, &expr, 1);
            expr->field = (int)(field < INT_MAX ? field : INT_MAX) - 1;
        } else if (parser_accept(parser, "'")) {
            expr = operator_new(parser, OPERATOR_TRANSPOSE, expr->span, expr, NULL);
        } else {
            return expr;
        }
    }
}

/* A sign binds less tightly than a power, and more tightly than every other binary operator. */
static Expr *parse_unary(Parser *parser) {
    Operator op = find_operator(parser->token, OPERATOR_NEGATE, OPERATOR_NOT);
    if (!op)
        return parse_postfix(parser);
    Span start = parser->token++->span;
    Expr *operand = parse_binary(parser, LEVEL_POWER);
    return operator_new(parser, op, start, operand, NULL);
}

/* Operators of this level and above. Only powers group to the right. */
static Expr *parse_binary(Parser *parser, int level) {
    parser_descend(parser);
    Expr *left = parse_unary(parser);
    for (;;) {
        Operator op = find_operator(parser->token, OPERATOR_ADD, OPERATOR_GREATER_EQUAL);
        if (operators[op].level < level)
            break;
        parser->token++;
        Expr *right = parse_binary(parser, operators[op].level + (operators[op].level != LEVEL_POWER));
        left = operator_new(parser, op, left->span, left, right);
    }
    parser->nesting--;
    return left;
}

/* binary [ ? expression : expression ] */
Expr *parse_expression(Parser *parser) {
    Expr *condition = parse_binary(parser, LEVEL_OR);
    if (!parser_accept(parser, "?"))
        return condition;
    parser_descend(parser);
    Expr *chosen = parse_expression(parser);
    parser_expect(parser, ":");
    Expr *otherwise = parse_expression(parser);
    parser->nesting--;
    return expr_new(parser, EXPR_CONDITIONAL, condition->span, (Expr *[]){condition, chosen, otherwise}, 3);
}

Expr *parse_bound(Parser *parser) {
    return parse_binary(parser, LEVEL_SUM);
}

Expr *parse_printable(Parser *parser) {
    return parser->token->kind == TOKEN_STRING ? parse_named(parser, EXPR_STRING) : parse_expression(parser);
}
