#include "fit/keep.h"

#include <string.h>

#define SEPARATORS ", "

static bool mark_variable(const Draws *draws, const char *name, size_t length, bool *kept) {
    bool found = false;
    for (size_t c = 0; c < draws->column_count; c++) {
        const char *variable = draws->columns[c].variable;
        if (strncmp(variable, name, length) == 0 && variable[length] == '\0')
            found = kept[c] = true;
    }
    return found;
}

static void refuse(const Draws *draws, const char *name, size_t length, Error *error) {
    error_set(error, "error: cannot keep '%.*s', which is not a variable in this model's draws\nhint: name whole ones:",
              (int)length, name);
    for (size_t c = 0; c < draws->column_count; c++)
        if (c == 0 || strcmp(draws->columns[c].variable, draws->columns[c - 1].variable) != 0)
            error_append(error, "%s %s", c ? "," : "", draws->columns[c].variable);
}

const size_t *keep_variables(Draws *draws, const char *names, Error *error) {
    bool *kept = ARENA_NEW(&draws->arena, bool, draws->column_count + 1);
    size_t *sources = ARENA_NEW(&draws->arena, size_t, draws->column_count + 1), count = 0;
    ModelColumn *columns = ARENA_NEW(&draws->arena, ModelColumn, draws->column_count + 1);
    if (!kept || !sources || !columns) {
        error_set(error, "error: out of memory");
        return NULL;
    }
    names += strspn(names, SEPARATORS);
    do {
        size_t length = strcspn(names, SEPARATORS);
        if (!mark_variable(draws, names, length, kept)) {
            refuse(draws, names, length, error);
            return NULL;
        }
        names += length + strspn(names + length, SEPARATORS);
    } while (*names);
    for (size_t c = 0; c < draws->column_count; c++)
        if (kept[c]) {
            columns[count] = draws->columns[c];
            sources[count++] = c;
        }
    draws->columns = columns;
    draws->column_count = count;
    return sources;
}
