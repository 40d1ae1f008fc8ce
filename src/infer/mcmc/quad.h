/* A chain's vectors, four doubles at a time. They are aligned to a Quad and padded with zeros to whole Quads. */
#pragma once

#include "base/arena.h"

typedef double Quad __attribute__((vector_size(32), aligned(32), may_alias));

/* Compiles a function for AVX2 as well. That has no fused multiply-add, so both versions round alike. */
#if defined(__x86_64__) && defined(__ELF__) && !defined(__SANITIZE_THREAD__)
#define WIDE __attribute__((target_clones("avx2", "default")))
#else
#define WIDE
#endif
/* For the helpers of a WIDE function, which would otherwise be compiled for the baseline alone. */
#define INLINED static inline __attribute__((always_inline))

#define QUAD_SUM(quad) (((quad)[0] + (quad)[2]) + ((quad)[1] + (quad)[3]))

static inline size_t quads_for(size_t count) {
    return (count + 3) / 4;
}

static inline Quad *quads_new(Arena *arena, size_t quads) {
    return arena_lines(arena, quads, sizeof(Quad));
}

/* Treats four Quads as the rows of a matrix, and writes its columns. */
INLINED void quads_transpose(const Quad *a, const Quad *b, const Quad *c, const Quad *d, Quad *w, Quad *x, Quad *y,
                             Quad *z) {
    Quad ab_even = __builtin_shufflevector(*a, *b, 0, 4, 2, 6), ab_odd = __builtin_shufflevector(*a, *b, 1, 5, 3, 7);
    Quad cd_even = __builtin_shufflevector(*c, *d, 0, 4, 2, 6), cd_odd = __builtin_shufflevector(*c, *d, 1, 5, 3, 7);
    *w = __builtin_shufflevector(ab_even, cd_even, 0, 1, 4, 5);
    *x = __builtin_shufflevector(ab_odd, cd_odd, 0, 1, 4, 5);
    *y = __builtin_shufflevector(ab_even, cd_even, 2, 3, 6, 7);
    *z = __builtin_shufflevector(ab_odd, cd_odd, 2, 3, 6, 7);
}
