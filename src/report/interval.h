/* A median with its central intervals, and how one is drawn. */
#pragma once

#include "report/shape.h"

typedef struct {
    double middle;
    Range inner, outer; /* 50% and 90% */
} Interval;

static inline Interval interval_of(Sample sample) {
    return (Interval){sample_quantile(sample, 0.5),
                      {sample_quantile(sample, 0.25), sample_quantile(sample, 0.75)},
                      {sample_quantile(sample, 0.05), sample_quantile(sample, 0.95)}};
}

/* The index of the i-th of `shown` items spread evenly over `count`, with both ends among them. */
static inline size_t spread_index(size_t i, size_t shown, size_t count) {
    return shown > 1 ? i * (count - 1) / (shown - 1) : 0;
}
