/* The vector type of one build of this folder. The build sets LANES, WIDTH (doubles in a register) and BUILD. */
#pragma once

#include <math.h>

#include "engine/plan.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#define PASTE(a, b) a##_##b
#define JOIN(a, b) PASTE(a, b)
#define BUILD_NAME(name) JOIN(name, BUILD)

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
/* A row is this many registers. */
#define EACH_PART(p) UNROLLED for (size_t p = 0; p < PARTS; p++) // NOLINT(bugprone-macro-parentheses)

enum { PARTS = LANES / WIDTH };

typedef double Vec __attribute__((vector_size(WIDTH * sizeof(double)), may_alias));
typedef uint64_t Bits __attribute__((vector_size(WIDTH * sizeof(double))));
typedef int64_t Mask __attribute__((vector_size(WIDTH * sizeof(double))));

#if WIDTH == 8 && defined __AVX512F__
#define INTRINSIC(name) _mm512_##name##_pd
#elif WIDTH == 4 && defined __AVX2__
#define INTRINSIC(name) _mm256_##name##_pd
#elif WIDTH == 2 && defined __SSE2__
#define INTRINSIC(name) _mm_##name##_pd
#endif

/* An initialiser would become a memset, which keeps the array out of registers. */
INLINE void clear(Vec *vectors, size_t count) {
    UNROLLED for (size_t i = 0; i < count; i++) vectors[i] = (Vec){0};
}

INLINE Vec splat(double x) {
    return x - (Vec){0};
}

/* Fused wherever the processor can, and never by the compiler's choice, so that both lane counts round alike. */
INLINE Vec multiply_add(Vec a, Vec b, Vec c) {
#if defined INTRINSIC && defined __FMA__
    return INTRINSIC(fmadd)(a, b, c);
#else
    return a * b + c;
#endif
}

INLINE Vec square_root(Vec x) {
#ifdef INTRINSIC
    return INTRINSIC(sqrt)(x);
#else
    for (int i = 0; i < WIDTH; i++)
        x[i] = sqrt(x[i]);
    return x;
#endif
}

INLINE bool all(Mask mask) {
#if defined INTRINSIC && WIDTH < 8
    return INTRINSIC(movemask)((Vec)mask) == (1 << WIDTH) - 1;
#elif defined INTRINSIC
    return _mm512_movepi64_mask((__m512i)mask) == 0xFF;
#else
    bool every = true;
    for (int i = 0; i < WIDTH; i++)
        every &= mask[i] != 0;
    return every;
#endif
}

INLINE Vec keep(Mask mask, Vec x) {
    return (Vec)(mask & (Mask)x);
}

INLINE Vec choose(Mask mask, Vec then, Vec otherwise) {
#if defined INTRINSIC && WIDTH == 4
    return INTRINSIC(blendv)(otherwise, then, (Vec)mask);
#else
    return (Vec)((mask & (Mask)then) | (~mask & (Mask)otherwise));
#endif
}

/* b if either is NaN. */
INLINE Vec larger(Vec a, Vec b) {
#ifdef INTRINSIC
    return INTRINSIC(max)(a, b);
#else
    return choose(a > b, a, b);
#endif
}

INLINE Vec smaller(Vec a, Vec b) {
#ifdef INTRINSIC
    return INTRINSIC(min)(a, b);
#else
    return choose(a < b, a, b);
#endif
}

INLINE Vec magnitude(Vec x) {
    return (Vec)((Bits)x & INT64_MAX);
}

KernelRunner BUILD_NAME(run_kernel);
