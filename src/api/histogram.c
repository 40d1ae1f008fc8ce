/* A variable's histogram in one line of block characters. */
#include <math.h>
#include <string.h>

#include "api/table.h"

static const char *const BLOCKS[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};

void write_histogram(const Draws *draws, size_t column, char *text) {
    const Summary *summary = &draws->summaries[column];
    const double *values = draws_column(draws, &draws->kept, draws->method_column_count + column);
    size_t count = draws->chains * draws->kept.rows;
    /* Far tails are left out, or they would squeeze the rest into one bar. */
    double reach = summary->q95 > summary->q5 ? 0.4 * (summary->q95 - summary->q5) : INFINITY;
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < count; i++)
        if (values[i] >= summary->q5 - reach && values[i] <= summary->q95 + reach) {
            low = values[i] < low ? values[i] : low;
            high = values[i] > high ? values[i] : high;
        }
    /* Each bar of a whole number holds equally many of its values. */
    double width =
        draws->columns[column].integer ? ceil((high - low + 1) / HISTOGRAM_BARS) : (high - low) / HISTOGRAM_BARS;
    *text = '\0';
    if (!(high > low && width > 0 && isfinite(width)))
        return;
    size_t bars[HISTOGRAM_BARS + 1] = {0}, most = 0;
    for (size_t i = 0; i < count; i++)
        if (values[i] >= low && values[i] <= high) {
            size_t bar = (size_t)((values[i] - low) / width);
            bars[bar < HISTOGRAM_BARS ? bar : HISTOGRAM_BARS - 1]++;
        }
    for (size_t b = 0; b < HISTOGRAM_BARS; b++)
        most = bars[b] > most ? bars[b] : most;
    for (size_t b = 0; b < HISTOGRAM_BARS; b++)
        text = stpcpy(text, BLOCKS[bars[b] ? (size_t)fmax(1, round(8 * (double)bars[b] / (double)most)) : 0]);
}
