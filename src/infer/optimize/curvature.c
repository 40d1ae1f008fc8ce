#include "infer/optimize/curvature.h"

#include "base/linalg.h"
#include "base/vector.h"

enum { PASSES_MAX = 4, COLUMNS_AT_ONCE = LANES_MAX / 2 };
static const double STEP = 1e-4;     /* in standard deviations */
static const double DOUBTFUL = 1e-6; /* an eigenvalue of the scaled Hessian that may be only rounding */

Curvature curvature_create(const Batch *batch) {
    size_t n = batch->density.dimension;
    Curvature curvature = {.axes = batch_vectors(batch, n + 1), .count = n, .scales = batch_vectors(batch, 1)};
    vector_fill(n, 1, curvature.scales);
    return curvature;
}

static double step_for(double coordinate, double scale) {
    double size = fabs(coordinate);
    return fmax(STEP * fmin(scale, fmax(1, size)), 1e-12 * size);
}

/* Minus the Hessian's columns from `first`. Those that meet a rejected point are NaN. */
static void difference(Batch *batch, const double *point, const double *scales, size_t first, size_t count,
                       double *work, double *hessian) {
    size_t n = batch->density.dimension;
    double *points = work, *gradients = work + LANES_MAX * n, values[LANES_MAX];
    for (size_t k = 0; k < 2 * count; k++) {
        size_t j = first + k / 2;
        vector_copy(n, point, points + k * n);
        points[k * n + j] += (k % 2 ? 1 : -1) * step_for(point[j], scales[j]);
    }
    batch_evaluate(batch, 2 * count, points, values, gradients);
    for (size_t k = 0; k < count; k++) {
        size_t j = first + k, below = 2 * k * n, above = below + n;
        double width = isfinite(values[2 * k] + values[2 * k + 1]) ? points[above + j] - points[below + j] : NAN;
        for (size_t i = 0; i < n; i++)
            hessian[j * n + i] = (gradients[below + i] - gradients[above + i]) / width;
    }
}

/* The step depends on the scale that it measures, so repeat until they agree. Across a kink they never do. */
static void measure_hessian(Curvature *curvature, Batch *batch, const double *point, const bool *held) {
    size_t n = batch->density.dimension;
    double *hessian = curvature->axes, *scales = curvature->scales, *work = batch_vectors(batch, 2 * (size_t)LANES_MAX);
    curvature->smooth = true;
    for (size_t first = 0; first < n; first += COLUMNS_AT_ONCE) {
        size_t count = n - first < COLUMNS_AT_ONCE ? n - first : COLUMNS_AT_ONCE;
        bool settled = false;
        for (int pass = 0; pass < PASSES_MAX && !settled; pass++) {
            difference(batch, point, scales, first, count, work, hessian);
            settled = true;
            for (size_t j = first; j < first + count; j++) {
                if (held && held[j])
                    continue;
                double own = fabs(hessian[j * n + j]), used = step_for(point[j], scales[j]);
                scales[j] = isnan(own) ? used / STEP / 100 : own > 1e-200 ? 1 / sqrt(own) : 1;
                double ratio = step_for(point[j], scales[j]) / used;
                settled &= !isnan(own) && ratio > 0.1 && ratio < 100;
            }
        }
        curvature->smooth &= settled;
    }
}

/* Whether the density bends over a hundredth of each coordinate's scale as much as the Hessian says. */
static bool bends_as_measured(const Curvature *curvature, Batch *batch, const double *point, const bool *held) {
    size_t n = batch->density.dimension;
    double *wider = batch_vectors(batch, 1), *work = batch_vectors(batch, 2 * (size_t)LANES_MAX);
    double *hessian = batch_vectors(batch, n);
    for (size_t j = 0; j < n; j++)
        wider[j] = 100 * curvature->scales[j];
    for (size_t first = 0; first < n; first += COLUMNS_AT_ONCE)
        difference(batch, point, wider, first, n - first < COLUMNS_AT_ONCE ? n - first : COLUMNS_AT_ONCE, work,
                   hessian);
    for (size_t j = 0; j < n; j++) {
        double narrow = fabs(curvature->axes[j * n + j]), wide = fabs(hessian[j * n + j]);
        if (!(held && held[j]) && narrow > 1e-6 && wide < narrow / 2)
            return false;
    }
    return true;
}

static void scale_hessian(Curvature *curvature, size_t n, const bool *held) {
    double *hessian = curvature->axes;
    for (size_t j = 0; j < n; j++)
        for (size_t i = j; i < n; i++) {
            double entry = (hessian[j * n + i] + hessian[i * n + j]) / 2 * curvature->scales[i] * curvature->scales[j];
            bool fixed = held && (held[i] || held[j]);
            hessian[j * n + i] = fixed || !isfinite(entry) ? i == j : entry;
        }
}

static void unscale_axes(Curvature *curvature, size_t n, const bool *held) {
    for (size_t i = 0; i < n; i++) {
        double scale = held && held[i] ? 0 : curvature->scales[i];
        for (size_t k = 0; k < n; k++)
            curvature->axes[k * n + i] *= scale;
        curvature->log_determinant -= 2 * log(curvature->scales[i]);
    }
}

/* The usual case, ten times cheaper than eigenvectors. */
static bool factor_if_well_curved(Curvature *curvature, Batch *batch) {
    size_t n = batch->density.dimension;
    double *lower = arena_copy(batch->arena, curvature->axes, n * n + 1, sizeof(double));
    if (!linalg_cholesky(n, lower))
        return false;
    for (size_t i = 0; i < n; i++)
        if (lower[i * n + i] * lower[i * n + i] < 100 * DOUBTFUL)
            return false;
    vector_fill(n * n, 0, curvature->axes);
    for (size_t i = 0; i < n; i++) {
        curvature->axes[i * n + i] = 1;
        curvature->log_determinant += 2 * log(lower[i * n + i]);
    }
    linalg_solve_lower(TRANSPOSED, n, n, lower, curvature->axes);
    return true;
}

/* Tells strong correlation from a level ridge by the density itself, a tenth of a standard deviation to each side. */
static bool falls_as_predicted(Batch *batch, const double *point, double value, const double *axis, double *points) {
    size_t n = batch->density.dimension;
    double values[2];
    vector_step(n, point, 0.1, axis, points);
    vector_step(n, point, -0.1, axis, points + n);
    batch_evaluate(batch, 2, points, values, NULL);
    double fall = 2 * value - values[0] - values[1];
    return fall > 0.005 && fall < 0.02;
}

/* An eigenvalue near 1e-12, as from a polynomial in raw years, drowns in the rounding of the others. So the axes that
 * look flat are measured again with long steps along them, and are kept if the density bears that out. */
static void recheck_flat_axes(Curvature *curvature, Batch *batch, const double *point, double value) {
    static const double REACH = 1;
    size_t n = batch->density.dimension, flat = curvature->flat, firm = n - flat;
    double *points = batch_vectors(batch, 2), *gradients = batch_vectors(batch, 2), values[2];
    double *loose = arena_copy(batch->arena, curvature->axes, flat * n, sizeof(double));
    double *lower = batch_vectors(batch, flat), *rows = batch_vectors(batch, flat);
    for (size_t k = 0; k < flat; k++) {
        vector_step(n, point, -REACH, curvature->axes + k * n, points);
        vector_step(n, point, REACH, curvature->axes + k * n, points + n);
        batch_evaluate(batch, 2, points, values, gradients);
        if (!isfinite(values[0] + values[1]))
            return;
        double *response = gradients;
        for (size_t i = 0; i < n; i++)
            response[i] = (gradients[i] - gradients[n + i]) / (2 * REACH);
        for (size_t j = 0; j < firm; j++) {
            const double *axis = curvature->axes + (flat + j) * n;
            vector_add(n, -vector_dot(n, axis, response), axis, loose + k * n);
        }
        for (size_t j = 0; j <= k; j++)
            lower[j * flat + k] = vector_dot(n, loose + j * n, response);
    }
    if (!linalg_cholesky(flat, lower))
        return;
    for (size_t k = 0; k < flat; k++) {
        double *axis = rows + k * n;
        for (size_t j = 0; j < k; j++)
            vector_add(n, -lower[j * flat + k], rows + j * n, loose + k * n);
        vector_add(n, 1 / lower[k * flat + k], loose + k * n, axis);
        if (lower[k * flat + k] < 1e-9 || !falls_as_predicted(batch, point, value, axis, points))
            return;
    }
    vector_copy(flat * n, rows, curvature->axes);
    for (size_t k = 0; k < flat; k++)
        curvature->log_determinant += 2 * log(lower[k * flat + k]);
    curvature->flat = 0;
}

static void factor_by_eigenvectors(Curvature *curvature, Batch *batch, const double *point, double value,
                                   const bool *held) {
    size_t n = batch->density.dimension;
    double *eigenvalues = batch_vectors(batch, 1), *points = batch_vectors(batch, 1);
    if (!linalg_eigen(n, curvature->axes, eigenvalues, ARENA_NEW(batch->arena, double, linalg_work_size(n, n))))
        trap_raise(batch->arena->trap, "the eigenvalues of the Hessian could not be found");
    unscale_axes(curvature, n, held);
    for (size_t k = 0; k < n; k++) {
        double *axis = curvature->axes + k * n, size = fabs(eigenvalues[k]);
        if (size < DOUBTFUL) {
            vector_copy(n, axis, points);
            memmove(curvature->axes + n, curvature->axes, k * n * sizeof(double));
            vector_copy(n, points, curvature->axes);
            curvature->flat++;
            continue;
        }
        curvature->rising += eigenvalues[k] < 0;
        curvature->log_determinant += log(size);
        for (size_t i = 0; i < n; i++)
            axis[i] /= sqrt(size);
    }
    if (curvature->flat > 0 && curvature->rising == 0)
        recheck_flat_axes(curvature, batch, point, value);
}

void curvature_measure(Curvature *curvature, Batch *batch, const double *point, double value, const bool *held) {
    size_t n = batch->density.dimension;
    ArenaMark mark = arena_mark(batch->arena);
    curvature->flat = curvature->rising = 0;
    curvature->log_determinant = 0;
    measure_hessian(curvature, batch, point, held);
    curvature->smooth = curvature->smooth && bends_as_measured(curvature, batch, point, held);
    scale_hessian(curvature, n, held);
    if (factor_if_well_curved(curvature, batch))
        unscale_axes(curvature, n, held);
    else
        factor_by_eigenvectors(curvature, batch, point, value, held);
    arena_release(batch->arena, mark);
}
