/* Streams of random numbers from the counter-based generator Philox 4x64-10 (Salmon and others 2011). */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Plain data: a copy continues with the same numbers. */
typedef struct {
    uint64_t key[2], counter[3];
    uint64_t block[4];
    unsigned left; /* unused words of block */
} Random;

/* Costs a few stores. Streams that differ in any argument are independent. */
static inline Random random_stream(uint64_t seed, uint64_t purpose, uint64_t first, uint64_t second) {
    return (Random){.key = {seed, purpose}, .counter = {0, first, second}};
}

void random_refill(Random *random);

static inline uint64_t random_bits(Random *random) {
    if (random->left == 0)
        random_refill(random);
    return random->block[--random->left];
}

/* Strictly between 0 and 1, and symmetric about 1/2. */
static inline double random_uniform(Random *random) {
    return ((double)(int64_t)(random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

/* Uniform on 0, ..., bound - 1, without bias. The bound must be positive. */
uint64_t random_below(Random *random, uint64_t bound);

double random_normal(Random *random);
void random_normals(Random *random, size_t count, double *values);
