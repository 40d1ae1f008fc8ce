#include "api/metropolis.h"

#include "base/vector.h"
#include "infer/metropolis/walk.h"

static const double RATE_LOW = 0.1, RATE_HIGH = 0.7;

bool check_proposal(const PosteritySampleOptions *options, Error *error) {
    if (options->algorithm != POSTERITY_METROPOLIS || (options->proposal && options->proposal_sd != 0))
        return error_set(error, "error: only Metropolis takes a proposal, by its sd or by its name but not both");
    return options->proposal || (options->proposal_sd > 0 && isfinite(options->proposal_sd)) ||
           error_set(error, "error: the proposal's sd must be positive, not %g", options->proposal_sd);
}

bool check_walk(const PosterityModel *model, Error *error) {
    size_t dimension = posterity_model_dimension(model);
    return dimension <= WALK_DIMENSION_LIMIT ||
           error_set(error,
                     "error: the tuned random walk takes at most %d parameters, and this model has %zu\n"
                     "hint: use NUTS, the default algorithm",
                     WALK_DIMENSION_LIMIT, dimension);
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
