/* Where a table's values lie: in memory or, when they are many, in a mapped file. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "fit/draws.h"

#define DRAWS_FEWER "ask for fewer draws, or save less with --keep or --thin"

static const double SMALL_BYTES = 8 << 20, MEMORY_BYTES_MAX = 1e9, MEMORY_SHARE = 1.0 / 8;
/* The least text for a value and its comma, on average: a continuous parameter's, transformed or not, and any other. */
enum { PARAMETER_TEXT = 17, OTHER_TEXT = 2 };

double memory_allowance(void) {
    double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    struct rlimit limit;
    if (getrlimit(RLIMIT_DATA, &limit) == 0)
        memory = fmin(memory, (double)limit.rlim_cur);
    return fmax(SMALL_BYTES, MEMORY_SHARE * memory);
}

/* The folder for temporary files may be small, so it is used only for want of memory. */
static bool belongs_on_disk(const Draws *draws, double bytes) {
    return bytes > SMALL_BYTES && (bytes > memory_allowance() || (draws->folder && bytes > MEMORY_BYTES_MAX));
}

/* Not /tmp, which often lies in memory. */
static const char *table_folder(const Draws *draws) {
    const char *chosen = secure_getenv("TMPDIR");
    return draws->folder ? draws->folder : chosen && *chosen ? chosen : "/var/tmp";
}

bool draws_reserve(const Draws *draws, DrawTable *table, double count, Error *error) {
    double bytes = count * sizeof(double);
    bool on_disk = bytes < 0x1p53 && (table->bulk.place != BULK_IN_MEMORY || belongs_on_disk(draws, bytes));
    int failure = on_disk          ? bulk_grow_in_file(&table->bulk, (size_t)bytes, table_folder(draws))
                  : bytes < 0x1p53 ? bulk_grow(&table->bulk, (size_t)bytes)
                                   : ENOMEM;
    table->values = table->bulk.bytes;
    if (failure && on_disk)
        return error_set(error, "%s: error: cannot set aside %.3g GB here for the draws: %s\nhint: %s",
                         table_folder(draws), bytes / 1e9, strerror(failure),
                         draws->folder ? DRAWS_FEWER
                                       : "they are too many for memory; name a folder with room in TMPDIR");
    return !failure || error_set(error, "error: cannot set aside %.3g GB for the draws: %s\nhint: " DRAWS_FEWER,
                                 bytes / 1e9, strerror(failure));
}

bool draws_check_room(const Draws *draws, size_t rows, Error *error) {
    double row_bytes = (double)draws->method_column_count * OTHER_TEXT;
    for (size_t c = 0; c < draws->column_count; c++) {
        const ModelColumn *column = &draws->columns[c];
        bool continuous = column->block <= BLOCK_TRANSFORMED_PARAMETERS && !column->integer && !column->constant;
        row_bytes += continuous ? PARAMETER_TEXT : OTHER_TEXT;
    }
    double all_rows = (double)draws->chains * (double)rows,
           table = all_rows * (double)draws_width(draws) * sizeof(double);
    double needed = row_bytes * all_rows + (belongs_on_disk(draws, table) ? table : 0);
    struct statvfs disk;
    /* Some file systems report no size at all. */
    if (!draws->folder || statvfs(draws->folder, &disk) != 0 || disk.f_blocks == 0)
        return true;
    /* The superuser may dip into the disk's reserve, but a large fit should not count on it. */
    double available = (double)(needed < SMALL_BYTES ? disk.f_bfree : disk.f_bavail) * (double)disk.f_frsize;
    return needed <= available ||
           error_set(error,
                     "%s: error: the draws need at least %.0f MB, but this disk has %.0f MB free\nhint: " DRAWS_FEWER,
                     draws->folder, ceil(needed / 1e6), floor(available / 1e6));
}
