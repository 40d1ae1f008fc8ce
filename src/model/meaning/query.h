/* How a query is made: a recipe builds its result from the parameters' values, once for all lanes if it can be traced,
 * and otherwise again for each lane on plain numbers. */
#pragma once

#include "model/meaning/meaning.h"

/* `values` is a vector of the parameters as the evaluator stores them. The tracer's checks apply to the result. */
typedef Value (*Recipe)(Query *query, Meaning *meaning, Value values, void *closure);

typedef struct {
    Recipe recipe;
    void *closure;
    size_t closure_size;        /* the query keeps a copy of this many bytes; with 0 the closure must outlive it */
    size_t plain_rows;          /* of the result, for a recipe that can run on plain numbers; otherwise 0 */
    const char *if_untraceable; /* a note for the error; may be NULL */
} QuerySetup;

Query *query_make(const Model *model, QuerySetup setup, int lanes, Error *error);
/* A note that the query has already is not added again. */
void query_add_note(Query *query, const char *format, ...) PRINTF_LIKE(2);
/* Names the result's rows. If the recipe then stops as untraceable, it runs on plain numbers with `plain_rows`. */
void query_set_columns(Query *query, const ModelColumn *columns, size_t plain_rows);
/* Memory that lasts as long as the query, for a recipe's use. */
Arena *query_arena(Query *query);

/* The parameters' values in the order of their columns. */
Value values_as_columns(const Meaning *meaning, Value values);
Value columns_as_values(const Meaning *meaning, Value columns);
