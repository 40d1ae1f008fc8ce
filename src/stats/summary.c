#include "stats/summary.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "base/arena.h"
#include "base/threads.h"
#include "stats/mixing.h"
#include "stats/sort.h"

enum {
    VALUES_PER_THREAD = 16000, /* fewer are summarised before another thread has started */
    COLUMNS_PER_LINE = 8,      /* of the cache: neighbours in a row are best read by one thread */
};

static const double QUANTILES[] = {0.05, 0.5, 0.95};

/* One thread's view of one column. The halves of the chains come first in `values`, and after them the middle draws
 * that chains of odd length leave over. */
typedef struct {
    size_t count, halves, length; /* all draws; the half chains; the draws in each */
    const double *scores;
    double *values, *sorted, *series, *distances, *mixing_scratch;
    uint32_t *order, *distance_order;
    uint64_t *sort_scratch;
} Column;

typedef struct {
    const DrawArray *draws;
    Summary *summaries;
    Column *workspaces;
    size_t columns_per_task;
} Job;

/* scores[i + j] is the normal score of values tied from place i to place j, by Blom's formula. Each is found from its
 * neighbour with Halley's method, which takes one step except far in the tail. */
static void fill_scores(double *scores, size_t count) {
    double z = 0, slope = sqrt(2 * M_PI), spacing = 0.5 / ((double)count + 0.25);
    scores[count - 1] = 0;
    for (size_t k = count - 1; k-- > 0;) {
        double probability = ((double)k + 1.25) * spacing, step = spacing * slope;
        z -= step * (1 - z * step / 2);
        do {
            slope = sqrt(2 * M_PI) * exp(z * z / 2);
            step = (erfc(-z * M_SQRT1_2) / 2 - probability) * slope;
            z -= step / (1 + z * step / 2);
        } while (fabs(step) > 1e-6);
        scores[k] = z;
        scores[2 * count - 2 - k] = -z;
    }
}

static bool column_create(Column *column, const DrawArray *draws, const double *scores, Arena *arena) {
    size_t count = draws->chains * draws->draws, length = draws->draws / 2;
    double *numbers = arena_take(arena, 3 * count + chains_scratch_size(length), sizeof(double));
    uint32_t *indices = arena_take(arena, 2 * count, sizeof(uint32_t));
    void *shared = arena_take(arena, 2 * count, sizeof(uint64_t)); /* the sort is over before anything else starts */
    if (!numbers || !indices || !shared)
        return false;
    *column = (Column){.count = count,
                       .halves = 2 * draws->chains,
                       .length = length,
                       .scores = scores,
                       .values = numbers,
                       .sorted = numbers + count,
                       .series = numbers + 2 * count,
                       .mixing_scratch = numbers + 3 * count,
                       .order = indices,
                       .distance_order = indices + count,
                       .sort_scratch = shared,
                       .distances = shared};
    return true;
}

/* False when there is a NaN. */
static bool column_gather(Column *column, const DrawArray *draws, size_t index) {
    size_t length = column->length, stride = draws->draw_stride;
    double *to = column->values, *middles = column->values + column->halves * length;
    for (size_t c = 0; c < draws->chains; c++) {
        const double *chain = draws->values + c * draws->chain_stride + index * draws->column_stride;
        for (size_t d = 0; d < length; d++)
            *to++ = chain[d * stride];
        for (size_t d = draws->draws - length; d < draws->draws; d++)
            *to++ = chain[d * stride];
        if (draws->draws % 2)
            middles[c] = chain[length * stride];
    }
    bool has_nan = false;
    for (size_t i = 0; i < column->count; i++)
        has_nan |= isnan(column->values[i]);
    return !has_nan;
}

static double quantile(const Column *column, double probability) {
    double place = probability * (double)(column->count - 1), weight = place - floor(place);
    double below = column->sorted[(size_t)place], above = column->sorted[(size_t)ceil(place)];
    if (below == above)
        return below;
    return isinf(above - below) ? (1 - weight) * below + weight * above : below + weight * (above - below);
}

static Chains center_series(const Column *column) {
    return chains_center(column->series, column->halves, column->length);
}

static double series_ess(const Column *column) {
    Chains chains = center_series(column);
    return chains_ess(&chains, column->mixing_scratch);
}

static void add_moments(const Column *column, bool diagnose, Summary *summary) {
    double least = column->sorted[0], greatest = column->sorted[column->count - 1];
    if (isinf(least) || isinf(greatest) || column->count == 1) {
        summary->mean = least / 2 + greatest / 2;
        return;
    }
    /* Scaling by a power of two is exact, and keeps the squares from overflowing or vanishing. */
    double scale = ldexp(1, -ilogb(fmax(fmax(-least, greatest), 1e-300)));
    for (size_t i = 0; i < column->count; i++)
        column->series[i] = column->values[i] * scale;
    Chains whole = chains_center(column->series, 1, column->count);
    summary->mean = whole.mean / scale;
    summary->sd = sqrt(whole.within) / scale;
    if (diagnose)
        summary->mcse = summary->sd / sqrt(series_ess(column));
}

static double quantile_ess(const Column *column, double bound) {
    for (size_t i = 0; i < column->count; i++)
        column->series[i] = column->values[i] <= bound;
    return series_ess(column);
}

static void drop_middle_draws(const Column *column) {
    size_t kept = 0, split_count = column->halves * column->length;
    for (size_t i = 0; split_count < column->count && i < column->count; i++)
        if (column->order[i] < split_count) {
            column->order[kept] = column->order[i];
            column->sorted[kept++] = column->sorted[i];
        }
}

static Chains rank_normalize(const Column *column, const double *sorted, const uint32_t *order) {
    size_t count = column->halves * column->length;
    for (size_t first = 0, last; first < count; first = last + 1) {
        for (last = first; last + 1 < count && sorted[last + 1] == sorted[first];)
            last++;
        for (size_t i = first; i <= last; i++)
            column->series[order[i]] = column->scores[first + last];
    }
    return center_series(column);
}

/* The distances from the median are two sorted runs, so merging them from the ends saves a second sort. */
static double folded_rhat(const Column *column) {
    size_t count = column->halves * column->length, low = 0, high = count - 1;
    double *sorted = column->sorted, median = sorted[count / 2 - 1] / 2 + sorted[count / 2] / 2;
    if (!isfinite(median))
        return NAN;
    for (size_t i = count; i-- > 0;) {
        size_t from_low = median - sorted[low] > sorted[high] - median, at = high + ((low - high) & -from_low);
        column->distances[i] = fabs(sorted[at] - median);
        column->distance_order[i] = column->order[at];
        low += from_low;
        high -= 1 - from_low;
    }
    Chains folded = rank_normalize(column, column->distances, column->distance_order);
    return chains_rhat(&folded);
}

/* Sets the series to 1 where the value is `high`, and to 0 elsewhere. False unless all the others are `low`. */
static bool mark_highs(const Column *column, double low, double high, size_t *highs) {
    typedef double Pair __attribute__((vector_size(16), aligned(8), may_alias));
    typedef int64_t Mask __attribute__((vector_size(16)));
    const Pair *values = (const Pair *)column->values, ones = {1, 1};
    Mask known = {-1, -1}, found = {0};
    size_t last = column->count - 1, odd = column->count % 2;
    for (size_t i = 0; i < column->count / 2; i++) {
        Mask is_high = values[i] == high;
        known &= is_high | (values[i] == low);
        found -= is_high;
        ((Pair *)column->series)[i] = (Pair)(is_high & (Mask)ones);
    }
    column->series[last] = column->values[last] == high;
    *highs = (size_t)(found[0] + found[1]) + (odd && column->values[last] == high);
    return known[0] && known[1] && (column->values[last] == high || column->values[last] == low);
}

/* A column of at most two values, as labels and indicators are, needs no sort: its ranks, its folded ranks and its
 * indicators of quantiles are each constant, or the column itself on another scale. False for any other column. */
static bool summarize_two_values(const Column *column, Summary *summary) {
    const double *values = column->values;
    size_t count = column->count, other = 0, highs;
    while (other + 1 < count && values[other] == values[0])
        other++;
    double low = fmin(values[0], values[other]), high = fmax(values[0], values[other]);
    if (!isfinite(high - low) || !mark_highs(column, low, high, &highs))
        return false;
    for (int i = 0; i < 3; i++) { /* the only places of the sorted values that are read */
        size_t place = (size_t)(QUANTILES[i] * (double)(count - 1));
        for (size_t k = place; k <= place + 1; k++)
            column->sorted[k] = k < count - highs ? low : high;
    }
    double n = (double)count, share = (double)highs / n, sd = (high - low) * sqrt(share * (1 - share) * n / (n - 1));
    Chains chains = center_series(column);
    double ess = chains_ess(&chains, column->mixing_scratch), all = (double)(column->halves * column->length);
    *summary = (Summary){low + share * (high - low),
                         sd / sqrt(ess),
                         sd,
                         quantile(column, QUANTILES[0]),
                         quantile(column, QUANTILES[1]),
                         quantile(column, QUANTILES[2]),
                         ess,
                         NAN,
                         chains_rhat(&chains)};
    summary->ess_tail = fmin(summary->q5 < high ? ess : all, summary->q95 < high ? ess : all);
    return true;
}

static Summary summarize_column(Column *column, const DrawArray *draws, size_t index) {
    Summary summary = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    if (column->count == 0 || !column_gather(column, draws, index))
        return summary;
    bool diagnose = draws->draws >= DRAWS_FOR_DIAGNOSTICS;
    if (diagnose && summarize_two_values(column, &summary))
        return summary;
    sort_order(column->values, column->count, column->order, column->sort_scratch);
    for (size_t i = 0; i < column->count; i++)
        column->sorted[i] = column->values[column->order[i]];
    summary.q5 = quantile(column, QUANTILES[0]);
    summary.q50 = quantile(column, QUANTILES[1]);
    summary.q95 = quantile(column, QUANTILES[2]);

    add_moments(column, diagnose, &summary);
    if (diagnose) {
        summary.ess_tail = fmin(quantile_ess(column, summary.q5), quantile_ess(column, summary.q95));
        drop_middle_draws(column);
        Chains ranked = rank_normalize(column, column->sorted, column->order);
        summary.ess_bulk = chains_ess(&ranked, column->mixing_scratch);
        summary.rhat = fmax(chains_rhat(&ranked), folded_rhat(column));
    }
    return summary;
}

static void summarize_task(void *context, size_t task, int member) {
    const Job *job = context;
    size_t first = task * job->columns_per_task;
    for (size_t k = first; k < first + job->columns_per_task && k < job->draws->columns; k++)
        job->summaries[k] = summarize_column(&job->workspaces[member], job->draws, k);
}

bool summarize(const DrawArray *draws, int threads, Summary *summaries, Error *error) {
    size_t count = draws->chains * draws->draws, split_count = draws->chains * (draws->draws / 2 * 2);
    size_t useful = count * draws->columns / VALUES_PER_THREAD;
    useful = useful < draws->columns ? useful : draws->columns;
    if (threads < 1 || useful < (size_t)threads)
        threads = threads < 1 || useful < 1 ? 1 : (int)useful;

    Arena arena = {0};
    double *scores = count < UINT32_MAX ? arena_take(&arena, 2 * split_count, sizeof *scores) : NULL;
    Job job = {draws, summaries, ARENA_NEW(&arena, Column, (size_t)threads),
               draws->columns / (size_t)threads >= (size_t)8 * COLUMNS_PER_LINE ? COLUMNS_PER_LINE : 1};
    bool ready = scores && job.workspaces;
    for (int t = 0; ready && t < threads; t++)
        ready = column_create(&job.workspaces[t], draws, scores, &arena);
    if (ready) {
        if (split_count)
            fill_scores(scores, split_count);
        Team *team = team_create(threads);
        team_run(team, (draws->columns + job.columns_per_task - 1) / job.columns_per_task, summarize_task, &job);
        team_free(team);
    }
    arena_free(&arena);
    return ready || error_set(error, "error: out of memory for the summary of %zu draws", count);
}
