#include "infer/marginal/groups.h"

#include "base/random.h"
#include "base/vector.h"

enum { SINGLES_MAX = 256, SAMPLINGS_MAX = 400 };
static const double NUDGE = 0.01;

typedef struct {
    Batch *joint;
    const bool *latent;
    const double *point;
    size_t n, bits, *parents;
    double *base, *points, *gradients, values[LANES_MAX];
    double *nudges; /* unequal, so that the effects of two do not cancel */
    bool *chosen;
    uint64_t *heard; /* by coordinate: the probes of `listen` that moved its gradient */
    Random random;
} Linker;

static size_t root_of(size_t *parents, size_t i) {
    while (parents[i] != i)
        i = parents[i] = parents[parents[i]];
    return i;
}

static void link_pair(Linker *linker, size_t i, size_t j) {
    linker->parents[root_of(linker->parents, i)] = root_of(linker->parents, j);
}

/* Sums that are rotated or reordered pass rounding from one group to another. */
static bool responds(const Linker *linker, size_t probe, size_t i, double other_slope) {
    double rounding = 1e-13 * (1 + fabs(linker->base[i]) + fabs(other_slope));
    return linker->values[probe] == -INFINITY ||
           fabs(linker->gradients[probe * linker->n + i] - linker->base[i]) > rounding;
}

static void link_singly(Linker *linker, const size_t *coordinates, size_t total) {
    size_t n = linker->n;
    for (size_t first = 0; first < total; first += LANES_MAX) {
        size_t count = total - first < LANES_MAX ? total - first : LANES_MAX;
        for (size_t k = 0; k < count; k++) {
            vector_copy(n, linker->point, linker->points + k * n);
            linker->points[k * n + coordinates[first + k]] += NUDGE;
        }
        batch_evaluate(linker->joint, count, linker->points, linker->values, linker->gradients);
        for (size_t k = 0; k < count; k++)
            for (size_t i = 0, j = coordinates[first + k]; i < n; i++)
                if (linker->latent[i] && responds(linker, k, i, linker->base[j]))
                    link_pair(linker, i, j);
    }
}

/* Probe 2b + v moves the chosen groups whose root has the value v in bit b. */
static bool takes_part(const Linker *linker, size_t i, size_t probe) {
    size_t root = linker->parents[i];
    return linker->latent[i] && linker->chosen[root] && (root >> probe / 2 & 1) == probe % 2;
}

/* Notes which probes each coordinate feels without taking part. */
static void listen(Linker *linker) {
    size_t n = linker->n, probes = 2 * linker->bits;
    for (size_t i = 0; i < n; i++) {
        linker->parents[i] = root_of(linker->parents, i);
        linker->heard[i] = 0;
    }
    for (size_t first = 0; first < probes; first += LANES_MAX) {
        size_t count = probes - first < LANES_MAX ? probes - first : LANES_MAX;
        for (size_t k = 0; k < count; k++)
            for (size_t i = 0; i < n; i++)
                linker->points[k * n + i] =
                    linker->point[i] + (takes_part(linker, i, first + k) ? linker->nudges[i] : 0);
        batch_evaluate(linker->joint, count, linker->points, linker->values, linker->gradients);
        for (size_t k = 0; k < count; k++)
            for (size_t i = 0; i < n; i++)
                if (linker->latent[i] && !takes_part(linker, i, first + k) && responds(linker, k, i, 0))
                    linker->heard[i] |= UINT64_C(1) << (first + k);
    }
}

/* Two roots differ in some bit, so this lists every coordinate that depends on another group. */
static size_t list_unsettled(Linker *linker, size_t *coordinates) {
    memset(linker->chosen, true, linker->n);
    listen(linker);
    size_t count = 0;
    for (size_t i = 0; i < linker->n; i++)
        if (linker->heard[i])
            coordinates[count++] = i;
    return count;
}

/* Chooses each group with this chance. A coordinate that depends on just one of those feels one probe of each bit,
 * which spell out its root. Returns the chance to try next. */
static double link_by_sample(Linker *linker, double chance) {
    for (size_t i = 0; i < linker->n; i++)
        linker->chosen[i] = random_uniform(&linker->random) < chance;
    listen(linker);
    for (size_t i = 0; i < linker->n; i++) /* these are deaf to half of the probes */
        linker->heard[i] = linker->chosen[linker->parents[i]] ? 0 : linker->heard[i];
    size_t clear = 0, mixed = 0;
    for (size_t i = 0; i < linker->n; i++) {
        size_t root = 0, spelt = 0;
        for (size_t bit = 0; bit < linker->bits; bit++) {
            uint64_t pair = linker->heard[i] >> 2 * bit & 3;
            spelt += pair == 1 || pair == 2;
            root |= (size_t)(pair == 2) << bit;
        }
        bool is_clear = spelt == linker->bits && root < linker->n && linker->latent[root] && linker->chosen[root];
        if (is_clear)
            link_pair(linker, i, root);
        clear += is_clear;
        mixed += (linker->heard[i] & linker->heard[i] >> 1 & UINT64_C(0x5555555555555555)) != 0;
    }
    return mixed > 2 * clear ? chance / 2 : fmin(0.5, 2 * chance);
}

static size_t largest_group(Linker *linker, size_t *sizes) {
    size_t largest = 0;
    memset(sizes, 0, linker->n * sizeof *sizes);
    for (size_t i = 0; i < linker->n; i++) {
        size_t size = ++sizes[root_of(linker->parents, i)];
        largest = size > largest ? size : largest;
    }
    return largest;
}

/* Moving each coordinate alone would cost the square of the dimension, so that is kept for the last few. */
static size_t *link_coordinates(Batch *joint, const bool *latent, const double *point, size_t limit) {
    Arena *arena = joint->arena;
    size_t n = joint->density.dimension, *parents = ARENA_NEW(arena, size_t, n), count = 0;
    ArenaMark mark = arena_mark(arena);
    Linker linker = {joint,
                     latent,
                     point,
                     n,
                     .parents = parents,
                     .base = batch_vectors(joint, 1),
                     .points = batch_vectors(joint, LANES_MAX),
                     .gradients = batch_vectors(joint, LANES_MAX),
                     .nudges = batch_vectors(joint, 1),
                     .chosen = ARENA_NEW(arena, bool, n),
                     .heard = ARENA_NEW(arena, uint64_t, n),
                     .random = random_stream(0, 0, 0, 0)};
    size_t *unsettled = ARENA_NEW(arena, size_t, n), *sizes = ARENA_NEW(arena, size_t, n);
    batch_evaluate(joint, 1, point, linker.values, linker.base);
    while (n >> linker.bits)
        linker.bits++;
    for (size_t i = 0; i < n; i++) {
        parents[i] = unsettled[count] = i;
        count += latent[i];
        linker.nudges[i] = NUDGE * (1 + random_uniform(&linker.random));
    }
    double chance = 0.5;
    for (int turn = 0; count > SINGLES_MAX && turn < SAMPLINGS_MAX; turn++) {
        if (turn > 0)
            chance = link_by_sample(&linker, chance);
        count = largest_group(&linker, sizes) > limit ? 0 : list_unsettled(&linker, unsettled);
    }
    link_singly(&linker, unsettled, count);
    arena_release(arena, mark);
    return parents;
}

Groups groups_find(Batch *joint, const bool *latent, const double *point, size_t limit) {
    size_t n = joint->density.dimension, *parents = link_coordinates(joint, latent, point, limit);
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
