#include "model/meaning/flow.h"

#include "trace/terms.h"

typedef struct {
    Flows *flows;
    BlockKind block;
} Reader;

static void add_flow(const Reader *reader, const Variable *to, const Expr *from, Span span, bool compound) {
    bool accumulates = compound || expr_uses(from, &(VariableSet){&to, 1, 1});
    LIST_PUSH(reader->flows->arena, reader->flows->flows, (Flow){to, from, reader->block, accumulates, span});
}

static void read_call(const Reader *reader, const Expr *call) {
    LIST_PUSH(reader->flows->arena, reader->flows->calls, (CallSite){call, reader->block});
    bool sliced = !call->function && words_have(" reduce_sum reduce_sum_static ", call->name);
    const Function *function = sliced ? call->operands[0]->function : call->function;
    for (int i = 0; function && i < call->operand_count; i++)
        if (!sliced || i == 0 || i > 2)
            add_flow(reader, &function->arguments[i], call->operands[sliced && i == 0 ? 1 : i], call->span, false);
}

static void read_expr(const Reader *reader, const Expr *expr) {
    if (!expr)
        return;
    if (expr->kind == EXPR_CALL)
        read_call(reader, expr);
    for (int i = 0; i < expr->operand_count; i++)
        read_expr(reader, expr->operands[i]);
}

static void read_assignment(const Reader *reader, const Stmt *stmt, const Expr *target) {
    for (int i = 0; target->kind == EXPR_TUPLE && i < target->operand_count; i++)
        read_assignment(reader, stmt, target->operands[i]);
    if (target->kind != EXPR_TUPLE)
        add_flow(reader, expr_source(target), stmt->value, stmt->span, stmt->op != OPERATOR_NONE);
}

static void read_stmt(Reader reader, const Stmt *stmt) {
    if (!stmt)
        return;
    read_expr(&reader, stmt->value);
    if (stmt->kind == STMT_DECLARE)
        LIST_PUSH(reader.flows->arena, reader.flows->declarations, stmt);

    if (stmt->kind == STMT_ASSIGN)
        read_assignment(&reader, stmt, stmt->target);
    else if (stmt->value && (stmt->kind == STMT_DECLARE || stmt->kind == STMT_FOREACH))
        add_flow(&reader, stmt->variable, stmt->value, stmt->span, false);
    read_stmt(reader, stmt->body);
    read_stmt(reader, stmt->otherwise);
    for (int i = 0; stmt->kind == STMT_BLOCK && i < stmt->count; i++)
        read_stmt(reader, stmt->statements[i]);
}

Flows flows_read(Arena *arena, const Program *program) {
    Flows flows = {.arena = arena};
    for (int i = 0; i < program->function_count; i++)
        read_stmt((Reader){&flows, BLOCK_FUNCTIONS}, program->functions[i]->body);
    for (BlockKind block = BLOCK_DATA; block < BLOCK_COUNT; block++)
        read_stmt((Reader){&flows, block}, program->blocks[block]);
    return flows;
}

bool set_has(const VariableSet *set, const Variable *variable) {
    for (size_t i = 0; i < set->count; i++)
        if (set->items[i] == variable)
            return true;
    return false;
}

bool set_add(Arena *arena, VariableSet *set, const Variable *variable) {
    if (!variable || set_has(set, variable))
        return false;
    LIST_PUSH(arena, *set, variable);
    return true;
}

bool expr_uses(const Expr *expr, const VariableSet *set) {
    if (expr->kind == EXPR_VARIABLE)
        return set_has(set, expr->variable);
    if (expr->kind == EXPR_CALL && words_have(" size rows cols num_elements dims ", expr->name))
        return false;
    for (int i = 0; i < expr->operand_count; i++)
        if (expr_uses(expr->operands[i], set))
            return true;
    return false;
}

void flows_spread(const Flows *flows, VariableSet *set) {
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = 0; i < flows->flows.count; i++)
            if (!set_has(set, flows->flows.items[i].to) && expr_uses(flows->flows.items[i].from, set))
                grew |= set_add(flows->arena, set, flows->flows.items[i].to);
    }
}

const Variable *expr_source(const Expr *expr) {
    static const char REARRANGING[] = " to_vector to_row_vector to_array_1d to_array_2d to_matrix segment head tail "
                                      "col row sub_col sub_row block reverse ";
    while (expr->kind == EXPR_INDEX || expr->kind == EXPR_FIELD ||
           (expr->kind == EXPR_OPERATOR && expr->op == OPERATOR_TRANSPOSE) ||
           (expr->kind == EXPR_CALL && !expr->function && words_have(REARRANGING, expr->name)))
        expr = expr->operands[0];
    return expr->kind == EXPR_VARIABLE ? expr->variable : NULL;
}

static bool is_input(const Variable *variable) {
    return variable->top_level && (variable->block == BLOCK_DATA || variable->block == BLOCK_TRANSFORMED_DATA);
}

bool expr_uses_only_data(const Expr *expr) {
    for (int i = 0; i < expr->operand_count; i++)
        if (!expr_uses_only_data(expr->operands[i]))
            return false;
    return expr->kind != EXPR_VARIABLE || is_input(expr->variable);
}

VariableSet flows_observed(const Flows *flows) {
    VariableSet variates = {0}, observed = {0};
    for (size_t i = 0; i < flows->calls.count; i++) {
        const CallSite *site = &flows->calls.items[i];
        if (site->block != BLOCK_TRANSFORMED_DATA && site->block != BLOCK_GENERATED_QUANTITIES &&
            call_is_density(site->call))
            set_add(flows->arena, &variates, expr_source(site->call->operands[0]));
    }
    for (size_t v = 0; v < variates.count; v++) {
        if (is_input(variates.items[v]))
            set_add(flows->arena, &observed, variates.items[v]);
        for (size_t i = 0; !is_input(variates.items[v]) && i < flows->flows.count; i++)
            if (flows->flows.items[i].to == variates.items[v])
                set_add(flows->arena, &variates, expr_source(flows->flows.items[i].from));
    }
    return observed;
}
