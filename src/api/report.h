/* What stands behind a public report. */
#pragma once

#include "api/fit.h"

struct PosterityReport {
    Json *results; /* with "reliable" and "verdict"; each model's figures are here, or in the list "models" */
    Text figures;  /* the same for people, above the verdict */
};

PosterityReport *report_create(Error *error);
/* Frees the text. */
void report_conclude(PosterityReport *report, bool reliable, Text *verdict);

/* Enough decimals for two digits of the error. */
int decimals_for(double error);
