/* Calls of the user's functions and of the library's. */
#include "trace/tracer.h"

/* Half of a thread's usual stack, leaving room for the deepest expression that the parser accepts. */
enum { STACK_BYTES_MAX = 4 << 20 };
/* A recursion that only traced conditions can end never does while tracing. */
enum { MASKED_CALLS_MAX = 24 };

Value call_function(Tracer *tracer, const Function *function, const Value *arguments, bool in_library) {
    Arena *scratch = tracer->context.scratch;
    Place *place = &tracer->place;
    if (tracer->stack_base - (uintptr_t)__builtin_frame_address(0) + STACK_BYTES_MAX > 2 * (uintptr_t)STACK_BYTES_MAX)
        tracer_halt(tracer, STOP_ERROR, "the recursion of %s is too deep; the limit is a few thousand calls",
                    function->name);
    int masked_calls = place->masked_calls;
    if (!real_is_number(place->frame->live) && ++place->masked_calls > MASKED_CALLS_MAX)
        tracer_number(tracer, place->frame->live);

    ArenaMark mark = arena_mark(scratch);
    Frame frame = {.function = function, .in_library = in_library, .outer = tracer_condition(tracer), .live = ONE};
    frame.slots = arena_take(scratch, (size_t)function->slot_count, sizeof(Slot));
    for (int i = 0; i < function->argument_count; i++)
        frame.slots[i] = (Slot){promote(tracer, arguments[i], &function->arguments[i].type), ONE};

    Frame *caller = place->frame;
    place->frame = &frame;
    if (in_library) {
        execute(tracer, function->body);
    } else {
        Site site = place->site;
        Activity activity = {place->activity, NULL, function->name, site.span, 0};
        place->activity = &activity;
        work_count(tracer, function->body, 1);
        execute(tracer, function->body);
        place->activity = activity.enclosing;
        place->site = site;
    }
    place->frame = caller;
    place->masked_calls = masked_calls;
    if (frame.result.kind == VALUE_NONE && function->result.kind != TYPE_VOID)
        context_fail(&tracer->context, "%s ended without giving a value", function->name);
    if (frame.result.kind == VALUE_NONE || frame.result.kind == VALUE_SCALAR)
        arena_release(scratch, mark);
    return frame.result;
}

Value call_named(Tracer *tracer, const char *name, const Value *arguments, int count) {
    const Builtin *builtin = library_find(tracer->setup.library, name);
    if (builtin->role != ROLE_PLAIN)
        return call_distribution(tracer, builtin, arguments, count);
    return call_builtin(tracer, builtin, arguments, count);
}

Value call_builtin(Tracer *tracer, const Builtin *builtin, const Value *arguments, int count) {
    Value result;
    if (!builtin_apply(tracer, builtin, arguments, count, &result))
        tracer_halt(tracer, STOP_ERROR, "Posterity does not have the function %s%s yet", builtin->name,
                    builtin_exists(builtin) ? " for these arguments" : "");
    return result;
}

Value apply_call(Tracer *tracer, const Expr *call, const Value *arguments) {
    if (tracer->place.frame->in_library) {
        tracer->library_call = call;
        return call_named(tracer, call->name, arguments, call->operand_count);
    }
    tracer->place.site = (Site){call->span, call->name, call, arguments};
    Value result = call->function
                       ? call_function(tracer, call->function, arguments, false)
                       : promote(tracer, call_named(tracer, call->name, arguments, call->operand_count), &call->type);
    tracer_point_at(tracer, call->span);
    if (tracer->setup.after_call)
        result = tracer->setup.after_call(tracer->setup.call_context, call, result);
    return tracer->setup.records ? record_call(tracer, call, arguments, result) : result;
}

Value evaluate_call(Tracer *tracer, const Expr *call) {
    const Value *arguments = evaluate_all(tracer, call->operands, call->operand_count);
    if (tracer->has_missing && call->operand_count && !(arguments = drop_missing(tracer, call, arguments)))
        return value_real(ZERO);
    return apply_call(tracer, call, arguments);
}
