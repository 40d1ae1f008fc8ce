/* Reads the CSV files of a CmdStan run, which come without their model. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/fit.h"
#include "api/record.h"

/* What follows "# key = " in the comments above the header; "" if there is no such line. */
static const char *setting(const StanCsv *csv, const char *key) {
    size_t length = strlen(key);
    for (const char *at = strstr(csv->comments, key); at; at = strstr(at + 1, key)) {
        const char *after = at + length + strspn(at + length, " ");
        if (at > csv->comments && (at[-1] == ' ' || at[-1] == '#') && *after == '=')
            return after + 1 + strspn(after + 1, " ");
    }
    return "";
}

static bool setting_is(const StanCsv *csv, const char *key, const char *value) {
    return strncmp(setting(csv, key), value, strlen(value)) == 0;
}

static double setting_number(const StanCsv *csv, const char *key) {
    return (double)strtoul(setting(csv, key), NULL, 10);
}

static const char *method_of(const StanCsv *csv) {
    static const char *const methods[] = {"optimize", "variational", "pathfinder", "laplace"};
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++)
        if (setting_is(csv, "method", methods[i]))
            return methods[i];
    return "sample";
}

static bool is_own(const char *name) {
    return strlen(name) > 2 && strcmp(strchr(name, '\0') - 2, "__") == 0;
}

static size_t own_columns(const StanCsv *csv) {
    size_t count = 0;
    while (count < csv->columns && is_own(csv->names[count]))
        count++;
    return count;
}

static bool skip_rows(StanCsv *csv, size_t count, Error *error) {
    csv->rows -= count;
    return stan_csv_read_rows(csv, NULL, count, 0, error);
}

/* Sets apart the rows that are not draws. */
static bool find_draws(StanCsv *csv, const char *path, Error *error) {
    const char *method = method_of(csv);
    if (strcmp(method, "sample") != 0) {
        csv->rows += csv->warmup_rows;
        csv->warmup_rows = 0;
    }
    if (strcmp(method, "variational") == 0 && csv->rows) {
        if (!skip_rows(csv, 1, error)) /* the approximation's mean */
            return false;
    } else if (strcmp(method, "optimize") == 0 && csv->rows) {
        if (!skip_rows(csv, csv->rows - 1, error)) /* the iterations */
            return false;
    } else if (!csv->warmup_rows && !setting_is(csv, "algorithm", "fixed_param") &&
               (setting_is(csv, "save_warmup", "1") || setting_is(csv, "save_warmup", "true"))) {
        /* Without adaptation, or in a run that was stopped early, no comment marks the end of warm-up. */
        double saved = ceil(setting_number(csv, "num_warmup") / fmax(1, setting_number(csv, "thin")));
        csv->warmup_rows = (size_t)fmin(saved, (double)csv->rows);
        csv->rows -= csv->warmup_rows;
    }
    if (!csv->rows)
        return error_set(error, "%s: error: this file holds no draws", path);
    for (size_t k = own_columns(csv); k < csv->columns; k++)
        if (is_own(csv->names[k]))
            return error_set(error,
                             "%s: error: %.100s stands after a variable, but Stan CSV has the sampler's columns first",
                             path, csv->names[k]);
    return own_columns(csv) || *setting(csv, "method") ||
           error_set(error, "%s: error: this is not Stan CSV: it has neither CmdStan's comments nor a column lp__",
                     path);
}

static Draws *start_draws(const StanCsv *csv, size_t chains, Error *error) {
    size_t own = own_columns(csv);
    Draws *draws = draws_create(NULL, csv->columns - own, NULL, own, chains, error);
    ModelColumn *columns = draws ? ARENA_NEW(&draws->arena, ModelColumn, draws->column_count + 1) : NULL;
    if (columns && record_copy_names(draws, columns, csv)) {
        draws->columns = columns;
        return draws;
    }
    draws_free(draws);
    return no_memory(error);
}

static bool same_draws(const Draws *draws, size_t chain, size_t other) {
    size_t rows = draws->kept.rows;
    for (size_t k = 0; k < draws_width(draws); k++) {
        const double *values = draws_column(draws, &draws->kept, k);
        if (memcmp((const void *)(values + chain * rows), (const void *)(values + other * rows),
                   rows * sizeof *values) != 0)
            return false;
    }
    return true;
}

static bool add_chain(PosterityFit *outline, const char *const *paths, size_t count, size_t chain, StanCsv *csv,
                      Error *error) {
    const char *path = paths[chain];
    if (!stan_csv_open(csv, path, error) || !find_draws(csv, path, error))
        return false;
    if (chain == 0) {
        outline->method = method_of(csv);
        json_put(outline->settings, "max_depth", json_count((uint64_t)fmin(setting_number(csv, "max_depth"), 1e9)));
        if (!(outline->draws = start_draws(csv, count, error)))
            return false;
    }
    Draws *draws = outline->draws;
    if (strcmp(outline->method, method_of(csv)) != 0 || !record_has_columns(draws, csv))
        return error_set(error, "%s: error: this file is not of the same model and method as %s", path, paths[0]);
    if (chain > 0 && strcmp(outline->method, "optimize") == 0)
        return error_set(error, "%s: error: each file of optimize is a result of its own, so give one at a time", path);
    if (chain > 0 && (csv->rows != draws->kept.rows || csv->warmup_rows != draws->warmup.rows))
        return error_set(error, "%s: error: this chain has %zu draws after %zu of warm-up, but %s has %zu after %zu",
                         path, csv->rows, csv->warmup_rows, paths[0], draws->kept.rows, draws->warmup.rows);
    double announced = ceil(setting_number(csv, "num_samples") / fmax(1, setting_number(csv, "thin")));
    if (chain == 0 && strcmp(outline->method, "sample") == 0 && (double)csv->rows < announced)
        draws_note(draws,
                   "Each chain has %zu of the %.0f draws that were asked for: the run was stopped, or rows are lost.",
                   csv->rows, announced);
    if (!record_read_chain(draws, chain, csv, error))
        return false;
    for (size_t other = 0; other < chain; other++)
        if (same_draws(draws, chain, other))
            return error_set(error, "%s: error: this file has the same draws as %s, which would count them twice", path,
                             paths[other]);
    return true;
}

/* The files give neither types nor blocks. So a column that never varies is taken for a constant, unless none varies
 * and there is a gradient: then the sampler is stuck. */
static void guess_kinds(Draws *draws, bool has_gradient) {
    ModelColumn *columns = (ModelColumn *)draws->columns;
    size_t count = draws->chains * draws->kept.rows;
    bool any_varies = false;
    for (size_t c = 0; c < draws->column_count; c++) {
        const double *values = draws_column(draws, &draws->kept, draws->method_column_count + c);
        bool whole = true, varies = false;
        for (size_t i = 0; i < count; i++) {
            whole &= values[i] == floor(values[i]);
            varies |= values[i] != values[0];
        }
        columns[c].integer = whole && varies;
        any_varies |= varies;
    }
    for (size_t c = 0; c < draws->column_count; c++)
        columns[c].block = has_gradient && !any_varies ? BLOCK_PARAMETERS : BLOCK_GENERATED_QUANTITIES;
}

static void conclude(PosterityFit *fit) {
    if (fit->markov) {
        judge_chains(fit);
        return;
    }
    Json *estimate = strcmp(fit->method, "optimize") == 0 ? json_put(fit->results, "estimate", json_record()) : NULL;
    for (size_t c = 0; estimate && c < fit->draws->column_count; c++)
        json_put(estimate, fit->draws->columns[c].label, json_number(fit->draws->summaries[c].mean));
    Text verdict = {0};
    text_print(&verdict, "This is the output of CmdStan's %s. Its quality cannot be checked without the model.",
               fit->method);
    fit_conclude(fit, false, &verdict);
}

PosterityFit *posterity_fit_import(size_t count, const char *const *paths, int threads, PosterityError *error) {
    PosterityFit outline = {.settings = json_record()};
    bool good = count > 0 || error_set(inner_error(error), "error: there are no files to read");
    for (size_t chain = 0; good && chain < count; chain++) {
        StanCsv csv;
        good = add_chain(&outline, paths, count, chain, &csv, inner_error(error));
        stan_csv_close(&csv);
    }
    PosterityFit *fit = NULL;
    if (good) {
        guess_kinds(outline.draws, fit_method_column(&outline, "divergent__") != NULL);
        fit = fit_create(NULL, outline.draws, outline.method, strcmp(outline.method, "sample") == 0, threads,
                         inner_error(error));
    } else {
        draws_free(outline.draws);
    }
    if (fit) {
        json_put(fit->settings, "max_depth", json_copy(json_get(outline.settings, "max_depth")));
        conclude(fit);
    }
    json_free(outline.settings);
    return fit;
}
