#include <stdlib.h>
#include <string.h>

#include "api/objects.h"
#include "model/data/bind.h"

void model_set_data_aside(PosterityModel *model) {
    dataset_set_aside(&model->dataset);
    if (model->data)
        dataset_set_aside(&model->data->dataset);
}

PosterityModel *posterity_model_create(PosterityProgram *program, PosterityData *data,
                                       const PosterityModelOptions *options, PosterityError *error) {
    PosterityModel *model = malloc(sizeof *model);
    if (!model)
        return no_memory(inner_error(error));
    *model = (PosterityModel){.owners = 1, .program = program, .data = data};
    program->owners++;
    if (data) {
        data->owners++;
        model->dataset.arena.spill = data->dataset.arena.spill;
    }
    if (options) {
        const char *set = options->instruction_set;
        model->options = (ModelOptions){
            .seed = options->seed,
            .print = options->print,
            .print_context = options->print_context,
            .instruction_set = set ? arena_text(&model->dataset.arena, set, strlen(set)) : NULL,
            .ranks = inner_ranks(options->ranks),
        };
    }
    if (data_bind(&model->dataset, program->tree, data ? &data->dataset : NULL, NULL, inner_error(error))) {
        if (data)
            dataset_lend(&data->dataset, &model->dataset);
        model_set_data_aside(model);
        model->compiled =
            model_create(program->tree, data ? &model->dataset : NULL, &model->options, inner_error(error));
        model_set_data_aside(model);
    }
    if (model->compiled)
        return model;
    posterity_model_free(model);
    return NULL;
}

void posterity_model_free(PosterityModel *model) {
    if (!model || --model->owners > 0)
        return;
    if (model->compiled)
        model_free(model->compiled);
    dataset_free(&model->dataset);
    data_release(model->data);
    posterity_program_free(model->program);
    free(model);
}

const char *posterity_model_note(const PosterityModel *model, size_t index) {
    return index < model->dataset.notes.count ? model->dataset.notes.items[index] : NULL;
}

size_t posterity_model_dimension(const PosterityModel *model) {
    return model_dimension(model->compiled);
}

size_t posterity_model_parameter_count(const PosterityModel *model) {
    return model_parameter_column_count(model->compiled);
}

size_t posterity_model_column_count(const PosterityModel *model) {
    size_t count;
    model_columns(model->compiled, &count);
    return count;
}
