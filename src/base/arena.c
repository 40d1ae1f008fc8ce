#include "base/arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/bulk.h"

enum { ALIGNMENT = 16, CACHE_LINE = 64, CHUNK_BYTES = 120 * 1024 };

struct ArenaChunk {
    ArenaChunk *previous;
    size_t capacity;
    Bulk bulk; /* that it lies in */
    _Alignas(ALIGNMENT) char bytes[];
};

static void *out_of_memory(Arena *arena, size_t count, size_t size) {
    if (arena->trap)
        trap_raise(arena->trap, "error: out of memory (%.3g GB more was needed)", 1e-9 * (double)count * (double)size);
    return NULL;
}

static void free_chunk(ArenaChunk *chunk) {
    Bulk bulk = chunk ? chunk->bulk : (Bulk){0};
    bulk_free(&bulk);
}

static bool add_chunk(Arena *arena, size_t bytes) {
    ArenaChunk *chunk = arena->spare;
    if (chunk && chunk->capacity >= bytes) {
        arena->spare = NULL;
    } else {
        size_t capacity = bytes > CHUNK_BYTES ? bytes : CHUNK_BYTES;
        Bulk bulk = {0};
        if (bulk_grow_anywhere(&bulk, sizeof *chunk + capacity, arena->spill) != 0)
            return false;
        bulk_settle(&bulk);
        chunk = bulk.bytes;
        *chunk = (ArenaChunk){.capacity = capacity, .bulk = bulk};
    }
    chunk->previous = arena->chunk;
    arena->chunk = chunk;
    arena->next = chunk->bytes;
    arena->end = chunk->bytes + chunk->capacity;
    return true;
}

void *arena_take(Arena *arena, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        return out_of_memory(arena, count, size);
    bytes = (bytes + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if ((!arena->chunk || bytes > (size_t)(arena->end - arena->next)) && !add_chunk(arena, bytes))
        return out_of_memory(arena, count, size);
    void *memory = arena->next;
    arena->next += bytes;
    return memory;
}

void *arena_zeros(Arena *arena, size_t count, size_t size) {
    void *memory = arena_take(arena, count, size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

void *arena_lines(Arena *arena, size_t count, size_t size) {
    char *memory = arena_zeros(arena, count + CACHE_LINE / size + 1, size);
    return memory ? memory + (-(uintptr_t)memory & (CACHE_LINE - 1)) : NULL;
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size) {
    void *memory = arena_take(arena, count, size);
    return memory && count ? memcpy(memory, items, count * size) : memory;
}

char *arena_text(Arena *arena, const char *text, size_t length) {
    char *copy = arena_zeros(arena, length + 1, 1);
    return copy && length ? memcpy(copy, text, length) : copy;
}

char *arena_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = arena_take(arena, size, 1);
    if (text) {
        va_start(arguments, format);
        vsnprintf(text, size, format, arguments);
        va_end(arguments);
    }
    return text;
}

void arena_forget(void *block, size_t bytes) {
    if (bytes < (size_t)4 * CHUNK_BYTES)
        return;
    size_t page = (size_t)sysconf(_SC_PAGESIZE), before = -(uintptr_t)block % page;
    madvise((char *)block + before, (bytes - before) / page * page, MADV_DONTNEED);
}

void *arena_grow(Arena *arena, const void *items, size_t *capacity, size_t size) {
    size_t larger = *capacity ? 2 * *capacity : 8;
    void *moved = arena_take(arena, larger, size);
    if (*capacity)
        memcpy(moved, items, *capacity * size);
    *capacity = larger;
    return moved;
}

void arena_release(Arena *arena, ArenaMark mark) {
    while (arena->chunk != mark.chunk) {
        /* One chunk is kept, or a loop that crosses a chunk's end would call malloc on every pass. */
        free_chunk(arena->spare);
        arena->spare = arena->chunk;
        arena->chunk = arena->chunk->previous;
        arena->end = arena->chunk ? arena->chunk->bytes + arena->chunk->capacity : NULL;
    }
    arena->next = mark.next;
}

void arena_set_aside(Arena *arena) {
    free_chunk(arena->spare);
    arena->spare = NULL;
    for (const ArenaChunk *chunk = arena->chunk, *previous; chunk; chunk = previous) {
        previous = chunk->previous;
        bulk_set_aside(&chunk->bulk);
    }
}

void arena_free(Arena *arena) {
    arena_release(arena, (ArenaMark){0});
    arena_set_aside(arena);
}
