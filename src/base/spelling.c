#include "base/spelling.h"

#include <string.h>

enum { SPELLING_MAX = 64 };

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Edits that turn one name into the other. Swapping neighbours is one edit, and letter case is free. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    unsigned char table[SPELLING_MAX + 1][SPELLING_MAX + 1];
    for (size_t i = 0; i <= a_length; i++)
        for (size_t j = 0; j <= b_length; j++) {
            size_t best = i + j;
            if (i && j) {
                best = smaller(table[i - 1][j], table[i][j - 1]) + 1;
                best = smaller(best, table[i - 1][j - 1] + ((a[i - 1] | 32) != (b[j - 1] | 32)));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = smaller(best, table[i - 2][j - 2] + 1);
            table[i][j] = (unsigned char)best;
        }
    return table[a_length][b_length];
}

void near_miss_offer(NearMiss *miss, const char *candidate) {
    size_t length = strlen(miss->word), candidate_length = strlen(candidate);
    if (length > SPELLING_MAX || candidate_length > SPELLING_MAX || strcmp(miss->word, candidate) == 0)
        return;
    size_t distance = edit_distance(miss->word, length, candidate, candidate_length);
    if (distance <= smaller(length / 3, 3) && (!miss->best || distance < miss->distance)) {
        miss->best = candidate;
        miss->distance = distance;
    }
}
