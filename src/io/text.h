/* Text that grows, and whole files. */
#pragma once

#include <stddef.h>

#include "base/error.h"

/* Starts as `{0}`. The bytes come from malloc and end in a zero byte. Running out of memory sets `failed` and makes
 * later additions do nothing, so one check at the end is enough. */
typedef struct {
    char *bytes;
    size_t length, capacity;
    bool failed;
} Text;

void text_add(Text *text, const char *bytes, size_t length);
void text_print(Text *text, const char *format, ...) PRINTF_LIKE(2);
void text_number(Text *text, double value); /* as number_to_text writes it */
void text_free(Text *text);

/* Hands the bytes to the caller, who frees them. NULL if memory ran out. */
char *text_take(Text *text);

#define UTF8_MARK "\xEF\xBB\xBF"

/* Adds bytes of "UTF-8" or "UTF-16" as UTF-8. False if they are not in that encoding. */
bool text_convert(Text *text, const char *bytes, size_t length, const char *encoding);

/* Fills an empty text with a file or a pipe, as UTF-8 without a byte-order mark. A failure leaves it empty. */
bool file_read(const char *path, Text *text, Error *error);

/* The same bytes, but those of a large file are mapped, so they need not all be in memory, and end in no zero. */
typedef struct {
    const char *bytes;
    size_t length;
    char *mapping; /* NULL if the bytes are the text's */
    Text text;
} FileView;

bool file_view(const char *path, FileView *view, Error *error);
/* Gives back the memory of the bytes before `end`. They can still be read. */
void file_view_forget(const FileView *view, size_t end);
void file_view_free(FileView *view);

/* Output that keeps its first failure, which file_close reports. */
typedef struct {
    const char *path; /* borrowed */
    int descriptor, failure;
} OutputFile;

OutputFile file_create(const char *path);
void file_write(OutputFile *file, const char *bytes, size_t length);
void file_write_text(OutputFile *file, const Text *text);
bool file_close(OutputFile *file, Error *error);
