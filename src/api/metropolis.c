#include "api/metropolis.h"

#include "api/job.h"
#include "base/vector.h"
#include "fit/metropolis.h"
#include "fit/predict.h"

enum { ITERATIONS_LIMIT = 1000000000 };
static const double RATE_LOW = 0.1, RATE_HIGH = 0.7;

static void run_chains(Job *job, void *context) {
    const PosteritySampleOptions *options = context;
    job_check_count(job, "chains", options->chains, 1, SAMPLE_CHAINS_LIMIT);
    if (options->draws != POSTERITY_AUTOMATIC)
        job_check_count(job, "draws", options->draws, 1, ITERATIONS_LIMIT);
    if (options->warmup != POSTERITY_AUTOMATIC)
        job_check_count(job, "warm-up iterations", options->warmup, 0, ITERATIONS_LIMIT);
    if (options->algorithm != POSTERITY_METROPOLIS || (options->proposal && options->proposal_sd != 0))
        trap_raise(&job->study.trap, "error: only Metropolis takes a proposal, by its sd or by its name but not both");
    if (!options->proposal && !(options->proposal_sd > 0 && isfinite(options->proposal_sd)))
        trap_raise(&job->study.trap, "error: the proposal's sd must be positive, not %g", options->proposal_sd);
    metropolis_run(&job->study, &(MetropolisOptions){options->proposal_sd, options->proposal, (size_t)options->chains,
                                                     options->draws, options->warmup, options->keep_warmup});
    predict_missing(&job->study, &job->model->dataset);
    job_fit(job, "sample", true);
}

PosterityFit *sample_with_proposal(PosterityModel *model, const PosteritySampleOptions *options,
                                   PosterityError *error) {
    PosterityFit *fit = NULL;
    PosteritySampleOptions own = *options;
    job_run(model, &options->run, run_chains, &own, &fit, error);
    return fit;
}

void report_acceptance(PosterityFit *fit, const PosteritySampleOptions *options) {
    if (posterity_model_dimension(fit->model) == 0)
        return;
    double rate = vector_mean(fit->draws->chains * fit->draws->kept.rows, fit_method_column(fit, "accept_stat__"));
    json_put(fit->results, "acceptance_rate", json_number(rate));

    bool converged = posterity_fit_converged(fit);
    Text verdict = {0};
    text_print(&verdict, "%s\nThe acceptance rate was %.3f.", json_as_text(json_get(fit->results, "verdict")), rate);
    if (options->proposal_sd > 0 && (rate < RATE_LOW || rate > RATE_HIGH))
        text_print(&verdict, " Between 0.2 and 0.5 mixes best: try a %s --proposal-sd.",
                   rate < RATE_LOW ? "smaller" : "larger");
    else if (!converged)
        text_print(&verdict, " NUTS, the default algorithm, usually mixes much faster.");
    fit_conclude(fit, converged, &verdict);
}
