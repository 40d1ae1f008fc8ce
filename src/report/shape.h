/* The shape of a sample: quantiles, a smooth density, and shares in bins. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "report/panel.h"

typedef struct {
    const double *values; /* those that can be drawn, from least to greatest */
    size_t count;
    double worth; /* in independent draws */
} Sample;

/* The indices of the values that can be drawn, from least value to greatest. *count becomes their number. */
uint32_t *order_of(Arena *arena, const double *values, size_t *count);
Sample sample_of(Arena *arena, const double *values, size_t count);
/* NaN for an empty sample. */
double sample_quantile(Sample sample, double share);
/* All but the far tails. */
Range sample_bulk(Sample sample);
/* Whether a quarter of the sample or more has one value, so that it has no density. */
bool sample_has_atom(Sample sample);

enum { CURVE_POINTS = 161 };

/* Heights at even steps over a range. NaN where there is none. */
typedef struct {
    Range range;
    double heights[CURVE_POINTS];
} Curve;

static inline double curve_x(const Curve *curve, size_t point) {
    return curve->range.low + (curve->range.high - curve->range.low) * (double)point / (CURVE_POINTS - 1);
}

/* A kernel estimate, over the part of the window that the sample spans. */
Curve sample_density(Sample sample, Range window);
double curve_peak(const Curve *curve);
/* A filling pen shades the area beneath. */
void curve_draw(const Curve *curve, const Panel *panel, Pen pen);

enum { BINS_MAX = 64 };

typedef struct {
    double low, width;
    size_t count;
} Bins;

/* At most `most`, covering the range. For whole numbers, each bin holds equally many of them. */
Bins bins_over(Range range, size_t most, bool whole);
/* A value outside the bins adds nothing. */
void bins_add(Bins bins, double value, double share, double *shares);
/* The share of the sample in each bin. */
void bins_shares(Bins bins, Sample sample, double *shares);

static inline double bins_at(Bins bins, double place) {
    return bins.low + bins.width * place;
}
