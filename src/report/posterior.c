/* Each variable's posterior in every fit, over its prior, with the exact curve and the likelihood where they exist. */
#include <string.h>

#include "report/theory.h"

enum { PANELS = 12, BARS = 40 };

static const Pen PRIOR = {PEN_DASHED, INK_GREY, 1.5, 0}, EXACT = {PEN_DOTTED, INK_TEXT, 1.5, 0},
                 LIKELIHOOD = {PEN_DASH_DOT, INK_ALARM, 1.5, 0};

typedef struct {
    Scene *scene;
    size_t column;
    const Theory *theory;
    Sample samples[FITS_MAX];
    Panel panel;
} Plot;

static Pen fit_pen(size_t fit) {
    return (Pen){PEN_LINE, series_ink(fit), 2, 0};
}

static void name_fit(const Plot *plot, size_t fit) {
    const Scene *scene = plot->scene;
    const char *alone = fit_is_point(scene->fit)                     ? "Estimate"
                        : strcmp(scene->fit->method, "predict") == 0 ? "Prediction"
                                                                     : "Posterior";
    canvas_legend(plot->panel.canvas, fit_pen(fit), scene->fit_count > 1 ? scene->names[fit] : alone);
}

/* The posteriors' bulk, and some way towards the prior's: all the way would shrink a sharp posterior to a line. */
static Range find_window(const Plot *plot, double reach) {
    Range window = RANGE_EMPTY;
    for (size_t f = 0; f < plot->scene->fit_count; f++) {
        const PosterityFit *fit = plot->scene->fits[f];
        Range bulk = sample_bulk(plot->samples[f]);
        range_include(&window, bulk.low);
        range_include(&window, bulk.high);
        size_t own;
        if (fit_is_point(fit) && scene_find(plot->scene, f, plot->column, &own)) {
            double error = posterity_fit_estimate(fit, fit->draws->method_column_count + own).standard_error;
            range_include(&window, bulk.low - 4 * error);
            range_include(&window, bulk.high + 4 * error);
        }
    }
    if (plot->theory->exact) {
        range_include(&window, marginal_quantile(&plot->theory->marginal, 0.005, 0.995));
        range_include(&window, marginal_quantile(&plot->theory->marginal, 0.995, 0.005));
    }
    double extra = reach * (window.high - window.low);
    if (plot->theory->prior.count) {
        range_include(&window, fmax(sample_quantile(plot->theory->prior, 0.001), window.low - extra));
        range_include(&window, fmin(sample_quantile(plot->theory->prior, 0.999), window.high + extra));
    }
    return window;
}

static void open_panel(Plot *plot, Range across, double peak, const char *measure) {
    const ModelColumn *column = &plot->scene->draws->columns[plot->column];
    plot->panel.x = (Axis){across, column->label, .whole = column->integer};
    plot->panel.y = (Axis){{0, peak > 1e-290 ? 1.06 * peak : 1}, measure, .bare = !(peak > 1e-290)};
    panel_open(&plot->panel);
    clip_name(plot->panel.canvas, column->label);
}

static void draw_named(const Plot *plot, const Curve *curve, Pen pen, const char *name) {
    if (curve_peak(curve) > 0) {
        curve_draw(curve, &plot->panel, pen);
        canvas_legend(plot->panel.canvas, pen, name);
    }
}

static Curve exact_curve(const Theory *theory, Range window) {
    Curve curve = {.range = window};
    if (!theory->exact)
        return curve;
    const Marginal *marginal = &theory->marginal;
    curve.range = (Range){fmax(window.low, marginal->lower), fmin(window.high, marginal->upper)};
    for (size_t p = 0; p < CURVE_POINTS; p++)
        curve.heights[p] = exp(marginal_log_density(marginal, curve_x(&curve, p)));
    return curve;
}

static void draw_standard_error(const Plot *plot) {
    const Scene *scene = plot->scene;
    PosterityEstimate at = posterity_fit_estimate(scene->fit, scene->draws->method_column_count + plot->column);
    if (!is_drawable(at.value + at.standard_error))
        return;
    const Pen band = {PEN_FILL, INK_SERIES, 0, 0.8};
    path_begin(plot->panel.canvas, band);
    panel_box(&plot->panel, (Range){at.value - 2 * at.standard_error, at.value + 2 * at.standard_error},
              plot->panel.y.range);
    path_end(plot->panel.canvas);
    canvas_legend(plot->panel.canvas, band, "Within 2 standard errors");
}

static void draw_densities(Plot *plot) {
    Scene *scene = plot->scene;
    bool alone = is_only_parameter(scene, plot->column);
    Range window = range_padded(find_window(plot, alone ? 1.5 : 0.25), 0.01);
    Factors factors = alone ? factors_over(scene, window, plot->theory->prior.count) : (Factors){0};
    Curve prior = factors.has_prior ? factors.prior : sample_density(plot->theory->prior, window);
    Curve exact = exact_curve(plot->theory, window), curves[FITS_MAX];
    double peak = 0;
    for (size_t f = 0; f < scene->fit_count; f++) {
        /* The draws of an exact fit would only add noise. */
        bool known = plot->theory->exact && f == 0 && strcmp(scene->fit->method, "exact") == 0;
        curves[f] = known ? exact : sample_density(plot->samples[f], window);
        peak = fmax(peak, curve_peak(&curves[f]));
    }
    double others = fmax(fmax(curve_peak(&prior), curve_peak(&exact)), curve_peak(&factors.likelihood));
    /* These may have no bound. */
    open_panel(plot, window, peak > 0 ? fmax(peak, fmin(others, 2 * peak)) : others, "Density");
    for (size_t f = 0; f < scene->fit_count; f++) {
        double median = sample_quantile(plot->samples[f], 0.5);
        if (!plot->samples[f].count)
            continue;
        curve_draw(&curves[f], &plot->panel, (Pen){PEN_FILL, series_ink(f), 0, f == 0 ? 0.8 : 0.92});
        curve_draw(&curves[f], &plot->panel, fit_pen(f));
        if (sample_has_atom(plot->samples[f]))
            panel_segment(&plot->panel, fit_pen(f), (Range){median, median}, plot->panel.y.range);
        name_fit(plot, f);
    }
    if (fit_is_point(scene->fit))
        draw_standard_error(plot);
    if (strcmp(scene->fit->method, "exact") != 0)
        draw_named(plot, &exact, EXACT, "Exact posterior");
    draw_named(plot, &prior, PRIOR, "Prior");
    if (factors.has_likelihood)
        draw_named(plot, &factors.likelihood, LIKELIHOOD, "Likelihood (scaled)");
}

/* Replaces shares of draws by the exact ones, if the fit lists all its hypotheses with that probability. */
static void use_hypotheses(const PosterityFit *fit, const char *label, const char *probability, Bins bins,
                           double *shares) {
    const Json *list = json_get(fit->results, "hypotheses");
    if (json_length(list) != json_as_count(json_get(fit->results, "hypothesis_count")) ||
        !json_get(json_get(json_at(list, 0), "values"), label) || !json_get(json_at(list, 0), probability))
        return;
    memset(shares, 0, bins.count * sizeof *shares);
    for (size_t i = 0; i < json_length(list); i++)
        bins_add(bins, json_as_number(json_get(json_get(json_at(list, i), "values"), label)),
                 json_as_number(json_get(json_at(list, i), probability)), shares);
}

static void draw_bars(Plot *plot) {
    size_t fits = plot->scene->fit_count;
    Bins bins = bins_over(find_window(plot, 1), BARS, plot->scene->draws->columns[plot->column].integer);
    double shares[FITS_MAX + 1][BINS_MAX], peak = 0;
    for (size_t f = 0; f <= fits; f++) {
        bins_shares(bins, f < fits ? plot->samples[f] : plot->theory->prior, shares[f]);
        use_hypotheses(plot->scene->fits[f < fits ? f : 0], plot->scene->draws->columns[plot->column].label,
                       f < fits ? "posterior" : "prior", bins, shares[f]);
        for (size_t b = 0; b < bins.count; b++)
            peak = fmax(peak, shares[f][b]);
    }
    open_panel(plot, (Range){bins.low, bins_at(bins, (double)bins.count)}, peak, "Probability");
    for (size_t f = 0; f < fits; f++) {
        double width = 0.8 / (double)fits, start = 0.1 + width * (double)f;
        path_begin(plot->panel.canvas, (Pen){PEN_FILL, series_ink(f), 0, 0.25});
        for (size_t b = 0; b < bins.count; b++)
            panel_box(&plot->panel, (Range){bins_at(bins, (double)b + start), bins_at(bins, (double)b + start + width)},
                      (Range){0, shares[f][b]});
        path_end(plot->panel.canvas);
        name_fit(plot, f);
    }
    if (!plot->theory->prior.count)
        return;
    path_begin(plot->panel.canvas, PRIOR);
    for (size_t b = 0; b < bins.count; b++) {
        panel_step(&plot->panel, b ? 'L' : 'M', bins_at(bins, (double)b), shares[fits][b]);
        panel_step(&plot->panel, 'L', bins_at(bins, (double)b + 1), shares[fits][b]);
    }
    path_end(plot->panel.canvas);
    canvas_legend(plot->panel.canvas, PRIOR, "Prior");
}

bool draw_posterior(Scene *scene) {
    const size_t *columns;
    size_t count = scene_choose(scene, PANELS, &columns);
    const Theory *theories = count ? theory_of(scene, columns, count) : NULL;
    for (size_t i = 0; i < count; i++) {
        ArenaMark mark = arena_mark(&scene->arena);
        Plot plot = {scene, columns[i], &theories[i], .panel = panel_among(&scene->canvas, i, count)};
        bool lumpy = scene->draws->columns[columns[i]].integer;
        for (size_t f = 0; f < scene->fit_count; f++) {
            plot.samples[f] = scene_sample(scene, f, columns[i]);
            lumpy |= plot.samples[f].count > 1 && sample_has_atom(plot.samples[f]);
        }
        size_t lost = scene->draws->chains * scene->draws->kept.rows - plot.samples[0].count;
        if (lost)
            scene_remark(scene, "%zu draws of %.100s are NaN or infinite, and are left out.", lost,
                         scene->draws->columns[columns[i]].label);
        if (lumpy)
            draw_bars(&plot);
        else
            draw_densities(&plot);
        panel_close(&plot.panel);
        arena_release(&scene->arena, mark);
    }
    return count > 0;
}
