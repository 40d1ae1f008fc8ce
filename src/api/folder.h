/* Writing into a claimed folder without ever leaving it worse than it was. */
#pragma once

#include <limits.h>

#include "io/json.h"
#include "posterity.h"

#define FIT_FORMAT "posterity-fit"
#define FIT_RECORD "fit.json"
#define FIT_PROGRAM "model.stan"
#define FIT_DATA "data.json"
#define FIT_BINARY_DATA "data.bin"
#define FIT_CONFIG "chain-1_config.json"
#define FIT_CHAIN "chain-%zu.csv"
#define FIT_RESUME ".resume" /* a folder within, for as long as the run is unfinished */
enum { FIT_FORMAT_VERSION = 1 };

typedef struct {
    char text[PATH_MAX];
} Path;

/* A path that would be too long comes out empty, and so names nothing. */
Path path_in(const char *folder, const char *format, ...) PRINTF_LIKE(2);

/* The folder's fit.json, of any version; NULL if it has none. */
Json *folder_record(const char *path, Error *error);

/* Makes an empty FIT_RESUME, in place of any earlier run's. */
bool folder_begin_run(PosterityFolder *folder, Path *place, Error *error);
/* Removes FIT_RESUME if this claim made it and it holds no checkpoint: nothing is lost by that. */
void folder_abandon_run(PosterityFolder *folder);
/* Removes FIT_RESUME, once the fit that takes its place is safely on the disk. */
bool folder_end_run(PosterityFolder *folder, Error *error);

/* Says where to write the fit's files: the folder itself, or a place inside it while it holds an older fit. */
bool folder_begin(PosterityFolder *folder, Path *place, Error *error);
/* Puts what was written in the old fit's place or, if it is not complete, removes it and returns false. */
bool folder_end(PosterityFolder *folder, const Path *place, bool complete, Error *error);
