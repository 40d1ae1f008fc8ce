/* Runs a large kernel in chunks of rows, on threads and ranks. The chunks' sums are added in pairs, in an order that
 * depends on the kernel alone, so the result has the same bits however the work was shared. */
#pragma once

#include "engine/plan.h"

/* Cuts a kernel whose steps are written, if it is large enough and its rows are independent. */
void kernel_divide(Arena *arena, Kernel *kernel, Step *steps, const uint32_t *result_rows, uint32_t tiles_row);

/* The first row of a chunk; for the chunk past the last, the kernel's rows. */
size_t kernel_chunk_start(const Kernel *kernel, size_t chunk);

/* Without ranks it takes every chunk. */
Division *division_create(Arena *arena, const Kernel *kernel, int lanes, Team *team, const Ranks *ranks);
/* On rank 0 it leaves the totals in `memory`. */
void division_run(Division *division, KernelRunner *run, double *memory);
