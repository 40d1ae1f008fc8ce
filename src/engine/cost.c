/* What a plan's work is worth, and how much of it can be shared. */
#include <math.h>

#include "engine/plan.h"

/* Dispatch makes a tape instruction dearer than a row of a kernel. A block's work is hidden, but never small. */
static const double TAPE_COST = 3, ROW_COST = 1.5, MATRIX_ENTRY_COST = 0.5, BLOCK_COST = 2e4;
/* Sending a kernel's rows away saves time only if they far outweigh the messages of a run. */
static const double PORTABLE_COST_MIN = 2e5, ROW_SENT_COST = 50;

double kernel_cost(const Kernel *kernel) {
    double cost = 0;
    for (const Step *step = kernel->steps; step < kernel->steps + kernel->step_count; step++) {
        bool product = step->code == CODE_MATVEC || step->code == CODE_VECMAT;
        cost += kernel->rows * (product ? MATRIX_ENTRY_COST * step->width : ROW_COST);
    }
    return cost;
}

bool kernel_is_portable(const Kernel *kernel) {
    double read = 0;
    for (const Step *step = kernel->steps; step < kernel->steps + kernel->step_count; step++) {
        if (step->result.space == SPACE_MEMORY)
            return false;
        for (uint32_t k = 0; k < step->count; k++)
            if (!step->operands[k].data && step->operands[k].space == SPACE_MEMORY)
                read = fmax(read, step->operands[k].advances ? INFINITY : (double)step_rows_read(step, k));
    }
    return kernel_cost(kernel) >= PORTABLE_COST_MIN + ROW_SENT_COST * (read + kernel->sum_rows);
}

PlanCost plan_cost(const Plan *plan) {
    PlanCost cost = {.all = TAPE_COST * (double)plan->tape.count + BLOCK_COST * (double)plan->blocks.count};
    for (size_t k = 0; k < plan->kernels.count; k++) {
        const Kernel *kernel = &plan->kernels.items[k];
        double own = kernel_cost(kernel);
        cost.all += own;
        cost.divisible += kernel->chunks ? own : 0;
        cost.portable += kernel_is_portable(kernel) ? own : 0;
    }
    return cost;
}
