/* A plan in the making: lower.c turns nodes into tasks, schedule.c orders and fuses them, emit.c gives them memory. */
#pragma once

#include "engine/plan.h"

#define NO_TASK UINT32_MAX

typedef enum {
    READ_BY_ROW,
    READ_REPEATED, /* one row for all */
    READ_ANYWHERE,
} Reading;

/* Data, or the result of a task from some row on. */
typedef struct {
    const double *data;
    uint32_t task, offset;
    Reading reading;
} Ref;

typedef struct {
    Code code;
    uint32_t rows; /* that it runs over; with one it goes on the tape */
    uint32_t size; /* rows of its result */
    uint32_t width;
    uint32_t count;
    Ref *refs;
    const void *payload;
    Real constant;
    bool cleared; /* its result starts each run at zero */
    /* Its result is written straight into a later task's, from this row on. */
    uint32_t parent, parent_offset;

    /* Even phases are tape and odd ones kernels. A kernel is named by its first task. */
    uint32_t phase, kernel;
    bool stored; /* its whole result is kept, not just the current tile */
    uint32_t row, last_use;
} Task;

typedef struct {
    Graph *graph;
    LIST(Task) tasks; /* each after those that it reads */
    Ref *outputs;
    size_t output_count;
    uint32_t *order;
} Tasks;

void tasks_lower(Tasks *tasks, const Real *outputs);
void tasks_schedule(Tasks *tasks);
const Plan *tasks_emit(Tasks *tasks);

/* A task that makes each row of its result from the same row of the operands that it reads by row. */
static inline bool task_is_map(const Task *task) {
    return task->code <= CODE_MATVEC;
}

static inline bool task_in_kernel(const Task *task) {
    return task->rows > 1 || (task->code >= CODE_PRIMITIVE && task->code < CODE_CHAIN);
}
