/* JSON values, through json-c. NULL is JSON's null, and whatever reads a value takes one of any kind. */
#pragma once

#include <stdint.h>

#include "io/text.h"

typedef struct json_object Json;

typedef enum { JSON_NULL, JSON_FLAG, JSON_NUMBER, JSON_TEXT, JSON_LIST, JSON_RECORD } JsonKind;

/* Where and why a text is not JSON. */
typedef struct {
    size_t offset;
    const char *reason; /* NULL when it is JSON */
} JsonFault;

/* The text must end in a zero byte. Comments, single quotes and a comma after the last item are taken. */
Json *json_parse(const char *text, size_t length, JsonFault *fault);
void json_write(Text *text, Json *value, bool indented);
void json_free(Json *value);
Json *json_copy(Json *value);

Json *json_record(void);
Json *json_list(void);
Json *json_text(const char *text); /* NULL gives null */
Json *json_flag(bool flag);
Json *json_count(uint64_t count);
Json *json_number(double number); /* NaN gives null, and the infinities "Inf" and "-Inf" */
Json *json_numbers(const double *numbers, size_t count);

/* These take over the value and return it. */
Json *json_put(Json *record, const char *key, Json *value);
Json *json_append(Json *list, Json *value);

JsonKind json_kind(const Json *value);
Json *json_get(const Json *record, const char *key); /* borrowed, as is json_at's result */
size_t json_length(const Json *list);
Json *json_at(const Json *list, size_t index);
const char *json_as_text(Json *value); /* NULL unless it is text */
bool json_as_flag(const Json *value);
uint64_t json_as_count(const Json *value); /* 0 unless it is a whole number */
double json_as_number(Json *value);        /* undoes json_number; NaN for anything else */

/* Visits a record's entries in order until a visit returns false, and says whether none did. */
bool json_each(Json *record, bool (*visit)(void *context, const char *key, Json *value), void *context);
