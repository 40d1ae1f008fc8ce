/* The commands evidence and compare, which print figures and write no fit. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "cli.h"

enum { THREADS_MAX = 256, DRAWS_LEAST = 320, DRAWS_MAX = 1000000000, FITS_MAX = 1000 };

typedef struct {
    Option threads;
    int json;
    struct poptOption table[3];
    ProgressBar bar;
} Reporting;

static struct poptOption *reporting_options(Reporting *reporting) {
    const struct poptOption table[] = {
        VALUE_OPTION("threads", &reporting->threads, "N", "at most this many (default: one for each processor)"),
        FLAG_OPTION("json", &reporting->json, "print one JSON object instead of the text"), POPT_TABLEEND};
    return SET_TABLE(reporting->table, table);
}

static PosterityRun start_run(Reporting *reporting, Inputs *inputs, Invocation *call) {
    inputs_read_options(inputs, call);
    reporting->bar = progress_start();
    return (PosterityRun){.seed = inputs->model.seed,
                          .threads = (int)option_whole(call, "threads", reporting->threads, 1, THREADS_MAX, 0),
                          .progress = progress_update,
                          .progress_context = &reporting->bar};
}

/* Frees the report, which is NULL after an error. */
static int show_report(Reporting *reporting, PosterityReport *report, PosterityError *error) {
    progress_end(&reporting->bar);
    char *text = !report ? NULL : (reporting->json ? posterity_report_json : posterity_report_text)(report, error);
    posterity_report_free(report);
    if (!text)
        return show_error(error);
    fputs(text, stdout);
    posterity_text_free(text);
    return EXIT_OK;
}

static int run_evidence(Invocation *call) {
    Inputs inputs = {0};
    Reporting reporting = {0};
    Option method = NULL, draws = NULL;
    struct poptOption estimate[] = {
        VALUE_OPTION("method", &method, "NAME",
                     "exact, bridge, smc, prior or laplace (default: exact where possible, otherwise bridge)"),
        VALUE_OPTION("draws", &draws, "N", "draws or particles in all; four times as many halve the error"),
        OPTION_GROUP(reporting_options(&reporting), NULL), POPT_TABLEEND};
    struct poptOption table[] = {OPTION_GROUP(inputs_options(&inputs), "Model:"), OPTION_GROUP(estimate, "Estimate:"),
                                 POPT_TABLEEND};
    if (!parse_options(call, table))
        return call->status;

    static const char *const names[] = {"exact", "bridge", "smc", "prior", "laplace", NULL};
    PosterityEvidenceOptions options = {.run = start_run(&reporting, &inputs, call)};
    options.method = POSTERITY_EVIDENCE_EXACT + option_choice(call, "method", method, names);
    options.draws = option_whole(call, "draws", draws, DRAWS_LEAST, DRAWS_MAX, 0);
    struct stat file;
    bool is_fit = stat(call->operands[0], &file) == 0 && S_ISDIR(file.st_mode);
    if (is_fit && inputs_have_data(&inputs))
        usage_error(call, "a fit has its own data, so it takes no --data");
    if (call->status != EXIT_OK)
        return call->status;

    PosterityError error;
    if (is_fit) {
        PosterityFit *fit = posterity_fit_load(call->operands[0], options.run.threads, &error);
        options.fit = fit;
        bool ready = fit && settle_lines(&inputs, posterity_fit_model(fit), &error);
        int status = show_report(&reporting,
                                 ready ? posterity_evidence(posterity_fit_model(fit), &options, &error) : NULL, &error);
        posterity_fit_free(fit);
        return status;
    }
    PosterityProgram *program = open_program(call->operands[0]);
    PosterityModel *model = program ? open_model(&inputs, program) : NULL;
    int status = model ? show_report(&reporting, posterity_evidence(model, &options, &error), &error) : EXIT_FAILED;
    posterity_model_free(model);
    posterity_program_free(program);
    return status;
}

static int run_compare(Invocation *call) {
    Inputs inputs = {0};
    Reporting reporting = {0};
    struct poptOption table[] = {VALUE_OPTION("seed", &inputs.seed, "N", "for all random numbers (default: a new one)"),
                                 OPTION_GROUP(reporting_options(&reporting), NULL), POPT_TABLEEND};
    if (!parse_options(call, table))
        return call->status;
    PosterityRun run = start_run(&reporting, &inputs, call);
    if (call->status != EXIT_OK)
        return call->status;

    PosterityError error;
    PosterityFit *fits[FITS_MAX];
    size_t count = (size_t)call->operand_count, loaded = 0;
    while (loaded < count && (fits[loaded] = posterity_fit_load(call->operands[loaded], run.threads, &error)))
        loaded++;
    PosterityReport *report =
        loaded == count ? posterity_compare(count, (const PosterityFit *const *)fits, call->operands, &run, &error)
                        : NULL;
    while (loaded > 0)
        posterity_fit_free(fits[--loaded]);
    return show_report(&reporting, report, &error);
}

const Command EVIDENCE_COMMAND = {
    .name = "evidence",
    .operands = "MODEL|FIT",
    .operands_least = 1,
    .operands_most = 1,
    .summary = "Find the log probability of the data under a model, with its error",
    .example = "posterity evidence examples/coin.stan --data examples/coin.json --method bridge",
    .run = run_evidence,
};

const Command COMPARE_COMMAND = {
    .name = "compare",
    .operands = "FIT...",
    .operands_least = 1,
    .operands_most = FITS_MAX,
    .summary = "Compare fitted models by Bayes factors and by leave-one-out cross-validation",
    .example = "posterity sample examples/growth-line.stan --data examples/growth.json --output steady-fit\n  "
               "posterity sample examples/growth-curve.stan --data examples/growth.json --output slowing-fit\n  "
               "posterity compare steady-fit slowing-fit",
    .run = run_compare,
};
