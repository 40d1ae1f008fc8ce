#include "api/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/objects.h"
#include "fit/sample.h"

enum { PATH_ROOM = 80 }; /* for a fresh name's number, the staging folder and a file's name */

struct PosterityFolder {
    Path path;
    int descriptor; /* holds the lock, which ends with the process however that ends */
    bool made, holds_fit, began_run;
};

Path path_in(const char *folder, const char *format, ...) {
    char name[NAME_MAX];
    FORMAT_ARGUMENTS(name, format);
    Path path;
    if (snprintf(path.text, sizeof path.text, "%s/%s", folder, name) >= (int)sizeof path.text)
        path.text[0] = '\0';
    return path;
}

Json *folder_record(const char *path, Error *error) {
    Path file = path_in(path, FIT_RECORD);
    Text text = {0};
    if (!file_read(file.text, &text, error)) {
        error_append(error, "\nhint: a fit is a folder that `posterity sample` or another method wrote");
        return NULL;
    }
    JsonFault fault;
    Json *record = json_parse(text.bytes, text.length, &fault);
    text_free(&text);
    const char *format = json_as_text(json_get(record, "format"));
    if (format && strcmp(format, FIT_FORMAT) == 0)
        return record;
    json_free(record);
    error_set(error, "%s: error: this is not the record of a fit%s%s", file.text, fault.reason ? ": " : "",
              fault.reason ? fault.reason : "");
    return NULL;
}

static bool system_failure(Error *error, const char *path, const char *action) {
    return error_set(error, "%s: error: cannot %s: %s", path, action, strerror(errno));
}

static int is_entry(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static bool is_empty(const char *path) {
    DIR *listing = opendir(path);
    if (!listing)
        return false;
    const struct dirent *entry = readdir(listing);
    while (entry && !is_entry(entry))
        entry = readdir(listing);
    bool empty = !entry;
    closedir(listing);
    return empty;
}

static bool is_fit_file(const char *name) {
    if (fnmatch("chain-[1-9]*.csv", name, 0) == 0)
        return strcmp(name + 6 + strspn(name + 6, "0123456789"), ".csv") == 0;
    return !strcmp(name, FIT_RECORD) || !strcmp(name, FIT_PROGRAM) || !strcmp(name, FIT_DATA) ||
           !strcmp(name, FIT_BINARY_DATA) || !strcmp(name, FIT_CONFIG);
}

typedef bool FileAction(const char *file, const char *name, const char *other_folder);

/* Acts on a fit's own files until an action fails. Whatever else a person keeps there is left alone. */
static bool each_fit_file(const char *folder, FileAction *action, const char *other_folder) {
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    bool good = true;
    for (const struct dirent *entry; good && (entry = readdir(listing));) {
        Path file = path_in(folder, "%s", entry->d_name);
        good = !is_fit_file(entry->d_name) || action(file.text, entry->d_name, other_folder);
    }
    closedir(listing);
    return good;
}

static bool move_file(const char *file, const char *name, const char *to) {
    return (to ? rename(file, path_in(to, "%s", name).text) : unlink(file)) == 0;
}

/* With NULL, removes them. */
static bool move_fit_files(const char *from, const char *to) {
    return each_fit_file(from, move_file, to);
}

static bool sync_file(const char *file, const char *name, const char *other_folder) {
    (void)name, (void)other_folder;
    int descriptor = open(file, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool synced = fsync(descriptor) == 0;
    close(descriptor);
    return synced;
}

static bool make_folder(char *path) {
    if (mkdir(path, 0777) == 0)
        return true;
    char *slash = strrchr(path, '/');
    if (errno != ENOENT || !slash || slash == path)
        return false;
    *slash = '\0';
    bool parent = make_folder(path) || errno == EEXIST;
    *slash = '/';
    return parent && mkdir(path, 0777) == 0;
}

static bool exists(Path path) {
    return access(path.text, F_OK) == 0;
}

static bool holds_run(const char *path) {
    return exists(path_in(path, FIT_RESUME "/" FIT_RECORD));
}

static const char *const CHECKPOINTS[] = CHECKPOINT_FILES;

static bool holds_checkpoints(const char *path) {
    Path place = path_in(path, FIT_RESUME);
    for (int attempt = 0; attempt < ATTEMPTS; attempt++)
        if (exists(path_in(place.text, "%s", CHECKPOINTS[attempt])))
            return true;
    return false;
}

/* The record goes first, so that no checkpoint is ever taken for another run's, nor half a run for a whole one. */
static bool remove_run(const char *path) {
    Path place = path_in(path, FIT_RESUME), record = path_in(place.text, FIT_RECORD);
    if (!exists(place))
        return true;
    unlink(record.text);
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        Path file = path_in(place.text, "%s", CHECKPOINTS[attempt]);
        unlink(file.text);
    }
    return move_fit_files(place.text, NULL) && rmdir(place.text) == 0;
}

static bool check_resumable(PosterityFolder *folder, Error *error) {
    const char *path = folder->path.text;
    folder->holds_fit = true;
    if (holds_run(path))
        return true;
    return error_set(error, "%s: error: there is nothing to resume: %s", path,
                     exists(path_in(path, FIT_RECORD)) ? "this fit is finished" : "no run has left its settings here");
}

static bool check_contents(PosterityFolder *folder, PosterityFolderMode mode, Error *error) {
    const char *path = folder->path.text;
    if (mode == POSTERITY_FOLDER_RESUME)
        return check_resumable(folder, error);
    if (folder->made || is_empty(path))
        return true;
    if (exists(path_in(path, FIT_RESUME))) {
        folder->holds_fit = true;
        return mode == POSTERITY_FOLDER_REPLACE ||
               error_set(error,
                         "%s: error: this folder holds an unfinished run\n"
                         "hint: finish it with `posterity resume`, name another folder, or add --overwrite",
                         path);
    }
    Json *record = folder_record(path, error);
    folder->holds_fit = record != NULL;
    json_free(record);
    if (!folder->holds_fit)
        return error_set(error, "%s: error: this folder holds files that are not a fit\nhint: name a new or empty one",
                         path);
    return mode == POSTERITY_FOLDER_REPLACE ||
           error_set(error, "%s: error: this folder already holds a fit\nhint: name another, or add --overwrite", path);
}

static bool claim(PosterityFolder *folder, const char *wanted, PosterityFolderMode mode, Error *error) {
    char *path = folder->path.text;
    size_t length = strlen(wanted);
    while (length > 1 && wanted[length - 1] == '/')
        length--;
    if (length == 0 || length > PATH_MAX - PATH_ROOM)
        return error_set(error, "error: the name of the fit's folder is %s", length ? "too long" : "empty");
    memcpy(path, wanted, length);
    bool may_make = mode != POSTERITY_FOLDER_RESUME;
    for (int number = 2;
         may_make && !(folder->made = make_folder(path)) && errno == EEXIST && mode == POSTERITY_FOLDER_FRESH;)
        snprintf(path + length, PATH_ROOM, "-%d", number++);
    if (may_make && !folder->made && errno != EEXIST)
        return system_failure(error, path, "make this folder");
    folder->descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->descriptor < 0 || access(path, W_OK | X_OK) != 0)
        return system_failure(error, path, may_make ? "write a fit there" : "resume a run there");
    /* A file system that has no locks is no reason to stop. */
    if (flock(folder->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        folder->made = false;
        return error_set(error, "%s: error: another run is writing into this folder", path);
    }
    return check_contents(folder, mode, error);
}

PosterityFolder *posterity_folder_claim(const char *path, PosterityFolderMode mode, PosterityError *error) {
    PosterityFolder *folder = calloc(1, sizeof *folder);
    if (!folder)
        return no_memory(inner_error(error));
    folder->descriptor = -1;
    if (claim(folder, path, mode, inner_error(error)))
        return folder;
    posterity_folder_free(folder);
    return NULL;
}

const char *posterity_folder_path(const PosterityFolder *folder) {
    return folder->path.text;
}

void posterity_folder_free(PosterityFolder *folder) {
    if (!folder)
        return;
    if (folder->made && !folder->holds_fit)
        rmdir(folder->path.text);
    if (folder->descriptor >= 0)
        close(folder->descriptor);
    free(folder);
}

bool folder_begin_run(PosterityFolder *folder, Path *place, Error *error) {
    *place = path_in(folder->path.text, FIT_RESUME);
    folder->began_run = true;
    return (remove_run(folder->path.text) && mkdir(place->text, 0777) == 0) ||
           system_failure(error, place->text, "make this folder");
}

void folder_abandon_run(PosterityFolder *folder) {
    if (folder->began_run && !holds_checkpoints(folder->path.text))
        remove_run(folder->path.text);
}

bool folder_end_run(PosterityFolder *folder, Error *error) {
    const char *path = folder->path.text;
    if (holds_checkpoints(path)) {
        if (!each_fit_file(path, sync_file, NULL))
            return system_failure(error, path, "write the fit");
        fsync(folder->descriptor); /* for the files' names; not every file system can */
    }
    return remove_run(path) || system_failure(error, path, "remove " FIT_RESUME " from this folder");
}

bool folder_begin(PosterityFolder *folder, Path *place, Error *error) {
    *place = folder->holds_fit ? path_in(folder->path.text, ".incoming") : folder->path;
    return !folder->holds_fit || mkdir(place->text, 0777) == 0 ||
           (errno == EEXIST && move_fit_files(place->text, NULL)) ||
           system_failure(error, place->text, "make this folder");
}

bool folder_end(PosterityFolder *folder, const Path *place, bool complete, Error *error) {
    const char *path = folder->path.text;
    if (!complete)
        move_fit_files(place->text, NULL);
    else if (folder->holds_fit && !(move_fit_files(path, NULL) && move_fit_files(place->text, path)))
        return system_failure(error, place->text, "move the new fit from here into the old one's place");
    if (folder->holds_fit)
        rmdir(place->text);
    folder->holds_fit |= complete;
    return complete;
}
