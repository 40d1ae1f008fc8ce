/* One block of memory that may be very large. It lies in memory or in a mapped file, whose pages the system can write
 * out and drop as it needs. */
#pragma once

#include <stddef.h>

/* Smaller blocks are not worth a file or huge pages. */
enum { BULK_BYTES = 2 << 20 };

/* Starts as `{0}`. */
typedef struct {
    void *bytes;
    size_t size;
    enum { BULK_IN_MEMORY, BULK_IN_FILE, BULK_IN_CLOSED_FILE } place;
    int descriptor; /* of the file, which has no name */
} Bulk;

/* Each keeps the contents, and returns an errno or 0. A block that is in a file stays there. */
int bulk_grow(Bulk *bulk, size_t size);
int bulk_grow_in_file(Bulk *bulk, size_t size, const char *folder);
/* In a file if the block is large, `folder` is not NULL and has room; otherwise in memory. */
int bulk_grow_anywhere(Bulk *bulk, size_t size, const char *folder);

/* For a block that will not grow again, so that it takes no descriptor. */
void bulk_settle(Bulk *bulk);
/* Gives back the memory of a block that is in a file. It can still be read and written. */
void bulk_set_aside(const Bulk *bulk);
void bulk_free(Bulk *bulk);
