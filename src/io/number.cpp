#include <charconv>
#include <cmath>
#include <cstdint>

extern "C" {
#include "io/decimal.h"
#include "io/number.h"
}

size_t number_to_text(double value, char *text) {
    char *end = text + NUMBER_TEXT_MAX;
    double size = std::fabs(value);
    bool negative = std::signbit(value);
    if (size < 1e15 && size == static_cast<double>(static_cast<int64_t>(size))) {
        *text = '-';
        return std::to_chars(text + negative, end, static_cast<uint64_t>(size)).ptr - text;
    }
    if (size >= DECIMAL_LEAST && size < DECIMAL_BEYOND) {
        *text = '-';
        return negative + decimal_write(size, text + negative);
    }
    return std::to_chars(text, end, std::isnan(value) ? NAN : value).ptr - text;
}

const char *number_from_text(const char *text, const char *end, double *value) {
    if (end - text > 1 && text[0] == '+' && text[1] != '-')
        text++;
    std::from_chars_result result = std::from_chars(text, end, *value);
    if (result.ec == std::errc::result_out_of_range) {
        /* The wider type tells overflow from underflow. */
        long double wide = 0;
        result = std::from_chars(text, end, wide);
        *value = static_cast<double>(wide);
    }
    if (result.ec != std::errc())
        return nullptr;
    if (std::isnan(*value))
        *value = NAN;
    return result.ptr;
}
