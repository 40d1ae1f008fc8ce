/* What all passes share: the table of names, the tokens, and errors. */
#pragma once

#include "base/arena.h"
#include "base/spelling.h"
#include "lang/ast.h"

typedef struct Signatures Signatures;

/* One for each distinct name. Stan has no shadowing, so a name means at most one variable at a time. */
typedef struct {
    const char *name;
    bool keyword;
    bool user_function;
    const Variable *variable; /* in scope now */
    const Variable *expired;  /* the last one that went out of scope */
    LIST(Function *) overloads;
    LIST(const Expr *) calls;  /* made in the bodies of the overloads */
    bool in_likelihood;        /* reached from the likelihood of a Laplace approximation */
    const Signatures *builtin; /* read on first use */
} Symbol;

typedef enum {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_KEYWORD,
    TOKEN_MARK, /* punctuation and operators */
    TOKEN_INT,
    TOKEN_REAL,
    TOKEN_IMAGINARY,
    TOKEN_FIELD, /* `.2`: a tuple's field after an operand, otherwise a real */
    TOKEN_STRING,
} TokenKind;

typedef struct {
    TokenKind kind;
    const char *text; /* a number's has no underscores and no `i`; a string's has no quotes */
    Symbol *symbol;   /* of a name */
    Span span;
} Token;

typedef struct {
    Arena *arena;
    bool library;
    Symbol **symbols; /* open addressing; the capacity is a power of two */
    size_t symbol_count, symbol_capacity;
    LIST(const char *) warnings;
    LIST(Inclusion) inclusions;
} Compiler;

/* names.c */
Symbol *symbol_intern(Compiler *compiler, const char *text, size_t length);
Symbol *symbol_named(Compiler *compiler, const char *name);
bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);
bool word_in(const char *words, const char *word); /* the words are separated by spaces */
bool name_is_unnormalized(const char *name);
bool name_takes_bar(const char *name);
const char *name_normalized(Arena *arena, const char *name); /* f_lpdf for f_lupdf */
const char *name_stem(Arena *arena, const char *name);       /* without the last underscore and what follows */

/* lexer.c. The tokens end with a TOKEN_END; for the library, that follows the first closed brace. */
const Token *lex(Compiler *compiler, const Source *source, uint32_t start);

/* messages.c. A hint may be NULL. */
_Noreturn void fail_at(Compiler *compiler, Span span, const char *hint, const char *format, ...) PRINTF_LIKE(4);
void warn_at(Compiler *compiler, Span span, const char *message);
Span span_join(Span first, Span last);
const char *span_copy(Compiler *compiler, Span span);
const char *span_place(Compiler *compiler, Span span, Span seen_from); /* "line 4", or "line 4 of other.stan" */
const char *hint_rewrite(Compiler *compiler, Span replaced, const char *replacement);
const char *hint_declaration(Compiler *compiler, const Expr *expr); /* of the variable that is indexed or named */

const char *near_miss_hint(Compiler *compiler, const NearMiss *miss);

/* parse_expression.c */
const char *operator_text(Operator op);

/* outdated.c. Fails if the call, which names no function, is one that Stan has removed. */
void refuse_removed_call(Compiler *compiler, const Expr *call);
