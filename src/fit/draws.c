#include "fit/draws.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double ROUNDING = 1e-14; /* a spread this small beside the mean is arithmetic, not uncertainty */

Draws *draws_create(const ModelColumn *columns, size_t column_count, const char *const *method_columns,
                    size_t method_column_count, size_t chains, Error *error) {
    Draws *draws = malloc(sizeof *draws);
    if (!draws) {
        error_set(error, "error: out of memory");
        return NULL;
    }
    *draws = (Draws){.chains = chains,
                     .thin = 1,
                     .method_columns = method_columns,
                     .method_column_count = method_column_count,
                     .columns = columns,
                     .column_count = column_count};
    return draws;
}

void draws_free(Draws *draws) {
    if (!draws)
        return;
    bulk_free(&draws->kept.bulk);
    bulk_free(&draws->warmup.bulk);
    free(draws->points);
    arena_free(&draws->arena);
    free(draws);
}

bool draws_resize(const Draws *draws, DrawTable *table, size_t rows, Error *error) {
    size_t series = draws_width(draws) * draws->chains, old = table->rows;
    if (rows <= old) {
        for (size_t s = 1; rows < old && s < series; s++)
            memmove(table->values + s * rows, table->values + s * old, rows * sizeof(double));
        table->rows = rows;
        return true;
    }
    if (!draws_reserve(draws, table, (double)series * (double)rows, error))
        return false;
    for (size_t s = series; old > 0 && s-- > 1;)
        memmove(table->values + s * rows, table->values + s * old, old * sizeof(double));
    table->rows = rows;
    return true;
}

bool draws_have_parameters(const Draws *draws, const Model *model) {
    size_t all;
    const ModelColumn *columns = model_columns(model, &all);
    for (size_t c = 0; c < model_parameter_column_count(model); c++)
        if (c >= draws->column_count || strcmp(columns[c].name, draws->columns[c].name) != 0)
            return false;
    return true;
}

bool draws_summarize(Draws *draws, int threads, Error *error) {
    size_t rows = draws->kept.rows;
    DrawArray array = {.values = draws_column(draws, &draws->kept, draws->method_column_count),
                       .chains = draws->chains,
                       .draws = rows,
                       .columns = draws->column_count,
                       .chain_stride = rows,
                       .draw_stride = 1,
                       .column_stride = draws->chains * rows};
    Summary *summaries = ARENA_NEW(&draws->arena, Summary, draws->column_count);
    if (!summaries)
        return error_set(error, "error: out of memory");
    if (!summarize(&array, threads, summaries, error))
        return false;
    draws->summaries = summaries;
    return true;
}

bool draws_column_is_fixed(const Draws *draws, size_t column) {
    const ModelColumn *own = &draws->columns[column];
    const Summary *summary = &draws->summaries[column];
    bool must_move = own->block == BLOCK_PARAMETERS && !own->integer;
    return own->constant || (!must_move && summary->sd <= ROUNDING * fabs(summary->mean));
}

void draws_note(Draws *draws, const char *format, ...) {
    Error line;
    FORMAT_ARGUMENTS(line.message, format);
    const char *note = arena_text(&draws->arena, line.message, strlen(line.message));
    if (note && draws->note_count < NOTES_MAX)
        draws->notes[draws->note_count++] = note;
}

void draws_note_error(Draws *draws, const char *opening, const Error *error) {
    const char *text = error->message, *cause = strstr(text, "error: "), *hint = strstr(text, "\nhint: ");
    int place = cause ? (int)(cause - text) : 0;
    cause = cause ? cause + strlen("error: ") : text;
    hint = hint ? hint + strlen("\nhint: ") : "";
    draws_note(draws, "%s %.*s%.*s%s%.*s.", opening, place, text, (int)strcspn(cause, "\n"), cause, *hint ? "; " : "",
               (int)strcspn(hint, "\n"), hint);
}
