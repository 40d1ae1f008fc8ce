#include "report/canvas.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "posterity.h"

/* The series follow Okabe and Ito's palette, which people with any common colour blindness can tell apart. */
const char *const INK_COLOURS[INK_COUNT][2] = {
    {"#ffffff", "#16181c"}, {"#222222", "#e4e6ea"}, {"#777777", "#9a9fa8"}, {"#eeeeee", "#282b31"},
    {"#d55e01", "#ff7a30"}, {"#0072b2", "#4aa8e8"}, {"#e69f00", "#f0b030"}, {"#009e73", "#25c296"},
    {"#cc79a7", "#e092bd"}, {"#56b4e9", "#a5dcfa"}, {"#d55e00", "#f07328"}, {"#b5a900", "#f0e442"},
    {"#333333", "#d0d0d0"},
};

enum { LEGEND_LINE = 18, LEGEND_INDENT = 16, SWATCH = 20 };

/* The length of the UTF-8 character at the start, or 0 if it is not one that XML allows. */
static size_t character_length(const unsigned char *at) {
    static const uint32_t least[] = {0, ' ', 0xA0, 0x800, 0x10000};
    size_t length = *at < 0x80 ? 1 : *at < 0xC0 ? 0 : *at < 0xE0 ? 2 : *at < 0xF0 ? 3 : *at < 0xF8 ? 4 : 0;
    uint32_t code = length == 1 ? *at : *at & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3F);
    }
    bool forbidden = (code >= 0xD800 && code < 0xE000) || code == 0xFFFE || code == 0xFFFF || code > 0x10FFFF;
    return code == '\n' || (code >= least[length] && !forbidden) ? length : 0;
}

void markup_text(Text *text, const char *words, size_t limit) {
    for (size_t count = 1; *words; count++) {
        size_t length = character_length((const unsigned char *)words);
        if (count == limit && words[length ? length : 1]) {
            text_print(text, "…");
            return;
        }
        if (length == 0)
            text_print(text, "\uFFFD");
        else if (strchr("&<>\"'", *words))
            text_print(text, "&#%d;", *words);
        else
            text_add(text, words, length);
        words += length ? length : 1;
    }
}

double label_width(const char *words) {
    double width = 0;
    for (size_t count = 0; *words && count < LABEL_MAX; words++) {
        unsigned char byte = (unsigned char)*words;
        if ((byte & 0xC0) == 0x80)
            continue;
        width += byte >= 0xE3 ? 12 : strchr("ijlt.,:[]() ", byte) ? 3.8 : byte >= 'A' && byte <= 'Z' ? 8.8 : 7;
        count++;
    }
    return width;
}

/* printf would follow the locale's decimal mark. */
static void put_number(Text *text, const char *before, double value, double parts) {
    text_add(text, before, strlen(before));
    text_number(text, round(fmax(-1e5, fmin(1e5, value)) * parts) / parts + 0.0);
}

void path_begin(Canvas *canvas, Pen pen) {
    static const char *const dashes[PEN_DOTS + 1] = {
        [PEN_DASHED] = "6 3", [PEN_DOTTED] = "2 2", [PEN_DASH_DOT] = "9 2 2 2"};
    Text *text = &canvas->body;
    text_print(text, pen.kind == PEN_FILL ? "<path fill=\"%s" : "<path fill=\"none\" stroke=\"%s",
               INK_COLOURS[pen.ink][canvas->dark]);
    if (pen.width > 0)
        put_number(text, "\" stroke-width=\"", pen.width, 10);
    if (pen.fade > 0)
        put_number(text, "\" opacity=\"", 1 - pen.fade, 100);
    if (dashes[pen.kind])
        text_print(text, "\" stroke-dasharray=\"%s", dashes[pen.kind]);
    text_print(text, "%s\" d=\"", pen.kind == PEN_DOTS ? "\" stroke-linecap=\"round" : "");
}

void path_step(Canvas *canvas, char step, double x, double y) {
    put_number(&canvas->body, step == 'L' ? "L" : "M", x, 10);
    put_number(&canvas->body, " ", y, 10);
    if (step == '.')
        text_print(&canvas->body, "h.1");
}

void path_end(Canvas *canvas) {
    text_print(&canvas->body, "\"/>\n");
}

void clip_begin(Canvas *canvas, double x, double y, double width, double height) {
    text_print(&canvas->body, "<svg x=\"%.0f\" y=\"%.0f\" width=\"%.0f\" height=\"%.0f\" ", x, y, width, height);
    text_print(&canvas->body, "viewBox=\"%.0f %.0f %.0f %.0f\">\n", x, y, width, height);
}

void clip_name(Canvas *canvas, const char *variable) {
    text_print(&canvas->body, "<metadata>");
    markup_text(&canvas->body, variable, SIZE_MAX);
    text_print(&canvas->body, "</metadata>\n");
}

void clip_end(Canvas *canvas) {
    text_print(&canvas->body, "</svg>\n");
}

void canvas_text(Canvas *canvas, double x, double y, TextPlace place, const char *words, const char *ending) {
    static const char *const anchors[] = {"start", "middle", "end", "middle"};
    Text *text = &canvas->body;
    put_number(text, "<text x=\"", place == TEXT_UPWARD ? -y : x, 10);
    put_number(text, "\" y=\"", place == TEXT_UPWARD ? x : y, 10);
    text_print(text, "\" text-anchor=\"%s\"%s>", anchors[place],
               place == TEXT_UPWARD ? " transform=\"rotate(-90)\"" : "");
    markup_text(text, words, LABEL_MAX);
    markup_text(text, ending ? ending : "", SIZE_MAX);
    text_print(text, "</text>\n");
}

void canvas_legend(Canvas *canvas, Pen pen, const char *text) {
    for (size_t i = 0; i < canvas->legend_count; i++)
        if (strcmp(canvas->legend[i].text, text) == 0)
            return;
    if (canvas->legend_count < LEGEND_MAX) {
        canvas->legend[canvas->legend_count].pen = pen;
        canvas->legend[canvas->legend_count++].text = text;
    }
}

/* Draws above the panels, in lines that grow upward from y = 0. Returns the number of lines. */
static int draw_legend(Canvas *canvas, int lines, bool measure) {
    int line = 0;
    double x = LEGEND_INDENT;
    for (size_t i = 0; i < canvas->legend_count; i++) {
        Pen pen = canvas->legend[i].pen;
        double width = SWATCH + 5 + label_width(canvas->legend[i].text);
        if (line == 0 || x + width > canvas->width)
            line++, x = LEGEND_INDENT;
        double y = (line - lines - 0.3) * LEGEND_LINE;
        if (!measure) {
            path_begin(canvas, pen.kind == PEN_FILL ? (Pen){PEN_LINE, pen.ink, 10, pen.fade} : pen);
            path_step(canvas, pen.kind == PEN_DOTS ? '.' : 'M', pen.kind == PEN_DOTS ? x + 0.7 * SWATCH : x, y);
            if (pen.kind != PEN_DOTS)
                path_step(canvas, 'L', x + SWATCH, y);
            path_end(canvas);
            canvas_text(canvas, x + SWATCH + 5, y + 4, TEXT_START, canvas->legend[i].text, NULL);
        }
        x += width + 12;
    }
    return line;
}

void canvas_finish(Canvas *canvas, const char *title, const char *description, Text *out) {
    int lines = draw_legend(canvas, 0, true), top = lines ? lines * LEGEND_LINE + 6 : 0;
    draw_legend(canvas, lines, false);
    double width = ceil(canvas->width), height = ceil(canvas->height) + top;
    text_print(out,
               "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"" POSTERITY_PICTURE_MARK
               "\" role=\"img\" width=\"%.0f\" "
               "height=\"%.0f\" viewBox=\"0 %d %.0f %.0f\" font-family=\"Helvetica, Arial, sans-serif\" "
               "font-size=\"12\" stroke-linejoin=\"round\" fill=\"%s\">\n<title>%s</title>\n<desc>",
               width, height, -top, width, height, INK_COLOURS[INK_TEXT][canvas->dark], title);
    markup_text(out, description, SIZE_MAX);
    text_print(out, "</desc>\n<rect y=\"%d\" width=\"%.0f\" height=\"%.0f\" fill=\"%s\"/>\n", -top, width, height,
               INK_COLOURS[INK_PAPER][canvas->dark]);
    if (canvas->body.bytes)
        text_add(out, canvas->body.bytes, canvas->body.length);
    text_print(out, "</svg>\n");
    out->failed |= canvas->body.failed;
    text_free(&canvas->body);
    *canvas = (Canvas){.dark = canvas->dark};
}
