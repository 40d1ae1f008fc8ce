/* Function definitions and the program's blocks. */
#include "lang/parser.h"

static const struct {
    const char *first, *second;
} block_names[BLOCK_COUNT] = {
    {"functions", NULL},           {"data", NULL},  {"transformed", "data"},     {"parameters", NULL},
    {"transformed", "parameters"}, {"model", NULL}, {"generated", "quantities"},
};

static const char block_order[] = "the blocks are, in order: functions, data, transformed data, parameters, "
                                  "transformed parameters, model, generated quantities";

/* ( [[data] type name, ...] ) */
static void parse_arguments(Parser *parser, Function *function) {
    const Token *opening = parser->token;
    LIST(Variable) arguments = {0};
    if (!parser_accept(parser, "("))
        parser_expected(parser, "'('", "the functions block holds only functions; variables go in the other blocks");
    if (!parser_at(parser, ")"))
        do {
            bool data_only = parser_accept(parser, "data");
            Type type = parse_unsized_type(parser);
            Variable argument = variable_named(parser, parser_new_name(parser), type);
            argument.data_only = data_only;
            argument.read_only = true;
            LIST_PUSH(parser->arena, arguments, argument);
        } while (parser_accept(parser, ","));
    parser_close(parser, opening);
    function->arguments = arguments.items;
    function->argument_count = (int)arguments.count;
}

/* type name arguments block | type name arguments ; */
Function *parse_function(Parser *parser) {
    Function *function = ARENA_NEW(parser->arena, Function, 1);
    function->result = parser_accept(parser, "void") ? (Type){.kind = TYPE_VOID} : parse_unsized_type(parser);
    const Token *name = parser_new_name(parser);
    function->name = name->text;
    function->span = name->span;
    parse_arguments(parser, function);
    for (int i = 0; i < function->argument_count; i++)
        scope_declare(parser, &function->arguments[i]);
    if (!parser_accept(parser, ";"))
        function->body = parse_block(parser, false);
    scope_leave(parser, 0);
    function->slot_count = parser->slot_count;
    parser->slot_count = 0;
    return function;
}

/* A body may pass a function that is defined further down, so the names are gathered first. */
static void mark_function_names(const Token *token) {
    for (int braces = 1; braces > 0 && token->kind != TOKEN_END; token++) {
        braces += token_is(token, "{") - token_is(token, "}");
        if (braces == 1 && token->kind == TOKEN_NAME && token_is(token + 1, "("))
            token->symbol->user_function = true;
    }
}

/* { function ... } */
static void parse_functions(Parser *parser, Program *program) {
    const Token *opening = parser->token;
    LIST(Function *) functions = {0};
    parser_expect(parser, "{");
    mark_function_names(parser->token);
    while (parser->token->kind == TOKEN_NAME || parser_at(parser, "void") || parser_at_declaration(parser)) {
        Function *function = parse_function(parser);
        LIST_PUSH(parser->arena, functions, function);
    }
    parser_close(parser, opening);
    program->functions = functions.items;
    program->function_count = (int)functions.count;
}

static BlockKind parse_block_name(Parser *parser) {
    for (BlockKind block = 0; block < BLOCK_COUNT; block++) {
        const char *second = block_names[block].second;
        if (parser_at(parser, block_names[block].first) && (!second || token_is(parser->token + 1, second))) {
            parser->token += second ? 2 : 1;
            return block;
        }
    }
    parser_expected(parser, "the name of a block", parser_at(parser, "}") ? "this '}' closes nothing" : block_order);
}

Program *parse_program(Parser *parser) {
    Program *program = ARENA_NEW(parser->arena, Program, 1);
    for (BlockKind block = 0; block < BLOCK_COUNT; block++)
        program->blocks[block] = stmt_new(parser, STMT_BLOCK, parser->token->span);
    for (BlockKind earliest = 0; parser->token->kind != TOKEN_END; earliest = parser->block + 1) {
        const Token *start = parser->token;
        parser->block = parse_block_name(parser);
        if (parser->block < earliest)
            fail_at(parser->compiler, parser_span_from(parser, start), block_order,
                    "this block is repeated or out of order");
        if (parser->block == BLOCK_FUNCTIONS)
            parse_functions(parser, program);
        else
            program->blocks[parser->block] = parse_block(parser, parser->block != BLOCK_MODEL);
    }
    program->slot_count = parser->slot_count;
    return program;
}
