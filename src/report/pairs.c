/* Scatter plots of each pair of a few variables, with the divergent transitions on top. */
#include "report/interval.h"
#include "report/scene.h"

enum { VARIABLES = 4, VARIABLES_ASKED = 8, POINTS = 1500, LAYERS = 10, DIVERGENCES = 500 };
static const double LOG_RATIO = 12; /* a positive variable whose 90% interval spans this factor goes on a log scale */

static const Pen DRAW = {PEN_DOTS, INK_SERIES, 2.6, 0.65}, DIVERGENT = {PEN_DOTS, INK_ALARM, 4.5, 0};

typedef struct {
    const double *values;
    Axis axis;
} Coordinate;

/* The neck of a funnel shows only on a log scale. */
static Coordinate find_coordinate(Scene *scene, size_t column) {
    const Draws *draws = scene->draws;
    const Summary *summary = &draws->summaries[column];
    size_t total = draws->chains * draws->kept.rows;
    const double *values = model_column(draws, &draws->kept, column);
    bool logged = !draws->columns[column].integer && summary->q95 > LOG_RATIO * summary->q5 &&
                  summary->q95 - summary->q50 > 1.5 * (summary->q50 - summary->q5);
    for (size_t i = 0; logged && i < total; i++)
        logged = values[i] > 0;
    double *shown = ARENA_NEW(&scene->arena, double, total);
    Range range = RANGE_EMPTY;
    for (size_t i = 0; i < total; i++)
        range_include(&range, shown[i] = logged ? log(values[i]) : values[i]);
    const char *title = arena_format(&scene->arena, logged ? "log(%s)" : "%s", draws->columns[column].label);
    return (Coordinate){shown, {range_padded(range, 0.04), title, draws->columns[column].integer, false}};
}

static void add_point(const Panel *panel, const Coordinate *x, const Coordinate *y, size_t draw) {
    if (is_drawable(x->values[draw]) && is_drawable(y->values[draw]))
        panel_step(panel, '.', x->values[draw], y->values[draw]);
}

/* Dots of one path do not darken one another, so there are several. */
static void draw_cloud(const Panel *panel, const Coordinate *x, const Coordinate *y, size_t total) {
    size_t shown = total < POINTS ? total : POINTS;
    for (size_t layer = 0; layer < LAYERS; layer++) {
        path_begin(panel->canvas, DRAW);
        for (size_t i = layer; i < shown; i += LAYERS)
            add_point(panel, x, y, spread_index(i, shown, total));
        path_end(panel->canvas);
    }
}

bool draw_pairs(Scene *scene) {
    const size_t *columns;
    size_t count = fit_is_point(scene->fit) ? 0 : scene_choose(scene, VARIABLES, &columns);
    if (count < 2 || count > VARIABLES_ASKED)
        return scene_remark(scene, "Pairs need draws of 2 to %d variables.", VARIABLES_ASKED);
    size_t total = scene->draws->chains * scene->draws->kept.rows;
    const double *divergent = fit_method_column(scene->fit, "divergent__");
    LIST(size_t) marked = {0};
    for (size_t i = 0; divergent && i < total; i++)
        if (divergent[i] >= 1)
            LIST_PUSH(&scene->arena, marked, i);
    size_t marks = marked.count < DIVERGENCES ? marked.count : DIVERGENCES;
    if (marks < marked.count)
        scene_remark(scene, "This marks %zu of %zu divergences.", marks, marked.count);
    Coordinate coordinates[VARIABLES_ASKED];
    for (size_t i = 0; i < count; i++)
        coordinates[i] = find_coordinate(scene, columns[i]);
    double size = count == 2 ? 400 : count <= 4 ? 290 : 220;
    for (size_t row = 1; row < count; row++)
        for (size_t across = 0; across < row; across++) {
            Panel panel = panel_in_grid(&scene->canvas, (row - 1) * count + across, count, size, size - 50);
            panel.x = coordinates[across].axis;
            panel.y = coordinates[row].axis;
            panel_open(&panel);
            clip_name(panel.canvas, scene->draws->columns[columns[across]].label);
            clip_name(panel.canvas, scene->draws->columns[columns[row]].label);
            draw_cloud(&panel, &coordinates[across], &coordinates[row], total);
            path_begin(panel.canvas, DIVERGENT);
            for (size_t i = 0; i < marks; i++)
                add_point(&panel, &coordinates[across], &coordinates[row],
                          marked.items[spread_index(i, marks, marked.count)]);
            path_end(panel.canvas);
            panel_close(&panel);
        }
    if (marks)
        canvas_legend(&scene->canvas, DIVERGENT, "Divergent transition");
    return true;
}
