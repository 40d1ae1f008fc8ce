/* A fit as text for people: the table, the notes and the verdict. */
#include "api/table.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "api/hypotheses.h"

enum {
    ROWS_UNFOLDED = 40, /* a table no longer than this is shown whole */
    ARRAY_UNFOLDED = 12,
    ARRAY_HEAD = 4,     /* elements shown of a folded array */
    ARRAY_TROUBLED = 3, /* and of those in trouble, besides */
    LINE_WIDTH = 100,
    POINT_CELLS = 2,
    PLAIN_CELLS = 6,
};

/* To the precision of `unit`: more digits would be noise. */
static void format_value(char *cell, double value, double unit) {
    if (!isfinite(value)) {
        snprintf(cell, CELL_SIZE, "%s", isnan(value) ? "-" : value > 0 ? "inf" : "-inf");
    } else if (!(unit > 0 && isfinite(unit))) {
        snprintf(cell, CELL_SIZE, "%.6g", value);
    } else {
        int last = (int)floor(log10(unit)), first = value == 0 ? last : (int)floor(log10(fabs(value)));
        if (last >= -7 && last < 5 && first < 9)
            snprintf(cell, CELL_SIZE, "%.*f", last < 0 ? -last : 0, first < last - 1 ? 0 : value);
        else
            snprintf(cell, CELL_SIZE, "%.*e", first < last ? 0 : first - last < 15 ? first - last : 15, value);
    }
}

static TableRow estimate_row(const PosterityFit *fit, size_t column) {
    PosterityEstimate estimate = posterity_fit_estimate(fit, fit->draws->method_column_count + column);
    TableRow row = {.label = fit->draws->columns[column].label};
    format_value(row.cells[0], estimate.value, estimate.standard_error / 300);
    format_value(row.cells[1], estimate.standard_error, estimate.standard_error / 300);
    return row;
}

TableRow summary_row(const PosterityFit *fit, size_t column) {
    if (fit_is_point(fit))
        return estimate_row(fit, column);
    const Summary *s = &fit->draws->summaries[column];
    TableRow row = {.label = fit->draws->columns[column].label, .troubled = column_trouble(fit, column) != 0};
    bool fixed = draws_column_is_fixed(fit->draws, column);
    /* Heavy tails blow up the sd, but not the range of the quantiles. */
    double spread = s->q95 > s->q5 ? fmin(s->sd, s->q95 - s->q5) : s->sd, unit = fixed ? 0 : spread / 30;
    double quantile_unit = fit->draws->columns[column].integer ? 0 : unit;
    format_value(row.cells[0], s->mean, unit);
    format_value(row.cells[1], fixed ? NAN : s->mcse, s->mcse / 10);
    format_value(row.cells[2], fixed && s->sd > 0 ? 0 : s->sd, fixed ? 0 : s->sd / 30);
    /* A quantity that keeps one sign must not seem to reach 0. */
    if (s->q5 > 0 || s->q95 < 0)
        quantile_unit = fmin(quantile_unit, fmin(fabs(s->q5), fabs(s->q95)));
    format_value(row.cells[3], s->q5, quantile_unit);
    format_value(row.cells[4], s->q50, quantile_unit);
    format_value(row.cells[5], s->q95, quantile_unit);
    format_value(row.cells[6], fixed ? NAN : floor(s->ess_bulk), 2);
    format_value(row.cells[7], fixed ? NAN : floor(s->ess_tail), 2);
    format_value(row.cells[8], fixed ? NAN : s->rhat, 0.002);
    if (!fixed)
        write_histogram(fit->draws, column, row.histogram);
    return row;
}

TableRow summary_heading(const PosterityFit *fit) {
    if (fit_is_point(fit))
        return (TableRow){"", .cells = {"estimate", "std_error"}};
    return (TableRow){"", .cells = {"mean", "mcse", "sd", "5%", "50%", "95%", "ess_bulk", "ess_tail", "rhat"}};
}

int summary_cell_count(const PosterityFit *fit) {
    return fit_is_point(fit) ? POINT_CELLS : fit->markov ? CELLS_MAX : PLAIN_CELLS;
}

/* Adds the rows of the variable whose columns are [first, end). */
static size_t variable_rows(TableRow *rows, const PosterityFit *fit, size_t first, size_t end, bool fold,
                            WorstColumns worst) {
    size_t count = 0, troubled = 0;
    for (size_t c = first; c < end; c++)
        if (!fold || c < first + ARRAY_HEAD || c == worst.rhat || c == worst.ess ||
            (column_trouble(fit, c) && troubled++ < ARRAY_TROUBLED))
            rows[count++] = summary_row(fit, c);
    if (count == end - first)
        return count;
    rows[count] = (TableRow){.label = fit->draws->columns[first].variable, .folded = end - first - count};
    return count + 1;
}

/* In a terminal's cells, of which a combining accent takes none and a Chinese character two. */
static size_t characters(const char *utf8) {
    size_t count = 0, length = strlen(utf8);
    while (count < length && (unsigned char)utf8[count] < 0x80)
        count++;
    locale_t unicode = count < length ? newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0) : (locale_t)0;
    if (!unicode)
        return length;
    locale_t before = uselocale(unicode);
    wchar_t *wide = calloc(length + 1, sizeof *wide);
    int cells = wide && mbstowcs(wide, utf8, length) != (size_t)-1 ? wcswidth(wide, length) : -1;
    free(wide);
    uselocale(before);
    freelocale(unicode);
    return cells < 0 ? length : (size_t)cells;
}

static void print_rows(Text *text, const TableRow *rows, size_t count, int cells) {
    size_t label_width = 0, widths[CELLS_MAX] = {0};
    for (const TableRow *row = rows; row < rows + count; row++) {
        label_width = characters(row->label) > label_width ? characters(row->label) : label_width;
        for (int i = 0; i < cells; i++)
            widths[i] = strlen(row->cells[i]) > widths[i] ? strlen(row->cells[i]) : widths[i];
    }
    for (const TableRow *row = rows; row < rows + count; row++) {
        if (row->folded) {
            text_print(text, "  ... %zu more of %s (--all shows them)\n", row->folded, row->label);
            continue;
        }
        text_print(text, "%s%*s", row->label, (int)(label_width - characters(row->label)), "");
        for (int i = 0; i < cells; i++)
            text_print(text, "  %*s", (int)widths[i], row->cells[i]);
        text_print(text, "%s%s%s\n", *row->histogram ? "  " : "", row->histogram, row->troubled ? "  !" : "");
    }
}

static void print_table(Text *text, const PosterityFit *fit, bool all) {
    const Draws *draws = fit->draws;
    TableRow *rows = malloc((draws->column_count + 1) * sizeof *rows);
    if (!rows) {
        text->failed = true;
        return;
    }
    rows[0] = summary_heading(fit);
    size_t count = 1;
    WorstColumns worst = worst_columns(fit);
    for (size_t first = 0, end; first < draws->column_count; first = end) {
        for (end = first + 1;
             end < draws->column_count && strcmp(draws->columns[end].variable, draws->columns[first].variable) == 0;)
            end++;
        bool fold = !all && draws->column_count > ROWS_UNFOLDED && end - first > ARRAY_UNFOLDED;
        count += variable_rows(rows + count, fit, first, end, fold, worst);
    }
    print_rows(text, rows, count, summary_cell_count(fit));
    free(rows);
}

/* Breaks long lines between words, and indents what runs over. */
void print_wrapped(Text *text, const char *words) {
    for (size_t column = 0; *words;) {
        size_t length = 1 + strcspn(words + 1, " \n");
        if (*words == '\n') {
            column = 0;
        } else if (column > 0 && column + length > LINE_WIDTH) {
            text_add(text, "\n ", 2);
            column = 1;
        }
        text_add(text, words, length);
        column += length;
        words += length;
    }
    text_add(text, "\n", 1);
}

char *posterity_fit_text(const PosterityFit *fit, bool all, PosterityError *error) {
    Text text = {0};
    hypotheses_print(&text, fit, all);
    if (fit->draws->column_count > 0) {
        print_table(&text, fit, all);
        text_add(&text, "\n", 1);
    }
    for (size_t i = 0; i < fit->draws->note_count; i++)
        print_wrapped(&text, fit->draws->notes[i]);
    const char *verdict = json_as_text(json_get(fit->results, "verdict"));
    if (verdict)
        print_wrapped(&text, verdict);
    return public_text(&text, error);
}
