/* Finding a table's separator and its header from the first rows. A wrong guess cannot go unnoticed, since the model
 * must find its variables' names in that header. */
#pragma once

#include "io/table/records.h"

typedef struct {
    char separator;
    size_t header_row;  /* 0 if there is none */
    bool has_row_names; /* each row starts with a cell that the header lacks, as R's write.table has it */
} Dialect;

Dialect dialect_find(const FileView *file, Trap *trap);
