/* Every chain's path, from its start if the warm-up was kept. */
#include "report/scene.h"

enum { PANELS = 6, CHAINS = 64, STRETCHES = 2400, STRETCHES_EACH = 600 }; /* for all chains, and for one */

static double value_at_step(const Draws *draws, size_t column, size_t chain, size_t step) {
    const DrawTable *table = step < draws->warmup.rows ? &draws->warmup : &draws->kept;
    return model_column(draws, table,
                        column)[chain * table->rows + step - (table == &draws->kept ? draws->warmup.rows : 0)];
}

/* A long chain is cut into stretches, each drawn by its two extremes, so that no excursion is lost. */
static void draw_chain(const Panel *panel, const Draws *draws, size_t column, size_t chain, size_t stretches) {
    size_t steps = draws->warmup.rows + draws->kept.rows, length = (steps + stretches - 1) / stretches;
    char step = 'M';
    path_begin(panel->canvas, (Pen){PEN_LINE, series_ink(chain), 0.7, 0.25});
    for (size_t first = 0, end = 1; first < steps; first = end, end += length) {
        Range range = RANGE_EMPTY;
        size_t lowest = first, highest = first;
        for (size_t i = first; i < end && i < steps; i++) {
            double value = value_at_step(draws, column, chain, i);
            range_include(&range, value);
            lowest = value == range.low ? i : lowest;
            highest = value == range.high ? i : highest;
        }
        if (range.low > range.high) {
            step = 'M';
            continue;
        }
        bool rises = lowest < highest;
        panel_step(panel, step, (double)(rises ? lowest : highest) + 1, rises ? range.low : range.high);
        if (lowest != highest)
            panel_step(panel, 'L', (double)(rises ? highest : lowest) + 1, rises ? range.high : range.low);
        step = 'L';
    }
    path_end(panel->canvas);
}

/* Early warm-up can leap absurdly far, so of it only the starts must fit. */
static Range trace_range(const Draws *draws, size_t column) {
    Range range = RANGE_EMPTY;
    for (size_t i = 0; i < draws->chains * draws->kept.rows; i++)
        range_include(&range, model_column(draws, &draws->kept, column)[i]);
    for (size_t chain = 0; chain < draws->chains; chain++)
        range_include(&range, value_at_step(draws, column, chain, 0));
    return range_padded(range, 0.04);
}

bool draw_trace(Scene *scene) {
    if (!scene->fit->markov)
        return scene_remark(scene, "Its draws are not Markov chains.");
    const Draws *draws = scene->draws;
    const size_t *columns;
    size_t count = scene_choose(scene, PANELS, &columns), chains = draws->chains < CHAINS ? draws->chains : CHAINS;
    size_t stretches = STRETCHES / chains < STRETCHES_EACH ? STRETCHES / chains : STRETCHES_EACH;
    if (chains < draws->chains)
        scene_remark(scene, "This shows the first %zu of %zu chains.", chains, draws->chains);
    const Pen shade = {PEN_FILL, INK_FAINT, 0, 0};
    for (size_t i = 0; i < count; i++) {
        Panel panel =
            count == 1 ? panel_in_grid(&scene->canvas, 0, 1, 760, 260) : panel_in_grid(&scene->canvas, i, 2, 450, 190);
        double steps = (double)(draws->warmup.rows + draws->kept.rows);
        panel.x = (Axis){{-0.005 * steps, steps + 1}, draws->thin > 1 ? "Saved iteration" : "Iteration", true, false};
        panel.y = (Axis){trace_range(draws, columns[i]), draws->columns[columns[i]].label,
                         draws->columns[columns[i]].integer, false};
        panel_open(&panel);
        clip_name(panel.canvas, panel.y.title);
        if (draws->warmup.rows) {
            path_begin(panel.canvas, shade);
            panel_box(&panel, (Range){panel.x.range.low, (double)draws->warmup.rows + 0.5}, panel.y.range);
            path_end(panel.canvas);
            canvas_legend(panel.canvas, shade, "Warm-up");
        }
        for (size_t chain = 0; chain < chains; chain++) {
            draw_chain(&panel, draws, columns[i], chain, stretches);
            if (draws->warmup.rows && is_drawable(value_at_step(draws, columns[i], chain, 0)))
                panel_dot(&panel, (Pen){PEN_DOTS, series_ink(chain), 5, 0}, 1,
                          value_at_step(draws, columns[i], chain, 0));
        }
        panel_close(&panel);
    }
    for (size_t chain = 0; count && chains <= INK_COUNT - INK_SERIES && chain < chains; chain++)
        canvas_legend(&scene->canvas, (Pen){PEN_LINE, series_ink(chain), 2, 0},
                      arena_format(&scene->arena, "Chain %zu", chain + 1));
    return count > 0;
}
