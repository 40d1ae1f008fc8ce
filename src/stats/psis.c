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

/* Keeps the `size` largest of the `count` values that came before and this one. Returns what leaves, or -INFINITY. */
static double heap_offer(double *heap, size_t size, size_t count, double value) {
    size_t at = count < size ? count : 0;
    if (count < size) {
        for (; at > 0 && heap[(at - 1) / 2] > value; at = (at - 1) / 2)
            heap[at] = heap[(at - 1) / 2];
        heap[at] = value;
        return -INFINITY;
    }
    double least = heap[0];
    if (!(value > least))
        return value;
    for (size_t child; (child = 2 * at + 1) < size; at = child) {
        child += child + 1 < size && heap[child + 1] < heap[child];
        if (value <= heap[child])
            break;
        heap[at] = heap[child];
    }
    heap[at] = value;
    return least;
}

/* The `size` largest values, ascending. The tail is a small part of the draws, so a heap saves sorting them all. */
static Ranked *largest(Arena *arena, size_t count, const double *values, size_t size) {
    double *heap = arena_take(arena, size, sizeof *heap);
    for (size_t k = 0; k < count; k++)
        heap_offer(heap, size, k, values[k]);
    size_t ties = 0, found = 0;
    for (size_t k = 0; k < size; k++)
        ties += heap[k] == heap[0];
    Ranked *ranked = ARENA_NEW(arena, Ranked, size);
    for (size_t k = 0; k < count && found < size; k++) {
        bool tied = values[k] == heap[0] && ties > 0;
        ties -= tied;
        if (tied || values[k] > heap[0])
            ranked[found++] = (Ranked){values[k], k};
    }
    qsort(ranked, size, sizeof *ranked, compare_ranked);
    return ranked;
}

static double joined(double a, double b) {
    return a + b + a * b;
}

/* x ascends from 0 or more. */
static double shape_given(double theta, size_t n, const double *x) {
    /* One logarithm serves four factors. Their product is kept as its excess over 1, to keep its digits. */
    double sum = 0;
    size_t i = 0;
    for (; i + 4 <= n && fabs(theta * x[i + 3]) < 1e50 && theta * x[i + 3] < 0.9; i += 4)
        sum += log1p(joined(joined(-theta * x[i], -theta * x[i + 1]), joined(-theta * x[i + 2], -theta * x[i + 3])));
    for (; i < n; i++)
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

/* 0 if there are too few draws for one. */
static size_t tail_length(size_t count, double relative_ess) {
    double draws = (double)count;
    size_t n = (size_t)(draws * relative_ess > 225 ? 3 * sqrt(draws / relative_ess) : draws / 5);
    return n >= TAIL_MIN && n < count ? n : 0;
}

double psis_smooth(Arena *scratch, size_t count, double *log_weights, double relative_ess) {
    size_t n = tail_length(count, relative_ess);
    ArenaMark mark = arena_mark(scratch);
    double k = n ? smooth_tail(scratch, count, log_weights, n) : INFINITY;
    arena_release(scratch, mark);
    double total = vector_log_sum_exp(count, log_weights);
    for (size_t s = 0; s < count; s++)
        log_weights[s] -= total;
    return k;
}

double psis_k_limit(size_t count) {
    return fmin(0.7, 1 - 1 / log10((double)count));
}

static void log_sum_add(LogSum *total, double x) {
    if (x > total->scale)
        *total = (LogSum){x, total->sum * exp(total->scale - x) + 1};
    else if (x > -INFINITY)
        total->sum += exp(x - total->scale);
}

static double log_of(LogSum total) {
    return total.scale + log(total.sum);
}

size_t loo_tally_size(size_t count, double relative_ess) {
    return tail_length(count, relative_ess) + 1;
}

LooTally loo_tally_start(size_t size, double *heap) {
    return (LooTally){0, size, heap, {-INFINITY, 0}, {-INFINITY, 0}};
}

void loo_tally_add(LooTally *tally, size_t count, const double *log_likelihoods) {
    for (size_t s = 0; s < count; s++) {
        log_sum_add(&tally->likelihoods, log_likelihoods[s]);
        log_sum_add(&tally->other_weights, heap_offer(tally->heap, tally->size, tally->count++, -log_likelihoods[s]));
    }
}

/* A weight that is not smoothed is 1 over the likelihood, so their product is 1. */
LooPoint loo_tally_finish(Arena *scratch, const LooTally *tally) {
    ArenaMark mark = arena_mark(scratch);
    double *smoothed = arena_copy(scratch, tally->heap, tally->size, sizeof(double));
    double k = tally->size > 1 ? smooth_tail(scratch, tally->size, smoothed, tally->size - 1) : INFINITY;
    LogSum weights = tally->other_weights, products = {0, (double)(tally->count - tally->size)};
    for (size_t j = 0; j < tally->size; j++) {
        log_sum_add(&weights, smoothed[j]);
        log_sum_add(&products, smoothed[j] - tally->heap[j]);
    }
    arena_release(scratch, mark);
    return (LooPoint){log_of(products) - log_of(weights), log_of(tally->likelihoods) - log((double)tally->count), k};
}
