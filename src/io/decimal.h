/* The shortest decimal form of a fraction of ordinary size. Writing draws can cost more than sampling them, and in this
 * range the digits come from exact 128-bit products, without the tables that a general method needs. */
#pragma once

#include <stddef.h>

static const double DECIMAL_LEAST = 0x1p-13, DECIMAL_BEYOND = 0x1p49;

/* The value must be positive, in that range and not whole. Returns the length, but may write 22 bytes. */
size_t decimal_write(double value, char *text);
