#include "infer/variational/pathfinder.h"

#include "base/vector.h"

enum { ELBO_DRAWS = 16, ITERATION_LIMIT = 1000, EXACT_CURVATURE_LIMIT = 200 };
static const double TOLERANCE = 1e-4;
static const double NEGLIGIBLE = 1e-3; /* a path's weight beside the best's */

typedef struct {
    Batch *batch;
    Lbfgs *searches;
    Gaussian *best, candidate;
    double *elbos;
    size_t *next_scored;
    double *normals, *points;
} Pathfinder;

static double score(Pathfinder *finder, const Gaussian *q) {
    double log_p[ELBO_DRAWS], log_q[ELBO_DRAWS], sum = 0, kept = 0;
    vector_copy(ELBO_DRAWS * q->dimension, finder->normals, finder->points);
    gaussian_place(q, ELBO_DRAWS, finder->points, log_q);
    batch_evaluate(finder->batch, ELBO_DRAWS, finder->points, log_p, NULL);
    for (size_t k = 0; k < ELBO_DRAWS; k++)
        if (log_p[k] > -INFINITY) {
            sum += log_p[k] - log_q[k];
            kept++;
        }
    return kept > 0 ? sum / kept + log(kept / ELBO_DRAWS) : -INFINITY;
}

static void consider(Pathfinder *finder, size_t path, Gaussian *q) {
    double elbo = score(finder, q);
    if (elbo > finder->elbos[path]) {
        Gaussian replaced = finder->best[path];
        finder->best[path] = *q;
        *q = replaced;
        finder->elbos[path] = elbo;
    }
}

static void consider_iterate(Pathfinder *finder, size_t path) {
    gaussian_of_search(&finder->candidate, &finder->searches[path]);
    consider(finder, path, &finder->candidate);
}

static void on_move(void *context, size_t path) {
    Pathfinder *finder = context;
    size_t iterations = finder->searches[path].iterations;
    if (iterations >= finder->next_scored[path]) {
        finder->next_scored[path] = iterations + 2 + iterations / 2;
        consider_iterate(finder, path);
    }
}

static void consider_exact_curvature(Pathfinder *finder, size_t path) {
    Batch *batch = finder->batch;
    const Lbfgs *search = &finder->searches[path];
    size_t n = search->dimension;
    Mode mode = {.point = search->point, .curvature = curvature_create(batch)};
    curvature_measure(&mode.curvature, batch, search->point, search->value, NULL);
    if (!curvature_is_regular(&mode.curvature))
        return;
    Gaussian q = gaussian_at_mode(batch->arena, n, &mode);
    double *step = arena_copy(batch->arena, search->gradient, n + 1, sizeof(double));
    gaussian_pull_back(&q, 1, step);
    gaussian_stretch(&q, 1, step);
    vector_add(n, 1, step, q.mean);
    consider(finder, path, &q);
}

static Mixture weigh_paths(Pathfinder *finder, size_t count) {
    Arena *arena = finder->batch->arena;
    Gaussian *parts = ARENA_NEW(arena, Gaussian, count);
    double *weights = ARENA_NEW(arena, double, count), top = finder->elbos[vector_argmax(count, finder->elbos)];
    if (top == -INFINITY)
        trap_raise(arena->trap, "error: no normal approximation was found whose draws the model accepts\n"
                                "hint: declare the bounds of each parameter, or use sample");
    size_t kept = 0;
    double total = 0;
    for (; kept < count; kept++) {
        size_t path = vector_argmax(count, finder->elbos);
        weights[kept] = exp(finder->elbos[path] - top);
        if (weights[kept] < NEGLIGIBLE)
            break;
        parts[kept] = finder->best[path];
        total += weights[kept];
        finder->elbos[path] = -INFINITY;
    }
    for (size_t k = 0; k < kept; k++)
        weights[k] /= total;
    return (Mixture){kept, parts, weights};
}

Mixture pathfinder_fit(Batch *batch, const double *starts, size_t count, Random *random) {
    Arena *arena = batch->arena;
    size_t n = batch->density.dimension, memory = n <= 1000 ? 16 : 6, half = n * ELBO_DRAWS / 2;
    Pathfinder finder = {.batch = batch,
                         .searches = ARENA_NEW(arena, Lbfgs, count),
                         .best = ARENA_NEW(arena, Gaussian, count),
                         .candidate = gaussian_create(arena, n, false, memory),
                         .elbos = ARENA_NEW(arena, double, count),
                         .next_scored = ARENA_NEW(arena, size_t, count),
                         .normals = batch_vectors(batch, ELBO_DRAWS),
                         .points = batch_vectors(batch, ELBO_DRAWS)};
    random_normals(random, half, finder.normals);
    vector_add(half, -1, finder.normals, finder.normals + half);
    for (size_t path = 0; path < count; path++) {
        finder.searches[path] = lbfgs_create(arena, n, memory, TOLERANCE, ITERATION_LIMIT);
        finder.best[path] = gaussian_create(arena, n, false, memory);
        finder.elbos[path] = -INFINITY;
        finder.next_scored[path] = 2;
        lbfgs_start(&finder.searches[path], starts + path * n);
    }
    lbfgs_climb(batch, finder.searches, count, on_move, &finder);

    size_t highest = 0;
    for (size_t path = 0; path < count; path++) {
        if (finder.searches[path].state != LBFGS_REJECTED)
            consider_iterate(&finder, path);
        highest = finder.searches[path].value > finder.searches[highest].value ? path : highest;
    }
    if (n <= EXACT_CURVATURE_LIMIT && finder.searches[highest].state != LBFGS_REJECTED)
        consider_exact_curvature(&finder, highest);
    return weigh_paths(&finder, count);
}
