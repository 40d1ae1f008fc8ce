#include "api/cmdstan.h"

#include <inttypes.h>
#include <math.h>
#include <time.h>

#include "api/folder.h"
#include "io/stan_csv.h"

/* The version of Stan whose language and formats these are. */
#define STAN_MAJOR "2"
#define STAN_MINOR "39"

/* Readers take a table without NUTS's columns only under the name "fixed_param". */
static bool is_hamiltonian(const PosterityFit *fit) {
    return fit_method_column(fit, "treedepth__") != NULL;
}

static uint64_t setting(const PosterityFit *fit, const char *name) {
    return json_as_count(json_get(fit->settings, name));
}

/* Settings that have no counterpart here keep CmdStan's defaults, because brms reads every one. */
static void print_method(Text *text, const PosterityFit *fit) {
    const Draws *draws = fit->draws;
    text_print(text,
               "# method = sample\n#   sample\n#     num_samples = %zu\n#     num_warmup = %zu\n"
               "#     save_warmup = %d\n#     thin = %zu\n#     adapt\n#       engaged = %d\n#       gamma = 0.05\n"
               "#       delta = ",
               draws->kept.rows * draws->thin, draws->warmup_iterations, draws->warmup.rows > 0, draws->thin,
               draws->warmup_iterations > 0);
    text_number(text, draws->target_acceptance);
    text_print(text, "\n#       kappa = 0.75\n#       t0 = 10\n#       init_buffer = 75\n#       term_buffer = 50\n"
                     "#       window = 25\n#       save_metric = 0\n");
    if (is_hamiltonian(fit))
        text_print(text,
                   "#     algorithm = hmc\n#       hmc\n#         engine = nuts\n#           nuts\n"
                   "#             max_depth = %" PRIu64 "\n#         metric = diag_e\n#         metric_file = \n"
                   "#         stepsize = 1\n#         stepsize_jitter = 0\n",
                   setting(fit, "max_depth"));
    else
        text_print(text, "#     algorithm = fixed_param\n");
    text_print(text, "#     num_chains = 1\n");
}

void cmdstan_head(Text *text, const PosterityFit *fit, size_t chain) {
    char date[32];
    struct tm parts;
    strftime(date, sizeof date, "%Y-%m-%d %H:%M:%S UTC", gmtime_r(&fit->time, &parts));
    text_print(text,
               "# stan_version_major = " STAN_MAJOR "\n# stan_version_minor = " STAN_MINOR "\n"
               "# stan_version_patch = 0\n# model = %s_model\n# start_datetime = %s\n",
               fit->model->program->name, date);
    print_method(text, fit);
    text_print(text,
               "# id = %zu\n# data\n#   file = %s\n# init = 2\n# random\n#   seed = %" PRIu64 "\n"
               "# output\n#   file = " FIT_CHAIN "\n#   diagnostic_file = \n#   refresh = 0\n#   sig_figs = 17\n"
               "#   profile_file = \n#   save_cmdstan_config = 1\n# num_threads = 1\n"
               "# stanc_version = posterity %s\n# stancflags = \n",
               chain, fit->model->data ? FIT_DATA : "", setting(fit, "seed"), chain, posterity_version());
}

void cmdstan_adaptation(Text *text, const PosterityFit *fit) {
    const Draws *draws = fit->draws;
    if (is_hamiltonian(fit) || draws->warmup.rows > 0)
        text_print(text, STAN_CSV_ADAPTED "\n");
    if (!is_hamiltonian(fit))
        return;
    text_print(text, "# Step size = ");
    text_number(text, draws->step_size);
    text_print(text, "\n# Diagonal elements of inverse mass matrix:\n# ");
    for (size_t i = 0; i < draws->dimension; i++) {
        text_add(text, ", ", i ? 2 : 0);
        text_number(text, draws->inverse_metric ? draws->inverse_metric[i] : 1);
    }
    text_print(text, "\n");
}

/* Readers misread an exponent, and %f follows the locale. */
static void print_seconds(Text *text, const char *opening, double seconds, const char *phase) {
    long long microseconds = llround(1e6 * seconds);
    text_print(text, "# %15s%lld.%06lld seconds (%s)\n", opening, microseconds / 1000000, microseconds % 1000000,
               phase);
}

void cmdstan_timing(Text *text, const PosterityFit *fit) {
    text_print(text, "# \n");
    print_seconds(text, "Elapsed Time: ", fit->draws->warmup_seconds, "Warm-up");
    print_seconds(text, "", fit->draws->sampling_seconds, "Sampling");
    print_seconds(text, "", fit->draws->warmup_seconds + fit->draws->sampling_seconds, "Total");
    text_print(text, "# \n");
}

void cmdstan_config(Text *text, const PosterityFit *fit) {
    const Draws *draws = fit->draws;
    text_print(
        text,
        "{\"stan_major_version\": \"" STAN_MAJOR "\", \"stan_minor_version\": \"" STAN_MINOR "\", "
        "\"stan_patch_version\": \"0\",\n \"model_name\": \"%s_model\", \"id\": 1, "
        "\"random\": {\"seed\": %" PRIu64 "},\n \"method\": {\"value\": \"sample\", \"sample\": {\n"
        "  \"num_samples\": %zu, \"num_warmup\": %zu, \"save_warmup\": %s, \"thin\": %zu, \"num_chains\": %zu,\n",
        fit->model->program->name, setting(fit, "seed"), draws->kept.rows * draws->thin, draws->warmup_iterations,
        draws->warmup.rows > 0 ? "true" : "false", draws->thin, draws->chains);
    if (is_hamiltonian(fit))
        text_print(text,
                   "  \"algorithm\": {\"value\": \"hmc\", \"hmc\": {\"metric\": {\"value\": \"diag_e\"},\n"
                   "   \"engine\": {\"value\": \"nuts\", \"nuts\": {\"max_depth\": %" PRIu64 "}}}}}},\n",
                   setting(fit, "max_depth"));
    else
        text_print(text, "  \"algorithm\": {\"value\": \"fixed_param\"}}},\n");
    text_print(text, " \"output\": {\"sig_figs\": 17, \"file\": \"");
    for (size_t chain = 1; chain <= draws->chains; chain++)
        text_print(text, "%s" FIT_CHAIN, chain > 1 ? "," : "", chain);
    text_print(text, "\"}}\n");
}
