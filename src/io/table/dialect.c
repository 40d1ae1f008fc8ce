#include "io/table/dialect.h"

#include "base/hash.h"
#include "io/table/cells.h"

enum { SAMPLE_ROWS = 100, HASHED_CELLS = 8 };

typedef struct {
    size_t row, cells;
    size_t texts, numbers, gaps; /* how many cells are text, a number, and NA or its like */
    bool starts_empty, ends_empty;
    uint64_t hashes[HASHED_CELLS]; /* of the first cells; 0 where they are not text */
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
    if (kind == CELL_TEXT && place < HASHED_CELLS)
        outline->hashes[place] = hash_bytes(0, cell.text, cell.length);
    outline->texts += kind == CELL_TEXT;
    outline->numbers += kind > CELL_TEXT;
    outline->gaps += kind == CELL_MISSING;
    outline->ends_empty = kind == CELL_EMPTY;
}

static bool outline_row(void *context, size_t row, size_t cells) {
    (void)row;
    Sample *sample = context;
    RowOutline *outline = &sample->rows[sample->count];
    outline->cells = cells;
    sample->count += outline->texts || outline->numbers || outline->gaps;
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

/* A name does not come back among the values below it, but a label does. */
static bool holds_a_label(const Sample *sample, const RowOutline *row) {
    for (const RowOutline *below = row + 1; below < sample->rows + sample->count; below++)
        for (size_t place = 0; below->numbers && place < HASHED_CELLS; place++)
            if (row->hashes[place] && row->hashes[place] == below->hashes[place])
                return true;
    return false;
}

/* The last of the fullest rows of text above the first number. In a table without numbers, or whose names include
 * some, such as years, it is the first of the rows with the most text. */
static const RowOutline *find_header(const Sample *sample, size_t width) {
    const RowOutline *first = NULL, *last = NULL;
    bool numbers = false;
    for (const RowOutline *row = sample->rows; row < sample->rows + sample->count; row++) {
        size_t filled = row->texts + row->numbers + row->gaps + row->starts_empty;
        if (row->cells + 1 < width || (width > 1 && filled < 2))
            continue;
        if (last && (row->numbers || holds_a_label(sample, row)))
            return last;
        if (row->texts && (!first || (!numbers && !row->numbers && row->texts > first->texts + first->starts_empty)))
            first = row;
        numbers |= row->numbers > 0;
        if (row->texts && !row->numbers && !row->gaps && (!last || row->texts >= last->texts))
            last = row;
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
