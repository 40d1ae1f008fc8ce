/* JSON that is mostly numbers. json-c clamps whole numbers at 64 bits, refuses Stan's bare Inf, and spends an
 * allocation or two on every number. So each run of numbers between commas is read here, and json-c parses a
 * skeleton in which the run's index stands for it. */
#pragma once

#include "base/arena.h"
#include "base/source.h"
#include "io/json.h"

enum { JSON_NAMES_MAX = 10000 };

typedef struct {
    const double *values;
    size_t count;
    size_t start, end;                   /* in the source */
    size_t skeleton_start, skeleton_end; /* of its index */
} NumberRun;

typedef struct {
    Json *root; /* each number in it is an index into the runs; only in a list can a run be longer than one */
    LIST(NumberRun) runs;
    Text skeleton;
} RunJson;

/* The runs live in the arena, whose trap is raised if the text is not JSON or names something twice at its top level.
 * `json` starts as `{0}` and needs run_json_free either way. */
void run_json_parse(RunJson *json, const Source *source, Arena *arena);
void run_json_free(RunJson *json);
