#include "io/text.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/number.h"

/* Makes room for `more` bytes and a zero. */
static bool reserve(Text *text, size_t more) {
    if (!text->failed && text->capacity - text->length <= more) {
        size_t capacity = 2 * text->capacity + more + 256;
        char *bytes = realloc(text->bytes, capacity);
        text->failed = !bytes;
        if (bytes) {
            text->bytes = bytes;
            text->capacity = capacity;
        }
    }
    return !text->failed;
}

static void advance(Text *text, size_t length) {
    text->length += length;
    text->bytes[text->length] = '\0';
}

void text_add(Text *text, const char *bytes, size_t length) {
    if (reserve(text, length)) {
        if (length) /* an empty text has no bytes */
            memcpy(text->bytes + text->length, bytes, length);
        advance(text, length);
    }
}

void text_print(Text *text, const char *format, ...) {
    for (size_t length = 0; reserve(text, length);) {
        va_list arguments;
        va_start(arguments, format);
        length = (size_t)vsnprintf(text->bytes + text->length, text->capacity - text->length, format, arguments);
        va_end(arguments);
        if (length < text->capacity - text->length) {
            text->length += length;
            return;
        }
    }
}

void text_number(Text *text, double value) {
    if (reserve(text, NUMBER_TEXT_MAX))
        advance(text, number_to_text(value, text->bytes + text->length));
}

void text_free(Text *text) {
    free(text->bytes);
    *text = (Text){0};
}

char *text_take(Text *text) {
    text_add(text, "", 0);
    if (text->failed)
        text_free(text);
    char *bytes = text->bytes;
    *text = (Text){0};
    return bytes;
}

static bool is_utf16(const char *bytes) {
    return strncmp(bytes, "\xFF\xFE", 2) == 0 || strncmp(bytes, "\xFE\xFF", 2) == 0;
}

bool text_convert(Text *text, const char *bytes, size_t length, const char *encoding) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return false;
    bool good = reserve(text, 2 * length);
    if (good) {
        char *in = (char *)bytes, *out = text->bytes + text->length;
        size_t room = 2 * length;
        good = iconv(converter, &in, &length, &out, &room) != (size_t)-1;
        advance(text, (size_t)(out - text->bytes) - text->length);
    }
    iconv_close(converter);
    return good;
}

/* Returns an errno, EILSEQ at a zero byte that is not part of UTF-16, or 0. */
static int read_all(int descriptor, Text *text) {
    struct stat status;
    size_t room = fstat(descriptor, &status) == 0 && status.st_size > 0 ? (size_t)status.st_size : 4096;
    for (; reserve(text, room); room = 1) {
        char *start = text->bytes + text->length;
        ssize_t count = read(descriptor, start, text->capacity - text->length - 1);
        if (count < 0 && errno == EINTR)
            continue;
        if (count < 0)
            return errno;
        advance(text, (size_t)count);
        if (count == 0)
            return 0;
        if (!is_utf16(text->bytes) && memchr(start, 0, (size_t)count))
            return EILSEQ;
    }
    return ENOMEM;
}

bool file_read(const char *path, Text *text, Error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_set(error, "%s: error: cannot read it: %s", path, strerror(errno));
    int failure = read_all(descriptor, text);
    close(descriptor);
    if (!failure && is_utf16(text->bytes)) {
        Text wide = *text;
        *text = (Text){0};
        if (!text_convert(text, wide.bytes, wide.length, "UTF-16") || strlen(text->bytes) != text->length)
            failure = EILSEQ;
        text_free(&wide);
    }
    if (failure == EILSEQ) {
        error_set(error, "%s: error: this is a binary file, such as a workbook; save it as UTF-8 text", path);
    } else if (failure) {
        error_set(error, "%s: error: cannot read it: %s", path, strerror(failure));
    } else if (strncmp(text->bytes, UTF8_MARK, 3) == 0) {
        text->length -= 3;
        memmove(text->bytes, text->bytes + 3, text->length + 1);
    }
    if (failure)
        text_free(text);
    return !failure;
}

bool file_view(const char *path, FileView *view, Error *error) {
    enum { MAPPED_FROM = 1 << 22 };
    *view = (FileView){0};
    struct stat status;
    int descriptor = stat(path, &status) == 0 && status.st_size >= MAPPED_FROM ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    char *bytes =
        descriptor < 0 ? MAP_FAILED : mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (descriptor >= 0)
        close(descriptor);
    if (bytes != MAP_FAILED) {
        size_t mark = strncmp(bytes, UTF8_MARK, 3) == 0 ? 3 : 0;
        *view = (FileView){bytes + mark, (size_t)status.st_size - mark, .mapping = bytes};
        if (!is_utf16(bytes) && !memchr(bytes, 0, MAPPED_FROM))
            return true;
        file_view_free(view);
    }
    bool good = file_read(path, &view->text, error);
    view->bytes = view->text.bytes;
    view->length = view->text.length;
    return good;
}

void file_view_forget(const FileView *view, size_t end) {
    if (view->mapping)
        madvise(view->mapping, end, MADV_DONTNEED);
}

void file_view_free(FileView *view) {
    if (view->mapping)
        munmap(view->mapping, (size_t)(view->bytes - view->mapping) + view->length);
    text_free(&view->text);
    *view = (FileView){0};
}

OutputFile file_create(const char *path) {
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    return (OutputFile){path, descriptor, descriptor < 0 ? errno : 0};
}

void file_write(OutputFile *file, const char *bytes, size_t length) {
    for (size_t done = 0; done < length && !file->failure;) {
        ssize_t count = write(file->descriptor, bytes + done, length - done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            file->failure = errno;
    }
}

void file_write_text(OutputFile *file, const Text *text) {
    if (text->failed && !file->failure)
        file->failure = ENOMEM;
    file_write(file, text->bytes, text->length);
}

bool file_close(OutputFile *file, Error *error) {
    if (file->descriptor >= 0 && close(file->descriptor) != 0 && !file->failure)
        file->failure = errno;
    return !file->failure || error_set(error, "%s: error: cannot write it: %s", file->path, strerror(file->failure));
}
