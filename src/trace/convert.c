/* Changing a value's type or form, and merging the values of two arms. */
#include "trace/tracer.h"

bool type_is_complex(const Type *type) {
    return type->kind >= TYPE_COMPLEX && type->kind <= TYPE_COMPLEX_MATRIX;
}

Form type_form(const Type *type) {
    switch (type->kind) {
    case TYPE_VECTOR:
    case TYPE_COMPLEX_VECTOR: return FORM_VECTOR;
    case TYPE_ROW_VECTOR:
    case TYPE_COMPLEX_ROW_VECTOR: return FORM_ROW_VECTOR;
    case TYPE_MATRIX:
    case TYPE_COMPLEX_MATRIX: return FORM_MATRIX;
    default: return FORM_SCALAR;
    }
}

static Value promote_numbers(Tracer *tracer, Value x, const Type *type, int enclosing_rank) {
    x.integer = type->kind == TYPE_INT;
    if (x.kind != VALUE_TENSOR)
        return x;
    const Shape *found = &x.tensor->shape;
    Shape wanted = *found;
    wanted.form = type_form(type);
    wanted.array_rank = enclosing_rank + type->array_rank;
    if (wanted.form == found->form && wanted.array_rank == found->array_rank)
        return x;
    /* A function mapped over an empty array cannot know its results' sizes. */
    bool fits =
        shape_rank(&wanted) == shape_rank(found) || (x.tensor->count == 0 && shape_rank(&wanted) > shape_rank(found));
    bool same_order = (wanted.form == FORM_MATRIX) == (found->form == FORM_MATRIX) || x.tensor->count == 0;
    return fits && same_order ? value_reshape(&tracer->context, x, wanted) : x;
}

static Value promote_within(Tracer *tracer, Value x, const Type *type, int enclosing_rank) {
    Context *context = &tracer->context;
    if (x.kind == VALUE_TUPLE && type->kind == TYPE_TUPLE) {
        x = parts_like(context, x, 0);
        for (int i = 0; i < x.parts->count; i++)
            x.parts->items[i] =
                promote_within(tracer, x.parts->items[i], &type->fields[i], enclosing_rank + type->array_rank);
        return x;
    }
    if (x.kind == VALUE_COMPLEX)
        return value_complex(context, promote_numbers(tracer, x.parts->items[0], type, enclosing_rank),
                             promote_numbers(tracer, x.parts->items[1], type, enclosing_rank));
    if (x.kind != VALUE_SCALAR && x.kind != VALUE_TENSOR)
        return x;
    x = promote_numbers(tracer, x, type, enclosing_rank);
    return type_is_complex(type) ? value_complex(context, x, value_from_column(context, value_shape(x), false, ZERO))
                                 : x;
}

Value promote(Tracer *tracer, Value x, const Type *type) {
    if (x.kind == VALUE_SCALAR && (type->kind == TYPE_REAL || type->kind == TYPE_INT)) {
        x.integer = type->kind == TYPE_INT;
        return x;
    }
    return type->kind == TYPE_UNKNOWN ? x : promote_within(tracer, x, type, 0);
}

Value reshape_parts(Tracer *tracer, Value x, Shape shape) {
    Context *context = &tracer->context;
    if (x.kind != VALUE_COMPLEX)
        return value_reshape(context, x, shape);
    return value_complex(context, value_reshape(context, x.parts->items[0], shape),
                         value_reshape(context, x.parts->items[1], shape));
}

static Real select_element(Context *context, const void *condition, const Real *x) {
    return graph_select(context->graph, *(const Real *)condition, x[0], x[1]);
}

Value value_select(Tracer *tracer, Real condition, Value then, Value otherwise) {
    Context *context = &tracer->context;
    if (then.kind == VALUE_COMPLEX || otherwise.kind == VALUE_COMPLEX) {
        Shape shape = value_shape(then);
        static const TypeKind kinds[] = {TYPE_COMPLEX, TYPE_COMPLEX_VECTOR, TYPE_COMPLEX_ROW_VECTOR,
                                         TYPE_COMPLEX_MATRIX};
        Type type = {.kind = kinds[shape.form], .array_rank = shape.array_rank};
        then = promote(tracer, then, &type);
        otherwise = promote(tracer, otherwise, &type);
    }
    if (value_has_parts(then)) {
        Value merged = parts_like(context, then, 0);
        for (int i = 0; i < merged.parts->count; i++)
            merged.parts->items[i] = value_select(tracer, condition, then.parts->items[i], otherwise.parts->items[i]);
        return merged;
    }
    Shape a = value_shape(then), b = value_shape(otherwise);
    if (!shape_same_sizes(&a, &b) || (then.kind == VALUE_TENSOR && real_rows(condition) > 1 && !tracer->batch))
        return tracer_number(tracer, condition) != 0 ? then : otherwise;
    Value merged = value_map(context, select_element, &condition, (Value[]){then, otherwise}, 2);
    merged.integer = then.integer && otherwise.integer;
    return merged;
}

Value value_detached(Tracer *tracer, Value x) {
    Context *context = &tracer->context;
    if (value_has_parts(x)) {
        x = parts_like(context, x, 0);
        for (int i = 0; i < x.parts->count; i++)
            x.parts->items[i] = value_detached(tracer, x.parts->items[i]);
    } else if (x.kind == VALUE_TENSOR) {
        x = value_reshape(context, x, x.tensor->shape);
        if (x.tensor->cells)
            x.tensor->cells = arena_copy(context->scratch, x.tensor->cells, x.tensor->count, sizeof(Real));
    }
    return x;
}
