/* The options that every method shares. */
#include <stdlib.h>
#include <string.h>

#include "api/objects.h"
#include "base/threads.h"
#include "io/stan_json.h"

int thread_count(int threads) {
    return threads > 0 ? threads : threads_available();
}

/* An item may be one field of a tuple: "t.2". */
static bool is_parameter(const PosterityModel *model, const char *name) {
    size_t count, length = strcspn(name, ".");
    const ModelColumn *columns = model_columns(model->compiled, &count);
    for (size_t c = 0; c < posterity_model_parameter_count(model); c++)
        if (strncmp(columns[c].variable, name, length) == 0 && columns[c].variable[length] == '\0')
            return true;
    return false;
}

/* A start may hold more than the parameters, as a saved draw does. But a source of values that names none of them is
 * a mistake, and starting at random would hide it. */
static bool check_start(const Dataset *start, const PosterityModel *model, Error *error) {
    if (start->columns.count)
        return error_set(error, "%s: error: starting values are written as JSON or name=value, not as a table",
                         start->columns.items[0].table->origin);
    for (size_t i = 0; i < start->faults.count; i++)
        if (is_parameter(model, start->faults.items[i].name))
            return error_set(error, "%s", start->faults.items[i].message);
    const DataItem *items = start->items.items;
    for (size_t first = 0, end; first < start->items.count; first = end) {
        bool useful = false;
        for (end = first; end < start->items.count && items[end].origin == items[first].origin; end++)
            useful = useful || items[end].count == 0 || is_parameter(model, items[end].name);
        if (!useful)
            return error_set(error, "%s: error: %s is not in the parameters block, so it takes no starting value",
                             items[first].origin, items[first].name);
    }
    return true;
}

const Dataset **run_starts(const PosterityRun *run, const PosterityModel *model, Error *error) {
    for (size_t i = 0; i < run->init_count; i++)
        if (!check_start(&run->inits[i]->dataset, model, error))
            return NULL;
    const Dataset **starts = calloc(run->init_count + 1, sizeof(Dataset *));
    for (size_t i = 0; starts && i < run->init_count; i++)
        starts[i] = &run->inits[i]->dataset;
    return starts ? starts : no_memory(error);
}

void run_record(const PosterityRun *run, Json *settings) {
    json_put(settings, "seed", json_count(run->seed));
    Json *inits = json_put(settings, "inits", json_list());
    for (size_t i = 0; i < run->init_count; i++) {
        Text text = {0};
        JsonFault fault;
        stan_json_write(&text, &run->inits[i]->dataset);
        json_append(inits, text.failed ? NULL : json_parse(text.bytes, text.length, &fault));
        text_free(&text);
    }
}
