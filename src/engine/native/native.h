/* The tape as machine code for AVX2, which spares the dispatch and keeps values in registers. It gives the same bits
 * as the interpreter in lanes/tape.c, and calls that for kernels, blocks and the costly functions. */
#pragma once

#include "engine/plan.h"

/* Sets machine->native, unless the tape is too short or too large to gain, or the system forbids new code. */
void native_translate(Machine *machine, Arena *arena);
void native_release(Machine *machine);
