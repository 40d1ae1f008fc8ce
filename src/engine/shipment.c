#include "engine/shipment.h"

#include <stdlib.h>

#include "engine/division.h"

struct Shipment {
    const Plan *plan;
    const Ranks *ranks;
    /* By kernel: the memory that it reads, which lies end to end on the other ranks. */
    struct Reads {
        LIST(Stretch) stretches;
        uint32_t rows;
    } * reads;
};

typedef struct {
    Kernel kernel;
    uint32_t read_rows;
    Means means;
} Manifest;

/* One kernel on its way from rank 0 to another. Both ends make the same calls. */
typedef struct {
    const Ranks *ranks;
    int to;
    Arena *arena;
    size_t first, rows;
    LIST(const void *) sent; /* a matrix serves two steps, and an index often does */
    LIST(const void *) received;
} Crate;

static void carry(const Crate *crate, void *bytes, size_t size) {
    ranks_transfer(crate->ranks, 0, crate->to, bytes, size);
}

/* `address` is rank 0's. Returns where the rank's share is. */
static const void *carry_array(Crate *crate, const void *address, size_t row_size, bool by_row) {
    for (size_t i = 0; by_row && i < crate->sent.count; i++)
        if (crate->sent.items[i] == address)
            return crate->received.items[i];
    size_t rows = by_row ? crate->rows : 1;
    void *share = crate->ranks->rank ? arena_take(crate->arena, rows, row_size)
                                     : (char *)address + (by_row ? crate->first * row_size : 0);
    carry(crate, share, rows * row_size);
    if (by_row) {
        LIST_PUSH(crate->arena, crate->sent, address);
        LIST_PUSH(crate->arena, crate->received, share);
    }
    return share;
}

/* Primitives are constants of the program, which each rank has loaded at an address of its own. */
static const Primitive *carry_primitive(const Crate *crate, const Primitive *primitive) {
    uintptr_t anchor = (uintptr_t)shipment_send, offset = (uintptr_t)primitive - anchor;
    carry(crate, &offset, sizeof offset);
    return (const Primitive *)(anchor + offset); // NOLINT(performance-no-int-to-ptr)
}

/* Rank 0 hands it a copy, which it changes. */
static void carry_step(Crate *crate, Step *step) {
    Operand *operands = step->operands;
    carry(crate, step, sizeof *step);
    step->operands = operands;
    carry(crate, operands, step->count * sizeof *operands);
    for (uint32_t k = 0; k < step->count; k++)
        if (operands[k].data)
            operands[k].data = carry_array(crate, operands[k].data, sizeof(double), operands[k].advances);
    switch (step->code) {
    case CODE_PRIMITIVE: step->primitive = carry_primitive(crate, step->primitive); break;
    case CODE_MATVEC:
    case CODE_VECMAT: step->matrix = carry_array(crate, step->matrix, step->width * sizeof(double), true); break;
    case CODE_GATHER:
    case CODE_SCATTER:
    case CODE_SCATTER_RUNS: step->index = carry_array(crate, step->index, sizeof(uint32_t), true); break;
    default: break;
    }
}

static Crate crate_for(const Ranks *ranks, int to, Arena *arena, const Kernel *kernel) {
    size_t first = kernel_chunk_start(kernel, ranks_first(ranks, to, kernel->chunks));
    size_t end = kernel_chunk_start(kernel, ranks_first(ranks, to + 1, kernel->chunks));
    return (Crate){ranks, to, arena, first, .rows = end - first};
}

/* Its row on the other ranks. */
static uint32_t place_read(Arena *arena, struct Reads *reads, uint32_t row, uint32_t rows) {
    uint32_t place = 0;
    for (size_t i = 0; i < reads->stretches.count; place += reads->stretches.items[i++].rows)
        if (reads->stretches.items[i].row == row && reads->stretches.items[i].rows == rows)
            return place;
    LIST_PUSH(arena, reads->stretches, (Stretch){.row = row, .rows = rows});
    reads->rows += rows;
    return place;
}

static Step moved_step(Arena *arena, struct Reads *reads, const Step *step, Operand *operands) {
    Step moved = *step;
    moved.operands = memcpy(operands, step->operands, step->count * sizeof *operands);
    for (uint32_t k = 0; k < step->count; k++)
        if (!operands[k].data && operands[k].space == SPACE_MEMORY)
            operands[k].row = place_read(arena, reads, operands[k].row, step_rows_read(step, k));
    return moved;
}

static void send_kernel(Arena *arena, const Kernel *kernel, struct Reads *reads, const Ranks *ranks, Means means) {
    Operand operands[PRIMITIVE_ARITY_MAX + 1];
    for (uint32_t i = 0; i < kernel->step_count; i++)
        moved_step(arena, reads, &kernel->steps[i], operands);
    ranks_order(ranks, (RankOrder){ORDER_TAKE_KERNEL, (uintptr_t)reads, 0});
    for (int to = 1; to < ranks->count; to++) {
        Crate crate = crate_for(ranks, to, arena, kernel);
        carry(&crate, &(Manifest){*kernel, reads->rows, means}, sizeof(Manifest));
        for (uint32_t i = 0; i < kernel->step_count; i++) {
            Step step = moved_step(arena, reads, &kernel->steps[i], operands);
            carry_step(&crate, &step);
        }
    }
}

const Shipment *shipment_send(Arena *arena, const Plan *plan, const Ranks *ranks, Means means) {
    Shipment *shipment = ARENA_NEW(arena, Shipment, 1);
    *shipment = (Shipment){plan, ranks, ARENA_NEW(arena, struct Reads, plan->kernels.count)};
    for (size_t k = 0; k < plan->kernels.count; k++)
        if (kernel_is_portable(&plan->kernels.items[k]))
            send_kernel(arena, &plan->kernels.items[k], &shipment->reads[k], ranks, means);
    return shipment;
}

void shipment_recall(const Shipment *shipment) {
    for (size_t k = 0; shipment && k < shipment->plan->kernels.count; k++)
        if (shipment->reads[k].rows)
            ranks_order(shipment->ranks, (RankOrder){ORDER_DROP_KERNEL, (uintptr_t)&shipment->reads[k], 0});
}

const Ranks *shipment_ranks(const Shipment *shipment, size_t kernel, size_t *read_rows) {
    *read_rows = shipment ? shipment->reads[kernel].rows : 0;
    return *read_rows ? shipment->ranks : NULL;
}

void shipment_start(const Shipment *shipment, size_t kernel, const Machine *machine, double *buffer) {
    const struct Reads *reads = &shipment->reads[kernel];
    size_t lanes = (size_t)machine->lanes;
    double *next = buffer;
    for (const Stretch *read = reads->stretches.items; read < reads->stretches.items + reads->stretches.count; read++)
        next = mempcpy(next, machine->memory + read->row * lanes, read->rows * lanes * sizeof *next);
    ranks_order(shipment->ranks, (RankOrder){ORDER_RUN_KERNEL, (uintptr_t)reads, lanes});
    shipment->ranks->broadcast(shipment->ranks->context, buffer, reads->rows * lanes * sizeof *buffer);
}

/* A plan of one kernel, whose memory is what that reads. */
typedef struct Arrival {
    struct Arrival *next;
    uint64_t subject;
    Arena arena;
    Manifest manifest;
    Plan plan;
    Machine *machines[2]; /* with 4 lanes and with 8 */
} Arrival;

static void take_kernel(Depot *depot, uint64_t subject) {
    Arrival *arrival = calloc(1, sizeof *arrival);
    if (!arrival)
        trap_raise(depot->trap, "error: out of memory");
    *arrival = (Arrival){depot->arrivals, subject, .arena.trap = depot->trap};
    depot->arrivals = arrival;
    Arena *arena = &arrival->arena;
    const Ranks *ranks = depot->ranks;
    ranks->receive(ranks->context, 0, &arrival->manifest, sizeof(Manifest));
    Kernel kernel = arrival->manifest.kernel;
    Crate crate = crate_for(ranks, ranks->rank, arena, &kernel);
    Step *steps = ARENA_NEW(arena, Step, kernel.step_count);
    for (Step *step = steps; step < steps + kernel.step_count; step++) {
        step->operands = ARENA_NEW(arena, Operand, PRIMITIVE_ARITY_MAX + 1);
        carry_step(&crate, step);
    }
    kernel.steps = steps;
    kernel.first_held = (uint32_t)crate.first;
    kernel.total_count = 0;
    arrival->plan.rows = arrival->manifest.read_rows;
    LIST_PUSH(arena, arrival->plan.kernels, kernel);
    LIST_PUSH(arena, arrival->plan.tape, (Instruction){.code = CODE_KERNEL});
    LIST_PUSH(arena, arrival->plan.tape, (Instruction){.code = CODE_END});
}

static void run_arrival(Depot *depot, Arrival *arrival, int lanes) {
    Machine **machine = &arrival->machines[lanes == 8];
    if (!*machine) {
        InstructionSet asked = arrival->manifest.means.instructions, best = instruction_set_best();
        int threads = arrival->manifest.means.threads;
        if (!depot->team)
            depot->team = team_create(threads < threads_available() ? threads : threads_available());
        *machine = machine_create(&arrival->arena, &arrival->plan, lanes, asked < best ? asked : best);
        (*machine)->kernels[0].division =
            division_create(&arrival->arena, arrival->plan.kernels.items, lanes, depot->team, depot->ranks);
    }
    depot->ranks->broadcast(depot->ranks->context, (*machine)->memory,
                            arrival->plan.rows * (size_t)lanes * sizeof(double));
    machine_run(*machine);
}

static void drop_arrival(Arrival **link) {
    Arrival *arrival = *link;
    *link = arrival->next;
    machine_release(arrival->machines[0]);
    machine_release(arrival->machines[1]);
    arena_free(&arrival->arena);
    free(arrival);
}

void depot_serve(Depot *depot, RankOrder order) {
    Arrival **link = &depot->arrivals;
    while (*link && (*link)->subject != order.subject)
        link = &(*link)->next;
    if (order.kind == ORDER_TAKE_KERNEL)
        take_kernel(depot, order.subject);
    else if (!*link)
        trap_raise(depot->trap, "error: rank 0 asked for rows that it has not sent");
    else if (order.kind == ORDER_RUN_KERNEL)
        run_arrival(depot, *link, (int)order.lanes);
    else
        drop_arrival(link);
}

void depot_free(Depot *depot) {
    while (depot->arrivals)
        drop_arrival(&depot->arrivals);
    team_free(depot->team);
}
