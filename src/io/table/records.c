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

/* Spaces of any kind, which nobody can see the difference between, become one plain space, or none at the ends. */
static size_t tidy_spaces(char *text, size_t length) {
    size_t kept = 0;
    bool space = false;
    for (size_t i = 0; i < length; i++) {
        bool no_break = text[i] == '\xC2' && text[i + 1] == '\xA0';
        if (no_break || text[i] == ' ' || text[i] == '\t' || text[i] == '\r' || text[i] == '\n') {
            space = kept > 0;
            i += no_break;
            continue;
        }
        if (space)
            text[kept++] = ' ';
        text[kept++] = text[i];
        space = false;
    }
    text[kept] = '\0';
    return kept;
}

/* Cells are short, so a library call would take longer. */
static bool may_have_spaces(const unsigned char *bytes, size_t length) {
    bool any = false;
    for (size_t i = 0; i < length; i++)
        any |= (bytes[i] <= ' ') | (bytes[i] == 0xC2);
    return any;
}

static void end_cell(void *bytes, size_t length, void *context) {
    Records *records = context;
    if (may_have_spaces(bytes, length))
        length = tidy_spaces(bytes, length);
    if (!records->stopped)
        records->visitor.cell(records->visitor.context, records->row, records->place++, (TableCell){bytes, length});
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
