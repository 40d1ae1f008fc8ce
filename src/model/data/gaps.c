/* Missing values can be left out only if nothing computes with them. The program's text shows that: the variable
 * appears only as the variate of densities that are added to the target, or kept as generated quantities. */
#include "base/words.h"
#include "model/data/binder.h"
#include "model/meaning/flow.h"
#include "trace/terms.h"

typedef struct {
    const Variable *variable;
    BlockKind block;
    const Expr *misuse; /* the first */
    bool observed;
} Scan;

static void scan_expr(Scan *scan, const Expr *expr);

static void scan_indices(Scan *scan, const Expr *expr) {
    for (int i = 0; i < expr->index_count; i++) {
        scan_expr(scan, expr->indices[i].at);
        scan_expr(scan, expr->indices[i].from);
        scan_expr(scan, expr->indices[i].to);
    }
}

/* Its first operand may be the variable, or some of its elements. */
static void scan_taker(Scan *scan, const Expr *expr) {
    for (int i = 1; i < expr->operand_count; i++)
        scan_expr(scan, expr->operands[i]);
    scan_indices(scan, expr);
    if (expr->operand_count)
        (expr_source(expr->operands[0]) == scan->variable ? scan_taker : scan_expr)(scan, expr->operands[0]);
}

static void scan_expr(Scan *scan, const Expr *expr) {
    if (!expr)
        return;
    if (expr->kind == EXPR_VARIABLE && expr->variable == scan->variable && !scan->misuse)
        scan->misuse = expr;
    if (expr->kind == EXPR_CALL && !expr->function && words_have(" size rows cols num_elements dims ", expr->name)) {
        scan_taker(scan, expr);
        return;
    }
    for (int i = 0; i < expr->operand_count; i++)
        scan_expr(scan, expr->operands[i]);
    scan_indices(scan, expr);
}

static bool is_operator(const Expr *expr, Operator op) {
    return expr->kind == EXPR_OPERATOR && expr->op == op;
}

/* A density, perhaps with a weight, or a sum of such. */
static bool is_densities(const Expr *expr) {
    if (is_operator(expr, OPERATOR_ADD))
        return is_densities(expr->operands[0]) && is_densities(expr->operands[1]);
    if (is_operator(expr, OPERATOR_MULTIPLY))
        return is_densities(expr->operands[0]) != is_densities(expr->operands[1]);
    return expr->kind == EXPR_CALL && call_is_density(expr);
}

/* Of an expression that is_densities. */
static void scan_densities(Scan *scan, const Expr *expr) {
    if (expr->kind == EXPR_CALL) {
        scan->observed |= expr_source(expr->operands[0]) == scan->variable;
        scan_taker(scan, expr);
        return;
    }
    for (int i = 0; i < 2; i++)
        (is_operator(expr, OPERATOR_ADD) || is_densities(expr->operands[i]) ? scan_densities
                                                                            : scan_expr)(scan, expr->operands[i]);
}

static void scan_sized(Scan *scan, const SizedType *sized) {
    const Expr *parts[] = {sized->lower, sized->upper, sized->offset, sized->multiplier};
    for (size_t i = 0; i < sizeof parts / sizeof(Expr *); i++)
        scan_expr(scan, parts[i]);
    for (int d = 0; declared_size(sized, d); d++)
        scan_expr(scan, declared_size(sized, d));
    for (int i = 0; i < sized->type.field_count; i++)
        scan_sized(scan, &sized->fields[i]);
}

static void scan_stmt(Scan *scan, const Stmt *stmt) {
    if (!stmt)
        return;
    bool kept = scan->block == BLOCK_GENERATED_QUANTITIES && (stmt->kind == STMT_ASSIGN || stmt->kind == STMT_DECLARE);
    bool added = kept || stmt->kind == STMT_TILDE || stmt->kind == STMT_TARGET;
    (added && stmt->value && is_densities(stmt->value) ? scan_densities : scan_expr)(scan, stmt->value);
    scan_expr(scan, stmt->target);
    scan_expr(scan, stmt->last);
    if (stmt->sized)
        scan_sized(scan, stmt->sized);
    if (stmt->truncation) {
        scan_expr(scan, stmt->truncation->lower);
        scan_expr(scan, stmt->truncation->upper);
    }
    scan_stmt(scan, stmt->body);
    scan_stmt(scan, stmt->otherwise);
    for (int i = 0; i < stmt->count; i++) {
        if (stmt->kind == STMT_BLOCK)
            scan_stmt(scan, stmt->statements[i]);
        else
            scan_expr(scan, stmt->items[i]);
    }
}

void check_gaps(Binder *binder, Wanted *wanted) {
    DataItem *item = &wanted->item;
    size_t count = 0, first = 0;
    for (size_t i = 0; i < item->count; i++)
        if (is_missing(item->values[i]) && count++ == 0)
            first = i;
    TypeKind kind = wanted->sized->type.kind;
    if (!count || kind < TYPE_INT || kind > TYPE_MATRIX || wanted->sized->constraint)
        return;
    Scan scan = {.variable = wanted->variable};
    for (scan.block = BLOCK_DATA; scan.block < BLOCK_COUNT; scan.block++)
        scan_stmt(&scan, binder->program->blocks[scan.block]);
    const Expr *stray = scan.misuse || binder->training ? NULL : find_stray_term(binder, wanted);
    if (scan.misuse || stray) {
        binder_fault(binder, wanted, "%s has %zu missing value%s %s, but line %d %s", wanted->name, count,
                     count > 1 ? "s, the first in" : ", in", item_place(binder->arena, item, first),
                     span_line((stray ? stray : scan.misuse)->span),
                     stray ? "adds a term that would still count those rows; move it into the distribution of a row, "
                             "with T[, ] or a function NAME_lpdf, or remove the rows"
                           : "uses its value; only what is just observed, as on the left of ~, can be missing");
        return;
    }
    item->missing = count;
    if (!scan.observed || binder->training)
        return;
    binder_note(binder, "%zu of the %zu values of %s %s missing, and left out of the likelihood.", count, item->count,
                wanted->name, count == 1 ? "is" : "are");
    /* It goes first, since a fit keeps only so many notes. */
    const char **notes = binder->bound->notes.items, *note = notes[binder->bound->notes.count - 1];
    memmove(notes + 1, notes, (binder->bound->notes.count - 1) * sizeof(char *));
    notes[0] = note;
}
