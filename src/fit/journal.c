/* The file opens with the length of its entries, which is rewritten only after a new entry has reached the disk. */
#include "fit/journal.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"

static void require(Journal *journal, bool done) {
    if (!done && !journal->failure)
        journal->failure = journal->file && feof(journal->file) ? EILSEQ : errno;
}

static off_t end_of_entries(const Journal *journal) {
    return (off_t)(sizeof journal->length + journal->length);
}

bool journal_next(Journal *journal) {
    journal->reading = true;
    journal->hash = 0;
    if (!journal->file) {
        journal->file = fopen(journal->path, "r+be");
        require(journal, journal->file || errno == ENOENT);
        if (!journal->file || fread(&journal->length, sizeof journal->length, 1, journal->file) != 1)
            return false;
    }
    return !journal->failure && (uint64_t)ftello(journal->file) - sizeof journal->length < journal->length;
}

void journal_append(Journal *journal) {
    journal->reading = false;
    journal->hash = 0;
    if (!journal->file)
        journal->file = fopen(journal->path, "wbe");
    require(journal, journal->file && fseeko(journal->file, end_of_entries(journal), SEEK_SET) == 0);
}

void journal_use(Journal *journal, FILE *stream, bool reading) {
    journal->file = stream;
    journal->reading = reading;
    require(journal, stream);
}

void journal_transfer(Journal *journal, void *bytes, size_t size) {
    if (journal->failure || size == 0)
        return;
    require(journal, journal->reading ? fread(bytes, size, 1, journal->file) : fwrite(bytes, size, 1, journal->file));
    journal->hash = hash_bytes(journal->hash, bytes, size);
}

bool journal_seal(Journal *journal, bool sound) {
    uint64_t expected = journal->hash, found = expected;
    JOURNAL_FIELD(journal, found);
    if (!journal->failure && (found != expected || !sound))
        journal->failure = EILSEQ;
    return !journal->failure;
}

static void commit(Journal *journal) {
    int descriptor = fileno(journal->file);
    require(journal, fflush(journal->file) == 0 && fdatasync(descriptor) == 0);
    if (journal->failure)
        return;
    journal->length = (uint64_t)ftello(journal->file) - sizeof journal->length;
    require(journal, pwrite(descriptor, &journal->length, sizeof journal->length, 0) > 0 && fdatasync(descriptor) == 0);
}

bool journal_end(Journal *journal, Error *error) {
    if (journal_seal(journal, true) && !journal->reading)
        commit(journal);
    return journal_check(journal, error);
}

bool journal_check(const Journal *journal, Error *error) {
    if (journal->failure == EILSEQ)
        return error_set(error,
                         "%s: error: this checkpoint is damaged, or belongs to another run\n"
                         "hint: remove it and resume, which repeats its work from the seed",
                         journal->path);
    return !journal->failure || error_set(error, "%s: error: cannot %s it: %s", journal->path,
                                          journal->reading ? "read" : "write", strerror(journal->failure));
}

void journal_close(Journal *journal) {
    if (journal->file)
        fclose(journal->file);
    journal->file = NULL;
}
