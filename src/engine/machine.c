/* A thread's memory for a plan, and the choice among the builds of lanes/. */
#include "engine/division.h"
#include "engine/native/native.h"

Interpreter run_tape_baseline_4, run_tape_baseline_8;
#ifdef __x86_64__
Interpreter run_tape_avx2_4, run_tape_avx2_8, run_tape_avx512_8;
#endif

/* By instruction set, for 4 lanes and for 8. Four lanes fill an AVX2 register, so AVX-512 has no build for them. */
static const struct {
    const char *name;
    Interpreter *run[2];
} BUILDS[] = {
    {"baseline", {run_tape_baseline_4, run_tape_baseline_8}},
#ifdef __x86_64__
    {"avx2", {run_tape_avx2_4, run_tape_avx2_8}},
    {"avx512", {run_tape_avx2_4, run_tape_avx512_8}},
#endif
};

InstructionSet instruction_set_best(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") ? INSTRUCTIONS_AVX512
                                                                                       : INSTRUCTIONS_AVX2;
#endif
    return INSTRUCTIONS_BASELINE;
}

bool instruction_set_find(const char *name, InstructionSet *found, Error *error) {
    InstructionSet best = instruction_set_best();
    for (*found = best; name && strcmp(name, BUILDS[*found].name) != 0; --*found) {
        if (*found > INSTRUCTIONS_BASELINE)
            continue;
        error_set(error, "error: this processor has no instruction set called %s; it has baseline", name);
        for (InstructionSet set = INSTRUCTIONS_AVX2; set <= best; set++)
            error_append(error, ", %s", BUILDS[set].name);
        return false;
    }
    return true;
}

static void divide_kernels(Machine *machine, Arena *arena, Team *team, const Shipment *shipment) {
    machine->shipment = shipment;
    machine->kernels = arena_zeros(arena, machine->plan->kernels.count, sizeof *machine->kernels);
    for (size_t k = 0; k < machine->plan->kernels.count; k++) {
        const Kernel *kernel = &machine->plan->kernels.items[k];
        if (!kernel->chunks)
            continue;
        size_t read_rows;
        const Ranks *ranks = shipment_ranks(shipment, k, &read_rows);
        machine->kernels[k].division = division_create(arena, kernel, machine->lanes, team, ranks);
        machine->kernels[k].outgoing = ranks ? ARENA_NEW(arena, double, (size_t)machine->lanes *read_rows) : NULL;
    }
}

Machine *machine_create_shared(Arena *arena, const Plan *plan, int lanes, InstructionSet instructions, Team *team,
                               const Shipment *shipment) {
    size_t width = (size_t)lanes;
    Machine *machine = ARENA_NEW(arena, Machine, 1);
    *machine = (Machine){.plan = plan, .lanes = lanes, .interpret = BUILDS[instructions].run[lanes == 8]};
    machine->memory = arena_lines(arena, plan->rows * width, sizeof(double));
    for (size_t i = 0; i < plan->constants.count; i++) {
        const Stretch *constant = &plan->constants.items[i];
        for (size_t k = 0; k < constant->rows * width; k++)
            machine->memory[constant->row * width + k] = constant_at(constant->value, k / width);
    }
    machine->blocks = arena_zeros(arena, plan->blocks.count, sizeof *machine->blocks);
    for (size_t i = 0; i < plan->blocks.count; i++) {
        const BlockCall *call = &plan->blocks.items[i];
        machine->blocks[i].operands = ARENA_NEW(arena, const double *, call->count);
        for (uint32_t k = 0; k < call->count; k++)
            machine->blocks[i].operands[k] = machine->memory + call->operand_rows[k] * width;
        if (call->block->prepare)
            machine->blocks[i].workspace = call->block->prepare(call->block, lanes, arena);
    }
    divide_kernels(machine, arena, team, shipment);
    if (instructions != INSTRUCTIONS_BASELINE)
        native_translate(machine, arena);
    return machine;
}

Machine *machine_create(Arena *arena, const Plan *plan, int lanes, InstructionSet instructions) {
    return machine_create_shared(arena, plan, lanes, instructions, NULL, NULL);
}

void machine_run_divided(const Machine *machine, size_t kernel, KernelRunner *run) {
    if (machine->kernels[kernel].outgoing)
        shipment_start(machine->shipment, kernel, machine, machine->kernels[kernel].outgoing);
    division_run(machine->kernels[kernel].division, run, machine->memory);
}

void machine_release(Machine *machine) {
    if (!machine)
        return;
    native_release(machine);
    for (size_t i = 0; i < machine->plan->blocks.count; i++)
        if (machine->plan->blocks.items[i].block->release)
            machine->plan->blocks.items[i].block->release(machine->blocks[i].workspace);
}

void machine_set_input(Machine *machine, int which, const double *rows) {
    if ((size_t)which >= machine->plan->inputs.count || !machine->plan->inputs.items[which].rows)
        return;
    const Stretch *input = &machine->plan->inputs.items[which];
    size_t width = (size_t)machine->lanes;
    memcpy(machine->memory + input->row * width, rows, input->rows * width * sizeof *rows);
}

void machine_run(Machine *machine) {
    typedef void Native(const Machine *machine, double *memory, const double *numbers);
    if (machine->native.code)
        ((Native *)machine->native.code)(machine, machine->memory, machine->native.numbers);
    else
        machine->interpret(machine, 0, (uint32_t)machine->plan->tape.count - 1);
}

const double *machine_output(const Machine *machine, size_t which) {
    return machine->memory + machine->plan->output_rows[which] * (size_t)machine->lanes;
}
