#include "infer/marginal/groups.h"

#include "base/vector.h"

static size_t root_of(size_t *parents, size_t i) {
    while (parents[i] != i)
        i = parents[i] = parents[parents[i]];
    return i;
}

static size_t *link_coordinates(Batch *joint, const bool *latent, const double *point) {
    size_t n = joint->density.dimension, *parents = ARENA_NEW(joint->arena, size_t, n);
    double *points = batch_vectors(joint, LANES_MAX), *gradients = batch_vectors(joint, LANES_MAX);
    double *base = batch_vectors(joint, 1), values[LANES_MAX];
    batch_evaluate(joint, 1, point, values, base);
    for (size_t i = 0; i < n; i++)
        parents[i] = i;
    for (size_t first = 0; first < n; first += LANES_MAX) {
        size_t count = n - first < LANES_MAX ? n - first : LANES_MAX;
        for (size_t k = 0; k < count; k++) {
            vector_copy(n, point, points + k * n);
            points[k * n + first + k] += 0.01;
        }
        batch_evaluate(joint, count, points, values, gradients);
        for (size_t k = 0; k < count; k++)
            for (size_t i = 0, j = first + k; latent[j] && i < n; i++) {
                /* Sums that are rotated or reordered pass rounding from one group to another. */
                double rounding = 1e-13 * (1 + fabs(base[i]) + fabs(base[j]));
                if (latent[i] && (values[k] == -INFINITY || fabs(gradients[k * n + i] - base[i]) > rounding))
                    parents[root_of(parents, i)] = root_of(parents, j);
            }
    }
    return parents;
}

Groups groups_find(Batch *joint, const bool *latent, const double *point) {
    size_t n = joint->density.dimension, *parents = link_coordinates(joint, latent, point);
    Groups groups = {.members = ARENA_NEW(joint->arena, size_t, n), .starts = ARENA_NEW(joint->arena, size_t, n + 1)};
    size_t *next = ARENA_NEW(joint->arena, size_t, n); /* by root: first its size, then where its next member goes */
    for (size_t i = 0; i < n; i++)
        next[root_of(parents, i)] += latent[i];
    for (size_t i = 0; i < n; i++) {
        size_t size = next[i];
        if (size == 0)
            continue;
        next[i] = groups.starts[groups.count];
        groups.starts[++groups.count] = next[i] + size;
        groups.largest = size > groups.largest ? size : groups.largest;
    }
    for (size_t i = 0; i < n; i++)
        if (latent[i])
            groups.members[next[root_of(parents, i)]++] = i;
    return groups;
}
