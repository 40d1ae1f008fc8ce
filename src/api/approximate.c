/* Approximate posteriors, and whether to trust them. */
#include "fit/approximate.h"

#include <math.h>

#include "api/job.h"
#include "api/report.h"

enum { DRAWS = 1000, DRAWS_LIMIT = 100000000 };
static const double MISSED_LIMIT = 0.05;

static const struct {
    const char *key, *title;
} FAMILIES[] = {[FAMILY_MEAN_FIELD] = {"meanfield", "Mean-field normal approximation"},
                [FAMILY_FULL_RANK] = {"fullrank", "Full-rank normal approximation"},
                [FAMILY_PATHFINDER] = {"pathfinder", "Pathfinder approximation"},
                [FAMILY_LAPLACE] = {"laplace", "Normal approximation at the mode"}};

_Static_assert((int)POSTERITY_FAMILY_AUTOMATIC == (int)FAMILY_AUTOMATIC &&
                   (int)POSTERITY_MEAN_FIELD == (int)FAMILY_MEAN_FIELD &&
                   (int)POSTERITY_FULL_RANK == (int)FAMILY_FULL_RANK &&
                   (int)POSTERITY_PATHFINDER == (int)FAMILY_PATHFINDER && (int)POSTERITY_LAPLACE == (int)FAMILY_LAPLACE,
               "families pass straight through");

PosterityApproximateOptions posterity_approximate_defaults(void) {
    return (PosterityApproximateOptions){.draws = DRAWS};
}

static void record_results(Json *results, const Approximate *result) {
    json_put(results, "family", json_text(FAMILIES[result->family].key));
    json_put(results, "elbo", json_number(result->elbo.value));
    json_put(results, "elbo_error", json_number(result->elbo.error));
    json_put(results, "pareto_k", json_number(result->closeness.pareto_k));
    json_put(results, "effective_share", json_number(result->closeness.effective_share));
    Json *trace = result->fit.trace.count ? json_put(results, "elbo_trace", json_list()) : NULL;
    for (size_t k = 0; k < result->fit.trace.count; k++) {
        const ElboStep *step = &result->fit.trace.items[k];
        Json *entry = json_append(trace, json_record());
        json_put(entry, "evaluations", json_count(step->evaluations));
        json_put(entry, "draws", json_count(step->draws));
        json_put(entry, "elbo", json_number(step->elbo));
    }
}

/* The ELBO falls short of the log evidence by the KL divergence. */
static void describe_divergence(Job *job, Estimate elbo) {
    Error unknown;
    double log_evidence, log_mass;
    if (program_lacks_a_prior(&job->study.arena, job->study.program) ||
        !model_exact_log_evidence(job->study.model, &log_evidence, &unknown) ||
        !model_prior_log_mass(job->study.model, &log_mass, &unknown))
        return;
    double divergence = fmax(0, log_evidence + log_mass - elbo.value);
    json_put(job->fit->results, "log_evidence", json_number(log_evidence));
    json_put(job->fit->results, "kl_divergence", json_number(divergence));
    int decimals = decimals_for(elbo.error);
    job_say(job, "The log evidence is exactly %.*f, so the KL divergence from the posterior is %.*f.", decimals,
            log_evidence, decimals, divergence);
}

/* The start, and where each round ended. */
static void describe_trace(Job *job, const ElboFit *fit) {
    for (size_t k = 0; k < fit->trace.count; k++) {
        const ElboStep *step = &fit->trace.items[k];
        if (k == 0)
            job_say(job, "The ELBO started at %.3f", step->elbo);
        if (k + 1 == fit->trace.count || step[1].draws != step->draws)
            text_print(&job->verdict, "%s %.3f on %zu", step->draws == fit->trace.items->draws ? " and reached" : ",",
                       step->elbo, step->draws);
    }
    text_print(&job->verdict, "%s", fit->trace.count ? " fixed draws." : "");
}

static void describe_closeness(Job *job, const Closeness *closeness) {
    double k = closeness->pareto_k, limit = closeness->k_limit, percent = 100 * closeness->effective_share;
    if (k == -INFINITY)
        job_say(job, "It matches the posterior at every draw, so there is no tail for Pareto k to measure.");
    else if (k <= limit)
        job_say(job, "Pareto k is %.2f, below %.2g: its draws show no part of the posterior that it misses badly.", k,
                limit);
    else if (closeness->close)
        job_say(job,
                "Pareto k is %.2f, above %.2g, but the weights are so even (%.1f%% effective) that only the far "
                "tails can be off.",
                k, limit, percent);
    else
        job_say(job, "Pareto k is %.2f, above %.2g: the posterior reaches well beyond it, so its sds may be too small.",
                k, limit);
}

static bool judge(Job *job, const Approximate *result) {
    bool sound = result->closeness.close && result->fit.converged && result->missed < MISSED_LIMIT &&
                 result->kept > 1 - MISSED_LIMIT;
    if (!sound)
        job_say(job, "Do not rely on this approximation: use sample%s.",
                result->family == FAMILY_MEAN_FIELD ? ", or try --family fullrank" : "");
    if (!result->fit.converged)
        job_say(job, "The ELBO had not settled when the draws ran out. The posterior may be improper, heavy-tailed or "
                     "cut off by a bound that is not declared.");
    if (result->missed >= MISSED_LIMIT)
        job_say(job, "It covers one mode, but about %.0f%% of the posterior or more lies in others.",
                100 * result->missed);
    if (result->kept < 1)
        job_say(job, "The model rejected %.2g%% of the draws, which were replaced.", 100 * (1 - result->kept));
    describe_closeness(job, &result->closeness);
    return sound;
}

static void approximate(Job *job, void *context) {
    const PosterityApproximateOptions *options = context;
    job_check_count(job, "draws", options->draws, 1, DRAWS_LIMIT);
    if ((unsigned)options->family > POSTERITY_LAPLACE)
        trap_raise(&job->study.trap, "error: there is no family %d", (int)options->family);
    Approximate result = approximate_posterior(&job->study, (Family)options->family, (size_t)options->draws);

    PosterityFit *fit = job_fit(job, result.family == FAMILY_LAPLACE ? "laplace" : "variational", false);
    json_put(fit->settings, "family", json_text(FAMILIES[result.family].key));
    json_put(fit->settings, "draws", json_count((uint64_t)options->draws));
    record_results(fit->results, &result);
    int decimals = decimals_for(result.elbo.error);
    job_say(job, "%s: ELBO %.*f +/- %.*f.", FAMILIES[result.family].title, decimals, result.elbo.value, decimals,
            result.elbo.error);
    describe_divergence(job, result.elbo);
    describe_trace(job, &result.fit);
    bool sound = judge(job, &result);
    fit_conclude(fit, sound, &job->verdict);
}

PosterityFit *posterity_approximate(PosterityModel *model, const PosterityApproximateOptions *options,
                                    PosterityError *error) {
    PosterityFit *fit = NULL;
    PosterityApproximateOptions own = *options;
    job_run(model, &options->run, approximate, &own, &fit, error);
    return fit;
}
