#include "infer/variational/elbo.h"

#include "base/linalg.h"
#include "base/vector.h"

enum { DRAWS_MIN = 32, DRAWS_MAX = 8192, CHUNK = 64, MEMORY = 10, ITERATION_LIMIT = 200, SHRINKS_MAX = 40 };
static const double NUMBERS_MAX = 2e7;          /* in the fixed draws */
static const double GAIN_PER_DIMENSION = 0.002; /* as much as moving every mean by 0.06 sd */

/* The variables are a shift a of the mean, then the lower triangle (or diagonal) of B by columns, with the diagonal
 * on a log scale. Draws are mean + P a + A B z, where A is the last round's factor. P is A too, except that the
 * mean-field family borrows its start's correlations. So the ELBO's Hessian is close to the identity. */
typedef struct {
    Batch *batch;
    Gaussian *q;
    const Gaussian *preconditioner;
    size_t draws;
    double *normals;
    double *shift, *factor, *factor_slopes, *points, *gradients;
} Objective;

static size_t column_height(const Gaussian *q, size_t j) {
    return q->lower ? q->dimension - j : 1;
}

static size_t variable_count(const Gaussian *q) {
    size_t n = q->dimension;
    return n + (q->lower ? n * (n + 1) / 2 : n);
}

static size_t diagonal_at(const Gaussian *q, size_t j) {
    return q->lower ? j * q->dimension + j : j;
}

/* Pairs z, -z with a sample covariance of exactly the identity, or at least its diagonal, so that the average is
 * exact for the quadratic and the odd parts of the log density. */
static double *balanced_normals(Arena *arena, Random *random, size_t n, size_t draws) {
    size_t half = draws / 2;
    double *z = arena_zeros(arena, draws, (n + 1) * sizeof(double));
    random_normals(random, half * n, z);
    ArenaMark mark = arena_mark(arena);
    Gaussian spread = gaussian_create(arena, n, half > n && n <= FULL_RANK_DIMENSION_LIMIT, 0);
    if (spread.lower) {
        linalg_multiply(AS_IS, TRANSPOSED, n, n, half, 1 / (double)half, z, z, 0, spread.lower);
        if (!linalg_cholesky(n, spread.lower))
            spread.lower = NULL;
    }
    for (size_t i = 0; i < n && !spread.lower; i++) {
        double squares = 0;
        for (size_t k = 0; k < half; k++)
            squares += z[k * n + i] * z[k * n + i];
        spread.scales[i] = sqrt(squares / (double)half);
    }
    gaussian_whiten(&spread, half, z);
    arena_release(arena, mark);
    vector_add(half * n, -1, z, z + half * n);
    return z;
}

/* Sets shift to P a and factor to B, and returns log det B. */
static double unpack(Objective *objective, const double *variables) {
    const Gaussian *q = objective->q;
    size_t n = q->dimension;
    vector_copy(n, variables, objective->shift);
    gaussian_stretch(objective->preconditioner, 1, objective->shift);
    variables += n;
    double log_determinant = 0;
    for (size_t j = 0; j < n; variables += column_height(q, j++)) {
        double *column = objective->factor + diagonal_at(q, j);
        vector_copy(column_height(q, j), variables, column);
        column[0] = exp(M_SQRT1_2 * variables[0]);
        log_determinant += M_SQRT1_2 * variables[0];
    }
    return log_determinant;
}

/* Adds the draws' shares of the slopes, and returns the sum of their log densities. */
static double add_chunk(Objective *objective, const double *z, size_t count, double *shift_slopes) {
    const Gaussian *q = objective->q;
    size_t n = q->dimension;
    double *x = objective->points, *g = objective->gradients, values[CHUNK], share = 1 / (double)objective->draws;
    if (q->lower)
        linalg_multiply(AS_IS, AS_IS, n, count, n, 1, objective->factor, z, 0, x);
    for (size_t k = 0; k < count && !q->lower; k++)
        for (size_t i = 0; i < n; i++)
            x[k * n + i] = objective->factor[i] * z[k * n + i];
    gaussian_place(q, count, x, NULL);
    for (size_t k = 0; k < count; k++)
        vector_add(n, 1, objective->shift, x + k * n);
    batch_evaluate(objective->batch, count, x, values, g);

    for (size_t k = 0; k < count; k++)
        vector_add(n, share, g + k * n, shift_slopes);
    gaussian_pull_back(q, count, g);
    if (q->lower)
        linalg_multiply(AS_IS, TRANSPOSED, n, n, count, share, g, z, 1, objective->factor_slopes);
    for (size_t k = 0; k < count && !q->lower; k++)
        for (size_t i = 0; i < n; i++)
            objective->factor_slopes[i] += share * g[k * n + i] * z[k * n + i];
    return vector_mean(count, values) * (double)count;
}

static double elbo_at(Objective *objective, const double *variables, double *slopes) {
    const Gaussian *q = objective->q;
    size_t n = q->dimension, draws = objective->draws;
    double entropy = unpack(objective, variables) + q->log_determinant + (double)n * (1 + LOG_TWO_PI) / 2, sum = 0;
    vector_fill(n, 0, slopes);
    vector_fill(q->lower ? n * n : n, 0, objective->factor_slopes);
    for (size_t first = 0; first < draws && sum > -INFINITY; first += CHUNK)
        sum +=
            add_chunk(objective, objective->normals + first * n, draws - first < CHUNK ? draws - first : CHUNK, slopes);
    gaussian_pull_back(objective->preconditioner, 1, slopes);
    double *next = slopes + n;
    for (size_t j = 0; j < n; next += column_height(q, j++)) {
        vector_copy(column_height(q, j), objective->factor_slopes + diagonal_at(q, j), next);
        next[0] = M_SQRT1_2 * (next[0] * objective->factor[diagonal_at(q, j)] + 1);
    }
    bool finite = isfinite(sum + vector_dot(variable_count(q), slopes, slopes));
    return finite ? sum / (double)draws + entropy : -INFINITY;
}

static void adopt(Objective *objective, const double *variables) {
    Gaussian *q = objective->q;
    size_t n = q->dimension;
    unpack(objective, variables);
    vector_add(n, 1, objective->shift, q->mean);
    gaussian_stretch(q, q->lower ? n : 1, objective->factor);
    vector_copy(q->lower ? n * n : n, objective->factor, q->lower ? q->lower : q->scales);
    gaussian_update(q);
}

static void halve_spread(Gaussian *q) {
    size_t n = q->dimension;
    double *entries = q->lower ? q->lower : q->scales;
    vector_add(q->lower ? n * n : n, -0.5, entries, entries);
    gaussian_update(q);
}

/* True when the round's draws confirm the fit that it started from. */
static bool run_round(Objective *objective, Lbfgs *search, double *slopes, ElboFit *fit) {
    Batch *batch = objective->batch;
    double first = -INFINITY;
    int shrinks = 0;
    for (; first == -INFINITY; shrinks++) {
        if (shrinks == SHRINKS_MAX)
            trap_raise(batch->arena->trap, "error: the model rejects draws from even the narrowest approximation\n"
                                           "hint: declare the bounds of each parameter, or use sample");
        if (shrinks > 0)
            halve_spread(objective->q);
        vector_fill(search->dimension, 0, slopes);
        lbfgs_start(search, slopes);
        first = elbo_at(objective, search->trial, slopes);
    }
    lbfgs_tell(search, first, slopes);
    LIST_PUSH(batch->arena, fit->trace, (ElboStep){batch->evaluations, objective->draws, first});
    while (search->state == LBFGS_RUNNING)
        if (lbfgs_tell(search, elbo_at(objective, search->trial, slopes), slopes))
            LIST_PUSH(batch->arena, fit->trace, (ElboStep){batch->evaluations, objective->draws, search->value});
    adopt(objective, search->point);
    return shrinks == 1 && search->state == LBFGS_CONVERGED &&
           search->value - first < GAIN_PER_DIMENSION * (double)objective->q->dimension;
}

/* The mean-field optimum for a normal target has the conditional, not the marginal, standard deviations. */
static Gaussian mean_field_start(Arena *arena, const Gaussian *start) {
    size_t n = start->dimension;
    Gaussian q = gaussian_create(arena, n, false, 0);
    vector_copy(n, start->mean, q.mean);
    vector_copy(n, start->scales, q.scales);
    double *unit = ARENA_NEW(arena, double, n + 1);
    for (size_t i = 0; i < n && n <= FULL_RANK_DIMENSION_LIMIT; i++) {
        vector_fill(n, 0, unit);
        unit[i] = 1;
        gaussian_whiten(start, 1, unit);
        q.scales[i] = 1 / sqrt(vector_dot(n, unit, unit));
    }
    gaussian_update(&q);
    return q;
}

ElboFit elbo_maximize(Batch *batch, const Gaussian *start, bool full_rank, Random *random) {
    Arena *arena = batch->arena;
    size_t n = start->dimension;
    ElboFit fit = {.q = full_rank ? gaussian_dense(arena, start) : mean_field_start(arena, start)};
    Objective objective = {.batch = batch,
                           .q = &fit.q,
                           .preconditioner = full_rank || !(start->lower || start->rank) ? &fit.q : start,
                           .draws = DRAWS_MIN,
                           .shift = batch_vectors(batch, 1),
                           .factor = batch_vectors(batch, full_rank ? n : 1),
                           .factor_slopes = batch_vectors(batch, full_rank ? n : 1),
                           .points = batch_vectors(batch, CHUNK),
                           .gradients = batch_vectors(batch, CHUNK)};
    /* With no more pairs than dimensions, a full-rank fit could spread without limit where no draw looks. */
    while (full_rank && objective.draws < 2 * (n + 4))
        objective.draws += LANES_MAX;

    size_t variables = variable_count(&fit.q);
    Lbfgs search = lbfgs_create(arena, variables, MEMORY, GAIN_PER_DIMENSION * (double)n / 20, ITERATION_LIMIT);
    if (full_rank) /* in its own coordinates, the predicted gain can be believed */
        search.patience = 0;
    double *slopes = ARENA_NEW(arena, double, variables);
    for (int round = 0;; round++, objective.draws *= 2) {
        objective.normals = balanced_normals(arena, random, n, objective.draws);
        fit.converged = run_round(&objective, &search, slopes, &fit) && round > 0;
        bool last = 2 * objective.draws > DRAWS_MAX || 2 * (double)(objective.draws * n) > NUMBERS_MAX;
        if (fit.converged || (last && round > 0))
            return fit;
    }
}
