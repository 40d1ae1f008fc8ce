#include "base/source.h"

#include <string.h>

/* How much of a very long line is shown on either side of the caret. */
enum { CONTEXT_BYTES = 100 };

int span_line(Span span) {
    int line = 1;
    for (uint32_t i = 0; i < span.start; i++)
        line += span.source->text[i] == '\n';
    return line;
}

static bool starts_character(char byte) {
    return (byte & 0xC0) != 0x80;
}

bool error_at(Error *error, Span span, const char *message, const char *hint) {
    const char *text = span.source->text;
    size_t first = span.start, last = span.start + strcspn(text + span.start, "\r\n");
    int column = 1;
    for (; first > 0 && text[first - 1] != '\n'; first--)
        column += starts_character(text[first - 1]);
    if (span.start - first > CONTEXT_BYTES)
        first = span.start - CONTEXT_BYTES;
    if (last - span.start > CONTEXT_BYTES)
        last = span.start + CONTEXT_BYTES;

    int line = span_line(span);
    error_set(error, "%s:%d:%d: error: %s\n", span.source->name, line, column, message);
    error_append(error, "%5d | %.*s\n      | ", line, (int)(last - first), text + first);
    for (size_t i = first; i < span.start; i++)
        if (starts_character(text[i]))
            error_append(error, text[i] == '\t' ? "\t" : " ");
    error_append(error, "^");
    for (size_t i = span.start + 1; i < span.end && i < last; i++)
        if (starts_character(text[i]))
            error_append(error, "~");
    if (hint)
        error_append(error, "\nhint: %s", hint);
    return false;
}
