/* An embedded Laplace approximation differentiates its likelihood more than once, which solvers do not allow. */
#include "lang/checker.h"

static bool takes_function(const Expr *call) {
    for (int i = 0; i < call->operand_count; i++)
        if (call->operands[i]->kind == EXPR_FUNCTION)
            return true;
    return false;
}

void note_call(Checker *checker, const Expr *call) {
    if (checker->function) {
        Symbol *caller = symbol_named(checker->compiler, checker->function->name);
        LIST_PUSH(checker->arena, caller->calls, call);
    }
    if (starts_with(call->name, "laplace_") && call->operand_count && call->operands[0]->kind == EXPR_FUNCTION)
        LIST_PUSH(checker->arena, checker->likelihoods, call->operands[0]);
}

static void check_likelihood(Checker *checker, const Expr *likelihood) {
    LIST(const Function *) pending = {0};
    LIST_PUSH(checker->arena, pending, likelihood->function);
    while (pending.count) {
        Symbol *symbol = symbol_named(checker->compiler, pending.items[--pending.count]->name);
        for (size_t i = 0; !symbol->in_likelihood && i < symbol->calls.count; i++) {
            const Expr *call = symbol->calls.items[i];
            if (call->function)
                LIST_PUSH(checker->arena, pending, call->function);
            else if (takes_function(call) || word_in("hmm_marginal hmm_hidden_state_prob", call->name))
                fail_at(checker->compiler, likelihood->span, NULL,
                        "this likelihood calls %s, on %s, which has no second derivatives", call->name,
                        span_place(checker->compiler, call->span, likelihood->span));
        }
        symbol->in_likelihood = true;
    }
}

void check_likelihoods(Checker *checker) {
    for (size_t i = 0; i < checker->likelihoods.count; i++)
        check_likelihood(checker, checker->likelihoods.items[i]);
}
