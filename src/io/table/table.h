/* CSV and TSV files, as spreadsheets and people write them. */
#pragma once

#include "base/dataset.h"
#include "io/text.h"

/* Adds the columns to the dataset. One that cannot be read gets a fault, since the model may never ask for it. */
bool table_parse(Dataset *dataset, const char *path, const FileView *file, Error *error);

/* Reads a table or Stan's JSON, whichever the file holds. */
bool data_file_read(Dataset *dataset, const char *path, Error *error);
