#include "report/shape.h"

#include <stdlib.h>

#include "stats/sort.h"

enum { CELLS = 640, KERNEL_REACH = 4 };
static const double NORMAL_QUARTER = 0.637; /* the width of the middle quarter of a standard normal */
static const double BANDWIDTH = 1.8;        /* the usual rule has 1.06, but a corrected estimate bears more */

uint32_t *order_of(Arena *arena, const double *values, size_t *count) {
    uint32_t *order = ARENA_NEW(arena, uint32_t, *count + 1);
    ArenaMark mark = arena_mark(arena);
    double *keys = arena_take(arena, *count + 1, sizeof *keys);
    size_t drawable = 0;
    for (size_t i = 0; i < *count; i++) {
        keys[i] = is_drawable(values[i]) ? values[i] : INFINITY;
        drawable += is_drawable(values[i]);
    }
    if (drawable)
        sort_order(keys, *count, order, arena_take(arena, 2 * *count, sizeof(uint64_t)));
    arena_release(arena, mark);
    *count = drawable;
    return order;
}

Sample sample_of(Arena *arena, const double *values, size_t count) {
    double *sorted = arena_take(arena, count + 1, sizeof *sorted);
    ArenaMark mark = arena_mark(arena);
    const uint32_t *order = order_of(arena, values, &count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = values[order[i]];
    arena_release(arena, mark);
    return (Sample){sorted, count, (double)count};
}

double sample_quantile(Sample sample, double share) {
    return sample.count ? sample.values[lround(share * (double)(sample.count - 1))] : NAN;
}

Range sample_bulk(Sample sample) {
    double low = sample_quantile(sample, 0.05), high = sample_quantile(sample, 0.95);
    if (!(low < high))
        return (Range){sample_quantile(sample, 0), sample_quantile(sample, 1)};
    /* A mode far from the rest is kept if it holds one draw in a hundred. */
    return (Range){fmin(fmax(sample_quantile(sample, 0), 2 * low - high), sample_quantile(sample, 0.01)),
                   fmax(fmin(sample_quantile(sample, 1), 2 * high - low), sample_quantile(sample, 0.99))};
}

static double shortest_quarter(Sample sample) {
    double shortest = INFINITY;
    size_t span = (sample.count + 3) / 4;
    for (size_t i = 0; i + span < sample.count; i++)
        shortest = fmin(shortest, sample.values[i + span] - sample.values[i]);
    return shortest;
}

bool sample_has_atom(Sample sample) {
    return sample.count < 2 || shortest_quarter(sample) <= 1e-13 * fabs(sample_quantile(sample, 0.5));
}

/* A normal kernel with an sd in cells. What would pass either end is folded back. */
static void smooth(const double *masses, double sd, double *smoothed) {
    long reach = lround(fmin(KERNEL_REACH * sd + 1, CELLS - 1));
    double weights[CELLS], total = 0;
    for (long k = 0; k <= reach; k++) {
        weights[k] = exp(-0.5 * pow((double)k / sd, 2));
        total += k ? 2 * weights[k] : weights[k];
    }
    for (long i = 0; i < CELLS; i++) {
        smoothed[i] = 0;
        for (long j = i - reach; j <= i + reach; j++)
            smoothed[i] += weights[labs(j - i)] * masses[j < 0 ? -1 - j : j < CELLS ? j : 2 * CELLS - 1 - j];
        smoothed[i] /= total;
    }
}

/* Smoothing flattens peaks, which would look like a sampler's error beside an exact curve. Smoothing the ratio of the
 * masses to that first estimate, and multiplying, undoes most of it (Jones, Linton and Nielsen 1995). */
static void smooth_corrected(double *masses, double sd) {
    double first[CELLS], ratios[CELLS], before = 0, after = 0;
    smooth(masses, sd, first);
    for (size_t i = 0; i < CELLS; i++) {
        before += masses[i];
        ratios[i] = masses[i] > 0 ? masses[i] / first[i] : 0;
    }
    smooth(ratios, sd, masses);
    for (size_t i = 0; i < CELLS; i++)
        after += masses[i] *= first[i];
    for (size_t i = 0; after > 0 && i < CELLS; i++)
        masses[i] *= before / after;
}

/* The bandwidth goes by the densest quarter of the draws, since the sd would blur separate modes into one. Folding at
 * the extreme draws keeps the height at a bound, and puts no mass beyond it. */
Curve sample_density(Sample sample, Range window) {
    double least = sample_quantile(sample, 0), most = sample_quantile(sample, 1);
    Curve curve = {.range = {fmax(window.low, least), fmin(window.high, most)}};
    double length = curve.range.high - curve.range.low;
    if (sample_has_atom(sample) || !(length > 1e-290)) {
        for (size_t p = 0; p < CURVE_POINTS; p++)
            curve.heights[p] = NAN;
        return curve;
    }
    double h = BANDWIDTH * shortest_quarter(sample) / NORMAL_QUARTER * pow(sample.worth, -0.2);
    h = fmax(h, length / CURVE_POINTS);
    double low = fmax(least, curve.range.low - KERNEL_REACH * h),
           high = fmin(most, curve.range.high + KERNEL_REACH * h);
    double cell = (high - low) / CELLS, masses[CELLS] = {0};
    for (size_t i = 0; i < sample.count; i++)
        if (sample.values[i] >= low && sample.values[i] <= high)
            masses[(size_t)fmin((sample.values[i] - low) / cell, CELLS - 1)] += 1 / (double)sample.count;
    smooth_corrected(masses, h / cell);
    for (size_t p = 0; p < CURVE_POINTS; p++) {
        double place = fmax(0, fmin((curve_x(&curve, p) - low) / cell - 0.5, CELLS - 1));
        size_t i = (size_t)fmin(place, CELLS - 2);
        curve.heights[p] = (masses[i] + (place - (double)i) * (masses[i + 1] - masses[i])) / cell;
    }
    return curve;
}

double curve_peak(const Curve *curve) {
    double peak = 0;
    for (size_t p = 0; p < CURVE_POINTS; p++)
        peak = is_drawable(curve->heights[p]) ? fmax(peak, curve->heights[p]) : peak;
    return peak;
}

void curve_draw(const Curve *curve, const Panel *panel, Pen pen) {
    path_begin(panel->canvas, pen);
    for (size_t p = 0; p < CURVE_POINTS; p++) {
        if (!is_drawable(curve->heights[p]))
            continue;
        bool first = p == 0 || !is_drawable(curve->heights[p - 1]);
        bool last = p + 1 == CURVE_POINTS || !is_drawable(curve->heights[p + 1]);
        if (first && pen.kind == PEN_FILL)
            panel_step(panel, 'M', curve_x(curve, p), 0);
        panel_step(panel, first && pen.kind != PEN_FILL ? 'M' : 'L', curve_x(curve, p), curve->heights[p]);
        if (last && pen.kind == PEN_FILL)
            panel_step(panel, 'L', curve_x(curve, p), 0);
    }
    path_end(panel->canvas);
}

Bins bins_over(Range range, size_t most, bool whole) {
    if (!whole || !(range.low <= range.high && fmax(-range.low, range.high) < 1e15)) {
        range = range_padded(range, 0.001);
        return (Bins){range.low, (range.high - range.low) / (double)most, most};
    }
    double low = floor(range.low), values = ceil(range.high) - low + 1, width = ceil(values / (double)most);
    return (Bins){low - 0.5, width, (size_t)ceil(values / width)};
}

void bins_add(Bins bins, double value, double share, double *shares) {
    double place = (value - bins.low) / bins.width;
    if (place >= 0 && place < (double)bins.count)
        shares[(size_t)place] += share;
}

void bins_shares(Bins bins, Sample sample, double *shares) {
    for (size_t b = 0; b < bins.count; b++)
        shares[b] = 0;
    for (size_t i = 0; i < sample.count; i++)
        bins_add(bins, sample.values[i], 1 / (double)sample.count, shares);
}
