#include "stats/psis.h"

#include <stdlib.h>

#include "base/vector.h"

enum { TAIL_MIN = 5 };

typedef struct {
    double value;
    size_t index;
} Ranked;

static int compare_ranked(const void *left, const void *right) {
    const Ranked *a = left, *b = right;
    return a->value != b->value ? (a->value > b->value ? 1 : -1) : (a->index > b->index) - (a->index < b->index);
}

static void sift_down(Ranked *heap, size_t size, size_t at) {
    for (size_t child; (child = 2 * at + 1) < size; at = child) {
        child += child + 1 < size && heap[child + 1].value < heap[child].value;
        if (heap[at].value <= heap[child].value)
            return;
        Ranked parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

/* The `size` largest values, ascending. The tail is a small part of the draws, so a heap saves sorting them all. */
static Ranked *largest(Arena *arena, size_t count, const double *values, size_t size) {
    Ranked *heap = arena_take(arena, size, sizeof *heap);
    for (size_t k = 0; k < size; k++)
        heap[k] = (Ranked){values[k], k};
    for (size_t k = size / 2; k-- > 0;)
        sift_down(heap, size, k);
    for (size_t k = size; k < count; k++)
        if (values[k] > heap[0].value) {
            heap[0] = (Ranked){values[k], k};
            sift_down(heap, size, 0);
        }
    qsort(heap, size, sizeof *heap, compare_ranked);
    return heap;
}

static double shape_given(double theta, size_t n, const double *x) {
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += log1p(-theta * x[i]);
    return sum / (double)n;
}

static size_t first_quartile(size_t n) {
    return (n + 2) / 4 - 1;
}

/* The estimate of Zhang and Stephens (2009) for ascending x: the posterior mean of theta = -k / sigma on a grid. */
static double fit_pareto(Arena *arena, size_t n, const double *x, double *sigma) {
    size_t m = 30 + (size_t)sqrt((double)n), quartile = first_quartile(n);
    double *grid = ARENA_NEW(arena, double, m), *profile = ARENA_NEW(arena, double, m);
    for (size_t j = 0; j < m; j++) {
        grid[j] = 1 / x[n - 1] + (1 - sqrt((double)m / ((double)j + 0.5))) / (3 * x[quartile]);
        double k = shape_given(grid[j], n, x);
        profile[j] = (double)n * (log(-grid[j] / k) - k - 1);
    }
    double total = vector_log_sum_exp(m, profile), theta = 0;
    for (size_t j = 0; j < m; j++)
        theta += grid[j] * exp(profile[j] - total);
    double k = shape_given(theta, n, x);
    *sigma = -k / theta;
    return ((double)n * k + 5) / ((double)n + 10); /* a weak prior at 0.5 */
}

static double smooth_tail(Arena *arena, size_t count, double *log_weights, size_t n) {
    Ranked *tail = largest(arena, count, log_weights, n + 1) + 1;
    double top = tail[n - 1].value, cutoff = exp(tail[-1].value - top), sigma;
    if (tail[0].value == -INFINITY)
        return INFINITY;
    if (cutoff > 1 - 1e-7) /* an exact proposal leaves only rounding to fit */
        return -INFINITY;
    /* The fit scales by the first quartile, so if that ties with the cutoff, the ties are left out. */
    bool tied = tail[first_quartile(n)].value == tail[-1].value;
    for (; tied && tail[0].value == tail[-1].value; n--)
        tail++;
    if (n < TAIL_MIN)
        return INFINITY;
    double *excess = ARENA_NEW(arena, double, n);
    for (size_t j = 0; j < n; j++)
        excess[j] = exp(tail[j].value - top) - cutoff;
    double k = fit_pareto(arena, n, excess, &sigma);
    if (!isfinite(k))
        return INFINITY;
    for (size_t j = 0; j < n; j++) {
        double exponential = -log1p(-((double)j + 0.5) / (double)n);
        double quantile = cutoff + sigma * (k == 0 ? exponential : expm1(k * exponential) / k);
        log_weights[tail[j].index] = top + fmin(0, log(quantile));
    }
    return k;
}

double psis_smooth(Arena *scratch, size_t count, double *log_weights, double relative_ess) {
    double draws = (double)count;
    size_t n = (size_t)(draws * relative_ess > 225 ? 3 * sqrt(draws / relative_ess) : draws / 5);
    ArenaMark mark = arena_mark(scratch);
    double k = n >= TAIL_MIN && n < count ? smooth_tail(scratch, count, log_weights, n) : INFINITY;
    arena_release(scratch, mark);
    double total = vector_log_sum_exp(count, log_weights);
    for (size_t s = 0; s < count; s++)
        log_weights[s] -= total;
    return k;
}

double psis_k_limit(size_t count) {
    return fmin(0.7, 1 - 1 / log10((double)count));
}

LooPoint psis_loo(Arena *scratch, size_t count, const double *log_likelihoods, double relative_ess) {
    ArenaMark mark = arena_mark(scratch);
    double *terms = arena_take(scratch, count, sizeof(double));
    for (size_t s = 0; s < count; s++)
        terms[s] = -log_likelihoods[s];
    LooPoint point = {.pareto_k = psis_smooth(scratch, count, terms, relative_ess)};
    vector_add(count, 1, log_likelihoods, terms);
    point.elpd = vector_log_sum_exp(count, terms);
    point.lpd = vector_log_mean_exp(count, log_likelihoods);
    arena_release(scratch, mark);
    return point;
}
