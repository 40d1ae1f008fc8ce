#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

enum { THREADS_MAX = 256 };

typedef struct {
    PosterityData **items;
    size_t count;
} Starts;

struct poptOption *fitting_options(Fitting *fitting) {
    const struct poptOption run[] = {
        VALUE_OPTION("init", &fitting->init, "FILE|name=value",
                     "where to start; another file, or a name given again, starts the next chain"),
        VALUE_OPTION("threads", &fitting->threads, "N", "at most this many (default: one for each processor)"),
        POPT_TABLEEND};
    const struct poptOption output[] = {
        VALUE_OPTION("output", &fitting->output, "DIR",
                     "the fit's folder (default: MODEL-fit, or a fresh name like it)"),
        FLAG_OPTION("overwrite", &fitting->overwrite, "replace the fit in that folder"),
        FLAG_OPTION("json", &fitting->json, "print one JSON object instead of the table"),
        FLAG_OPTION("all", &fitting->all, "do not fold long arrays in the table"), POPT_TABLEEND};
    const struct poptOption table[] = {OPTION_GROUP(inputs_options(&fitting->inputs), "Model:"),
                                       OPTION_GROUP(SET_TABLE(fitting->run_table, run), "Run:"),
                                       OPTION_GROUP(SET_TABLE(fitting->output_table, output), "Output:"),
                                       POPT_TABLEEND};
    return SET_TABLE(fitting->table, table);
}

static bool has_name_of(const PosterityData *start, const char *assignment) {
    char name[256];
    PosterityArray array;
    PosterityError absent;
    return sscanf(assignment, " %255[^ =]", name) == 1 && posterity_data_get(start, name, &array, &absent);
}

static int read_starts(Starts *starts, Option init) {
    size_t given = 0;
    while (init && init[given])
        given++;
    PosterityError error = {"out of memory"};
    starts->items = calloc(given + 1, sizeof(PosterityData *));
    if (!starts->items)
        return show_error(&error);
    for (size_t i = 0; i < given; i++) {
        bool file = !strchr(init[i], '=') || access(init[i], F_OK) == 0;
        if (i == 0 || file || has_name_of(starts->items[starts->count - 1], init[i]))
            starts->items[starts->count++] = posterity_data_create(&error);
        PosterityData *start = starts->items[starts->count - 1];
        if (!start || (file && !posterity_data_read(start, init[i], &error)))
            return show_error(&error);
        if (!file && !posterity_data_assign(start, init[i], &error)) {
            show_error(&error);
            return EXIT_USAGE;
        }
    }
    return EXIT_OK;
}

static PosterityFolder *claim_folder(const Fitting *fitting, const PosterityProgram *program, PosterityError *error) {
    char name[256];
    const char *ending = fitting->ending ? fitting->ending : "fit";
    snprintf(name, sizeof name, "%s%s%s", program ? posterity_program_name(program) : "", program ? "-" : "", ending);
    const char *output = option_text(fitting->output);
    PosterityFolderMode mode = output ? POSTERITY_FOLDER_NEW : POSTERITY_FOLDER_FRESH;
    return posterity_folder_claim(output ? output : name, fitting->overwrite ? POSTERITY_FOLDER_REPLACE : mode, error);
}

int save_and_show(const Fitting *fitting, const PosterityFit *fit, PosterityFolder *folder, int threads, double start) {
    PosterityError save_error, error;
    bool saved = posterity_fit_save(fit, folder, threads, &save_error);
    const char *path = saved ? posterity_folder_path(folder) : NULL;
    char *text = fitting->json ? posterity_fit_json(fit, path, &error) : posterity_fit_text(fit, fitting->all, &error);
    if (!text)
        return show_error(&error);
    fputs(text, stdout);
    posterity_text_free(text);
    if (!saved)
        return show_error(&save_error);
    if (!fitting->json) {
        PosterityShape shape = posterity_fit_shape(fit);
        if (shape.chains > 1)
            printf("%zu chains of ", shape.chains);
        printf("%zu draw%s in %.3f s with seed %llu, saved in %s\n", shape.draws, shape.draws == 1 ? "" : "s",
               seconds_now() - start, (unsigned long long)posterity_fit_seed(fit), path);
        if (!posterity_fit_finished(fit))
            printf("The run is unfinished; `posterity resume %s` goes on.\n", path);
    }
    return EXIT_OK;
}

static int fit_program(const Fitting *fitting, const char *path, PosterityRun run, Method *method,
                       const void *settings) {
    double start = seconds_now();
    PosterityProgram *program = fitting->model ? NULL : open_program(path);
    PosterityModel *model = program ? open_model(&fitting->inputs, program) : fitting->model;
    int status = EXIT_FAILED;
    if (model) {
        PosterityError error;
        ProgressBar bar = progress_start();
        run.progress = progress_update;
        run.progress_context = &bar;
        bool settled = program || settle_lines(&fitting->inputs, model, &error);
        PosterityFolder *folder = settled ? claim_folder(fitting, program, &error) : NULL;
        if (fitting->claimed)
            *fitting->claimed = folder;
        PosterityFit *fit = folder ? method(model, &run, settings, &error) : NULL;
        progress_end(&bar);
        status = fit ? save_and_show(fitting, fit, folder, run.threads, start) : show_error(&error);
        posterity_fit_free(fit);
        posterity_folder_free(folder);
    }
    posterity_model_free(program ? model : NULL);
    posterity_program_free(program);
    return status;
}

int fitting_threads(const Fitting *fitting, Invocation *call) {
    return (int)option_whole(call, "threads", fitting->threads, 1, THREADS_MAX, 0);
}

int fitting_run(Fitting *fitting, Invocation *call, Method *method, const void *settings) {
    inputs_read_options(&fitting->inputs, call);
    PosterityRun run = {.seed = fitting->inputs.model.seed, .threads = fitting_threads(fitting, call)};
    if (call->status != EXIT_OK)
        return call->status;
    Starts starts = {0};
    int status = read_starts(&starts, fitting->init);
    run.inits = (const PosterityData *const *)starts.items;
    run.init_count = starts.count;
    if (status == EXIT_OK)
        status = fit_program(fitting, call->operands[0], run, method, settings);
    for (size_t i = 0; i < starts.count; i++)
        posterity_data_free(starts.items[i]);
    free(starts.items);
    return status;
}
