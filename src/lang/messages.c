/* Errors, warnings and the hints that go with them. */
#include <string.h>

#include "lang/compiler.h"
#include "lang/lang.h"

enum { WARNINGS_MAX = 20, QUOTE_MAX = 300 };

void fail_at(Compiler *compiler, Span span, const char *hint, const char *format, ...) {
    char message[1024];
    FORMAT_ARGUMENTS(message, format);
    error_at(compiler->arena->trap->error, span, message, hint);
    trap_unwind(compiler->arena->trap);
}

void warn_at(Compiler *compiler, Span span, const char *message) {
    if (compiler->warnings.count < WARNINGS_MAX)
        LIST_PUSH(compiler->arena, compiler->warnings,
                  arena_format(compiler->arena, "%s:%d: warning: %s", span.source->name, span_line(span), message));
}

Span span_join(Span first, Span last) {
    if (first.source == last.source && last.end > first.end)
        first.end = last.end;
    return first;
}

const char *span_copy(Compiler *compiler, Span span) {
    int length = (int)(span.end - span.start);
    return arena_format(compiler->arena, "%.*s%s", length < QUOTE_MAX ? length : QUOTE_MAX,
                        span.source->text + span.start, length > QUOTE_MAX ? "..." : "");
}

const char *span_place(Compiler *compiler, Span span, Span seen_from) {
    if (span.source == seen_from.source)
        return arena_format(compiler->arena, "line %d", span_line(span));
    return arena_format(compiler->arena, "line %d of %s", span_line(span), span.source->name);
}

const char *hint_rewrite(Compiler *compiler, Span replaced, const char *replacement) {
    const char *text = replaced.source->text;
    Span before = {replaced.source, replaced.start, replaced.start};
    while (before.start > 0 && text[before.start - 1] != '\n' && before.end - before.start < QUOTE_MAX)
        before.start--;
    while (before.start < before.end && (text[before.start] == ' ' || text[before.start] == '\t'))
        before.start++;
    Span after = {replaced.source, replaced.end, replaced.end + (uint32_t)strcspn(text + replaced.end, "\r\n")};
    return arena_format(compiler->arena, "write\n    %s%s%s", span_copy(compiler, before), replacement,
                        span_copy(compiler, after));
}

const char *hint_declaration(Compiler *compiler, const Expr *expr) {
    while (expr->kind == EXPR_INDEX || expr->kind == EXPR_FIELD)
        expr = expr->operands[0];
    if (expr->kind != EXPR_VARIABLE)
        return NULL;
    return arena_format(compiler->arena, "%s is declared as %s on %s", expr->name,
                        type_name(compiler->arena, expr->variable->type),
                        span_place(compiler, expr->variable->span, expr->span));
}

const char *near_miss_hint(Compiler *compiler, const NearMiss *miss) {
    return miss->best ? arena_format(compiler->arena, "did you mean %s?", miss->best) : NULL;
}
