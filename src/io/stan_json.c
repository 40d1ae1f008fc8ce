#include "io/stan_json.h"

#include <math.h>
#include <string.h>

#include "io/binary_data.h"
#include "io/json_runs.h"
#include "io/number.h"

static const char LABELS_KEY[] = "labels__"; /* no Stan variable can have this name */

/* The numbers of a variable, or of one field of its tuples. */
typedef struct {
    DataItem item;
    double *values;
    size_t filled;
} Field;

/* The way from a variable down to a value in it: a tuple's field, or with no key an index. */
typedef struct Place {
    const struct Place *outer;
    const char *key;
    size_t index;
} Place;

typedef struct {
    Dataset *dataset;
    const Source *source;
    const char *origin;
    Trap trap;
    Arena scratch;
    RunJson json;

    LIST(Field) fields; /* of the variable being read */
    Text name;          /* of the field being read */
    int rank;           /* and the sizes of the lists around it */
    size_t sizes[RANK_MAX];
    Error fault;
} Reader;

static void append_place(Error *error, const Place *place, bool last_index) {
    if (place->outer)
        append_place(error, place->outer, place->key != NULL);
    if (place->key)
        error_append(error, "%s%.200s", place->outer ? "." : "", place->key);
    else
        error_append(error, "%c%zu%s", place->outer && !place->outer->key ? ',' : '[', place->index + 1,
                     last_index ? "]" : "");
}

/* Starts a message for the caller to finish. */
static Error *fault_at(Reader *reader, const Place *place) {
    error_set(&reader->fault, "%s: ", reader->origin);
    append_place(&reader->fault, place, true);
    return &reader->fault;
}

static void append_sizes(Error *error, int rank, const size_t *sizes) {
    if (rank == 0)
        error_append(error, "one number");
    for (int i = 0; i < rank; i++)
        error_append(error, "%s%zu", i ? " x " : "size ", sizes[i]);
}

static Field *new_field(Reader *reader) {
    Field field = {.item = {.origin = reader->origin, .rank = reader->rank}};
    memcpy(field.item.sizes, reader->sizes, (size_t)reader->rank * sizeof(size_t));
    double count = 1;
    for (int i = 0; i < reader->rank; i++)
        count *= (double)reader->sizes[i];
    /* A ragged array's first row can promise more numbers than the text has bytes. */
    field.item.count = (size_t)fmin(count, (double)reader->source->length);
    field.item.values = field.values = arena_take(&reader->dataset->arena, field.item.count, sizeof(double));
    field.item.name = arena_text(&reader->dataset->arena, reader->name.bytes, reader->name.length);
    LIST_PUSH(&reader->scratch, reader->fields, field);
    return &reader->fields.items[reader->fields.count - 1];
}

static bool add_values(Reader *reader, const Place *place, const double *values, size_t count) {
    Field *field = NULL;
    for (size_t i = 0; !field && i < reader->fields.count; i++)
        if (strcmp(reader->fields.items[i].item.name, reader->name.bytes) == 0)
            field = &reader->fields.items[i];
    if (!field && reader->fields.count + reader->dataset->items.count >= JSON_NAMES_MAX) {
        error_append(fault_at(reader, place), " is past the limit of %d variables and fields", JSON_NAMES_MAX);
        return false;
    }
    field = field ? field : new_field(reader);
    if (field->item.rank != reader->rank || count > field->item.count - field->filled ||
        memcmp(field->item.sizes, reader->sizes, (size_t)reader->rank * sizeof(size_t)) != 0) {
        error_append(fault_at(reader, place), " makes the array ragged: it implies ");
        append_sizes(&reader->fault, reader->rank, reader->sizes);
        error_append(&reader->fault, ", but the first element implies ");
        append_sizes(&reader->fault, field->item.rank, field->item.sizes);
        return false;
    }
    for (size_t i = 0; i < count; i++)
        field->values[field->filled++] = values[i];
    return true;
}

static const NumberRun *run_of(const Reader *reader, const Json *value) {
    uint64_t index = json_as_count(value);
    return json_kind(value) == JSON_NUMBER && index < reader->json.runs.count ? &reader->json.runs.items[index] : NULL;
}

static bool read_value(Reader *reader, const Place *place, Json *value);

static bool read_list(Reader *reader, const Place *place, const Json *list) {
    if (reader->rank == RANK_MAX) {
        error_append(fault_at(reader, place), " is nested more than %d deep", RANK_MAX);
        return false;
    }
    size_t length = json_length(list), size = 0;
    for (size_t i = 0; i < length; i++) {
        const NumberRun *run = run_of(reader, json_at(list, i));
        size += run ? run->count : 1;
    }
    reader->sizes[reader->rank++] = size;
    bool good = length > 0 || add_values(reader, place, NULL, 0);
    Place element = {.outer = place};
    for (size_t i = 0; good && i < length; i++) {
        const NumberRun *run = run_of(reader, json_at(list, i));
        good = run ? add_values(reader, length == 1 ? place : &element, run->values, run->count)
                   : read_value(reader, &element, json_at(list, i));
        element.index += run ? run->count : 1;
    }
    reader->rank--;
    return good;
}

typedef struct {
    Reader *reader;
    const Place *place;
} Tuple;

static bool read_field(void *context, const char *key, Json *value) {
    const Tuple *tuple = context;
    Text *name = &tuple->reader->name;
    size_t length = name->length;
    if (tuple->place)
        text_add(name, ".", 1);
    text_add(name, key, strlen(key));
    if (name->failed)
        trap_raise(&tuple->reader->trap, "error: out of memory");
    bool good = read_value(tuple->reader, &(Place){.outer = tuple->place, .key = key}, value);
    name->bytes[name->length = length] = '\0';
    return good;
}

static bool read_value(Reader *reader, const Place *place, Json *value) {
    const NumberRun *run = run_of(reader, value);
    const char *text = json_as_text(value);
    double number = json_as_flag(value);
    if (run)
        return add_values(reader, place, run->values, run->count);
    if (json_kind(value) == JSON_LIST)
        return read_list(reader, place, value);
    if (json_kind(value) == JSON_RECORD)
        return json_each(value, read_field, &(Tuple){reader, place});
    if (json_kind(value) == JSON_FLAG ||
        (text && number_from_text(text, text + strlen(text), &number) == text + strlen(text)))
        return add_values(reader, place, &number, 1);
    if (reader->rank > 0 && (!text || strcmp(text, "NA") == 0))
        return add_values(reader, place, &(double){missing_value()}, 1);
    if (text)
        error_append(fault_at(reader, place), " is the text \"%.40s\", but a number is needed", text);
    else
        error_append(fault_at(reader, place), " is null, but a number is needed");
    return false;
}

static void claim_name(Reader *reader, const char *name) {
    const DataItem *earlier = dataset_find(reader->dataset, name);
    if (earlier)
        trap_raise(&reader->trap, "%s: error: %s is given twice, also by %s", reader->origin, name, earlier->origin);
}

static bool read_variable(void *context, const char *name, Json *value) {
    Reader *reader = context;
    Dataset *dataset = reader->dataset;
    if (strcmp(name, LABELS_KEY) == 0)
        return true;
    claim_name(reader, name);
    reader->fields.count = 0;
    bool good = read_field(&(Tuple){reader, NULL}, name, value);
    for (size_t i = 0; good && i < reader->fields.count; i++)
        if (reader->fields.items[i].filled != reader->fields.items[i].item.count)
            good = error_set(&reader->fault, "%s: %s is missing from some elements of %s", reader->origin,
                             reader->fields.items[i].item.name, name);
    for (size_t i = 0; good && i < reader->fields.count; i++) {
        claim_name(reader, reader->fields.items[i].item.name);
        LIST_PUSH(&dataset->arena, dataset->items, reader->fields.items[i].item);
    }
    if (!good)
        LIST_PUSH(&dataset->arena, dataset->faults,
                  (DataFault){arena_text(&dataset->arena, name, strlen(name)),
                              arena_text(&dataset->arena, reader->fault.message, strlen(reader->fault.message))});
    return true;
}

static void read_labels(Reader *reader, DataItem *item, const Json *list) {
    Arena *arena = &reader->dataset->arena;
    const char **texts = ARENA_NEW(arena, const char *, json_length(list));
    item->labels = (Labels){texts, json_length(list)};
    for (size_t i = 0; i < item->labels.count; i++) {
        const char *text = json_as_text(json_at(list, i));
        if (!text)
            trap_raise(&reader->trap, "%s: error: the labels of %s must be in quotes", reader->origin, item->name);
        texts[i] = arena_text(arena, text, strlen(text));
    }
}

static bool read_variables(Reader *reader) {
    if (setjmp(reader->trap.jump))
        return false;
    const Source *source = reader->source;
    char first = source->text[strspn(source->text, " \t\r\n")];
    if (first != '{' && first != '/')
        trap_raise(&reader->trap, "%s: error: %s\nhint: Stan's JSON is one object, like {\"N\": 2, \"y\": [0.5, 1.5]}",
                   source->name, first ? "this is not a JSON object" : "this is empty");
    reader->origin = arena_text(&reader->dataset->arena, source->name, strlen(source->name));
    run_json_parse(&reader->json, source, &reader->scratch);
    size_t before = reader->dataset->items.count;
    json_each(reader->json.root, read_variable, reader);
    binary_data_read(reader->dataset, before, source->name);
    DataItem *items = reader->dataset->items.items;
    const Json *labels = json_get(reader->json.root, LABELS_KEY);
    for (size_t i = before; labels && i < reader->dataset->items.count; i++)
        read_labels(reader, &items[i], json_get(labels, items[i].name));
    return true;
}

bool stan_json_parse(Dataset *dataset, const Source *source, Error *error) {
    Reader reader = {.dataset = dataset,
                     .source = source,
                     .trap.error = error,
                     .scratch = {.trap = &reader.trap, .spill = dataset->arena.spill}};
    size_t item_count = dataset->items.count, fault_count = dataset->faults.count;
    dataset->arena.trap = &reader.trap;
    bool good = read_variables(&reader);
    dataset->arena.trap = NULL;
    if (!good) {
        dataset->items.count = item_count;
        dataset->faults.count = fault_count;
    }
    run_json_free(&reader.json);
    text_free(&reader.name);
    arena_free(&reader.scratch);
    return good;
}

bool stan_json_read(Dataset *dataset, const char *path, Error *error) {
    Text text = {0};
    bool good =
        file_read(path, &text, error) && stan_json_parse(dataset, &(Source){path, text.bytes, text.length}, error);
    text_free(&text);
    return good;
}

/* Returns the value after those written. */
static const double *write_array(Text *text, const double *values, const size_t *sizes, int rank) {
    if (rank == 0) {
        if (isfinite(*values))
            text_number(text, *values);
        else if (is_missing(*values))
            text_print(text, "null");
        else
            text_print(text, "\"%s\"", isnan(*values) ? "NaN" : *values > 0 ? "Inf" : "-Inf");
        return values + 1;
    }
    text_add(text, "[", 1);
    for (size_t i = 0; i < sizes[0]; i++) {
        text_add(text, ",", i > 0);
        values = write_array(text, values, sizes + 1, rank - 1);
    }
    text_add(text, "]", 1);
    return values;
}

static void write_labels(Text *text, const Dataset *dataset) {
    Json *record = NULL;
    for (size_t i = 0; i < dataset->items.count; i++) {
        const DataItem *item = &dataset->items.items[i];
        if (!item->labels.count)
            continue;
        record = record ? record : json_record();
        Json *list = json_put(record, item->name, json_list());
        for (size_t k = 0; k < item->labels.count; k++)
            json_append(list, json_text(item->labels.texts[k]));
    }
    if (record) {
        text_print(text, ",\n  \"%s\": ", LABELS_KEY);
        json_write(text, record, false);
    }
    json_free(record);
}

/* Returns what goes before the next name. */
static const char *write_name(Text *text, const char *before, const DataItem *item) {
    Json *name = json_text(item->name);
    text_print(text, "%s", before);
    json_write(text, name, false);
    json_free(name);
    text_print(text, ": ");
    return ",\n  ";
}

static void list_binary(Text *text, const char *before, const Dataset *dataset) {
    text_print(text, "%s\"" BINARY_KEY "\": {", before);
    before = "\n  ";
    for (const DataItem *item = dataset->items.items; item < dataset->items.items + dataset->items.count; item++) {
        if (!item_is_binary(item))
            continue;
        before = write_name(text, before, item);
        for (int d = 0; d < item->rank; d++)
            text_print(text, "%s%zu%s", d ? ", " : "[", item->sizes[d], d + 1 < item->rank ? "" : "]");
    }
    text_print(text, "}");
}

static void write_items(Text *text, const Dataset *dataset, bool binary) {
    const char *before = "\n  ";
    text_print(text, "{");
    for (size_t i = 0; i < dataset->items.count; i++) {
        const DataItem *item = &dataset->items.items[i];
        if (binary && item_is_binary(item))
            continue;
        before = write_name(text, before, item);
        write_array(text, item->values, item->sizes, item->rank);
    }
    if (binary && binary_data_needed(dataset))
        list_binary(text, before, dataset);
    write_labels(text, dataset);
    text_print(text, "\n}\n");
}

void stan_json_write(Text *text, const Dataset *dataset) {
    write_items(text, dataset, false);
}

void stan_json_write_small(Text *text, const Dataset *dataset) {
    write_items(text, dataset, true);
}
