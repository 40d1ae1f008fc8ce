/* Gives scheduled tasks their memory, and writes the plan. Scalars and tiles are reused once they have been read. */
#include "engine/division.h"
#include "engine/task.h"

enum {
    ROWS_MAX = UINT32_MAX / ROW_UNIT,
    CACHE_ROWS = 384, /* what a kernel's tiles may take of a 32 KB cache */
    TILE_MIN = 16,
};

typedef struct {
    LIST(uint32_t) free;
} Pool;

typedef struct {
    Tasks *tasks;
    Task *all;
    Plan *plan;
    Arena *arena, *work;
    Pool scalars;
    uint32_t tiles_row, tiles_rows;
} Emitter;

static uint32_t reserve(Emitter *emitter, size_t rows) {
    size_t row = emitter->plan->rows;
    emitter->plan->rows += rows;
    if (emitter->plan->rows > ROWS_MAX)
        trap_raise(emitter->arena->trap, "error: the model needs more than %d values in memory at once", ROWS_MAX);
    return (uint32_t)row;
}

static bool is_tile(const Task *task) {
    return task->rows > 1 && task_is_map(task) && !task->stored;
}

static bool is_pooled(const Task *task) {
    return task->size == 1 && task->code < CODE_INPUT && task->parent == NO_TASK && task->last_use != NO_TASK;
}

static void place_lasting_results(Emitter *emitter) {
    Tasks *tasks = emitter->tasks;
    for (uint32_t at = 0; at < tasks->tasks.count; at++) {
        const Task *task = &emitter->all[tasks->order[at]];
        for (uint32_t k = 0; k < task->count; k++)
            if (!task->refs[k].data)
                emitter->all[task->refs[k].task].last_use = at;
    }
    for (size_t i = 0; i < tasks->output_count; i++)
        emitter->all[tasks->outputs[i].task].last_use = NO_TASK;
    for (size_t i = tasks->tasks.count; i-- > 0;) {
        Task *task = &emitter->all[i];
        if (task->parent != NO_TASK)
            task->row = emitter->all[task->parent].row + task->parent_offset;
        else if (!is_tile(task) && !is_pooled(task))
            task->row = reserve(emitter, task->size);
        if (task->cleared)
            LIST_PUSH(emitter->arena, emitter->plan->tape,
                      (Instruction){CODE_CLEAR, task->row * ROW_UNIT, task->size, 0, 0});
    }
}

static uint32_t row_of(const Emitter *emitter, const Ref *ref) {
    return emitter->all[ref->task].row + ref->offset;
}

/* Returns to the pool what the task at this place in the order is the last to read. */
static void give_back(Emitter *emitter, uint32_t at, Pool *pool, bool (*in_pool)(const Task *)) {
    const Task *task = &emitter->all[emitter->tasks->order[at]];
    for (uint32_t k = 0; k < task->count; k++) {
        Task *maker = task->refs[k].data ? NULL : &emitter->all[task->refs[k].task];
        if (maker && maker->last_use == at && in_pool(maker)) {
            LIST_PUSH(emitter->work, pool->free, maker->row);
            maker->last_use = 0; /* it may be read twice here */
        }
    }
}

static uint32_t tape_operand(Emitter *emitter, const Ref *ref) {
    if (!ref->data)
        return row_of(emitter, ref) * ROW_UNIT;
    LIST_PUSH(emitter->arena, emitter->plan->numbers, *ref->data);
    return (uint32_t)emitter->plan->numbers.count - 1;
}

static void emit_single(Emitter *emitter, const Task *task) {
    Plan *plan = emitter->plan;
    Instruction instruction = {.code = task->code, .result = task->row * ROW_UNIT};
    uint32_t *operands[] = {&instruction.a, &instruction.b, &instruction.c}, *rows;
    switch (task->code) {
    case CODE_JOIN: return;
    case CODE_CONSTANT:
        LIST_PUSH(emitter->arena, plan->constants, (Stretch){task->row, task->size, task->constant});
        return;
    case CODE_INPUT:
        while (plan->inputs.count <= task->width)
            LIST_PUSH(emitter->arena, plan->inputs, (Stretch){0});
        plan->inputs.items[task->width] = (Stretch){.row = task->row, .rows = task->size};
        return;
    case CODE_BLOCK:
        rows = ARENA_NEW(emitter->arena, uint32_t, task->count);
        for (uint32_t k = 0; k < task->count; k++)
            rows[k] = row_of(emitter, &task->refs[k]);
        instruction.a = (uint32_t)plan->blocks.count;
        LIST_PUSH(emitter->arena, plan->blocks, (BlockCall){task->payload, task->count, rows});
        break;
    case CODE_CHAIN:
        instruction.a = task->width;
        instruction.b = task->count / 2 - task->width;
        instruction.c = (uint32_t)plan->chain_pairs.count;
        for (uint32_t k = 0; k < task->count; k++) {
            uint32_t operand = tape_operand(emitter, &task->refs[k]);
            LIST_PUSH(emitter->arena, plan->chain_pairs, operand);
        }
        break;
    default:
        for (uint32_t k = 0; k < task->count && k < 3; k++)
            *operands[k] = tape_operand(emitter, &task->refs[k]);
    }
    LIST_PUSH(emitter->arena, plan->tape, instruction);
}

/* Numbers a kernel's tiles, in `row` for now, and tells how many it needs at once. */
static uint32_t number_tiles(Emitter *emitter, uint32_t first, uint32_t end) {
    Pool pool = {0};
    uint32_t count = 0;
    for (uint32_t at = first; at < end; at++) {
        Task *task = &emitter->all[emitter->tasks->order[at]];
        give_back(emitter, at, &pool, is_tile); /* first, since a step may write over what it reads */
        if (is_tile(task))
            task->row = pool.free.count ? pool.free.items[--pool.free.count] : count++;
    }
    return count;
}

static Operand kernel_operand(const Emitter *emitter, const Ref *ref) {
    bool by_row = ref->reading == READ_BY_ROW;
    if (ref->data)
        return (Operand){ref->data, 0, by_row, by_row, SPACE_MEMORY};
    return (Operand){NULL, row_of(emitter, ref), by_row, by_row && !is_tile(&emitter->all[ref->task]), SPACE_MEMORY};
}

static void emit_kernel(Emitter *emitter, uint32_t first, uint32_t end) {
    const uint32_t *order = emitter->tasks->order;
    Kernel kernel = {.rows = emitter->all[order[first]].rows, .step_count = end - first};
    uint32_t tiles = number_tiles(emitter, first, end), tile = CACHE_ROWS / (tiles + 1) / TILE_MIN * TILE_MIN;
    tile = tile < TILE_MIN ? TILE_MIN : tile > TILE_MAX ? TILE_MAX : tile;
    kernel.tile = kernel.rows <= TILE_MAX && kernel.rows < tile * 3 / 2 ? kernel.rows : tile;
    kernel.tile_rows = tiles * kernel.tile;
    if (kernel.tile_rows > emitter->tiles_rows) {
        emitter->tiles_rows = kernel.tile_rows > 2 * CACHE_ROWS ? kernel.tile_rows : 2 * CACHE_ROWS;
        emitter->tiles_row = reserve(emitter, emitter->tiles_rows);
    }
    Step *steps = ARENA_NEW(emitter->arena, Step, kernel.step_count);
    uint32_t *result_rows = ARENA_NEW(emitter->work, uint32_t, kernel.step_count);
    for (uint32_t at = first; at < end; at++) {
        Task *task = &emitter->all[order[at]];
        if (is_tile(task))
            task->row = emitter->tiles_row + task->row * kernel.tile;
        Operand *operands = ARENA_NEW(emitter->arena, Operand, task->count);
        for (uint32_t k = 0; k < task->count; k++)
            operands[k] = kernel_operand(emitter, &task->refs[k]);
        Operand result = {NULL, task->row, 1, task_is_map(task) && !is_tile(task), SPACE_MEMORY};
        result_rows[at - first] = task->size;
        steps[at - first] = (Step){task->code, task->width, task->count, result, operands, {task->payload}};
    }
    kernel.steps = steps;
    kernel_divide(emitter->arena, &kernel, steps, result_rows, emitter->tiles_row);
    LIST_PUSH(emitter->arena, emitter->plan->tape,
              (Instruction){.code = CODE_KERNEL, .a = (uint32_t)emitter->plan->kernels.count});
    LIST_PUSH(emitter->arena, emitter->plan->kernels, kernel);
}

const Plan *tasks_emit(Tasks *tasks) {
    Graph *graph = tasks->graph;
    Emitter emitter = {tasks, tasks->tasks.items, ARENA_NEW(graph->arena, Plan, 1), graph->arena, .work = graph->work};
    place_lasting_results(&emitter);
    Pool *scalars = &emitter.scalars;
    for (uint32_t first = 0, end; first < tasks->tasks.count; first = end) {
        const Task *leader = &emitter.all[tasks->order[first]];
        for (end = first; end < tasks->tasks.count && emitter.all[tasks->order[end]].kernel == leader->kernel; end++) {
            Task *task = &emitter.all[tasks->order[end]];
            if (is_pooled(task))
                task->row = scalars->free.count ? scalars->free.items[--scalars->free.count] : reserve(&emitter, 1);
        }
        if (task_in_kernel(leader))
            emit_kernel(&emitter, first, end);
        else
            emit_single(&emitter, leader);
        for (uint32_t at = first; at < end; at++)
            give_back(&emitter, at, scalars, is_pooled);
    }
    LIST_PUSH(graph->arena, emitter.plan->tape, (Instruction){.code = CODE_END});
    emitter.plan->output_rows = ARENA_NEW(graph->arena, uint32_t, tasks->output_count);
    for (size_t i = 0; i < tasks->output_count; i++)
        emitter.plan->output_rows[i] = row_of(&emitter, &tasks->outputs[i]);
    return emitter.plan;
}

const Plan *plan_create(Graph *graph, const Real *outputs, size_t count) {
    ArenaMark mark = arena_mark(graph->work);
    Tasks tasks = {.graph = graph, .output_count = count};
    tasks_lower(&tasks, outputs);
    tasks_schedule(&tasks);
    const Plan *plan = tasks_emit(&tasks);
    arena_release(graph->work, mark);
    return plan;
}
