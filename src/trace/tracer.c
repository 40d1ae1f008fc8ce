/* The tracer's life, its checks and the ways in which it stops. */
#include "trace/tracer.h"

#include <math.h>

static _Noreturn void stop_with(Tracer *tracer, Stop stop, const char *message) {
    if (tracer->batch) /* the pass at fault will say so better */
        batch_abandon(tracer, ZERO);
    message_write(tracer, message);
    tracer->stop = stop;
    trap_unwind(tracer->context.scratch->trap);
}

void tracer_halt(Tracer *tracer, Stop stop, const char *format, ...) {
    char message[1024];
    FORMAT_ARGUMENTS(message, format);
    stop_with(tracer, stop, message);
}

Real tracer_condition(Tracer *tracer) {
    const Frame *frame = tracer->place.frame;
    return real_is(frame->outer, 1) ? frame->live : graph_and(tracer->context.graph, frame->outer, frame->live);
}

static Real unfilled(Real x) {
    return real_as(x, OP_FILL) ? real_node(x)->operands[0] : x;
}

Real tracer_decide(Tracer *tracer, Real x) {
    if (real_is_number(x))
        return real_number(x.number != 0);
    if (tracer->setup.at_hand)
        x = evaluation_of(tracer->setup.at_hand, x);
    return unfilled(graph_truth(tracer->context.graph, x));
}

Real tracer_branch(Tracer *tracer, Real x) {
    x = tracer_decide(tracer, x);
    if (tracer->batch && real_as(x, OP_DATA) && !tracer->place.frame->in_library)
        batch_abandon(tracer, x);
    return x;
}

void tracer_untraceable(Tracer *tracer) {
    stop_with(tracer, STOP_UNTRACEABLE, "what runs here depends on a parameter or on a random draw");
}

double tracer_number(Tracer *tracer, Real x) {
    x = unfilled(x);
    if (real_is_number(x))
        return x.number;
    if (tracer->batch)
        batch_abandon(tracer, x);
    if (real_rows(x) > 1 && tracer->place.by_rows)
        longjmp(tracer->place.by_rows->jump, 1);
    if (!tracer->setup.at_hand)
        tracer_untraceable(tracer);
    return evaluation_of(tracer->setup.at_hand, x).number;
}

/* False if the condition is known to fail somewhere that really runs. */
static bool holds_where_live(Tracer *tracer, Real condition) {
    Graph *graph = tracer->context.graph;
    Real ok = tracer_decide(tracer, graph_or(graph, graph_not(graph, tracer_condition(tracer)), condition));
    if (real_is_number(ok))
        return ok.number != 0;
    if (!real_is_constant(ok)) {
        const Effects *effects = &tracer->effects;
        if (!effects->checks.count || !real_same(effects->checks.items[effects->checks.count - 1], ok))
            LIST_PUSH(graph->arena, tracer->effects.checks, ok);
        return true;
    }
    for (size_t row = 0; row < real_rows(ok); row++) {
        if (constant_at(ok, row) == 0) {
            tracer->place.row = row + 1;
            return false;
        }
    }
    return true;
}

void tracer_fail(Tracer *tracer, Stop stop, const char *message) {
    if (!tracer->place.masked || !holds_where_live(tracer, ZERO))
        stop_with(tracer, stop, message);
    tracer->effects.may_be_fatal |= stop == STOP_FATAL;
    longjmp(tracer->place.masked->jump, 1);
}

void tracer_add(Tracer *tracer, Real *total, Real x) {
    Graph *graph = tracer->context.graph;
    Real condition = tracer_condition(tracer);
    if (!real_is(condition, 1))
        x = graph_select(graph, condition, x, ZERO);
    if (tracer->setup.demands_finite && real_is_number(x) && !isfinite(x.number))
        context_fail(&tracer->context, "this adds %s to the log density%s", number_text(tracer, x.number),
                     x.number < 0 ? ", which means a probability of 0" : "");
    bool marks = tracer->batch && tracer->setup.records && total == &tracer->effects.target;
    *total = graph_add(graph, *total,
                       marks ? record_passes(tracer, x, tracer->place.width)
                             : graph_sum(graph, graph_fill(graph, x, tracer->place.width)));
}

static void context_fails(Context *context, const char *message) {
    tracer_fail((Tracer *)context, STOP_REJECTED, message);
}

static void context_leave_batch(Context *context) {
    batch_abandon((Tracer *)context, ZERO);
}

static bool context_holds(Context *context, Real condition) {
    condition = unfilled(condition);
    return real_is_number(condition) ? condition.number != 0 : holds_where_live((Tracer *)context, condition);
}

static double context_number(Context *context, Real x) {
    return tracer_number((Tracer *)context, x);
}

static Value context_call(Context *context, Value function, Value *arguments, int count) {
    (void)count;
    return call_function((Tracer *)context, function.function, arguments, false);
}

static Value context_call_named(Context *context, const char *name, Value *arguments, int count) {
    return call_named((Tracer *)context, name, arguments, count);
}

static Real context_condition(Context *context) {
    return tracer_condition((Tracer *)context);
}

/* A tensor remembers its column, which belongs to one graph, so each tracer needs headers of its own. */
static Value borrowed(Context *context, Value x) {
    if (value_has_parts(x)) {
        x = parts_like(context, x, 0);
        for (int i = 0; i < x.parts->count; i++)
            x.parts->items[i] = borrowed(context, x.parts->items[i]);
    }
    if (x.kind != VALUE_TENSOR)
        return x;
    Value own = value_from_cells(context, x.tensor->shape, x.integer, x.tensor->cells);
    own.tensor->by_rows = x.tensor->by_rows;
    return own;
}

static void borrow_block(Tracer *tracer, BlockKind kind) {
    const Stmt *block = tracer->setup.program->blocks[kind];
    for (int i = 0; i < block->count; i++) {
        const Variable *variable = block->statements[i]->variable;
        if (block->statements[i]->kind == STMT_DECLARE)
            tracer->program_frame.slots[variable->slot] =
                (Slot){borrowed(&tracer->context, tracer_variable(tracer->setup.data, variable)), ONE};
    }
}

Tracer *tracer_create(const TraceSetup *setup) {
    Tracer *tracer = ARENA_NEW(setup->values, Tracer, 1);
    tracer->setup = *setup;
    tracer->context = (Context){.graph = setup->graph,
                                .scratch = setup->values,
                                .leave_batch = context_leave_batch,
                                .fail = context_fails,
                                .holds = context_holds,
                                .number = context_number,
                                .call = context_call,
                                .call_named = context_call_named,
                                .run_apart = run_apart,
                                .condition = context_condition};
    tracer->program_frame.slots = ARENA_NEW(setup->values, Slot, (size_t)setup->program->slot_count);
    tracer_enter(tracer);
    if (setup->data) {
        tracer->has_missing = setup->data->has_missing;
        tracer->longest_data = setup->data->longest_data;
        borrow_block(tracer, BLOCK_DATA);
        borrow_block(tracer, BLOCK_TRANSFORMED_DATA);
    }
    return tracer;
}

void tracer_enter(Tracer *tracer) {
    tracer->stack_base = (uintptr_t)__builtin_frame_address(0);
    tracer->stop = STOP_ERROR;
    tracer->batch = NULL;
    tracer->reading = NULL;
    tracer->context.passes = ZERO;
    tracer->program_frame = (Frame){.slots = tracer->program_frame.slots, .outer = ONE, .live = ONE};
    tracer->place = (Place){.frame = &tracer->program_frame, .width = 1};
    tracer->place.site.span.source = tracer->setup.program->source;
}

Stop tracer_stop(const Tracer *tracer) {
    return tracer->stop;
}

Effects *tracer_effects(Tracer *tracer) {
    return &tracer->effects;
}

TraceSetup *tracer_setup(Tracer *tracer) {
    return &tracer->setup;
}

Context *tracer_context(Tracer *tracer) {
    tracer_enter(tracer);
    return &tracer->context;
}

Value tracer_variable(const Tracer *tracer, const Variable *variable) {
    return tracer->program_frame.slots[variable->slot].value;
}

void tracer_set_variable(Tracer *tracer, const Variable *variable, Value x) {
    tracer->program_frame.slots[variable->slot] = (Slot){x, ONE};
}
