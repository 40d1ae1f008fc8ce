/* Declaring variables and assigning to them. A variable owns its cells, which are freed when its block ends. */
#include <math.h>

#include "trace/tracer.h"

static void add_size(Tracer *tracer, Shape *shape, int *rank, const Expr *size) {
    int n = evaluate_int(tracer, size);
    tracer_point_at(tracer, size->span);
    if (n < 0)
        context_fail(&tracer->context, "a size cannot be negative, but %s is %d", span_text(tracer, size->span), n);
    if (*rank == RANK_MAX)
        tracer_halt(tracer, STOP_ERROR, "a variable can have at most %d dimensions", RANK_MAX);
    shape->sizes[(*rank)++] = n;
}

Shape sized_shape(Tracer *tracer, const SizedType *sized, const Shape *enclosing) {
    Shape shape = enclosing ? *enclosing : (Shape){0};
    for (int i = 0; i < sized->type.array_rank; i++)
        add_size(tracer, &shape, &shape.array_rank, sized->array_sizes[i]);
    int rank = shape.array_rank;
    if (sized->rows)
        add_size(tracer, &shape, &rank, sized->rows);
    if (sized->columns)
        add_size(tracer, &shape, &rank, sized->columns);
    shape.form = type_form(&sized->type);
    tracer_point_at(tracer, sized->span);
    return shape;
}

static Value unset(Tracer *tracer, Shape shape, bool integer) {
    Value x = value_from_column(&tracer->context, shape, integer, real_number(integer ? (double)INT32_MIN : NAN));
    if (x.kind == VALUE_TENSOR)
        x.tensor->storage = x.tensor->cells;
    return x;
}

static Value blank_within(Tracer *tracer, const SizedType *sized, const Shape *enclosing) {
    Context *context = &tracer->context;
    Shape shape = sized_shape(tracer, sized, enclosing);
    if (type_is_complex(&sized->type))
        return value_complex(context, unset(tracer, shape, false), unset(tracer, shape, false));
    if (sized->type.kind != TYPE_TUPLE)
        return unset(tracer, shape, sized->type.kind == TYPE_INT);
    Value *fields = ARENA_NEW(context->scratch, Value, (size_t)sized->type.field_count);
    for (int i = 0; i < sized->type.field_count; i++)
        fields[i] = blank_within(tracer, &sized->fields[i], &shape);
    Value tuple = value_tuple(context, fields, sized->type.field_count);
    tuple.parts->array_rank = shape.array_rank;
    return tuple;
}

Value tracer_blank(Tracer *tracer, const SizedType *sized) {
    return blank_within(tracer, sized, NULL);
}

/* An assignment's left side. Tuples of arrays let the fields be taken first and all the indices last. */
typedef struct {
    Value *value;
    const char *name;
    Real condition;
    int count;
    Pick picks[RANK_MAX];
} Destination;

static void store(Tracer *tracer, const Destination *to, Value *variable, Value x) {
    Context *context = &tracer->context;
    if (variable->kind == VALUE_COMPLEX && x.kind != VALUE_COMPLEX)
        x = value_complex(context, x, value_from_column(context, value_shape(x), false, ZERO));
    if (value_has_parts(*variable) != value_has_parts(x) || (variable->kind == VALUE_SCALAR && x.kind != VALUE_SCALAR))
        tracer_halt(tracer, STOP_ERROR, "%s cannot hold this value", to->name);
    if (value_has_parts(x)) {
        for (int i = 0; i < x.parts->count; i++)
            store(tracer, to, &variable->parts->items[i], x.parts->items[i]);
    } else if (variable->kind == VALUE_TENSOR) {
        index_write(tracer, *variable, to->picks, to->count, x, to->condition, to->name);
    } else {
        variable->real =
            real_is(to->condition, 1) ? x.real : graph_select(context->graph, to->condition, x.real, variable->real);
    }
}

/* The parts of x may be parts of the variable, in another order. */
static void store_whole(Tracer *tracer, const Destination *to, Value x) {
    store(tracer, to, to->value, value_has_parts(x) ? value_detached(tracer, x) : x);
}

void declare(Tracer *tracer, const Stmt *declaration) {
    Frame *frame = tracer->place.frame;
    Slot *slot = &frame->slots[declaration->variable->slot];
    const Type *type = &declaration->sized->type;
    bool scalar = !type->array_rank && (type->kind == TYPE_REAL || type->kind == TYPE_INT);
    bool integer = type->kind == TYPE_INT;
    slot->value = !scalar   ? tracer_blank(tracer, declaration->sized)
                  : integer ? value_int(real_number(INT32_MIN))
                            : value_real(real_number(NAN));
    slot->declared_under = frame->live;
    if (!declaration->value)
        return;
    ArenaMark mark = arena_mark(tracer->context.scratch);
    Value x = evaluate(tracer, declaration->value);
    tracer_point_at(tracer, declaration->span);
    Destination to;
    to.value = &slot->value;
    to.name = declaration->variable->name;
    to.condition = ONE;
    to.count = 0;
    store_whole(tracer, &to, x);
    arena_release(tracer->context.scratch, mark);
}

static void locate(Tracer *tracer, const Expr *target, Destination *to) {
    if (target->kind == EXPR_VARIABLE) {
        const Frame *frame = tracer->place.frame;
        Slot *slot = &frame->slots[target->variable->slot];
        to->value = &slot->value;
        to->name = target->variable->name;
        to->condition = real_same(slot->declared_under, frame->live) ? ONE : frame->live;
        to->count = 0;
        return;
    }
    locate(tracer, target->operands[0], to);
    if (target->kind == EXPR_FIELD)
        to->value = &to->value->parts->items[target->field];
    for (int i = 0; target->kind == EXPR_INDEX && i < target->index_count; i++)
        to->picks[to->count++] = evaluate_pick(tracer, &target->indices[i]);
}

static void assign_to(Tracer *tracer, const Stmt *assignment, const Expr *target, Value x) {
    if (target->kind == EXPR_TUPLE) {
        x = value_detached(tracer, x);
        for (int i = 0; i < target->operand_count; i++)
            assign_to(tracer, assignment, target->operands[i], x.parts->items[i]);
        return;
    }
    Destination to;
    locate(tracer, target, &to);
    if (tracer->batch)
        batch_redirect(tracer, *to.value, to.picks);
    tracer_point_at(tracer, assignment->span);
    if (assignment->op != OPERATOR_NONE) {
        const Expr *named = target->kind == EXPR_INDEX ? target->operands[0] : target;
        Value old = to.count ? index_read(tracer, *to.value, to.picks, to.count, named) : *to.value;
        x = apply_operator(tracer, assignment->op, (Value[]){old, x}, 2);
    }
    store_whole(tracer, &to, x);
}

void assign(Tracer *tracer, const Stmt *assignment) {
    assign_to(tracer, assignment, assignment->target, evaluate(tracer, assignment->value));
}
