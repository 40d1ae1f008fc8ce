#include "io/binary_data.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the file holds the doubles as they lie in memory");

static const char PREFIX[] = BINARY_KEY ".";

bool binary_data_needed(const Dataset *dataset) {
    bool needed = false;
    for (size_t i = 0; i < dataset->items.count; i++)
        needed |= item_is_binary(&dataset->items.items[i]);
    return needed;
}

void binary_data_write(OutputFile *file, const Dataset *dataset) {
    for (size_t i = 0; i < dataset->items.count; i++) {
        const DataItem *item = &dataset->items.items[i];
        if (item_is_binary(item))
            file_write(file, (const char *)item->values, item->count * sizeof(double));
    }
}

static bool lists_sizes(const DataItem *item) {
    return strncmp(item->name, PREFIX, sizeof PREFIX - 1) == 0;
}

/* NaN if they are not sizes. */
static double count_listed(const DataItem *item) {
    double count = item->count <= RANK_MAX ? 1 : NAN;
    for (size_t d = 0; d < item->count; d++)
        count *= item->values[d] >= 1 && item->values[d] == floor(item->values[d]) ? item->values[d] : NAN;
    return count;
}

static double *read_doubles(Arena *arena, const char *path, double count, const char *json_path) {
    struct stat status;
    if (stat(path, &status) != 0)
        trap_raise(arena->trap, "%s: error: cannot read the large arrays of %s: %s", path, json_path, strerror(errno));
    if ((double)status.st_size != count * sizeof(double))
        trap_raise(arena->trap,
                   "%s: error: this has %lld bytes, which does not fit the sizes under " BINARY_KEY " in %s", path,
                   (long long)status.st_size, json_path);
    double *values = arena_take(arena, (size_t)count, sizeof *values);
    FILE *file = fopen(path, "rbe");
    bool whole = file && fread(values, sizeof *values, (size_t)count, file) == (size_t)count;
    int failure = errno;
    if (file)
        fclose(file);
    if (!whole)
        trap_raise(arena->trap, "%s: error: cannot read it: %s", path, strerror(failure));
    for (size_t i = 0; i < (size_t)count; i++) /* other NaNs have meanings within the engine */
        if (isnan(values[i]) && !is_missing(values[i]))
            values[i] = NAN;
    return values;
}

void binary_data_read(Dataset *dataset, size_t first, const char *json_path) {
    double count = 0;
    for (size_t i = first; i < dataset->items.count; i++)
        count += lists_sizes(&dataset->items.items[i]) ? count_listed(&dataset->items.items[i]) : 0;
    if (count == 0)
        return;
    const char *ending = strrchr(json_path, '.');
    int stem = (int)(ending && !strchr(ending, '/') ? (size_t)(ending - json_path) : strlen(json_path));
    const char *path = arena_format(&dataset->arena, "%.*s.bin", stem, json_path);
    const double *next = read_doubles(&dataset->arena, path, count, json_path);
    for (DataItem *item = dataset->items.items + first; item < dataset->items.items + dataset->items.count; item++) {
        if (!lists_sizes(item))
            continue;
        DataItem array = {item->name + sizeof PREFIX - 1, item->origin, (int)item->count,
                          .count = (size_t)count_listed(item), .values = next};
        if (dataset_find(dataset, array.name))
            trap_raise(dataset->arena.trap, "%s: error: %s is given twice", json_path, array.name);
        for (int d = 0; d < array.rank; d++)
            array.sizes[d] = (size_t)item->values[d];
        next += array.count;
        *item = array;
    }
}
