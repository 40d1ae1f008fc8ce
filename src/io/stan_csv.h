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
    const char *start, *end; /* without its line ending */
    const char *next, *last; /* the rest of the file */
    size_t number;
} CsvLine;

/* A file that is read from top to bottom, and need not fit in memory. */
typedef struct {
    const char *comments; /* all that stands above the header */
    const char **names;
    size_t columns;
    size_t warmup_rows, rows; /* `rows` counts the draws alone */

    const char *path; /* borrowed */
    FileView file;
    CsvLine line;
    size_t forgotten; /* bytes */
    Arena arena;
} StanCsv;

/* Reads the header and counts the rows. Close it even if this fails. */
bool stan_csv_open(StanCsv *csv, const char *path, Error *error);
/* Reads the next rows, warm-up first, laid out as for stan_csv_write_rows. With NULL for values it only checks them. */
bool stan_csv_read_rows(StanCsv *csv, double *values, size_t rows, size_t stride, Error *error);
void stan_csv_close(StanCsv *csv);

/* A column's name as people write it: "a[1,2]" for "a.1.2", "t[1].2" for "t.1:2" and "z[3].real" for "z.3.real".
 * NULL if memory ran out. */
const char *stan_csv_label(Arena *arena, const char *name);
