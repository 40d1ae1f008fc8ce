/* The kinds of figure, in the order of the page. */
#include <string.h>

#include "report/scene.h"

static bool has_draws(const Scene *scene) {
    return !fit_is_point(scene->fit);
}

static bool has_several_variables(const Scene *scene) {
    return scene->column_count > 1;
}

static bool has_pairs(const Scene *scene) {
    return has_draws(scene) && has_several_variables(scene);
}

static bool has_chains(const Scene *scene) {
    return scene->fit->markov;
}

static bool has_elbo(const Scene *scene) {
    bool found = false;
    for (size_t i = 0; i < scene->fit_count; i++)
        found |= json_get(scene->fits[i]->results, "elbo_trace") != NULL;
    return found;
}

static const Figure FIGURES[] = {
    {"posterior", "Posterior distributions",
     "Where a prior is drawn, the step from it to the posterior is what the data taught.", draw_posterior, NULL},
    {"intervals", "Intervals", "Medians, with central 50% and 90% intervals.", draw_intervals, has_several_variables},
    {"predictive", "Predictive checks",
     "The data beside data simulated from the fit. If the model suits them, they look like the simulated ones.",
     draw_predictive, NULL},
    {"trace", "Traces", "Chains that have converged wander over the same band, with no drift or flat stretch.",
     draw_trace, has_chains},
    {"ranks", "Ranks",
     "Where each chain's draws rank among those of all chains. Chains that agree have flat histograms.", draw_ranks,
     has_chains},
    {"pairs", "Pairs",
     "Draws of two variables at a time. Divergences gather where the sampler cannot follow the shape.", draw_pairs,
     has_pairs},
    {"elbo", "ELBO", "The optimiser's progress. Each round starts afresh with more draws, and they should level off.",
     draw_elbo, has_elbo},
};

const Figure *figure_at(size_t index) {
    return index < sizeof FIGURES / sizeof *FIGURES ? &FIGURES[index] : NULL;
}

const char *posterity_figure_name(size_t index) {
    return figure_at(index) ? figure_at(index)->name : NULL;
}

bool figure_write(const Figure *figure, Scene *scene, Text *out) {
    ArenaMark mark = arena_mark(&scene->arena);
    text_free(&scene->remarks);
    text_add(&scene->remarks, "", 0);
    bool drawn = figure->draw(scene);
    if (scene->remarks.failed)
        trap_raise(&scene->trap, "error: out of memory");
    if (drawn)
        canvas_finish(&scene->canvas, figure->title, scene->remarks.bytes, out);
    arena_release(&scene->arena, mark);
    return drawn;
}

typedef struct {
    const char *name;
    char **remarks;
} Order;

static void write_one(Scene *scene, const void *context, Text *out) {
    const Order *order = context;
    size_t index = 0;
    while (figure_at(index) && strcmp(figure_at(index)->name, order->name) != 0)
        index++;
    if (!figure_at(index))
        trap_raise(&scene->trap, "error: there is no figure called '%.100s'", order->name);
    if (!figure_write(figure_at(index), scene, out))
        trap_raise(&scene->trap, "error: this fit has no %s figure\n%s", order->name, scene->remarks.bytes);
    if (order->remarks && !out->failed)
        *order->remarks = text_take(&scene->remarks);
}

char *posterity_figure(const PosterityPictures *request, const char *name, char **remarks, PosterityError *error) {
    if (remarks)
        *remarks = NULL;
    return scene_run(request, write_one, &(Order){name, remarks}, error);
}
