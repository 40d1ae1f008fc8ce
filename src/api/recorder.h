/* Leaves in a run's folder what posterity_resume needs. A short run writes none of it. */
#pragma once

#include "api/folder.h"
#include "api/objects.h"

typedef struct {
    PosterityModel *model;
    PosterityFolder *folder; /* NULL if the run cannot be resumed */
    Json *settings;
    PosterityRun run; /* the caller's */
    double start;
    bool resumed, prepared, stopped, failed;
    Error error; /* if it failed */
} Recorder;

/* Writes the model, the data and the settings, unless that is done. The context is the recorder. */
bool recorder_prepare(void *context, Error *error);
/* Stands between a run and the caller's progress callback, and prepares once the run is long or stopped. */
bool recorder_progress(void *context, const PosterityProgress *progress);

/* save.c: writes the model and the data into a folder, then a record of them and the settings. */
bool save_start(const Recorder *recorder, const Path *place, Error *error);
/* load.c: the model of a folder, given the "model" of its record. A name replaces the program's path in messages. */
PosterityModel *load_model(const char *folder, const Json *record, const char *name, PosterityModelOptions options,
                           PosterityError *error);
/* sample.c */
PosterityFit *sample_recorded(PosterityModel *model, const PosteritySampleOptions *options,
                              const PosterityRecording *given, bool resumed, PosterityError *error);
