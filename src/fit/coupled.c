#include "fit/coupled.h"

#include "base/vector.h"

/* A change as large as this would round away the rest of a total. */
static const double CHANGE_MAX = 1e9;

/* All are by lane. */
struct Coupled {
    const Colours *colours;
    const Totals *totals;
    double *factors, *traded; /* at the present values; those that a proposal has replaced */
    double *sums, *trial_sums;
    double *before; /* the members' values */
};

Coupled *coupled_create(Arena *arena, const Colours *colours, size_t largest_colour) {
    const Totals *totals = colours->totals;
    size_t row = LANES_MAX * sizeof(double);
    Coupled *coupled = ARENA_NEW(arena, Coupled, 1);
    *coupled = (Coupled){colours,
                         totals,
                         .factors = arena_lines(arena, totals->first_addend + totals->addend_count, row),
                         .traded = arena_lines(arena, totals->first_addend + totals->addend_count, row),
                         .sums = arena_lines(arena, totals->count, row),
                         .trial_sums = arena_lines(arena, totals->count, row),
                         .before = arena_lines(arena, largest_colour, row)};
    return coupled;
}

/* One lane of a round, at the entries that are being decided. */
typedef struct {
    Coupled *coupled;
    const CoupledRound *round;
    const double *proposed; /* the factors */
    size_t lane, first;
} Move;

static void add_shares(const Move *move, size_t addend, double amount) {
    const Totals *totals = move->coupled->totals;
    for (const TotalShare *share = totals->shares + totals->starts[addend];
         share < totals->shares + totals->starts[addend + 1]; share++)
        move->coupled->trial_sums[share->total * move->round->lanes + move->lane] += share->weight * amount;
}

static void sum_afresh(const Move *move) {
    const Totals *totals = move->coupled->totals;
    size_t lanes = move->round->lanes;
    for (size_t t = 0; t < totals->count; t++)
        move->coupled->trial_sums[t * lanes + move->lane] = totals->offsets[t];
    for (size_t a = 0; a < totals->addend_count; a++)
        add_shares(move, a, move->coupled->factors[(totals->first_addend + a) * lanes + move->lane]);
}

/* Trades the members' factors for the proposed ones, and updates the trial sums. Gives the
 * sums of their own factors, before and after. */
static void propose(const Move *move, double *own) {
    Coupled *coupled = move->coupled;
    size_t lanes = move->round->lanes, first_addend = coupled->totals->first_addend;
    bool rounds = false;
    for (size_t i = move->first; i < move->first + move->round->together; i++) {
        const uint32_t *start = &coupled->colours->factor_starts[move->round->members[i * lanes + move->lane]];
        for (uint32_t k = start[0]; k < start[1]; k++) {
            size_t row = coupled->colours->factors[k], at = row * lanes + move->lane;
            double old = coupled->traded[at] = coupled->factors[at], fresh = coupled->factors[at] = move->proposed[at];
            if (row < first_addend) {
                own[0] += old;
                own[1] += fresh;
            } else if (fresh != old) {
                rounds |= !(fabs(fresh - old) < CHANGE_MAX);
                add_shares(move, row - first_addend, fresh - old);
            }
        }
    }
    if (rounds)
        sum_afresh(move);
}

static void settle(const Move *move, bool accepted) {
    Coupled *coupled = move->coupled;
    size_t lanes = move->round->lanes;
    for (size_t at = move->lane; at < coupled->totals->count * lanes; at += lanes)
        coupled->sums[at] = coupled->trial_sums[at] = accepted ? coupled->trial_sums[at] : coupled->sums[at];
    for (size_t i = move->first; !accepted && i < move->first + move->round->together; i++) {
        uint32_t member = move->round->members[i * lanes + move->lane];
        runner_discrete(move->round->runner)[member * lanes + move->lane] = coupled->before[i * lanes + move->lane];
        for (uint32_t k = coupled->colours->factor_starts[member]; k < coupled->colours->factor_starts[member + 1];
             k++) {
            size_t at = coupled->colours->factors[k] * lanes + move->lane;
            coupled->factors[at] = coupled->traded[at];
        }
    }
}

/* Barker's rule, which for two values is a Gibbs step. Between impossible values, as at a start, the parameter wanders.
 */
static bool accepts(double before, double after, Random *random) {
    before = isfinite(before) ? before : -INFINITY;
    after = isfinite(after) ? after : -INFINITY;
    return random_uniform(random) * (1 + (before == after ? 1 : exp(before - after))) < 1;
}

/* Gives the proposed factors, and the wide ones at the present values. */
static const double *start_round(Coupled *coupled, const CoupledRound *round, double *wide, Error *error) {
    const Totals *totals = coupled->totals;
    size_t lanes = round->lanes;
    const double *factors = runner_factors(round->runner, round->points, error);
    if (!factors)
        return NULL;
    vector_copy((totals->first_addend + totals->addend_count) * lanes, factors, coupled->factors);
    for (size_t l = 0; l < lanes; l++)
        sum_afresh(&(Move){coupled, round, .lane = l});
    vector_copy(totals->count * lanes, coupled->trial_sums, coupled->sums);
    const double *present = runner_wide_factors(round->runner, round->points, coupled->sums, error);
    if (!present)
        return NULL;
    vector_copy(lanes, present, wide);
    for (size_t i = 0; i < round->count; i++)
        for (size_t l = 0, at = i * lanes; l < round->busy; l++, at++) {
            double *value = &runner_discrete(round->runner)[round->members[at] * lanes + l];
            coupled->before[at] = *value;
            *value = round->proposals[at];
        }
    return runner_factors(round->runner, round->points, error);
}

bool coupled_update(Coupled *coupled, const CoupledRound *round, Error *error) {
    double wide[LANES_MAX];
    Move move = {coupled, round, .proposed = start_round(coupled, round, wide, error)};
    for (; move.proposed && move.first < round->count; move.first += round->together) {
        double own[LANES_MAX][2] = {{0}};
        for (move.lane = 0; move.lane < round->busy; move.lane++)
            propose(&move, own[move.lane]);
        const double *trial = runner_wide_factors(round->runner, NULL, coupled->trial_sums, error);
        for (size_t l = move.lane = 0; l < round->busy; move.lane = ++l) {
            bool accepted = accepts(own[l][0] + wide[l], own[l][1] + trial[l], round->randoms[l]);
            wide[l] = accepted ? trial[l] : wide[l];
            settle(&move, accepted);
        }
    }
    return move.proposed;
}
