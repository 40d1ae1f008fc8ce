/* The observed variables beside replicas of them, drawn from the likelihood at the fit's draws. */
#include <stdlib.h>
#include <string.h>

#include "model/predict.h"
#include "report/interval.h"
#include "report/theory.h"

enum {
    VARIABLES = 4,
    REPLICAS_LEAST = 40,
    REPLICAS_MOST = 2000,
    REPLICA_VALUES = 1000000, /* to draw, of all observations together */
    POINTS = 60,
    HISTOGRAM_LEAST = 20, /* observations */
    BARS = 20,
};

static const Pen OUTER = {PEN_FILL, INK_SERIES, 0, 0.75}, INNER = {PEN_FILL, INK_SERIES, 0, 0.4},
                 SINGLE = {PEN_FILL, INK_SERIES, 0, 0.55}, OBSERVED = {PEN_DOTS, INK_TEXT, 5.5, 0};

typedef struct {
    const char *name;
    bool whole;
    size_t count;
    size_t *rows; /* in the query */
    double *values, *numbers;
} Observed;

typedef struct {
    Scene *scene;
    Study *study;
    size_t replicas, width;
    double *values; /* replica after replica */
} Check;

/* The element that a Stan CSV name such as "y.2.3" stands for, with its place in the data; NaN if there is none. */
static double data_value(const DataItem *item, const char *name, double *number) {
    const char *at = name + strlen(item->name);
    size_t place = 0;
    for (int d = 0; d < item->rank && *at == '.'; d++) {
        char *end;
        place = place * item->sizes[d] + strtoul(at + 1, &end, 10) - 1;
        at = end;
    }
    *number = (double)place + 1;
    return place < item->count ? item->values[place] : NAN;
}

static void explain_codes(const Check *check, const DataItem *item) {
    const char *list = "";
    for (size_t k = 0; k < item->labels.count && k < BARS; k++)
        list =
            arena_format(&check->study->arena, "%s%s %zu is %.40s", list, k ? "," : "", k + 1, item->labels.texts[k]);
    scene_remark(check->scene, "In %.100s,%s.", item->name, list);
}

static Observed find_observed(const Check *check, const ModelColumn *columns, size_t first, size_t end) {
    Arena *arena = &check->study->arena;
    const DataItem *item = dataset_find(&check->scene->fit->model->dataset, columns[first].variable);
    Observed y = {columns[first].variable,
                  columns[first].integer,
                  0,
                  ARENA_NEW(arena, size_t, end - first),
                  ARENA_NEW(arena, double, end - first),
                  ARENA_NEW(arena, double, end - first)};
    if (item && item->labels.count && y.whole)
        explain_codes(check, item);
    for (size_t row = first; item && row < end; row++) {
        y.rows[y.count] = row;
        y.values[y.count] = data_value(item, columns[row].name, &y.numbers[y.count]);
        y.count += is_drawable(y.values[y.count]);
    }
    return y;
}

/* Of the replicas' values at one offset, `stride` apart. */
static Sample across_replicas(const Check *check, const double *values, size_t stride) {
    double *own = ARENA_NEW(&check->study->arena, double, check->replicas);
    for (size_t r = 0; r < check->replicas; r++)
        own[r] = values[r * stride];
    return sample_of(&check->study->arena, own, check->replicas);
}

/* Each observed value over the intervals of its replicas, in columns of the given width. */
static void draw_columns(Panel *panel, const char *name, size_t count, const double *places, double width,
                         const Interval *intervals, const double *observed) {
    panel_open(panel);
    clip_name(panel->canvas, name);
    for (int inner = 0; inner < 2; inner++) {
        path_begin(panel->canvas, inner ? INNER : OUTER);
        for (size_t i = 0; i < count; i++) {
            Range y = inner ? intervals[i].inner : intervals[i].outer;
            /* An interval of one value must still show. */
            double pixel = (panel->y.range.high - panel->y.range.low) / panel->height;
            if (is_drawable(y.low))
                panel_box(panel, (Range){places[i] - 0.4 * width, places[i] + 0.4 * width},
                          (Range){y.low - pixel, y.high + pixel});
        }
        path_end(panel->canvas);
    }
    path_begin(panel->canvas, OBSERVED);
    for (size_t i = 0; i < count; i++)
        panel_step(panel, '.', places[i], observed[i]);
    path_end(panel->canvas);
    panel_close(panel);
    canvas_legend(panel->canvas, INNER, "50% predicted");
    canvas_legend(panel->canvas, OUTER, "90% predicted");
}

static Range range_of(size_t count, const Interval *intervals, const double *observed) {
    Range range = RANGE_EMPTY;
    for (size_t i = 0; i < count; i++) {
        range_include(&range, intervals[i].outer.low);
        range_include(&range, intervals[i].outer.high);
        range_include(&range, observed[i]);
    }
    return range_padded(range, 0.05);
}

/* Many observations go in the order of their predictions, since an order by their own values would suggest a bias. */
static void draw_each(const Check *check, const Observed *y, Panel panel) {
    Arena *arena = &check->study->arena;
    size_t count = y->count, shown = count < POINTS ? count : POINTS;
    double *means = ARENA_NEW(arena, double, count), places[POINTS], observed[POINTS];
    for (size_t r = 0; r < check->replicas; r++)
        for (size_t i = 0; i < count; i++) {
            double value = check->values[r * check->width + y->rows[i]] / (double)check->replicas;
            means[i] += is_drawable(value) ? value : 0;
        }
    bool sorted = count > POINTS;
    const uint32_t *order = order_of(arena, sorted ? means : y->numbers, &count);
    Interval intervals[POINTS];
    for (size_t i = 0; i < shown; i++) {
        size_t own = order[spread_index(i, shown, count)];
        intervals[i] = interval_of(across_replicas(check, check->values + y->rows[own], check->width));
        places[i] = sorted ? (double)i + 1 : y->numbers[own];
        observed[i] = y->values[own];
    }
    if (sorted)
        scene_remark(check->scene, "Of %.100s, %zu of %zu observations are shown singly.", y->name, shown, y->count);
    panel.x = (Axis){{places[0] - 0.8, places[shown - 1] + 0.8},
                     sorted ? "Observations, by predicted mean" : "Observation",
                     true,
                     sorted};
    panel.y = (Axis){range_of(shown, intervals, observed), y->name, y->whole, false};
    draw_columns(&panel, y->name, shown, places, shown < 15 ? (double)shown / 15 : 1, intervals, observed);
}

static void draw_histogram(const Check *check, const Observed *y, Panel panel) {
    Arena *arena = &check->study->arena;
    Sample data = sample_of(arena, y->values, y->count);
    double *shares = ARENA_NEW(arena, double, check->replicas *BARS), *own = ARENA_NEW(arena, double, y->count);
    Range range = sample_bulk(data);
    for (size_t i = 0; i < y->count; i++)
        own[i] = check->values[i % check->replicas * check->width + y->rows[i]];
    Range predicted = sample_bulk(sample_of(arena, own, y->count));
    range_include(&range, predicted.low);
    range_include(&range, predicted.high);
    Bins bins = bins_over(range, (size_t)fmin(BARS, 2 * sqrt((double)y->count)), y->whole);
    for (size_t r = 0; r < check->replicas; r++) {
        for (size_t i = 0; i < y->count; i++)
            own[i] = check->values[r * check->width + y->rows[i]];
        bins_shares(bins, (Sample){own, y->count, 0}, shares + r * BARS);
    }
    double places[BARS], observed[BARS];
    Interval intervals[BARS];
    bins_shares(bins, data, observed);
    for (size_t b = 0; b < bins.count; b++) {
        places[b] = bins_at(bins, (double)b + 0.5);
        intervals[b] = interval_of(across_replicas(check, shares + b, BARS));
    }
    double peak = range_of(bins.count, intervals, observed).high;
    panel.x = (Axis){{bins.low, bins_at(bins, (double)bins.count)}, y->name, y->whole, false};
    panel.y = (Axis){{-0.03 * peak, 1.03 * peak}, "Share of observations", false, false};
    draw_columns(&panel, y->name, bins.count, places, bins.width, intervals, observed);
}

static void draw_single(const Check *check, const Observed *y, Panel panel) {
    Sample sample = across_replicas(check, check->values + y->rows[0], check->width);
    Range range = sample_bulk(sample);
    range_include(&range, y->values[0]);
    Bins bins = bins_over(range, y->whole ? BINS_MAX : BARS, y->whole);
    double shares[BINS_MAX], peak = 0.01;
    bins_shares(bins, sample, shares);
    for (size_t b = 0; b < bins.count; b++)
        peak = fmax(peak, shares[b]);
    panel.x =
        (Axis){range_padded((Range){bins.low, bins_at(bins, (double)bins.count)}, 0.02), y->name, y->whole, false};
    panel.y = (Axis){{0, 1.15 * peak}, "Predicted probability", false, false};
    panel_open(&panel);
    clip_name(panel.canvas, y->name);
    path_begin(panel.canvas, SINGLE);
    for (size_t b = 0; b < bins.count; b++)
        panel_box(&panel, (Range){bins_at(bins, (double)b + 0.1), bins_at(bins, (double)b + 0.9)},
                  (Range){0, shares[b]});
    path_end(panel.canvas);
    panel_segment(&panel, (Pen){.ink = INK_TEXT}, (Range){y->values[0], y->values[0]}, (Range){0, 1.1 * peak});
    panel_dot(&panel, OBSERVED, y->values[0], 1.1 * peak);
    canvas_legend(panel.canvas, SINGLE, "Predicted");
    panel_close(&panel);
}

static void replicate(Check *check, Query *query) {
    Study *study = check->study;
    const Draws *draws = check->scene->draws;
    check->width = query_rows(query);
    if (check->width == 0)
        trap_raise(&study->trap, "error: the model observes nothing");
    check->replicas = (size_t)fmax(REPLICAS_LEAST, fmin(REPLICAS_MOST, REPLICA_VALUES / (double)check->width));
    check->values = ARENA_NEW(&study->arena, double, check->replicas * check->width);
    size_t parameters = model_parameter_column_count(study->model), total = draws->chains * draws->kept.rows;
    Random random = random_stream(0, 0, 0, 0);
    for (size_t first = 0; first < check->replicas; first += LANES_MAX) {
        ArenaMark mark = arena_mark(&study->arena);
        size_t count = check->replicas - first < LANES_MAX ? check->replicas - first : LANES_MAX;
        double *values = ARENA_NEW(&study->arena, double, count *parameters);
        for (size_t c = 0; c < parameters; c++)
            for (size_t k = 0; k < count; k++)
                values[k * parameters + c] =
                    model_column(draws, &draws->kept, c)[spread_index(first + k, check->replicas, total)];
        study_ask(study, query, count, values, picture_keys(&study->arena, &random, count),
                  check->values + first * check->width);
        arena_release(&study->arena, mark);
    }
}

static void check_model(Job *job, void *context) {
    Check check = {.scene = context, .study = &job->study};
    Query *query =
        study_query(check.study, query_create_observed(job->study.model, NULL, LANES_MAX, job->study.trap.error));
    replicate(&check, query);
    const ModelColumn *columns = query_columns(query);
    size_t panels = 0, variables = 0;
    for (size_t first = 0, end; first < check.width; first = end) {
        for (end = first; end < check.width && strcmp(columns[end].variable, columns[first].variable) == 0;)
            end++;
        Observed y = find_observed(&check, columns, first, end);
        if (y.count == 0) {
            scene_remark(check.scene, "%.100s is left out, as its values are not among the data.", y.name);
        } else if (variables++ < VARIABLES) {
            canvas_legend(&check.scene->canvas, OBSERVED, "Observed");
            if (y.count >= HISTOGRAM_LEAST)
                draw_histogram(&check, &y, panel_in_grid(&check.scene->canvas, panels++, 2, 440, 260));
            (y.count > 1 ? draw_each : draw_single)(&check, &y,
                                                    panel_in_grid(&check.scene->canvas, panels++, 2, 440, 260));
        }
    }
    if (variables > VARIABLES)
        scene_remark(check.scene, "This shows %d of %zu observed variables.", VARIABLES, variables);
    for (size_t i = 0; query_note(query, i); i++)
        scene_remark(check.scene, "%s", query_note(query, i));
}

bool draw_predictive(Scene *scene) {
    if (!scene_has_parameters(scene))
        return scene_remark(scene, "No check: it needs the model, and draws of its parameters.");
    if (scene_consult(scene, "No check", check_model, scene) && scene->canvas.width > 0)
        return true;
    text_free(&scene->canvas.body);
    scene->canvas = (Canvas){.dark = scene->canvas.dark};
    return false;
}
