#include "trace/tracer.h"

static Real either(Tracer *tracer, Real a, Real b) {
    if (real_is(a, 0) || real_is(b, 0))
        return real_is(a, 0) ? b : a;
    return tracer_decide(tracer, graph_or(tracer->context.graph, a, b));
}

static Real execute_where(Tracer *tracer, Real live, Real condition, const Stmt *arm) {
    Frame *frame = tracer->place.frame;
    frame->live = tracer_decide(tracer, graph_and(tracer->context.graph, live, condition));
    if (arm)
        execute(tracer, arm);
    return frame->live;
}

static void execute_if(Tracer *tracer, const Stmt *stmt) {
    Frame *frame = tracer->place.frame;
    Real condition = tracer_branch(tracer, evaluate(tracer, stmt->value).real), live = frame->live;
    if (real_is_number(condition)) {
        const Stmt *arm = condition.number != 0 ? stmt->body : stmt->otherwise;
        if (arm)
            execute(tracer, arm);
        return;
    }
    unsigned exits = frame->exits;
    Real then = execute_where(tracer, live, condition, stmt->body);
    Real otherwise = execute_where(tracer, live, graph_not(tracer->context.graph, condition), stmt->otherwise);
    /* Lanes that failed in an arm are rejected whatever they go on to compute, so they need no mask. */
    frame->live = frame->exits == exits ? live : either(tracer, then, otherwise);
}

typedef struct {
    Frame before;
    Activity activity;
    double repeats;
} Loop;

static void loop_start(Tracer *tracer, Loop *loop, const Variable *counter) {
    Frame *frame = tracer->place.frame;
    loop->before = *frame;
    loop->repeats = tracer->place.repeats;
    loop->activity.enclosing = tracer->place.activity;
    frame->broken = frame->continued = ZERO;
    if (counter && !frame->in_library) {
        loop->activity.counter = &frame->slots[counter->slot];
        loop->activity.name = counter->name;
        tracer->place.activity = &loop->activity;
    }
}

bool loop_pass(Tracer *tracer, const Stmt *body) {
    Frame *frame = tracer->place.frame;
    Real live = frame->live, broken = frame->broken;
    unsigned returns = frame->returns;
    work_count(tracer, body, (double)tracer->place.width);
    execute(tracer, body);
    bool none_left_early = frame->returns == returns && real_same(frame->broken, broken);
    Real going_on = either(tracer, frame->live, frame->continued);
    frame->live = none_left_early && !real_is(going_on, 0) ? live : going_on;
    frame->continued = ZERO;
    return !real_is(frame->live, 0);
}

static void loop_end(Tracer *tracer, const Loop *loop) {
    Frame *frame = tracer->place.frame;
    bool returned = frame->returns != loop->before.returns;
    frame->live = returned ? either(tracer, frame->live, frame->broken) : loop->before.live;
    frame->exits = returned ? frame->exits : loop->before.exits;
    frame->broken = loop->before.broken;
    frame->continued = loop->before.continued;
    tracer->place.activity = loop->activity.enclosing;
    tracer->place.repeats = loop->repeats;
}

static void execute_for(Tracer *tracer, const Stmt *stmt) {
    int64_t first = evaluate_int(tracer, stmt->value), last = evaluate_int(tracer, stmt->last);
    Slot *counter = &tracer->place.frame->slots[stmt->variable->slot];
    Loop loop;
    loop_start(tracer, &loop, stmt->variable);
    work_foresee(tracer, stmt, (double)(last - first + 1));
    for (int64_t i = batch_loop(tracer, stmt, first, last) ? last + 1 : first; i <= last; i++) {
        counter->value = value_int(real_number((double)i));
        if (!loop_pass(tracer, stmt->body))
            break;
        if (stmt->changes_range)
            last = evaluate_int(tracer, stmt->last);
    }
    loop_end(tracer, &loop);
}

static Value evaluate_items(Tracer *tracer, const Expr *container) {
    Value items = evaluate(tracer, container);
    if (items.kind != VALUE_TUPLE && value_shape(items).array_rank == 0)
        return reshape_parts(tracer, items, shape_array((int)value_size(items)));
    return items;
}

static void execute_foreach(Tracer *tracer, const Stmt *stmt) {
    Value items = evaluate_items(tracer, stmt->value);
    Slot *item = &tracer->place.frame->slots[stmt->variable->slot];
    Loop loop;
    loop_start(tracer, &loop, stmt->variable);
    for (int i = 0; i < value_length(items); i++) {
        item->value = value_element(&tracer->context, items, i);
        if (stmt->changes_range)
            item->value = value_detached(tracer, item->value);
        loop.activity.element = i;
        if (!loop_pass(tracer, stmt->body))
            break;
        if (stmt->changes_range)
            items = evaluate_items(tracer, stmt->value);
    }
    loop_end(tracer, &loop);
}

static void execute_while(Tracer *tracer, const Stmt *stmt) {
    Frame *frame = tracer->place.frame;
    Loop loop;
    loop_start(tracer, &loop, NULL);
    bool more = true;
    for (int passes = 0; more; passes++) {
        ArenaMark mark = arena_mark(tracer->context.scratch);
        Real condition = evaluate(tracer, stmt->value).real;
        arena_release(tracer->context.scratch, mark);
        tracer_point_at(tracer, stmt->value->span);
        work_count_while(tracer, stmt, passes);
        /* A loop that some lanes have left would need a count for each lane. */
        if (!real_same(frame->live, loop.before.live))
            tracer_number(tracer, frame->live);
        more = tracer_number(tracer, condition) != 0 && loop_pass(tracer, stmt->body);
    }
    loop_end(tracer, &loop);
}

static void leave(Tracer *tracer, Real *reason) {
    Frame *frame = tracer->place.frame;
    *reason = either(tracer, *reason, frame->live);
    frame->live = ZERO;
    frame->exits++;
}

static void execute_return(Tracer *tracer, const Stmt *stmt) {
    Frame *frame = tracer->place.frame;
    if (stmt->value) {
        Value x = promote(tracer, evaluate(tracer, stmt->value), &frame->function->result);
        if (frame->returns)
            x = value_select(tracer, frame->returned, frame->result, x);
        /* Other lanes may go on to change the variable that these return. */
        frame->result = real_is(frame->live, 1) ? x : value_detached(tracer, x);
    }
    frame->returns++;
    leave(tracer, &frame->returned);
}

static void execute_increment(Tracer *tracer, const Stmt *stmt, Real *total) {
    Value added = evaluate(tracer, stmt->value);
    Real x = value_sum(&tracer->context, added);
    if (tracer->has_missing && real_is(x, 0)) /* no observation, so no term */
        return;
    if (tracer->setup.records && stmt->kind == STMT_TARGET)
        x = record_increment(tracer, stmt, added, x);
    tracer_point_at(tracer, stmt->span);
    tracer_add(tracer, total, x);
}

static __attribute__((noinline)) void execute_message(Tracer *tracer, const Stmt *stmt) {
    Graph *graph = tracer->context.graph;
    const Value *items = evaluate_all(tracer, stmt->items, stmt->count);
    tracer_point_at(tracer, stmt->span);
    if (stmt->kind == STMT_PRINT) {
        tracer->effects.prints = true;
        if (tracer->setup.print)
            tracer->setup.print(tracer->setup.print_context, items_text(tracer, items, stmt->count));
        return;
    }
    if (!tracer->place.frame->in_library)
        tracer->effects.rejection = stmt->span;
    if (!tracer->place.frame->in_library && tracer->setup.records)
        tracer->effects.rejected =
            graph_or(graph, tracer->effects.rejected, graph_sum(graph, tracer_condition(tracer)));
    /* Finds the row at fault, if there is one, before the message shows its values. */
    Real condition = tracer_condition(tracer);
    bool shown = real_is_constant(condition);
    if (shown && !real_is_number(condition))
        tracer->context.holds(&tracer->context, graph_not(graph, condition));
    tracer_fail(tracer, stmt->kind == STMT_REJECT ? STOP_REJECTED : STOP_FATAL,
                shown ? items_text(tracer, items, stmt->count) : "");
}

static void execute_live(Tracer *tracer, const Stmt *stmt) {
    if (stmt->kind == STMT_DECLARE) {
        declare(tracer, stmt);
        return;
    }
    Frame *frame = tracer->place.frame;
    ArenaMark mark = arena_mark(tracer->context.scratch);
    unsigned returns = frame->returns;
    switch (stmt->kind) {
    case STMT_ASSIGN: assign(tracer, stmt); break;
    case STMT_CALL: evaluate(tracer, stmt->value); break;
    case STMT_TILDE: execute_tilde(tracer, stmt); break;
    case STMT_TARGET: execute_increment(tracer, stmt, &tracer->effects.target); break;
    case STMT_JACOBIAN: execute_increment(tracer, stmt, &tracer->effects.jacobian); break;
    case STMT_IF: execute_if(tracer, stmt); break;
    case STMT_WHILE: execute_while(tracer, stmt); break;
    case STMT_FOR: execute_for(tracer, stmt); break;
    case STMT_FOREACH: execute_foreach(tracer, stmt); break;
    case STMT_BLOCK:
        for (int i = 0; i < stmt->count; i++)
            execute(tracer, stmt->statements[i]);
        break;
    case STMT_RETURN: execute_return(tracer, stmt); break;
    case STMT_BREAK: leave(tracer, &frame->broken); break;
    case STMT_CONTINUE: leave(tracer, &frame->continued); break;
    default: execute_message(tracer, stmt); break;
    }
    /* A returned value is freed with the caller's statement. */
    if (frame->returns == returns)
        arena_release(tracer->context.scratch, mark);
}

static __attribute__((noinline)) void execute_masked(Tracer *tracer, const Stmt *stmt) {
    Checkpoint checkpoint = {.place = tracer->place};
    tracer->place.masked = &checkpoint;
    if (!setjmp(checkpoint.jump))
        execute_live(tracer, stmt);
    else
        checkpoint.place.frame->live = ZERO;
    tracer->place = checkpoint.place;
}

void execute(Tracer *tracer, const Stmt *stmt) {
    Real live = tracer->place.frame->live;
    if (!real_is_number(live))
        execute_masked(tracer, stmt);
    else if (live.number != 0)
        execute_live(tracer, stmt);
}
