/* A file of entries that only grows, and is whole whenever the process dies: an entry counts once it is on the disk.
 * The same calls write an entry and read it back, so a layout is stated once. Numbers are as this machine has them. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

/* Starts as `{.path = path}`. After a failure the calls do nothing, and journal_check reports it. */
typedef struct {
    const char *path; /* borrowed */
    FILE *file;
    bool reading;
    int failure;     /* an errno; EILSEQ is damage */
    uint64_t length; /* of the entries that count */
    uint64_t hash;
} Journal;

/* Starts to read the next entry. False when there is none, or no file. */
bool journal_next(Journal *journal);
/* Starts to write an entry, after those that were read. */
void journal_append(Journal *journal);

/* For a stream of the caller's, which has one entry and no length. NULL is a failure to open it. */
void journal_use(Journal *journal, FILE *stream, bool reading);

void journal_transfer(Journal *journal, void *bytes, size_t size);
#define JOURNAL_FIELD(journal, field) journal_transfer(journal, &(field), sizeof(field))

/* Transfers a checksum. Says whether all so far is intact and `sound`, so that what was read can be used. */
bool journal_seal(Journal *journal, bool sound);

/* Ends the entry. One that was written is on the disk when this returns true. */
bool journal_end(Journal *journal, Error *error);
bool journal_check(const Journal *journal, Error *error);
void journal_close(Journal *journal);
