/* Checking a variable against its declared bounds or type. */
#include "trace/tracer.h"

bool find_violation(Tracer *tracer, Value ok, size_t *position) {
    Context *context = &tracer->context;
    *position = 0;
    if (ok.kind == VALUE_TENSOR && ok.tensor->has_column && !real_is_constant(ok.tensor->column) &&
        !tracer->setup.at_hand)
        return !context->holds(context, ok.tensor->column);
    for (; *position < value_size(ok); ++*position)
        if (!context->holds(context, value_at(context, ok, *position)))
            return true;
    return false;
}

Value evaluate_bound(Tracer *tracer, const Expr *bound, Value x) {
    Context *context = &tracer->context;
    Value limit = evaluate(tracer, bound);
    limit.integer = false;
    if (limit.kind == VALUE_SCALAR)
        return limit;
    tracer_point_at(tracer, bound->span);
    Shape whole = value_shape(x), given = value_shape(limit);
    int outer = shape_rank(&whole) - shape_rank(&given);
    if (outer < 0 || memcmp(whole.sizes + outer, given.sizes, (size_t)shape_rank(&given) * sizeof(int)) != 0)
        context_fail(context, "the sizes must match, but the variable is %s and this is %s",
                     shape_text(context, &whole), shape_text(context, &given));
    if (outer == 0)
        return limit;
    uint32_t *positions = ARENA_NEW(context->scratch, uint32_t, value_size(x));
    for (size_t i = 0; i < value_size(x); i++)
        positions[i] = (uint32_t)(i % value_size(limit));
    return value_take(context, limit, whole, positions);
}

static void check_bound(Tracer *tracer, const char *name, const Expr *bound, bool is_lower, Value x) {
    Context *context = &tracer->context;
    Value limit = evaluate_bound(tracer, bound, x);
    size_t at;
    tracer_point_at(tracer, bound->span);
    if (tracer->has_missing && value_is_plain(x) && value_is_plain(limit) && value_size(x)) {
        Real *cells = arena_copy(context->scratch, value_cells(context, x), value_size(x), sizeof(Real));
        for (size_t i = 0; i < value_size(x); i++)
            cells[i] = is_missing(cells[i].number) ? value_at(context, limit, i) : cells[i];
        x = value_from_cells(context, value_shape(x), x.integer, cells);
    }
    if (find_violation(tracer, value_binary(context, OP_LESS_EQUAL, is_lower ? limit : x, is_lower ? x : limit), &at))
        context_fail(context, "%s is %s%s, but must be at %s %s", element_name(tracer, name, x, at),
                     value_text(tracer, value_real(value_at(context, x, at))), cell_text(tracer, x, at),
                     is_lower ? "least" : "most", value_text(tracer, value_real(value_at(context, limit, at))));
}

static void check_type(Tracer *tracer, const char *name, const SizedType *sized, Value x) {
    Context *context = &tracer->context;
    Shape shape = value_shape(x);
    for (int i = 0; shape.array_rank && i < value_length(x); i++)
        check_type(tracer, arena_format(context->scratch, "%s[%d]", name, i + 1), sized, value_element(context, x, i));
    if (shape.array_rank)
        return;
    const char *subject = arena_format(context->scratch, "%s is not a valid %s", name, sized->constraint);
    tracer->place.site = (Site){.span = sized->span, .subject = subject};
    call_named(tracer, arena_format(context->scratch, "%s_check", sized->constraint), &x, 1);
    tracer_point_at(tracer, sized->span);
}

void check_constraint(Tracer *tracer, const char *name, const SizedType *sized, Value x) {
    Arena *scratch = tracer->context.scratch;
    ArenaMark mark = arena_mark(scratch);
    for (int i = 0; i < sized->type.field_count; i++)
        check_constraint(tracer, arena_format(scratch, "%s.%d", name, i + 1), &sized->fields[i], x.parts->items[i]);
    if (sized->lower)
        check_bound(tracer, name, sized->lower, true, x);
    if (sized->upper)
        check_bound(tracer, name, sized->upper, false, x);
    if (sized->constraint)
        check_type(tracer, name, sized, x);
    arena_release(scratch, mark);
}
