/* Memory that is freed all at once, or back to a mark. */
#pragma once

#include <stddef.h>

#include "base/error.h"

typedef struct ArenaChunk ArenaChunk;

/* Starts as `{.trap = trap}`. Running out of memory raises the trap; without a trap it gives NULL. */
typedef struct {
    Trap *trap;
    const char *spill; /* NULL, or a folder in which large blocks lie, as bulk.h says */
    ArenaChunk *chunk;
    ArenaChunk *spare;
    char *next, *end;
} Arena;

typedef struct {
    ArenaChunk *chunk;
    char *next;
} ArenaMark;

void *arena_take(Arena *arena, size_t count, size_t size); /* not cleared */
void *arena_zeros(Arena *arena, size_t count, size_t size);
void *arena_lines(Arena *arena, size_t count, size_t size); /* cleared, and aligned to a cache line */
void *arena_copy(Arena *arena, const void *items, size_t count, size_t size);
char *arena_text(Arena *arena, const char *text, size_t length);
char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2);

static inline ArenaMark arena_mark(const Arena *arena) {
    return (ArenaMark){arena->chunk, arena->next};
}
void arena_release(Arena *arena, ArenaMark mark);
/* Gives back all the memory that it can without losing anything. */
void arena_set_aside(Arena *arena);
void arena_free(Arena *arena);

#define ARENA_NEW(arena, Type, count) ((Type *)arena_zeros(arena, count, sizeof(Type)))

/* A growing array in an arena that has a trap. It starts as `{0}`; growing moves the items. */
#define LIST(Type)                                                                                                     \
    struct {                                                                                                           \
        Type *items;                                                                                                   \
        size_t count, capacity;                                                                                        \
    }

/* The pushed value must not itself push to the same list. */
#define LIST_PUSH(arena, list, ...)                                                                                    \
    do {                                                                                                               \
        if ((list).count == (list).capacity)                                                                           \
            (list).items = arena_grow(arena, (list).items, &(list).capacity, sizeof(__typeof__(*(list).items)));       \
        (list).items[(list).count] = (__VA_ARGS__);                                                                    \
        (list).count++;                                                                                                \
    } while (0)

/* Gives the system back the pages of a large block that will never be read again. */
void arena_forget(void *block, size_t bytes);

void *arena_grow(Arena *arena, const void *items, size_t *capacity, size_t size);
