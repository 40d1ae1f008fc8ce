/* The part of fit.json that describes the draws. docs/fit-format.md defines it. */
#pragma once

#include "fit/draws.h"
#include "io/json.h"
#include "io/stan_csv.h"

/* The counts of chains and draws, and the notes: what `--json` shares with the file. */
void record_write_outline(Json *record, const Draws *draws);
void record_write_draws(Json *record, const Draws *draws);

/* Draws with the columns that the record and a chain's header describe, and no rows yet. `path` is for messages. */
Draws *record_read_draws(const Json *record, const StanCsv *csv, const char *path, Error *error);
