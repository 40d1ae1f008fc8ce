#include "engine/division.h"

#include <math.h>
#include <stdatomic.h>

#include "base/vector.h"

/* A chunk must outweigh handing it to a thread, and clearing and adding its sums. */
static const double CHUNK_COST_MIN = 2e4;
enum { CHUNKS_MIN = 4, CHUNKS_MAX = 1 << 16, ROWS_PER_SUM = 4, PARTS_PER_THREAD = 16 };

static bool is_reduction(const Step *step) {
    return step->code >= CODE_SUM;
}

/* As the adjoints of x[2:N] and x[1:N - 1] do, which would meet at the edge of a chunk. */
static bool writes_shifted_rows(const Kernel *kernel) {
    const Step *end = kernel->steps + kernel->step_count;
    for (const Step *a = kernel->steps; a < end; a++)
        for (const Step *b = kernel->steps; a->result.advances && b < end; b++)
            if (b->result.advances && b->result.row > a->result.row && b->result.row - a->result.row < kernel->rows)
                return true;
    return false;
}

static void move_tile(Operand *operand, uint32_t tiles_row) {
    if (operand->data || !operand->stride || operand->advances)
        return;
    operand->space = SPACE_TILES;
    operand->row -= tiles_row;
}

/* Steps that add into the same rows of memory share their sums. Returns where those start. */
static uint32_t place_sums(Kernel *kernel, Total *totals, const Step *step, uint32_t rows) {
    uint32_t place = 0;
    for (const Total *total = totals; total < totals + kernel->total_count; place += total++->rows)
        if (total->adds && total->row == step->result.row && total->rows == rows)
            return place;
    totals[kernel->total_count++] = (Total){step->result.row, rows, step->code >= CODE_VECMAT};
    kernel->sum_rows += rows;
    return place;
}

void kernel_divide(Arena *arena, Kernel *kernel, Step *steps, const uint32_t *result_rows, uint32_t tiles_row) {
    double chunks = fmin(fmin(kernel_cost(kernel) / CHUNK_COST_MIN, (double)kernel->rows / kernel->tile), CHUNKS_MAX);
    if (chunks < CHUNKS_MIN || writes_shifted_rows(kernel))
        return;
    Total *totals = ARENA_NEW(arena, Total, kernel->step_count);
    for (uint32_t i = 0; i < kernel->step_count; i++)
        if (is_reduction(&steps[i]))
            place_sums(kernel, totals, &steps[i], result_rows[i]);
    chunks = fmin(chunks, kernel->rows / (ROWS_PER_SUM * (double)kernel->sum_rows + 1));
    if (chunks < CHUNKS_MIN)
        return;
    kernel->chunks = (uint32_t)chunks;
    kernel->totals = totals;
    kernel->total_count = kernel->sum_rows = 0;
    for (uint32_t i = 0; i < kernel->step_count; i++) {
        Step *step = &steps[i];
        for (uint32_t k = 0; k < step->count; k++)
            move_tile(&step->operands[k], tiles_row);
        if (is_reduction(step))
            step->result =
                (Operand){.row = place_sums(kernel, totals, step, result_rows[i]), .stride = 1, .space = SPACE_SUMS};
        else
            move_tile(&step->result, tiles_row);
    }
}

size_t kernel_chunk_start(const Kernel *kernel, size_t chunk) {
    size_t tiles = ((size_t)kernel->rows + kernel->tile - 1) / kernel->tile;
    return chunk == kernel->chunks ? kernel->rows : chunk * tiles / kernel->chunks * kernel->tile;
}

/* The chunks [first, end). One without halves is a thread's task, or is all another rank's. */
typedef struct Branch {
    size_t first, end;
    struct Branch *parent, *halves[2];
    double *sums; /* shared with the first half */
    atomic_uint arrivals;
} Branch;

struct Division {
    const Kernel *kernel;
    size_t lanes, sum_count;
    Team *team;
    const Ranks *ranks;
    size_t first, end; /* this rank's chunks */
    Branch *root;
    LIST(Branch *) parts;
    double **scratch; /* for each thread, its tiles and then a stack of sums */
    KernelRunner *run;
    double *memory;
};

static bool starts_here(const Division *division, const Branch *branch) {
    return branch->first >= division->first && branch->first < division->end;
}

static bool lies_here(const Division *division, const Branch *branch) {
    return branch->first >= division->first && branch->end <= division->end;
}

static Branch *grow_branch(Arena *arena, Division *division, Branch *parent, size_t first, size_t end, size_t grain) {
    Branch *branch = arena_lines(arena, 1, sizeof *branch);
    *branch = (Branch){.first = first, .end = end, .parent = parent};
    bool is_part = lies_here(division, branch) && end - first <= grain;
    if (is_part)
        LIST_PUSH(arena, division->parts, branch);
    if (is_part || end <= division->first || first >= division->end) {
        branch->sums = arena_lines(arena, division->sum_count, sizeof(double));
        return branch;
    }
    branch->halves[0] = grow_branch(arena, division, branch, first, (first + end) / 2, grain);
    branch->halves[1] = grow_branch(arena, division, branch, (first + end) / 2, end, grain);
    branch->sums = branch->halves[0]->sums;
    return branch;
}

Division *division_create(Arena *arena, const Kernel *kernel, int lanes, Team *team, const Ranks *ranks) {
    Division *division = ARENA_NEW(arena, Division, 1);
    *division = (Division){kernel,
                           (size_t)lanes,
                           (size_t)kernel->sum_rows * (size_t)lanes,
                           team,
                           ranks,
                           .first = ranks ? ranks_first(ranks, ranks->rank, kernel->chunks) : 0,
                           .end = ranks ? ranks_first(ranks, ranks->rank + 1, kernel->chunks) : kernel->chunks};
    size_t threads = (size_t)team_size(team), parts = team ? PARTS_PER_THREAD * threads : 1, depth = 0;
    size_t grain = (division->end - division->first + parts - 1) / parts;
    division->root = grow_branch(arena, division, NULL, 0, kernel->chunks, grain);
    while ((size_t)1 << depth < grain)
        depth++;
    division->scratch = ARENA_NEW(arena, double *, threads);
    for (size_t i = 0; i < threads; i++)
        division->scratch[i] =
            arena_lines(arena, kernel->tile_rows * division->lanes + depth * division->sum_count, sizeof(double));
    return division;
}

static void sum_chunks(const Division *division, size_t first, size_t end, double *tiles, double *sums, double *spare) {
    const Kernel *kernel = division->kernel;
    if (end - first == 1) {
        memset(sums, 0, division->sum_count * sizeof *sums);
        division->run(kernel, (double *[SPACES]){division->memory, tiles, sums},
                      kernel_chunk_start(kernel, first) - kernel->first_held,
                      kernel_chunk_start(kernel, end) - kernel->first_held);
        return;
    }
    sum_chunks(division, first, (first + end) / 2, tiles, sums, spare);
    sum_chunks(division, (first + end) / 2, end, tiles, spare, spare + division->sum_count);
    vector_add(division->sum_count, 1, spare, sums);
}

/* Whichever half of a branch finishes second adds the two, so that no thread has to add up all the parts. */
static void run_part(void *context, size_t index, int member) {
    const Division *division = context;
    Branch *branch = division->parts.items[index];
    double *tiles = division->scratch[member];
    sum_chunks(division, branch->first, branch->end, tiles, branch->sums,
               tiles + division->kernel->tile_rows * division->lanes);
    while ((branch = branch->parent) && lies_here(division, branch) && branch->arrivals++ % 2)
        vector_add(division->sum_count, 1, branch->halves[1]->sums, branch->sums);
}

/* A branch is added up by the rank that has its first chunk, so sums only ever go to a lower rank. */
static void join_ranks(const Division *division, const Branch *branch) {
    if (!branch->halves[0] || lies_here(division, branch))
        return;
    const Ranks *ranks = division->ranks;
    const Branch *second = branch->halves[1];
    join_ranks(division, branch->halves[0]);
    join_ranks(division, second);
    size_t chunks = division->kernel->chunks;
    if (starts_here(division, branch) != starts_here(division, second))
        ranks_transfer(ranks, ranks_owner(ranks, second->first, chunks), ranks_owner(ranks, branch->first, chunks),
                       second->sums, division->sum_count * sizeof(double));
    if (starts_here(division, branch))
        vector_add(division->sum_count, 1, second->sums, branch->sums);
}

void division_run(Division *division, KernelRunner *run, double *memory) {
    division->run = run;
    division->memory = memory;
    team_run(division->team, division->parts.count, run_part, division);
    join_ranks(division, division->root);
    const double *sums = division->root->sums;
    for (uint32_t i = 0; i < division->kernel->total_count; i++) {
        const Total *total = &division->kernel->totals[i];
        size_t count = total->rows * division->lanes;
        if (total->adds)
            vector_add(count, 1, sums, memory + total->row * division->lanes);
        else
            memcpy(memory + total->row * division->lanes, sums, count * sizeof *sums);
        sums += count;
    }
}
