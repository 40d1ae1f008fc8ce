/* Rank histograms, after Vehtari and others (2021). */
#include "base/random.h"
#include "report/scene.h"

enum { PANELS = 6, CHAINS = 16, BARS = 20, ROW_HEIGHT = 20 };

/* Ties are broken at random, or a whole number's histograms could never be flat. */
static void shuffle_ties(uint32_t *order, size_t count, const double *values) {
    Random random = random_stream(0, 0, 0, 0);
    for (size_t i = 1, first = 0; i < count; i++) {
        first = values[order[i]] == values[order[first]] ? first : i;
        size_t other = first + random_below(&random, i - first + 1);
        uint32_t moved = order[i];
        order[i] = order[other];
        order[other] = moved;
    }
}

static void draw_panel(Scene *scene, Panel panel, size_t column, size_t chains) {
    const Draws *draws = scene->draws;
    const double *values = model_column(draws, &draws->kept, column);
    size_t count = draws->chains * draws->kept.rows;
    uint32_t *order = order_of(&scene->arena, values, &count);
    shuffle_ties(order, count, values);
    double counts[CHAINS][BARS] = {0}, even = (double)count / (double)(draws->chains * BARS), peak = 1.5 * even + 1;
    for (size_t rank = 0; rank < count; rank++)
        if (order[rank] / draws->kept.rows < chains)
            peak = fmax(peak, ++counts[order[rank] / draws->kept.rows][rank * BARS / count]);
    panel.x =
        (Axis){{0, 100}, arena_format(&scene->arena, "Rank of %s (%%)", draws->columns[column].label), true, false};
    panel.y = (Axis){{(double)chains, 0}, "Chain", true, true};
    panel_open(&panel);
    clip_name(panel.canvas, draws->columns[column].label);
    for (size_t chain = 0; chain < chains; chain++) {
        double base = (double)chain + 1, level = base - 0.92 * even / peak;
        path_begin(panel.canvas, (Pen){PEN_FILL, series_ink(chain), 0, 0.2});
        for (size_t b = 0; b < BARS; b++)
            panel_box(&panel, (Range){100.0 / BARS * (double)b, 100.0 / BARS * ((double)b + 1)},
                      (Range){base, base - 0.92 * counts[chain][b] / peak});
        path_end(panel.canvas);
        panel_segment(&panel, (Pen){PEN_DOTTED, INK_TEXT, 0.7, 0}, panel.x.range, (Range){level, level});
    }
    panel_close(&panel);
    for (size_t chain = 0; chain < chains; chain++)
        canvas_text(panel.canvas, panel.left - 6, panel_y(&panel, (double)chain + 0.6) + 4, TEXT_END,
                    arena_format(&scene->arena, "%zu", chain + 1), NULL);
}

bool draw_ranks(Scene *scene) {
    if (!scene->fit->markov || scene->draws->chains < 2)
        return scene_remark(scene, "Ranks need two or more Markov chains.");
    const size_t *columns;
    size_t count = scene_choose(scene, PANELS, &columns);
    size_t chains = scene->draws->chains < CHAINS ? scene->draws->chains : CHAINS;
    if (chains < scene->draws->chains)
        scene_remark(scene, "This shows the first %zu of %zu chains.", chains, scene->draws->chains);
    double height = fmax(120, (double)chains * ROW_HEIGHT) + MARGIN_TOP + MARGIN_BOTTOM;
    for (size_t i = 0; i < count; i++) {
        ArenaMark mark = arena_mark(&scene->arena);
        draw_panel(scene, panel_in_grid(&scene->canvas, i, 3, count < 3 ? 440 : 300, height), columns[i], chains);
        arena_release(&scene->arena, mark);
        canvas_legend(&scene->canvas, (Pen){PEN_DOTTED, INK_TEXT, 0.7, 0}, "Expected if the chains agree");
    }
    return count > 0;
}
