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

/* Fills an empty text with a file or a pipe, less any UTF-8 byte-order mark. A failure leaves it empty. */
bool file_read(const char *path, Text *text, Error *error);

/* Output that keeps its first failure, which file_close reports. */
typedef struct {
    const char *path; /* borrowed */
    int descriptor, failure;
} OutputFile;

OutputFile file_create(const char *path);
void file_write(OutputFile *file, const char *bytes, size_t length);
void file_write_text(OutputFile *file, const Text *text);
bool file_close(OutputFile *file, Error *error);
