/* The values that one discrete parameter can take: `size` whole numbers from `lowest` up. */
#pragma once

#include <stddef.h>

typedef struct {
    double lowest;
    size_t size;
} DiscreteRange;
