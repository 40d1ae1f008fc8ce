/* What a cell of a spreadsheet holds. */
#pragma once

#include "io/table/records.h"

typedef enum {
    CELL_EMPTY,
    CELL_MISSING, /* NA and its like */
    CELL_TEXT,
    CELL_WHOLE, /* a number with no decimal mark */
    CELL_POINT,
    CELL_COMMA,
    /* As in 1.234 and 1,234, where the mark may separate thousands. The value takes it as a decimal mark. */
    CELL_DOUBTFUL_POINT,
    CELL_DOUBTFUL_COMMA,
    CELL_KINDS
} CellKind;

/* Sets the value unless the cell is text. */
CellKind cell_read(TableCell cell, double *value);
