/* Point estimates, and what to say of the top that they stand on. */
#include <math.h>

#include "api/job.h"
#include "fit/optimum.h"

enum { STARTS = 8, STARTS_LIMIT = 4096, NAMES_SHOWN = 4 };

PosterityOptimizeOptions posterity_optimize_defaults(void) {
    return (PosterityOptimizeOptions){.starts = STARTS};
}

/* Names the parameters that stand so, with their estimates if `sign` is not NULL. NULL when there are none. */
static const char *list_parameters(Study *study, const Optimum *optimum, Standing standing, const char *sign) {
    const char *list = NULL;
    size_t count = 0;
    for (size_t c = 0; c < model_parameter_column_count(study->model); c++) {
        if (optimum->standings[c] != standing || count++ >= NAMES_SHOWN)
            continue;
        list = arena_format(&study->arena, "%s%s%s", list ? list : "", list ? ", " : "", study->columns[c].label);
        if (sign)
            list = arena_format(&study->arena, "%s %s %g", list, sign, optimum->estimates[c]);
    }
    return count > NAMES_SHOWN ? arena_format(&study->arena, "%s and %zu more", list, count - NAMES_SHOWN) : list;
}

static const char *unbounded_where(Study *study, const Optimum *optimum) {
    const char *bound = list_parameters(study, optimum, STANDING_AT_BOUND, "goes to");
    return bound ? bound : list_parameters(study, optimum, STANDING_INFINITE, "goes to");
}

static void refuse_if_no_estimate(Study *study, const Optimum *best, bool mle, const char *what) {
    const char *loose = list_parameters(study, best, STANDING_UNIDENTIFIED, NULL);
    if (mle && loose)
        trap_raise(&study->trap,
                   "error: the likelihood alone does not identify %s\n"
                   "hint: latent parameters, such as group effects, are held in place only by their priors; integrate "
                   "them out with --marginal NAMES, naming the parameters to estimate",
                   loose);
    if (best->unbounded)
        trap_raise(&study->trap,
                   "error: there is no maximum: the %s is unbounded, and grows without limit as %s\n"
                   "hint: if that is the scale of group effects, integrate them out with --marginal NAMES, naming the "
                   "parameters to estimate; otherwise use sample",
                   what, unbounded_where(study, best));
}

/* Returns whether the estimate can be relied on. */
static bool describe_best(Job *job, const Optimum *best, const char *what) {
    Study *study = &job->study;
    const char *bound = list_parameters(study, best, STANDING_AT_BOUND, "=");
    const char *infinite = list_parameters(study, best, STANDING_INFINITE, "goes to");
    const char *loose = list_parameters(study, best, STANDING_UNIDENTIFIED, NULL);
    bool sound = best->mode->stationary && !infinite && !loose;
    if (sound)
        job_say(job, "Found the maximum of the %s; its log is %.8g.", what, best->mode->value);
    else
        job_say(job, "Do not rely on this estimate.");
    if (!best->mode->stationary)
        job_say(job,
                "The search stopped where the %s is not level, so there are no standard errors. Its top may be a kink "
                "(abs, double_exponential) or the edge of a region that the model rejects; declare every bound that "
                "the model needs.",
                what);
    if (infinite)
        job_say(job,
                "There is no finite maximum: the %s keeps rising as %s. A predictor may separate the outcomes "
                "perfectly; a proper prior gives a finite estimate.",
                what, infinite);
    if (loose)
        job_say(job, "Other values of %s do just as well: the model does not identify them.", loose);
    if (bound)
        job_say(job, "The maximum is on the boundary, at %s. There is no standard error there%s.", bound,
                study->dimension > 1 ? ", and the others take it as known" : "");
    if (best->mode->stationary && !best->mode->curvature.axes)
        job_say(job, "There are no standard errors for more than %d parameters.", CURVATURE_DIMENSION_LIMIT);
    return sound;
}

static Json *by_label(const Study *study, size_t count, const double *values) {
    Json *record = json_record();
    for (size_t c = 0; c < count; c++)
        json_put(record, study->columns[c].label, json_number(values[c]));
    return record;
}

static void describe_modes(Job *job, const Optimum *optima, size_t count) {
    Study *study = &job->study;
    Json *list = json_put(job->fit->results, "modes", json_list());
    size_t tops = 0, starts = 0, parameters = model_parameter_column_count(study->model);
    for (size_t k = 0; k < count; k++) {
        const Mode *mode = optima[k].mode;
        starts += mode->starts;
        if (!mode->stationary)
            continue;
        tops++;
        Json *entry = json_append(list, json_record());
        json_put(entry, "log_density", json_number(mode->value));
        json_put(entry, "starts", json_count(mode->starts));
        json_put(entry, "estimate", by_label(study, parameters, optima[k].estimates));
    }
    if (count == 1 && tops == 1 && starts > 1)
        job_say(job, "All %zu starts agree.", starts);
    if (tops > 1) {
        double gap = optima[0].mode->value - optima[1].mode->value;
        job_say(job, "The %zu starts found %zu different modes. This is the highest, found by %zu; the next is ",
                starts, tops, optima[0].mode->starts);
        if (gap < 1e-6)
            text_print(&job->verdict, "just as high, as when the labels of a mixture swap.");
        else
            text_print(&job->verdict, "%.3g lower in log density. More --starts may find a higher one.", gap);
    }
    const Optimum *stray = tops > 0 && tops < count ? &optima[tops] : NULL;
    json_put(job->fit->results, "unbounded", json_flag(stray && stray->unbounded));
    if (stray && stray->unbounded)
        job_say(job, "It is only a local maximum: elsewhere the density is unbounded, growing without limit as %s.",
                unbounded_where(study, stray));
    else if (stray && stray->mode->value > optima[0].mode->value)
        job_say(job, "It is only a local maximum: other starts rose higher, to %.8g, without coming to a top.",
                stray->mode->value);
}

static void describe_integral(Job *job, Integral integral) {
    static const struct {
        const char *key, *how;
    } ways[] = {[INTEGRAL_NORMAL] = {"exact", "exactly, being normal"},
                [INTEGRAL_QUADRATURE] = {"quadrature", "exactly but for rounding, by quadrature one at a time"},
                [INTEGRAL_LAPLACE] = {"laplace", "by Laplace's method, which is approximate"}};
    json_put(job->fit->results, "integration", json_text(ways[integral].key));
    job_say(job, "The other parameters were integrated out %s. They are shown at their mode, given the estimates.",
            ways[integral].how);
}

static void record(Job *job, const Optimum *best) {
    Study *study = &job->study;
    static const char *const columns[] = {"lp__"};
    Draws *draws = study_draws(study, columns, 1, 1);
    study_record(study, &draws->kept, 1, best->mode->point);
    draws->kept.values[0] = best->mode->value;
    /* Generated quantities come from the seed. */
    for (size_t c = 0; c < study->column_count; c++)
        if (study->columns[c].block == BLOCK_GENERATED_QUANTITIES)
            best->estimates[c] = draws_column(draws, &draws->kept, 1 + c)[0];

    Json *results = job_fit(job, "optimize", false)->results;
    json_put(results, "estimate", by_label(study, study->column_count, best->estimates));
    json_put(results, "standard_error", by_label(study, study->column_count, best->errors));
    json_put(results, "log_density", json_number(best->mode->value));
    json_put(results, "iterations", json_count(best->mode->iterations));
    Json *boundary = json_put(results, "boundary", json_list());
    for (size_t c = 0; c < model_parameter_column_count(study->model); c++)
        if (best->standings[c] == STANDING_AT_BOUND)
            json_append(boundary, json_text(study->columns[c].label));
}

static void optimize(Job *job, void *context) {
    const PosterityOptimizeOptions *options = context;
    Study *study = &job->study;
    job_check_count(job, "starts", options->starts, 1, STARTS_LIMIT);
    size_t starts = (size_t)options->starts > job->run.init_count ? (size_t)options->starts : job->run.init_count;
    Optima optima =
        optima_find(study, &(OptimumOptions){starts, options->mle, options->marginal, &job->model->dataset});
    const char *what = options->marginal ? "evidence" : options->mle ? "likelihood" : "posterior density";
    refuse_if_no_estimate(study, optima.items, options->mle && !options->marginal, what);
    record(job, optima.items);
    bool sound = describe_best(job, optima.items, what);
    describe_modes(job, optima.items, optima.count);
    if (options->marginal)
        describe_integral(job, optima.integral);
    json_put(job->fit->settings, "marginal", json_text(options->marginal));
    json_put(job->fit->settings, "starts", json_count(starts));
    json_put(job->fit->settings, "mle", json_flag(options->mle));
    fit_conclude(job->fit, sound, &job->verdict);
}

PosterityFit *posterity_optimize(PosterityModel *model, const PosterityOptimizeOptions *options,
                                 PosterityError *error) {
    PosterityFit *fit = NULL;
    PosterityOptimizeOptions own = *options;
    job_run(model, &options->run, optimize, &own, &fit, error);
    return fit;
}

PosterityEstimate posterity_fit_estimate(const PosterityFit *fit, size_t index) {
    const char *label = posterity_fit_column(fit, index).label;
    return (PosterityEstimate){json_as_number(json_get(json_get(fit->results, "estimate"), label)),
                               json_as_number(json_get(json_get(fit->results, "standard_error"), label))};
}
