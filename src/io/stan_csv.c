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

typedef struct {
    const char *path, *start, *end; /* without its line ending */
    const char *next;
    size_t number;
} Line;

static bool next_line(Line *line) {
    if (!*line->next)
        return false;
    line->start = line->next;
    line->end = strchrnul(line->start, '\n');
    line->next = line->end + (*line->end == '\n');
    while (line->end > line->start && isspace((unsigned char)line->end[-1]))
        line->end--;
    line->number++;
    return true;
}

static bool holds_fields(const Line *line) {
    return line->end > line->start && line->start[0] != '#';
}

static bool read_header(const Line *line, Arena *arena, StanCsv *csv) {
    char *names = arena_text(arena, line->start, (size_t)(line->end - line->start));
    csv->columns = 1;
    for (const char *at = line->start; at < line->end; at++)
        csv->columns += *at == ',';
    csv->names = names ? ARENA_NEW(arena, const char *, csv->columns) : NULL;
    for (size_t k = 0; csv->names && k < csv->columns; k++) {
        csv->names[k] = strsep(&names, ",");
        csv->names[k] += strspn(csv->names[k], " ");
    }
    return csv->names != NULL;
}

static bool read_row(const Line *line, const StanCsv *csv, double *row, Error *error) {
    const char *at = line->start;
    for (size_t k = 0; k < csv->columns; k++) {
        const char *end = number_from_text(at + strspn(at, " "), line->end, &row[k]); /* pathfinder writes ", " */
        if (!end || (end < line->end && *end != ','))
            return error_set(error, "%s:%zu: error: the value of %.100s is not a number", line->path, line->number,
                             csv->names[k]);
        if ((end == line->end) != (k + 1 == csv->columns))
            return error_set(error, "%s:%zu: error: this row has %s than the header's %zu values", line->path,
                             line->number, end == line->end ? "fewer" : "more", csv->columns);
        at = end + 1;
    }
    return true;
}

static bool parse(const char *path, const Text *text, Arena *arena, StanCsv *csv, Error *error) {
    Line line = {.path = path, .next = text->bytes};
    do {
        if (!next_line(&line))
            return error_set(error, "%s: error: there is no header, so this is not Stan CSV", path);
    } while (!holds_fields(&line));
    csv->comments = arena_text(arena, text->bytes, (size_t)(line.start - text->bytes));
    if (line.start + strcspn(line.start, ";\t\"") < line.end)
        return error_set(error,
                         "%s:%zu: error: this header has semicolons, tabs or quotes, but Stan CSV has only commas\n"
                         "hint: give the file as the sampler wrote it, not as a spreadsheet saved it",
                         path, line.number);
    if (!csv->comments || !read_header(&line, arena, csv))
        return error_set(error, "%s: error: out of memory", path);

    size_t rows = 0;
    for (Line ahead = line; next_line(&ahead);)
        rows += holds_fields(&ahead);
    /* A value takes two bytes or more, so short rows are refused before they can pass this bound. */
    size_t capacity = rows <= text->length / csv->columns ? rows * csv->columns : text->length + csv->columns;
    double *values = arena_take(arena, capacity, sizeof *values);
    if (!values)
        return error_set(error, "%s: error: out of memory", path);
    csv->values = values;
    for (size_t row = 0; next_line(&line);) {
        if (strncmp(line.start, STAN_CSV_ADAPTED, strlen(STAN_CSV_ADAPTED)) == 0)
            csv->warmup_rows = row;
        if (holds_fields(&line) && !read_row(&line, csv, values + row++ * csv->columns, error))
            return false;
    }
    csv->rows = rows - csv->warmup_rows;
    return true;
}

bool stan_csv_read(const char *path, Arena *arena, StanCsv *csv, Error *error) {
    Text text = {0};
    *csv = (StanCsv){0};
    bool good = file_read(path, &text, error) && parse(path, &text, arena, csv, error);
    text_free(&text);
    return good;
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
