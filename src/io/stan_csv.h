/* One chain in Stan's CSV format: comments, a header, any warm-up rows, more comments, the draws, and a last comment.
 */
#pragma once

#include "base/arena.h"
#include "io/text.h"

/* The comment that parts warm-up from the draws. */
#define STAN_CSV_ADAPTED "# Adaptation terminated"

/* Column k of row r is values[k * stride + r]. Each value reads back exactly. */
void stan_csv_write_rows(OutputFile *file, const double *values, size_t rows, size_t columns, size_t stride);

typedef struct {
    const char *comments; /* all that stands above the header */
    const char **names;
    size_t columns;
    size_t warmup_rows, rows; /* `rows` counts the draws alone */
    const double *values;     /* row after row, warm-up first */
} StanCsv;

/* The result lives in the arena, which needs no trap. */
bool stan_csv_read(const char *path, Arena *arena, StanCsv *csv, Error *error);

/* A column's name as people write it: "a[1,2]" for "a.1.2", "t[1].2" for "t.1:2" and "z[3].real" for "z.3.real".
 * NULL if memory ran out. */
const char *stan_csv_label(Arena *arena, const char *name);
