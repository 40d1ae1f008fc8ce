/* SVG with presentation attributes alone: no style sheet, script or id, so that a figure stands by itself, opens in a
 * drawing program, and can share a page with others. */
#pragma once

#include "io/text.h"

typedef enum { INK_PAPER, INK_TEXT, INK_GREY, INK_FAINT, INK_ALARM, INK_SERIES, INK_COUNT = INK_SERIES + 8 } Ink;

/* Each ink on light paper, then on dark. */
extern const char *const INK_COLOURS[INK_COUNT][2];

static inline Ink series_ink(size_t index) {
    return (Ink)(INK_SERIES + index % (INK_COUNT - INK_SERIES));
}

typedef enum { PEN_LINE, PEN_DASHED, PEN_DOTTED, PEN_DASH_DOT, PEN_FILL, PEN_DOTS } PenKind;

typedef struct {
    PenKind kind;
    Ink ink;
    double width; /* of a line or a dot */
    double fade;  /* 0 is opaque */
} Pen;

enum { LEGEND_MAX = 20, LABEL_MAX = 32 };

/* Starts as `{.dark = dark}`. The size is that of the panels; the legend goes above them. */
typedef struct {
    Text body;
    bool dark;
    double width, height;
    struct {
        Pen pen;
        const char *text;
    } legend[LEGEND_MAX];
    size_t legend_count;
} Canvas;

/* Adds any bytes as the text of XML or HTML, cut to `limit` characters. */
void markup_text(Text *text, const char *words, size_t limit);
/* About how wide a label is drawn. */
double label_width(const char *words);

/* A path is begun, given steps in pixels, and ended. A step is 'M' to move, 'L' to draw or '.' for a dot. */
void path_begin(Canvas *canvas, Pen pen);
void path_step(Canvas *canvas, char step, double x, double y);
void path_end(Canvas *canvas);

/* What is drawn between these shows only inside the box. */
void clip_begin(Canvas *canvas, double x, double y, double width, double height);
/* Says that the marks within are of that variable, for the page's search. */
void clip_name(Canvas *canvas, const char *variable);
void clip_end(Canvas *canvas);

typedef enum { TEXT_START, TEXT_MIDDLE, TEXT_END, TEXT_UPWARD } TextPlace;

/* The words may be cut short; the ending, which may be NULL, is not. */
void canvas_text(Canvas *canvas, double x, double y, TextPlace place, const char *words, const char *ending);
/* The text must outlive the canvas. One that is there already is not repeated. */
void canvas_legend(Canvas *canvas, Pen pen, const char *text);

/* Writes the whole figure, and empties the canvas. */
void canvas_finish(Canvas *canvas, const char *title, const char *description, Text *out);
