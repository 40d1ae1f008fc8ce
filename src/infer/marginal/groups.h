/* Latent coordinates, sorted into groups that are independent given the other coordinates. The Hessian is then block
 * diagonal, and one difference of gradients measures a column of every block at once. */
#pragma once

#include "infer/batch.h"

typedef struct {
    size_t count, largest;
    size_t *members; /* coordinates, group after group */
    size_t *starts;  /* of each group in `members`, and then their number */
} Groups;

/* Finds which gradients move with which coordinates around a point that has nothing special about it. May stop
 * short once a group is larger than `limit`. */
Groups groups_find(Batch *joint, const bool *latent, const double *point, size_t limit);

static inline size_t group_size(const Groups *groups, size_t group) {
    return groups->starts[group + 1] - groups->starts[group];
}
