#include "fit/extend.h"

#include <math.h>

#include "fit/sample.h"

static const double TABLE_BYTES_CAP = 2e9, STRAY_GAP = 10;

/* How many times longer the chains would have to be. Both R-hat - 1 and 1 / ESS fall as one over the length. */
double extend_shortfall(const Draws *draws) {
    double worst = 0;
    for (size_t k = 0; k < draws->column_count; k++) {
        const Summary *summary = &draws->summaries[k];
        if (draws_column_is_fixed(draws, k) || isnan(summary->rhat))
            continue;
        worst = fmax(worst, (summary->rhat - 1) / (RHAT_GOAL - 1));
        worst = fmax(worst, ESS_GOAL / fmin(summary->ess_bulk, summary->ess_tail));
    }
    return worst;
}

/* Notes the chain, if any, whose every log density lies far below all of another's. Drawing on would not join them. */
static bool note_stray_chain(Draws *draws) {
    double lowest_top = INFINITY, highest_bottom = -INFINITY;
    size_t stray = 0;
    for (size_t c = 0; c < draws->chains; c++) {
        const double *lp = draws_column(draws, &draws->kept, 0) + c * draws->kept.rows;
        double top = -INFINITY, bottom = INFINITY;
        for (size_t row = 0; row < draws->kept.rows; row++) {
            top = fmax(top, lp[row]);
            bottom = fmin(bottom, lp[row]);
        }
        stray = top < lowest_top ? c : stray;
        lowest_top = fmin(lowest_top, top);
        highest_bottom = fmax(highest_bottom, bottom);
    }
    double gap = highest_bottom - lowest_top;
    if (gap > STRAY_GAP)
        draws_note(draws,
                   "Chain %zu stayed where the log density is at least %.3g lower than another chain's; try --init "
                   "near the higher one.",
                   stray + 1, gap);
    return gap > STRAY_GAP;
}

bool extend_decide(Draws *draws, int threads, size_t *rows, Error *error) {
    size_t now = *rows = draws->kept.rows;
    if (!draws_summarize(draws, threads, error))
        return false;

    double factor = extend_shortfall(draws);
    if (factor >= 1 && note_stray_chain(draws))
        return true;
    double cap =
        fmin(SAMPLE_DRAWS_CAP, TABLE_BYTES_CAP / (double)(draws_width(draws) * draws->chains * sizeof(double)));
    /* Chains in separate modes stay there, which one extension is enough to show. */
    bool hopeless = now > SAMPLE_DRAWS && factor * (double)now > 4 * cap;
    if (factor >= 1 && !hopeless) {
        double wanted = 100 * ceil(fmin(fmax(1.3 * factor, 1.5), 4) * (double)now / 100);
        *rows = (size_t)fmax((double)now, fmin(wanted, cap));
    }
    if (*rows > now)
        return true;
    if (factor >= 1)
        draws_note(draws, "Stopped at %zu draws per chain, short of R-hat %g or ESS %g: %s.", now, RHAT_GOAL, ESS_GOAL,
                   hopeless ? "drawing more would not have closed the gap" : "that is the most drawn unasked");
    else if (now > SAMPLE_DRAWS)
        draws_note(draws, "Kept going to %zu draws per chain to reach R-hat %g and ESS %g.", now, RHAT_GOAL, ESS_GOAL);
    return true;
}
