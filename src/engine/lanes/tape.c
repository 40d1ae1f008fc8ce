/* The flat tape: one instruction for each scalar operation, and one for each kernel or block. */
#include "engine/lanes/operations.h"

INLINE double *row_at(double *memory, uint32_t row) {
    return (double *)((char *)memory + (size_t)row * LANES);
}

INLINE void run_map(Code code, int count, unsigned data, const Instruction *at, double *memory, const double *numbers) {
    operate_on_row(code, count, data, row_at(memory, at->result), data & 1 ? numbers + at->a : row_at(memory, at->a),
                   data & 2 ? numbers + at->b : row_at(memory, at->b),
                   data & 4 ? numbers + at->c : row_at(memory, at->c));
}

/* Adds `count` products, into two sums by turns so that neither waits for the other. */
INLINE const uint32_t *add_products(Vec sums[2][PARTS], const uint32_t *pair, uint32_t count, double *memory,
                                    const double *numbers, bool by_numbers) {
    for (const uint32_t *end = pair + 2 * (size_t)count; pair < end;) {
        UNROLLED for (int turn = 0; turn < 2 && pair < end; turn++, pair += 2) {
            const double *a = by_numbers ? numbers + pair[0] : row_at(memory, pair[0]), *b = row_at(memory, pair[1]);
            EACH_PART(p) sums[turn][p] = multiply_add(load(a, p, by_numbers), load(b, p, false), sums[turn][p]);
        }
    }
    return pair;
}

INLINE void run_chain(const Instruction *at, const Plan *plan, double *memory) {
    Vec sums[2][PARTS] = {0};
    const uint32_t *pair = plan->chain_pairs.items + at->c;
    pair = add_products(sums, pair, at->a, memory, plan->numbers.items, true);
    add_products(sums, pair, at->b, memory, NULL, false);
    EACH_PART(p)((Vec *)row_at(memory, at->result))[p] = sums[0][p] + sums[1][p];
}

void BUILD_NAME(run_tape)(const Machine *machine) {
    const Plan *plan = machine->plan;
    const double *numbers = plan->numbers.items;
    double *memory = machine->memory;
    for (const Instruction *at = plan->tape.items;; at++) {
        switch (at->code) {
#define X(name, count)                                                                                                 \
    case CODE_##name: run_map(CODE_##name, count, 0, at, memory, numbers); break;
            MAP_OPS(X)
#undef X
#define X(name, count, data)                                                                                           \
    case CODE_##name##_DATA##data: run_map(CODE_##name, count, data, at, memory, numbers); break;
            DATA_MAP_OPS(X)
#undef X
        case CODE_CHAIN: run_chain(at, plan, memory); break;
        case CODE_KERNEL: BUILD_NAME(run_kernel)(&plan->kernels.items[at->a], memory); break;
        case CODE_BLOCK: {
            const Block *block = plan->blocks.items[at->a].block;
            block->run(block, machine->blocks[at->a].operands, row_at(memory, at->result), LANES,
                       machine->blocks[at->a].workspace);
            break;
        }
        case CODE_CLEAR: memset(row_at(memory, at->result), 0, (size_t)at->a * LANES * sizeof(double)); break;
        case CODE_END: return;
        default: __builtin_unreachable();
        }
    }
}
