/* The log likelihood of each observation in each draw, for other people's tools. */
#include <stdlib.h>
#include <string.h>

#include "api/job.h"

typedef struct {
    const Draws *draws;
    size_t observations;
    double *table;
} Call;

static void tabulate(Job *job, void *context) {
    Call *call = context;
    Study *study = &job->study;
    Query *query = study_query(study, query_create(study->model, QUERY_POINTWISE, LANES_MAX, study->trap.error));
    size_t rows = query_rows(query), total = call->draws->chains * call->draws->kept.rows;
    call->observations = rows;
    call->table = calloc(total, (rows ? rows : 1) * sizeof(double));
    if (!call->table)
        trap_raise(&study->trap, "error: out of memory for %zu observations in %zu draws", rows, total);
    study->stage = "log likelihood";
    for (size_t draw = 0; draw < total; draw += LANES_MAX) {
        size_t busy = total - draw < LANES_MAX ? total - draw : LANES_MAX;
        ArenaMark mark = arena_mark(&study->arena);
        study_ask(study, query, busy, study_values(study, call->draws, draw, busy), NULL, call->table + draw * rows);
        arena_release(&study->arena, mark);
        study->evaluations += busy;
    }
}

double *posterity_log_likelihood(const PosterityFit *fit, const PosterityRun *run, size_t *observations,
                                 PosterityError *error) {
    if (!fit->model || strcmp(fit->method, "predict") == 0) {
        error_set(inner_error(error), "error: the log likelihood needs a fit of a model's parameters");
        return NULL;
    }
    Call call = {.draws = fit->draws};
    bool good = job_run(fit->model, run, tabulate, &call, NULL, error);
    *observations = call.observations;
    if (good)
        return call.table;
    free(call.table);
    return NULL;
}

void posterity_numbers_free(double *numbers) {
    free(numbers);
}
