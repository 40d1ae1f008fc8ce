/* One pair of axes on a canvas, and marks placed in their units. */
#pragma once

#include <math.h>

#include "report/canvas.h"

typedef struct {
    double low, high;
} Range;

#define RANGE_EMPTY ((Range){INFINITY, -INFINITY})

/* Differences of larger values could overflow. */
static inline bool is_drawable(double value) {
    return fabs(value) < 1e300;
}

static inline void range_include(Range *range, double value) {
    if (is_drawable(value))
        *range = (Range){fmin(range->low, value), fmax(range->high, value)};
}

/* Wider at each end by a share of its length. The result is never empty, nor too short to divide. */
Range range_padded(Range range, double share);

typedef struct {
    Range range;
    const char *title; /* may be NULL */
    bool whole;        /* ticks only at whole numbers */
    bool bare;         /* no ticks */
} Axis;

typedef struct {
    Canvas *canvas;
    double left, top, width, height; /* of the area inside the axes */
    Axis x, y;
} Panel;

enum { MARGIN_LEFT = 62, MARGIN_RIGHT = 16, MARGIN_TOP = 12, MARGIN_BOTTOM = 42 };

/* The cell at an index in a grid that is filled row by row. The cell's size includes the margins. */
Panel panel_in_grid(Canvas *canvas, size_t index, size_t columns, double width, double height);
/* One of `count` panels, in a grid that suits their number. */
Panel panel_among(Canvas *canvas, size_t index, size_t count);

/* Marks go between these. Opening needs the axes; closing draws them, and grows the canvas to hold the panel. */
void panel_open(const Panel *panel);
void panel_close(const Panel *panel);

double panel_x(const Panel *panel, double x);
double panel_y(const Panel *panel, double y);

/* Parts of a path. */
void panel_step(const Panel *panel, char step, double x, double y);
void panel_box(const Panel *panel, Range x, Range y);

/* Whole paths. */
void panel_segment(const Panel *panel, Pen pen, Range x, Range y);
void panel_dot(const Panel *panel, Pen pen, double x, double y);
