/* Assignments: what may be written, and with which values. */
#include "lang/checker.h"

enum { PLACES_MAX = 1000 };

typedef LIST(const Expr *) Places;

static const char *hint_conversion(Type from, Type to) {
    if (from.kind == TYPE_REAL && to.kind == TYPE_INT && from.array_rank == to.array_rank)
        return "declare it as real, or convert data with to_int()";
    if (type_is(from, TYPE_ROW_VECTOR) ? type_is(to, TYPE_VECTOR)
                                       : type_is(from, TYPE_VECTOR) && type_is(to, TYPE_ROW_VECTOR))
        return "a ' after the value turns a row into a column, and back";
    if (type_is(to, TYPE_VECTOR) && (from.kind == TYPE_INT || from.kind == TYPE_REAL))
        return from.array_rank ? "convert it with to_vector()" : "fill a vector with rep_vector(value, size)";
    if (to.kind == TYPE_REAL && to.array_rank == 1 && type_is(from, TYPE_VECTOR))
        return "convert it with to_array_1d()";
    return NULL;
}

void require_assignable(Checker *checker, const Expr *value, Type type, Span place) {
    if (promotion_cost(value->type, type) != NO_FIT)
        return;
    const char *hint = hint_conversion(value->type, type);
    fail_at(checker->compiler, value->span, hint ? hint : hint_declaration(checker->compiler, value),
            "%s is %s, but this value is %s", span_copy(checker->compiler, place), type_name(checker->arena, type),
            type_name(checker->arena, value->type));
}

static const Expr *root_of(const Expr *place) {
    while (place->kind != EXPR_VARIABLE)
        place = place->operands[0];
    return place;
}

static void require_writable(Checker *checker, const Expr *root) {
    const Variable *variable = root->variable;
    if (variable->read_only)
        fail_at(checker->compiler, root->span, "copy it into a new variable and change that",
                "%s is a function's argument or a loop's variable, and cannot be assigned to", root->name);
    if (variable->block == checker->block)
        return;
    fail_at(checker->compiler, root->span,
            variable->block == BLOCK_PARAMETERS
                ? "give a parameter a distribution with '~'; a computed quantity belongs in transformed parameters"
                : "copy it into a new variable and change that",
            "%s is declared in an earlier block, on %s, and cannot be assigned to here", root->name,
            span_place(checker->compiler, variable->span, root->span));
}

static void require_single_indices_inside(Checker *checker, const Expr *place) {
    for (; place->kind != EXPR_VARIABLE; place = place->operands[0]) {
        const Expr *inner = place->operands[0];
        for (int i = 0; place->kind == EXPR_INDEX && i < inner->index_count; i++)
            if (!inner->indices[i].at || inner->indices[i].at->type.array_rank)
                fail_at(checker->compiler, place->span, "put all indices in one pair of brackets",
                        "on the left of an assignment, a range or a multiple index cannot be indexed again");
    }
}

static void gather_places(Checker *checker, const Expr *target, Places *places) {
    if (target->kind == EXPR_TUPLE) {
        for (int i = 0; i < target->operand_count; i++)
            gather_places(checker, target->operands[i], places);
        return;
    }
    if (places->count == PLACES_MAX)
        fail_at(checker->compiler, target->span, NULL, "an assignment may unpack at most %d values", PLACES_MAX);
    require_writable(checker, root_of(target));
    require_single_indices_inside(checker, target);
    LIST_PUSH(checker->arena, *places, target);
    LIST_PUSH(checker->arena, checker->assigned, root_of(target)->variable);
}

static const Expr *skip_indexing(const Expr *place) {
    while (place->kind == EXPR_INDEX)
        place = place->operands[0];
    return place;
}

static int field_depth(const Expr *place) {
    int depth = 0;
    for (; place->kind != EXPR_VARIABLE; place = place->operands[0])
        depth += place->kind == EXPR_FIELD;
    return depth;
}

/* Indices are unknown until the program runs, so only different variables or fields are surely apart. */
static bool may_overlap(const Expr *a, const Expr *b) {
    int a_depth = field_depth(a), b_depth = field_depth(b);
    for (a = skip_indexing(a), b = skip_indexing(b); a_depth || b_depth;) {
        int depth = a_depth > b_depth ? a_depth : b_depth;
        if (a_depth == b_depth && a->field != b->field)
            return false;
        if (a_depth == depth) {
            a = skip_indexing(a->operands[0]);
            a_depth--;
        }
        if (b_depth == depth) {
            b = skip_indexing(b->operands[0]);
            b_depth--;
        }
    }
    return a->variable == b->variable;
}

/* `is_read` is false along the path to the variable that is written. */
static void refuse_reads(Checker *checker, const Expr *expr, const Places *places, bool is_read) {
    if (!expr)
        return;
    for (size_t i = 0; is_read && expr->kind == EXPR_VARIABLE && i < places->count; i++)
        if (root_of(places->items[i])->variable == expr->variable)
            fail_at(checker->compiler, expr->span, "compute the index in a statement of its own",
                    "%s is both assigned to and read on the left of this assignment", expr->name);
    for (int i = 0; i < expr->operand_count; i++)
        refuse_reads(checker, expr->operands[i], places, is_read);
    for (int i = 0; i < expr->index_count; i++) {
        refuse_reads(checker, expr->indices[i].at, places, true);
        refuse_reads(checker, expr->indices[i].from, places, true);
        refuse_reads(checker, expr->indices[i].to, places, true);
    }
}

bool reads_assigned(const Checker *checker, const Expr *expr, size_t first) {
    if (!expr)
        return false;
    bool reads = false;
    for (size_t i = first; expr->kind == EXPR_VARIABLE && !reads && i < checker->assigned.count; i++)
        reads = checker->assigned.items[i] == expr->variable;
    for (int i = 0; !reads && i < expr->operand_count; i++)
        reads = reads_assigned(checker, expr->operands[i], first);
    for (int i = 0; !reads && i < expr->index_count; i++)
        reads = reads_assigned(checker, expr->indices[i].at, first) ||
                reads_assigned(checker, expr->indices[i].from, first) ||
                reads_assigned(checker, expr->indices[i].to, first);
    return reads;
}

static void check_compound(Checker *checker, const Stmt *stmt) {
    Expr *operands[] = {stmt->target, stmt->value};
    Type result = operator_result(checker, stmt->op, operands, 2), type = stmt->target->type;
    if (result.kind == TYPE_UNKNOWN)
        refuse_operands(checker, stmt->span, stmt->op, operands, 2);
    bool elementwise = stmt->op == OPERATOR_ELEMENT_MULTIPLY || stmt->op == OPERATOR_ELEMENT_DIVIDE;
    bool scalar = type_is(type, TYPE_INT) || type_is(type, TYPE_REAL);
    bool by_matrix =
        stmt->op == OPERATOR_DIVIDE && promotion_cost(stmt->value->type, type_of_kind(TYPE_COMPLEX)) == NO_FIT;
    if (!type_equal(result, type) || (elementwise && scalar) || by_matrix)
        fail_at(checker->compiler, stmt->span, hint_declaration(checker->compiler, stmt->target),
                "'%s=' cannot update %s with %s", operator_text(stmt->op), type_name(checker->arena, type),
                type_name(checker->arena, stmt->value->type));
}

void check_assignment(Checker *checker, Stmt *stmt) {
    Places places = {0};
    check_expression(checker, stmt->target);
    gather_places(checker, stmt->target, &places);
    for (size_t i = 0; i < places.count; i++)
        for (size_t j = 0; j < i; j++)
            if (may_overlap(places.items[i], places.items[j]))
                fail_at(checker->compiler, places.items[i]->span, "unpack into separate variables",
                        "%s may be written twice by this assignment", root_of(places.items[i])->name);
    refuse_reads(checker, stmt->target, &places, false);
    check_expression(checker, stmt->value);
    if (stmt->op == OPERATOR_NONE)
        require_assignable(checker, stmt->value, stmt->target->type, stmt->target->span);
    else
        check_compound(checker, stmt);
}
