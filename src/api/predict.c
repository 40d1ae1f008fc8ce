/* Predictions: from the prior, from a fit's draws, or from its one estimate. */
#include "fit/predict.h"

#include <math.h>
#include <string.h>

#include "api/job.h"
#include "io/stan_json.h"
#include "model/data/bind.h"

enum { DRAWS = 4000, DRAWS_LIMIT = 1000000000 };

static void check_source(Study *study, const PosterityFit *fit) {
    if (strcmp(fit->method, "predict") == 0)
        trap_raise(&study->trap, "error: this is a prediction, not a fit of the parameters");
    size_t count = model_parameter_column_count(study->model), c = 0;
    const Draws *draws = fit->draws;
    while (c < count && c < draws->column_count && strcmp(draws->columns[c].name, study->columns[c].name) == 0)
        c++;
    if (fit->model && !draws_have_parameters(draws, fit->model->compiled))
        trap_raise(&study->trap, PARAMETERS_NOT_KEPT);
    bool fit_has_more = c < draws->column_count && draws->columns[c].block == BLOCK_PARAMETERS;
    if (c < count || fit_has_more)
        trap_raise(&study->trap,
                   "error: the program's parameters are not the fit's: the program has %s where the fit has %s",
                   c < count ? study->columns[c].label : "no more", fit_has_more ? draws->columns[c].label : "no more");
}

static void record_data(Json *settings, const Dataset *fresh) {
    Text text = {0};
    JsonFault fault;
    stan_json_write(&text, fresh);
    json_put(settings, "data", text.failed ? NULL : json_parse(text.bytes, text.length, &fault));
    text_free(&text);
}

/* Returns whether the prediction can be relied on. */
static bool judge(Job *job, const PosterityFit *source) {
    const Draws *draws = job->fit->draws;
    size_t c = 0;
    while (c < draws->column_count && !isnan(draws->summaries[c].mean))
        c++;
    if (c < draws->column_count)
        job_say(job, "Some draws of %s are NaN or infinite: a distribution's arguments may be out of range.",
                draws->columns[c].label);
    if (source && !posterity_fit_converged(source))
        job_say(job, "Do not rely on them: the fit of the parameters had problems.\n%s",
                json_as_text(json_get(source->results, "verdict")) ? json_as_text(json_get(source->results, "verdict"))
                                                                   : "");
    return c == draws->column_count && (!source || posterity_fit_converged(source));
}

typedef struct {
    PosterityPredictOptions options;
    Dataset fresh;
} Request;

static void predict(Job *job, void *context) {
    Request *request = context;
    const PosterityPredictOptions *options = &request->options;
    const PosterityFit *source = options->fit;
    Study *study = &job->study;
    bool point = source && fit_is_point(source), plain = model_parameter_column_count(study->model) == 0;
    if (source)
        check_source(study, source);
    if (source && !point && options->draws != 0)
        trap_raise(&study->trap,
                   "error: a prediction has one draw for each of its fit's, so it takes no number of draws");
    job_check_count(job, "draws", options->draws, 0, DRAWS_LIMIT);
    PredictOptions inner = {.source = source ? source->draws : NULL,
                            .draws = source && !point ? 1
                                     : options->draws ? (size_t)options->draws
                                                      : DRAWS,
                            .fresh = options->data ? &request->fresh : NULL};
    size_t observed = predict_run(study, &inner);

    PosterityFit *fit = job_fit(job, "predict", source && source->markov);
    const char *kind = plain ? "monte_carlo" : point ? "plug_in" : source ? "posterior" : "prior";
    json_put(fit->results, "prediction", json_text(kind));
    json_put(fit->settings, "draws", json_count(fit->draws->kept.rows));
    if (inner.fresh)
        record_data(fit->settings, inner.fresh);
    if (plain)
        job_say(job, "The program has no parameters, so this is plain Monte Carlo: each mean is an expectation, with "
                     "the error mcse.");
    else if (point)
        job_say(
            job,
            "These are plug-in predictions. They take the estimate as true, so they are narrower than a posterior's.");
    else
        job_say(job, "These are draws from the %s%s%s.", kind, observed ? " predictive distribution" : "",
                inner.fresh ? ", for the new data" : "");
    fit_conclude(fit, judge(job, source), &job->verdict);
}

PosterityFit *posterity_predict(PosterityModel *model, const PosterityPredictOptions *options, PosterityError *error) {
    PosterityFit *fit = NULL;
    Request request = {.options = *options};
    const Dataset *given = options->data ? &options->data->dataset : NULL;
    if (data_bind(&request.fresh, model->program->tree, given, &model->dataset, inner_error(error)))
        job_run(model, &options->run, predict, &request, &fit, error);
    dataset_free(&request.fresh);
    return fit;
}

PosterityModel *posterity_model_with_program(const PosterityModel *model, PosterityProgram *program,
                                             PosterityError *error) {
    const ModelOptions *own = &model->options;
    PosterityModelOptions options = {.seed = own->seed,
                                     .instruction_set = own->instruction_set,
                                     .print = own->print,
                                     .print_context = own->print_context};
    return posterity_model_create(program, model->data, &options, error);
}
