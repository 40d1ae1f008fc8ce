/* Types, with and without sizes, and declarations of variables. */
#include "lang/parser.h"

typedef struct {
    const char *name;
    TypeKind kind;
    int fewest_sizes, most_sizes;
    bool constrained;
} TypeWord;

static const TypeWord type_words[] = {
    {"int", TYPE_INT, 0, 0, false},
    {"real", TYPE_REAL, 0, 0, false},
    {"vector", TYPE_VECTOR, 1, 1, false},
    {"row_vector", TYPE_ROW_VECTOR, 1, 1, false},
    {"matrix", TYPE_MATRIX, 2, 2, false},
    {"array", TYPE_UNKNOWN, 0, 0, false},
    {"tuple", TYPE_TUPLE, 0, 0, false},
    {"complex", TYPE_COMPLEX, 0, 0, false},
    {"complex_vector", TYPE_COMPLEX_VECTOR, 1, 1, false},
    {"complex_row_vector", TYPE_COMPLEX_ROW_VECTOR, 1, 1, false},
    {"complex_matrix", TYPE_COMPLEX_MATRIX, 2, 2, false},
    {"ordered", TYPE_VECTOR, 1, 1, true},
    {"positive_ordered", TYPE_VECTOR, 1, 1, true},
    {"simplex", TYPE_VECTOR, 1, 1, true},
    {"unit_vector", TYPE_VECTOR, 1, 1, true},
    {"sum_to_zero_vector", TYPE_VECTOR, 1, 1, true},
    {"sum_to_zero_matrix", TYPE_MATRIX, 2, 2, true},
    {"cholesky_factor_corr", TYPE_MATRIX, 1, 1, true},
    {"cholesky_factor_cov", TYPE_MATRIX, 1, 2, true},
    {"corr_matrix", TYPE_MATRIX, 1, 1, true},
    {"cov_matrix", TYPE_MATRIX, 1, 1, true},
    {"column_stochastic_matrix", TYPE_MATRIX, 2, 2, true},
    {"row_stochastic_matrix", TYPE_MATRIX, 2, 2, true},
};

enum { TYPE_WORD_COUNT = sizeof type_words / sizeof *type_words };

static const char local_hint[] = "constraints belong on the variables declared directly in a block other than model";

static SizedType parse_sized_type(Parser *parser, bool top_level);

static const TypeWord *find_type_word(const char *word) {
    for (size_t i = 0; i < TYPE_WORD_COUNT; i++)
        if (type_words[i].name[0] == word[0] && strcmp(type_words[i].name, word) == 0)
            return &type_words[i];
    return NULL;
}

bool is_type_name(const char *word) {
    return find_type_word(word) != NULL;
}

void offer_type_names(NearMiss *miss) {
    for (size_t i = 0; i < TYPE_WORD_COUNT; i++)
        near_miss_offer(miss, type_words[i].name);
}

bool parser_at_declaration(const Parser *parser) {
    const Symbol *symbol = parser->token->symbol;
    return symbol && !symbol->variable && is_type_name(symbol->name);
}

/* The type of an array's elements, or a type that is no array. */
static const TypeWord *parse_type_word(Parser *parser) {
    if (parser_at(parser, "array"))
        fail_at(parser->compiler, parser->token->span, "put all dimensions in one pair of brackets, as in array[M, N]",
                "an array cannot be declared as an array of arrays");
    if (!parser_at_declaration(parser)) {
        NearMiss miss = {.word = parser->token->text};
        offer_type_names(&miss);
        parser_expected(parser, "a type such as real, int or vector", near_miss_hint(parser->compiler, &miss));
    }
    return find_type_word(parser->token++->text);
}

static void limit_rank(Parser *parser, Type type) {
    if (type.array_rank > ARRAY_RANK_MAX)
        fail_at(parser->compiler, parser->token[-1].span, NULL, "an array may have at most %d dimensions",
                ARRAY_RANK_MAX);
}

/* Whether another field follows. A tuple of one field is written with a comma after it. */
static bool parse_field_end(Parser *parser, size_t count) {
    if (count == 1 && !parser_at(parser, ","))
        parser_expected(parser, "','", "a tuple of one field is written tuple(real,)");
    return parser_accept(parser, ",") && !(count == 1 && parser_at(parser, ")"));
}

/* [array[,...]] word | [array[,...]] tuple(type, ...) */
Type parse_unsized_type(Parser *parser) {
    Type type = {0};
    parser_descend(parser);
    if (parser_accept(parser, "array")) {
        parser_expect(parser, "[");
        for (type.array_rank = 1; parser_accept(parser, ",");)
            type.array_rank++;
        if (!parser_accept(parser, "]"))
            parser_expected(parser, "']'", "a function's types have no sizes: write array[] real or array[,] real");
        limit_rank(parser, type);
    }
    const Token *start = parser->token;
    const TypeWord *word = parse_type_word(parser);
    type.kind = word->kind;
    if (word->constrained || parser_at(parser, "<"))
        fail_at(parser->compiler, start->span, local_hint, "a function's types cannot have constraints");
    if (type.kind == TYPE_TUPLE) {
        const Token *opening = parser->token;
        LIST(Type) fields = {0};
        parser_expect(parser, "(");
        do {
            Type field = parse_unsized_type(parser);
            LIST_PUSH(parser->arena, fields, field);
        } while (parse_field_end(parser, fields.count));
        parser_close(parser, opening);
        type.fields = fields.items;
        type.field_count = (int)fields.count;
    }
    if (parser_at(parser, "["))
        refuse_brackets_after_type(parser, start);
    parser->nesting--;
    return type;
}

/* [ expression, ... ] */
static ExprList parse_sizes(Parser *parser, const char *hint) {
    const Token *opening = parser->token;
    if (!parser_accept(parser, "[") || parser_at(parser, "]"))
        parser_expected(parser, "a size in brackets", hint);
    ExprList sizes = {0};
    do {
        Expr *size = parse_expression(parser);
        LIST_PUSH(parser->arena, sizes, size);
    } while (parser_accept(parser, ","));
    parser_close(parser, opening);
    return sizes;
}

static void parse_shape(Parser *parser, const TypeWord *word, SizedType *sized) {
    const Token *opening = parser->token;
    const char *hint = word->fewest_sizes == 1 ? "write the type like vector[N] or vector<lower=0>[N]"
                                               : "write the type like matrix[M, N] or matrix<lower=0>[M, N]";
    ExprList sizes = parse_sizes(parser, word->constrained ? NULL : hint);
    if ((int)sizes.count < word->fewest_sizes || (int)sizes.count > word->most_sizes)
        fail_at(parser->compiler, parser_span_from(parser, opening), NULL, "%s takes %s, but has %zu", word->name,
                word->most_sizes == 1 ? "one size" : "two sizes", sizes.count);
    if (word->kind != TYPE_ROW_VECTOR && word->kind != TYPE_COMPLEX_ROW_VECTOR)
        sized->rows = sizes.items[0];
    if (word->kind != TYPE_VECTOR && word->kind != TYPE_COMPLEX_VECTOR)
        sized->columns = sizes.items[sizes.count - 1];
}

/* < name = bound [, name = bound] > */
static void parse_constraint(Parser *parser, SizedType *sized) {
    const Token *opening = parser->token++;
    do {
        Expr **part = parser_at(parser, "lower")        ? &sized->lower
                      : parser_at(parser, "upper")      ? &sized->upper
                      : parser_at(parser, "offset")     ? &sized->offset
                      : parser_at(parser, "multiplier") ? &sized->multiplier
                                                        : NULL;
        if (!part)
            parser_expected(parser, "lower, upper, offset or multiplier", "bounds are written <lower=0, upper=1>");
        if (*part)
            fail_at(parser->compiler, parser->token->span, NULL, "%s is given twice", parser->token->text);
        parser->token++;
        parser_expect(parser, "=");
        *part = parse_bound(parser);
    } while (parser_accept(parser, ","));
    if (!parser_accept(parser, ">"))
        parser_expected(parser, "',' or '>'",
                        "close the bounds with '>'; a bound with a comparison or a '?' needs parentheses");
    if ((sized->offset || sized->multiplier) && (sized->lower || sized->upper || sized->type.kind == TYPE_INT))
        fail_at(parser->compiler, parser_span_from(parser, opening), NULL,
                "offset and multiplier apply only to real values without bounds");
}

/* ( type, ... ) */
static void parse_fields(Parser *parser, SizedType *sized, bool top_level) {
    const Token *opening = parser->token;
    LIST(SizedType) fields = {0};
    LIST(Type) types = {0};
    parser_expect(parser, "(");
    parser_descend(parser);
    do {
        SizedType field = parse_sized_type(parser, top_level);
        LIST_PUSH(parser->arena, fields, field);
        LIST_PUSH(parser->arena, types, field.type);
    } while (parse_field_end(parser, fields.count));
    parser->nesting--;
    parser_close(parser, opening);
    sized->fields = fields.items;
    sized->type.fields = types.items;
    sized->type.field_count = (int)types.count;
}

/* [array[sizes]] word [<constraint>] [[sizes]] | [array[sizes]] tuple(type, ...) */
static SizedType parse_sized_type(Parser *parser, bool top_level) {
    const Token *start = parser->token;
    SizedType sized = {0};
    if (parser_accept(parser, "array")) {
        ExprList sizes = parse_sizes(parser, "write the type like array[N] real");
        sized.array_sizes = sizes.items;
        sized.type.array_rank = (int)sizes.count;
        limit_rank(parser, sized.type);
    }
    const TypeWord *word = parse_type_word(parser);
    sized.type.kind = word->kind;
    if (!top_level && (word->constrained || parser_at(parser, "<")))
        fail_at(parser->compiler, parser->token[word->constrained ? -1 : 0].span, local_hint,
                "a local variable cannot have a constraint");
    if (word->kind == TYPE_TUPLE)
        parse_fields(parser, &sized, top_level);
    else if (word->constrained)
        sized.constraint = word->name;
    else if (parser_at(parser, "<"))
        parse_constraint(parser, &sized);
    if (word->most_sizes)
        parse_shape(parser, word, &sized);
    if (parser_at(parser, "<"))
        fail_at(parser->compiler, parser->token->span, "write the type like vector<lower=0>[N]",
                "bounds come before the sizes, and only on types with no other constraint");
    if (parser_at(parser, "["))
        parser_expected(parser, "a name", "an array is declared like array[N] real y;");
    sized.span = parser_span_from(parser, start);
    return sized;
}

/* type name [= expression], ... ; */
void parse_declaration(Parser *parser, bool top_level, StmtList *statements) {
    const Token *start = parser->token;
    SizedType *sized = ARENA_NEW(parser->arena, SizedType, 1);
    *sized = parse_sized_type(parser, top_level);
    do {
        if (token_is(parser->token - 1, ",") && parser_at_declaration(parser))
            parser_expected(parser, "a name", "declarations of different types are separated by ';'");
        const Token *name = parser_new_name(parser);
        if (parser_at(parser, "["))
            refuse_sizes_after_name(parser, start, sized->span);
        if (parser_at(parser, "("))
            parser_expected(parser, "';'", "functions are defined in the functions block, at the top of the program");
        refuse_arrow(parser, parser->token);
        if (parser_at(parser, "<"))
            parser_expected(parser, "';'", "bounds follow the type, as in real<lower=0> sigma;");
        Stmt *stmt = stmt_new(parser, STMT_DECLARE, start->span);
        stmt->sized = sized;
        stmt->variable = ARENA_NEW(parser->arena, Variable, 1);
        *stmt->variable = variable_named(parser, name, sized->type);
        stmt->variable->top_level = top_level;
        scope_declare(parser, stmt->variable);
        if (parser_at(parser, "=") && (parser->block == BLOCK_DATA || parser->block == BLOCK_PARAMETERS))
            fail_at(parser->compiler, parser->token->span,
                    parser->block == BLOCK_DATA ? "move it to transformed data" : "move it to transformed parameters",
                    "%s cannot be given a value in this block", name->text);
        if (parser_accept(parser, "="))
            stmt->value = parse_expression(parser);
        stmt->span = parser_span_from(parser, start);
        LIST_PUSH(parser->arena, *statements, stmt);
    } while (parser_accept(parser, ","));
    parser_expect(parser, ";");
}
