/* One HTML page that needs nothing else: the verdict, a searchable table, every figure and the program. */
#include <string.h>

#include "api/hypotheses.h"
#include "api/table.h"
#include "report/scene.h"

enum {
    ROWS_SHOWN = 20,       /* the rest are hidden, which keeps a long table quick to lay out */
    TABLE_BYTES = 3000000, /* leaves the figures room within 5 MB */
    LISTING_CHARACTERS = 100000,
    NAME_CHARACTERS = 200,
};

static const char STYLE[] =
    "body{font:15px/1.5 system-ui,sans-serif;max-width:920px;margin:2em auto;padding:0 1em;background:var(--i0);"
    "color:var(--i1)}h1{margin:0;overflow-wrap:anywhere}h2{margin:1.8em 0 .2em}p{margin:.4em 0}"
    "svg[role]{max-width:100%;height:auto;margin-top:.6em}"
    ".aside{color:var(--i2);font-size:13px}.aside,.verdict{white-space:pre-wrap;overflow-wrap:anywhere}"
    ".verdict{margin:1em 0;padding:.6em 1em;background:var(--i3);border-left:5px solid var(--i7)}"
    ".doubtful{border-color:var(--i4)}.scroll,pre{overflow-x:auto}"
    "table{border-collapse:collapse;width:100%;font-size:14px;font-variant-numeric:tabular-nums;margin:.5em 0}"
    "td,th{padding:.15em .5em;text-align:right;white-space:pre;border-bottom:1px solid var(--i3)}"
    "td:first-child{text-align:left}td:nth-child(2){font-family:monospace;text-align:left;color:var(--i5)}"
    ".trouble{color:var(--i4)}.trouble td:first-child:before{content:'! ';font-weight:bold}"
    "button,input{font:inherit;color:inherit;background:none;border:1px solid var(--i2);border-radius:4px;"
    "padding:.15em .6em}#theme{float:right}@media print{button,input{display:none}section{break-inside:avoid}}";

static const char SCRIPT[] =
    "const $=id=>document.getElementById(id),root=document.documentElement,rows=[...$('rows').rows];"
    "const first=rows.filter(r=>!r.hidden).length;let most=first;"
    "function show(){const word=$('search').value.trim().toLowerCase();let found=0,pictured=0;"
    "const has=e=>e.textContent.toLowerCase().includes(word);"
    "const shows=e=>!word||[...e.querySelectorAll('metadata')].some(has);"
    "for(const r of rows)r.hidden=!(has(r.firstChild)&&++found<=most);"
    "for(const s of document.querySelectorAll('section'))pictured+=!(s.hidden=!shows(s));"
    "for(const panel of document.querySelectorAll('svg svg'))panel.style.opacity=shows(panel)?1:.12;"
    "$('unpictured').hidden=pictured||!found;"
    "$('count').textContent=Math.min(found,most)+' of '+found+' shown';$('more').hidden=found<=most}"
    "$('search').oninput=()=>{most=first;show()};$('more').onclick=()=>{most*=5;show()};show();"
    "$('theme').onclick=()=>root.classList.toggle('dark');"
    "if(matchMedia('(prefers-color-scheme:dark)').matches)root.classList.add('dark');";

static void put_element(Text *out, const char *tag, const char *class, const char *words, size_t limit) {
    if (!words || !*words)
        return;
    text_print(out, class ? "<%s class=\"%s\">" : "<%s>", tag, class);
    markup_text(out, words, limit);
    text_print(out, "</%s>\n", tag);
}

/* Figures are drawn for light paper, and the style sheet swaps each of their colours for a variable. */
static void write_head(Text *out, const char *title, bool dark) {
    text_print(out,
               "<!DOCTYPE html>\n<html lang=\"en\" class=\"" POSTERITY_PICTURE_MARK "%s\"><meta charset=\"utf-8\">\n"
               "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
               "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none';style-src 'unsafe-inline';"
               "script-src 'unsafe-inline'\">\n",
               dark ? " dark" : "");
    put_element(out, "title", NULL, title, NAME_CHARACTERS);
    text_print(out, "<style>%s.dark{color-scheme:dark}\n", STYLE);
    for (int i = 0; i < INK_COUNT; i++) {
        const char *light = INK_COLOURS[i][0];
        text_print(out, "html{--i%d:%s}.dark{--i%d:%s}", i, light, i, INK_COLOURS[i][1]);
        text_print(out, "[fill='%s']{fill:var(--i%d)}[stroke='%s']{stroke:var(--i%d)}\n", light, i, light, i);
    }
    text_print(out, "</style>\n<body><button id=\"theme\">Light / dark</button>\n");
    put_element(out, "h1", NULL, title, NAME_CHARACTERS);
}

static void write_verdict(Scene *scene, size_t f, Text *out) {
    const PosterityFit *fit = scene->fits[f];
    text_print(out, "<div class=\"verdict%s\"><b>", posterity_fit_converged(fit) ? "" : " doubtful");
    markup_text(out, scene->names[f], NAME_CHARACTERS);
    text_print(out, "</b>");
    if (fit->markov)
        text_print(out, ", %zu chain%s of %zu draws", fit->draws->chains, fit->draws->chains == 1 ? "" : "s",
                   fit->draws->kept.rows);
    for (size_t i = 0; i <= fit->draws->note_count; i++) {
        const char *words = i ? fit->draws->notes[i - 1] : json_as_text(json_get(fit->results, "verdict"));
        text_print(out, "\n");
        markup_text(out, words ? words : "", LISTING_CHARACTERS);
    }
    text_print(out, "</div>\n");
}

static void write_table(Scene *scene, Text *out) {
    TableRow row = summary_heading(scene->fit);
    int cells = summary_cell_count(scene->fit);
    text_print(out, "<h2>Summary</h2>\n<input id=\"search\" type=\"search\" placeholder=\"Find a variable\" "
                    "aria-label=\"Find a variable\">\n<div class=\"scroll\"><table><thead><tr><th><th>");
    for (int i = 0; i < cells; i++)
        text_print(out, "<th>%s", row.cells[i]);
    text_print(out, "<tbody id=\"rows\">");
    size_t count = 0;
    for (size_t start = out->length; count < scene->column_count && out->length - start < TABLE_BYTES; count++) {
        row = summary_row(scene->fit, scene->columns[count]);
        text_print(out, "<tr%s%s\n><td>", row.troubled ? " class=trouble" : "", count < ROWS_SHOWN ? "" : " hidden");
        markup_text(out, row.label, NAME_CHARACTERS);
        text_print(out, "<td>%s", row.histogram);
        for (int i = 0; i < cells; i++)
            text_print(out, "<td>%s", row.cells[i]);
    }
    text_print(out, "</table></div>\n<p><span id=\"count\" class=\"aside\"></span> <button id=\"more\" hidden>Show "
                    "more</button></p>\n<p id=\"unpictured\" class=\"aside\" hidden>No figure here shows that; "
                    "posterity report --variable NAME draws it.</p>\n");
    if (count < scene->column_count)
        text_print(
            out,
            "<p class=\"aside\">The page holds %zu of %zu variables; posterity summary --all lists every one.</p>\n",
            count, scene->column_count);
}

static void write_figure(Scene *scene, const Figure *figure, Text *out) {
    text_print(out, "<section id=\"%s\"><h2>%s</h2>\n", figure->name, figure->title);
    if (figure_write(figure, scene, out))
        put_element(out, "p", NULL, figure->caption, SIZE_MAX);
    put_element(out, "p", "aside", scene->remarks.bytes, SIZE_MAX);
    text_print(out, "</section>\n");
}

/* Empties the listing. */
static void write_listing(Text *out, const char *heading, Text *listing) {
    if (listing->length) {
        put_element(out, "h2", NULL, heading, SIZE_MAX);
        put_element(out, "pre", NULL, listing->bytes, LISTING_CHARACTERS);
    }
    out->failed |= listing->failed;
    text_free(listing);
}

static void write_page(Scene *scene, const void *context, Text *out) {
    const PosterityPictures *request = context;
    const PosterityModel *model = scene->fit->model;
    scene->canvas.dark = false;
    write_head(out, request->names ? request->names[0] : model ? model->program->name : "Draws", request->dark);
    for (size_t f = 0; f < scene->fit_count; f++)
        write_verdict(scene, f, out);
    Text listing = {0};
    hypotheses_print(&listing, scene->fit, false);
    write_listing(out, "Hypotheses", &listing);
    write_table(scene, out);
    for (size_t i = 0; figure_at(i); i++)
        if (!figure_at(i)->suits || figure_at(i)->suits(scene))
            write_figure(scene, figure_at(i), out);
    if (model)
        program_write(&listing, model->program);
    write_listing(out, "Model", &listing);
    text_print(out, "<p class=\"aside\">Posterity %s</p>\n<script>%s</script>\n</html>\n", posterity_version(), SCRIPT);
}

char *posterity_page(const PosterityPictures *request, PosterityError *error) {
    return scene_run(request, write_page, request, error);
}
