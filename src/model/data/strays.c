/* Missing rows are left out of density calls. What another statement adds to the target for those rows, such as
 * -N * log(sigma), would still count them. The program's text shows such a stray term: it is no density or tail of a
 * variable, it shares a parameter with the rows' densities, and it runs over the rows, counts them, or divides by a
 * cdf.
 */
#include "model/data/binder.h"
#include "model/meaning/flow.h"
#include "trace/terms.h"

typedef struct {
    const Program *program;
    const Variable *gappy;
    Flows flows;
    VariableSet rowwise;   /* made from the number of rows, or from data that have so many */
    VariableSet shared;    /* made from the parameters of the gappy variable's densities */
    VariableSet densities; /* made from the densities of variables */
    VariableSet effects;   /* parameters with an element for each row, and no distribution by name */
    const Expr *stray;     /* the first */
} Search;

typedef bool Test(const Search *search, const Expr *expr);

static bool any_part(const Search *search, const Expr *expr, Test *test) {
    bool found = test(search, expr);
    for (int i = 0; !found && i < expr->operand_count; i++)
        found = any_part(search, expr->operands[i], test);
    return found;
}

static bool is_variable(const Search *search, const Expr *expr) {
    (void)search;
    return expr->kind == EXPR_VARIABLE;
}

static bool is_tail(const Search *search, const Expr *expr) {
    (void)search;
    const char *suffix = expr->kind == EXPR_CALL ? strrchr(expr->name, '_') : NULL;
    return suffix && words_have(" _cdf _lcdf _lccdf ", suffix);
}

static bool is_density(const Search *search, const Expr *expr) {
    return expr->kind == EXPR_VARIABLE
               ? set_has(&search->densities, expr->variable)
               : expr->kind == EXPR_CALL && call_is_density(expr) && any_part(search, expr->operands[0], is_variable);
}

static bool is_gappy_density(const Search *search, const Expr *expr) {
    return expr->kind == EXPR_CALL && call_is_density(expr) && expr_source(expr->operands[0]) == search->gappy;
}

/* Unlike expr_uses, this sees sizes and indices too. */
static bool is_rowwise(const Search *search, const Expr *expr) {
    bool found = expr->kind == EXPR_VARIABLE && set_has(&search->rowwise, expr->variable);
    for (int i = 0; !found && i < expr->index_count; i++)
        found = expr->indices[i].at && any_part(search, expr->indices[i].at, is_rowwise);
    return found;
}

static void spread(Search *search, VariableSet *set, Test *test) {
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = 0; i < search->flows.flows.count; i++) {
            const Flow *flow = &search->flows.flows.items[i];
            if (flow->block != BLOCK_FUNCTIONS && !set_has(set, flow->to) && any_part(search, flow->from, test))
                grew |= set_add(search->flows.arena, set, flow->to);
        }
    }
}

static bool same_size(const Expr *a, const Expr *b) {
    return a && b && a->kind == b->kind &&
           (a->kind == EXPR_INT ? a->number == b->number : a->kind == EXPR_VARIABLE && a->variable == b->variable);
}

static bool is_variate(const Search *search, const Variable *variable) {
    for (size_t i = 0; i < search->flows.calls.count; i++) {
        const Expr *call = search->flows.calls.items[i].call;
        if (call_is_density(call) && expr_source(call->operands[0]) == variable)
            return true;
    }
    return false;
}

static void add_variables(Search *search, const Expr *expr) {
    set_add(search->flows.arena, &search->rowwise, expr->kind == EXPR_VARIABLE ? expr->variable : NULL);
    for (int i = 0; i < expr->operand_count; i++)
        add_variables(search, expr->operands[i]);
}

static void find_rowwise(Search *search, const Expr *rows) {
    Arena *arena = search->flows.arena;
    set_add(arena, &search->rowwise, search->gappy);
    if (rows)
        add_variables(search, rows);
    for (size_t i = 0; i < search->flows.declarations.count; i++) {
        const Stmt *stmt = search->flows.declarations.items[i];
        if (!same_size(declared_size(stmt->sized, 0), rows))
            continue;
        bool effect = stmt->variable->block == BLOCK_PARAMETERS && !is_variate(search, stmt->variable);
        set_add(arena, effect ? &search->effects : &search->rowwise, stmt->variable);
    }
    spread(search, &search->rowwise, is_rowwise);
}

static void find_shared(Search *search) {
    const Stmt *block = search->program->blocks[BLOCK_PARAMETERS];
    for (int p = 0; p < block->count; p++) {
        VariableSet made = {0};
        set_add(search->flows.arena, &made, block->statements[p]->variable);
        flows_spread(&search->flows, &made);
        for (size_t i = 0; i < search->flows.calls.count; i++) {
            const CallSite *site = &search->flows.calls.items[i];
            if (site->block == BLOCK_MODEL && is_gappy_density(search, site->call) && expr_uses(site->call, &made))
                set_add(search->flows.arena, &search->shared, block->statements[p]->variable);
        }
    }
    flows_spread(&search->flows, &search->shared);
}

typedef struct {
    bool in_rows;   /* within a loop over them */
    bool negative;  /* subtracted, as a normaliser is */
    bool of_effect; /* in a statement that may be the prior of effects, written out */
    bool beside;    /* in a statement with a density, which a cdf would normalise */
} Place;

static bool is_negative(const Expr *expr) {
    bool product = expr->kind == EXPR_OPERATOR && (expr->op == OPERATOR_MULTIPLY || expr->op == OPERATOR_DIVIDE);
    return product ? is_negative(expr->operands[0]) != is_negative(expr->operands[1])
                   : expr->kind == EXPR_OPERATOR && expr->op == OPERATOR_NEGATE;
}

static void search_sum(Search *search, const Expr *expr, Place place) {
    if (expr->kind == EXPR_OPERATOR && (expr->op == OPERATOR_ADD || expr->op == OPERATOR_SUBTRACT)) {
        search_sum(search, expr->operands[0], place);
        place.negative ^= expr->op == OPERATOR_SUBTRACT;
        search_sum(search, expr->operands[1], place);
        return;
    }
    if (search->stray || !expr_uses(expr, &search->shared) || any_part(search, expr, is_density))
        return;
    /* A cdf that is added is a censored observation. */
    if (any_part(search, expr, is_tail) ? !place.beside && place.negative != is_negative(expr)
                                        : !place.of_effect && (place.in_rows || any_part(search, expr, is_rowwise)))
        search->stray = expr;
}

static bool observes(const Search *search, const Stmt *stmt) {
    if (!stmt)
        return false;
    bool found = (stmt->value && any_part(search, stmt->value, is_gappy_density)) || observes(search, stmt->body) ||
                 observes(search, stmt->otherwise);
    for (int i = 0; !found && stmt->kind == STMT_BLOCK && i < stmt->count; i++)
        found = observes(search, stmt->statements[i]);
    return found;
}

static void search_stmt(Search *search, const Stmt *stmt, bool in_rows) {
    if (!stmt)
        return;
    if (stmt->kind == STMT_TARGET || stmt->kind == STMT_TILDE || stmt->kind == STMT_CALL)
        search_sum(search, stmt->value,
                   (Place){in_rows, .of_effect = expr_uses(stmt->value, &search->effects),
                           .beside = any_part(search, stmt->value, is_density)});
    if (stmt->kind == STMT_FOR || stmt->kind == STMT_FOREACH || stmt->kind == STMT_WHILE)
        in_rows |= any_part(search, stmt->kind == STMT_FOR ? stmt->last : stmt->value, is_rowwise);
    /* Where only one arm takes a row's value, the other is for rows that need none. */
    bool then = observes(search, stmt->body), otherwise = observes(search, stmt->otherwise);
    if (then || !otherwise)
        search_stmt(search, stmt->body, in_rows);
    if (otherwise || !then)
        search_stmt(search, stmt->otherwise, in_rows);
    for (int i = 0; stmt->kind == STMT_BLOCK && i < stmt->count; i++)
        search_stmt(search, stmt->statements[i], in_rows);
}

const Expr *find_stray_term(const Binder *binder, const Wanted *gappy) {
    Search search = {binder->program, gappy->variable, .flows = flows_read(binder->arena, binder->program)};
    find_rowwise(&search, declared_size(gappy->sized, 0));
    find_shared(&search);
    spread(&search, &search.densities, is_density);
    search_stmt(&search, binder->program->blocks[BLOCK_MODEL], false);
    return search.stray;
}
