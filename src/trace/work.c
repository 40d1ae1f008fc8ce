/* The limits on the work of one trace. docs/limits.md states them. */
#include <math.h>

#include "trace/tracer.h"

enum {
    WORK_MAX = 1000 * 1000 * 1000,
    WHILE_PASSES_MAX = 50 * 1000 * 1000,
    CLOSED_WHILE_PASSES = 10 * 1000, /* a loop with no exit gets this far, since it may be there to end in `reject` */
    FORESEEN_PASSES_MIN = 8,
};
/* Of the passes foreseen times those made. An inner loop may run in only a few passes of the outer, so a forecast is
 * not believed at once, but the wilder it is, the sooner. */
static const double PATIENCE = 1e19;

/* Whether a loop's body holds a `return`, or a `break` that is not an inner loop's. */
static bool has_exit(const Stmt *stmt, bool inner) {
    if (!stmt)
        return false;
    if (stmt->kind == STMT_RETURN || (stmt->kind == STMT_BREAK && !inner))
        return true;
    for (int i = 0; stmt->kind == STMT_BLOCK && i < stmt->count; i++)
        if (has_exit(stmt->statements[i], inner))
            return true;
    return has_exit(stmt->body, inner || stmt->kind != STMT_IF) || has_exit(stmt->otherwise, inner);
}

void work_count(Tracer *tracer, const Stmt *body, double runs) {
    tracer->work += runs;
    double foreseen = tracer->place.repeats;
    bool hopeless = foreseen > WORK_MAX && foreseen * tracer->work > PATIENCE;
    if (!hopeless && tracer->work <= WORK_MAX)
        return;
    tracer_point_at(tracer, body->span);
    if (hopeless)
        tracer_halt(tracer, STOP_ERROR, "the loops around this would run it %.2g times; the limit is %d", foreseen,
                    WORK_MAX);
    tracer_halt(tracer, STOP_ERROR, "the program has not ended after %d passes of loops and calls, which is the limit",
                WORK_MAX);
}

void work_foresee(Tracer *tracer, const Stmt *loop, double passes) {
    if (passes < FORESEEN_PASSES_MIN || tracer->place.frame->in_library || has_exit(loop->body, false))
        return;
    tracer->place.repeats = fmax(1, tracer->place.repeats) * passes;
    if (passes <= WORK_MAX || loop->changes_range)
        return;
    tracer_point_at(tracer, loop->span);
    tracer_halt(tracer, STOP_ERROR, "this loop would make %.0f passes; the limit is %d", passes, WORK_MAX);
}

void work_count_while(Tracer *tracer, const Stmt *loop, int passes_so_far) {
    if (passes_so_far == CLOSED_WHILE_PASSES && loop->value->kind == EXPR_INT && !has_exit(loop->body, false))
        tracer_halt(tracer, STOP_ERROR,
                    "this loop never ends: its condition always holds, and it has no break or return");
    if (++tracer->while_passes > WHILE_PASSES_MAX)
        tracer_halt(tracer, STOP_ERROR, "this loop has not ended after %d passes, which is the limit",
                    WHILE_PASSES_MAX);
}
