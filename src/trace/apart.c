/* Running a job in another graph, for the solvers that call a user's function many times. */
#include "graph/optimise.h"
#include "trace/tracer.h"

typedef struct {
    Tracer tracer;
    Frame frame;
    Arena work; /* the caller's is in use: it may even hold the other graph */
    Trap outer_trap;
} Apart;

static bool survives(Apart *apart, void (*job)(Context *, void *), void *closure, Real *failures) {
    Tracer *tracer = &apart->tracer;
    if (setjmp(tracer->context.scratch->trap->jump))
        return false;
    job(&tracer->context, closure);
    *failures = graph_count_failures(tracer->context.graph, tracer->effects.checks.items, tracer->effects.checks.count);
    return true;
}

bool run_apart(Context *context, Graph *graph, Evaluation *at_hand, void (*job)(Context *, void *), void *closure,
               Real *failures) {
    Tracer *outer = (Tracer *)context;
    Trap *trap = context->scratch->trap;
    Apart apart = {.tracer = *outer, .frame = {.outer = ONE, .live = ONE}, .work.trap = trap, .outer_trap = *trap};
    Tracer *tracer = &apart.tracer;
    tracer->context.graph = tracer->setup.graph = graph;
    tracer->context.values_only = false;
    tracer->setup.at_hand = at_hand;
    tracer->setup.print = at_hand ? outer->setup.print : NULL;
    tracer->effects = (Effects){0};
    tracer->place = (Place){.frame = &apart.frame, .site.span = outer->place.site.span, .width = 1};

    Arena *work = graph->work;
    graph->work = &apart.work;
    bool finished = survives(&apart, job, closure, failures);
    graph->work = work;
    arena_free(&apart.work);
    *trap = apart.outer_trap;
    outer->effects.may_be_fatal |= tracer->effects.may_be_fatal;
    return finished && (at_hand || !tracer->effects.prints);
}
