#include "report/panel.h"

#include <stdio.h>
#include <string.h>

enum { TICK_LENGTH = 4, PIXELS_ACROSS = 62, PIXELS_UP = 42 }; /* the last two are for each tick, roughly */

Range range_padded(Range range, double share) {
    if (!(range.low <= range.high))
        return (Range){0, 1};
    double length = range.high - range.low, size = fabs(range.low);
    double pad = length > 1e-13 * size + 1e-290 ? share * length : size > 1e-280 ? 0.1 * size : 1;
    return (Range){range.low - pad, range.high + pad};
}

Panel panel_in_grid(Canvas *canvas, size_t index, size_t columns, double width, double height) {
    size_t row = index / columns;
    return (Panel){.canvas = canvas,
                   .left = (double)(index % columns) * width + MARGIN_LEFT,
                   .top = (double)row * height + MARGIN_TOP,
                   .width = width - MARGIN_LEFT - MARGIN_RIGHT,
                   .height = height - MARGIN_TOP - MARGIN_BOTTOM};
}

Panel panel_among(Canvas *canvas, size_t index, size_t count) {
    return count == 1                 ? panel_in_grid(canvas, index, 1, 560, 310)
           : count == 2 || count == 4 ? panel_in_grid(canvas, index, 2, 420, 250)
                                      : panel_in_grid(canvas, index, 3, 300, 200);
}

double panel_x(const Panel *panel, double x) {
    return panel->left + panel->width * ((x - panel->x.range.low) / (panel->x.range.high - panel->x.range.low));
}

double panel_y(const Panel *panel, double y) {
    return panel->top + panel->height * ((panel->y.range.high - y) / (panel->y.range.high - panel->y.range.low));
}

void panel_step(const Panel *panel, char step, double x, double y) {
    path_step(panel->canvas, step, panel_x(panel, x), panel_y(panel, y));
}

void panel_box(const Panel *panel, Range x, Range y) {
    panel_step(panel, 'M', x.low, y.low);
    panel_step(panel, 'L', x.low, y.high);
    panel_step(panel, 'L', x.high, y.high);
    panel_step(panel, 'L', x.high, y.low);
}

void panel_segment(const Panel *panel, Pen pen, Range x, Range y) {
    path_begin(panel->canvas, pen);
    panel_step(panel, 'M', x.low, y.low);
    panel_step(panel, 'L', x.high, y.high);
    path_end(panel->canvas);
}

void panel_dot(const Panel *panel, Pen pen, double x, double y) {
    path_begin(panel->canvas, pen);
    panel_step(panel, '.', x, y);
    path_end(panel->canvas);
}

/* Tick k is at offset + k * step. The offset and a power of ten go to the title, so that labels stay short. */
typedef struct {
    double step, offset, unit;
    long first, last;
    int decimals;
    char ending[80];
} Ticks;

static Ticks find_ticks(const Axis *axis, double wanted) {
    Range range = axis->range;
    double length = range.high - range.low, rough = fmax(length / fmax(wanted, 4.5), axis->whole);
    int power = (int)floor(log10(rough));
    double leading = rough / pow(10, power);
    power += leading >= 7;
    Ticks ticks = {.step = pow(10, power) * (leading < 1.5 || leading >= 7 ? 1 : leading < 3.3 ? 2 : 5), .unit = 1};
    int used = 0;
    if (fabs(range.low) > 3e3 * length) {
        ticks.offset = round(range.low / pow(10, power + 2)) * pow(10, power + 2);
        used =
            snprintf(ticks.ending, sizeof ticks.ending, " %s %.15g", ticks.offset > 0 ? "−" : "+", fabs(ticks.offset));
    }
    double low = range.low - ticks.offset, high = range.high - ticks.offset;
    int size = (int)floor(log10(fmax(fabs(low), fabs(high))));
    if (size >= 5 || (size < 0 && power < -3)) {
        ticks.unit = pow(10, size);
        power -= size;
        snprintf(ticks.ending + used, sizeof ticks.ending - (size_t)used, " (units of 1e%d)", size);
    }
    ticks.decimals = power < 0 ? -power : 0;
    ticks.first = (long)ceil(low / ticks.step - 1e-9);
    ticks.last = (long)floor(high / ticks.step + 1e-9);
    return ticks;
}

static void draw_axis(const Panel *panel, bool across) {
    Canvas *canvas = panel->canvas;
    const Axis *axis = across ? &panel->x : &panel->y;
    Ticks ticks = axis->bare ? (Ticks){.last = -1}
                             : find_ticks(axis, across ? panel->width / PIXELS_ACROSS : panel->height / PIXELS_UP);
    double bottom = panel->top + panel->height, widest = 0;
    for (long k = ticks.first; k <= ticks.last; k++) {
        double value = (double)k * ticks.step;
        double x = across ? panel_x(panel, ticks.offset + value) : panel->left;
        double y = across ? bottom : panel_y(panel, ticks.offset + value);
        char label[40];
        snprintf(label, sizeof label, "%s%.*f", k < 0 ? "−" : "", ticks.decimals, fabs(value) / ticks.unit);
        widest = fmax(widest, label_width(label));
        canvas_text(canvas, across ? x : x - 6, y + (across ? 17 : 4), across ? TEXT_MIDDLE : TEXT_END, label, NULL);
        path_begin(canvas, (Pen){.ink = INK_GREY});
        path_step(canvas, 'M', x, y);
        path_step(canvas, 'L', across ? x : x - TICK_LENGTH, across ? y + TICK_LENGTH : y);
        path_end(canvas);
    }
    const char *title = axis->title ? axis->title : "";
    if (across && (*title || *ticks.ending))
        canvas_text(canvas, panel->left + panel->width / 2, bottom + 34, TEXT_MIDDLE, title, ticks.ending);
    else if (*title || *ticks.ending)
        canvas_text(canvas, panel->left - fmin(fmax(widest, 14) + 14, MARGIN_LEFT - 11), panel->top + panel->height / 2,
                    TEXT_UPWARD, title, ticks.ending);
}

void panel_open(const Panel *panel) {
    clip_begin(panel->canvas, panel->left, panel->top, panel->width, panel->height);
}

void panel_close(const Panel *panel) {
    Canvas *canvas = panel->canvas;
    double right = panel->left + panel->width, bottom = panel->top + panel->height;
    clip_end(canvas);
    path_begin(canvas, (Pen){.ink = INK_GREY});
    path_step(canvas, 'M', panel->left, panel->top);
    path_step(canvas, 'L', panel->left, bottom);
    path_step(canvas, 'L', right, bottom);
    path_end(canvas);
    draw_axis(panel, true);
    draw_axis(panel, false);
    canvas->width = fmax(canvas->width, right + MARGIN_RIGHT);
    canvas->height = fmax(canvas->height, bottom + MARGIN_BOTTOM);
}
