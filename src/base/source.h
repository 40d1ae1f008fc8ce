/* Program text, places in it, and errors that point at a place. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef struct {
    const char *name;
    const char *text; /* ends in a zero byte */
    size_t length;
} Source;

/* The bytes [start, end) of a source. */
typedef struct {
    const Source *source;
    uint32_t start, end;
} Span;

int span_line(Span span); /* from 1 */

/* Writes "file:line:column: error: message", the source line with a caret, and the hint unless it is NULL.
 * Returns false. */
bool error_at(Error *error, Span span, const char *message, const char *hint);
