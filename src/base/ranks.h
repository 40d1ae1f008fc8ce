/* Processes that work on one model together. Rank 0 gives the orders, and the others serve them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* Each call returns once its bytes may be used again, and ends the job rather than fail. */
typedef struct {
    int rank, count;
    void *context;
    void (*send)(void *context, int to, const void *bytes, size_t size);
    void (*receive)(void *context, int from, void *bytes, size_t size);
    void (*broadcast)(void *context, void *bytes, size_t size); /* from rank 0 */
    const char *scratch; /* NULL, or a folder where rank 0 keeps the data that it does not compute with */
} Ranks;

typedef enum {
    ORDER_TAKE_KERNEL, /* these three are in engine/shipment.c */
    ORDER_RUN_KERNEL,
    ORDER_DROP_KERNEL,
    ORDER_TAKE_MODEL, /* api/serve.c */
    ORDER_RUN_CHAINS, /* fit/relay.c */
    ORDER_STOP,
} OrderKind;

typedef struct {
    uint64_t kind, subject, lanes;
} RankOrder;

void ranks_order(const Ranks *ranks, RankOrder order);
RankOrder ranks_await_order(const Ranks *ranks, Trap *trap);

/* Of `items` that are shared out in runs, the first that a rank has. Rank 0 never goes without. */
static inline size_t ranks_first(const Ranks *ranks, int rank, size_t items) {
    return ((size_t)rank * items + (size_t)ranks->count - 1) / (size_t)ranks->count;
}

static inline int ranks_owner(const Ranks *ranks, size_t item, size_t items) {
    return (int)(item * (size_t)ranks->count / items);
}

/* Both ranks make the same call, so a layout is stated once. */
static inline void ranks_transfer(const Ranks *ranks, int sender, int receiver, void *bytes, size_t size) {
    if (ranks->rank == sender)
        ranks->send(ranks->context, receiver, bytes, size);
    else
        ranks->receive(ranks->context, sender, bytes, size);
}
