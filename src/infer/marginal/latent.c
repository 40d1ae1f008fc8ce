#include "infer/marginal/latent.h"

#include "base/linalg.h"
#include "base/random.h"
#include "base/vector.h"

enum { NEWTON_LIMIT = 100, NODES_LIMIT = 100 };
static const double STEP = 1e-4; /* of differences, in standard deviations */

static size_t dimension(const Latent *latent) {
    return latent->joint->density.dimension;
}

static double *copies_of_point(Latent *latent, size_t count) {
    for (size_t k = 0; k < count; k++)
        vector_copy(dimension(latent), latent->point, latent->probes + k * dimension(latent));
    return latent->probes;
}

/* Measures up to four columns, from `first`, of minus every group's Hessian. */
static bool measure_columns(Latent *latent, size_t first, size_t count) {
    const Groups *groups = &latent->groups;
    size_t n = dimension(latent);
    double *x = copies_of_point(latent, 2 * count), *g = latent->probe_gradients, values[LANES_MAX];
    for (size_t group = 0; group < groups->count; group++)
        for (size_t k = 0; k < count && first + k < group_size(groups, group); k++) {
            size_t j = groups->members[groups->starts[group] + first + k];
            double step = fmax(STEP * latent->scales[j], 1e-10 * fabs(latent->point[j]));
            x[2 * k * n + j] -= step;
            x[(2 * k + 1) * n + j] += step;
        }
    batch_evaluate(latent->joint, 2 * count, x, values, g);
    double *block = latent->factors;
    for (size_t group = 0; group < groups->count; group++) {
        size_t size = group_size(groups, group), *members = groups->members + groups->starts[group];
        for (size_t k = 0; k < count && first + k < size; k++) {
            size_t j = members[first + k], below = 2 * k * n, above = below + n;
            double *column = block + (first + k) * size;
            for (size_t i = 0; i < size; i++)
                column[i] = (g[below + members[i]] - g[above + members[i]]) / (x[above + j] - x[below + j]);
            latent->scales[j] = fmin(fmax(1, fabs(latent->point[j])), 1 / sqrt(fabs(column[first + k])));
        }
        block += size * size;
    }
    return isfinite(vector_mean(2 * count, values));
}

/* Factors a block and turns its gradient into its step. Returns their product, or INFINITY and leaves the gradient. */
static double solve_block(size_t size, double *block, double *own) {
    if (size == 1) { /* the usual size, for which calls of the library cost the most */
        if (!(*block > 0))
            return INFINITY;
        *block = sqrt(*block);
        double whitened = *own / *block;
        *own = whitened / *block;
        return whitened * whitened;
    }
    if (!linalg_cholesky(size, block))
        return INFINITY;
    linalg_solve_lower(AS_IS, size, 1, block, own);
    double gain = vector_dot(size, own, own);
    linalg_solve_lower(TRANSPOSED, size, 1, block, own);
    return gain;
}

/* Factors the blocks and sets Newton's step. Returns twice the gain that it predicts; INFINITY if some group is not
 * concave, whose step is then up its scaled gradient. */
static double solve_groups(Latent *latent) {
    const Groups *groups = &latent->groups;
    double *block = latent->factors, *own = latent->probes, decrement = 0;
    for (size_t group = 0; group < groups->count; group++) {
        size_t size = group_size(groups, group), *members = groups->members + groups->starts[group];
        for (size_t i = 0; i < size; i++)
            own[i] = latent->gradient[members[i]];
        double gain = solve_block(size, block, own);
        bool concave = gain != INFINITY;
        decrement += gain;
        for (size_t i = 0; i < size; i++) {
            size_t j = members[i];
            latent->step[j] = concave ? own[i] : own[i] * latent->scales[j] * latent->scales[j];
        }
        block += size * size;
    }
    return decrement;
}

static bool take_step(Latent *latent, bool whole) {
    static const double lengths[LANES_MAX] = {1, 2, 0.5, 0.125, 0x1p-6, 0x1p-10, 0x1p-16, 0x1p-26};
    size_t n = dimension(latent);
    double values[LANES_MAX];
    for (size_t k = 0; k < LANES_MAX; k++)
        vector_step(n, latent->point, lengths[k], latent->step, latent->probes + k * n);
    batch_evaluate(latent->joint, LANES_MAX, latent->probes, values, latent->probe_gradients);
    size_t best = whole ? 0 : vector_argmax(LANES_MAX, values);
    if (!(values[best] > (whole ? -INFINITY : latent->value)))
        return false;
    vector_copy(n, latent->probes + best * n, latent->point);
    vector_copy(n, latent->probe_gradients + best * n, latent->gradient);
    latent->value = values[best];
    return true;
}

static bool find_mode(Latent *latent) {
    batch_evaluate(latent->joint, 1, latent->point, &latent->value, latent->gradient);
    double before = INFINITY;
    for (int iteration = 0; iteration < NEWTON_LIMIT && latent->value > -INFINITY; iteration++) {
        for (size_t first = 0; first < latent->groups.largest; first += LANES_MAX / 2) {
            size_t left = latent->groups.largest - first;
            if (!measure_columns(latent, first, left < LANES_MAX / 2 ? left : LANES_MAX / 2))
                return false;
        }
        double decrement = solve_groups(latent);
        /* The determinant changes to first order with the point, so go on until only rounding is left. */
        if (iteration > 0 && (decrement < 1e-22 || before < 1e-12 || (before < 1e-6 && decrement > before / 4)))
            return isfinite(decrement);
        if (!take_step(latent, decrement < 1e-6))
            return false;
        before = decrement;
    }
    return false;
}

static double laplace_log_volume(const Latent *latent) {
    const double *block = latent->factors;
    double sum = 0;
    for (size_t group = 0; group < latent->groups.count; group++) {
        size_t size = group_size(&latent->groups, group);
        for (size_t i = 0; i < size; i++)
            sum += LOG_TWO_PI / 2 - log(block[i * size + i]);
        block += size * size;
    }
    return sum;
}

/* One group of one, on one side of its mode. */
typedef struct {
    double height, slope, sum;
    bool straight; /* its tail is exponential from here on, and needs no more gradients */
} Side;

static const double NODE_STEP = 0.1, NODE_REACH = 3, DEPTH = 32;

/* Takes every side from node `node` to the next, by Gauss-Legendre integration of its gradient. False if that is
 * rejected. */
static bool advance_sides(Latent *latent, Side *sides, int node) {
    static const double places[4] = {0.0694318442029737, 0.3300094782075719, 0.6699905217924281, 0.9305681557970263};
    static const double weights[4] = {0.1739274225687269, 0.3260725774312731, 0.3260725774312731, 0.1739274225687269};
    size_t n = dimension(latent), count = latent->groups.count;
    double from = NODE_REACH * sinh(NODE_STEP * node), width = NODE_REACH * sinh(NODE_STEP * (node + 1)) - from;
    double *x = copies_of_point(latent, LANES_MAX), values[LANES_MAX];
    for (size_t s = 0; s < 2 * count; s++)
        for (size_t k = 0; k < 4 && !sides[s].straight; k++)
            x[(s % 2 * 4 + k) * n + latent->groups.members[s / 2]] +=
                (s % 2 ? 1 : -1) * (from + places[k] * width) / latent->factors[s / 2];
    batch_evaluate(latent->joint, LANES_MAX, x, values, latent->probe_gradients);
    double stretch = NODE_REACH * NODE_STEP * cosh(NODE_STEP * (node + 1));
    for (size_t s = 0; s < 2 * count; s++) {
        Side *side = &sides[s];
        if (!side->straight) {
            const double *g = latent->probe_gradients + s % 2 * 4 * n + latent->groups.members[s / 2];
            side->slope = 0;
            for (size_t k = 0; k < 4; k++)
                side->slope += (s % 2 ? 1 : -1) * weights[k] * g[k * n] / latent->factors[s / 2];
            side->straight = fabs(g[3 * n] - g[0]) < 1e-6 * fabs(g[0]);
        }
        side->height += side->slope * width;
        side->straight |= side->height < -DEPTH;
        side->sum += side->height > -2 * DEPTH ? exp(side->height) * stretch : 0;
    }
    return isfinite(vector_mean(LANES_MAX, values));
}

/* The joint density is only a sum over groups, but each group's gradient is its own. So each group's density comes
 * from integrating that outwards, for all groups at once, and its integral from the trapezoid rule on nodes that
 * spread like sinh. Returns the log of the integrals' ratio to Laplace's. */
static double quadrature_correction(Latent *latent) {
    Arena *arena = latent->joint->arena;
    ArenaMark mark = arena_mark(arena);
    size_t count = latent->groups.count;
    Side *sides = ARENA_NEW(arena, Side, 2 * count);
    bool open = true;
    for (int node = 0; open && node < NODES_LIMIT && advance_sides(latent, sides, node); node++) {
        open = false;
        for (size_t s = 0; s < 2 * count; s++)
            open |= !(sides[s].height < -DEPTH);
    }
    double sum = open ? -INFINITY : 0;
    for (size_t group = 0; group < count && !open; group++)
        sum += log(sides[2 * group].sum + NODE_REACH * NODE_STEP + sides[2 * group + 1].sum) - LOG_TWO_PI / 2;
    arena_release(arena, mark);
    return sum;
}

double latent_integrate(Latent *latent) {
    if (!find_mode(latent))
        return -INFINITY;
    double log_integral = latent->value + laplace_log_volume(latent);
    return latent->integral == INTEGRAL_QUADRATURE ? log_integral + quadrature_correction(latent) : log_integral;
}

/* A normal's gradient is odd and linear in the distance from the mode, in every direction. */
static bool is_normal(Latent *latent) {
    size_t n = dimension(latent), count = latent->groups.starts[latent->groups.count];
    Random random = random_stream(0, 0, 0, 0);
    double *x = copies_of_point(latent, 2), *g = latent->probe_gradients, values[2];
    for (size_t k = 0; k < count; k++) {
        size_t j = latent->groups.members[k];
        double offset = latent->scales[j] * (1 + random_uniform(&random));
        x[j] += offset;
        x[n + j] -= 2 * offset;
    }
    batch_evaluate(latent->joint, 2, x, values, g);
    bool normal = isfinite(values[0] + values[1]);
    for (size_t k = 0; k < count; k++) {
        size_t j = latent->groups.members[k];
        normal &= fabs(2 * g[j] + g[n + j]) * latent->scales[j] < 1e-8;
    }
    return normal;
}

Latent latent_create(Batch *joint, const bool *is_latent, const double *start) {
    size_t n = joint->density.dimension;
    Latent latent = {.joint = joint,
                     .groups = groups_find(joint, is_latent, start, LATENT_GROUP_LIMIT),
                     .integral = INTEGRAL_LAPLACE,
                     .point = arena_copy(joint->arena, start, n, sizeof(double)),
                     .gradient = batch_vectors(joint, 1),
                     .scales = batch_vectors(joint, 1),
                     .step = batch_vectors(joint, 1),
                     .probes = batch_vectors(joint, LANES_MAX),
                     .probe_gradients = batch_vectors(joint, LANES_MAX)};
    if (latent.groups.largest > LATENT_GROUP_LIMIT)
        trap_raise(joint->arena->trap,
                   "error: more than %d of the parameters to integrate out depend on one another, which is the limit\n"
                   "hint: name the coefficients that all groups share among those to estimate, or use sample",
                   LATENT_GROUP_LIMIT);
    latent.factors = batch_vectors(joint, latent.groups.largest + 1);
    vector_fill(n, 1, latent.scales);
    if (!find_mode(&latent))
        trap_raise(joint->arena->trap, "error: the parameters to integrate out have no smooth, single mode\n"
                                       "hint: give each of them a proper prior, or use sample");
    if (is_normal(&latent))
        latent.integral = INTEGRAL_NORMAL;
    else if (latent.groups.largest == 1 && quadrature_correction(&latent) > -INFINITY)
        latent.integral = INTEGRAL_QUADRATURE;
    return latent;
}

void latent_axes(const Latent *latent, double *axes) {
    const double *block = latent->factors;
    double *own = latent->probes;
    for (size_t group = 0; group < latent->groups.count; group++) {
        size_t size = group_size(&latent->groups, group),
               *members = latent->groups.members + latent->groups.starts[group];
        for (size_t k = 0; k < size; k++, axes += dimension(latent)) {
            vector_fill(size, 0, own);
            own[k] = 1;
            linalg_solve_lower(TRANSPOSED, size, 1, block, own);
            for (size_t i = 0; i < size; i++)
                axes[members[i]] = own[i];
        }
        block += size * size;
    }
}
