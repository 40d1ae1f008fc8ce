#include "stdlib/arithmetic.h"
#include "trace/tracer.h"

int evaluate_int(Tracer *tracer, const Expr *expr) {
    double number = tracer_number(tracer, evaluate(tracer, expr).real);
    if (!(number >= INT32_MIN && number <= INT32_MAX))
        context_fail(&tracer->context, "%s is %s, which does not fit in an int", span_text(tracer, expr->span),
                     number_text(tracer, number));
    return (int)number;
}

Value *evaluate_all(Tracer *tracer, Expr *const *exprs, int count) {
    Value *values = arena_take(tracer->context.scratch, (size_t)count, sizeof *values);
    for (int i = 0; i < count; i++)
        values[i] = evaluate(tracer, exprs[i]);
    return values;
}

/* Evaluates an arm that runs only where `condition` holds. It gives no value if it fails wherever it runs. */
static Value evaluate_where(Tracer *tracer, Real condition, const Expr *expr) {
    Frame *frame = tracer->place.frame;
    const Real live = frame->live;
    Checkpoint checkpoint = {.place = tracer->place};
    Value *const result = ARENA_NEW(tracer->context.scratch, Value, 1);
    frame->live = graph_and(tracer->context.graph, live, condition);
    tracer->place.masked = &checkpoint;
    if (!setjmp(checkpoint.jump))
        *result = evaluate(tracer, expr);
    tracer->place = checkpoint.place;
    tracer->place.frame->live = live;
    return *result;
}

static Value evaluate_conditional(Tracer *tracer, const Expr *expr) {
    Real condition = tracer_branch(tracer, evaluate(tracer, expr->operands[0]).real);
    if (real_is_number(condition))
        return promote(tracer, evaluate(tracer, expr->operands[condition.number != 0 ? 1 : 2]), &expr->type);
    Value then = promote(tracer, evaluate_where(tracer, condition, expr->operands[1]), &expr->type);
    Value otherwise = evaluate_where(tracer, graph_not(tracer->context.graph, condition), expr->operands[2]);
    otherwise = promote(tracer, otherwise, &expr->type);
    if (then.kind == VALUE_NONE && otherwise.kind == VALUE_NONE)
        return evaluate(tracer, expr->operands[1]); /* fails again, this time unmasked */
    if (then.kind == VALUE_NONE || otherwise.kind == VALUE_NONE)
        return then.kind == VALUE_NONE ? otherwise : then;
    return value_select(tracer, condition, then, otherwise);
}

static Value evaluate_logical(Tracer *tracer, const Expr *expr) {
    Graph *graph = tracer->context.graph;
    bool both = expr->op == OPERATOR_AND;
    Real left = tracer_decide(tracer, evaluate(tracer, expr->operands[0]).real);
    if (real_is_number(left))
        return value_int((left.number != 0) == both ? graph_truth(graph, evaluate(tracer, expr->operands[1]).real)
                                                    : left);
    Value right = evaluate_where(tracer, both ? left : graph_not(graph, left), expr->operands[1]);
    if (right.kind == VALUE_NONE)
        return value_int(left);
    return value_int(both ? graph_and(graph, left, right.real) : graph_or(graph, left, right.real));
}

static const struct {
    const char *name;
    enum { BY_NAME, ARITHMETIC, REAL_VALUED, COMPARISON, SWAPPED_COMPARISON } kind;
    Op op;
} OPERATORS[] = {
    [OPERATOR_ADD] = {"add", ARITHMETIC, OP_ADD},
    [OPERATOR_SUBTRACT] = {"subtract", ARITHMETIC, OP_SUBTRACT},
    [OPERATOR_MULTIPLY] = {"multiply", ARITHMETIC, OP_MULTIPLY},
    [OPERATOR_DIVIDE] = {"divide", ARITHMETIC, OP_DIVIDE},
    [OPERATOR_INT_DIVIDE] = {"divide", ARITHMETIC, OP_DIVIDE},
    [OPERATOR_MODULUS] = {.name = "modulus"},
    [OPERATOR_LEFT_DIVIDE] = {.name = "mdivide_left"},
    [OPERATOR_ELEMENT_MULTIPLY] = {"elt_multiply", ARITHMETIC, OP_MULTIPLY},
    [OPERATOR_ELEMENT_DIVIDE] = {"elt_divide", ARITHMETIC, OP_DIVIDE},
    [OPERATOR_POWER] = {"pow", REAL_VALUED, OP_POWER},
    [OPERATOR_ELEMENT_POWER] = {"pow", REAL_VALUED, OP_POWER},
    [OPERATOR_EQUAL] = {"logical_eq", COMPARISON, OP_EQUAL},
    [OPERATOR_NOT_EQUAL] = {.name = "logical_neq"},
    [OPERATOR_LESS] = {"logical_lt", COMPARISON, OP_LESS},
    [OPERATOR_LESS_EQUAL] = {"logical_lte", COMPARISON, OP_LESS_EQUAL},
    [OPERATOR_GREATER] = {"logical_gt", SWAPPED_COMPARISON, OP_LESS},
    [OPERATOR_GREATER_EQUAL] = {"logical_gte", SWAPPED_COMPARISON, OP_LESS_EQUAL},
    [OPERATOR_NEGATE] = {.name = "minus"},
    [OPERATOR_PLUS] = {.name = "plus"},
    [OPERATOR_NOT] = {.name = "logical_negation"},
    [OPERATOR_TRANSPOSE] = {.name = "transpose"},
};

/* Scalars, which loops spend their time on, skip the search through the library. */
Value apply_operator(Tracer *tracer, Operator op, Value *operands, int count) {
    Graph *graph = tracer->context.graph;
    Value a = operands[0], b = operands[count - 1];
    if (a.kind == VALUE_SCALAR && b.kind == VALUE_SCALAR) {
        if (op == OPERATOR_NEGATE && !a.integer)
            return value_real(graph_unary(graph, OP_NEGATE, a.real));
        Op scalar = OPERATORS[op].op;
        switch (OPERATORS[op].kind) {
        case ARITHMETIC:
            if (a.integer && b.integer)
                return value_int(int_arithmetic(&tracer->context, scalar, a.real, b.real));
            return value_real(graph_binary(graph, scalar, a.real, b.real));
        case REAL_VALUED: return value_real(graph_binary(graph, scalar, a.real, b.real));
        case COMPARISON: return value_int(graph_binary(graph, scalar, a.real, b.real));
        case SWAPPED_COMPARISON: return value_int(graph_binary(graph, scalar, b.real, a.real));
        case BY_NAME: break;
        }
    }
    return call_named(tracer, OPERATORS[op].name, operands, count);
}

static Value evaluate_operator(Tracer *tracer, const Expr *expr) {
    if (expr->op == OPERATOR_AND || expr->op == OPERATOR_OR)
        return evaluate_logical(tracer, expr);
    Value operands[2];
    operands[0] = evaluate(tracer, expr->operands[0]);
    if (expr->operand_count > 1)
        operands[1] = evaluate(tracer, expr->operands[1]);
    if (expr->type.kind == TYPE_REAL && operands[0].kind == VALUE_SCALAR)
        operands[0].integer = false;
    tracer_point_at(tracer, expr->span);
    Value result = apply_operator(tracer, expr->op, operands, expr->operand_count);
    return expr->type.kind == TYPE_UNKNOWN ? result : promote(tracer, result, &expr->type);
}

static __attribute__((noinline)) Value evaluate_index(Tracer *tracer, const Expr *expr) {
    Value x = evaluate(tracer, expr->operands[0]);
    Pick picks[RANK_MAX];
    for (int i = 0; i < expr->index_count; i++)
        picks[i] = evaluate_pick(tracer, &expr->indices[i]);
    if (tracer->batch)
        batch_redirect(tracer, x, picks);
    tracer_point_at(tracer, expr->span);
    return index_read(tracer, x, picks, expr->index_count, expr->operands[0]);
}

/* Elements, or their real and imaginary parts, as one array of the literal's element type. */
static Value evaluate_array(Tracer *tracer, const Expr *expr, Type element) {
    Value *elements = evaluate_all(tracer, expr->operands, expr->operand_count);
    for (int i = 0; i < expr->operand_count; i++)
        elements[i] = promote(tracer, elements[i], &element);
    tracer_point_at(tracer, expr->span);
    return value_stack(&tracer->context, elements, expr->operand_count);
}

static __attribute__((noinline)) Value evaluate_row(Tracer *tracer, const Expr *expr) {
    if (expr->operand_count == 0)
        return value_from_column(&tracer->context, shape_row_vector(0), false, ZERO);
    Type element = {.kind = expr->type.kind == TYPE_COMPLEX_ROW_VECTOR ? TYPE_COMPLEX
                            : expr->type.kind == TYPE_COMPLEX_MATRIX   ? TYPE_COMPLEX_ROW_VECTOR
                                                                       : TYPE_UNKNOWN};
    Value stacked = evaluate_array(tracer, expr, element);
    stacked.integer = false;
    Shape shape = value_shape(stacked);
    if (shape.form == FORM_SCALAR)
        return reshape_parts(tracer, stacked, shape_row_vector(expr->operand_count));
    Value by_columns = reshape_parts(tracer, stacked, shape_matrix(shape.sizes[1], shape.sizes[0]));
    return call_named(tracer, "transpose", &by_columns, 1);
}

static __attribute__((noinline)) Value evaluate_rare(Tracer *tracer, const Expr *expr) {
    Context *context = &tracer->context;
    Type element = expr->type;
    element.array_rank--;
    switch (expr->kind) {
    case EXPR_IMAGINARY: return value_complex(context, value_real(ZERO), value_real(real_number(expr->number)));
    case EXPR_STRING: return (Value){.kind = VALUE_STRING, .string = expr->name};
    case EXPR_FUNCTION: return (Value){.kind = VALUE_FUNCTION, .function = expr->function};
    case EXPR_FIELD: return evaluate(tracer, expr->operands[0]).parts->items[expr->field];
    case EXPR_ARRAY: return evaluate_array(tracer, expr, element);
    case EXPR_ROW: return evaluate_row(tracer, expr);
    case EXPR_TUPLE:
        return value_tuple(context, evaluate_all(tracer, expr->operands, expr->operand_count), expr->operand_count);
    default:
        if (tracer->batch)
            batch_abandon(tracer, ZERO);
        return value_real(graph_add(context->graph, tracer->effects.target, tracer->effects.jacobian));
    }
}

Value evaluate(Tracer *tracer, const Expr *expr) {
    switch (expr->kind) {
    case EXPR_INT: return value_int(real_number(expr->number));
    case EXPR_REAL: return value_real(real_number(expr->number));
    case EXPR_VARIABLE: return tracer->place.frame->slots[expr->variable->slot].value;
    case EXPR_OPERATOR: return evaluate_operator(tracer, expr);
    case EXPR_INDEX: return evaluate_index(tracer, expr);
    case EXPR_CALL: return evaluate_call(tracer, expr);
    case EXPR_CONDITIONAL: return evaluate_conditional(tracer, expr);
    default: return evaluate_rare(tracer, expr);
    }
}
