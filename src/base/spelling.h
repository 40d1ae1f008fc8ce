/* Suggestions for misspelt names. */
#pragma once

#include <stddef.h>

/* Finds the candidate closest to a misspelt word. Starts as `{.word = word}`. */
typedef struct {
    const char *word, *best;
    size_t distance;
} NearMiss;

void near_miss_offer(NearMiss *miss, const char *candidate);
