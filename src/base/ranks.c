#include "base/ranks.h"

#include "base/hash.h"

/* The linker's marks for the end of the code and of the data. */
extern const char etext[] __attribute__((visibility("hidden"))), edata[] __attribute__((visibility("hidden")));

/* Ranks send one another structures as they lie in memory, so they must run the very same build. */
static uint64_t build_mark(void) {
    uintptr_t here = (uintptr_t)build_mark;
    return hash_mix((uintptr_t)etext - here, (uintptr_t)edata - here);
}

typedef struct {
    RankOrder order;
    uint64_t build;
} Envelope;

void ranks_order(const Ranks *ranks, RankOrder order) {
    ranks->broadcast(ranks->context, &(Envelope){order, build_mark()}, sizeof(Envelope));
}

RankOrder ranks_await_order(const Ranks *ranks, Trap *trap) {
    Envelope envelope;
    ranks->broadcast(ranks->context, &envelope, sizeof envelope);
    if (envelope.build != build_mark())
        trap_raise(trap, "error: rank %d runs another build of Posterity than rank 0", ranks->rank);
    return envelope.order;
}
