#include <math.h>
#include <stdlib.h>

#include "base/linalg.h"
#include "base/special.h"
#include "base/variates.h"
#include "base/vector.h"
#include "model/conjugate/internal.h"
#include "model/meaning/prior.h"

enum { CORNERS = 64 };
/* A constraint that holds this far out in every tail cuts nothing that a double could show. */
static const double FAR_TAIL = 1e-15;

static size_t run_length(const Conjugate *conjugate, size_t element) {
    return conjugate->kernels[element].use == USE_SHARE ? symbol_inner_size(element_symbol(conjugate->meaning, element))
                                                        : 1;
}

static void normalise(size_t count, double *shares) {
    double total = (double)count * vector_mean(count, shares);
    for (size_t i = 0; i < count; i++)
        shares[i] /= total;
}

static bool holds_at(Conjugate *conjugate, double *point) {
    Pointwise run;
    pointwise_start(&run, conjugate->meaning->model);
    bool holds = true;
    if (setjmp(run.workshop.trap.jump)) {
        conjugate->run.workshop.error = run.workshop.error;
        holds = false;
    } else {
        Meaning *plain = meaning_start(run.model, &run.workshop, &run.library, real_number(0));
        Shape shape = shape_vector((int)conjugate->meaning->element_count);
        meaning_set_parameters(plain, value_from_cells(plain->context, shape, false, (Real *)point));
        trace_block(plain->tracer, BLOCK_TRANSFORMED_PARAMETERS);
    }
    pointwise_free(&run);
    return holds;
}

static bool is_constrained(const SizedType *sized) {
    bool constrained = sized->lower || sized->upper || sized->constraint;
    for (int i = 0; i < sized->type.field_count; i++)
        constrained = constrained || is_constrained(&sized->fields[i]);
    return constrained;
}

/* Bounds on transformed parameters are tried at corners of the posterior, where they would fail first. */
static void check_transformed(Conjugate *conjugate) {
    Meaning *meaning = conjugate->meaning;
    const Stmt *block = meaning->model->program->blocks[BLOCK_TRANSFORMED_PARAMETERS];
    bool constrained = false;
    for (int i = 0; i < block->count; i++)
        constrained |= block->statements[i]->kind == STMT_DECLARE && is_constrained(block->statements[i]->sized);
    size_t count = constrained ? meaning->element_count : 0;
    double *ends = ARENA_NEW(meaning->arena, double, 2 * count), *point = conjugate->point;
    for (size_t i = 0; i < count; i++) {
        ends[2 * i] = fmax(marginal_quantile(&conjugate->marginals[i], FAR_TAIL, 1), -1e100);
        ends[2 * i] = ends[2 * i] == 0 ? 1e-100 : ends[2 * i];
        ends[2 * i + 1] = fmin(marginal_quantile(&conjugate->marginals[i], 1, FAR_TAIL), 1e100);
    }
    Random random = random_stream(0, 0, 0, 0);
    for (int corner = 0; constrained && corner < CORNERS; corner++) {
        for (size_t i = 0; i < count; i++)
            point[i] = ends[2 * i + (corner < 2 ? (size_t)corner : random_bits(&random) & 1)];
        for (size_t i = 0; i < count; i += run_length(conjugate, i))
            if (conjugate->kernels[i].use == USE_SHARE)
                normalise(run_length(conjugate, i), point + i);
        if (holds_at(conjugate, point))
            continue;
        error_append(&conjugate->run.workshop.error,
                     "\nnote: the model is not conjugate, since this cuts the posterior; use `posterity sample`");
        trap_unwind(&conjugate->run.workshop.trap);
    }
}

/* The posterior's log density at a point in its bulk, which is left in conjugate->point. */
static double log_density_at_centre(const Conjugate *conjugate) {
    double *point = conjugate->point, total = 0, sd;
    for (size_t i = 0; i < conjugate->meaning->element_count; i++) {
        const Marginal *marginal = &conjugate->marginals[i];
        const Kernel *kernel = &conjugate->kernels[i];
        marginal_moments(marginal, &point[i], &sd);
        if (!isfinite(point[i]))
            point[i] = marginal_quantile(marginal, 0.5, 0.5);
        if (kernel->use == USE_SHARE)
            total += (marginal->a - 1) * log(point[i]) - log_gamma(marginal->a) +
                     log_gamma(marginal->a + marginal->b) / (double)run_length(conjugate, i);
        else if (kernel->use != USE_MEAN || marginal->cut)
            total += marginal_log_density(marginal, point[i]);
    }
    for (size_t g = 0; g < conjugate->groups.count; g++) {
        const Group *group = &conjugate->groups.items[g];
        double log_scale =
            group->scale.element == NO_ELEMENT ? 0 : group->scale.power * log(point[group->scale.element]);
        for (size_t i = 0; i < group->size && !conjugate->marginals[group->elements[0]].cut; i++)
            total += log(group->factor[i * group->size + i]) - log_scale - LOG_SQRT_TWO_PI;
    }
    return total;
}

/* Bayes' theorem read backwards: the target over the posterior is the same number at every point (Chib 1995). */
static void find_log_integral(Conjugate *conjugate) {
    Meaning *meaning = conjugate->meaning;
    conjugate->log_integral = -log_density_at_centre(conjugate);
    if (meaning->element_count)
        meaning_bind_parameters(meaning, graph_data(meaning->graph, conjugate->point, meaning->element_count));
    Real *values = ARENA_NEW(meaning->arena, Real, meaning->pieces.count);
    for (size_t i = 0; i < meaning->pieces.count; i++)
        values[i] = meaning->pieces.items[i].value;
    meaning_resolve(meaning, values, meaning->pieces.count);
    for (size_t i = 0; i < meaning->pieces.count; i++) {
        if (!isfinite(values[i].number))
            meaning_fail(meaning, meaning->pieces.items[i].span, NULL,
                         "this has probability 0 whatever the parameters are, so there is no posterior");
        conjugate->log_integral += values[i].number;
    }
}

static bool analyse(Conjugate *conjugate) {
    Pointwise *run = &conjugate->run;
    if (setjmp(run->workshop.trap.jump)) {
        if (conjugate->meaning && tracer_stop(conjugate->meaning->tracer) == STOP_UNTRACEABLE)
            error_append(&run->workshop.error, "\nnote: so the model is not conjugate; use `posterity sample`");
        return false;
    }
    Meaning *meaning = conjugate->meaning = meaning_start(run->model, &run->workshop, &run->library, real_number(0));
    conjugate->statement_numbers.arena = meaning->arena;
    meaning_trace(meaning);
    const Effects *effects = tracer_effects(meaning->tracer);
    kernels_start(conjugate);
    if (effects->rejection.source)
        conjugate_refuse(conjugate, effects->rejection, "this cuts the posterior");
    if (real_traits(meaning, effects->jacobian) & HAS_PARAMETER)
        conjugate_refuse(conjugate, run->model->program->blocks[BLOCK_TRANSFORMED_PARAMETERS]->span,
                         "`jacobian +=` changes the prior");
    absorb_pieces(conjugate);
    solve_posterior(conjugate);
    check_transformed(conjugate);
    find_log_integral(conjugate);
    write_laws(conjugate);
    return true;
}

Conjugate *conjugate_create(const Model *model, Error *error) {
    Conjugate *conjugate = calloc(1, sizeof *conjugate);
    if (!conjugate) {
        error_set(error, "error: out of memory");
        return NULL;
    }
    pointwise_start(&conjugate->run, model);
    if (analyse(conjugate))
        return conjugate;
    *error = conjugate->run.workshop.error;
    conjugate_free(conjugate);
    return NULL;
}

void conjugate_free(Conjugate *conjugate) {
    if (conjugate)
        pointwise_free(&conjugate->run);
    free(conjugate);
}

bool conjugate_log_evidence(Conjugate *conjugate, double *log_evidence, Error *error) {
    if (setjmp(conjugate->run.workshop.trap.jump)) {
        *error = conjugate->run.workshop.error;
        return false;
    }
    Prior prior = prior_find(conjugate->meaning);
    *log_evidence = conjugate->log_integral - prior_evidence_mass(conjugate->meaning, &prior);
    return true;
}

bool model_exact_log_evidence(const Model *model, double *log_evidence, Error *error) {
    Conjugate *conjugate = conjugate_create(model, error);
    bool found = conjugate && conjugate_log_evidence(conjugate, log_evidence, error);
    conjugate_free(conjugate);
    return found;
}

Laws conjugate_laws(const Conjugate *conjugate) {
    Laws laws = {conjugate->posterior.items, conjugate->posterior.count, conjugate->predictive.items,
                 conjugate->predictive.count, false};
    for (size_t g = 0; g < conjugate->groups.count; g++)
        laws.correlated |=
            conjugate->groups.items[g].size > 1 || conjugate->groups.items[g].scale.element != NO_ELEMENT;
    return laws;
}

Moments conjugate_moments(const Conjugate *conjugate, size_t column) {
    const Marginal *marginal = &conjugate->marginals[conjugate->meaning->model->layout.rows.items[column]];
    Moments moments = {.q5 = marginal_quantile(marginal, 0.05, 0.95),
                       .q50 = marginal_quantile(marginal, 0.5, 0.5),
                       .q95 = marginal_quantile(marginal, 0.95, 0.05)};
    marginal_moments(marginal, &moments.mean, &moments.sd);
    return moments;
}

Marginal conjugate_marginal(const Conjugate *conjugate, size_t column) {
    return conjugate->marginals[conjugate->meaning->model->layout.rows.items[column]];
}

static void draw_simplex(const Marginal *marginals, size_t count, Random *random, double *shares) {
    for (size_t i = 0; i < count; i++)
        shares[i] = random_log_gamma(random, marginals[i].a);
    double log_total = vector_log_sum_exp(count, shares);
    for (size_t i = 0; i < count; i++)
        shares[i] = exp(shares[i] - log_total);
}

void conjugate_draw(Conjugate *conjugate, Random *random, double *columns, size_t stride) {
    size_t count = conjugate->meaning->element_count;
    double *point = conjugate->point, *noise = point + count;
    for (size_t i = 0; i < count; i += run_length(conjugate, i)) {
        if (conjugate->kernels[i].use == USE_SHARE)
            draw_simplex(conjugate->marginals + i, run_length(conjugate, i), random, point + i);
        else if (conjugate->kernels[i].use != USE_MEAN || conjugate->marginals[i].cut)
            point[i] = marginal_draw(&conjugate->marginals[i], random);
    }
    for (size_t g = 0; g < conjugate->groups.count; g++) {
        const Group *group = &conjugate->groups.items[g];
        if (conjugate->marginals[group->elements[0]].cut)
            continue;
        double scale = group->scale.element == NO_ELEMENT ? 1 : pow(point[group->scale.element], group->scale.power);
        random_normals(random, group->size, noise);
        linalg_solve_lower(TRANSPOSED, group->size, 1, group->factor, noise);
        for (size_t i = 0; i < group->size; i++)
            point[group->elements[i]] = group->means[i] + scale * noise[i];
    }
    for (size_t column = 0; column < count; column++)
        columns[column * stride] = point[conjugate->meaning->model->layout.rows.items[column]];
}
