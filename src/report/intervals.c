/* A row for each element of an array, and a panel for each array. */
#include <string.h>

#include "report/interval.h"
#include "report/scene.h"

enum { PANELS = 4, PANELS_ASKED = 20, ROWS = 40, ROWS_ASKED = 200, PANEL_WIDTH = 440 };
static const double NORMAL_75 = 0.6745, NORMAL_95 = 1.6449;

typedef struct {
    const char *title;
    LIST(size_t) columns;
} Group;

static Interval find_interval(Scene *scene, size_t f, size_t column) {
    const PosterityFit *fit = scene->fits[f];
    size_t own;
    if (fit_is_point(fit) && scene_find(scene, f, column, &own)) {
        PosterityEstimate estimate = posterity_fit_estimate(fit, fit->draws->method_column_count + own);
        double x = estimate.value, error = isfinite(estimate.standard_error) ? estimate.standard_error : 0;
        return (Interval){
            x, {x - NORMAL_75 * error, x + NORMAL_75 * error}, {x - NORMAL_95 * error, x + NORMAL_95 * error}};
    }
    ArenaMark mark = arena_mark(&scene->arena);
    Interval interval = interval_of(scene_sample(scene, f, column));
    arena_release(&scene->arena, mark);
    return interval;
}

/* Keeps the extremes, and elements evenly spaced between them. */
static void thin_group(Scene *scene, Group *group, size_t most) {
    size_t count = group->columns.count, *kept = ARENA_NEW(&scene->arena, size_t, most);
    double *medians = ARENA_NEW(&scene->arena, double, count);
    for (size_t i = 0; i < count; i++)
        medians[i] = scene->draws->summaries[group->columns.items[i]].q50;
    const uint32_t *order = order_of(&scene->arena, medians, &count);
    size_t shown = count < most ? count : most;
    for (size_t i = 0; i < shown; i++)
        kept[i] = group->columns.items[order[spread_index(i, shown, count)]];
    scene_remark(scene,
                 "Of %.100s, this shows %zu of %zu elements, evenly spaced from the lowest median to the highest.",
                 group->title, shown, group->columns.count);
    group->columns.items = kept;
    group->columns.count = shown;
}

/* The axis names the array, so an element with a text label needs only that. */
static const char *row_name(Scene *scene, size_t column) {
    const char *label = scene->draws->columns[column].label, *index = strchr(label, '[');
    size_t length = index ? strlen(++index) : 0;
    bool named = length > 1 && index[length - 1] == ']' && strspn(index, "0123456789,") < length - 1;
    return named ? arena_text(&scene->arena, index, length - 1) : label;
}

static void draw_group(Scene *scene, const Group *group, double left, double top) {
    size_t rows = group->columns.count, fits = scene->fit_count;
    Interval *intervals = ARENA_NEW(&scene->arena, Interval, rows * fits + 1);
    Range range = RANGE_EMPTY;
    double margin = 0;
    for (size_t i = 0; i < rows * fits; i++) {
        size_t column = group->columns.items[i / fits];
        intervals[i] = find_interval(scene, i % fits, column);
        range_include(&range, intervals[i].outer.low);
        range_include(&range, intervals[i].outer.high);
        margin = fmax(margin, ceil(label_width(row_name(scene, column))) + 18);
    }
    margin = fmin(margin, 0.6 * PANEL_WIDTH);
    Panel panel = {&scene->canvas,
                   left + margin,
                   top + MARGIN_TOP,
                   PANEL_WIDTH - margin - MARGIN_RIGHT,
                   (double)((rows + 1) * (10 + 7 * fits)),
                   {.range = range_padded(range, 0.04), .title = group->title},
                   {.range = {(double)rows, -1}, .bare = true}};
    panel_open(&panel);
    for (size_t row = 0; row < rows; row++)
        clip_name(panel.canvas, scene->draws->columns[group->columns.items[row]].label);
    for (size_t row = 0; row < rows; row++)
        panel_segment(&panel, (Pen){.ink = INK_FAINT}, panel.x.range, (Range){(double)row, (double)row});
    panel_segment(&panel, (Pen){PEN_DOTTED, INK_GREY, 1, 0}, (Range){0, 0}, panel.y.range);
    for (size_t i = 0; i < rows * fits; i++) {
        size_t row = i / fits, f = i % fits;
        double y = (double)row + 0.75 * (((double)f + 0.5) / (double)fits - 0.5);
        if (!is_drawable(intervals[i].middle))
            continue;
        panel_segment(&panel, (Pen){PEN_LINE, series_ink(f), 1.2, 0}, intervals[i].outer, (Range){y, y});
        panel_segment(&panel, (Pen){PEN_LINE, series_ink(f), 3.5, 0}, intervals[i].inner, (Range){y, y});
        panel_dot(&panel, (Pen){PEN_DOTS, series_ink(f), 7, 0}, intervals[i].middle, y);
        panel_dot(&panel, (Pen){PEN_DOTS, INK_PAPER, 3, 0}, intervals[i].middle, y);
    }
    panel_close(&panel);
    for (size_t row = 0; row < rows; row++)
        canvas_text(panel.canvas, panel.left - 6, panel_y(&panel, (double)row) + 4, TEXT_END,
                    row_name(scene, group->columns.items[row]), NULL);
}

/* Single numbers may have any scales, so they share a panel only if they were asked for or there is no array. */
static size_t find_groups(Scene *scene, Group *groups, size_t most) {
    const Draws *draws = scene->draws;
    Group singles = {.title = "Value"};
    size_t count = 0;
    bool left_out = false;
    for (size_t i = 0; i < scene->column_count; i++) {
        size_t c = scene->asked ? scene->columns[i] : i, g = 0;
        const char *variable = draws->columns[c].variable;
        if (strcmp(variable, draws->columns[c].name) == 0) {
            LIST_PUSH(&scene->arena, singles.columns, c);
            continue;
        }
        while (g < count && strcmp(groups[g].title, variable) != 0)
            g++;
        if (g == count && count < most)
            groups[count++].title = variable;
        if (g < count)
            LIST_PUSH(&scene->arena, groups[g].columns, c);
        left_out |= g == count;
    }
    if (left_out)
        scene_remark(scene, "This shows the first %zu arrays; posterity plot --variable NAME shows any other.", most);
    if (singles.columns.count && (scene->asked || count == 0))
        groups[count++] = singles;
    return count;
}

bool draw_intervals(Scene *scene) {
    Group groups[PANELS_ASKED + 1] = {0};
    size_t count = find_groups(scene, groups, scene->asked ? PANELS_ASKED : PANELS);
    size_t rows = scene->asked ? ROWS_ASKED : ROWS;
    double top = 0;
    for (size_t g = 0; g < count; g++) {
        if (groups[g].columns.count > rows)
            thin_group(scene, &groups[g], rows);
        top = g % 2 ? top : scene->canvas.height;
        draw_group(scene, &groups[g], g % 2 ? PANEL_WIDTH : 0, top);
    }
    for (size_t f = 0; f < scene->fit_count; f++) {
        if (scene->fit_count > 1)
            canvas_legend(&scene->canvas, (Pen){PEN_DOTS, series_ink(f), 7, 0}, scene->names[f]);
        if (fit_is_point(scene->fits[f]))
            scene_remark(scene, "An estimate's intervals are those of a normal with its standard error.");
    }
    Ink key = scene->fit_count > 1 ? INK_GREY : INK_SERIES;
    if (count) {
        canvas_legend(&scene->canvas, (Pen){PEN_LINE, key, 3.5, 0}, "50% interval");
        canvas_legend(&scene->canvas, (Pen){PEN_LINE, key, 1.2, 0}, "90% interval");
    }
    return count > 0 || scene_remark(scene, "The fit has no variables.");
}
