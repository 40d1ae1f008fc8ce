/* The ELBO against the work done, for each variational fit. */
#include "report/scene.h"

static double entry(const Json *trace, size_t index, const char *key) {
    return json_as_number(json_get(json_at(trace, index), key));
}

/* The first steps can lie so far below that they would flatten the rest. */
static void include_trace(Scene *scene, const Json *trace, Range *work, Range *elbo) {
    size_t count = json_length(trace);
    double *values = ARENA_NEW(&scene->arena, double, count + 1);
    for (size_t i = 0; i < count; i++) {
        values[i] = entry(trace, i, "elbo");
        range_include(work, entry(trace, i, "evaluations"));
    }
    Sample sample = sample_of(&scene->arena, values, count);
    double top = sample_quantile(sample, 1);
    range_include(elbo, top);
    range_include(elbo, fmax(sample_quantile(sample, 0), top - 10 * (top - sample_quantile(sample, 0.25))));
}

bool draw_elbo(Scene *scene) {
    Range work = RANGE_EMPTY, elbo = RANGE_EMPTY;
    for (size_t f = 0; f < scene->fit_count; f++)
        include_trace(scene, json_get(scene->fits[f]->results, "elbo_trace"), &work, &elbo);
    if (elbo.low > elbo.high)
        return scene_remark(scene, "Only a mean-field or full-rank variational fit has an ELBO trace.");
    double evidence = json_as_number(json_get(scene->fit->results, "log_evidence"));
    range_include(&elbo, evidence);
    Panel panel = panel_among(&scene->canvas, 0, 1);
    panel.x = (Axis){range_padded(work, 0.02), "Evaluations of the density", true, false};
    panel.y = (Axis){range_padded(elbo, 0.05), "ELBO", false, false};
    panel_open(&panel);
    for (size_t f = 0; f < scene->fit_count; f++) {
        const Json *trace = json_get(scene->fits[f]->results, "elbo_trace");
        Pen line = {PEN_LINE, series_ink(f), 1.5, 0};
        for (int dots = 0; dots < 2 && json_length(trace); dots++) {
            path_begin(panel.canvas, dots ? (Pen){PEN_DOTS, line.ink, 4, 0} : line);
            for (size_t i = 0; i < json_length(trace); i++)
                panel_step(&panel, dots ? '.' : i ? 'L' : 'M', entry(trace, i, "evaluations"), entry(trace, i, "elbo"));
            path_end(panel.canvas);
            canvas_legend(panel.canvas, line, scene->names[f]);
        }
    }
    if (is_drawable(evidence)) {
        Pen dashed = {PEN_DASHED, INK_GREY, 1.5, 0};
        panel_segment(&panel, dashed, panel.x.range, (Range){evidence, evidence});
        canvas_legend(panel.canvas, dashed, "Exact log evidence");
    }
    panel_close(&panel);
    return true;
}
