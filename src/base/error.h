/* Errors as finished text, and the trap that a pass unwinds to. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* In a function that is PRINTF_LIKE: formats its arguments into an array of char, cut to fit. */
#define FORMAT_ARGUMENTS(array, format)                                                                                \
    do {                                                                                                               \
        va_list arguments_;                                                                                            \
        va_start(arguments_, format);                                                                                  \
        (void)vsnprintf(array, sizeof(array), format, arguments_);                                                     \
        va_end(arguments_);                                                                                            \
    } while (0)

typedef struct {
    char message[4096]; /* ready to show; no final newline */
} Error;

/* Returns false, so that a failing function can end with `return error_set(...)`. */
bool error_set(Error *error, const char *format, ...) PRINTF_LIKE(2);
void error_append(Error *error, const char *format, ...) PRINTF_LIKE(2);

/* A pass that keeps all its memory in arenas may unwind: `if (setjmp(trap.jump)) return failure;`. */
typedef struct {
    jmp_buf jump;
    Error *error;
} Trap;

_Noreturn void trap_raise(Trap *trap, const char *format, ...) PRINTF_LIKE(2);
/* For a message that is already in trap->error. */
_Noreturn void trap_unwind(Trap *trap);
