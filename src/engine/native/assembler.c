#include "engine/native/assembler.h"

#include <string.h>

/* Registers that a call preserves. r12 holds the context. */
enum { RBX = 3, RBP = 5 };

static void put(Assembler *assembler, const void *bytes, size_t count) {
    assembler->next = mempcpy(assembler->next, bytes, count);
}

#define PUT(...) put(assembler, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

void assemble_byte(Assembler *assembler, int byte) {
    *assembler->next++ = (uint8_t)byte;
}

void assemble_entry(Assembler *assembler) {
    PUT(0xF3, 0x0F, 0x1E, 0xFA); /* endbr64 */
    PUT(0x53, 0x55, 0x41, 0x54); /* push rbx, rbp, r12, which also aligns the stack */
    PUT(0x49, 0x89, 0xFC);       /* mov r12, rdi */
    PUT(0x48, 0x89, 0xF3);       /* mov rbx, rsi */
    PUT(0x48, 0x89, 0xD5);       /* mov rbp, rdx */
}

void assemble_exit(Assembler *assembler) {
    PUT(0xC5, 0xF8, 0x77);             /* vzeroupper */
    PUT(0x41, 0x5C, 0x5D, 0x5B, 0xC3); /* pop r12, rbp, rbx; ret */
}

void assemble_call(Assembler *assembler, uintptr_t function, uint32_t a, uint32_t b) {
    PUT(0xC5, 0xF8, 0x77); /* vzeroupper, since the callee may go on to code without AVX */
    PUT(0x4C, 0x89, 0xE7); /* mov rdi, r12 */
    PUT(0xBE);             /* mov esi, a */
    put(assembler, &a, sizeof a);
    PUT(0xBA); /* mov edx, b */
    put(assembler, &b, sizeof b);
    PUT(0x48, 0xB8); /* mov rax, function */
    put(assembler, &function, sizeof function);
    PUT(0xFF, 0xD0); /* call rax */
}

void assemble(Assembler *assembler, Avx instruction, int result, int first, Location second) {
    int wide = instruction >> 12, map = instruction >> 8 & 3;
    bool in_register = second.kind == IN_REGISTER, second_is_high = in_register && second.at >= 8;
    int low_result = result < 8 ? 0x80 : 0, rest = (~first & 15) << 3 | 5; /* 256 bits, prefix 66 */
    if (map == 1 && !wide && !second_is_high)
        PUT(0xC5, low_result | rest);
    else
        PUT(0xC4, low_result | (second_is_high ? 0x40 : 0x60) | map, wide << 7 | rest);
    int base = in_register ? 0xC0 | (second.at & 7) : 0x80 | (second.kind == IN_MEMORY ? RBX : RBP);
    PUT(instruction & 0xFF, (result & 7) << 3 | base);
    if (!in_register)
        put(assembler, &second.at, sizeof second.at);
}
