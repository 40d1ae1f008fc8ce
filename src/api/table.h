/* The summary's rows as text, for the terminal and the page. */
#pragma once

#include "api/fit.h"

enum { CELL_SIZE = 32, CELLS_MAX = 9, HISTOGRAM_BARS = 12 };

typedef struct {
    const char *label;
    size_t folded; /* the number of columns that the row stands for; 0 for a row of figures */
    bool troubled;
    char cells[CELLS_MAX][CELL_SIZE];
    char histogram[3 * HISTOGRAM_BARS + 1]; /* UTF-8: a block or a space for each bar, or nothing at all */
} TableRow;

int summary_cell_count(const PosterityFit *fit);
TableRow summary_heading(const PosterityFit *fit);
TableRow summary_row(const PosterityFit *fit, size_t column);

/* histogram.c */
void write_histogram(const Draws *draws, size_t column, char *text);
