#include "io/table/dialect.h"

#include "io/table/cells.h"

enum { SAMPLE_ROWS = 100 };

typedef struct {
    size_t row, cells;
    size_t texts, values; /* how many cells are text, and how many are numbers or stand for one */
    bool starts_empty, ends_empty;
} RowOutline;

typedef struct {
    RowOutline rows[SAMPLE_ROWS];
    size_t count;
} Sample;

static void outline_cell(void *context, size_t row, size_t place, TableCell cell) {
    Sample *sample = context;
    RowOutline *outline = &sample->rows[sample->count];
    double value;
    CellKind kind = cell_read(cell, &value);
    if (place == 0)
        *outline = (RowOutline){.row = row, .starts_empty = kind == CELL_EMPTY};
    outline->texts += kind == CELL_TEXT;
    outline->values += kind != CELL_TEXT && kind != CELL_EMPTY;
    outline->ends_empty = kind == CELL_EMPTY;
}

static bool outline_row(void *context, size_t row, size_t cells) {
    (void)row;
    Sample *sample = context;
    RowOutline *outline = &sample->rows[sample->count];
    outline->cells = cells;
    sample->count += outline->texts || outline->values;
    return sample->count < SAMPLE_ROWS;
}

/* Returns how many rows have the width, of at least `least`, that most have. */
static size_t usual_width(const Sample *sample, size_t least, size_t *width) {
    size_t most = 0;
    for (size_t i = 0; i < sample->count; i++) {
        size_t same = 0;
        for (size_t k = 0; k < sample->count; k++)
            same += sample->rows[k].cells == sample->rows[i].cells;
        if (same >= most && sample->rows[i].cells >= least) {
            most = same;
            *width = sample->rows[i].cells;
        }
    }
    return most;
}

/* The fullest row of text above the first values; or else the first row with any text, for names may be years. */
static const RowOutline *find_header(const Sample *sample, size_t width) {
    const RowOutline *first = NULL, *fullest = NULL;
    for (const RowOutline *row = sample->rows; row < sample->rows + sample->count; row++) {
        if (row->cells + 1 < width || (width > 1 && row->texts + row->values + row->starts_empty < 2))
            continue;
        if (fullest && row->values)
            return fullest;
        if (!first && row->texts)
            first = row;
        if (!row->values && (!fullest || row->texts >= fullest->texts))
            fullest = row;
    }
    return first;
}

static bool has_row_names(const Sample *sample, const RowOutline *header) {
    bool last_is_used = false;
    for (const RowOutline *row = header + 1; row < sample->rows + sample->count; row++) {
        if (row->cells != header->cells + 1)
            return false;
        last_is_used |= !row->ends_empty;
    }
    return last_is_used;
}

Dialect dialect_find(const FileView *file, Trap *trap) {
    /* A tie goes to the earlier, since commas may be decimal marks. The last stands for a single column. */
    static const char SEPARATORS[] = "\t;|,\x1F";
    Dialect best = {0};
    size_t best_rows = 0;
    for (const char *separator = SEPARATORS; *separator; separator++) {
        bool single = !separator[1];
        if (single && best_rows)
            break;
        Sample sample = {0};
        records_read(file, *separator, (RecordVisitor){outline_cell, outline_row, &sample}, trap);
        size_t width = 1, rows = usual_width(&sample, single ? 1 : 2, &width);
        const RowOutline *header = find_header(&sample, width);
        /* A separator that only a title holds is none. */
        if (header && rows > best_rows && (single || sample.rows[sample.count - 1].cells > 1 || rows > 2)) {
            best = (Dialect){*separator, header->row, has_row_names(&sample, header)};
            best_rows = rows;
        }
    }
    return best;
}
