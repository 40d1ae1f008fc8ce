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

INLINE void add_product(Vec *sum, const uint32_t *pair, double *memory, const double *numbers, bool by_number) {
    const double *a = by_number ? numbers + pair[0] : row_at(memory, pair[0]), *b = row_at(memory, pair[1]);
    EACH_PART(p) sum[p] = multiply_add(load(a, p, by_number), load(b, p, false), sum[p]);
}

/* Two sums take the products by turns, so that neither waits for the other. */
INLINE void run_chain(const Instruction *at, const Plan *plan, double *memory) {
    Vec even[PARTS], odd[PARTS];
    clear(even, PARTS);
    clear(odd, PARTS);
    const uint32_t *pair = plan->chain_pairs.items + at->c;
    UNROLLED for (int by_number = 1; by_number >= 0; by_number--) {
        uint32_t left = by_number ? at->a : at->b;
        for (; left >= 2; left -= 2, pair += 4) {
            add_product(even, pair, memory, plan->numbers.items, by_number);
            add_product(odd, pair + 2, memory, plan->numbers.items, by_number);
        }
        if (left) {
            add_product(even, pair, memory, plan->numbers.items, by_number);
            pair += 2;
        }
    }
    EACH_PART(p)((Vec *)row_at(memory, at->result))[p] = even[p] + odd[p];
}

void BUILD_NAME(run_tape)(const Machine *machine, uint32_t first, uint32_t end) {
    const Plan *plan = machine->plan;
    const double *numbers = plan->numbers.items;
    double *memory = machine->memory;
    for (const Instruction *at = plan->tape.items + first, *last = plan->tape.items + end; at < last; at++) {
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
        case CODE_KERNEL: {
            const Kernel *kernel = &plan->kernels.items[at->a];
            if (kernel->chunks)
                machine_run_divided(machine, at->a, BUILD_NAME(run_kernel));
            else
                BUILD_NAME(run_kernel)(kernel, &machine->memory, 0, kernel->rows);
            break;
        }
        case CODE_BLOCK: {
            const Block *block = plan->blocks.items[at->a].block;
            block->run(block, machine->blocks[at->a].operands, row_at(memory, at->result), LANES,
                       machine->blocks[at->a].workspace);
            break;
        }
        case CODE_CLEAR: memset(row_at(memory, at->result), 0, (size_t)at->a * LANES * sizeof(double)); break;
        default: __builtin_unreachable();
        }
    }
}
