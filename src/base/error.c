#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void write_from(Error *error, size_t start, const char *format, va_list arguments) {
    vsnprintf(error->message + start, sizeof error->message - start, format, arguments);
}

bool error_set(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_from(error, 0, format, arguments);
    va_end(arguments);
    return false;
}

void error_append(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_from(error, strlen(error->message), format, arguments);
    va_end(arguments);
}

void trap_raise(Trap *trap, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_from(trap->error, 0, format, arguments);
    va_end(arguments);
    trap_unwind(trap);
}

void trap_unwind(Trap *trap) {
    longjmp(trap->jump, 1);
}
