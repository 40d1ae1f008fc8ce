#include "api/recorder.h"

#include "base/threads.h"

static const double LONG_RUN_SECONDS = 0.25;

bool recorder_prepare(void *context, Error *error) {
    Recorder *recorder = context;
    Path place;
    if (!recorder->prepared)
        recorder->prepared = folder_begin_run(recorder->folder, &place, error) && save_start(recorder, &place, error);
    return recorder->prepared;
}

bool recorder_progress(void *context, const PosterityProgress *progress) {
    Recorder *recorder = context;
    const PosterityRun *run = &recorder->run;
    recorder->stopped = run->progress && !run->progress(run->progress_context, progress);
    if (recorder->folder && (recorder->stopped || clock_seconds() - recorder->start > LONG_RUN_SECONDS))
        recorder->failed = !recorder_prepare(recorder, &recorder->error);
    return !recorder->stopped && !recorder->failed;
}
