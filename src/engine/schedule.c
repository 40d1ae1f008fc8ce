/* Orders tasks into phases, and fuses those that pass rows to one another into kernels. */
#include "engine/task.h"

enum { LOOK_BACK = 12 };

/* Whether the reader can take the rows tile by tile, as they are made. */
static bool can_fuse(const Task *all, const Task *reader, const Ref *ref) {
    const Task *maker = &all[ref->task];
    return ref->reading == READ_BY_ROW && task_is_map(maker) && maker->rows == reader->rows && reader->rows > 1;
}

static void start_early(Task *all, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Task *task = &all[i];
        for (uint32_t k = 0; k < task->count; k++) {
            const Ref *ref = &task->refs[k];
            if (ref->data)
                continue;
            uint32_t phase = all[ref->task].phase;
            phase += phase % 2 && !can_fuse(all, task, ref);
            task->phase = phase > task->phase ? phase : task->phase;
        }
        task->phase += task->phase % 2 != (task->rows > 1);
    }
}

/* A column that is only ever read by row waits for its first reader, which spares storing it. */
static void wait_for_readers(Tasks *tasks) {
    Task *all = tasks->tasks.items;
    uint32_t *first_read = ARENA_NEW(tasks->graph->work, uint32_t, tasks->tasks.count);
    for (size_t i = 0; i < tasks->output_count; i++)
        all[tasks->outputs[i].task].stored = true;
    for (size_t i = tasks->tasks.count; i-- > 0;) {
        Task *task = &all[i];
        task->stored |= task->parent != NO_TASK;
        if (!task->stored && first_read[i])
            task->phase = first_read[i];
        for (uint32_t k = 0; k < task->count; k++) {
            const Ref *ref = &task->refs[k];
            if (ref->data)
                continue;
            if (!can_fuse(all, task, ref))
                all[ref->task].stored = true;
            else if (!first_read[ref->task] || task->phase < first_read[ref->task])
                first_read[ref->task] = task->phase;
        }
    }
}

static uint32_t kernel_of(Task *all, uint32_t task) {
    while (all[task].kernel != task)
        task = all[task].kernel = all[all[task].kernel].kernel;
    return task;
}

static void fuse(Task *all, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        all[i].kernel = i;
        for (uint32_t k = 0; k < all[i].count; k++) {
            const Ref *ref = &all[i].refs[k];
            if (ref->data)
                continue;
            if (!can_fuse(all, &all[i], ref) || all[ref->task].phase != all[i].phase) {
                all[ref->task].stored = true;
                continue;
            }
            uint32_t a = kernel_of(all, i), b = kernel_of(all, ref->task);
            all[a > b ? a : b].kernel = a > b ? b : a;
        }
    }
    for (uint32_t i = 0; i < count; i++)
        all[i].kernel = kernel_of(all, i);
}

/* Tasks on the tape go by their depth, so that independent ones stand together and overlap in the processor. None
 * moves far ahead of the place where it was made, since its result would have to be kept for longer. Those of a kernel
 * stay together. */
static const uint32_t *find_turns(const Tasks *tasks) {
    const Task *all = tasks->tasks.items;
    uint32_t *turns = ARENA_NEW(tasks->graph->work, uint32_t, tasks->tasks.count), latest = 0;
    for (size_t i = 0; i < tasks->tasks.count; i++) {
        const Task *task = &all[i];
        if (task->phase % 2) {
            turns[i] = task->kernel;
            continue;
        }
        turns[i] = latest > LOOK_BACK ? latest - LOOK_BACK : 0;
        for (uint32_t k = 0; k < task->count; k++) {
            const Ref *ref = &task->refs[k];
            if (!ref->data && all[ref->task].phase == task->phase && turns[ref->task] >= turns[i])
                turns[i] = turns[ref->task] + 1;
        }
        latest = turns[i] > latest ? turns[i] : latest;
    }
    return turns;
}

/* A stable counting sort of `order`; NULL is the order in which the tasks were made. */
static uint32_t *sorted_by(const Tasks *tasks, const uint32_t *order, const uint32_t *keys) {
    size_t count = tasks->tasks.count, limit = 2 * count + 2;
    uint32_t *starts = ARENA_NEW(tasks->graph->work, uint32_t, limit + 1);
    uint32_t *sorted = ARENA_NEW(tasks->graph->work, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        starts[keys[i] + 1]++;
    for (size_t key = 0; key < limit; key++)
        starts[key + 1] += starts[key];
    for (uint32_t i = 0; i < count; i++) {
        uint32_t task = order ? order[i] : i;
        sorted[starts[keys[task]]++] = task;
    }
    return sorted;
}

void tasks_schedule(Tasks *tasks) {
    start_early(tasks->tasks.items, tasks->tasks.count);
    wait_for_readers(tasks);
    fuse(tasks->tasks.items, (uint32_t)tasks->tasks.count);
    uint32_t *phases = ARENA_NEW(tasks->graph->work, uint32_t, tasks->tasks.count);
    for (size_t i = 0; i < tasks->tasks.count; i++)
        phases[i] = tasks->tasks.items[i].phase;
    tasks->order = sorted_by(tasks, sorted_by(tasks, NULL, find_turns(tasks)), phases);
}
