#include "io/stan_csv.h"

#include <ctype.h>
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "io/number.h"

/* Rows are written in blocks: at least a cache line of each column, and enough values to be worth a system call. */
enum { BLOCK_ROWS_MIN = 8, BLOCK_VALUES = 4096, COLUMNS_AHEAD = 16 };

/* The last value written in a column. Step sizes, constants and rejected moves repeat it, and copying its text is far
 * cheaper than finding the digits again. */
typedef struct {
    uint64_t bits;
    const char *text;
    size_t length;
} Cell;

/* Doubles from +0 up are in the order of their bits. */
static const uint64_t BITS_OF_NINE = 0x4022000000000000;

static size_t format_block(char *text, const double *block, size_t rows, size_t columns, Cell *above) {
    char *at = text;
    for (size_t r = 0; r < rows; r++) {
        for (size_t k = 0; k < columns; k++) {
            Cell cell = {.text = at};
            memcpy(&cell.bits, &block[r * columns + k], sizeof cell.bits);
            double value = block[r * columns + k];
            /* Labels repeat at random, so comparing them with the row above would mostly be mispredicted. */
            if (cell.bits <= BITS_OF_NINE && value == (int)value) {
                above[k].bits = cell.bits;
                *at++ = (char)('0' + (int)value);
                *at++ = ',';
                continue;
            }
            if (r > 0 && cell.bits == above[k].bits) {
                memcpy(at, above[k].text, above[k].length);
                cell.length = above[k].length;
            } else {
                cell.length = number_to_text(value, at);
            }
            above[k] = cell;
            at += cell.length;
            *at++ = ',';
        }
        at[-1] = '\n';
    }
    return (size_t)(at - text);
}

void stan_csv_write_rows(OutputFile *file, const double *values, size_t rows, size_t columns, size_t stride) {
    if (rows == 0 || columns == 0)
        return;
    size_t block_rows = BLOCK_VALUES / columns + BLOCK_ROWS_MIN;
    Cell *above = malloc(columns * (sizeof(Cell) + block_rows * (sizeof(double) + NUMBER_TEXT_MAX + 1)));
    if (!above) {
        file->failure = ENOMEM;
        return;
    }
    double *block = (double *)(above + columns);
    char *text = (char *)(block + block_rows * columns);
    for (size_t first = 0; first < rows && !file->failure; first += block_rows) {
        size_t count = rows - first < block_rows ? rows - first : block_rows;
        for (size_t k = 0; k < columns; k++) {
            if (k + COLUMNS_AHEAD < columns)
                __builtin_prefetch(&values[(k + COLUMNS_AHEAD) * stride + first + count - 1]);
            for (size_t r = 0; r < count; r++)
                block[r * columns + k] = values[k * stride + first + r];
        }
        file_write(file, text, format_block(text, block, count, columns, above));
    }
    free(above);
}

static bool next_line(StanCsv *csv) {
    enum { FORGOTTEN_AT_ONCE = 1 << 24 };
    CsvLine *line = &csv->line;
    if (line->next == line->last)
        return false;
    line->start = line->next;
    const char *newline = memchr(line->start, '\n', (size_t)(line->last - line->start));
    line->end = line->next = newline ? newline + 1 : line->last;
    while (line->end > line->start && isspace((unsigned char)line->end[-1]))
        line->end--;
    line->number++;
    size_t passed = (size_t)(line->start - csv->file.bytes);
    if (passed > csv->forgotten + FORGOTTEN_AT_ONCE)
        file_view_forget(&csv->file, csv->forgotten = passed);
    return true;
}

static bool holds_fields(const CsvLine *line) {
    return line->end > line->start && line->start[0] != '#';
}

static bool next_fields(StanCsv *csv) {
    while (next_line(csv))
        if (holds_fields(&csv->line))
            return true;
    return false;
}

static bool read_header(StanCsv *csv, Error *error) {
    const CsvLine *line = &csv->line;
    if (!next_fields(csv))
        return error_set(error, "%s: error: there is no header, so this is not Stan CSV", csv->path);
    char *names = arena_text(&csv->arena, line->start, (size_t)(line->end - line->start));
    csv->comments = arena_text(&csv->arena, csv->file.bytes, (size_t)(line->start - csv->file.bytes));
    if (names && strpbrk(names, ";\t\""))
        return error_set(error,
                         "%s:%zu: error: this header has semicolons, tabs or quotes, but Stan CSV has only commas\n"
                         "hint: give the file as the sampler wrote it, not as a spreadsheet saved it",
                         csv->path, line->number);
    csv->columns = 1;
    for (const char *at = names; at && *at; at++)
        csv->columns += *at == ',';
    csv->names = ARENA_NEW(&csv->arena, const char *, csv->columns);
    if (!names || !csv->comments || !csv->names)
        return error_set(error, "%s: error: out of memory", csv->path);
    for (size_t k = 0; k < csv->columns; k++) {
        char *name = strsep(&names, ",");
        for (char *end = strchr(name, '\0'); end > name && end[-1] == ' ';)
            *--end = '\0';
        csv->names[k] = name + strspn(name, " ");
    }
    return true;
}

static bool read_row(const StanCsv *csv, double *row, size_t stride, Error *error) {
    const CsvLine *line = &csv->line;
    const char *at = line->start;
    for (size_t k = 0; k < csv->columns; k++) {
        while (at < line->end && *at == ' ') /* pathfinder writes ", " */
            at++;
        const char *end = number_from_text(at, line->end, &row[k * stride]);
        if (!end || (end < line->end && *end != ','))
            return error_set(error, "%s:%zu: error: the value of %.100s is not a number", csv->path, line->number,
                             csv->names[k]);
        if ((end == line->end) != (k + 1 == csv->columns))
            return error_set(error, "%s:%zu: error: this row has %s than the header's %zu values", csv->path,
                             line->number, end == line->end ? "fewer" : "more", csv->columns);
        at = end + 1;
    }
    return true;
}

bool stan_csv_read_rows(StanCsv *csv, double *values, size_t rows, size_t stride, Error *error) {
    double ignored;
    for (size_t row = 0; row < rows && next_fields(csv); row++)
        if (!read_row(csv, values ? values + row : &ignored, values ? stride : 0, error))
            return false;
    return true;
}

bool stan_csv_open(StanCsv *csv, const char *path, Error *error) {
    *csv = (StanCsv){.path = path};
    if (!file_view(path, &csv->file, error))
        return false;
    csv->line = (CsvLine){.next = csv->file.bytes, .last = csv->file.bytes + csv->file.length};
    if (!read_header(csv, error))
        return false;
    CsvLine header = csv->line, *line = &csv->line;
    size_t rows = 0, marker = strlen(STAN_CSV_ADAPTED);
    for (; next_line(csv); rows += holds_fields(line))
        if ((size_t)(line->end - line->start) >= marker && memcmp(line->start, STAN_CSV_ADAPTED, marker) == 0)
            csv->warmup_rows = rows;
    csv->rows = rows - csv->warmup_rows;
    csv->line = header;
    csv->forgotten = 0;
    /* Rows too short for their values are found now, before a caller sets memory aside for them. */
    return rows <= csv->file.length / csv->columns || stan_csv_read_rows(csv, NULL, rows, 0, error);
}

void stan_csv_close(StanCsv *csv) {
    file_view_free(&csv->file);
    arena_free(&csv->arena);
}

const char *stan_csv_label(Arena *arena, const char *name) {
    char *label = arena_take(arena, 2 * strlen(name) + 1, 1), *at = label;
    if (!label)
        return NULL;
    for (bool open = false;; name++) {
        if (name[0] == '.' && isdigit((unsigned char)name[1])) {
            *at++ = open ? ',' : '[';
            open = true;
            continue;
        }
        if (open && !isdigit((unsigned char)*name)) {
            *at++ = ']';
            open = false;
        }
        bool control = *name && (unsigned char)*name < ' '; /* would steer a terminal */
        *at++ = (char)(control ? ' ' : *name == ':' ? '.' : *name);
        if (!*name)
            return label;
    }
}
