#include "fit/loo.h"

#include <math.h>

/* Observations whose tallies hold more than HEAP_VALUES take several passes over the draws. Each pass works out all of
 * them, so there are only a few. */
enum { HEAP_VALUES = 1 << 25, PASSES_MAX = 8, DRAWS_AT_ONCE = 4 * LANES_MAX };

/* The mean over columns, as ArviZ takes it. */
static double relative_ess(const Draws *draws) {
    double sum = 0, count = 0;
    for (size_t c = 0; c < draws->column_count; c++) {
        double ess = pow(draws->summaries[c].sd / draws->summaries[c].mcse, 2);
        if (isfinite(ess) && !draws->columns[c].constant) {
            sum += ess;
            count++;
        }
    }
    return count > 0 ? sum / count / (double)(draws->chains * draws->kept.rows) : 1;
}

static void tally_draws(Study *study, Query *query, const Draws *draws, size_t first, size_t count, LooTally *tallies) {
    size_t rows = query_rows(query), total = draws->chains * draws->kept.rows;
    double *results = ARENA_NEW(&study->arena, double, rows *LANES_MAX),
           *own = ARENA_NEW(&study->arena, double, count *DRAWS_AT_ONCE);
    for (size_t draw = 0, held = 0; draw < total; draw += LANES_MAX) {
        size_t busy = total - draw < LANES_MAX ? total - draw : LANES_MAX;
        ArenaMark mark = arena_mark(&study->arena);
        study_ask(study, query, busy, study_values(study, draws, draw, busy), NULL, results);
        arena_release(&study->arena, mark);
        study->evaluations += busy;
        bool full = held + busy == DRAWS_AT_ONCE || draw + busy == total;
        for (size_t i = 0; i < count; i++) {
            for (size_t k = 0; k < busy; k++)
                if (!isfinite(own[i * DRAWS_AT_ONCE + held + k] = results[k * rows + first + i]))
                    trap_raise(&study->trap, "error: observation %zu has no finite log likelihood in draw %zu",
                               first + i + 1, draw + k + 1);
            if (full)
                loo_tally_add(&tallies[i], held + busy, own + i * DRAWS_AT_ONCE);
        }
        held = full ? 0 : held + busy;
    }
}

Loo loo_of_draws(Study *study, const Draws *draws, bool markov) {
    Query *query = study_query(study, query_create(study->model, QUERY_POINTWISE, LANES_MAX, study->trap.error));
    size_t rows = query_rows(query),
           size = loo_tally_size(draws->chains * draws->kept.rows, markov ? relative_ess(draws) : 1);
    size_t room = 1 + (HEAP_VALUES / size > rows / PASSES_MAX ? HEAP_VALUES / size : rows / PASSES_MAX);
    Loo loo = {rows, ARENA_NEW(&study->arena, LooPoint, rows), query};
    study->stage = "leaving out";
    for (size_t first = 0; first < rows; first += room) {
        size_t count = rows - first < room ? rows - first : room;
        ArenaMark mark = arena_mark(&study->arena);
        LooTally *tallies = ARENA_NEW(&study->arena, LooTally, count);
        double *heaps = arena_take(&study->arena, count, size * sizeof(double));
        for (size_t i = 0; i < count; i++)
            tallies[i] = loo_tally_start(size, heaps + i * size);
        tally_draws(study, query, draws, first, count, tallies);
        for (size_t i = 0; i < count; i++)
            loo.points[first + i] = loo_tally_finish(&study->arena, &tallies[i]);
        arena_release(&study->arena, mark);
    }
    return loo;
}
