#include "base/hash.h"

#include <string.h>

enum { LONG_BYTES = 4096 };

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    const char *next = bytes;
    uint64_t word;
    if (size >= LONG_BYTES) { /* in strands, which do not wait for one another */
        uint64_t strands[4] = {hash, hash, hash, hash};
        for (; size >= sizeof strands; size -= sizeof strands)
#pragma GCC unroll 4
            for (int k = 0; k < 4; k++, next += sizeof word) {
                memcpy(&word, next, sizeof word);
                strands[k] = hash_mix(strands[k], word);
            }
        for (int k = 0; k < 4; k++)
            hash = hash_mix(hash, strands[k]);
    }
    for (; size >= sizeof word; size -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = hash_mix(hash, word);
    }
    word = 0;
    memcpy(&word, next, size);
    return hash_mix(hash, word);
}

static struct NumberingEntry *entry_for(const Numbering *numbering, uint64_t key) {
    size_t at = hash_mix(0, key);
    for (;; at++) {
        struct NumberingEntry *entry = &numbering->entries[at & (numbering->size - 1)];
        if (!entry->number || entry->key == key)
            return entry;
    }
}

static void grow(Numbering *numbering) {
    Numbering old = *numbering;
    numbering->size = old.size ? 4 * old.size : 32;
    numbering->entries = ARENA_NEW(old.arena, struct NumberingEntry, numbering->size);
    for (size_t i = 0; i < old.size; i++)
        if (old.entries[i].number)
            *entry_for(numbering, old.entries[i].key) = old.entries[i];
    arena_forget(old.entries, old.size * sizeof *old.entries);
}

uint32_t numbering_of(Numbering *numbering, uint64_t key) {
    if (2 * (size_t)numbering->count >= numbering->size)
        grow(numbering);
    struct NumberingEntry *entry = entry_for(numbering, key);
    if (!entry->number)
        *entry = (struct NumberingEntry){key, ++numbering->count};
    return entry->number - 1;
}

uint32_t text_numbering_of(TextNumbering *numbering, const char *text, size_t length) {
    Arena *arena = numbering->numbering.arena;
    for (uint64_t salt = length;; salt++) { /* a text whose hash is taken tries another */
        uint32_t number = numbering_of(&numbering->numbering, hash_bytes(salt, text, length));
        if (number == numbering->texts.count)
            LIST_PUSH(arena, numbering->texts, arena_text(arena, text, length));
        const char *known = numbering->texts.items[number];
        if (strncmp(known, text, length) == 0 && known[length] == '\0')
            return number;
    }
}
