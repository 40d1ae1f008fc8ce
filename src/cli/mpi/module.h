/* MPI, as a module that the command loads only when a launcher has started it: loading MPI takes longer than a small
 * fit does. */
#pragma once

#include "posterity.h"

typedef struct {
    /* `fail` says what went wrong, and is followed by the end of the job. */
    void (*open)(PosterityRanks *ranks, void (*fail)(const char *reason));
    void (*close)(void);
    void (*abort)(int status);
} MpiModule;

#define MPI_MODULE_FILE "posterity-mpi.so"
#define MPI_MODULE_SYMBOL "posterity_mpi"
