#include "fit/evidence.h"

#include "base/vector.h"
#include "fit/approximate.h"
#include "infer/evidence/bridge.h"
#include "infer/evidence/smc.h"
#include "infer/variational/pathfinder.h"

enum { CHUNK = 256, ISLAND = 128, ISLAND_MIN = 8, PRIOR_DRAWS = 100000, LAPLACE_DRAWS = 4000 };
static const double ERROR_LIMIT = 0.25;     /* above this, a standard error says little about a log */
static const double EFFECTIVE_NEEDED = 100; /* draws behind a mean of weights */

double evidence_prior_log_mass(Study *study) {
    double log_mass;
    study_require(study, model_prior_log_mass(study->model, &log_mass, study->trap.error));
    return log_mass;
}

bool evidence_exact(Study *study, Evidence *evidence) {
    *evidence = (Evidence){0};
    if (model_exact_log_evidence(study->model, &evidence->estimate.value, study->trap.error))
        return true;
    if (study->dimension > 0)
        return false;
    double log_mass = evidence_prior_log_mass(study);
    Batch posterior = study_batch(study, TARGET_POSTERIOR);
    batch_evaluate(&posterior, 1, batch_vectors(&posterior, 1), &evidence->estimate.value, NULL);
    evidence->estimate.value -= log_mass;
    return true;
}

void evidence_check_size(Study *study, const char *method, int limit) {
    if (study->dimension > (size_t)limit)
        trap_raise(
            &study->trap,
            "error: %s takes at most %d parameters, and this model has %zu\n"
            "hint: %s",
            method, limit, study->dimension,
            study->dimension <= EVIDENCE_DIMENSION_LIMIT
                ? "use --method bridge"
                : "compare still cross-validates fits of any size, and the ELBO of variational is a lower bound");
}

static Evidence checked(Estimate estimate, size_t draws, const char *doubt) {
    return (Evidence){estimate, draws, estimate.error <= ERROR_LIMIT ? NULL : doubt};
}

const double *evidence_points(Study *study, const Draws *draws, size_t *rows) {
    double bytes = (double)(draws->chains * draws->kept.rows * study->dimension * sizeof(double));
    size_t thin = (size_t)fmin(1 + bytes / memory_allowance(), (double)draws->kept.rows / BRIDGE_DRAWS_MIN);
    *rows = draws->kept.rows / thin;
    size_t count = draws->chains * *rows, width = model_parameter_column_count(study->model);
    Batch posterior = study_batch(study, TARGET_POSTERIOR);
    double *points = batch_vectors(&posterior, count), *values = ARENA_NEW(&study->arena, double, LANES_MAX *width);
    Query *query = study_query(study, query_create(study->model, QUERY_UNCONSTRAIN, LANES_MAX, study->trap.error));
    for (size_t first = 0; first < count; first += LANES_MAX) {
        size_t busy = count - first < LANES_MAX ? count - first : LANES_MAX;
        double recorded[LANES_MAX], densities[LANES_MAX];
        ArenaMark mark = arena_mark(&study->arena);
        for (size_t k = 0; k < busy; k++) {
            size_t draw = (first + k) / *rows * draws->kept.rows + (first + k) % *rows * thin;
            vector_copy(width, study_values(study, draws, draw, 1), values + k * width);
            recorded[k] = draws_column(draws, &draws->kept, 0)[draw];
        }
        arena_release(&study->arena, mark);
        study_ask(study, query, busy, values, NULL, points + first * study->dimension);
        batch_evaluate(&posterior, busy, points + first * study->dimension, densities, NULL);
        for (size_t k = 0; k < busy; k++)
            if (!(fabs(densities[k] - recorded[k]) < 1e-3))
                return NULL;
    }
    return points;
}

Evidence evidence_bridge(Study *study, size_t chains, size_t rows, const double *points) {
    double log_mass = evidence_prior_log_mass(study);
    study->stage = "bridging";
    Batch posterior = study_batch(study, TARGET_POSTERIOR);
    Random random = random_stream(study->options.seed, STREAM_EVIDENCE, 0, 0);
    Estimate estimate = bridge_estimate(&posterior, chains, rows, points, &random);
    estimate.value -= log_mass;
    return checked(estimate, chains * rows,
                   "The posterior is too far from normal for this many draws. Use more --draws, or --method smc.");
}

typedef struct {
    Query *draw, *unconstrain;
} PriorSource;

static PriorSource prior_source(Study *study, Query *draw) {
    PriorSource source = {.draw = study_query(study, draw)};
    source.unconstrain =
        study_query(study, query_create(study->model, QUERY_UNCONSTRAIN, LANES_MAX, study->trap.error));
    return source;
}

static void draw_from_prior(Study *study, PriorSource source, Random *random, size_t count, double *points) {
    ArenaMark mark = arena_mark(&study->arena);
    uint64_t *keys = ARENA_NEW(&study->arena, uint64_t, count);
    double *values = ARENA_NEW(&study->arena, double, count *query_rows(source.draw));
    for (size_t k = 0; k < count; k++)
        keys[k] = random_bits(random);
    study_ask(study, source.draw, count, NULL, keys, values);
    study_ask(study, source.unconstrain, count, values, NULL, points);
    /* A vague prior's draw can round on to its bound. These are about as near as the transforms can tell. */
    for (size_t i = 0; i < count * study->dimension; i++)
        if (isinf(points[i]))
            points[i] = points[i] > 0 ? 36 : -700;
    arena_release(&study->arena, mark);
}

enum { ISLANDS = SMC_ISLANDS + SMC_PILOT_ISLANDS };

static Estimate temper_from_normal(Study *study, Batch *posterior, size_t island, Random *random) {
    const double *starts = study_starts(study, posterior, APPROXIMATE_STARTS, true);
    Mixture paths = pathfinder_fit(posterior, starts, APPROXIMATE_STARTS, random);
    Approximation pool = approximation_draw(posterior, paths, LAPLACE_DRAWS, LAPLACE_DRAWS, random);
    Gaussian q = gaussian_of_points(&study->arena, study->dimension, pool.count, pool.points);
    double *particles = batch_vectors(posterior, ISLANDS * island);
    gaussian_draw(&q, random, ISLANDS * island, particles, NULL);
    Batch reference = batch_create(gaussian_density(&study->arena, &q), &study->arena);
    return smc_estimate(posterior, &reference, particles, island, random).log_ratio;
}

/* NaN if the prior cannot be drawn from. Its mass is in both densities, so this is the evidence itself. */
static Estimate temper_from_prior(Study *study, Batch *posterior, size_t island, Random *random) {
    ModelRunner *prior = runner_create(study->model, TARGET_PRIOR, LANES_MAX, study->trap.error);
    if (!prior)
        return (Estimate){NAN, NAN};
    Batch reference = study_adopt(study, prior);
    Query *draw = query_create(study->model, QUERY_PRIOR_DRAW, LANES_MAX, study->trap.error);
    if (!draw)
        return (Estimate){NAN, NAN};
    double *particles = batch_vectors(posterior, ISLANDS * island);
    draw_from_prior(study, prior_source(study, draw), random, ISLANDS * island, particles);
    return smc_estimate(posterior, &reference, particles, island, random).log_ratio;
}

/* Only a start from the prior sees every mode, but on the long way from a vague prior all populations can lag alike,
 * which their spread does not show. Lagging and missing a mode both make an estimate too low, never too high. So a
 * second run starts from a fitted normal, and replaces the first where it is clearly higher. */
Evidence evidence_smc(Study *study, size_t draws) {
    double log_mass = evidence_prior_log_mass(study);
    evidence_check_size(study, "sequential Monte Carlo", SMC_DIMENSION_LIMIT);
    size_t island = draws ? draws / ISLANDS : ISLAND;
    island = island < ISLAND_MIN ? ISLAND_MIN : island;
    Batch posterior = study_batch(study, TARGET_POSTERIOR);
    Random random = random_stream(study->options.seed, STREAM_EVIDENCE, 0, 0);
    study->stage = "tempering";
    Estimate wide = temper_from_prior(study, &posterior, island, &random);
    Estimate near = temper_from_normal(study, &posterior, island, &random);
    near.value -= log_mass;
    bool lagged = !(wide.value >= near.value - 2 * hypot(wide.error, near.error));
    return checked(lagged ? near : wide, ISLANDS * island,
                   "Independent populations of particles disagree. Use more --draws.");
}

Evidence evidence_prior(Study *study, size_t draws) {
    evidence_prior_log_mass(study);
    evidence_check_size(study, "averaging over the prior", EVIDENCE_DIMENSION_LIMIT);
    PriorSource source =
        prior_source(study, query_create(study->model, QUERY_PRIOR_DRAW, LANES_MAX, study->trap.error));
    Batch likelihood = study_batch(study, TARGET_LIKELIHOOD);
    Random random = random_stream(study->options.seed, STREAM_EVIDENCE, 0, 0);
    draws = draws ? draws : PRIOR_DRAWS;
    double *points = batch_vectors(&likelihood, CHUNK), *terms = ARENA_NEW(&study->arena, double, draws), effective;
    study->stage = "drawing";
    for (size_t first = 0; first < draws; first += CHUNK) {
        size_t count = draws - first < CHUNK ? draws - first : CHUNK;
        draw_from_prior(study, source, &random, count, points);
        batch_evaluate(&likelihood, count, points, terms + first, NULL);
    }
    Evidence evidence = {.estimate = estimate_log_mean(draws, terms, &effective), .draws = draws};
    if (!(effective >= EFFECTIVE_NEEDED))
        evidence.doubt = "Too few draws from the prior come near the posterior, so the estimate is probably too low. "
                         "Use --method bridge or smc.";
    return evidence;
}

/* Laplace's method has no error of its own, so importance sampling from the same normal measures it. */
Evidence evidence_laplace(Study *study, size_t draws) {
    double log_mass = evidence_prior_log_mass(study);
    Batch posterior = study_batch(study, TARGET_POSTERIOR);
    Laplace laplace = laplace_fit(study, &posterior);
    Random random = random_stream(study->options.seed, STREAM_EVIDENCE, 0, 0);
    draws = draws ? draws : LAPLACE_DRAWS;
    Approximation made = approximation_draw(&posterior, mixture_of_one(&laplace.q), draws, 0, &random);
    double *ratios = approximation_log_ratios(&study->arena, &made);
    Estimate check = estimate_log_mean(draws, ratios, NULL);
    double error = hypot(check.value - log1p(-laplace.missed) - laplace.log_mass, check.error);
    if (!closeness_of(&study->arena, draws, ratios).close)
        return (Evidence){{laplace.log_mass - log_mass, error},
                          draws,
                          "The posterior reaches well beyond its normal approximation. Use --method bridge."};
    return checked((Estimate){laplace.log_mass - log_mass, error}, draws,
                   "The posterior is far from normal. Use --method bridge, or smc for several modes.");
}
