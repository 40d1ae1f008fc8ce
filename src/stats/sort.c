/* Three radix passes over the leading bits in which the values differ tell nearly all of them apart, at half the cost
 * of sorting on all 64. Runs that still tie are sorted again, on their own narrower range. */
#include "stats/sort.h"

#include <string.h>

enum { PASSES = 3, DIGIT_BITS_MAX = 10, INDEX_BITS = 32, SHORT_RUN = 24 };

/* An integer that sorts as the value does. Adding zero makes the two zeros one. */
static inline uint64_t key_of(double value) {
    uint64_t bits;
    value += 0.0;
    memcpy(&bits, &value, sizeof bits);
    return bits ^ ((uint64_t)((int64_t)bits >> 63) | UINT64_C(1) << 63);
}

static int bit_length(uint64_t number) {
    return number ? 64 - __builtin_clzll(number) : 0;
}

/* An item is the leading bits of a key above the index of its value. */
static void insertion_sort(const double *values, uint64_t *items, size_t count) {
    for (size_t i = 1; i < count; i++) {
        uint64_t item = items[i];
        size_t at = i;
        for (; at > 0 && values[(uint32_t)items[at - 1]] > values[(uint32_t)item]; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

static void radix_passes(const double *values, uint64_t *items, uint64_t *spare, size_t count, uint64_t least,
                         int dropped_bits, int digit_bits) {
    uint32_t starts[PASSES][1 << DIGIT_BITS_MAX];
    uint32_t mask = (1U << digit_bits) - 1;
    for (int pass = 0; pass < PASSES; pass++)
        memset(starts[pass], 0, sizeof(uint32_t) << digit_bits);
    for (size_t i = 0; i < count; i++) {
        uint32_t index = (uint32_t)items[i];
        uint64_t leading = (key_of(values[index]) - least) >> dropped_bits;
        spare[i] = leading << INDEX_BITS | index;
        starts[0][leading & mask]++;
        starts[1][leading >> digit_bits & mask]++;
        starts[2][leading >> 2 * digit_bits]++;
    }
    /* The number of passes is odd, so starting from the spare array ends in the items. */
    uint64_t *from = spare, *to = items;
    for (int pass = 0; pass < PASSES; pass++) {
        uint32_t *start = starts[pass];
        for (uint32_t digit = 0, total = 0; digit <= mask; digit++) {
            uint32_t size = start[digit];
            start[digit] = total;
            total += size;
        }
        int shift = INDEX_BITS + pass * digit_bits;
        for (size_t i = 0; i < count; i++)
            to[start[from[i] >> shift & mask]++] = from[i];
        uint64_t *filled = to;
        to = from;
        from = filled;
    }
}

static void sort_items(const double *values, uint64_t *items, uint64_t *spare, size_t count) {
    if (count <= SHORT_RUN) {
        insertion_sort(values, items, count);
        return;
    }
    uint64_t least = UINT64_MAX, greatest = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t key = key_of(values[(uint32_t)items[i]]);
        least = key < least ? key : least;
        greatest = key > greatest ? key : greatest;
    }
    if (least == greatest)
        return;
    int digit_bits = bit_length(count) * 3 / 4 < DIGIT_BITS_MAX ? bit_length(count) * 3 / 4 : DIGIT_BITS_MAX;
    int dropped_bits = bit_length(greatest - least) - PASSES * digit_bits;
    radix_passes(values, items, spare, count, least, dropped_bits > 0 ? dropped_bits : 0, digit_bits);
    for (size_t first = 0, end; dropped_bits > 0 && first < count; first = end) {
        for (end = first + 1; end < count && items[end] >> INDEX_BITS == items[first] >> INDEX_BITS;)
            end++;
        if (end - first > 1)
            sort_items(values, items + first, spare, end - first);
    }
}

void sort_order(const double *values, size_t count, uint32_t *order, uint64_t *scratch) {
    for (size_t i = 0; i < count; i++)
        scratch[i] = i;
    sort_items(values, scratch, scratch + count, count);
    for (size_t i = 0; i < count; i++)
        order[i] = (uint32_t)scratch[i];
}
