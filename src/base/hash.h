/* Hashing of words and byte strings, and a table keyed by a word. */
#pragma once

#include <stdint.h>

#include "base/arena.h"

static inline uint64_t hash_mix(uint64_t hash, uint64_t word) {
    __uint128_t product = (__uint128_t)(hash ^ word ^ UINT64_C(0x243F6A8885A308D3)) * UINT64_C(0x9E3779B97F4A7C15);
    return ((uint64_t)product ^ (uint64_t)(product >> 64)) + hash;
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size);

/* Numbers distinct keys 0, 1, 2, ... in order of first sight. Starts as `{.arena = arena}`. */
typedef struct {
    Arena *arena;
    struct NumberingEntry {
        uint64_t key;
        uint32_t number; /* plus one; 0 is an empty entry */
    } * entries;
    size_t size;
    uint32_t count;
} Numbering;

/* A new key gets the number that was `count` before the call. */
uint32_t numbering_of(Numbering *numbering, uint64_t key);

/* The same for texts, which it keeps copies of. Starts as `{.numbering.arena = arena}`. */
typedef struct {
    Numbering numbering;
    LIST(const char *) texts;
} TextNumbering;

uint32_t text_numbering_of(TextNumbering *numbering, const char *text, size_t length);
