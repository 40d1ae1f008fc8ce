/* Calls and distribution statements, and where the suffix of a name lets them appear. */
#include "lang/builtins.h"
#include "lang/checker.h"

static bool in_function_ending(const Checker *checker, const char *suffix) {
    return checker->function && ends_with(checker->function->name, suffix);
}

void require_target(Checker *checker, Span span, const char *what) {
    if (checker->block == BLOCK_MODEL || in_function_ending(checker, "_lp"))
        return;
    const char *hint = checker->function ? "return the log density, or end this function's name in _lp"
                       : checker->block == BLOCK_GENERATED_QUANTITIES
                           ? "to draw a value, write y = normal_rng(mu, sigma);"
                           : "move it to the model block";
    fail_at(checker->compiler, span, hint, "%s is allowed only in the model block and in _lp functions", what);
}

void require_jacobian(Checker *checker, Span span, const char *what) {
    if (checker->block != BLOCK_TRANSFORMED_PARAMETERS && !in_function_ending(checker, "_jacobian"))
        fail_at(checker->compiler, span, NULL,
                "%s is allowed only in transformed parameters and in _jacobian functions", what);
}

static void check_suffix(Checker *checker, const Expr *expr) {
    const char *name = expr->name;
    BlockKind block = checker->block;
    if (ends_with(name, "_lp") && block != BLOCK_TRANSFORMED_PARAMETERS)
        require_target(checker, expr->span, name);
    if (ends_with(name, "_jacobian"))
        require_jacobian(checker, expr->span, name);
    if (ends_with(name, "_rng") && checker->in_top_level_size)
        fail_at(checker->compiler, expr->span, "draw it in transformed data first",
                "the size of a block's variable cannot be a random draw");
    if (ends_with(name, "_rng") && block != BLOCK_TRANSFORMED_DATA && block != BLOCK_GENERATED_QUANTITIES &&
        !in_function_ending(checker, "_rng"))
        fail_at(checker->compiler, expr->span,
                checker->function ? "end this function's name in _rng"
                                  : "an unknown quantity is declared as a parameter and given a distribution with '~'",
                "%s is allowed only in transformed data, generated quantities and _rng functions", name);
    bool in_density = in_function_ending(checker, "_lpdf") || in_function_ending(checker, "_lpmf") ||
                      (expr->kind == EXPR_FUNCTION && in_function_ending(checker, "_lp"));
    if (name_is_unnormalized(name) && block != BLOCK_MODEL && !in_density)
        fail_at(checker->compiler, expr->span,
                arena_format(checker->arena, "use %s", name_normalized(checker->arena, name)),
                "%s is allowed only in the model block and in _lpdf and _lpmf functions", name);
}

static void check_arguments(Checker *checker, Expr *call) {
    call->data_only = true;
    for (int i = 0; i < call->operand_count; i++) {
        Expr *argument = call->operands[i];
        if (argument->kind == EXPR_FUNCTION) {
            argument->type = type_of_kind(TYPE_FUNCTION);
            argument->data_only = true;
            if (name_is_unnormalized(argument->name))
                check_suffix(checker, argument);
        } else {
            check_expression(checker, argument);
        }
        call->data_only &= argument->data_only;
    }
}

static void apply_match(Checker *checker, Expr *call, Symbol *symbol, const Match *match) {
    if (match->cost == NO_FIT || match->ambiguous)
        refuse_arguments(checker, call, symbol, match);
    call->type = match->result;
    call->function = match->function;
    call->data_only |= type_is_discrete(call->type);
    for (int i = 0, next = 0; i < call->operand_count; i++)
        if (call->operands[i]->kind == EXPR_FUNCTION)
            call->operands[i]->function = match->callbacks[next++];
    note_call(checker, call);
    if (!call->function && !checker->absent_call && builtin_is_absent(call->name)) {
        checker->absent_call = call;
        warn_at(checker->compiler, call->span,
                arena_format(checker->arena, "%s is valid Stan, but Posterity cannot run it", call->name));
    }
}

void check_call(Checker *checker, Expr *call) {
    check_arguments(checker, call);
    Symbol *symbol = symbol_named(checker->compiler, name_normalized(checker->arena, call->name));
    if (!names_function(checker, symbol))
        refuse_unknown_function(checker, call);
    Match match = match_overloads(checker, symbol, call->operands, call->operand_count);
    apply_match(checker, call, symbol, &match);
    check_suffix(checker, call);
}

static Symbol *family_member(Checker *checker, const char *family, const char *suffix) {
    return symbol_named(checker->compiler, arena_format(checker->arena, "%s%s", family, suffix));
}

/* The function that gives a tail's log probability at the bound; NULL when it is built in. */
static const Function *find_tail(Checker *checker, const Expr *call, Symbol *symbol, Expr *bound) {
    Expr **arguments = arena_copy(checker->arena, call->operands, (size_t)call->operand_count, sizeof(Expr *));
    arguments[0] = bound;
    Match match = match_overloads(checker, symbol, arguments, call->operand_count);
    if (match.cost == NO_FIT || match.ambiguous)
        fail_at(checker->compiler, bound->span,
                names_function(checker, symbol) ? "the bounds of a discrete distribution are integers"
                                                : "only distributions with _lcdf and _lccdf functions can be truncated",
                "truncation needs a function %s that takes this %s and the distribution's arguments", symbol->name,
                kind_name(bound->type.kind));
    return match.function;
}

static void check_truncation(Checker *checker, const Expr *call, const char *family, Truncation *truncation) {
    Expr *widest = NULL, *bounds[] = {truncation->lower, truncation->upper};
    for (int i = 0; i < 2; i++) {
        if (!bounds[i])
            continue;
        check_expression(checker, bounds[i]);
        if (promotion_cost(bounds[i]->type, type_of_kind(TYPE_REAL)) == NO_FIT)
            refuse_type(checker, bounds[i], "a truncation bound", "an int or a real");
        if (!widest || bounds[i]->type.kind == TYPE_REAL)
            widest = bounds[i];
    }
    if (widest) {
        truncation->lcdf = find_tail(checker, call, family_member(checker, family, "_lcdf"), widest);
        truncation->lccdf = find_tail(checker, call, family_member(checker, family, "_lccdf"), widest);
    }
}

void check_tilde(Checker *checker, Stmt *stmt) {
    Expr *call = stmt->value;
    const char *family = call->name;
    require_target(checker, stmt->span, "a '~' statement");
    check_arguments(checker, call);
    Symbol *symbol = family_member(checker, family, "_lpmf"), *density = family_member(checker, family, "_lpdf");
    Match match = match_overloads(checker, symbol, call->operands, call->operand_count);
    if (match.cost == NO_FIT && names_function(checker, density)) {
        symbol = density;
        match = match_overloads(checker, symbol, call->operands, call->operand_count);
    }
    if (!names_function(checker, symbol) || name_takes_bar(family))
        refuse_unknown_distribution(checker, call);
    call->name = symbol->name;
    apply_match(checker, call, symbol, &match);
    if (stmt->truncation)
        check_truncation(checker, call, family, stmt->truncation);
}
