/* How a query is made: a recipe builds its result from the parameters' values, once for all lanes if it can be traced,
 * and otherwise again for each lane on plain numbers. */
#pragma once

#include "model/meaning/meaning.h"

/* `values` is a vector of the parameters as the evaluator stores them. The tracer's checks apply to the result. */
typedef Value (*Recipe)(Query *query, Meaning *meaning, Value values, void *closure);

typedef struct {
    Recipe recipe;
    void *closure;     /* must outlive the query */
    size_t plain_rows; /* of the result, for a recipe that can run on plain numbers; otherwise 0 */
} QuerySetup;

Query *query_make(const Model *model, QuerySetup setup, int lanes, Error *error);
/* A note that the query has already is not added again. */
void query_add_note(Query *query, const char *format, ...) PRINTF_LIKE(2);
/* Memory that lasts as long as the query, for a recipe's use. */
Arena *query_arena(Query *query);

/* The parameters' values in the order of their columns. */
Value values_as_columns(const Meaning *meaning, Value values);
Value columns_as_values(const Meaning *meaning, Value columns);
