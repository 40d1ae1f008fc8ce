/* Statements, and whether each path through them returns. */
#include "lang/checker.h"

static Flow check_block(Checker *checker, const Stmt *block) {
    Flow flow = FLOW_GOES_ON;
    for (int i = 0; i < block->count; i++) {
        Flow next = check_statement(checker, block->statements[i]);
        if (flow == FLOW_GOES_ON)
            flow = next;
    }
    return flow;
}

static Flow check_if(Checker *checker, const Stmt *stmt) {
    check_int(checker, stmt->value, "a condition");
    Flow first = check_statement(checker, stmt->body);
    Flow second = stmt->otherwise ? check_statement(checker, stmt->otherwise) : FLOW_GOES_ON;
    if (first == FLOW_BREAKS || second == FLOW_BREAKS)
        return FLOW_BREAKS;
    return first == second ? first : FLOW_GOES_ON;
}

static Type element_type(Checker *checker, Expr *container) {
    check_expression(checker, container);
    Type type = container->type;
    if (type.array_rank) {
        type.array_rank--;
        return type;
    }
    if (type.kind == TYPE_INT)
        fail_at(checker->compiler, container->span, "a range is written with its start, as in for (n in 1:N)",
                "a loop cannot run over a single integer");
    if (type.kind < TYPE_VECTOR || type.kind > TYPE_MATRIX)
        refuse_type(checker, container, "what a loop runs over", "a range, an array, a vector or a matrix");
    return type_of_kind(TYPE_REAL);
}

/* As in Stan, a loop whose body always returns counts as returning, though it may run no pass. */
static Flow check_loop(Checker *checker, Stmt *stmt) {
    if (stmt->kind == STMT_FOREACH)
        stmt->variable->type = element_type(checker, stmt->value);
    else
        check_int(checker, stmt->value, stmt->kind == STMT_WHILE ? "a condition" : "the start of a range");
    check_int(checker, stmt->last, "the end of a range");
    checker->loop_depth++;
    size_t earlier = checker->assigned.count;
    Flow flow = check_statement(checker, stmt->body);
    checker->loop_depth--;
    stmt->changes_range = reads_assigned(checker, stmt->kind == STMT_FOREACH ? stmt->value : stmt->last, earlier);
    bool endless = stmt->kind == STMT_WHILE && stmt->value->kind == EXPR_INT && stmt->value->number != 0;
    return flow == FLOW_RETURNS || (flow == FLOW_GOES_ON && endless) ? FLOW_RETURNS : FLOW_GOES_ON;
}

static void check_return(Checker *checker, const Stmt *stmt) {
    const Function *function = checker->function;
    if (!function)
        fail_at(checker->compiler, stmt->span, NULL, "'return' is allowed only in a function");
    if ((function->result.kind == TYPE_VOID) == (stmt->value != NULL))
        fail_at(checker->compiler, stmt->span, NULL, "%s is declared to return %s", function->name,
                stmt->value ? "no value" : type_name(checker->arena, function->result));
    if (!stmt->value)
        return;
    check_expression(checker, stmt->value);
    if (promotion_cost(stmt->value->type, function->result) == NO_FIT)
        refuse_type(checker, stmt->value, "the returned value", type_name(checker->arena, function->result));
}

static void check_increment(Checker *checker, const Stmt *stmt) {
    if (stmt->kind == STMT_TARGET)
        require_target(checker, stmt->span, "'target +='");
    else
        require_jacobian(checker, stmt->span, "'jacobian +='");
    check_expression(checker, stmt->value);
    if (stmt->value->type.kind > TYPE_MATRIX)
        refuse_type(checker, stmt->value, "what is added to the log density", "a real or a container of reals");
}

static void check_call_statement(Checker *checker, const Stmt *stmt) {
    check_call(checker, stmt->value);
    if (stmt->value->type.kind != TYPE_VOID)
        fail_at(checker->compiler, stmt->value->span,
                name_takes_bar(stmt->value->name) ? "add it to the log density with target += ..."
                                                  : "assign it to a variable",
                "the value of %s is not used", stmt->value->name);
}

Flow check_statement(Checker *checker, Stmt *stmt) {
    switch (stmt->kind) {
    case STMT_DECLARE: check_declaration(checker, stmt); break;
    case STMT_ASSIGN: check_assignment(checker, stmt); break;
    case STMT_CALL: check_call_statement(checker, stmt); break;
    case STMT_TILDE: check_tilde(checker, stmt); break;
    case STMT_TARGET:
    case STMT_JACOBIAN: check_increment(checker, stmt); break;
    case STMT_IF: return check_if(checker, stmt);
    case STMT_WHILE:
    case STMT_FOR:
    case STMT_FOREACH: return check_loop(checker, stmt);
    case STMT_BLOCK: return check_block(checker, stmt);
    case STMT_RETURN: check_return(checker, stmt); return FLOW_RETURNS;
    case STMT_BREAK:
    case STMT_CONTINUE:
        if (!checker->loop_depth)
            fail_at(checker->compiler, stmt->span, NULL, "'break' and 'continue' are allowed only in a loop");
        return stmt->kind == STMT_BREAK ? FLOW_BREAKS : FLOW_GOES_ON;
    case STMT_PRINT:
    case STMT_REJECT:
    case STMT_FATAL_ERROR:
        for (int i = 0; i < stmt->count; i++)
            check_expression(checker, stmt->items[i]);
        return stmt->kind == STMT_PRINT ? FLOW_GOES_ON : FLOW_RETURNS;
    }
    return FLOW_GOES_ON;
}
