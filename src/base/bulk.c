#include "base/bulk.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Faults on small pages would take longer than filling them. This is only advice, so its failure does not matter. */
static void ask_for_huge_pages(char *bytes, size_t size) {
    size_t before = (uintptr_t)bytes % (size_t)sysconf(_SC_PAGESIZE);
    madvise(bytes - before, before + size, MADV_HUGEPAGE);
}

int bulk_grow(Bulk *bulk, size_t size) {
    if (bulk->place != BULK_IN_MEMORY)
        return bulk_grow_in_file(bulk, size, NULL);
    void *bytes = realloc(bulk->bytes, size ? size : 1);
    if (!bytes)
        return ENOMEM;
    if (size >= 2 * (size_t)BULK_BYTES)
        ask_for_huge_pages(bytes, size);
    *bulk = (Bulk){.bytes = bytes, .size = size};
    return 0;
}

static int open_nameless(const char *folder) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/.posterity-XXXXXX", folder);
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path);
    return descriptor;
}

/* The disk's blocks are taken now, since a mapping that meets a full disk raises SIGBUS. */
int bulk_grow_in_file(Bulk *bulk, size_t size, const char *folder) {
    bool is_new = bulk->place == BULK_IN_MEMORY;
    int descriptor = is_new ? open_nameless(folder) : bulk->descriptor;
    if (descriptor < 0)
        return errno;
    int failure = posix_fallocate(descriptor, 0, (off_t)size);
    void *bytes = failure  ? MAP_FAILED
                  : is_new ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)
                           : mremap(bulk->bytes, bulk->size, size, MREMAP_MAYMOVE);
    if (bytes == MAP_FAILED) {
        failure = failure ? failure : errno;
        if (is_new)
            close(descriptor);
        return failure;
    }
    if (is_new && bulk->bytes) {
        memcpy(bytes, bulk->bytes, bulk->size < size ? bulk->size : size);
        free(bulk->bytes);
    }
    *bulk = (Bulk){bytes, size, BULK_IN_FILE, descriptor};
    return 0;
}

int bulk_grow_anywhere(Bulk *bulk, size_t size, const char *folder) {
    return folder && size >= BULK_BYTES && bulk_grow_in_file(bulk, size, folder) == 0 ? 0 : bulk_grow(bulk, size);
}

void bulk_settle(Bulk *bulk) {
    if (bulk->place != BULK_IN_FILE)
        return;
    close(bulk->descriptor);
    bulk->place = BULK_IN_CLOSED_FILE;
}

void bulk_set_aside(const Bulk *bulk) {
    if (bulk->place != BULK_IN_MEMORY)
        madvise(bulk->bytes, bulk->size, MADV_DONTNEED);
}

void bulk_free(Bulk *bulk) {
    bulk_settle(bulk);
    if (bulk->place == BULK_IN_MEMORY)
        free(bulk->bytes);
    else
        munmap(bulk->bytes, bulk->size);
    *bulk = (Bulk){0};
}
