/* Each cheap operation as a few AVX instructions. They mirror lanes/operations.h, and tests hold the two equal. */
#pragma once

#include "engine/native/assembler.h"
#include "engine/plan.h"

/* The operands, the result, two temporaries, and constants (which can only come second). */
typedef enum { A, B, C, R, T, U, NONE, ZEROS, ONES, SIGNS, MAGNITUDES } Name;

enum { CONSTANT_COUNT = MAGNITUDES - ZEROS + 1, RECIPE_LENGTH_MAX = 6 };

typedef struct {
    uint16_t instruction; /* an Avx; 0 ends the recipe */
    uint8_t result, first, second;
    uint8_t last; /* a Predicate, or a blend's mask */
} RecipeStep;

#define COPY_TO_R(from)                                                                                                \
    { AVX_LOAD, R, NONE, from, 0 }
#define PLAIN(name)                                                                                                    \
    {                                                                                                                  \
        { AVX_##name, R, A, B, 0 }                                                                                     \
    }
#define FUSED(name)                                                                                                    \
    {                                                                                                                  \
        COPY_TO_R(C), {                                                                                                \
            AVX_##name, R, A, B, 0                                                                                     \
        }                                                                                                              \
    }
#define TRUTH(predicate)                                                                                               \
    {                                                                                                                  \
        {AVX_COMPARE, T, A, B, predicate}, {                                                                           \
            AVX_AND, R, T, ONES, 0                                                                                     \
        }                                                                                                              \
    }
#define EXTREME(name)                                                                                                  \
    {                                                                                                                  \
        {AVX_##name, T, A, B, 0}, {AVX_COMPARE, U, B, B, IS_ORDERED}, {                                                \
            AVX_BLEND, R, A, T, U                                                                                      \
        }                                                                                                              \
    }
#define PRODUCT_OR_ZERO(into)                                                                                          \
    {AVX_COMPARE, T, A, ZEROS, IS_UNEQUAL}, {AVX_COMPARE, U, B, ZEROS, IS_UNEQUAL}, {AVX_AND, T, T, U, 0},             \
        {AVX_MULTIPLY, U, A, B, 0}, {                                                                                  \
        AVX_AND, into, T, U, 0                                                                                         \
    }

static const RecipeStep RECIPES[CODE_FNMAZ + 1][RECIPE_LENGTH_MAX] = {
    [CODE_COPY] = {COPY_TO_R(A)},
    [CODE_ADD] = PLAIN(ADD),
    [CODE_SUBTRACT] = PLAIN(SUBTRACT),
    [CODE_MULTIPLY] = PLAIN(MULTIPLY),
    [CODE_DIVIDE] = PLAIN(DIVIDE),
    [CODE_MULTIPLY_OR_ZERO] = {PRODUCT_OR_ZERO(R)},
    [CODE_NEGATE] = {{AVX_XOR, R, A, SIGNS, 0}},
    [CODE_ABS] = {{AVX_AND, R, A, MAGNITUDES, 0}},
    [CODE_SQUARE] = {{AVX_MULTIPLY, R, A, A, 0}},
    [CODE_SQRT] = {{AVX_SQRT, R, NONE, A, 0}},
    [CODE_MIN] = EXTREME(MIN),
    [CODE_MAX] = EXTREME(MAX),
    [CODE_LESS] = TRUTH(IS_LESS),
    [CODE_LESS_EQUAL] = TRUTH(IS_LESS_EQUAL),
    [CODE_EQUAL] = TRUTH(IS_EQUAL),
    [CODE_SELECT] = {{AVX_COMPARE, T, A, ZEROS, IS_UNEQUAL}, {AVX_BLEND, R, C, B, T}},
    [CODE_GAP] = {{AVX_COMPARE, T, A, B, IS_UNEQUAL}, {AVX_SUBTRACT, U, A, B, 0}, {AVX_AND, R, T, U, 0}},
    [CODE_INV_LOGIT] = {{AVX_COMPARE, T, A, ZEROS, IS_LESS},
                        {AVX_LOAD, U, NONE, ONES, 0},
                        {AVX_BLEND, T, U, B, T},
                        {AVX_ADD, U, U, B, 0},
                        {AVX_DIVIDE, R, T, U, 0}},
    [CODE_FMA] = FUSED(FMADD),
    [CODE_FMS] = FUSED(FMSUB),
    [CODE_FNMA] = FUSED(FNMADD),
    [CODE_FMAZ] = {PRODUCT_OR_ZERO(T), {AVX_ADD, R, C, T, 0}},
    [CODE_FNMAZ] = {PRODUCT_OR_ZERO(T), {AVX_SUBTRACT, R, C, T, 0}},
};
