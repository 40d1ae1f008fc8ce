/* What figures are drawn from: the fits, the chosen variables, and the canvas. Running out of memory raises the trap.
 */
#pragma once

#include "api/job.h"
#include "report/shape.h"

enum { FITS_MAX = 8 };

typedef struct {
    const PosterityFit *fit; /* the first, of which every figure is; the others are laid over it */
    const Draws *draws;      /* its draws */
    const PosterityFit *const *fits;
    const char *names[FITS_MAX];
    size_t fit_count;

    size_t *columns; /* of the first fit's model: those asked for in that order, or else all, with the worst first */
    size_t column_count;
    bool asked;

    Canvas canvas;
    Text remarks; /* on the figure in hand: a line for each thing that it leaves out */
    Trap trap;
    Arena arena;
} Scene;

/* Runs the body on a scene of the request, and hands over what it wrote. */
typedef void SceneBody(Scene *scene, const void *context, Text *out);
char *scene_run(const PosterityPictures *request, SceneBody *body, const void *context, PosterityError *error);

/* Returns false, so that a figure can decline with it. */
bool scene_remark(Scene *scene, const char *format, ...) PRINTF_LIKE(2);

/* Runs a body that asks the model for something. If the model refuses, its reason becomes a remark after the opening.
 */
bool scene_consult(Scene *scene, const char *opening, JobBody *body, void *context);
/* Whether the first fit has a model, and starts with the columns of its parameters. */
bool scene_has_parameters(const Scene *scene);

/* The first of the scene's columns that have something to show, at most `most` unless they were asked for. */
size_t scene_choose(Scene *scene, size_t most, const size_t **chosen);

/* Where a fit has the first fit's column; false if nowhere. */
bool scene_find(const Scene *scene, size_t fit, size_t column, size_t *found);
/* The draws of the first fit's column in any of the fits; empty where it lacks the column. */
Sample scene_sample(Scene *scene, size_t fit, size_t column);

static inline const double *model_column(const Draws *draws, const DrawTable *table, size_t column) {
    return draws_column(draws, table, draws->method_column_count + column);
}

/* ---- figures.c ---- */

typedef struct {
    const char *name, *title, *caption;
    /* False, with a remark, if the fit has no such figure. */
    bool (*draw)(Scene *scene);
    /* Whether the fit is of a kind to have it, so that a page says why if it has not. NULL means that all are. */
    bool (*suits)(const Scene *scene);
} Figure;

/* NULL past the last. */
const Figure *figure_at(size_t index);
/* Adds the SVG to `out`. scene->remarks then holds the remarks, or the reason why there is no figure. */
bool figure_write(const Figure *figure, Scene *scene, Text *out);

/* ---- A file for each figure ---- */

bool draw_posterior(Scene *scene);
bool draw_intervals(Scene *scene);
bool draw_predictive(Scene *scene);
bool draw_trace(Scene *scene);
bool draw_ranks(Scene *scene);
bool draw_pairs(Scene *scene);
bool draw_elbo(Scene *scene);
