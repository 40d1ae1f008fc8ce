/* Large arrays as plain doubles, in a file beside the JSON that lists them: text would take longer than the fit. */
#pragma once

#include "base/dataset.h"
#include "io/text.h"

/* No Stan variable can have this name. Its fields hold each array's sizes, in the order of the file. */
#define BINARY_KEY "binary__"

static inline bool item_is_binary(const DataItem *item) {
    return item->count > 1000 * 1000;
}

bool binary_data_needed(const Dataset *dataset);
void binary_data_write(OutputFile *file, const Dataset *dataset);

/* Turns those items from `first` on that are fields of BINARY_KEY into their arrays. For a.json they are in a.bin.
 * Raises the trap of the dataset's arena. */
void binary_data_read(Dataset *dataset, size_t first, const char *json_path);
