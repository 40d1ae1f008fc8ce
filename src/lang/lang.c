#include "lang/lang.h"

#include "lang/checker.h"
#include "lang/parser.h"

static Parser parser_new(Compiler *compiler, const Source *source, uint32_t start) {
    return (Parser){.compiler = compiler, .arena = compiler->arena, .token = lex(compiler, source, start)};
}

const Program *lang_compile(Arena *arena, const Source *source) {
    Compiler compiler = {.arena = arena};
    Parser parser = parser_new(&compiler, source, 0);
    Program *program = parse_program(&parser);
    program->source = source;
    program->inclusions = compiler.inclusions.items;
    program->inclusion_count = compiler.inclusions.count;
    check_program(&compiler, program);
    program->warnings = compiler.warnings.items;
    program->warning_count = (int)compiler.warnings.count;
    return program;
}

const Function *lang_parse_library_function(Arena *arena, const Source *source, uint32_t start) {
    Compiler compiler = {.arena = arena, .library = true};
    Parser parser = parser_new(&compiler, source, start);
    return parse_function(&parser);
}
