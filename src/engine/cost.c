#include "engine/plan.h"

/* Dispatch makes a tape instruction dearer than a row of a kernel. A block's work is hidden, but never small. */
static const double TAPE_COST = 3, ROW_COST = 1.5, MATRIX_ENTRY_COST = 0.5, BLOCK_COST = 2e4;

double plan_cost(const Plan *plan) {
    double cost = TAPE_COST * (double)plan->tape.count + BLOCK_COST * (double)plan->blocks.count;
    for (size_t k = 0; k < plan->kernels.count; k++) {
        const Kernel *kernel = &plan->kernels.items[k];
        for (const Step *step = kernel->steps; step < kernel->steps + kernel->step_count; step++) {
            bool product = step->code == CODE_MATVEC || step->code == CODE_VECMAT;
            cost += kernel->rows * (product ? MATRIX_ENTRY_COST * step->width : ROW_COST);
        }
    }
    return cost;
}
