#include "infer/gaussian.h"

#include "base/linalg.h"
#include "base/vector.h"

Gaussian gaussian_create(Arena *arena, size_t dimension, bool dense, size_t rank_capacity) {
    size_t n = dimension, size = (n + 1) * sizeof(double);
    Gaussian gaussian = {.dimension = n,
                         .mean = arena_zeros(arena, 1, size),
                         .scales = arena_zeros(arena, 1, size),
                         .lower = dense ? arena_zeros(arena, n + 1, size) : NULL,
                         .u = arena_take(arena, rank_capacity + 1, size),
                         .v = arena_take(arena, rank_capacity + 1, size)};
    vector_fill(n, 1, gaussian.scales);
    for (size_t i = 0; dense && i < n; i++)
        gaussian.lower[i * n + i] = 1;
    return gaussian;
}

void gaussian_update(Gaussian *gaussian) {
    size_t n = gaussian->dimension;
    gaussian->rank = 0;
    gaussian->log_determinant = 0;
    for (size_t i = 0; i < n; i++)
        gaussian->log_determinant += log(gaussian->lower ? gaussian->lower[i * n + i] : gaussian->scales[i]);
}

/* With the covariance weight * axes axes'. */
static Gaussian gaussian_of_axes(Arena *arena, size_t n, const double *mean, size_t count, const double *axes,
                                 double weight, bool dense) {
    Gaussian gaussian = gaussian_create(arena, n, dense, 0);
    vector_copy(n, mean, gaussian.mean);
    vector_fill(n, 0, gaussian.scales);
    for (size_t k = 0; k < count; k++)
        for (size_t i = 0; i < n; i++)
            gaussian.scales[i] += weight * axes[k * n + i] * axes[k * n + i];
    for (size_t i = 0; i < n; i++)
        gaussian.scales[i] = gaussian.scales[i] > 0 ? sqrt(gaussian.scales[i]) : 1e-8 * fmax(1, fabs(mean[i]));
    if (dense && n > 0) {
        linalg_multiply(AS_IS, TRANSPOSED, n, n, count, weight, axes, axes, 0, gaussian.lower);
        if (!linalg_cholesky(n, gaussian.lower)) {
            vector_fill(n * n, 0, gaussian.lower);
            for (size_t i = 0; i < n; i++)
                gaussian.lower[i * n + i] = gaussian.scales[i];
        }
    }
    gaussian_update(&gaussian);
    return gaussian;
}

Gaussian gaussian_dense(Arena *arena, const Gaussian *gaussian) {
    size_t n = gaussian->dimension;
    double *axes = gaussian_create(arena, n, true, 0).lower;
    gaussian_stretch(gaussian, n, axes);
    return gaussian_of_axes(arena, n, gaussian->mean, n, axes, 1, true);
}

Gaussian gaussian_at_mode(Arena *arena, size_t dimension, const Mode *mode) {
    return gaussian_of_axes(arena, dimension, mode->point, dimension, mode->curvature.axes, 1, true);
}

Gaussian gaussian_of_points(Arena *arena, size_t dimension, size_t count, const double *points) {
    size_t n = dimension;
    double *mean = ARENA_NEW(arena, double, n + 1), *centred = arena_take(arena, count, (n + 1) * sizeof(double));
    for (size_t k = 0; k < count; k++)
        vector_add(n, 1 / (double)count, points + k * n, mean);
    for (size_t k = 0; k < count; k++)
        vector_step(n, points + k * n, -1, mean, centred + k * n);
    /* Noise in a full covariance costs about n^2 / (4 count) in KL divergence. */
    bool dense = count > 4 * n && n * n < 20 * count;
    return gaussian_of_axes(arena, n, mean, count, centred, 1 / ((double)count - 1), dense);
}

static void apply_factor(size_t n, double weight, const double *left, const double *right, size_t count,
                         double *vectors) {
    for (size_t k = 0; k < count; k++)
        vector_add(n, weight * vector_dot(n, right, vectors + k * n), left, vectors + k * n);
}

static void pull_back(const Gaussian *gaussian, double *vector) {
    size_t n = gaussian->dimension;
    for (size_t j = 0; j < n; j++)
        vector[j] = gaussian->lower ? vector_dot(n - j, gaussian->lower + j * n + j, vector + j)
                                    : vector[j] * gaussian->scales[j];
}

void gaussian_pull_back(const Gaussian *gaussian, size_t count, double *vectors) {
    size_t n = gaussian->dimension;
    for (size_t r = gaussian->rank; r-- > 0;)
        apply_factor(n, 1, gaussian->v + r * n, gaussian->u + r * n, count, vectors);
    for (size_t k = 0; k < count; k++)
        pull_back(gaussian, vectors + k * n);
}

static void stretch(const Gaussian *gaussian, double *vector) {
    size_t n = gaussian->dimension;
    for (size_t j = n; j-- > 0;) {
        double z = vector[j];
        vector[j] = z * (gaussian->lower ? gaussian->lower[j * n + j] : gaussian->scales[j]);
        if (gaussian->lower)
            vector_add(n - j - 1, z, gaussian->lower + j * n + j + 1, vector + j + 1);
    }
}

void gaussian_stretch(const Gaussian *gaussian, size_t count, double *vectors) {
    size_t n = gaussian->dimension;
    for (size_t k = 0; k < count; k++)
        stretch(gaussian, vectors + k * n);
    for (size_t r = 0; r < gaussian->rank; r++)
        apply_factor(n, 1, gaussian->u + r * n, gaussian->v + r * n, count, vectors);
}

void gaussian_whiten(const Gaussian *gaussian, size_t count, double *vectors) {
    size_t n = gaussian->dimension;
    for (size_t r = gaussian->rank; r-- > 0;) {
        const double *u = gaussian->u + r * n, *v = gaussian->v + r * n;
        apply_factor(n, -1 / (1 + vector_dot(n, u, v)), u, v, count, vectors);
    }
    if (gaussian->lower && n > 0)
        linalg_solve_lower(AS_IS, n, count, gaussian->lower, vectors);
    for (size_t k = 0; k < count && !gaussian->lower; k++)
        for (size_t i = 0; i < n; i++)
            vectors[k * n + i] /= gaussian->scales[i];
}

static void whiten_transposed(const Gaussian *gaussian, double *vector) {
    size_t n = gaussian->dimension;
    if (gaussian->lower)
        linalg_solve_lower(TRANSPOSED, n, 1, gaussian->lower, vector);
    for (size_t i = 0; i < n && !gaussian->lower; i++)
        vector[i] /= gaussian->scales[i];
    for (size_t r = 0; r < gaussian->rank; r++) {
        const double *u = gaussian->u + r * n, *v = gaussian->v + r * n;
        apply_factor(n, -1 / (1 + vector_dot(n, u, v)), v, u, 1, vector);
    }
}

/* A BFGS update of H = A A' is (I - s p') H (I - p s') with p = y / s'y - B s / sqrt(s'y s'Bs) and B the inverse of
 * H (Brodlie, Gourlay and Greenstadt 1973), so each pair adds one factor and nothing needs decomposing. */
void gaussian_of_search(Gaussian *gaussian, const Lbfgs *search) {
    size_t n = gaussian->dimension;
    for (size_t i = 0; i < n; i++)
        gaussian->scales[i] = sqrt(search->diagonal[i]);
    gaussian_update(gaussian);
    for (size_t k = 0; k < search->pairs; k++) {
        size_t slot = lbfgs_slot(search, k);
        const double *s = search->steps + slot * n, *y = search->falls + slot * n;
        double *u = gaussian->u + gaussian->rank * n, *v = gaussian->v + gaussian->rank * n;
        vector_copy(n, s, u);
        vector_copy(n, s, v);
        gaussian_whiten(gaussian, 1, v);
        double sbs = vector_dot(n, v, v), sy = search->products[slot];
        if (!(sbs / sy > 1e-12 && sbs / sy < 1e12))
            continue;
        whiten_transposed(gaussian, v);
        for (size_t i = 0; i < n; i++)
            v[i] = v[i] / sqrt(sy * sbs) - y[i] / sy;
        gaussian->rank++;
        gaussian->log_determinant += log(sbs / sy) / 2;
    }
    vector_step(n, search->point, 1, search->direction, gaussian->mean);
}

static double log_density(const Gaussian *gaussian, const double *z) {
    size_t n = gaussian->dimension;
    return -(vector_dot(n, z, z) + (double)n * LOG_TWO_PI) / 2 - gaussian->log_determinant;
}

void gaussian_place(const Gaussian *gaussian, size_t count, double *vectors, double *log_densities) {
    size_t n = gaussian->dimension;
    for (size_t k = 0; k < count && log_densities; k++)
        log_densities[k] = log_density(gaussian, vectors + k * n);
    gaussian_stretch(gaussian, count, vectors);
    for (size_t k = 0; k < count; k++)
        vector_add(n, 1, gaussian->mean, vectors + k * n);
}

void gaussian_draw(const Gaussian *gaussian, Random *random, size_t count, double *points, double *log_densities) {
    random_normals(random, count * gaussian->dimension, points);
    gaussian_place(gaussian, count, points, log_densities);
}

void gaussian_log_densities(const Gaussian *gaussian, Arena *scratch, size_t count, const double *points,
                            double *log_densities) {
    size_t n = gaussian->dimension;
    ArenaMark mark = arena_mark(scratch);
    double *z = arena_take(scratch, count, (n + 1) * sizeof(double));
    for (size_t k = 0; k < count; k++)
        vector_step(n, points + k * n, -1, gaussian->mean, z + k * n);
    gaussian_whiten(gaussian, count, z);
    for (size_t k = 0; k < count; k++)
        log_densities[k] = log_density(gaussian, z + k * n);
    arena_release(scratch, mark);
}

typedef struct {
    const Gaussian *gaussian;
    double *z;
} Evaluator;

static bool evaluate(void *context, const double *points, double *log_densities, double *gradients, Error *error) {
    (void)error;
    const Gaussian *gaussian = ((const Evaluator *)context)->gaussian;
    double *z = ((const Evaluator *)context)->z;
    for (size_t lane = 0; lane < LANES_MAX; lane++) {
        for (size_t i = 0; i < gaussian->dimension; i++)
            z[i] = gaussian->mean[i] - points[i * LANES_MAX + lane];
        gaussian_whiten(gaussian, 1, z);
        log_densities[lane] = log_density(gaussian, z);
        if (gradients)
            whiten_transposed(gaussian, z);
        for (size_t i = 0; gradients && i < gaussian->dimension; i++)
            gradients[i * LANES_MAX + lane] = z[i];
    }
    return true;
}

Density gaussian_density(Arena *arena, const Gaussian *gaussian) {
    Evaluator *evaluator = ARENA_NEW(arena, Evaluator, 1);
    *evaluator = (Evaluator){gaussian, ARENA_NEW(arena, double, gaussian->dimension)};
    return (Density){gaussian->dimension, LANES_MAX, evaluator, evaluate};
}
