/* The order of an array of numbers, by radix sort. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Writes the indices of the values from least to greatest. There must be no NaN, and fewer than 2^32 values.
 * `scratch` holds 2 * count words. */
void sort_order(const double *values, size_t count, uint32_t *order, uint64_t *scratch);
