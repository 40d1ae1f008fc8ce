/* The types of expressions other than calls. */
#include "lang/checker.h"

/* The built-in function whose signatures an operator has. */
static const char *const operator_functions[] = {
    [OPERATOR_ADD] = "add",
    [OPERATOR_SUBTRACT] = "subtract",
    [OPERATOR_MULTIPLY] = "multiply",
    [OPERATOR_DIVIDE] = "divide",
    [OPERATOR_INT_DIVIDE] = "modulus",
    [OPERATOR_MODULUS] = "modulus",
    [OPERATOR_LEFT_DIVIDE] = "mdivide_left",
    [OPERATOR_ELEMENT_MULTIPLY] = "elt_multiply",
    [OPERATOR_ELEMENT_DIVIDE] = "elt_divide",
    [OPERATOR_POWER] = "pow",
    [OPERATOR_ELEMENT_POWER] = "pow",
    [OPERATOR_OR] = "logical_or",
    [OPERATOR_AND] = "logical_and",
    [OPERATOR_EQUAL] = "logical_eq",
    [OPERATOR_NOT_EQUAL] = "logical_neq",
    [OPERATOR_LESS] = "logical_lt",
    [OPERATOR_LESS_EQUAL] = "logical_lte",
    [OPERATOR_GREATER] = "logical_gt",
    [OPERATOR_GREATER_EQUAL] = "logical_gte",
    [OPERATOR_NEGATE] = "minus",
    [OPERATOR_PLUS] = "plus",
    [OPERATOR_NOT] = "logical_negation",
    [OPERATOR_TRANSPOSE] = "transpose",
};

void refuse_type(Checker *checker, const Expr *expr, const char *role, const char *wanted) {
    fail_at(checker->compiler, expr->span, hint_declaration(checker->compiler, expr), "%s must be %s, but this is %s",
            role, wanted, type_name(checker->arena, expr->type));
}

void check_int(Checker *checker, Expr *expr, const char *role) {
    if (!expr)
        return;
    check_expression(checker, expr);
    if (!type_is(expr->type, TYPE_INT))
        refuse_type(checker, expr, role, "an integer");
}

Type operator_result(Checker *checker, Operator op, Expr **operands, int count) {
    Match match = match_builtins(checker, symbol_named(checker->compiler, operator_functions[op]), operands, count);
    if (match.cost == NO_FIT && op == OPERATOR_DIVIDE)
        match = match_builtins(checker, symbol_named(checker->compiler, "mdivide_right"), operands, count);
    return match.result;
}

static const char *hint_operands(Checker *checker, Operator op, Expr **operands, int count) {
    Type left = operands[0]->type, right = operands[count - 1]->type;
    if (op >= OPERATOR_EQUAL && op <= OPERATOR_GREATER_EQUAL)
        return "only single numbers can be compared; loop over the elements";
    if (left.array_rank || right.array_rank)
        return "arrays have no arithmetic; declare a vector instead, or convert with to_vector()";
    if (op == OPERATOR_AND || op == OPERATOR_OR || op == OPERATOR_NOT)
        return "logical operators take integers; compare a real first, as in x != 0";
    if (op == OPERATOR_MODULUS || op == OPERATOR_INT_DIVIDE)
        return "this operator takes integers; for reals there are fmod() and floor()";
    if (left.kind == right.kind && (op == OPERATOR_MULTIPLY || op == OPERATOR_DIVIDE))
        return "to work element by element write .* or ./; for an inner product, dot_product()";
    if (left.kind != right.kind && (left.kind == TYPE_ROW_VECTOR || right.kind == TYPE_ROW_VECTOR))
        return "a ' after a vector turns a column into a row, and back";
    return hint_declaration(checker->compiler, operands[0]);
}

void refuse_operands(Checker *checker, Span span, Operator op, Expr **operands, int count) {
    fail_at(checker->compiler, span, hint_operands(checker, op, operands, count), "'%s' cannot be applied to %s%s%s",
            operator_text(op), type_name(checker->arena, operands[0]->type), count > 1 ? " and " : "",
            count > 1 ? type_name(checker->arena, operands[1]->type) : "");
}

static bool is_comparison(const Expr *expr) {
    return expr->kind == EXPR_OPERATOR && expr->op >= OPERATOR_EQUAL && expr->op <= OPERATOR_GREATER_EQUAL;
}

static void check_operator(Checker *checker, Expr *expr) {
    const Expr *left = expr->operands[0];
    expr->type = operator_result(checker, expr->op, expr->operands, expr->operand_count);
    if (expr->type.kind == TYPE_UNKNOWN)
        refuse_operands(checker, expr->span, expr->op, expr->operands, expr->operand_count);
    if (expr->op == OPERATOR_DIVIDE && expr->type.kind == TYPE_INT)
        warn_at(checker->compiler, expr->span,
                "dividing integers drops the fraction; make one a real (2.0), or write %/% if that is meant");
    if (expr->op == OPERATOR_POWER && left->type.kind == TYPE_MATRIX)
        warn_at(checker->compiler, expr->span,
                "'^' raises each element of a matrix; write .^ if that is meant, or use matrix_power()");
    if (is_comparison(expr) && is_comparison(left) && !left->bracketed)
        warn_at(checker->compiler, expr->span, "a < b < c compares the 0 or 1 of a < b with c; write a < b && b < c");
}

/* As in Stan, what is computed from fixed draws in generated quantities counts as data, and so do local integers. */
static bool block_holds_data(const Checker *checker, BlockKind block) {
    return block == BLOCK_DATA || block == BLOCK_TRANSFORMED_DATA || checker->block == BLOCK_GENERATED_QUANTITIES;
}

static void check_variable(Checker *checker, Expr *expr) {
    const Variable *variable = expr->variable;
    if (checker->in_top_level_size && variable->block > BLOCK_TRANSFORMED_DATA)
        fail_at(checker->compiler, expr->span, "compute the size in transformed data",
                "the size of a block's variable must come from data, and %s does not", expr->name);
    expr->type = variable->type;
    expr->data_only = variable->data_only || block_holds_data(checker, variable->block) ||
                      (type_is_discrete(variable->type) && variable->block != BLOCK_PARAMETERS);
}

/* Whether the index picks one element, and so drops a dimension. */
static bool check_index(Checker *checker, Expr *expr, const Index *index) {
    check_int(checker, index->from, "the start of a range");
    check_int(checker, index->to, "the end of a range");
    if (index->at) {
        check_expression(checker, index->at);
        if (index->at->type.kind != TYPE_INT || index->at->type.array_rank > 1)
            refuse_type(checker, index->at, "an index", "an integer or an array of integers");
    }
    const Expr *parts[] = {index->at, index->from, index->to};
    for (int i = 0; i < 3; i++)
        expr->data_only &= !parts[i] || parts[i]->data_only;
    return index->at && index->at->type.array_rank == 0;
}

static void check_indexing(Checker *checker, Expr *expr) {
    Type base = expr->operands[0]->type;
    bool complex = kind_is_complex(base.kind);
    bool rows = base.kind == TYPE_VECTOR || base.kind == TYPE_COMPLEX_VECTOR;
    bool columns = base.kind == TYPE_ROW_VECTOR || base.kind == TYPE_COMPLEX_ROW_VECTOR;
    if (base.kind == TYPE_MATRIX || base.kind == TYPE_COMPLEX_MATRIX)
        rows = columns = true;
    int dimensions = base.array_rank + rows + columns, row_index = rows ? base.array_rank : -1;
    if (expr->index_count > dimensions)
        fail_at(checker->compiler, expr->span, hint_declaration(checker->compiler, expr),
                "too many indices: %s takes %s%d, but has %d", type_name(checker->arena, base),
                dimensions > 1 ? "at most " : "", dimensions, expr->index_count);
    expr->type = base;
    for (int i = 0; i < expr->index_count; i++) {
        if (!check_index(checker, expr, &expr->indices[i]))
            continue;
        if (i < base.array_rank)
            expr->type.array_rank--;
        else
            *(i == row_index ? &rows : &columns) = false;
    }
    if (expr->index_count > base.array_rank) {
        TypeKind kind = rows ? (columns ? TYPE_MATRIX : TYPE_VECTOR) : (columns ? TYPE_ROW_VECTOR : TYPE_REAL);
        expr->type.kind = complex ? kind_complex(kind) : kind;
    }
}

static void check_field(Checker *checker, Expr *expr) {
    const Expr *tuple = expr->operands[0];
    if (!type_is(tuple->type, TYPE_TUPLE))
        refuse_type(checker, tuple, "what comes before a field's number", "a tuple");
    if (expr->field < 0 || expr->field >= tuple->type.field_count)
        fail_at(checker->compiler, expr->span, hint_declaration(checker->compiler, tuple),
                "this tuple has only the fields 1 to %d", tuple->type.field_count);
    expr->type = tuple->type.fields[expr->field];
    expr->data_only |= type_is_discrete(expr->type);
}

/* The type to which `type` and all the operands from `first` on promote. */
static Type unify(Checker *checker, const Expr *expr, int first, Type type, const char *role) {
    for (int i = first; i < expr->operand_count; i++) {
        Type common = type_common(checker->arena, type, expr->operands[i]->type);
        if (common.kind == TYPE_UNKNOWN)
            refuse_type(checker, expr->operands[i], role, type_name(checker->arena, type));
        type = common;
    }
    return type;
}

static void check_row(Checker *checker, Expr *expr) {
    bool stacks_rows =
        expr->operand_count && promotion_cost(expr->operands[0]->type, type_of_kind(TYPE_COMPLEX_ROW_VECTOR)) != NO_FIT;
    Type element = stacks_rows ? unify(checker, expr, 0, type_of_kind(TYPE_ROW_VECTOR), "each row of a matrix")
                               : unify(checker, expr, 0, type_of_kind(TYPE_REAL), "each element of a row vector");
    TypeKind kind = stacks_rows ? TYPE_MATRIX : TYPE_ROW_VECTOR;
    expr->type = type_of_kind(kind_is_complex(element.kind) ? kind_complex(kind) : kind);
}

static void check_tuple(Checker *checker, Expr *expr) {
    Type *fields = ARENA_NEW(checker->arena, Type, (size_t)expr->operand_count);
    for (int i = 0; i < expr->operand_count; i++)
        fields[i] = expr->operands[i]->type;
    expr->type = (Type){.kind = TYPE_TUPLE, .field_count = expr->operand_count, .fields = fields};
}

/* The operands are already checked. */
static void check_node(Checker *checker, Expr *expr) {
    switch (expr->kind) {
    case EXPR_INT: expr->type = type_of_kind(TYPE_INT); break;
    case EXPR_REAL: expr->type = type_of_kind(TYPE_REAL); break;
    case EXPR_IMAGINARY: expr->type = type_of_kind(TYPE_COMPLEX); break;
    case EXPR_STRING:
    case EXPR_CALL: break;
    case EXPR_VARIABLE: check_variable(checker, expr); break;
    case EXPR_FUNCTION:
        fail_at(checker->compiler, expr->span, "call it, with its arguments in parentheses",
                "%s is a function, not a value", expr->name);
    case EXPR_OPERATOR: check_operator(checker, expr); break;
    case EXPR_CONDITIONAL:
        if (!type_is(expr->operands[0]->type, TYPE_INT))
            refuse_type(checker, expr->operands[0], "a condition", "an integer");
        expr->type = unify(checker, expr, 2, expr->operands[1]->type, "like the other branch, the value");
        break;
    case EXPR_INDEX: check_indexing(checker, expr); break;
    case EXPR_FIELD: check_field(checker, expr); break;
    case EXPR_ARRAY:
        expr->type = unify(checker, expr, 1, expr->operands[0]->type, "like those before it, an array's element");
        expr->type.array_rank++;
        break;
    case EXPR_ROW: check_row(checker, expr); break;
    case EXPR_TUPLE: check_tuple(checker, expr); break;
    case EXPR_TARGET:
        if (checker->block != BLOCK_TRANSFORMED_PARAMETERS)
            require_target(checker, expr->span, "target()");
        expr->type = type_of_kind(TYPE_REAL);
        expr->data_only = false;
        break;
    }
}

void check_expression(Checker *checker, Expr *expr) {
    if (expr->kind == EXPR_CALL) {
        check_call(checker, expr);
    } else {
        expr->data_only = true;
        for (int i = 0; i < expr->operand_count; i++) {
            check_expression(checker, expr->operands[i]);
            expr->data_only &= expr->operands[i]->data_only;
        }
        check_node(checker, expr);
    }
    if (expr->type.kind == TYPE_VOID)
        fail_at(checker->compiler, expr->span, "call it as a statement of its own", "%s returns no value", expr->name);
    if (expr->type.array_rank > ARRAY_RANK_MAX)
        fail_at(checker->compiler, expr->span, NULL, "an array may have at most %d dimensions", ARRAY_RANK_MAX);
}
