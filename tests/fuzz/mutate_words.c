/* Changing bytes nearly always breaks a program's syntax. Putting one name or number in another's place mostly does
 * not, and so reaches the evaluator. */
#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed);

/* The engine changes strategy above 16 and 256 elements. */
static const char *const NUMBERS[] = {"0",
                                      "1",
                                      "2",
                                      "3",
                                      "-1",
                                      "17",
                                      "257",
                                      "0.0",
                                      "0.5",
                                      "1e-310",
                                      "1e308",
                                      "2147483647",
                                      "not_a_number()",
                                      "positive_infinity()"};

typedef struct {
    size_t start, end;
} Word;

static bool in_word(uint8_t byte) {
    return isalnum(byte) || byte == '_' || byte == '.';
}

/* The first from a random place on; empty if there is none. */
static Word pick_word(const uint8_t *bytes, size_t size, unsigned *seed) {
    Word word = {.start = (size_t)rand_r(seed) % size};
    while (word.start < size && !in_word(bytes[word.start]))
        word.start++;
    for (word.end = word.start; word.end < size && in_word(bytes[word.end]);)
        word.end++;
    while (word.start > 0 && word.start < size && in_word(bytes[word.start - 1]))
        word.start--;
    return word;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed) {
    if (size == 0 || rand_r(&seed) % 4 == 0)
        return LLVMFuzzerMutate(bytes, size, room);
    char text[64] = "";
    Word old = pick_word(bytes, size, &seed), other = pick_word(bytes, size, &seed);
    for (int tries = rand_r(&seed) % 8; tries > 0 && old.end - old.start > 2;
         tries--) /* long words are mostly keywords */
        old = pick_word(bytes, size, &seed);
    for (int tries = 0; tries < 8 && (other.end - other.start > 2) != (old.end - old.start > 2); tries++)
        other = pick_word(bytes, size, &seed);
    if (old.start < size && isdigit(bytes[old.start]) && rand_r(&seed) % 4)
        strcpy(text, NUMBERS[(size_t)rand_r(&seed) % (sizeof NUMBERS / sizeof *NUMBERS)]);
    else if (other.end - other.start < sizeof text)
        memcpy(text, bytes + other.start, other.end - other.start);
    size_t length = strlen(text), new_size = size - (old.end - old.start) + length;
    if (new_size > room)
        return LLVMFuzzerMutate(bytes, size, room);
    memmove(bytes + old.start + length, bytes + old.end, size - old.end);
    memcpy(bytes + old.start, text, length);
    return new_size;
}
