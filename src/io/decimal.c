#include "io/decimal.h"

#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "digits are packed into words from the low byte up");

static const uint64_t E8 = 100000000, ZEROS = 0x3030303030303030;

static const uint64_t POWERS_OF_FIVE[] = {
    1,          5,           25,           125,          625,           3125,           15625,
    78125,      390625,      1953125,      9765625,      48828125,      244140625,      1220703125,
    6103515625, 30517578125, 152587890625, 762939453125, 3814697265625, 19073486328125, 95367431640625};

/* A byte for each of eight digits, by halving the number within a word three times. The multipliers divide by 100 and
 * by 10 exactly in these ranges. */
static inline uint64_t eight_digits(uint64_t number) {
    uint64_t fours = number / 10000 | number % 10000 << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x0000007F0000007F;
    uint64_t pairs = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = pairs * 103 >> 10 & 0x000F000F000F000F;
    return tens | (pairs - 10 * tens) << 8;
}

/* Scaled by a power of ten, the value is mantissa * five_power / 2^shift, which has 17 or 18 digits. The whole
 * numbers that read back as it are those in (low, high]: between 2 and 23 of them, so at most one multiple of
 * 100. The ends are odd multiples of a power of a half, and so never whole. */
static inline uint64_t shortest_numerator(uint64_t mantissa, uint64_t five_power, int shift) {
    __uint128_t twice = (__uint128_t)(2 * mantissa) * five_power;
    uint64_t low = (uint64_t)((twice - five_power) >> (shift + 1)),
             high = (uint64_t)((twice + five_power) >> (shift + 1));
    uint64_t halves = (uint64_t)(twice >> shift);
    uint64_t one = (halves + 1) / 2, ten = (halves + 10) / 20 * 10, hundred = high / 100 * 100;
    uint64_t best = one + ((ten - one) & -(uint64_t)(ten - low - 1 < high - low));
    return best + ((hundred - best) & -(uint64_t)(hundred > low));
}

size_t decimal_write(double value, char *text) {
    uint64_t bits, hidden = UINT64_C(1) << 52;
    memcpy(&bits, &value, sizeof bits);
    int exponent = (int)(bits >> 52) - 1023;
    int places = 16 - (exponent * 1233 >> 12); /* 1233 / 4096 is log10(2) */
    uint64_t numerator =
        shortest_numerator((bits & (hidden - 1)) | hidden, POWERS_OF_FIVE[places], 52 - exponent - places);

    uint64_t top = numerator / (E8 * E8), rest = numerator % (E8 * E8);
    uint64_t middle = eight_digits(rest / E8), bottom = eight_digits(rest % E8);
    int zeros = bottom ? __builtin_clzll(bottom) / 8 : middle ? 8 + __builtin_clzll(middle) / 8 : 16 + (top % 10 == 0);
    int whole_digits = 17 + (top >= 10) - places;
    whole_digits += (1 - whole_digits) & -(whole_digits < 1);

    /* All digits go where the fraction's belong, then those before the point move up to make room for it. */
    char *end = text + whole_digits + 1 + places;
    memset(text, '0', 8);
    end[-18] = (char)('0' + top / 10);
    end[-17] = (char)('0' + top % 10);
    memcpy(end - 16, &(uint64_t){middle | ZEROS}, 8);
    memcpy(end - 8, &(uint64_t){bottom | ZEROS}, 8);
    for (int i = 0; i < whole_digits; i++) {
        text[i] = text[i + 1];
        text[i + 1] = '.';
    }
    return (size_t)(end - zeros - text);
}
