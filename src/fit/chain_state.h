/* All that decides a chain's later draws, written to a journal or read from one. */
#pragma once

#include "fit/run.h"

void transfer_stream(Journal *journal, Random *random);
/* Its step, depth, temperature and metric. Unless it is the first in the journal, the one before it is there too.
 * A metric that is read lives in `arena`. */
void transfer_tuning(Journal *journal, Run *run, size_t index, bool is_first, Arena *arena);
/* Where it is, its random streams and its counts. */
void transfer_progress(Journal *journal, Run *run, size_t chain);
