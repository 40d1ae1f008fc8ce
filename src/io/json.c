#include "io/json.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include <json-c/json.h>

#include "io/number.h"

Json *json_parse(const char *text, size_t length, JsonFault *fault) {
    json_tokener *tokener = length < INT_MAX ? json_tokener_new() : NULL;
    *fault = (JsonFault){0, "it is too large"};
    if (!tokener)
        return NULL;
    Json *value = json_tokener_parse_ex(tokener, text, (int)length + 1);
    enum json_tokener_error status = json_tokener_get_error(tokener);
    size_t end = json_tokener_get_parse_end(tokener);
    json_tokener_free(tokener);
    *fault = (JsonFault){end < length ? end : length, NULL};
    if (status != json_tokener_success)
        fault->reason = end >= length ? "it ends too soon" : json_tokener_error_desc(status);
    else if (end < length)
        fault->reason = "there is more after its end";
    if (!fault->reason)
        return value;
    json_object_put(value);
    return NULL;
}

void json_write(Text *text, Json *value, bool indented) {
    int flags = JSON_C_TO_STRING_NOSLASHESCAPE | (indented ? JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED : 0);
    size_t length;
    const char *bytes = json_object_to_json_string_length(value, flags, &length);
    if (bytes)
        text_add(text, bytes, length);
    else
        text->failed = true;
}

void json_free(Json *value) {
    json_object_put(value);
}

Json *json_copy(Json *value) {
    Json *copy = NULL;
    return value && json_object_deep_copy(value, &copy, NULL) == 0 ? copy : NULL;
}

Json *json_record(void) {
    return json_object_new_object();
}

Json *json_list(void) {
    return json_object_new_array();
}

Json *json_text(const char *text) {
    return text ? json_object_new_string(text) : NULL;
}

Json *json_flag(bool flag) {
    return json_object_new_boolean(flag);
}

Json *json_count(uint64_t count) {
    return json_object_new_uint64(count);
}

Json *json_number(double number) {
    if (!isfinite(number))
        return isnan(number) ? NULL : json_text(number > 0 ? "Inf" : "-Inf");
    char digits[NUMBER_TEXT_MAX + 1];
    digits[number_to_text(number, digits)] = '\0';
    return json_object_new_double_s(number, digits);
}

Json *json_numbers(const double *numbers, size_t count) {
    Json *list = json_list();
    for (size_t i = 0; i < count; i++)
        json_append(list, json_number(numbers[i]));
    return list;
}

Json *json_put(Json *record, const char *key, Json *value) {
    if (json_kind(record) == JSON_RECORD && json_object_object_add(record, key, value) == 0)
        return value;
    json_free(value);
    return NULL;
}

Json *json_append(Json *list, Json *value) {
    if (json_kind(list) == JSON_LIST && json_object_array_add(list, value) == 0)
        return value;
    json_free(value);
    return NULL;
}

JsonKind json_kind(const Json *value) {
    switch (json_object_get_type(value)) {
    case json_type_boolean: return JSON_FLAG;
    case json_type_double:
    case json_type_int: return JSON_NUMBER;
    case json_type_string: return JSON_TEXT;
    case json_type_array: return JSON_LIST;
    case json_type_object: return JSON_RECORD;
    default: return JSON_NULL;
    }
}

Json *json_get(const Json *record, const char *key) {
    return json_object_object_get(record, key);
}

size_t json_length(const Json *list) {
    return json_kind(list) == JSON_LIST ? json_object_array_length(list) : 0;
}

Json *json_at(const Json *list, size_t index) {
    return index < json_length(list) ? json_object_array_get_idx(list, index) : NULL;
}

const char *json_as_text(Json *value) {
    return json_kind(value) == JSON_TEXT ? json_object_get_string(value) : NULL;
}

bool json_as_flag(const Json *value) {
    return json_kind(value) == JSON_FLAG && json_object_get_boolean(value);
}

uint64_t json_as_count(const Json *value) {
    return json_object_is_type(value, json_type_int) ? json_object_get_uint64(value) : 0;
}

double json_as_number(Json *value) {
    if (json_kind(value) == JSON_NUMBER)
        return json_object_get_double(value);
    const char *text = json_as_text(value);
    double number;
    return text && number_from_text(text, text + strlen(text), &number) ? number : NAN;
}

bool json_each(Json *record, bool (*visit)(void *context, const char *key, Json *value), void *context) {
    if (json_kind(record) != JSON_RECORD)
        return true;
    struct json_object_iterator at = json_object_iter_begin(record), end = json_object_iter_end(record);
    for (; !json_object_iter_equal(&at, &end); json_object_iter_next(&at))
        if (!visit(context, json_object_iter_peek_name(&at), json_object_iter_peek_value(&at)))
            return false;
    return true;
}
