/* Reads a fit folder. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "api/fit.h"
#include "api/record.h"
#include "api/recorder.h"

static bool settle_again(PosterityModel *model, const Json *lines, PosteritySide side, PosterityError *error) {
    for (size_t i = 0; i < json_length(lines); i++)
        if (!posterity_model_settle(model, (int)(json_as_count(json_at(lines, i)) & INT32_MAX), side, error))
            return false;
    return true;
}

static PosterityProgram *load_program(const char *path, const char *name, PosterityError *error) {
    Text text = {0};
    if (!file_read(path, &text, inner_error(error)))
        return NULL;
    PosterityProgram *program = posterity_program_parse(text.bytes, name ? name : path, error);
    text_free(&text);
    return program;
}

PosterityModel *load_model(const char *folder, const Json *record, const char *name, PosterityModelOptions options,
                           PosterityError *error) {
    Path program_path = path_in(folder, FIT_PROGRAM), data_path = path_in(folder, FIT_DATA);
    PosterityProgram *program = load_program(program_path.text, name, error);
    PosterityData *data = program ? posterity_data_create(error) : NULL;
    options.seed = json_as_count(json_get(record, "seed"));
    PosterityModel *model = data && posterity_data_spill(data, options.ranks ? options.ranks->scratch : NULL, error) &&
                                    posterity_data_read(data, data_path.text, error)
                                ? posterity_model_create(program, data, &options, error)
                                : NULL;
    posterity_data_free(data);
    posterity_program_free(program);
    if (model && settle_again(model, json_get(record, "prior_lines"), POSTERITY_PRIOR, error) &&
        settle_again(model, json_get(record, "likelihood_lines"), POSTERITY_LIKELIHOOD, error))
        return model;
    posterity_model_free(model);
    return NULL;
}

/* The first chain makes the draws. */
static bool load_chain(Draws **made, const char *folder, const Json *record, size_t chain, StanCsv *csv, Error *error) {
    uint64_t rows = json_as_count(json_get(record, "draws"));
    if (csv->rows != rows || csv->warmup_rows != json_as_count(json_get(record, "warmup_draws")))
        return error_set(error, "%s: error: this chain is damaged: it has %zu draws, but the fit recorded %" PRIu64,
                         csv->path, csv->rows, rows);
    if (rows == 0)
        return error_set(error, "%s: error: this chain is damaged: it has no draws", csv->path);
    if (chain == 0)
        *made = record_read_draws(record, csv, folder, error);
    Draws *draws = *made;
    if (!draws)
        return false;
    if (!record_has_columns(draws, csv))
        return error_set(error, "%s: error: this chain's columns differ from the first chain's", csv->path);
    return record_read_chain(draws, chain, csv, error);
}

static Draws *load_draws(const char *folder, const Json *record, Error *error) {
    Draws *draws = NULL;
    /* Room is set aside for every chain at once, so first see that they are there. */
    for (size_t chain = 0; chain < json_as_count(json_get(record, "chains")); chain++) {
        Path path = path_in(folder, FIT_CHAIN, chain + 1);
        if (access(path.text, R_OK) != 0) {
            error_set(error, "%s: error: this chain of the fit is missing", path.text);
            return NULL;
        }
    }
    for (size_t chain = 0; !draws || chain < draws->chains; chain++) {
        Path path = path_in(folder, FIT_CHAIN, chain + 1);
        StanCsv csv;
        bool good = stan_csv_open(&csv, path.text, error) && load_chain(&draws, folder, record, chain, &csv, error);
        stan_csv_close(&csv);
        if (!good) {
            draws_free(draws);
            return NULL;
        }
    }
    return draws;
}

static PosterityFit *load_fit(const char *folder, const Json *record, int threads, Error *error) {
    uint64_t version = json_as_count(json_get(record, "format_version"));
    const char *method = json_as_text(json_get(record, "method"));
    if (version != FIT_FORMAT_VERSION) {
        error_set(error, "%s: error: this fit has format version %" PRIu64 ", but this Posterity reads version %d",
                  folder, version, FIT_FORMAT_VERSION);
        return NULL;
    }
    /* The instruction set is left open, for the fit may have come from another machine. */
    PosterityModel *model =
        load_model(folder, json_get(record, "model"), NULL, (PosterityModelOptions){0}, public_error(error));
    Draws *draws = model ? load_draws(folder, record, error) : NULL;
    bool markov = json_as_flag(json_get(record, "markov"));
    PosterityFit *fit = draws ? fit_create(model, draws, method ? method : "", markov, threads, error) : NULL;
    posterity_model_free(model);
    if (fit) {
        json_free(fit->settings);
        json_free(fit->results);
        fit->settings = json_copy(json_get(record, "settings"));
        fit->results = json_copy(json_get(record, "results"));
        fit->time = (time_t)(json_as_count(json_get(record, "time")) & UINT32_MAX);
    }
    return fit;
}

PosterityFit *posterity_fit_load(const char *path, int threads, PosterityError *error) {
    Json *record = folder_record(path, inner_error(error));
    PosterityFit *fit = record ? load_fit(path, record, threads, inner_error(error)) : NULL;
    if (!record && access(path_in(path, FIT_RESUME).text, F_OK) == 0)
        error_set(
            inner_error(error),
            "%s: error: this run has saved no fit yet\nhint: if it was stopped, finish it with `posterity resume`",
            path);
    json_free(record);
    return fit;
}
