#include "report/theory.h"

#include <string.h>

#include "model/conjugate/conjugate.h"
#include "model/predict.h"

enum {
    PRIOR_DRAWS_LEAST = 512,
    PRIOR_DRAWS_MOST = 16384,
    PRIOR_VALUES = 4000000, /* to draw, of all columns together */
    CHUNK = 64,
    EXACT_DIMENSION_MAX = 1000, /* the closed form may factor a dense matrix */
};

typedef struct {
    const Scene *scene;
    const size_t *columns;
    size_t count, draws;
    double *values; /* column after column */
    Theory *theories;
    bool derived;
    bool in_part; /* some parameters have no distribution, and get random stand-ins */
    bool *swayed; /* by column: its draws depend on those */
} Inquiry;

uint64_t *picture_keys(Arena *arena, Random *random, size_t count) {
    uint64_t *keys = ARENA_NEW(arena, uint64_t, count);
    for (size_t k = 0; k < count; k++)
        keys[k] = random_bits(random);
    return keys;
}

/* For each column, its row in the query of derived values; the number of rows if it has none. */
static size_t *derived_rows(Study *study, const Inquiry *inquiry, const Query *query) {
    size_t *rows = ARENA_NEW(&study->arena, size_t, inquiry->count);
    for (size_t i = 0; i < inquiry->count; i++)
        while (rows[i] < query_rows(query) && strcmp(query_columns(query)[rows[i]].name,
                                                     inquiry->scene->draws->columns[inquiry->columns[i]].name) != 0)
            rows[i]++;
    return rows;
}

/* Values within the parameters' constraints, of very different sizes. */
static double *draw_stand_ins(Study *study, Random *random) {
    double *points = ARENA_NEW(&study->arena, double, CHUNK * study->dimension + 1);
    double *values = ARENA_NEW(&study->arena, double, CHUNK *model_parameter_column_count(study->model));
    for (size_t i = 0; i < CHUNK * study->dimension; i++)
        points[i] = random_normal(random) * exp(2 * random_normal(random));
    study_columns(study, CHUNK, points, false, values);
    return values;
}

typedef struct {
    Query *draw, *derive;
    const size_t *rows; /* see derived_rows */
} PriorQueries;

/* Column i goes to values + i * stride. The same `random` gives the same draws, but for what the stand-ins change. */
static void draw_chunk(Study *study, const Inquiry *inquiry, PriorQueries source, Random random,
                       const double *stand_ins, double *values, size_t stride) {
    size_t width = query_rows(source.draw), more = source.derive ? query_rows(source.derive) : 0;
    double *parameters = ARENA_NEW(&study->arena, double, CHUNK *width);
    double *derived = ARENA_NEW(&study->arena, double, CHUNK *more + 1);
    study_ask(study, source.draw, CHUNK, stand_ins, picture_keys(&study->arena, &random, CHUNK), parameters);
    if (more)
        study_ask(study, source.derive, CHUNK, parameters, picture_keys(&study->arena, &random, CHUNK), derived);
    for (size_t i = 0; i < inquiry->count; i++)
        for (size_t k = 0, column = inquiry->columns[i]; k < CHUNK; k++)
            values[i * stride + k] = column < width                  ? parameters[k * width + column]
                                     : more && source.rows[i] < more ? derived[k * more + source.rows[i]]
                                                                     : NAN;
}

static void draw_prior(Job *job, void *context) {
    const Inquiry *inquiry = context;
    Study *study = &job->study;
    Error *error = study->trap.error;
    QueryKind kind = inquiry->in_part ? QUERY_PRIOR_IN_PART : QUERY_PRIOR_DRAW;
    PriorQueries source = {.draw = study_query(study, query_create(study->model, kind, LANES_MAX, error))};
    if (inquiry->derived) {
        source.derive = study_query(study, query_create_derived(study->model, (DerivedOptions){0}, LANES_MAX, error));
        source.rows = derived_rows(study, inquiry, source.derive);
    }
    double *again = ARENA_NEW(&study->arena, double, CHUNK * inquiry->count);
    Random other = random_stream(0, 1, 0, 0);
    for (size_t first = 0; first < inquiry->draws; first += CHUNK) {
        ArenaMark mark = arena_mark(&study->arena);
        Random random = random_stream(0, 0, first, 0);
        double *values = inquiry->values + first;
        draw_chunk(study, inquiry, source, random, inquiry->in_part ? draw_stand_ins(study, &other) : NULL, values,
                   inquiry->draws);
        if (inquiry->in_part)
            draw_chunk(study, inquiry, source, random, draw_stand_ins(study, &other), again, CHUNK);
        for (size_t i = 0; inquiry->in_part && i < inquiry->count; i++)
            for (size_t k = 0; k < CHUNK; k++)
                inquiry->swayed[i] |= islessgreater(values[i * inquiry->draws + k], again[i * CHUNK + k]);
        arena_release(&study->arena, mark);
    }
}

/* Where the prior cannot be drawn as a whole, the variables that do not depend on the cause still have theirs. */
static bool draw_parameters(Scene *scene, Inquiry *inquiry) {
    PosterityError ignored;
    PosterityRun run = {.threads = 1};
    if (job_run(scene->fit->model, &run, draw_prior, inquiry, NULL, &ignored))
        return true;
    Inquiry whole = *inquiry;
    inquiry->in_part = true;
    bool drawn = job_run(scene->fit->model, &run, draw_prior, inquiry, NULL, &ignored), any = false;
    for (size_t i = 0; drawn && i < inquiry->count; i++)
        any |= !inquiry->swayed[i] && scene->draws->columns[inquiry->columns[i]].block == BLOCK_PARAMETERS;
    scene_consult(scene, any ? "Not all have priors" : "No priors", draw_prior, &whole);
    return drawn;
}

static void find_exact(Job *job, void *context) {
    const Inquiry *inquiry = context;
    Study *study = &job->study;
    if (study->dimension > EXACT_DIMENSION_MAX)
        trap_raise(&study->trap, "error: none is sought above %d parameters", EXACT_DIMENSION_MAX);
    Conjugate *conjugate = conjugate_create(study->model, study->trap.error);
    study_require(study, conjugate);
    for (size_t i = 0; i < inquiry->count; i++) {
        inquiry->theories[i].exact = inquiry->columns[i] < model_parameter_column_count(study->model);
        if (inquiry->theories[i].exact)
            inquiry->theories[i].marginal = conjugate_marginal(conjugate, inquiry->columns[i]);
    }
    conjugate_free(conjugate);
}

Theory *theory_of(Scene *scene, const size_t *columns, size_t count) {
    Inquiry inquiry = {scene, columns, count, .theories = ARENA_NEW(&scene->arena, Theory, count)};
    if (!scene_has_parameters(scene) && strcmp(scene->fit->method, "predict") != 0)
        scene_remark(scene, "No priors: they need the model, and draws of its parameters.");
    if (!scene_has_parameters(scene) || strcmp(scene->fit->method, "predict") == 0)
        return inquiry.theories;
    size_t draws = PRIOR_VALUES / scene->draws->column_count / CHUNK * CHUNK;
    inquiry.draws = draws < PRIOR_DRAWS_LEAST ? PRIOR_DRAWS_LEAST : draws > PRIOR_DRAWS_MOST ? PRIOR_DRAWS_MOST : draws;
    inquiry.values = ARENA_NEW(&scene->arena, double, count *inquiry.draws);
    inquiry.swayed = ARENA_NEW(&scene->arena, bool, count);
    bool proper = draw_parameters(scene, &inquiry);
    /* A second pass, so that a failure in generated quantities does not cost the parameters their priors. */
    for (size_t i = 0; proper && i < count; i++)
        inquiry.derived |= scene->draws->columns[columns[i]].block != BLOCK_PARAMETERS;
    bool derived = inquiry.derived && scene_consult(scene, "No priors of derived quantities", draw_prior, &inquiry);
    for (size_t i = 0; proper && i < count; i++)
        if (!inquiry.swayed[i] && (derived || scene->draws->columns[columns[i]].block == BLOCK_PARAMETERS))
            inquiry.theories[i].prior = sample_of(&scene->arena, inquiry.values + i * inquiry.draws, inquiry.draws);
    if (model_dimension(scene->fit->model->compiled) > 0)
        scene_consult(scene, "No exact curves", find_exact, &inquiry);
    return inquiry.theories;
}

bool is_only_parameter(const Scene *scene, size_t column) {
    return column == 0 && scene_has_parameters(scene) && strcmp(scene->fit->method, "predict") != 0 &&
           model_parameter_column_count(scene->fit->model->compiled) == 1 &&
           model_dimension(scene->fit->model->compiled) == 1;
}

/* Sets the curve to a target's log at each of its points. The prior's is a density of the unconstrained coordinate u,
 * so it is multiplied by du/dx. */
static void evaluate_curve(Study *study, TargetKind kind, Curve *curve) {
    Query *query = study_query(study, query_create(study->model, QUERY_UNCONSTRAIN, LANES_MAX, study->trap.error));
    Batch batch = study_batch(study, kind);
    for (size_t p = 0; p < CURVE_POINTS; p++) {
        double x = curve_x(curve, p), nudge = fmax(1e-7 * (curve->range.high - curve->range.low), 1e-14 * fabs(x));
        double values[] = {x - nudge, x, x + nudge}, u[3];
        study_ask(study, query, 3, values, NULL, u);
        curve->heights[p] = NAN;
        if (isfinite(u[0] + u[1] + u[2]))
            batch_evaluate(&batch, 1, &u[1], &curve->heights[p], NULL);
        if (kind == TARGET_PRIOR)
            curve->heights[p] += log(fabs((u[2] - u[0]) / (values[2] - values[0])));
    }
}

static void find_prior(Job *job, void *context) {
    Curve *curve = context;
    double log_mass;
    study_require(&job->study, model_prior_log_mass(job->study.model, &log_mass, job->study.trap.error));
    evaluate_curve(&job->study, TARGET_PRIOR, curve);
    for (size_t p = 0; p < CURVE_POINTS; p++)
        curve->heights[p] = exp(curve->heights[p] - log_mass);
}

static void find_likelihood(Job *job, void *context) {
    Curve *curve = context;
    evaluate_curve(&job->study, TARGET_LIKELIHOOD, curve);
    double top = -INFINITY, area = 0, step = (curve->range.high - curve->range.low) / (CURVE_POINTS - 1);
    for (size_t p = 0; p < CURVE_POINTS; p++)
        top = fmax(top, curve->heights[p]);
    for (size_t p = 0; p < CURVE_POINTS; p++)
        area += isfinite(curve->heights[p]) ? exp(curve->heights[p] - top) * step : 0;
    for (size_t p = 0; p < CURVE_POINTS; p++)
        curve->heights[p] = exp(curve->heights[p] - top) / area;
}

Factors factors_over(Scene *scene, Range window, bool with_prior) {
    Factors factors = {.prior.range = window, .likelihood.range = window};
    factors.has_prior =
        with_prior && scene_consult(scene, "The prior is estimated from draws", find_prior, &factors.prior);
    factors.has_likelihood = scene_consult(scene, "No likelihood curve", find_likelihood, &factors.likelihood);
    return factors;
}
