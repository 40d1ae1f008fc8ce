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

/* Names the draws' method columns, and the given columns, from the header. False if memory ran out. */
bool record_copy_names(Draws *draws, ModelColumn *columns, const StanCsv *csv);
bool record_has_columns(const Draws *draws, const StanCsv *csv);
/* Every chain must have the same columns, and as many rows. */
bool record_read_chain(Draws *draws, size_t chain, StanCsv *csv, Error *error);
