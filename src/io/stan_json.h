/* Data and starting values in Stan's JSON format. */
#pragma once

#include "base/dataset.h"
#include "base/source.h"
#include "io/text.h"

/* Adds the variables to the dataset, which must not have their names already. A variable that is not a rectangular
 * array of numbers goes among the dataset's faults, since the model may never ask for it. A failure adds nothing. */
bool stan_json_parse(Dataset *dataset, const Source *source, Error *error);
bool stan_json_read(Dataset *dataset, const char *path, Error *error);

/* Text that stan_json_parse turns into the same items. A tuple's fields stand apart, as "t.1" and "t.2". */
void stan_json_write(Text *text, const Dataset *dataset);
/* The same, but large arrays are only listed; binary_data_write does the rest. */
void stan_json_write_small(Text *text, const Dataset *dataset);
