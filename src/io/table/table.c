#include "io/table/table.h"

#include <strings.h>

#include "base/hash.h"
#include "io/stan_json.h"
#include "io/table/cells.h"
#include "io/table/dialect.h"

enum { COLUMNS_MAX = 100000 };

typedef struct {
    const char *name;
    Bulk values; /* which can grow without being copied */
    bool is_text;
    TextNumbering labels;
    size_t first[CELL_KINDS]; /* the row of the first cell of each kind; 0 if there is none */
} Column;

typedef struct {
    Dataset *dataset;
    Trap trap;
    const FileView *file;
    Dialect dialect;
    DataTable *table;
    LIST(Column) columns;
    size_t named; /* the columns up to the last that has a name */
    size_t capacity;
    size_t next_row;  /* that would continue the last run of rows */
    bool again;       /* a column turned out to be text after some of its cells were read as numbers */
    bool filled;      /* whether the row so far has anything in it */
    bool ends_in_sum; /* whether the last row is headed "Total" or the like */
} Reader;

static void add_column(Reader *reader, TableCell name) {
    Arena *arena = &reader->dataset->arena;
    if (reader->columns.count == COLUMNS_MAX)
        trap_raise(&reader->trap, "%s: error: the header has more than %d columns, which is the limit",
                   reader->table->origin, COLUMNS_MAX);
    LIST_PUSH(arena, reader->columns,
              (Column){arena_text(arena, name.text, name.length), .labels.numbering.arena = arena});
    reader->named = name.length ? reader->columns.count : reader->named;
}

static void grow(Reader *reader) {
    reader->capacity = reader->capacity ? 2 * reader->capacity : 64;
    for (Column *column = reader->columns.items; column < reader->columns.items + reader->named; column++)
        if (bulk_grow_anywhere(&column->values, reader->capacity * sizeof(double), reader->dataset->arena.spill) != 0)
            trap_raise(&reader->trap, "%s: error: out of memory", reader->table->origin);
}

static bool has_numbers(const Column *column) {
    bool any = false;
    for (CellKind kind = CELL_WHOLE; kind < CELL_KINDS; kind++)
        any |= column->first[kind] != 0;
    return any;
}

static bool names_a_sum(TableCell cell) {
    static const char *const words[] = {"total", "totals", "total:", "grand total", "sum", "mean", "average"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if ((*cell.text | ' ') == *words[i] && strcasecmp(cell.text, words[i]) == 0)
            return true;
    return false;
}

static void read_value(Reader *reader, Column *column, size_t row, TableCell cell) {
    double *value = (double *)column->values.bytes + reader->table->rows;
    CellKind kind = cell_read(cell, value);
    if (kind == CELL_TEXT && !column->is_text) {
        column->is_text = true;
        reader->again |= has_numbers(column);
    }
    size_t known = column->labels.texts.count;
    if (kind >= CELL_TEXT && column->is_text)
        *value = text_numbering_of(&column->labels, cell.text, cell.length) + 1;
    if (!column->first[kind])
        column->first[kind] = row;
    if (!reader->filled && kind != CELL_EMPTY) {
        reader->filled = true;
        reader->ends_in_sum = column->labels.texts.count > known && names_a_sum(cell);
    }
}

static void read_cell(void *context, size_t row, size_t place, TableCell cell) {
    Reader *reader = context;
    if (row == reader->dialect.header_row && !reader->capacity)
        add_column(reader, cell);
    if (row <= reader->dialect.header_row)
        return;
    if (reader->table->rows == reader->capacity)
        grow(reader);
    if (place < reader->named)
        read_value(reader, &reader->columns.items[place], row, cell);
    else if (cell.length && place >= reader->columns.count)
        trap_raise(&reader->trap,
                   "%s: error: row %zu has more cells than the header in row %zu, which has %zu\n"
                   "hint: a cell that holds the separator, such as a decimal comma, needs quotes",
                   reader->table->origin, row, reader->dialect.header_row, reader->columns.count);
}

static bool end_row(void *context, size_t row, size_t cells) {
    Reader *reader = context;
    DataTable *table = reader->table;
    /* Under a lone name, an empty cell takes quotes to write, so it is meant. */
    if (row <= reader->dialect.header_row || (!reader->filled && reader->columns.count > 1))
        return true;
    if (cells < reader->named)
        trap_raise(&reader->trap,
                   "%s: error: row %zu has %zu cell%s, but the header in row %zu has %zu\n"
                   "hint: remove notes from the table, and write a missing value as an empty cell or NA",
                   table->origin, row, cells, cells == 1 ? "" : "s", reader->dialect.header_row, reader->named);
    if (row != reader->next_row)
        LIST_PUSH(&reader->dataset->arena, table->runs, (RowRun){table->rows, row});
    reader->next_row = row + 1;
    reader->filled = false;
    table->rows++;
    return true;
}

static void read_rows(Reader *reader) {
    DataTable *table = reader->table;
    table->rows = table->runs.count = reader->next_row = 0;
    size_t open = records_read(reader->file, reader->dialect.separator, (RecordVisitor){read_cell, end_row, reader},
                               &reader->trap);
    if (open)
        trap_raise(&reader->trap, "%s: error: a quote opens in row %zu and never closes", table->origin, open);
    if (reader->ends_in_sum)
        trap_raise(&reader->trap, "%s: error: row %zu seems to hold totals or means, not an observation; remove it",
                   table->origin, reader->next_row - 1);
}

/* Otherwise the extra cell is more likely a stray separator. */
static void check_row_names(Reader *reader) {
    const Column *names = reader->columns.items;
    const double *values = names->values.bytes;
    size_t rows = reader->table->rows, i = 1;
    while (i < rows && values[i] > values[i - 1])
        i++;
    if (i < rows || (!names->is_text && (rows < 3 || values[0] != 1)))
        trap_raise(&reader->trap,
                   "%s: error: the rows have one more cell than the header in row %zu\n"
                   "hint: name every column, and put quotes around a decimal comma",
                   reader->table->origin, reader->dialect.header_row);
}

static size_t either(size_t row, size_t other) {
    return row ? row : other;
}

/* A mark that may part thousands is a decimal mark if the column's other numbers show so, or else the file's do. */
static const char *doubt_about_marks(Reader *reader, const Column *column, bool points, bool commas) {
    Arena *arena = &reader->dataset->arena;
    const size_t *first = column->first;
    size_t point = either(first[CELL_POINT], first[CELL_DOUBTFUL_POINT]);
    size_t comma = either(first[CELL_COMMA], first[CELL_DOUBTFUL_COMMA]);
    if (point && comma)
        return arena_format(arena,
                            "column '%.60s' of %s has a number with a point in row %zu and one with a comma in "
                            "row %zu; use one decimal mark, and no thousands separator",
                            column->name, reader->table->origin, point, comma);
    bool doubtful = comma ? !first[CELL_COMMA] && (points || !commas)
                          : point && !first[CELL_POINT] && (commas || (!points && reader->dialect.separator == ';'));
    if (!doubtful)
        return NULL;
    return arena_format(arena,
                        "in row %zu, column '%.60s' of %s, the %s could be a decimal mark or a thousands "
                        "separator; save the numbers without such separators, or with 4 decimals",
                        either(comma, point), column->name, reader->table->origin, comma ? "comma" : "point");
}

static void hand_over(Reader *reader) {
    Dataset *dataset = reader->dataset;
    Column *columns = reader->columns.items;
    bool points = false, commas = false;
    for (size_t c = 0; c < reader->named; c++) {
        points |= !columns[c].is_text && columns[c].first[CELL_POINT];
        commas |= !columns[c].is_text && columns[c].first[CELL_COMMA];
    }
    for (Column *column = columns; column < columns + reader->named; column++) {
        if (!column->name[0])
            continue;
        TableColumn made = {reader->table,
                            column->name,
                            column->values.bytes,
                            .labels = {column->labels.texts.items, column->labels.texts.count},
                            .is_key = column->labels.texts.count == reader->table->rows,
                            .fault = column->is_text ? NULL : doubt_about_marks(reader, column, points, commas)};
        bulk_settle(&column->values);
        LIST_PUSH(&dataset->arena, dataset->blocks, (DataBlock){.bulk = column->values});
        column->values = (Bulk){0};
        LIST_PUSH(&dataset->arena, dataset->columns, made);
    }
}

static bool read_table(Reader *reader, const char *path) {
    if (setjmp(reader->trap.jump))
        return false;
    Arena *arena = &reader->dataset->arena;
    reader->table = ARENA_NEW(arena, DataTable, 1);
    reader->table->origin = arena_text(arena, path, strlen(path));
    reader->dialect = dialect_find(reader->file, &reader->trap);
    if (!reader->dialect.header_row)
        trap_raise(&reader->trap, "%s: error: this has no header; a table starts with a row of names, like x,y", path);
    if (reader->dialect.has_row_names)
        add_column(reader, (TableCell){"", 0});
    read_rows(reader);
    if (reader->table->rows == 0)
        trap_raise(&reader->trap, "%s: error: there are no rows below the header in row %zu", path,
                   reader->dialect.header_row);
    if (reader->again) {
        for (size_t c = 0; c < reader->named; c++)
            reader->columns.items[c].labels = (TextNumbering){.numbering.arena = arena};
        read_rows(reader);
    }
    if (reader->dialect.has_row_names)
        check_row_names(reader);
    hand_over(reader);
    return true;
}

bool table_parse(Dataset *dataset, const char *path, const FileView *file, Error *error) {
    Reader reader = {.dataset = dataset, .trap.error = error, .file = file};
    size_t before = dataset->columns.count;
    dataset->arena.trap = &reader.trap;
    bool good = read_table(&reader, path);
    dataset->arena.trap = NULL;
    dataset->columns.count = good ? dataset->columns.count : before;
    for (size_t c = 0; c < reader.columns.count; c++)
        bulk_free(&reader.columns.items[c].values);
    return good;
}

static bool is_json(const char *path, const FileView *file) {
    const char *ending = strrchr(path, '.');
    size_t at = 0;
    while (at < file->length && strchr(" \t\r\n", file->bytes[at]))
        at++;
    return at == file->length || file->bytes[at] == '{' || (ending && strcasecmp(ending, ".json") == 0);
}

bool data_file_read(Dataset *dataset, const char *path, Error *error) {
    FileView file;
    if (!file_view(path, &file, error))
        return false;
    bool good = !is_json(path, &file) ? table_parse(dataset, path, &file, error)
                : file.mapping        ? stan_json_read(dataset, path, error)
                                      : stan_json_parse(dataset, &(Source){path, file.bytes, file.length}, error);
    file_view_free(&file);
    return good;
}
