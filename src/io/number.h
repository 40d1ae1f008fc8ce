/* Numbers to text and back, exactly and in no locale. */
#pragma once

#include <stddef.h>

enum { NUMBER_TEXT_MAX = 32 }; /* the room that writing a number needs */

/* The fewest digits that read back as the value, or "nan", "inf" or "-inf". Whole numbers below 10^15 have no point
 * or exponent. Returns its length; writes no zero byte. */
size_t number_to_text(double value, char *text);

/* Reads the number at the start of [text, end) and returns what follows it, or NULL if there is none. Takes a sign,
 * and "nan", "inf" and "infinity" in any case. Every NaN is read as the constant NAN. */
const char *number_from_text(const char *text, const char *end, double *value);
