/* Small sets of names, written as text with a space on each side of every name: " size rows ". */
#pragma once

#include <stdbool.h>
#include <string.h>

static inline bool words_have(const char *words, const char *word) {
    for (const char *at = words; (at = strstr(at, word)); at++)
        if (at[-1] == ' ' && at[strlen(word)] == ' ')
            return true;
    return false;
}
