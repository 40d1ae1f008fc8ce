#include "io/table/cells.h"

#include <math.h>
#include <strings.h>

#include "base/dataset.h"
#include "io/number.h"

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool may_part_thousands(const char *start, const char *mark, const char *end) {
    start += *start == '-' || *start == '+';
    return end - mark == 4 && mark > start && mark - start <= 3 && *start != '0' && is_digit(mark[1]) &&
           is_digit(mark[2]) && is_digit(mark[3]);
}

static CellKind read_plain(const char *start, const char *end, double *value) {
    if (number_from_text(start, end, value) != end)
        return CELL_TEXT;
    const char *point = start;
    while (point < end && *point != '.')
        point++;
    return point == end ? CELL_WHOLE : may_part_thousands(start, point, end) ? CELL_DOUBTFUL_POINT : CELL_POINT;
}

/* With a decimal comma or a typographic minus. */
static CellKind read_respelt(TableCell cell, double *value) {
    static const char MINUS[] = "\xE2\x88\x92";
    char text[64];
    if (cell.length >= sizeof text)
        return CELL_TEXT;
    char *start = memcpy(text, cell.text, cell.length + 1), *comma = strchr(text, ',');
    if (strncmp(text, MINUS, 3) == 0)
        *(start += 2) = '-';
    if (comma)
        *comma = '.';
    CellKind kind = comma || start != text ? read_plain(start, text + cell.length, value) : CELL_TEXT;
    return !comma || kind == CELL_TEXT ? kind : kind == CELL_POINT ? CELL_COMMA : CELL_DOUBTFUL_COMMA;
}

static bool means_missing(TableCell cell) {
    static const char *const words[] = {"NA", "N/A", "#N/A", "<NA>", "NULL", "."};
    for (size_t i = 0; cell.length <= 4 && i < sizeof words / sizeof *words; i++)
        if ((*cell.text | ' ') == (*words[i] | ' ') && strcasecmp(cell.text, words[i]) == 0)
            return true;
    return false;
}

CellKind cell_read(TableCell cell, double *value) {
    CellKind kind = cell.length ? read_plain(cell.text, cell.text + cell.length, value) : CELL_EMPTY;
    if (kind == CELL_TEXT)
        kind = means_missing(cell) ? CELL_MISSING : read_respelt(cell, value);
    if (kind == CELL_WHOLE && isnan(*value))
        kind = CELL_MISSING;
    if (kind < CELL_TEXT)
        *value = missing_value();
    return kind;
}
