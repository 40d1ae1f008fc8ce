/* Takes up a run from what its recorder left. */
#include <stdlib.h>
#include <string.h>

#include "api/recorder.h"
#include "io/stan_json.h"

static long count_or_automatic(const Json *value) {
    return value ? (long)(json_as_count(value) & INT32_MAX) : POSTERITY_AUTOMATIC;
}

static double number_or_zero(Json *value) {
    return value ? json_as_number(value) : 0;
}

static PosteritySampleOptions read_options(const Json *settings, const PosterityRun *run) {
    const char *algorithm = json_as_text(json_get(settings, "algorithm"));
    return (PosteritySampleOptions){
        .run = {.seed = json_as_count(json_get(settings, "seed")),
                .threads = run->threads,
                .progress = run->progress,
                .progress_context = run->progress_context},
        .algorithm = algorithm && strcmp(algorithm, "metropolis") == 0 ? POSTERITY_METROPOLIS : POSTERITY_NUTS,
        .proposal_sd = number_or_zero(json_get(settings, "proposal_sd")),
        .proposal = json_as_text(json_get(settings, "proposal")),
        .chains = (int)count_or_automatic(json_get(settings, "chains")),
        .draws = count_or_automatic(json_get(settings, "draws")),
        .warmup = count_or_automatic(json_get(settings, "warmup")),
        .max_depth = (int)count_or_automatic(json_get(settings, "max_depth")),
        .target_acceptance = number_or_zero(json_get(settings, "target_acceptance")),
        .keep_warmup = json_as_flag(json_get(settings, "keep_warmup"))};
}

static bool read_start(PosterityData **start, Json *values, PosterityError *error) {
    Text text = {0};
    json_write(&text, values, false);
    *start = text.failed ? no_memory(inner_error(error)) : posterity_data_create(error);
    Source source = {.name = FIT_RECORD, .text = text.bytes, .length = text.length};
    bool good = *start && stan_json_parse(&(*start)->dataset, &source, inner_error(error));
    text_free(&text);
    return good;
}

static PosterityFit *sample_again(PosterityModel *model, PosterityFolder *folder, const Json *settings,
                                  const PosterityRun *run, PosterityError *error) {
    PosteritySampleOptions options = read_options(settings, run);
    PosterityRecording recording = {.keep = json_as_text(json_get(settings, "keep")),
                                    .thin = count_or_automatic(json_get(settings, "thin")),
                                    .folder = folder,
                                    .checkpoint_seconds = number_or_zero(json_get(settings, "checkpoint"))};
    const Json *inits = json_get(settings, "inits");
    size_t count = options.run.init_count = json_length(inits), read = 0;
    PosterityData **starts = calloc(count + 1, sizeof(PosterityData *));
    if (!starts)
        return no_memory(inner_error(error));
    while (read < count && read_start(&starts[read], json_at(inits, read), error))
        read++;
    options.run.inits = (const PosterityData *const *)starts;
    PosterityFit *fit = read == count ? sample_recorded(model, &options, &recording, true, error) : NULL;
    for (size_t i = 0; i < count; i++)
        posterity_data_free(starts[i]);
    free(starts);
    return fit;
}

/* The saved data are clean, and no longer show what was made of the user's own files. */
static bool recall_notes(Dataset *dataset, const Json *notes) {
    size_t count = json_length(notes);
    const char **items = ARENA_NEW(&dataset->arena, const char *, count + 1);
    for (size_t i = 0; items && i < count; i++) {
        const char *note = json_as_text(json_at(notes, i));
        if (!(items[i] = arena_format(&dataset->arena, "%s", note ? note : "")))
            return false;
    }
    if (items && count) {
        dataset->notes.items = items;
        dataset->notes.count = dataset->notes.capacity = count;
    }
    return items != NULL;
}

static PosterityModel *rebuild_model(const char *place, const Json *record, const PosterityModelOptions *given,
                                     PosterityError *error) {
    const char *version = json_as_text(json_get(record, "posterity_version"));
    if (!version || strcmp(version, posterity_version()) != 0) {
        error_set(inner_error(error), "%s: error: Posterity %s began this run, and this version would draw differently",
                  place, version ? version : "of another version");
        return NULL;
    }
    const Json *saved = json_get(record, "model");
    PosterityModelOptions options = given ? *given : (PosterityModelOptions){0};
    options.instruction_set = json_as_text(json_get(saved, "instruction_set"));
    PosterityModel *model = load_model(place, saved, json_as_text(json_get(saved, "source")), options, error);
    if (!model || recall_notes(&model->dataset, json_get(record, "notes")))
        return model;
    posterity_model_free(model);
    return no_memory(inner_error(error));
}

PosterityFit *posterity_resume(PosterityFolder *folder, const PosterityRun *run, const PosterityModelOptions *options,
                               PosterityError *error) {
    Path place = path_in(posterity_folder_path(folder), FIT_RESUME);
    Json *record = folder_record(place.text, inner_error(error));
    PosterityModel *model = record ? rebuild_model(place.text, record, options, error) : NULL;
    PosterityFit *fit =
        model ? sample_again(model, folder, json_get(record, "settings"), run ? run : &(PosterityRun){0}, error) : NULL;
    posterity_model_free(model);
    json_free(record);
    return fit;
}
