/* Text to tokens, with `#include` expanded in place. */
#include <string.h>
#include <sys/stat.h>

#include "io/text.h"
#include "lang/compiler.h"

enum { TEXT_BYTES_MAX = 16 << 20, INCLUDES_MAX = 1000 };

typedef struct OpenFile {
    const struct OpenFile *includer;
    struct stat status;
} OpenFile;

typedef struct {
    Compiler *compiler;
    const Source *root;
    const OpenFile *open;
    size_t bytes;
    int includes;
    LIST(Token) tokens;
} Lexer;

/* A mark comes before those that begin it. */
static const char marks[][4] = {"(",  ")",  ",",  ";",  "[",  "]",  "{",  "}",  "%/%", ".*=", "./=", ".*", "./", ".^",
                                "||", "&&", "==", "!=", "<=", ">=", "+=", "-=", "*=",  "/=",  "<",   ">",  "|",  "?",
                                ":",  "!",  "-",  "+",  "^",  "'",  "*",  "/",  "%",   "\\",  "~",   "="};

/* What word processors and web pages put in place of plain characters. */
static const struct {
    const char *found, *plain;
} lookalikes[] = {{"\u2018", "'"}, {"\u2019", "'"}, {"\u2032", "'"}, {"\u201C", "\""}, {"\u201D", "\""},
                  {"\u2212", "-"}, {"\u2013", "-"}, {"\u2014", "-"}, {"\u223C", "~"},  {"\u02DC", "~"},
                  {"\u00D7", "*"}, {"\u2217", "*"}, {"\u02C6", "^"}, {"\u2264", "<="}, {"\u2265", ">="},
                  {"\u00A0", " "}, {"\u200B", ""},  {"\uFF1B", ";"}, {"\uFF0C", ","}};

static void scan(Lexer *lexer, const Source *source, uint32_t start);

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static Span span_of(const Source *source, const char *start, const char *end) {
    return (Span){source, (uint32_t)(start - source->text), (uint32_t)(end - source->text)};
}

static const char *skip_digits(const char *at) {
    const char *start = at;
    while (is_digit(*at) || (*at == '_' && at > start && is_digit(at[1])))
        at++;
    return at;
}

static const char *scan_number(Arena *arena, const char *start, Token *token) {
    const char *at = skip_digits(start);
    token->kind = TOKEN_INT;
    if (*at == '.') {
        token->kind = at == start ? TOKEN_FIELD : TOKEN_REAL;
        at = skip_digits(at + 1);
    }
    if (*at == 'e' || *at == 'E') {
        const char *exponent = at + 1 + (at[1] == '+' || at[1] == '-');
        if (is_digit(*exponent)) {
            token->kind = TOKEN_REAL;
            at = skip_digits(exponent);
        }
    }
    char *digits = arena_zeros(arena, (size_t)(at - start) + 1, 1);
    token->text = digits;
    for (; start < at; start++)
        if (*start != '_')
            *digits++ = *start;
    if (*at != 'i')
        return at;
    token->kind = TOKEN_IMAGINARY;
    return at + 1;
}

static _Noreturn void refuse_character(Compiler *compiler, const Source *source, const char *at) {
    Span span = span_of(source, at, at + 1);
    unsigned char byte = (unsigned char)*at;
    if (byte == '#')
        fail_at(compiler, span, hint_rewrite(compiler, span, "//"), "comments start with //; Stan no longer accepts #");
    if (byte == 0 || byte >= 0xFE)
        fail_at(compiler, span, "save the model as plain text in UTF-8", "this file is UTF-16 or is not text");
    for (size_t i = 0; i < sizeof lookalikes / sizeof *lookalikes; i++)
        if (starts_with(at, lookalikes[i].found)) {
            span = span_of(source, at, at + strlen(lookalikes[i].found));
            fail_at(compiler, span, hint_rewrite(compiler, span, lookalikes[i].plain),
                    "'%s' is a typographic character, often pasted from a document; Stan needs a plain '%s'",
                    lookalikes[i].found, lookalikes[i].plain);
        }
    if (byte >= 0x80)
        fail_at(compiler, span, "names are made of a-z, A-Z, digits and underscores",
                "characters beyond ASCII may appear only in comments and strings");
    if (byte < ' ' || byte == 0x7F)
        fail_at(compiler, span, "delete it", "unexpected control character (code %d)", byte);
    const char *hint = byte == '&'   ? "'and' is written &&"
                       : byte == '.' ? "names cannot contain dots; use an underscore"
                       : byte == '_' ? "names start with a letter"
                                     : NULL;
    fail_at(compiler, span, hint, "unexpected character '%c'", byte);
}

static const char *scan_token(Compiler *compiler, const Source *source, const char *at, Token *token) {
    const char *end = at + 1;
    if (is_letter(*at)) {
        while (is_letter(*end) || is_digit(*end) || *end == '_')
            end++;
        token->symbol = symbol_intern(compiler, at, (size_t)(end - at));
        token->kind = token->symbol->keyword ? TOKEN_KEYWORD : TOKEN_NAME;
        token->text = token->symbol->name;
        return end;
    }
    if (is_digit(*at) || (*at == '.' && is_digit(at[1])))
        return scan_number(compiler->arena, at, token);
    if (*at == '"') {
        end += strcspn(end, "\"\r\n");
        if (*end != '"')
            fail_at(compiler, span_of(source, at, end), "end it with a plain \" on the same line",
                    "this string is not closed");
        token->kind = TOKEN_STRING;
        token->text = arena_text(compiler->arena, at + 1, (size_t)(end - at - 1));
        return end + 1;
    }
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++)
        if (marks[i][0] == *at && starts_with(at, marks[i])) {
            token->kind = TOKEN_MARK;
            token->text = marks[i];
            return at + strlen(marks[i]);
        }
    refuse_character(compiler, source, at);
}

static void count_bytes(Lexer *lexer, Span span, size_t bytes) {
    lexer->bytes += bytes;
    if (lexer->bytes > TEXT_BYTES_MAX)
        fail_at(lexer->compiler, span, "pass large tables as data", "a program may have at most %d MB of text",
                TEXT_BYTES_MAX >> 20);
}

static const char *path_beside(Arena *arena, const Source *source, const char *name) {
    const char *slash = strrchr(source->name, '/');
    if (!slash || *name == '/')
        return name;
    return arena_format(arena, "%.*s/%s", (int)(slash - source->name), source->name, name);
}

static const Source *read_source(Compiler *compiler, Span span, const char *path) {
    Source *source = ARENA_NEW(compiler->arena, Source, 1);
    Error *error = compiler->arena->trap->error;
    Text text = {0};
    if (!file_read(path, &text, error))
        fail_at(compiler, span, NULL, "%s", error->message);
    *source = (Source){path, arena_text(compiler->arena, text.length ? text.bytes : "", text.length), text.length};
    text_free(&text);
    return source;
}

static void include_file(Lexer *lexer, Span span, const char *name) {
    Compiler *compiler = lexer->compiler;
    OpenFile opened = {.includer = lexer->open};
    const char *path = path_beside(compiler->arena, lexer->root, name);
    if (stat(path, &opened.status) != 0)
        path = path_beside(compiler->arena, span.source, name);
    if (stat(path, &opened.status) != 0)
        fail_at(compiler, span,
                "included files are looked for beside the model, then beside the file that includes them",
                "cannot find the included file '%s'", name);
    if (!S_ISREG(opened.status.st_mode))
        fail_at(compiler, span, NULL, "cannot include '%s', which is not a plain file", path);
    for (const OpenFile *open = lexer->open; open; open = open->includer)
        if (open->status.st_dev == opened.status.st_dev && open->status.st_ino == opened.status.st_ino)
            fail_at(compiler, span, "remove one #include of the circle", "'%s' includes itself", name);
    if (++lexer->includes > INCLUDES_MAX)
        fail_at(compiler, span, NULL, "a program may use #include at most %d times", INCLUDES_MAX);
    count_bytes(lexer, span, (size_t)opened.status.st_size);
    lexer->open = &opened;
    const Source *source = read_source(compiler, span, path);
    LIST_PUSH(compiler->arena, compiler->inclusions, (Inclusion){span, source});
    scan(lexer, source, 0);
    lexer->open = opened.includer;
}

/* #include name | #include "name" | #include <name> */
static const char *scan_include(Lexer *lexer, const Source *source, const char *start) {
    const char *name = start + strlen("#include");
    name += strspn(name, " \t\r\n");
    const char *stops = *name == '"' ? "\"\r\n" : *name == '<' ? ">\r\n" : " \t\r\n";
    bool quoted = *stops != ' ';
    name += quoted;
    size_t length = strcspn(name, stops);
    if (!length || (quoted && name[length] != *stops))
        fail_at(lexer->compiler, span_of(source, start, name), "write #include \"file.stan\"",
                "expected a file's name");
    const char *end = name + length + quoted;
    include_file(lexer, span_of(source, start, end), arena_text(lexer->compiler->arena, name, length));
    return end;
}

static void scan(Lexer *lexer, const Source *source, uint32_t start) {
    Compiler *compiler = lexer->compiler;
    const char *at = source->text + start, *end = source->text + source->length;
    if (starts_with(at, "\uFEFF"))
        at += strlen("\uFEFF");
    int braces = 0;
    while ((at += strspn(at, " \t\r\n\f")) < end) {
        if (at[0] == '/' && at[1] == '/') {
            at += strcspn(at, "\r\n");
        } else if (at[0] == '/' && at[1] == '*') {
            const char *close = strstr(at + 2, "*/");
            if (!close)
                fail_at(compiler, span_of(source, at, at + 2), "end it with */", "this comment is not closed");
            at = close + 2;
        } else if (*at == '#' && starts_with(at, "#include")) {
            at = scan_include(lexer, source, at);
        } else {
            Token token = {0};
            const char *next = scan_token(compiler, source, at, &token);
            token.span = span_of(source, at, next);
            LIST_PUSH(compiler->arena, lexer->tokens, token);
            braces += (*at == '{') - (*at == '}');
            if (compiler->library && *at == '}' && braces == 0)
                return;
            at = next;
        }
    }
}

const Token *lex(Compiler *compiler, const Source *source, uint32_t start) {
    Lexer lexer = {.compiler = compiler, .root = source};
    Span last = {source, start, start};
    count_bytes(&lexer, last, source->length);
    scan(&lexer, source, start);
    if (lexer.tokens.count) {
        last = lexer.tokens.items[lexer.tokens.count - 1].span;
        last.start = last.end;
    }
    LIST_PUSH(compiler->arena, lexer.tokens, (Token){.kind = TOKEN_END, .text = "", .span = last});
    return lexer.tokens.items;
}
