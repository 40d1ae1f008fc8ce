#include "cli.h"

static int run_resume(Invocation *call) {
    Fitting fitting = {0};
    struct poptOption table[] = {
        VALUE_OPTION("threads", &fitting.threads, "N", "at most this many (default: one for each processor)"),
        FLAG_OPTION("json", &fitting.json, "print one JSON object instead of the table"),
        FLAG_OPTION("all", &fitting.all, "do not fold long arrays in the table"), POPT_TABLEEND};
    if (!parse_options(call, table))
        return call->status;
    ProgressBar bar = progress_start();
    bar.first_done = SIZE_MAX;
    PosterityRun run = {
        .threads = fitting_threads(&fitting, call), .progress = progress_update, .progress_context = &bar};
    if (call->status != EXIT_OK)
        return call->status;

    PosterityError error;
    PosterityFolder *folder = posterity_folder_claim(call->operands[0], POSTERITY_FOLDER_RESUME, &error);
    ranks_note_folder(folder);
    PosterityModelOptions options = {.print = show_printed, .ranks = ranks_in_use()};
    PosterityFit *fit = folder ? posterity_resume(folder, &run, &options, &error) : NULL;
    progress_end(&bar);
    int status = fit ? save_and_show(&fitting, fit, folder, run.threads, bar.start) : show_error(&error);
    posterity_fit_free(fit);
    posterity_folder_free(folder);
    return status;
}

const Command RESUME_COMMAND = {
    .name = "resume",
    .operands = "FIT",
    .operands_least = 1,
    .operands_most = 1,
    .summary = "Finish a run of sample that was stopped, with the draws it would have given",
    .example = "posterity resume coin-fit",
    .run = run_resume,
};
