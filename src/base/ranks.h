/* Processes that work on one model together. Rank 0 gives the orders, and the others serve them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Each call returns once its bytes may be used again, and ends the job rather than fail. */
typedef struct {
    int rank, count;
    void *context;
    void (*send)(void *context, int to, const void *bytes, size_t size);
    void (*receive)(void *context, int from, void *bytes, size_t size);
    void (*broadcast)(void *context, void *bytes, size_t size); /* from rank 0 */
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

static inline void ranks_order(const Ranks *ranks, RankOrder order) {
    ranks->broadcast(ranks->context, &order, sizeof order);
}

/* Of `items` that are shared out in runs, the first that a rank has. Rank 0 never goes without. */
static inline size_t ranks_first(const Ranks *ranks, int rank, size_t items) {
    return ((size_t)rank * items + (size_t)ranks->count - 1) / (size_t)ranks->count;
}

static inline int ranks_owner(const Ranks *ranks, size_t item, size_t items) {
    return (int)(item * (size_t)ranks->count / items);
}

/* Between rank 0 and another, in the direction from `sender`. Both make the same call, so a layout is stated once. */
static inline void ranks_transfer(const Ranks *ranks, int sender, int receiver, void *bytes, size_t size) {
    if (ranks->rank == sender)
        ranks->send(ranks->context, receiver, bytes, size);
    else
        ranks->receive(ranks->context, sender, bytes, size);
}
