/* Writes a fit folder. */
#include <stdlib.h>
#include <string.h>

#include "api/cmdstan.h"
#include "api/record.h"
#include "api/recorder.h"
#include "base/threads.h"
#include "io/binary_data.h"
#include "io/stan_json.h"
#include "model/split.h"

enum { VALUES_PER_THREAD = 10000 }; /* fewer are written before another thread has started */

typedef struct {
    const PosterityFit *fit;
    Path place;
    Text header, adaptation, timing; /* the same in every chain */
    atomic_flag failed;
    Error *error; /* for whoever sets the flag first */
} Writer;

static void finish_file(Writer *writer, OutputFile *file) {
    Error error;
    if (!file_close(file, &error) && !atomic_flag_test_and_set(&writer->failed))
        *writer->error = error;
}

/* Frees the text. */
static void write_file(Writer *writer, const char *name, Text *text) {
    Path path = path_in(writer->place.text, "%s", name);
    OutputFile file = file_create(path.text);
    file_write_text(&file, text);
    finish_file(writer, &file);
    text_free(text);
}

static void write_rows(OutputFile *file, const Draws *draws, const DrawTable *table, size_t chain) {
    if (table->rows > 0)
        stan_csv_write_rows(file, table->values + chain * table->rows, table->rows, draws_width(draws),
                            draws->chains * table->rows);
}

static void write_chain(Writer *writer, size_t chain) {
    const Draws *draws = writer->fit->draws;
    Path path = path_in(writer->place.text, FIT_CHAIN, chain + 1);
    OutputFile file = file_create(path.text);
    Text head = {0};
    cmdstan_head(&head, writer->fit, chain + 1);
    file_write_text(&file, &head);
    text_free(&head);
    file_write_text(&file, &writer->header);
    write_rows(&file, draws, &draws->warmup, chain);
    file_write_text(&file, &writer->adaptation);
    write_rows(&file, draws, &draws->kept, chain);
    file_write_text(&file, &writer->timing);
    finish_file(writer, &file);
}

static void write_inputs(Writer *writer, PosterityModel *model) {
    Text text = {0};
    program_write(&text, model->program);
    write_file(writer, FIT_PROGRAM, &text);
    stan_json_write_small(&text, &model->dataset);
    write_file(writer, FIT_DATA, &text);
    if (binary_data_needed(&model->dataset)) {
        Path path = path_in(writer->place.text, FIT_BINARY_DATA);
        OutputFile file = file_create(path.text);
        binary_data_write(&file, &model->dataset);
        finish_file(writer, &file);
    }
    model_set_data_aside(model);
}

static void write_part(void *context, size_t part, int member) {
    (void)member;
    Writer *writer = context;
    if (part > 0) {
        write_chain(writer, part - 1);
        return;
    }
    write_inputs(writer, writer->fit->model);
    Text text = {0};
    cmdstan_config(&text, writer->fit);
    write_file(writer, FIT_CONFIG, &text);
}

/* Included files are written into the saved program, which renumbers its lines. */
static void write_settled(Json *record, const PosterityModel *model) {
    Json *prior = json_put(record, "prior_lines", json_list());
    Json *likelihood = json_put(record, "likelihood_lines", json_list());
    int line;
    Side side;
    for (size_t turn = 0;
         !model->program->tree->inclusion_count && (side = model_settled(model->compiled, turn, &line)); turn++)
        json_append(side == SIDE_PRIOR ? prior : likelihood, json_count((uint64_t)line));
}

static Json *start_record(const PosterityModel *model, const char *method, Json *settings) {
    Json *record = json_record();
    json_put(record, "format", json_text(FIT_FORMAT));
    json_put(record, "format_version", json_count(FIT_FORMAT_VERSION));
    json_put(record, "posterity_version", json_text(posterity_version()));
    json_put(record, "method", json_text(method));
    Json *own = json_put(record, "model", json_record());
    json_put(own, "source", json_text(model->program->source.name));
    json_put(own, "seed", json_count(model->options.seed));
    json_put(own, "instruction_set", json_text(model->options.instruction_set));
    write_settled(own, model);
    json_put(record, "settings", json_copy(settings));
    return record;
}

/* Frees the record, which is whole if it has its last key. */
static void finish_record(Writer *writer, Json *record, const char *last_key) {
    Text text = {.failed = !json_get(record, last_key)};
    json_write(&text, record, true);
    text_add(&text, "\n", 1);
    json_free(record);
    write_file(writer, FIT_RECORD, &text);
}

static void write_record(Writer *writer) {
    const PosterityFit *fit = writer->fit;
    Json *record = start_record(fit->model, fit->method, fit->settings);
    json_put(record, "time", json_count((uint64_t)fit->time));
    json_put(record, "markov", json_flag(fit->markov));
    json_put(record, "results", json_copy(fit->results));
    record_write_draws(record, fit->draws);
    finish_record(writer, record, "run");
}

bool save_start(const Recorder *recorder, const Path *place, Error *error) {
    Writer writer = {.place = *place, .failed = ATOMIC_FLAG_INIT, .error = error};
    write_inputs(&writer, recorder->model);
    Json *record = start_record(recorder->model, "sample", recorder->settings);
    Json *notes = json_put(record, "notes", json_list());
    for (size_t i = 0; posterity_model_note(recorder->model, i); i++)
        json_append(notes, json_text(posterity_model_note(recorder->model, i)));
    finish_record(&writer, record, "notes");
    return !atomic_flag_test_and_set(&writer.failed);
}

bool posterity_fit_save(const PosterityFit *fit, PosterityFolder *folder, int threads, PosterityError *error) {
    const Draws *draws = fit->draws;
    Writer writer = {.fit = fit, .failed = ATOMIC_FLAG_INIT, .error = inner_error(error)};
    if (!fit->model)
        return error_set(writer.error, "error: imported draws cannot be saved, since a fit folder holds the model too");
    if (!folder_begin(folder, &writer.place, writer.error))
        return false;
    for (size_t k = 0; k < draws_width(draws); k++)
        text_print(&writer.header, "%s%c", posterity_fit_column(fit, k).name, k + 1 < draws_width(draws) ? ',' : '\n');
    cmdstan_adaptation(&writer.adaptation, fit);
    cmdstan_timing(&writer.timing, fit);

    size_t useful = draws->chains * draws->kept.rows * draws_width(draws) / VALUES_PER_THREAD;
    useful = useful < draws->chains ? useful : draws->chains;
    Team *team = team_create(useful < (size_t)thread_count(threads) ? (int)useful : thread_count(threads));
    team_run(team, 1 + draws->chains, write_part, &writer);
    team_free(team);
    text_free(&writer.header);
    text_free(&writer.adaptation);
    text_free(&writer.timing);
    write_record(&writer); /* last, so that a folder with a record is whole */
    if (folder_end(folder, &writer.place, !atomic_flag_test_and_set(&writer.failed), writer.error))
        return draws->unfinished || folder_end_run(folder, writer.error);
    folder_abandon_run(folder);
    return false;
}
