#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/objects.h"
#include "io/stan_json.h"
#include "io/table/table.h"

PosterityData *posterity_data_create(PosterityError *error) {
    PosterityData *data = malloc(sizeof *data);
    if (!data)
        return no_memory(inner_error(error));
    *data = (PosterityData){.owners = 1};
    return data;
}

void data_release(PosterityData *data) {
    if (!data || --data->owners > 0)
        return;
    dataset_free(&data->dataset);
    free(data);
}

/* Models have copied the columns of their matrices, and never needed some of the others. */
void posterity_data_free(PosterityData *data) {
    if (data)
        dataset_keep_lent(&data->dataset);
    data_release(data);
}

bool posterity_data_spill(PosterityData *data, const char *folder, PosterityError *error) {
    Arena *arena = &data->dataset.arena;
    arena->spill = folder ? arena_text(arena, folder, strlen(folder)) : NULL;
    return arena->spill || !folder || no_memory(inner_error(error));
}

bool posterity_data_read(PosterityData *data, const char *path, PosterityError *error) {
    return data_file_read(&data->dataset, path, inner_error(error));
}

bool posterity_data_assign(PosterityData *data, const char *assignment, PosterityError *error) {
    const char *name = assignment + strspn(assignment, " ");
    size_t length = strcspn(name, " =\"\\");
    const char *equals = name + length + strspn(name + length, " ");
    if (length == 0 || *equals != '=')
        return error_set(inner_error(error), "error: '%s' is not of the form name=value", assignment);
    Text json = {0};
    text_print(&json, "{\"%.*s\": %s}", (int)length, name, equals + 1);
    size_t faults = data->dataset.faults.count;
    bool good = json.failed ? no_memory(inner_error(error)) != NULL
                            : stan_json_parse(&data->dataset, &(Source){assignment, json.bytes, json.length},
                                              inner_error(error));
    text_free(&json);
    if (!good || data->dataset.faults.count == faults)
        return good;
    data->dataset.faults.count = faults;
    return error_set(inner_error(error), "%s", data->dataset.faults.items[faults].message);
}

static bool add_copy(Dataset *dataset, const char *name, PosterityArray array) {
    if (setjmp(dataset->arena.trap->jump))
        return false;
    DataItem item = {arena_text(&dataset->arena, name, strlen(name)), "the values given", array.rank, .count = 1};
    for (int i = 0; i < array.rank; i++) {
        item.sizes[i] = array.sizes[i];
        if (__builtin_mul_overflow(item.count, array.sizes[i], &item.count))
            trap_raise(dataset->arena.trap, "error: %s is too large", name);
    }
    double *values = arena_take(&dataset->arena, item.count, sizeof *values);
    for (size_t i = 0; i < item.count; i++)
        values[i] = isnan(array.values[i]) ? NAN : array.values[i];
    item.values = values;
    LIST_PUSH(&dataset->arena, dataset->items, item);
    return true;
}

bool posterity_data_set(PosterityData *data, const char *name, PosterityArray array, PosterityError *error) {
    if (array.rank < 0 || array.rank > RANK_MAX)
        return error_set(inner_error(error), "error: %s must have 0 to %d dimensions", name, RANK_MAX);
    if (dataset_find(&data->dataset, name))
        return error_set(inner_error(error), "error: %s is given twice", name);
    Trap trap = {.error = inner_error(error)};
    data->dataset.arena.trap = &trap;
    bool good = add_copy(&data->dataset, name, array);
    data->dataset.arena.trap = NULL;
    return good;
}

static bool get_array(const Dataset *dataset, const char *name, PosterityArray *array, PosterityError *error) {
    const DataItem *item = dataset_find(dataset, name);
    const char *fault = dataset_fault(dataset, name);
    if (!item)
        return fault ? error_set(inner_error(error), "%s", fault)
                     : error_set(inner_error(error), "error: %s is not given", name);
    *array = (PosterityArray){item->rank, item->sizes, item->values};
    return true;
}

bool posterity_data_get(const PosterityData *data, const char *name, PosterityArray *array, PosterityError *error) {
    if (!get_array(&data->dataset, name, array, error))
        return false;
    const DataItem *item = dataset_find(&data->dataset, name);
    for (size_t i = 0; i < item->count; i++)
        if (is_missing(item->values[i]))
            return error_set(inner_error(error), "%s: error: element %zu of %s is null, but a number is needed",
                             item->origin, i + 1, name);
    return true;
}

bool posterity_model_get(const PosterityModel *model, const char *name, PosterityArray *array, PosterityError *error) {
    return get_array(&model->dataset, name, array, error);
}
