/* Turning the labels of text columns into the codes 1, 2, ... */
#include <stdlib.h>

#include "base/hash.h"
#include "io/text.h"
#include "model/data/binder.h"
#include "model/meaning/flow.h"

enum { LABELS_SHOWN = 6 };

static uint32_t level_of(TextNumbering *levels, const char *text) {
    return text_numbering_of(levels, text, strlen(text));
}

static void add_used_labels(TextNumbering *levels, const TableColumn *column) {
    bool *seen = ARENA_NEW(levels->numbering.arena, bool, column->labels.count);
    for (size_t row = 0; row < column->table->rows; row++) {
        size_t k = is_missing(column->values[row]) ? SIZE_MAX : (size_t)column->values[row] - 1;
        if (k != SIZE_MAX && !seen[k]) {
            seen[k] = true;
            level_of(levels, column->labels.texts[k]);
        }
    }
}

static void add_labels(TextNumbering *levels, Labels labels) {
    for (size_t k = 0; k < labels.count; k++)
        level_of(levels, labels.texts[k]);
}

static bool shares_codes(const Binder *binder, const Wanted *a, const Wanted *b) {
    const Wanted *size = binder_size(binder, a->sized->upper);
    return a == b || (b->coded && !b->faulty && size && size == binder_size(binder, b->sized->upper));
}

/* The column that lists the groups in another table. Best is one in the table that has a row for each group, since
 * the codes must follow its rows; next, one of the same name. */
static const TableColumn *find_key(const Binder *binder, const Wanted *wanted) {
    const TableColumn *own = wanted->item.columns[0], *all = binder->given->columns.items, *key = NULL;
    const Wanted *size = binder_size(binder, wanted->sized->upper);
    int best = 0;
    for (const TableColumn *column = all; column < all + binder->given->columns.count; column++) {
        int fit = 2 * (size && size->rows_of == column->table) +
                  (names_match(column->name, own->name) || names_match(column->name, wanted->name));
        if (column->table != own->table && column->is_key && fit > best) {
            key = column;
            best = fit;
        }
    }
    return key;
}

static int natural_order(const void *a, const void *b) {
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static bool is_ordinal(Binder *binder, const Wanted *wanted) {
    Flows flows = flows_read(binder->arena, binder->program);
    for (size_t i = 0; i < flows.calls.count; i++) {
        const Expr *call = flows.calls.items[i].call;
        if (strncmp(call->name, "ordered_", 8) == 0 && call->operand_count &&
            expr_source(call->operands[0]) == wanted->variable)
            return true;
    }
    return false;
}

static bool is_utf8(const char *label) {
    const char *at = label;
    while (*at && !(*at & 0x80))
        at++;
    Text text = {0};
    bool good = !*at || text_convert(&text, label, strlen(label), "UTF-8");
    text_free(&text);
    return good;
}

static void recode(Binder *binder, Wanted *wanted, TextNumbering *levels, Labels labels, const char *source) {
    const TableColumn *column = wanted->item.columns[0];
    double *values = arena_copy(binder->arena, column->values, column->table->rows, sizeof *values);
    double *codes = ARENA_NEW(binder->arena, double, column->labels.count);
    for (size_t row = 0; row < column->table->rows && !wanted->faulty; row++) {
        if (is_missing(values[row]))
            continue;
        size_t k = (size_t)values[row] - 1;
        const char *text = column->labels.texts[k];
        if (codes[k] == 0 && !is_utf8(text))
            binder_fault(binder, wanted, "%s is not UTF-8 text; save the file as CSV UTF-8",
                         column_place(binder->arena, column, row));
        if (codes[k] == 0)
            codes[k] = level_of(levels, text) + 1;
        if (codes[k] > (double)labels.count)
            binder_fault(binder, wanted, "%s is \"%.40s\", which is not among the labels of %s",
                         column_place(binder->arena, column, row), label_text(binder->arena, text), source);
        values[row] = codes[k];
    }
    wanted->item.values = values;
    wanted->item.labels = labels;
}

static void describe(Binder *binder, const Wanted *wanted, Labels labels) {
    const char *list = "";
    for (size_t k = 0; k < labels.count; k++)
        if (k + 1 < LABELS_SHOWN || k + 1 == labels.count)
            list = arena_format(binder->arena, "%s%s%zu = %s", list,
                                k >= LABELS_SHOWN ? ", ..., "
                                : k               ? ", "
                                                  : "",
                                k + 1, label_text(binder->arena, labels.texts[k]));
    binder_note(binder, "The codes of %s are %s.", wanted->name, list);

    TextNumbering folded = {.numbering.arena = binder->arena};
    for (size_t k = 0; k < labels.count; k++) {
        char *text = arena_text(binder->arena, labels.texts[k], strlen(labels.texts[k]));
        for (char *at = text; *at; at++)
            *at = (char)(*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
        size_t twin = level_of(&folded, text);
        if (twin < k) {
            binder_note(binder, "\"%s\" and \"%s\" differ only in case, but count as two groups of %s.",
                        label_text(binder->arena, labels.texts[twin]), label_text(binder->arena, labels.texts[k]),
                        wanted->name);
            return;
        }
    }
}

static void add_sorted_labels(Binder *binder, Wanted *wanted, TextNumbering *levels) {
    TextNumbering used = {.numbering.arena = binder->arena};
    EACH_WANTED (other, binder)
        if (shares_codes(binder, wanted, other))
            add_used_labels(&used, other->item.columns[0]);
    if (used.texts.count)
        qsort(used.texts.items, used.texts.count, sizeof(char *), natural_order);
    add_labels(levels, (Labels){used.texts.items, used.texts.count});
    if (is_ordinal(binder, wanted))
        binder_fault(binder, wanted,
                     "%s is ordinal, so its labels need an order; give it, as in --labels %s=low,middle,high",
                     wanted->name, wanted->name);
}

static Labels trained_labels(const Binder *binder, const Wanted *wanted) {
    const DataItem *own = dataset_find(binder->training, wanted->name);
    const Wanted *size = binder_size(binder, wanted->sized->upper);
    own = size && !(own && own->labels.count) ? dataset_find(binder->training, size->name) : own;
    return own ? own->labels : (Labels){0};
}

Labels code_labels(Binder *binder, Wanted *wanted) {
    const TableColumn *own = wanted->item.columns[0], *key = find_key(binder, wanted);
    TextNumbering levels = {.numbering.arena = binder->arena};
    if (binder->training)
        add_labels(&levels, trained_labels(binder, wanted));
    else if (key)
        add_used_labels(&levels, key);
    else if (own->ordered)
        add_labels(&levels, own->labels);
    else
        add_sorted_labels(binder, wanted, &levels);
    Labels labels = {levels.texts.items, levels.texts.count};
    const char *source = binder->training ? "the fit" : key ? key->table->origin : wanted->name;
    EACH_WANTED (other, binder)
        if (shares_codes(binder, wanted, other))
            recode(binder, other, &levels, labels, source);
    if (!binder->training && labels.count)
        describe(binder, wanted, labels);
    return labels;
}
