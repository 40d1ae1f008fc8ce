#include "infer/mcmc/fisher.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/linalg.h"

enum { SUBSPACE_MAX = 48, SUBSPACE_PASSES = 2 };
static const double RIDGE = 1e-10, WORTHWHILE_GAIN = 1.1;

void fisher_diagonal(const Window *window, const double *weights, double reach, Arena *arena, Metric *metric) {
    ArenaMark mark = arena_mark(arena);
    double *c = ARENA_NEW(arena, double, window->dimension), *g = ARENA_NEW(arena, double, window->dimension);
    double draws = 0, *scale = (double *)metric->scale;
    for (size_t chain = 0; chain < window->chains; chain++) {
        if (weights[chain] > 0)
            window_add_squares(window, chain, weights[chain], c, g);
        draws += weights[chain] * (double)(window->length - 1);
    }
    for (size_t i = 0; i < window->dimension; i++) {
        double spread = sqrt(c[i] / draws);
        /* A random walk's spread is that of its own steps, so without gradients the old scale has a say. */
        double fitted =
            window->gradients ? fmin(sqrt(sqrt(c[i]) / sqrt(g[i])), reach * spread) : sqrt(spread * scale[i]);
        if (fitted > 1e-100 && fitted < 1e100)
            scale[i] = fitted;
    }
    metric->kind = METRIC_DIAGONAL;
    metric->rank = 0;
    arena_release(arena, mark);
}

size_t fisher_rank_limit(size_t dimension) {
    return dimension <= METRIC_RANK_MAX ? dimension : SUBSPACE_MAX;
}

/* Draws and gradients as columns, in the diagonal metric's round space. Without gradients, g is NULL. */
typedef struct {
    size_t rows, count;
    double *x, *g;
} Cloud;

/* A direction, with the variances along it of draws and of gradients. */
typedef struct {
    const double *vector;
    double c, g;
} Direction;

static double *doubles(Arena *arena, size_t count) {
    return arena_take(arena, count, sizeof(double));
}

/* Works in the window's own memory. */
static Cloud round_cloud(Window *window, const double *weights, const Metric *metric) {
    size_t rows = window->dimension;
    Cloud cloud = {rows, 0, window->positions, window->gradients};
    const double *scale = (const double *)metric->scale;
    for (size_t d = 0; d < window->chains * window->length; d++) {
        double weight = sqrt(weights[d / window->length] * (double)window->length / (double)(window->length - 1));
        if (weight == 0)
            continue;
        for (size_t i = 0; i < rows; i++)
            cloud.x[cloud.count * rows + i] = weight * cloud.x[d * rows + i] / scale[i];
        for (size_t i = 0; cloud.g && i < rows; i++)
            cloud.g[cloud.count * rows + i] = weight * cloud.g[d * rows + i] * scale[i];
        cloud.count++;
    }
    return cloud;
}

static Cloud cloud_part(Cloud cloud, size_t first, size_t count) {
    return (Cloud){cloud.rows, count, cloud.x + first * cloud.rows, cloud.g ? cloud.g + first * cloud.rows : NULL};
}

static Cloud project(Cloud cloud, const double *basis, size_t k, Arena *arena) {
    Cloud image = {k, cloud.count, doubles(arena, k * cloud.count), cloud.g ? doubles(arena, k * cloud.count) : NULL};
    linalg_multiply(TRANSPOSED, AS_IS, k, cloud.count, cloud.rows, 1, basis, cloud.x, 0, image.x);
    if (cloud.g)
        linalg_multiply(TRANSPOSED, AS_IS, k, cloud.count, cloud.rows, 1, basis, cloud.g, 0, image.g);
    return image;
}

/* An orthonormal basis for the k leading eigenvectors of C - G, by subspace iteration. Where the diagonal metric is
 * already right each gradient is minus its draw, so there the noise cancels too. */
static double *leading_subspace(Cloud cloud, size_t k, Random *random, Arena *arena) {
    size_t rows = cloud.rows;
    double *basis = doubles(arena, rows * k), *product = doubles(arena, rows * k);
    double *work = doubles(arena, linalg_work_size(rows, k));
    random_normals(random, rows * k, basis);
    for (int pass = 0; pass < SUBSPACE_PASSES; pass++) {
        Cloud image = project(cloud, basis, k, arena);
        linalg_multiply(AS_IS, TRANSPOSED, rows, k, cloud.count, 1, cloud.x, image.x, 0, product);
        if (cloud.g)
            linalg_multiply(AS_IS, TRANSPOSED, rows, k, cloud.count, -1, cloud.g, image.g, 1, product);
        linalg_qr(rows, k, product, NULL, basis, k, work);
    }
    return basis;
}

static double *covariance(const double *columns, size_t k, size_t count, Arena *arena) {
    double *matrix = doubles(arena, k * k), trace = 0;
    linalg_multiply(AS_IS, TRANSPOSED, k, k, count, 1 / (double)count, columns, columns, 0, matrix);
    for (size_t i = 0; i < k; i++)
        trace += matrix[i * k + i];
    for (size_t i = 0; i < k; i++)
        matrix[i * k + i] += RIDGE * trace / (double)k;
    return matrix;
}

/* The eigenvectors of S, or NULL. With G = L L' and L' C L = V E V', S = W W' for W = L'^-1 V E^(1/4). */
static double *principal_axes(Cloud cloud, Arena *arena) {
    size_t k = cloud.rows;
    double *s = covariance(cloud.x, k, cloud.count, arena), *w = doubles(arena, k * k);
    double *values = doubles(arena, k), *work = doubles(arena, linalg_work_size(k, k));
    if (cloud.g) {
        double *l = covariance(cloud.g, k, cloud.count, arena), *c_l = doubles(arena, k * k);
        if (!linalg_cholesky(k, l))
            return NULL;
        linalg_multiply(AS_IS, AS_IS, k, k, k, 1, s, l, 0, c_l);
        linalg_multiply(TRANSPOSED, AS_IS, k, k, k, 1, l, c_l, 0, w);
        if (!linalg_eigen(k, w, values, work))
            return NULL;
        for (size_t j = 0; j < k; j++) {
            double root = sqrt(sqrt(fabs(values[j])));
            for (size_t i = 0; i < k; i++)
                w[j * k + i] *= root;
        }
        linalg_solve_lower(TRANSPOSED, k, k, l, w);
        linalg_multiply(AS_IS, TRANSPOSED, k, k, k, 1, w, w, 0, s);
    }
    return linalg_eigen(k, s, values, work) ? s : NULL;
}

static double mean_square(const double *values, size_t count, size_t stride) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i * stride] * values[i * stride];
    return sum / (double)count;
}

/* c g >= 1 for any smooth density. Less means a chain that has not yet crossed it, or a wall. */
static bool set_variances(Direction *direction, double c, double g, double reach) {
    g = fmax(g, 1 / (reach * reach * reach * reach * c));
    double shortfall = fmin(1, sqrt(c * g));
    direction->c = c / shortfall;
    direction->g = g / shortfall;
    return c > 0 && isfinite(c * g);
}

/* The standard deviation that the metric should have along it. */
static double width(const Direction *direction) {
    return sqrt(sqrt(direction->c / direction->g));
}

/* Some orthogonal directions, and the average of all the others. */
typedef struct {
    Direction *directions, other;
    size_t count, other_count;
} Spectrum;

/* False when the draws say nothing about some direction. */
static bool measure(Cloud cloud, const double *vectors, size_t k, double reach, Arena *arena, Spectrum *spectrum) {
    Cloud image = project(cloud, vectors, k, arena);
    size_t rows = cloud.rows;
    *spectrum = (Spectrum){.directions = ARENA_NEW(arena, Direction, k), .count = k, .other_count = rows - k};
    double c_left = (double)rows * mean_square(cloud.x, rows * cloud.count, 1);
    double g_left = cloud.g ? (double)rows * mean_square(cloud.g, rows * cloud.count, 1) : 0;
    for (size_t j = 0; j < k; j++) {
        double c = mean_square(image.x + j, image.count, k),
               g = image.g ? mean_square(image.g + j, image.count, k) : 1 / c;
        spectrum->directions[j].vector = vectors + j * rows;
        if (!set_variances(&spectrum->directions[j], c, g, reach))
            return false;
        c_left -= c;
        g_left -= g;
    }
    double others = (double)spectrum->other_count;
    return k == rows || (c_left > 0 && set_variances(&spectrum->other, c_left / others,
                                                     cloud.g ? g_left / others : others / c_left, reach));
}

static double misfit(const Direction *direction) {
    return fmax(direction->c / direction->g, direction->g / direction->c);
}

static int by_falling_misfit(const void *a, const void *b) {
    double left = misfit(a), right = misfit(b);
    return (left < right) - (left > right);
}

/* One strong correlation puts the diagonal out in every other direction, so widths are taken relative to a typical
 * one, which is returned. Then the worst come first. */
static double normalise(Spectrum *spectrum) {
    double unit = width(spectrum->other_count ? &spectrum->other : &spectrum->directions[spectrum->count / 2]);
    for (size_t j = 0; j <= spectrum->count; j++) {
        Direction *direction = j < spectrum->count ? &spectrum->directions[j] : &spectrum->other;
        direction->c /= unit * unit;
        direction->g *= unit * unit;
    }
    qsort(spectrum->directions, spectrum->count, sizeof(Direction), by_falling_misfit);
    return unit;
}

/* What the leapfrog integrator should do once the first `rank` directions are corrected: its energy error grows with
 * the sum of squared curvatures, and a trajectory must cross the widest direction. */
typedef struct {
    double step, leapfrogs;
} Forecast;

static Forecast forecast(const Spectrum *spectrum, size_t rank) {
    double curvature = (double)spectrum->other_count * spectrum->other.g * spectrum->other.g,
           widest = spectrum->other.c;
    for (size_t j = 0; j < spectrum->count; j++) {
        const Direction *direction = &spectrum->directions[j];
        double balanced = sqrt(direction->c * direction->g), g = j < rank ? balanced : direction->g;
        curvature += g * g;
        widest = fmax(widest, j < rank ? balanced : direction->c);
    }
    double step = 1 / sqrt(sqrt(curvature));
    return (Forecast){step, sqrt(widest) / step};
}

static void store_columns(Metric *metric, MetricKind kind, size_t rank, const double *columns) {
    metric->kind = kind;
    metric->rank = rank;
    memset(metric->columns, 0, 4 * quads_for(rank) * metric->quads * sizeof(Quad));
    for (size_t j = 0; j < rank; j++)
        memcpy(metric->columns + j * metric->quads, columns + j * metric->dimension,
               metric->dimension * sizeof(double));
}

static void set_low_rank(Metric *metric, const Direction *directions, size_t rank, Arena *arena) {
    size_t rows = metric->dimension;
    double *columns = doubles(arena, rows * rank);
    for (size_t j = 0; j < rank; j++) {
        memcpy(columns + j * rows, directions[j].vector, rows * sizeof(double));
        ((double *)metric->stretch)[j] = width(&directions[j]) - 1;
    }
    store_columns(metric, METRIC_LOW_RANK, rank, columns);
}

/* S = W W' for W = U diag(width). Factoring W' = Q R gives the triangle R' without squaring the condition number. */
static void set_dense(Metric *metric, const Direction *directions, Arena *arena) {
    size_t n = metric->dimension;
    double *matrix = doubles(arena, n * n), *r = doubles(arena, n * n);
    for (size_t j = 0; j < n; j++) {
        double factor = width(&directions[j]);
        for (size_t i = 0; i < n; i++)
            matrix[i * n + j] = factor * directions[j].vector[i];
    }
    linalg_qr(n, n, matrix, r, NULL, 0, doubles(arena, linalg_work_size(n, n)));
    for (size_t j = 0; j < n; j++)
        for (size_t i = 0; i < n; i++)
            matrix[j * n + i] = r[i * n + j];
    store_columns(metric, METRIC_DENSE, n, matrix);
}

static double choose_correction(Spectrum *spectrum, double cost, Arena *arena, Metric *metric) {
    size_t rows = metric->dimension;
    double unit = normalise(spectrum);
    /* Times are in multiplications. The tree's bookkeeping comes on top of the gradient. */
    double base = cost + 40 * (double)rows + 600;
    Forecast plain = forecast(spectrum, 0), best = plain;
    double best_time = plain.leapfrogs * base / WORTHWHILE_GAIN;
    size_t best_rank = 0;
    for (size_t rank = 1; rank <= spectrum->count; rank++) {
        Forecast corrected = forecast(spectrum, rank);
        size_t work = rank == rows ? rows * rows : 16 * rows * quads_for(rank);
        double time = corrected.leapfrogs * (base + (double)work);
        if (time < best_time) {
            best = corrected;
            best_time = time;
            best_rank = rank;
        }
    }
    if (best_rank == 0)
        return 1;
    for (size_t i = 0; i < metric->quads; i++)
        metric->scale[i] *= unit;
    if (best_rank == rows)
        set_dense(metric, spectrum->directions, arena);
    else
        set_low_rank(metric, spectrum->directions, best_rank, arena);
    return best.step / plain.step / unit;
}

double fisher_correct(Window *window, const double *weights, double reach, double cost, Random *random, Arena *arena,
                      Metric *metric) {
    Cloud all = round_cloud(window, weights, metric), fitting = all, testing = all;
    size_t rows = all.rows;
    /* With few draws, directions fitted to noise would look real, so their widths come from other draws. */
    if (all.count < (all.g ? 8 : 50) * rows) {
        fitting = cloud_part(all, 0, all.count - all.count / 4);
        testing = cloud_part(all, fitting.count, all.count / 4);
    }
    if (rows < 2 || testing.count < 12)
        return 1;
    bool whole = rows <= METRIC_RANK_MAX && 3 * rows <= 2 * fitting.count;
    size_t k = whole ? rows : fitting.count / 3 < SUBSPACE_MAX ? fitting.count / 3 : SUBSPACE_MAX;

    ArenaMark mark = arena_mark(arena);
    double *basis = whole ? NULL : leading_subspace(fitting, k, random, arena);
    double *axes = principal_axes(whole ? fitting : project(fitting, basis, k, arena), arena), *vectors = axes;
    if (axes && basis) {
        vectors = doubles(arena, rows * k);
        linalg_multiply(AS_IS, AS_IS, rows, k, k, 1, basis, axes, 0, vectors);
    }
    Spectrum spectrum;
    bool measured = vectors && measure(testing, vectors, k, reach, arena, &spectrum);
    double lengthening = measured ? choose_correction(&spectrum, cost, arena, metric) : 1;
    arena_release(arena, mark);
    return lengthening;
}
