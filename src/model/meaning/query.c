#include "model/meaning/query.h"

#include <math.h>
#include <stdlib.h>

#include "graph/optimise.h"
#include "graph/walk.h"
#include "model/predict.h"

struct Query {
    Pointwise run; /* for its workshop, its library and its lasting memory */
    QuerySetup setup;
    size_t lanes, rows, value_count;
    Machine *machine; /* NULL if the recipe runs for each lane */
    LIST(const char *) notes;
    const ModelColumn *columns;
};

Arena *query_arena(Query *query) {
    return &query->run.lasting;
}

void query_add_note(Query *query, const char *format, ...) {
    char note[1024];
    FORMAT_ARGUMENTS(note, format);
    for (size_t i = 0; i < query->notes.count; i++)
        if (strcmp(query->notes.items[i], note) == 0)
            return;
    const char *kept = arena_text(&query->run.lasting, note, strlen(note));
    LIST_PUSH(&query->run.lasting, query->notes, kept);
}

const char *query_note(const Query *query, size_t index) {
    return index < query->notes.count ? query->notes.items[index] : NULL;
}

void query_set_columns(Query *query, const ModelColumn *columns, size_t plain_rows) {
    query->columns = columns;
    query->setup.plain_rows = plain_rows;
}

const ModelColumn *query_columns(const Query *query) {
    return query->columns;
}

const char *query_rejection(const Query *query) {
    return query->run.workshop.error.message;
}

Value values_as_columns(const Meaning *meaning, Value values) {
    return value_take(meaning->context, values, shape_vector((int)value_size(values)),
                      meaning->model->layout.rows.items);
}

Value columns_as_values(const Meaning *meaning, Value columns) {
    uint32_t *places = ARENA_NEW(meaning->context->scratch, uint32_t, value_size(columns));
    for (uint32_t i = 0; i < value_size(columns); i++)
        places[meaning->model->layout.rows.items[i]] = i;
    return value_take(meaning->context, columns, shape_vector((int)value_size(columns)), places);
}

static Value follow_recipe(Query *query, Real columns, Real key) {
    Pointwise *run = &query->run;
    Meaning *meaning = meaning_start(run->model, &run->workshop, &run->library, key);
    run->tracer = meaning->tracer;
    Value values = value_from_column(meaning->context, shape_vector((int)query->value_count), false, columns);
    return query->setup.recipe(query, meaning, columns_as_values(meaning, values), query->setup.closure);
}

static void compile(Query *query) {
    Graph *graph = &query->run.workshop.graph;
    if (query->setup.closure_size)
        query->setup.closure = arena_copy(&query->run.lasting, query->setup.closure, 1, query->setup.closure_size);
    Real columns = query->value_count ? graph_input(graph, INPUT_POINT, query->value_count) : real_number(0);
    Value result = follow_recipe(query, columns, graph_input(graph, INPUT_KEY, 1));
    const Effects *effects = tracer_effects(query->run.tracer);
    query->rows = value_size(result);
    Real roots[] = {query->rows ? value_column(tracer_context(query->run.tracer), result) : real_number(0),
                    graph_count_failures(graph, effects->checks.items, effects->checks.count)};
    graph_optimise(graph, roots, 2, false);
    query->machine = machine_create(&query->run.lasting, plan_create(graph, roots, 2), (int)query->lanes,
                                    query->run.model->instructions);
}

static bool prepare(Query *query) {
    if (!setjmp(query->run.workshop.trap.jump)) {
        compile(query);
        return true;
    }
    if (query->setup.if_untraceable && query->run.tracer && tracer_stop(query->run.tracer) == STOP_UNTRACEABLE)
        error_append(&query->run.workshop.error, "\nnote: %s", query->setup.if_untraceable);
    query->rows = query->setup.plain_rows;
    return query->rows && query->run.tracer && tracer_stop(query->run.tracer) != STOP_ERROR;
}

Query *query_make(const Model *model, QuerySetup setup, int lanes, Error *error) {
    Query *query = calloc(1, sizeof *query);
    if (!query) {
        error_set(error, "error: out of memory");
        return NULL;
    }
    pointwise_start(&query->run, model);
    query->setup = setup;
    query->lanes = (size_t)lanes;
    query->value_count = model_parameter_column_count(model);
    if (prepare(query))
        return query;
    *error = query->run.workshop.error;
    query_free(query);
    return NULL;
}

void query_free(Query *query) {
    if (!query)
        return;
    machine_release(query->machine);
    pointwise_free(&query->run);
    free(query);
}

size_t query_rows(const Query *query) {
    return query->rows;
}

static void run_plain(Query *query, const double *values, double key, size_t lane, double *results) {
    Workshop *workshop = &query->run.workshop;
    workshop_clear(workshop);
    query->run.tracer = NULL;
    double *own = ARENA_NEW(&workshop->values, double, query->value_count + 1);
    for (size_t i = 0; values && i < query->value_count; i++)
        own[i] = isnan(values[i * query->lanes + lane]) ? NAN : values[i * query->lanes + lane];
    Real columns = graph_data(&workshop->graph, own, query->value_count ? query->value_count : 1);
    Value result = follow_recipe(query, columns, real_number(key));
    for (size_t i = 0; i < query->rows; i++) {
        Real x = value_at(tracer_context(query->run.tracer), result, i);
        results[i * query->lanes + lane] = real_is_number(x) ? x.number : NAN;
    }
}

static void reject(const Query *query, size_t lane, double *results) {
    for (size_t i = 0; i < query->rows; i++)
        results[i * query->lanes + lane] = NAN;
}

static bool run_lane(Query *query, const double *values, double key, size_t lane, double *results, Error *error) {
    if (!setjmp(query->run.workshop.trap.jump)) {
        run_plain(query, values, key, lane, results);
        return true;
    }
    reject(query, lane, results);
    if (query->run.tracer && tracer_stop(query->run.tracer) == STOP_REJECTED)
        return true;
    *error = query->run.workshop.error;
    return false;
}

/* An idle lane is a copy of the first, and need not be worked out, or printed, again. */
static bool copy_if_idle(const Query *query, const double *values, const double *keys, size_t lane, double *results) {
    bool idle = lane > 0 && keys[lane] == keys[0];
    for (size_t i = 0; idle && values && i < query->value_count; i++)
        idle = values[i * query->lanes + lane] == values[i * query->lanes];
    for (size_t i = 0; idle && i < query->rows; i++)
        results[i * query->lanes + lane] = results[i * query->lanes];
    return idle;
}

bool query_run(Query *query, const double *values, const uint64_t *keys, double *results, Error *error) {
    double numbers[LANES_MAX];
    for (size_t lane = 0; lane < query->lanes; lane++) {
        numbers[lane] = keys ? key_number(keys[lane]) : 0;
        if (query->machine || copy_if_idle(query, values, numbers, lane, results))
            continue;
        if (!run_lane(query, values, numbers[lane], lane, results, error))
            return false;
    }
    if (!query->machine)
        return true;
    if (values)
        machine_set_input(query->machine, INPUT_POINT, values);
    machine_set_input(query->machine, INPUT_KEY, numbers);
    machine_run(query->machine);
    if (query->rows)
        memcpy(results, machine_output(query->machine, 0), query->rows * query->lanes * sizeof *results);
    for (size_t lane = 0; lane < query->lanes; lane++)
        if (machine_output(query->machine, 1)[lane] != 0)
            reject(query, lane, results);
    return true;
}
