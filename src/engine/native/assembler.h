/* The few x86-64 instructions that a translated tape needs (Intel's manual, volume 2, section 2.3 for VEX). */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* An AVX instruction on four doubles: the W bit, the opcode map and the opcode. */
typedef enum {
    AVX_LOAD = 0x0128,
    AVX_STORE = 0x0129,
    AVX_SQRT = 0x0151,
    AVX_AND = 0x0154,
    AVX_XOR = 0x0157,
    AVX_ADD = 0x0158,
    AVX_MULTIPLY = 0x0159,
    AVX_SUBTRACT = 0x015C,
    AVX_MIN = 0x015D,
    AVX_DIVIDE = 0x015E,
    AVX_MAX = 0x015F,
    AVX_COMPARE = 0x01C2, /* then a Predicate */
    AVX_BROADCAST = 0x0219,
    AVX_BLEND = 0x034B,  /* then the mask's register, times 16 */
    AVX_FMADD = 0x12B8,  /* result += a * b */
    AVX_FMSUB = 0x12BA,  /* result = a * b - result */
    AVX_FNMADD = 0x12BC, /* result -= a * b */
} Avx;

typedef enum { IS_EQUAL = 0, IS_LESS = 1, IS_LESS_EQUAL = 2, IS_UNEQUAL = 4, IS_ORDERED = 7 } Predicate;

/* A vector register, or memory at an offset from one of the addresses that the function was given. */
typedef struct {
    enum { IN_REGISTER, IN_MEMORY, IN_NUMBERS } kind;
    int32_t at;
} Location;

/* The code is a function of (context, memory, numbers). The buffer must be large enough. */
typedef struct {
    uint8_t *next;
} Assembler;

enum { INSTRUCTION_BYTES_MAX = 10, CALL_BYTES = 40 };

void assemble_entry(Assembler *assembler);
void assemble_exit(Assembler *assembler);
/* `first` is 0 for an instruction with one source. */
void assemble(Assembler *assembler, Avx instruction, int result, int first, Location second);
void assemble_byte(Assembler *assembler, int byte);
/* Calls function(context, a, b), which may change every vector register. */
void assemble_call(Assembler *assembler, uintptr_t function, uint32_t a, uint32_t b);
