/* Delimited text as rows of cells, through libcsv. */
#pragma once

#include "io/text.h"

typedef struct {
    const char *text; /* without quotes and needless spaces; ends in a zero byte */
    size_t length;
} TableCell;

/* Rows count from 1, blank ones included, as in a spreadsheet. */
typedef struct {
    void (*cell)(void *context, size_t row, size_t place, TableCell cell);
    bool (*row_end)(void *context, size_t row, size_t cells); /* not for blank lines; false stops the reading */
    void *context;
} RecordVisitor;

/* Returns the row in which a quote opens that never closes, or 0. The visitor may raise the trap. */
size_t records_read(const FileView *file, char separator, RecordVisitor visitor, Trap *trap);
