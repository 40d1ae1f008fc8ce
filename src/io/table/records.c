#include "io/table/records.h"

#include <csv.h>
#include <string.h>

enum { FIRST_CHUNK = 1 << 10, LAST_CHUNK = 1 << 22 };

typedef struct {
    struct csv_parser parser;
    RecordVisitor visitor;
    size_t row, place;
    bool after_return, stopped, open_quote;
} Records;

/* Of a space, a tab or a no-break space that starts at `at`. */
static size_t space_length(const char *at) {
    return *at == ' ' || *at == '\t' ? 1 : at[0] == '\xC2' && at[1] == '\xA0' ? 2 : 0;
}

static void end_cell(void *bytes, size_t length, void *context) {
    Records *records = context;
    char *start = bytes, *end = start + length;
    for (size_t space; (space = space_length(start));)
        start += space;
    while (end > start && (space_length(end - 1) == 1 || (end - start > 1 && space_length(end - 2) == 2)))
        end -= end[-1] == '\xA0' ? 2 : 1;
    *end = '\0';
    if (!records->stopped)
        records->visitor.cell(records->visitor.context, records->row, records->place++,
                              (TableCell){start, (size_t)(end - start)});
}

static void end_row(int terminator, void *context) {
    Records *records = context;
    if (records->place && !records->stopped)
        records->stopped = !records->visitor.row_end(records->visitor.context, records->row, records->place);
    records->row += records->place || terminator != '\n' || !records->after_return;
    records->after_return = terminator == '\r';
    records->place = 0;
}

static bool parse(Records *records, const FileView *file, Trap *trap) {
    if (setjmp(trap->jump))
        return false;
    for (size_t done = 0, chunk = FIRST_CHUNK; done < file->length && !records->stopped;) {
        size_t size = chunk < file->length - done ? chunk : file->length - done;
        if (memchr(file->bytes + done, 0, size))
            trap_raise(trap, "error: the table has a zero byte after row %zu, so it is not text", records->row - 1);
        if (csv_parse(&records->parser, file->bytes + done, size, end_cell, end_row, records) != size)
            trap_raise(trap, "error: out of memory");
        done += size;
        if (chunk < LAST_CHUNK) {
            chunk *= 2;
            csv_set_blk_size(&records->parser, chunk); /* so that a long cell is not moved again and again */
        } else {
            file_view_forget(file, done);
        }
    }
    /* Only an open quote is an error: one within a cell, as in 5" nail, is not. */
    csv_set_opts(&records->parser, (unsigned char)(csv_get_opts(&records->parser) | CSV_STRICT | CSV_STRICT_FINI));
    records->open_quote = !records->stopped && csv_fini(&records->parser, end_cell, end_row, records) != 0;
    return true;
}

size_t records_read(const FileView *file, char separator, RecordVisitor visitor, Trap *trap) {
    Records records = {.visitor = visitor, .row = 1};
    csv_init(&records.parser, CSV_APPEND_NULL | CSV_REPALL_NL);
    csv_set_delim(&records.parser, (unsigned char)separator);
    Trap outer = *trap;
    bool good = parse(&records, file, trap);
    *trap = outer;
    csv_free(&records.parser);
    if (!good)
        trap_unwind(trap);
    return records.open_quote ? records.row : 0;
}
