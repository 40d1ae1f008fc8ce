/* Whether Markov chains can be trusted, and if not what to do. */
#include <math.h>

#include "api/fit.h"

static const double RHAT_APART = 1.1, BFMI_NEEDED = 0.3;
enum { NAMES_SHOWN = 3 };

static double least_ess(const Summary *summary) {
    return fmin(summary->ess_bulk, summary->ess_tail);
}

unsigned column_trouble(const PosterityFit *fit, size_t column) {
    const Summary *summary = &fit->draws->summaries[column];
    unsigned not_finite = isfinite(summary->mean) ? 0 : TROUBLE_NOT_FINITE;
    if (!fit->markov || draws_column_is_fixed(fit->draws, column))
        return not_finite;
    if (summary->sd == 0)
        return TROUBLE_STUCK;
    return (summary->rhat > RHAT_GOAL ? TROUBLE_RHAT : 0) | (least_ess(summary) < ESS_GOAL ? TROUBLE_ESS : 0) |
           not_finite;
}

WorstColumns worst_columns(const PosterityFit *fit) {
    size_t count = fit->draws->column_count;
    WorstColumns worst = {count, count};
    double rhat = 0, ess = INFINITY;
    for (size_t c = 0; fit->markov && c < count; c++) {
        if (draws_column_is_fixed(fit->draws, c))
            continue;
        if (fit->draws->summaries[c].rhat > rhat)
            rhat = fit->draws->summaries[worst.rhat = c].rhat;
        if (least_ess(&fit->draws->summaries[c]) < ess)
            ess = least_ess(&fit->draws->summaries[worst.ess = c]);
    }
    return worst;
}

/* If any columns have the trouble, starts a finding that names the first few. */
static bool name_columns(Text *text, const PosterityFit *fit, unsigned trouble, const char *opening) {
    size_t count = 0;
    for (size_t c = 0; c < fit->draws->column_count; c++)
        if (column_trouble(fit, c) & trouble && count++ < NAMES_SHOWN)
            text_print(text, "%s%s", count == 1 ? opening : ", ", fit->draws->columns[c].label);
    if (count > NAMES_SHOWN)
        text_print(text, " and %zu more", count - NAMES_SHOWN);
    return count > 0;
}

static size_t count_at_least(const PosterityFit *fit, const char *column, double bound) {
    const double *values = fit_method_column(fit, column);
    size_t count = 0;
    for (size_t i = 0; values && i < fit->draws->chains * fit->draws->kept.rows; i++)
        count += values[i] >= bound;
    return count;
}

/* The estimated Bayesian fraction of missing information, within chains and pooled over them. */
static double energy_fraction(const PosterityFit *fit) {
    const double *energy = fit_method_column(fit, "energy__");
    size_t rows = fit->draws->kept.rows;
    double steps = 0, spread = 0;
    for (size_t chain = 0; energy && chain < fit->draws->chains; chain++, energy += rows) {
        double mean = energy[0];
        for (size_t i = 1; i < rows; i++) {
            double before = energy[i] - mean;
            mean += before / (double)(i + 1);
            spread += before * (energy[i] - mean);
            steps += (energy[i] - energy[i - 1]) * (energy[i] - energy[i - 1]);
        }
    }
    return spread > 0 ? steps / spread : NAN;
}

static void add_mixing_findings(Text *text, const PosterityFit *fit, WorstColumns worst) {
    const Draws *draws = fit->draws;
    if (name_columns(text, fit, TROUBLE_STUCK, "\nThe sampler never moved "))
        text_print(text, ". Look for a parameter that the model pins to one value, or for a badly scaled one.");
    double rhat = worst.rhat < draws->column_count ? fit->draws->summaries[worst.rhat].rhat : NAN;
    double ess = worst.ess < draws->column_count ? least_ess(&fit->draws->summaries[worst.ess]) : NAN;
    bool disagree = name_columns(text, fit, TROUBLE_RHAT, "\nThe chains disagree about ");
    if (disagree)
        text_print(text, ": R-hat reaches %.3f for %s, and should be at most %.2f.", rhat,
                   draws->columns[worst.rhat].label, RHAT_GOAL);
    bool few = name_columns(text, fit, TROUBLE_ESS, "\nThere are too few effective draws of ");
    if (few)
        text_print(text, ": ESS falls to %.0f for %s, and should be at least %.0f.", floor(ess),
                   draws->columns[worst.ess].label, ESS_GOAL);
    if (rhat > RHAT_APART && (double)draws->kept.rows >= ESS_GOAL) {
        text_print(text, "\nMore draws are unlikely to be enough. The posterior may have several modes, or parameters "
                         "that the data cannot tell apart: order the components of a mixture, and give every "
                         "parameter a proper prior.");
    } else if ((disagree || few) && !draws->unfinished) {
        double factor = fmax(2, fmax(1.5 * ESS_GOAL / ess, (rhat - 1) / (RHAT_GOAL - 1)));
        text_print(text, "\nRun longer: try --draws %.0f.",
                   100 * ceil(factor * (double)(draws->kept.rows * draws->thin) / 100));
    }
}

/* These do not make the draws wrong. */
static void add_remarks(Text *text, const PosterityFit *fit, size_t deep, uint64_t max_depth, double bfmi) {
    size_t total = fit->draws->chains * fit->draws->kept.rows;
    if (name_columns(text, fit, TROUBLE_NOT_FINITE, "\nSome draws are NaN or infinite in "))
        text_print(text, ". Check that each is assigned, and cannot overflow.");
    if (deep > total / 100)
        text_print(text,
                   "\n%zu of %zu trajectories were cut short at depth %d, which makes sampling slow. Put the "
                   "parameters on similar scales, or raise --max-depth.",
                   deep, total, (int)max_depth);
    if (bfmi < BFMI_NEEDED)
        text_print(text,
                   "\nThe sampler changes energy slowly (E-BFMI %.2f, below %.1f), so it may miss heavy tails. A "
                   "non-centred form or tighter priors on scales usually help.",
                   bfmi, BFMI_NEEDED);
}

void judge_chains(PosterityFit *fit) {
    const Draws *draws = fit->draws;
    WorstColumns worst = worst_columns(fit);
    uint64_t max_depth = json_as_count(json_get(fit->settings, "max_depth"));
    size_t divergences = draws->thin > 1 ? draws->divergences : count_at_least(fit, "divergent__", 1);
    size_t deep = max_depth ? count_at_least(fit, "treedepth__", (double)max_depth) : 0;
    double bfmi = energy_fraction(fit);

    Text faults = {0}, verdict = {0};
    if (draws->unfinished)
        text_print(&faults, "\nThe run is unfinished: it was stopped at %zu draw%s for each chain.", draws->kept.rows,
                   draws->kept.rows == 1 ? "" : "s");
    if (divergences)
        text_print(&faults,
                   "\n%zu of %zu transitions diverged, so part of the posterior may be missing from the draws. Write "
                   "hierarchical effects in non-centred form, declare every bound that the model needs, or take "
                   "smaller steps with --target-acceptance %s.",
                   divergences, draws->chains * draws->kept.rows * draws->thin,
                   draws->target_acceptance < 0.99 ? "0.99" : "0.999");
    if (draws->kept.rows < DRAWS_FOR_DIAGNOSTICS)
        text_print(&faults, "\nThe chains are too short to check. Run longer: try --draws %zu.", 500 * draws->thin);
    else
        add_mixing_findings(&faults, fit, worst);

    bool converged = faults.length == 0 && !faults.failed;
    if (!converged)
        text_print(&verdict, "Do not rely on these draws yet.%s", faults.failed ? "" : faults.bytes);
    else if (worst.rhat < draws->column_count && worst.ess < draws->column_count)
        text_print(&verdict, "The chains converged: R-hat is at most %.3f and ESS at least %.0f%s.",
                   fit->draws->summaries[worst.rhat].rhat, floor(least_ess(&fit->draws->summaries[worst.ess])),
                   fit_method_column(fit, "divergent__") ? ", with no divergences" : "");
    else
        text_print(&verdict, "Nothing in this model varies from draw to draw.");
    text_free(&faults);
    add_remarks(&verdict, fit, deep, max_depth, bfmi);
    fit_conclude(fit, converged, &verdict);
    if (fit_method_column(fit, "divergent__")) {
        json_put(fit->results, "divergences", json_count(divergences));
        json_put(fit->results, "max_depth_reached", json_count(deep));
        json_put(fit->results, "bfmi", json_number(bfmi));
    }
}
