#include "trace/independence.h"

typedef struct {
    Arena *arena;
    const Stmt *loop;
    LoopOutputs *outputs;
    LIST(const Variable *) locals;
} Scan;

static bool is_local(const Scan *scan, const Variable *variable) {
    for (size_t i = 0; i < scan->locals.count; i++)
        if (scan->locals.items[i] == variable)
            return true;
    return false;
}

static const LoopOutput *output_of(const Scan *scan, const Expr *expr) {
    for (size_t i = 0; expr->kind == EXPR_VARIABLE && i < scan->outputs->count; i++)
        if (scan->outputs->items[i].variable == expr->variable)
            return &scan->outputs->items[i];
    return NULL;
}

static bool indexed_by_counter(const Scan *scan, const Expr *expr, int axis) {
    const Expr *at = expr->kind == EXPR_INDEX && axis >= 0 && axis < expr->index_count ? expr->indices[axis].at : NULL;
    return at && at->kind == EXPR_VARIABLE && at->variable == scan->loop->variable;
}

static bool note_assignment(Scan *scan, const Stmt *stmt) {
    const Expr *base = stmt->target, *user = NULL;
    for (; base->kind == EXPR_INDEX || base->kind == EXPR_FIELD; base = base->operands[0])
        user = base;
    if (base->kind != EXPR_VARIABLE)
        return false;
    if (is_local(scan, base->variable) || output_of(scan, base))
        return true;
    LoopOutput output = {base->variable, ACCUMULATED};
    for (int axis = 0; user && axis < user->index_count; axis++)
        output.axis = indexed_by_counter(scan, user, axis) ? axis : output.axis;
    LIST_PUSH(scan->arena, *scan->outputs, output);
    return base->type.kind >= TYPE_INT && base->type.kind <= TYPE_MATRIX;
}

static bool find_outputs(Scan *scan, const Stmt *stmt, bool in_inner_loop) {
    if (!stmt)
        return true;
    if (stmt->variable)
        LIST_PUSH(scan->arena, scan->locals, stmt->variable);
    switch (stmt->kind) {
    case STMT_ASSIGN: return note_assignment(scan, stmt);
    case STMT_RETURN:
    case STMT_PRINT: return false;
    case STMT_BREAK: return in_inner_loop;
    case STMT_IF:
        return find_outputs(scan, stmt->body, in_inner_loop) && find_outputs(scan, stmt->otherwise, in_inner_loop);
    case STMT_BLOCK:
        for (int i = 0; i < stmt->count; i++)
            if (!find_outputs(scan, stmt->statements[i], in_inner_loop))
                return false;
        return true;
    default: return find_outputs(scan, stmt->body, true);
    }
}

static bool keeps_to_own_part(const Scan *scan, const Expr *expr) {
    if (!expr)
        return true;
    if (output_of(scan, expr))
        return false;
    const LoopOutput *indexed = expr->kind == EXPR_INDEX ? output_of(scan, expr->operands[0]) : NULL;
    if (indexed && !indexed_by_counter(scan, expr, indexed->axis))
        return false;
    for (int i = indexed != NULL; i < expr->operand_count; i++)
        if (!keeps_to_own_part(scan, expr->operands[i]))
            return false;
    for (int i = 0; i < expr->index_count; i++)
        if (!keeps_to_own_part(scan, expr->indices[i].at) || !keeps_to_own_part(scan, expr->indices[i].from) ||
            !keeps_to_own_part(scan, expr->indices[i].to))
            return false;
    return true;
}

static bool sizes_keep_to_own_part(const Scan *scan, const SizedType *sized) {
    bool ok = keeps_to_own_part(scan, sized->rows) && keeps_to_own_part(scan, sized->columns);
    for (int i = 0; i < sized->type.array_rank; i++)
        ok = ok && keeps_to_own_part(scan, sized->array_sizes[i]);
    for (int i = 0; i < sized->type.field_count; i++)
        ok = ok && sizes_keep_to_own_part(scan, &sized->fields[i]);
    return ok;
}

static bool check_uses(const Scan *scan, const Stmt *stmt) {
    if (!stmt)
        return true;
    const LoopOutput *total = stmt->kind == STMT_ASSIGN ? output_of(scan, stmt->target) : NULL;
    const Type *type = total ? &total->variable->type : NULL;
    bool accumulates = total && total->axis == ACCUMULATED && !type->array_rank && type->kind <= TYPE_REAL &&
                       (stmt->op == OPERATOR_ADD || stmt->op == OPERATOR_SUBTRACT);
    bool ok = (accumulates || keeps_to_own_part(scan, stmt->target)) && keeps_to_own_part(scan, stmt->value) &&
              keeps_to_own_part(scan, stmt->last) && check_uses(scan, stmt->body) &&
              check_uses(scan, stmt->otherwise) && (!stmt->sized || sizes_keep_to_own_part(scan, stmt->sized));
    if (stmt->truncation)
        ok = ok && keeps_to_own_part(scan, stmt->truncation->lower) && keeps_to_own_part(scan, stmt->truncation->upper);
    for (int i = 0; ok && i < stmt->count; i++)
        ok = stmt->kind == STMT_BLOCK ? check_uses(scan, stmt->statements[i]) : keeps_to_own_part(scan, stmt->items[i]);
    return ok;
}

bool passes_are_independent(Arena *arena, const Stmt *loop, LoopOutputs *outputs) {
    Scan scan = {.arena = arena, .loop = loop, .outputs = outputs};
    return !loop->changes_range && find_outputs(&scan, loop->body, false) && check_uses(&scan, loop->body);
}
