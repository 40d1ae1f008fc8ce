#include "report/scene.h"

#include <stdlib.h>
#include <string.h>

#include "io/stan_csv.h"

enum { PANELS_MAX = 60 };

bool scene_remark(Scene *scene, const char *format, ...) {
    char line[1024];
    FORMAT_ARGUMENTS(line, format);
    text_print(&scene->remarks, "%s%s", scene->remarks.length ? "\n" : "", line);
    return false;
}

bool scene_consult(Scene *scene, const char *opening, JobBody *body, void *context) {
    PosterityError error;
    if (job_run(scene->fit->model, &(PosterityRun){.threads = 1}, body, context, NULL, &error))
        return true;
    const char *cause = strstr(error.message, "error: ");
    int line = 0;
    for (const char *at = error.message; cause && at < cause && !line; at++)
        line = *at == ':' ? (int)strtol(at + 1, NULL, 10) : 0;
    cause = cause ? cause + strlen("error: ") : error.message;
    return scene_remark(scene, line ? "%s: %.*s (line %d)." : "%s: %.*s.", opening, (int)strcspn(cause, "\n"), cause,
                        line);
}

bool scene_has_parameters(const Scene *scene) {
    const PosterityModel *model = scene->fit->model;
    return model && posterity_model_parameter_count(model) > 0 && draws_have_parameters(scene->draws, model->compiled);
}

static bool has_picture(const Scene *scene, size_t column) {
    return scene->asked || fit_is_point(scene->fit) || !draws_column_is_fixed(scene->draws, column);
}

/* Every variable gets a place before any gets a second, so that one long array does not crowd out the rest. */
static bool has_claim(const Scene *scene, size_t column) {
    const ModelColumn *own = &scene->draws->columns[column];
    return column == 0 || strcmp(own->variable, own[-1].variable) != 0 || column_trouble(scene->fit, column);
}

size_t scene_choose(Scene *scene, size_t most, const size_t **chosen) {
    most = scene->asked ? PANELS_MAX : most;
    size_t *columns = ARENA_NEW(&scene->arena, size_t, most), count = 0, claims = 0, taken = 0;
    for (size_t i = 0; i < scene->column_count; i++) {
        count += has_picture(scene, scene->columns[i]);
        claims += has_picture(scene, scene->columns[i]) && has_claim(scene, scene->columns[i]);
    }
    size_t spare = scene->asked ? most : claims < most ? most - claims : 0;
    for (size_t i = 0; i < scene->column_count && taken < most; i++) {
        size_t column = scene->columns[i];
        if (!has_picture(scene, column) || !(spare || has_claim(scene, column)))
            continue;
        spare -= !has_claim(scene, column);
        columns[taken++] = column;
    }
    if (count > most)
        scene_remark(scene, "This shows %zu of %zu variables; posterity plot --variable NAME shows any other.", most,
                     count);
    if (count == 0)
        scene_remark(scene, "Nothing in this fit varies.");
    *chosen = columns;
    return taken;
}

bool scene_find(const Scene *scene, size_t fit, size_t column, size_t *found) {
    const Draws *draws = scene->fits[fit]->draws;
    /* Fits of one model have it in the same place. */
    for (size_t tried = 0; tried < draws->column_count; tried++) {
        *found = (column + tried) % draws->column_count;
        if (strcmp(draws->columns[*found].label, scene->draws->columns[column].label) == 0)
            return true;
    }
    return false;
}

Sample scene_sample(Scene *scene, size_t fit, size_t column) {
    const Draws *draws = scene->fits[fit]->draws;
    size_t own;
    if (!scene_find(scene, fit, column, &own))
        return (Sample){0};
    Sample sample = sample_of(&scene->arena, model_column(draws, &draws->kept, own), draws->chains * draws->kept.rows);
    if (scene->fits[fit]->markov)
        sample.worth = fmin(sample.worth, fmax(draws->summaries[own].ess_bulk, sample.worth / 10));
    return sample;
}

/* Columns in trouble come first, the worst leading, and then the rest in the program's order. */
static double priority(const PosterityFit *fit, size_t column) {
    const Summary *summary = &fit->draws->summaries[column];
    unsigned trouble = column_trouble(fit, column);
    if (trouble & TROUBLE_STUCK)
        return -1e200;
    if (trouble & TROUBLE_RHAT)
        return -1e3 * fmin(summary->rhat, 1e100);
    if (trouble & TROUBLE_ESS)
        return -2 - ESS_GOAL + fmin(summary->ess_bulk, summary->ess_tail);
    return trouble ? -1 : (double)column;
}

static void list_all(Scene *scene) {
    size_t count = scene->draws->column_count;
    double *priorities = ARENA_NEW(&scene->arena, double, count);
    for (size_t c = 0; c < count; c++)
        priorities[c] = priority(scene->fit, c);
    const uint32_t *order = order_of(&scene->arena, priorities, &count);
    for (size_t i = 0; i < count; i++)
        scene->columns[scene->column_count++] = order[i];
}

/* An element with a text label still answers to its number. */
static bool goes_by(Scene *scene, const ModelColumn *column, const char *name) {
    ArenaMark mark = arena_mark(&scene->arena);
    bool same = strcmp(name, column->variable) == 0 || strcmp(name, column->label) == 0 ||
                strcmp(name, column->name) == 0 || strcmp(name, stan_csv_label(&scene->arena, column->name)) == 0;
    arena_release(&scene->arena, mark);
    return same;
}

static void list_named(Scene *scene, const char *name, bool *listed) {
    const Draws *draws = scene->draws;
    bool found = false;
    for (size_t c = 0; c < draws->column_count; c++) {
        if (!goes_by(scene, &draws->columns[c], name))
            continue;
        if (!listed[c])
            scene->columns[scene->column_count++] = c;
        found = listed[c] = true;
    }
    if (found)
        return;
    error_set(scene->trap.error, "error: the fit has no variable '%.200s'\nhint: it has", name);
    for (size_t c = 0, shown = 0; c < draws->column_count && shown < 20; c++)
        if (c == 0 || strcmp(draws->columns[c].variable, draws->columns[c - 1].variable) != 0)
            error_append(scene->trap.error, "%s %.100s", shown++ ? "," : "", draws->columns[c].variable);
    trap_unwind(&scene->trap);
}

static const char *method_title(const PosterityFit *fit) {
    const char *family = json_as_text(json_get(fit->results, "family"));
    static const char *const titles[][2] = {{"sample", "MCMC"},
                                            {"exact", "Exact"},
                                            {"optimize", "Estimate"},
                                            {"meanfield", "Variational, mean-field"},
                                            {"fullrank", "Variational, full-rank"},
                                            {"variational", "Variational"},
                                            {"pathfinder", "Pathfinder"},
                                            {"laplace", "Laplace"},
                                            {"predict", "Prediction"}};
    for (size_t i = 0; i < sizeof titles / sizeof *titles; i++)
        if (strcmp(family ? family : fit->method, titles[i][0]) == 0)
            return titles[i][1];
    return fit->method;
}

/* Fits go by their methods, unless two share one. */
static void name_fits(Scene *scene, const char *const *names) {
    bool distinct = true;
    for (size_t i = 0; i < scene->fit_count; i++) {
        scene->names[i] = method_title(scene->fits[i]);
        for (size_t j = 0; j < i; j++)
            distinct &= strcmp(scene->names[i], scene->names[j]) != 0;
    }
    for (size_t i = 0; !distinct && i < scene->fit_count; i++)
        scene->names[i] = names ? names[i] : arena_format(&scene->arena, "%zu: %s", i + 1, scene->names[i]);
}

static bool stage(Scene *scene, const PosterityPictures *request, SceneBody *body, const void *context, Text *out) {
    if (setjmp(scene->trap.jump))
        return false;
    if (request->fit_count < 1 || request->fit_count > FITS_MAX)
        trap_raise(&scene->trap, "error: a picture takes from 1 to %d fits, not %zu", FITS_MAX, request->fit_count);
    scene->fit = request->fits[0];
    scene->draws = scene->fit->draws;
    name_fits(scene, request->names);
    scene->columns = ARENA_NEW(&scene->arena, size_t, scene->draws->column_count + 1);
    bool *listed = ARENA_NEW(&scene->arena, bool, scene->draws->column_count + 1);
    for (size_t i = 0; i < request->variable_count; i++)
        list_named(scene, request->variables[i], listed);
    if (!scene->asked)
        list_all(scene);
    body(scene, context, out);
    return true;
}

char *scene_run(const PosterityPictures *request, SceneBody *body, const void *context, PosterityError *error) {
    Scene scene = {.fits = request->fits,
                   .fit_count = request->fit_count,
                   .asked = request->variable_count > 0,
                   .canvas.dark = request->dark,
                   .trap.error = inner_error(error),
                   .arena.trap = &scene.trap};
    Text out = {0};
    bool done = stage(&scene, request, body, context, &out);
    text_free(&scene.canvas.body);
    text_free(&scene.remarks);
    arena_free(&scene.arena);
    if (done)
        return public_text(&out, error);
    text_free(&out);
    return NULL;
}
