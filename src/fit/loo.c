#include "fit/loo.h"

#include <math.h>

enum { TABLE_VALUES = 1 << 25 }; /* of the log likelihood held at once; more observations take more passes */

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

Loo loo_of_draws(Study *study, const Draws *draws, bool markov) {
    Query *query = study_query(study, query_create(study->model, QUERY_POINTWISE, LANES_MAX, study->trap.error));
    size_t rows = query_rows(query), total = draws->chains * draws->kept.rows, room = 1 + TABLE_VALUES / total;
    Loo loo = {rows, ARENA_NEW(&study->arena, LooPoint, rows), query};
    double *table = arena_take(&study->arena, rows < room ? rows : room, total * sizeof(double));
    double *results = ARENA_NEW(&study->arena, double, rows *LANES_MAX), share = markov ? relative_ess(draws) : 1;
    study->stage = "leaving out";
    for (size_t first = 0; first < rows; first += room) {
        size_t count = rows - first < room ? rows - first : room;
        for (size_t draw = 0; draw < total; draw += LANES_MAX) {
            size_t busy = total - draw < LANES_MAX ? total - draw : LANES_MAX;
            ArenaMark mark = arena_mark(&study->arena);
            study_ask(study, query, busy, study_values(study, draws, draw, busy), NULL, results);
            arena_release(&study->arena, mark);
            for (size_t i = 0; i < count; i++)
                for (size_t k = 0; k < busy; k++)
                    table[i * total + draw + k] = results[k * rows + first + i];
            study->evaluations += busy;
        }
        for (size_t i = 0; i < count * total; i++)
            if (!isfinite(table[i]))
                trap_raise(&study->trap, "error: observation %zu has no finite log likelihood in draw %zu",
                           first + i / total + 1, i % total + 1);
        for (size_t i = 0; i < count; i++)
            loo.points[first + i] = psis_loo(&study->arena, total, table + i * total, share);
    }
    return loo;
}
