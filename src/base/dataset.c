#include "base/dataset.h"

#include <string.h>

const DataItem *dataset_find(const Dataset *dataset, const char *name) {
    for (size_t i = 0; dataset && i < dataset->items.count; i++)
        if (strcmp(dataset->items.items[i].name, name) == 0)
            return &dataset->items.items[i];
    return NULL;
}

const char *dataset_fault(const Dataset *dataset, const char *name) {
    for (size_t i = 0; dataset && i < dataset->faults.count; i++) {
        const DataFault *fault = &dataset->faults.items[i];
        size_t length = strlen(fault->name);
        if (strncmp(fault->name, name, length) == 0 && (name[length] == '\0' || name[length] == '.'))
            return fault->message;
    }
    return NULL;
}

void dataset_free(Dataset *dataset) {
    arena_free(&dataset->arena);
    *dataset = (Dataset){0};
}
