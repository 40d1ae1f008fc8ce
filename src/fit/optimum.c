#include "fit/optimum.h"

#include "base/vector.h"
#include "model/marginal.h"

static const double STEP = 1e-4;       /* along an axis */
static const double NEGLIGIBLE = 1e-3; /* one change in a column beside another */

static bool is_smooth(const ModelColumn *column) {
    return column->block != BLOCK_GENERATED_QUANTITIES && !column->integer;
}

/* The delta method: adds the squared change of each column over each of the axes from `first` to `end`. */
static double *spread_along(Study *study, const Mode *mode, size_t first, size_t end) {
    size_t n = study->dimension, width = study->column_count;
    double *spreads = ARENA_NEW(&study->arena, double, width);
    double *points = ARENA_NEW(&study->arena, double, n *LANES_MAX);
    double *columns = ARENA_NEW(&study->arena, double, width *LANES_MAX);
    for (; first < end; first += LANES_MAX / 2) {
        size_t count = end - first < LANES_MAX / 2 ? end - first : LANES_MAX / 2;
        for (size_t k = 0; k < 2 * count; k++)
            vector_step(n, mode->point, k % 2 ? STEP : -STEP, mode->curvature.axes + (first + k / 2) * n,
                        points + k * n);
        study_columns(study, 2 * count, points, true, columns);
        for (size_t k = 0; k < 2 * count; k += 2)
            for (size_t c = 0; c < width; c++)
                spreads[c] += pow((columns[(k + 1) * width + c] - columns[k * width + c]) / (2 * STEP), 2);
    }
    for (size_t c = 0; c < width; c++)
        spreads[c] = sqrt(spreads[c]);
    return spreads;
}

/* Along the direction, a column that moved on the way out but has now stopped is at a bound. */
static void follow_to_limit(Study *study, const double *direction, Optimum *optimum) {
    enum { BACK, ON, FAR, PLACES };
    static const double lengths[PLACES] = {-1, 1, 100};
    size_t n = study->dimension, width = study->column_count;
    double *points = ARENA_NEW(&study->arena, double, n *PLACES);
    double *columns = ARENA_NEW(&study->arena, double, width *PLACES);
    for (size_t k = 0; k < PLACES; k++)
        vector_step(n, optimum->mode->point, lengths[k], direction, points + k * n);
    study_columns(study, PLACES, points, true, columns);
    for (size_t c = 0; c < width; c++) {
        double here = optimum->estimates[c], on = columns[ON * width + c], far = columns[FAR * width + c];
        double behind = fabs(columns[BACK * width + c] - here), ahead = fabs(on - here);
        if (!is_smooth(&study->columns[c]) || !(behind > 1e-9 * fabs(here)) || optimum->errors[c] > NEGLIGIBLE * behind)
            continue;
        if (ahead < NEGLIGIBLE * behind) {
            optimum->standings[c] = STANDING_AT_BOUND;
            optimum->estimates[c] = fabs(far - here) < NEGLIGIBLE * behind ? far : on;
        } else if (optimum->mode->stationary ? ahead > 0 : fabs(here) > 1e12) {
            optimum->standings[c] = STANDING_INFINITE;
            optimum->estimates[c] = copysign(INFINITY, here);
        }
    }
}

/* A search that ran far out and was still climbing had no top to find. */
static void check_unbounded(Study *study, Optimum *optimum) {
    const Mode *mode = optimum->mode;
    double *direction = ARENA_NEW(&study->arena, double, study->dimension);
    for (size_t i = 0; i < study->dimension; i++)
        if (fabs(mode->point[i]) > 10 && mode->gradient[i] * mode->point[i] > 0.01)
            direction[i] = mode->point[i];
    follow_to_limit(study, direction, optimum);
    for (size_t c = 0; c < model_parameter_column_count(study->model); c++)
        optimum->unbounded |= optimum->standings[c] != STANDING_INSIDE;
}

static Optimum optimum_describe(Study *study, const Mode *mode) {
    size_t width = study->column_count;
    Optimum optimum = {.mode = mode,
                       .estimates = ARENA_NEW(&study->arena, double, width),
                       .errors = ARENA_NEW(&study->arena, double, width),
                       .standings = ARENA_NEW(&study->arena, Standing, width)};
    study_columns(study, 1, mode->point, true, optimum.estimates);
    vector_fill(width, NAN, optimum.errors);
    if (!mode->stationary) {
        check_unbounded(study, &optimum);
        return optimum;
    }

    const double *loose = NULL;
    if (mode->curvature.axes) {
        optimum.errors = spread_along(study, mode, mode->curvature.flat, mode->curvature.count);
        loose = spread_along(study, mode, 0, mode->curvature.flat);
    }
    if (mode->escape)
        follow_to_limit(study, mode->escape, &optimum);
    for (size_t c = 0; c < width; c++) {
        bool smooth = is_smooth(&study->columns[c]);
        if (smooth && loose && optimum.standings[c] == STANDING_INSIDE &&
            loose[c] > NEGLIGIBLE * optimum.errors[c] + 1e-9 * fabs(optimum.estimates[c]))
            optimum.standings[c] = STANDING_UNIDENTIFIED;
        if (!smooth || optimum.standings[c] != STANDING_INSIDE)
            optimum.errors[c] = NAN;
    }
    return optimum;
}

static const char *declared_name(const Stmt *statement) {
    return statement->kind == STMT_DECLARE ? statement->variable->name : "";
}

static int place_of(const Stmt *block, const char *name) {
    int i = 0;
    while (i < block->count && strcmp(declared_name(block->statements[i]), name) != 0)
        i++;
    return i;
}

/* The names of the parameters whose flag is `wanted`. */
static const char *names_where(Study *study, const bool *flags, bool wanted, const char *separator) {
    const Stmt *block = study->program->blocks[BLOCK_PARAMETERS];
    const char *names = "";
    for (int i = 0; i < block->count; i++)
        if (flags[i] == wanted && *declared_name(block->statements[i]))
            names = arena_format(&study->arena, "%s%s%s", names, *names ? separator : "",
                                 declared_name(block->statements[i]));
    return names;
}

static void refuse_latent(Study *study) {
    bool *latent = ARENA_NEW(&study->arena, bool, (size_t)study->program->blocks[BLOCK_PARAMETERS]->count);
    study_require(study, model_latent(study->model, latent, study->trap.error));
    if (*names_where(study, latent, true, ""))
        trap_raise(&study->trap,
                   "error: the likelihood alone cannot estimate this model, because it has latent parameters (%s), "
                   "whose distribution is part of the model\n"
                   "hint: integrate them out with --marginal %s",
                   names_where(study, latent, true, ", "), names_where(study, latent, false, ","));
}

static const bool *read_names(Study *study, const char *names) {
    const Stmt *block = study->program->blocks[BLOCK_PARAMETERS];
    bool *named = ARENA_NEW(&study->lasting, bool, (size_t)block->count);
    for (size_t length; *(names += strspn(names, ", ")); names += length) {
        length = strcspn(names, ", ");
        const char *name = arena_text(&study->arena, names, length);
        int i = place_of(block, name);
        if (i == block->count)
            trap_raise(&study->trap, "error: %s is not a variable of the parameters block, which has %s", name,
                       names_where(study, ARENA_NEW(&study->arena, bool, (size_t)block->count), false, ", "));
        named[i] = true;
    }
    return named;
}

static Modes find_marginal(Study *study, const OptimumOptions *options, Integral *integral) {
    const bool *named = read_names(study, options->marginal);
    const size_t *starts = model_parameter_starts(study->model);
    bool *is_latent = ARENA_NEW(&study->arena, bool, study->dimension);
    size_t latent = 0;
    for (int i = 0; i < study->program->blocks[BLOCK_PARAMETERS]->count; i++)
        for (size_t k = starts[i]; k < starts[i + 1]; k++)
            latent += is_latent[k] = !named[i];
    if (latent == 0 || latent == study->dimension)
        trap_raise(&study->trap, latent ? "error: no parameter is named to be estimated"
                                        : "error: no parameter is left to integrate out\nhint: use --mle");
    study->variant = model_marginal(study->model, options->data, named, study->trap.error);
    study_require(study, study->variant);
    Batch joint = study_adopt(study, runner_create(study->variant, TARGET_MARGINAL, LANES_MAX, study->trap.error));
    const double *points = study_starts(study, &joint, options->starts, true);
    return marginal_modes(&joint, is_latent, points, options->starts, integral);
}

/* Without axes for the latent parameters, any error but the named ones' would be too small. */
static void keep_estimated_errors(Study *study, const bool *named, Optimum *optimum) {
    const Stmt *block = study->program->blocks[BLOCK_PARAMETERS];
    for (size_t c = 0; c < study->column_count; c++) {
        int i = place_of(block, study->columns[c].variable);
        if (i == block->count || !named[i])
            optimum->errors[c] = NAN;
    }
}

Optima optima_find(Study *study, const OptimumOptions *options) {
    study->stage = "optimising";
    Optima optima = {0};
    Modes modes;
    if (options->marginal) {
        modes = find_marginal(study, options, &optima.integral);
    } else {
        if (options->mle)
            refuse_latent(study);
        Batch target = study_batch(study, options->mle ? TARGET_LIKELIHOOD : TARGET_NO_JACOBIAN);
        modes = modes_find(&target, study_starts(study, &target, options->starts, true), options->starts);
    }
    if (modes.count == 0)
        trap_raise(&study->trap, "error: the density has no finite gradient at any start");
    study_prefer_most_probable(study);
    optima.items = ARENA_NEW(&study->arena, Optimum, modes.count);
    for (; optima.count < modes.count; optima.count++)
        optima.items[optima.count] = optimum_describe(study, &modes.items[optima.count]);
    if (options->marginal && optima.items->mode->curvature.count < study->dimension)
        keep_estimated_errors(study, read_names(study, options->marginal), optima.items);
    return optima;
}
