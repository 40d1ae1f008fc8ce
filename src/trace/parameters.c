/* Between the unconstrained point and the declared parameters, in Stan's order. The transforms are in the library. */
#include <math.h>

#include "graph/optimise.h"
#include "trace/tracer.h"

/* Bounds and scales apply to a whole container at once; tuples and constrained types go one array element at a time. */
static bool goes_by_element(const SizedType *sized) {
    return sized->constraint || sized->type.kind == TYPE_TUPLE;
}

static Value call_for_type(Tracer *tracer, const SizedType *sized, const char *suffix, const Value *first,
                           const Shape *shape) {
    Value arguments[3];
    int count = 0;
    if (first)
        arguments[count++] = *first;
    for (int d = shape ? shape->array_rank : 0; shape && d < shape_rank(shape); d++)
        arguments[count++] = value_count((size_t)shape->sizes[d]);
    const char *name = arena_format(tracer->context.scratch, "%s_%s", sized->constraint, suffix);
    tracer->place.site = (Site){.span = sized->span, .subject = sized->constraint};
    return call_named(tracer, name, arguments, count);
}

static size_t array_count(Tracer *tracer, Shape shape) {
    shape.form = FORM_SCALAR;
    return shape_count(&tracer->context, &shape);
}

static size_t element_free_size(Tracer *tracer, const SizedType *sized, const Shape *shape) {
    return (size_t)call_for_type(tracer, sized, "free_size", NULL, shape).real.number;
}

static size_t free_size(Tracer *tracer, const SizedType *sized) {
    Shape shape = sized_shape(tracer, sized, NULL);
    size_t count = shape_count(&tracer->context, &shape), each = 0;
    if (sized->type.kind == TYPE_INT)
        return 0;
    if (!goes_by_element(sized))
        return type_is_complex(&sized->type) ? 2 * count : count;
    for (int i = 0; i < sized->type.field_count; i++)
        each += free_size(tracer, &sized->fields[i]);
    return array_count(tracer, shape) * (sized->constraint ? element_free_size(tracer, sized, &shape) : each);
}

size_t *trace_parameter_starts(Tracer *tracer) {
    tracer_enter(tracer);
    const Stmt *block = tracer->setup.program->blocks[BLOCK_PARAMETERS];
    size_t *starts = ARENA_NEW(tracer->context.scratch, size_t, (size_t)block->count + 1);
    for (int i = 0; i < block->count; i++) {
        const Stmt *stmt = block->statements[i];
        starts[i + 1] = starts[i] + (stmt->kind == STMT_DECLARE ? free_size(tracer, stmt->sized) : 0);
    }
    return starts;
}

/* Applies the declared bounds or scale, in the direction that `suffix` names. */
static Value apply_bounds(Tracer *tracer, const SizedType *sized, Value x, const char *suffix) {
    Value arguments[3] = {x, value_real(ZERO), value_real(ONE)};
    int count = 3;
    const char *kind = "offset_multiplier";
    if (sized->lower || sized->upper) {
        kind = !sized->upper ? "lower_bound" : !sized->lower ? "upper_bound" : "lower_upper_bound";
        count = 1;
        if (sized->lower)
            arguments[count++] = evaluate_bound(tracer, sized->lower, x);
        if (sized->upper)
            arguments[count++] = evaluate_bound(tracer, sized->upper, x);
    } else if (sized->offset || sized->multiplier) {
        if (sized->offset)
            arguments[1] = evaluate_bound(tracer, sized->offset, x);
        if (sized->multiplier)
            arguments[2] = evaluate_bound(tracer, sized->multiplier, x);
    } else {
        return x;
    }
    tracer_point_at(tracer, sized->span);
    Value result = call_named(tracer, arena_format(tracer->context.scratch, "%s_%s", kind, suffix), arguments, count);
    return value_reshape(&tracer->context, result, value_shape(x));
}

static Value take_free(Tracer *tracer, Value point, size_t *next, Shape shape) {
    size_t first = *next;
    *next += shape_count(&tracer->context, &shape);
    return value_slice(&tracer->context, point, shape, first);
}

static Value constrain(Tracer *tracer, const SizedType *sized, Value point, size_t *next);

static Value constrain_elements(Tracer *tracer, const SizedType *sized, const Shape *shape, int depth, Value point,
                                size_t *next) {
    Context *context = &tracer->context;
    if (depth + 1 >= shape->array_rank && sized->constraint) {
        /* The innermost array goes whole, so that a transform may work on all its elements at once. */
        int each = (int)element_free_size(tracer, sized, shape);
        Shape taken = shape->array_rank ? (Shape){FORM_VECTOR, 1, {shape->sizes[depth], each}} : shape_vector(each);
        Value free = take_free(tracer, point, next, taken);
        return call_for_type(tracer, sized, "transform", &free, shape);
    }
    bool is_array = depth < shape->array_rank;
    int count = is_array ? shape->sizes[depth] : sized->type.field_count;
    Value *items = ARENA_NEW(context->scratch, Value, (size_t)count);
    for (int i = 0; i < count; i++)
        items[i] = is_array ? constrain_elements(tracer, sized, shape, depth + 1, point, next)
                            : constrain(tracer, &sized->fields[i], point, next);
    return is_array ? value_stack(context, items, count) : value_tuple(context, items, count);
}

static Value constrain_complex(Tracer *tracer, Shape shape, Value point, size_t *next) {
    Context *context = &tracer->context;
    size_t count = shape_count(context, &shape);
    uint32_t *positions = ARENA_NEW(context->scratch, uint32_t, count);
    Value parts[2];
    for (size_t part = 0; part < 2; part++) {
        for (size_t i = 0; i < count; i++)
            positions[i] = (uint32_t)(*next + 2 * i + part);
        parts[part] = value_take(context, point, shape, positions);
    }
    *next += 2 * count;
    return value_complex(context, parts[0], parts[1]);
}

static Value constrain(Tracer *tracer, const SizedType *sized, Value point, size_t *next) {
    Shape shape = sized_shape(tracer, sized, NULL);
    if (array_count(tracer, shape) == 0)
        return tracer_blank(tracer, sized);
    if (goes_by_element(sized))
        return constrain_elements(tracer, sized, &shape, 0, point, next);
    if (type_is_complex(&sized->type))
        return constrain_complex(tracer, shape, point, next);
    return apply_bounds(tracer, sized, take_free(tracer, point, next, shape), "jacobian");
}

static void set_parameter(Tracer *tracer, const Stmt *declaration, Value x) {
    tracer->program_frame.slots[declaration->variable->slot] = (Slot){x, ONE};
}

static bool is_discrete(const Stmt *stmt) {
    return stmt->kind == STMT_DECLARE && stmt->sized->type.kind == TYPE_INT;
}

static Value take_discrete(Tracer *tracer, const SizedType *sized, size_t *next) {
    Shape shape = sized_shape(tracer, sized, NULL);
    size_t first = *next, count = shape_count(&tracer->context, &shape);
    if (count == 0)
        return tracer_blank(tracer, sized);
    *next += count;
    Real *cells = arena_copy(tracer->context.scratch, tracer->setup.discrete + first, count, sizeof(Real));
    return value_from_cells(&tracer->context, shape, true, cells);
}

void trace_parameters(Tracer *tracer, Value point) {
    tracer_enter(tracer);
    const Stmt *block = tracer->setup.program->blocks[BLOCK_PARAMETERS];
    size_t next = 0, next_discrete = 0;
    for (int i = 0; i < block->count; i++) {
        const Stmt *stmt = block->statements[i];
        if (is_discrete(stmt)) {
            Value x = take_discrete(tracer, stmt->sized, &next_discrete);
            check_constraint(tracer, stmt->variable->name, stmt->sized, x);
            set_parameter(tracer, stmt, x);
        } else if (stmt->kind == STMT_DECLARE) {
            Real jacobian = tracer_effects(tracer)->jacobian;
            set_parameter(tracer, stmt, constrain(tracer, stmt->sized, point, &next));
            if (tracer->setup.without_jacobian && tracer->setup.without_jacobian[i])
                tracer_effects(tracer)->jacobian = jacobian;
        }
    }
}

/* Sets the ranges of x's elements, and clamps the elements to them, for the sake of later bounds. */
static void find_ranges(Tracer *tracer, const Stmt *stmt, Value *x, DiscreteRange *ranges) {
    Context *context = &tracer->context;
    Graph *graph = context->graph;
    Value lower = evaluate_bound(tracer, stmt->sized->lower, *x),
          upper = evaluate_bound(tracer, stmt->sized->upper, *x);
    ArenaMark mark = arena_mark(graph->work);
    const Range *lows = graph_ranges(graph, value_cells(context, lower), value_size(lower));
    const Range *highs = graph_ranges(graph, value_cells(context, upper), value_size(upper));
    Real *cells = x->kind == VALUE_SCALAR ? &x->real : x->tensor->cells;
    tracer_point_at(tracer, stmt->sized->span);
    for (size_t i = 0; i < value_size(*x); i++) {
        double low = ceil(lows[lower.kind == VALUE_SCALAR ? 0 : i].low);
        double high = floor(highs[upper.kind == VALUE_SCALAR ? 0 : i].high);
        if (!(low >= INT32_MIN && high <= INT32_MAX))
            tracer_halt(tracer, STOP_ERROR,
                        "cannot tell how far the bounds of %s reach; take them from data, and reject the values that "
                        "are not allowed in the model block",
                        stmt->variable->name);
        if (low > high)
            tracer_halt(tracer, STOP_ERROR, "%s has no possible value: it must be at least %.0f and at most %.0f",
                        element_name(tracer, stmt->variable->name, *x, i), low, high);
        ranges[i] = (DiscreteRange){low, (size_t)(high - low) + 1};
        cells[i] =
            graph_binary(graph, OP_MIN, real_number(high), graph_binary(graph, OP_MAX, real_number(low), cells[i]));
    }
    arena_release(graph->work, mark);
}

void trace_discrete_ranges(Tracer *tracer, Value point, DiscreteRange *ranges) {
    tracer_enter(tracer);
    const Stmt *block = tracer->setup.program->blocks[BLOCK_PARAMETERS];
    int end = block->count;
    while (end > 0 && !is_discrete(block->statements[end - 1]))
        end--;
    size_t next = 0, next_discrete = 0;
    for (int i = 0; i < end; i++) {
        const Stmt *stmt = block->statements[i];
        if (is_discrete(stmt)) {
            DiscreteRange *own = ranges + next_discrete;
            Value x = take_discrete(tracer, stmt->sized, &next_discrete);
            find_ranges(tracer, stmt, &x, own);
            set_parameter(tracer, stmt, x);
        } else if (stmt->kind == STMT_DECLARE) {
            set_parameter(tracer, stmt, constrain(tracer, stmt->sized, point, &next));
        }
    }
}

static void unconstrain(Tracer *tracer, const SizedType *sized, Value x, int array_rank, Real **next) {
    Context *context = &tracer->context;
    if (goes_by_element(sized) && array_rank > 0) {
        for (int i = 0; i < value_length(x); i++)
            unconstrain(tracer, sized, value_element(context, x, i), array_rank - 1, next);
    } else if (x.kind == VALUE_TUPLE) {
        for (int i = 0; i < x.parts->count; i++)
            unconstrain(tracer, &sized->fields[i], x.parts->items[i], sized->fields[i].type.array_rank, next);
    } else if (x.kind == VALUE_COMPLEX) {
        for (size_t i = 0; i < 2 * value_size(x); i++)
            *(*next)++ = value_at(context, x.parts->items[i % 2], i / 2);
    } else {
        Value free = sized->constraint ? call_for_type(tracer, sized, "unconstrain", &x, NULL)
                                       : apply_bounds(tracer, sized, x, "unconstrain");
        for (size_t i = 0; i < value_size(free); i++)
            *(*next)++ = value_at(context, free, i);
    }
}

Value trace_free_values(Tracer *tracer, size_t dimension) {
    tracer_enter(tracer);
    const Stmt *block = tracer->setup.program->blocks[BLOCK_PARAMETERS];
    Real *cells = cells_new(&tracer->context, dimension), *next = cells;
    for (int i = 0; i < block->count; i++) {
        const Stmt *stmt = block->statements[i];
        if (stmt->kind == STMT_DECLARE && stmt->sized->type.kind != TYPE_INT)
            unconstrain(tracer, stmt->sized, tracer_variable(tracer, stmt->variable), stmt->sized->type.array_rank,
                        &next);
    }
    return value_from_cells(&tracer->context, shape_vector((int)(next - cells)), false, cells);
}

static void read_discrete(Tracer *tracer, const Stmt *stmt, const Dataset *values, size_t *next) {
    if (dataset_has(tracer, values, stmt->variable->name, stmt->sized)) {
        Value x = read_variable(tracer, values, stmt->variable->name, stmt->sized);
        for (size_t i = 0; i < value_size(x); i++)
            tracer->setup.discrete[*next + i] = value_at(&tracer->context, x, i);
    }
    set_parameter(tracer, stmt, take_discrete(tracer, stmt->sized, next));
}

void trace_unconstrain(Tracer *tracer, const Dataset *values, double *point) {
    const Stmt *block = tracer->setup.program->blocks[BLOCK_PARAMETERS];
    const size_t *starts = trace_parameter_starts(tracer);
    Value all = value_from_cells(&tracer->context, shape_vector((int)starts[block->count]), false, (Real *)point);
    size_t next_discrete = 0;
    for (int i = 0; i < block->count; i++) {
        const Stmt *stmt = block->statements[i];
        if (is_discrete(stmt))
            read_discrete(tracer, stmt, values, &next_discrete);
        if (stmt->kind != STMT_DECLARE || is_discrete(stmt))
            continue;
        if (dataset_has(tracer, values, stmt->variable->name, stmt->sized)) {
            Real *next = (Real *)point + starts[i];
            Value x = read_variable(tracer, values, stmt->variable->name, stmt->sized);
            unconstrain(tracer, stmt->sized, x, stmt->sized->type.array_rank, &next);
            tracer_point_at(tracer, stmt->span);
            for (size_t k = starts[i]; k < starts[i + 1]; k++)
                if (!isfinite(point[k]))
                    context_fail(&tracer->context,
                                 "the value given for %s must be finite and strictly inside its bounds",
                                 stmt->variable->name);
        }
        /* Later parameters' bounds may depend on this one. */
        size_t next = starts[i];
        set_parameter(tracer, stmt, constrain(tracer, stmt->sized, all, &next));
    }
}
