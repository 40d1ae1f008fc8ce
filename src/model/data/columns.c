/* Finding a variable's columns, and taking their numbers. */
#include <strings.h>

#include "io/table/cells.h"
#include "model/data/binder.h"

static const char *next_letter(const char *at) {
    return at + strspn(at, " _.-#[]()");
}

bool names_match(const char *a, const char *b) {
    for (a = next_letter(a), b = next_letter(b); *a && strncasecmp(a, b, 1) == 0;) {
        a = next_letter(a + 1);
        b = next_letter(b + 1);
    }
    return !*a && !*b;
}

static bool is_scalar(const Wanted *wanted) {
    return !declared_size(wanted->sized, 0);
}

static bool is_size(const Binder *binder, const Wanted *size) {
    EACH_WANTED (other, binder) {
        for (int d = 0; declared_size(other->sized, d); d++)
            if (binder_size(binder, declared_size(other->sized, d)) == size)
                return true;
        if (bound_is(other->sized->lower, 1) && binder_size(binder, other->sized->upper) == size)
            return true;
    }
    return false;
}

/* Of two text columns of one name, the one that only lists the labels is not the data. */
static const TableColumn *choose(Binder *binder, Wanted *wanted, const TableColumn *a, const TableColumn *b) {
    if (a->table != b->table && a->labels.count && b->labels.count) {
        if (b->is_key && (!a->is_key || b->ordered || b->table->rows > a->table->rows))
            return a;
        if (a->is_key && (!b->is_key || a->ordered || a->table->rows > b->table->rows))
            return b;
    }
    binder_fault(binder, wanted, "%s could be the column '%.60s' of %s or the column '%.60s' of %s; rename one",
                 wanted->name, a->name, a->table->origin, b->name, b->table->origin);
    return a;
}

static const TableColumn *find_column(Binder *binder, Wanted *wanted, const char *name, bool loosely) {
    const TableColumn *found = NULL, *all = binder->given->columns.items;
    for (size_t c = 0; c < binder->given->columns.count; c++)
        if (loosely ? names_match(all[c].name, name) : strcmp(all[c].name, name) == 0)
            found = found ? choose(binder, wanted, found, &all[c]) : &all[c];
    return found;
}

/* The exact name wins, unless it only lists the labels of a column that is spelt otherwise. */
static const TableColumn *column_named(Binder *binder, Wanted *wanted, const char *name) {
    const TableColumn *exact = find_column(binder, wanted, name, false);
    return exact && !exact->is_key ? exact : find_column(binder, wanted, name, true);
}

static const TableColumn *own_column(Binder *binder, Wanted *wanted) {
    bool exactly = wanted->given || (is_scalar(wanted) && is_size(binder, wanted));
    EACH_WANTED (other, binder) /* as for x and X */
        exactly |=
            other != wanted && names_match(other->name, wanted->name) && !other->given && !is_size(binder, other);
    return exactly ? find_column(binder, wanted, wanted->name, false) : column_named(binder, wanted, wanted->name);
}

/* 1 or 0, or -1 for a text that is no truth value. */
static int truth_of(const char *text) {
    static const char *const words[] = {"false", "true", "no", "yes"};
    for (int i = 0; i < 4; i++)
        if (strcasecmp(text, words[i]) == 0)
            return i % 2;
    return -1;
}

static bool is_number(const char *text) {
    double value;
    return cell_read((TableCell){text, strlen(text)}, &value) != CELL_TEXT;
}

static bool looks_like_number(const char *text) {
    static const char *const signs[] = {"$", "\xE2\x82\xAC", "\xC2\xA3"};
    text += strspn(text, "+-(");
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        text += strncmp(text, signs[i], strlen(signs[i])) == 0 ? strlen(signs[i]) : 0;
    text += strspn(text, "+-.<> '");
    return *text >= '0' && *text <= '9';
}

static bool all_are_truths(Labels labels) {
    size_t k = 0;
    while (k < labels.count && truth_of(labels.texts[k]) >= 0)
        k++;
    return k == labels.count;
}

/* Counts with a slip of the pen must not pass for labels. */
static bool takes_codes(const Binder *binder, const Wanted *wanted, const TableColumn *column) {
    const SizedType *sized = wanted->sized;
    Labels labels = column->labels;
    if (sized->type.kind != TYPE_INT || is_scalar(wanted) || (sized->lower && !bound_is(sized->lower, 1)))
        return false;
    bool grouped = binder_size(binder, sized->upper);
    size_t numbers = 0, like_numbers = 0;
    for (size_t k = 0; k < labels.count; k++) {
        like_numbers += looks_like_number(labels.texts[k]);
        numbers += is_number(labels.texts[k]);
    }
    bool meant = numbers == labels.count || 2 * numbers <= labels.count; /* only a data frame has the first */
    if (like_numbers && !(sized->upper && sized->lower && meant))
        return false;
    return sized->lower || grouped || !all_are_truths(labels);
}

static void refuse_text(Binder *binder, Wanted *wanted, const TableColumn *column) {
    const char *text = "";
    size_t at = 0;
    for (size_t row = 0; row < column->table->rows; row++) {
        const char *own = is_missing(column->values[row]) ? "" : column->labels.texts[(size_t)column->values[row] - 1];
        bool odd = truth_of(own) < 0 && !is_number(own);
        if (odd || !*text || (truth_of(own) >= 0 && truth_of(text) < 0)) {
            text = own;
            at = row;
        }
        if (odd)
            break;
    }
    binder_fault(binder, wanted, "%s needs numbers, but %s is the text \"%.40s\"; %s", wanted->name,
                 column_place(binder->arena, column, at), label_text(binder->arena, text),
                 looks_like_number(text)
                     ? "write numbers without units or thousands separators"
                     : "write a missing value as NA, or declare labels as array[N] int<lower=1, upper=J>");
}

static const double *numbers_of(Binder *binder, Wanted *wanted, const TableColumn *column) {
    if (column->fault)
        binder_fault(binder, wanted, "%s", column->fault);
    if (!column->labels.count)
        return column->values;
    if (!all_are_truths(column->labels)) {
        refuse_text(binder, wanted, column);
        return column->values;
    }
    double *values = arena_copy(binder->arena, column->values, column->table->rows, sizeof *values);
    for (size_t row = 0; row < column->table->rows; row++)
        if (!is_missing(values[row]))
            values[row] = truth_of(column->labels.texts[(size_t)values[row] - 1]);
    return values;
}

/* People repeat a single number down its column, or write it once at the top. */
static void fill_scalar(Binder *binder, Wanted *wanted, const TableColumn *column) {
    const double *values = wanted->item.values = numbers_of(binder, wanted, column);
    wanted->item.rank = 0;
    wanted->item.count = 1;
    if (column->table->rows == 0)
        binder_fault(binder, wanted, "%s is a single number, but %s has no rows", wanted->name, column->table->origin);
    for (size_t row = 1; row < column->table->rows && !wanted->faulty; row++)
        if (!is_missing(values[row]) && values[row] != values[0])
            binder_fault(binder, wanted, "%s is a single number, but %s differs from the first row", wanted->name,
                         column_place(binder->arena, column, row));
}

static void fill_single(Binder *binder, Wanted *wanted, const TableColumn *column) {
    size_t rows = column->table->rows;
    wanted->item = (DataItem){wanted->name,
                              column->table->origin,
                              declared_size(wanted->sized, 1) ? 2 : 1,
                              {rows, 1},
                              rows,
                              .columns = arena_copy(binder->arena, &column, 1, sizeof(TableColumn *)),
                              .column_count = 1};
    const DataItem *trained = dataset_find(binder->training, wanted->name);
    bool was_coded = trained && trained->labels.count && trained->rank == 1;
    wanted->coded = column->labels.count && (was_coded || takes_codes(binder, wanted, column));
    if (was_coded && !wanted->coded)
        binder_fault(binder, wanted, "%s had labels in the fit, such as \"%.40s\", but %s has none", wanted->name,
                     trained->labels.texts[0], column->table->origin);
    if (is_scalar(wanted))
        fill_scalar(binder, wanted, column);
    else if (!wanted->coded)
        wanted->item.values = numbers_of(binder, wanted, column);
}

static void fill_matrix(Binder *binder, Wanted *wanted, const TableColumn **columns, Labels names,
                        const DataTable *table) {
    size_t rows = table->rows, width = names.count;
    double *values = arena_take(binder->arena, rows, width * sizeof *values);
    wanted->item = (DataItem){wanted->name, table->origin, 2,       {rows, width},        rows * width,
                              values,       names,         columns, .column_count = width};
    const double **numbers = ARENA_NEW(binder->arena, const double *, width);
    for (size_t c = 0; c < width; c++) {
        if (columns[c] && columns[c]->table->rows != rows) {
            binder_fault(binder, wanted, "the columns of %s must be equally long, but %s has %zu rows and %s has %zu",
                         wanted->name, table->origin, rows, columns[c]->table->origin, columns[c]->table->rows);
            wanted->item.values = NULL;
            return;
        }
        numbers[c] = columns[c] ? numbers_of(binder, wanted, columns[c]) : NULL;
    }
    for (size_t row = 0; row < rows; row++)
        for (size_t c = 0; c < width; c++)
            values[row * width + c] = numbers[c] ? numbers[c][row] : 1;
}

/* New data need not have the columns of the fit's matrix, but if they have some, they need all. */
static void fill_chosen(Binder *binder, Wanted *wanted, Labels names, bool optional) {
    const TableColumn **columns = ARENA_NEW(binder->arena, const TableColumn *, names.count);
    const DataTable *table = NULL;
    const char *absent = NULL;
    for (size_t c = 0; c < names.count; c++) {
        bool ones = strcmp(names.texts[c], "1") == 0;
        columns[c] = ones ? NULL : column_named(binder, wanted, names.texts[c]);
        table = columns[c] && !table ? columns[c]->table : table;
        absent = !columns[c] && !ones && !absent ? names.texts[c] : absent;
    }
    if (!table && optional)
        return;
    if (absent || !table)
        binder_fault(binder, wanted, "%s is to be made from the column '%.60s', but there is none%s", wanted->name,
                     absent ? absent : "1", dataset_advice(binder->arena, binder->given, absent ? absent : "1"));
    else if (names.count == 1 && !declared_size(wanted->sized, 1))
        fill_single(binder, wanted, columns[0]);
    else
        fill_matrix(binder, wanted, columns, names, table);
}

void fill_from_columns(Binder *binder, Wanted *wanted) {
    const Dataset *given = binder->given;
    const ColumnChoice *choice = NULL;
    for (size_t i = 0; i < given->choices.count; i++)
        choice = strcmp(given->choices.items[i].name, wanted->name) == 0 ? &given->choices.items[i] : choice;
    const DataItem *trained = dataset_find(binder->training, wanted->name);
    const TableColumn *own = choice || !given->columns.count ? NULL : own_column(binder, wanted);
    if (wanted->given && (own || choice))
        binder_fault(binder, wanted, "%s is given twice: by %s and by %s", wanted->name, wanted->item.origin,
                     own ? own->table->origin : "the choice of columns");
    else if (choice)
        fill_chosen(binder, wanted, choice->columns, false);
    else if (own)
        fill_single(binder, wanted, own);
    else if (!wanted->given && trained && trained->rank == 2 && trained->labels.count == trained->sizes[1])
        fill_chosen(binder, wanted, trained->labels, true);
}
