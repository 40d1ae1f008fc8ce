/* Where a table's values lie: in memory or, when they are many, in a mapped file, whose pages the system can write out
 * and drop as it needs. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "fit/draws.h"

#define DRAWS_FEWER "ask for fewer draws, or save less with --keep or --thin"

static const double SMALL_BYTES = 8 << 20, MEMORY_BYTES_MAX = 1e9, MEMORY_SHARE = 1.0 / 8;
/* The least text for a value and its comma, on average: a continuous parameter's, and any other. */
enum { PARAMETER_TEXT = 17, OTHER_TEXT = 2 };

/* A row of a wide table touches a page for each column. This is only advice, so its failure does not matter. */
static void ask_for_huge_pages(double *values, size_t bytes) {
    size_t before = (uintptr_t)values % (size_t)sysconf(_SC_PAGESIZE);
    if ((double)bytes >= SMALL_BYTES)
        madvise((char *)values - before, before + bytes, MADV_HUGEPAGE);
}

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

static int open_nameless(const char *folder) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/.table-XXXXXX", folder);
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path);
    return descriptor;
}

/* Returns an errno or 0. The blocks are taken now, since a mapping that meets a full disk raises SIGBUS. */
static int map_values(const Draws *draws, DrawTable *table, size_t bytes) {
    int descriptor = table->mapped ? table->descriptor : open_nameless(table_folder(draws));
    if (descriptor < 0)
        return errno;
    int failure = posix_fallocate(descriptor, 0, (off_t)bytes);
    void *values = failure         ? MAP_FAILED
                   : table->mapped ? mremap(table->values, table->mapped, bytes, MREMAP_MAYMOVE)
                                   : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (values == MAP_FAILED) {
        failure = failure ? failure : errno;
        if (!table->mapped)
            close(descriptor);
        return failure;
    }
    if (!table->mapped && table->values) {
        memcpy(values, table->values, draws_width(draws) * draws->chains * table->rows * sizeof(double));
        free(table->values);
    }
    *table = (DrawTable){table->rows, values, bytes, descriptor};
    return 0;
}

bool draws_reserve(const Draws *draws, DrawTable *table, double count, Error *error) {
    double bytes = count * sizeof(double);
    if (bytes < 0x1p53 && (table->mapped || belongs_on_disk(draws, bytes))) {
        int failure = map_values(draws, table, (size_t)bytes);
        return !failure || error_set(error, "%s: error: cannot set aside %.3g GB here for the draws: %s\nhint: %s",
                                     table_folder(draws), bytes / 1e9, strerror(failure),
                                     draws->folder ? DRAWS_FEWER
                                                   : "they are too many for memory; name a folder with room in TMPDIR");
    }
    double *values = bytes < 0x1p53 ? realloc(table->values, (size_t)bytes + 1) : NULL;
    if (!values)
        return error_set(error, "error: cannot set aside %.3g GB for the draws: %s\nhint: " DRAWS_FEWER, bytes / 1e9,
                         strerror(ENOMEM));
    table->values = values;
    ask_for_huge_pages(values, (size_t)bytes);
    return true;
}

void draws_release(DrawTable *table) {
    if (table->mapped) {
        munmap(table->values, table->mapped);
        close(table->descriptor);
    } else {
        free(table->values);
    }
}

bool draws_check_room(const Draws *draws, size_t rows, Error *error) {
    double row_bytes = (double)draws->method_column_count * OTHER_TEXT;
    for (size_t c = 0; c < draws->column_count; c++) {
        const ModelColumn *column = &draws->columns[c];
        bool continuous = column->block == BLOCK_PARAMETERS && !column->integer && !column->constant;
        row_bytes += continuous ? PARAMETER_TEXT : OTHER_TEXT;
    }
    double needed = row_bytes * (double)draws->chains * (double)rows;
    struct statvfs disk;
    /* Some file systems report no size at all. */
    if (!draws->folder || statvfs(draws->folder, &disk) != 0 || disk.f_blocks == 0)
        return true;
    double available = (double)disk.f_bfree * (double)disk.f_frsize;
    return needed <= available ||
           error_set(error,
                     "%s: error: the draws need at least %.0f MB, but this disk has %.0f MB free\nhint: " DRAWS_FEWER,
                     draws->folder, ceil(needed / 1e6), floor(available / 1e6));
}
