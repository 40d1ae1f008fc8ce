/* Chooses among the overloads of a name: the one that needs the fewest promotions wins. */
#include <string.h>

#include "lang/checker.h"
#include "lang/signatures.h"

/* One overload being tried on the arguments of a call. */
typedef struct {
    Checker *checker;
    Expr **arguments;
    int count;
    Match *best;
    Match match;
    int open_rank; /* what array[*] stands for */
    int callback_count;
} Trial;

static int add_costs(int a, int b) {
    return a == NO_FIT || b == NO_FIT ? NO_FIT : a + b;
}

static int cheaper(int a, int b) {
    return a == NO_FIT || (b != NO_FIT && b < a) ? b : a;
}

/* The fields of a tuple as expressions, so that each is judged on its own as data or not. */
static Expr **tuple_fields(Arena *arena, const Expr *tuple) {
    if (tuple->kind == EXPR_TUPLE)
        return tuple->operands;
    Expr **fields = ARENA_NEW(arena, Expr *, (size_t)tuple->type.field_count);
    for (int i = 0; i < tuple->type.field_count; i++) {
        fields[i] = arena_copy(arena, tuple, 1, sizeof *tuple);
        fields[i]->type = tuple->type.fields[i];
        fields[i]->data_only |= type_is_discrete(fields[i]->type);
    }
    return fields;
}

/* Applies the `data` rule to an argument's cost, and remembers a failure for the error message. */
static int judge(Trial *trial, const Expr *argument, int cost, bool needs_data) {
    if (cost != NO_FIT && (!needs_data || argument->data_only))
        return cost;
    Match *best = trial->best;
    if (!best->misfit || argument->span.start > best->misfit->span.start ||
        (argument == best->misfit && cost != NO_FIT)) {
        best->misfit = argument;
        best->misfit_needs_data = cost != NO_FIT;
    }
    return NO_FIT;
}

/* The cost of passing the arguments to a user's function, from its argument `first` on. */
static int pass_cost(Trial *trial, const Function *function, int first, Expr **arguments, int count) {
    int total = first + count == function->argument_count ? 0 : NO_FIT;
    for (int i = 0; i < count && total != NO_FIT; i++) {
        const Variable *wanted = &function->arguments[first + i];
        int cost = promotion_cost(arguments[i]->type, wanted->type);
        total = add_costs(total, judge(trial, arguments[i], cost, wanted->data_only));
    }
    return total;
}

static Type choice_type(const Trial *trial, Choice choice) {
    return (Type){.kind = choice.kind, .array_rank = choice.array_rank + (choice.open_rank ? trial->open_rank : 0)};
}

static Type slot_type(const Trial *trial, const Slot *slot) {
    Type type = choice_type(trial, slot->choices.items[0]);
    if (type.kind == TYPE_TUPLE) {
        Type *fields = ARENA_NEW(trial->checker->arena, Type, slot->parts->slots.count);
        for (size_t i = 0; i < slot->parts->slots.count; i++)
            fields[i] = slot_type(trial, &slot->parts->slots.items[i]);
        type.fields = fields;
        type.field_count = (int)slot->parts->slots.count;
    }
    return type;
}

static bool has_special_suffix(const char *name, bool densities_allowed) {
    const char *suffix = strrchr(name, '_');
    return suffix && word_in(densities_allowed ? "_rng _lp _jacobian" : "_rng _lp _jacobian _lpdf _lpmf", suffix);
}

/* Whether a solver can call the function. Only reduce_sum passes a slice, which is data if the whole array is. */
static bool callback_fits(const Trial *trial, const Function *function, const Signature *wanted) {
    int fixed = (int)wanted->slots.count;
    bool sliced = fixed && wanted->slots.items[0].choices.items[0].open_rank;
    if (function->argument_count < fixed || has_special_suffix(function->name, sliced) ||
        !type_equal(function->result, slot_type(trial, &wanted->result)))
        return false;
    for (int i = 0; i < fixed; i++) {
        const Slot *slot = &wanted->slots.items[i];
        bool gets_data = slot->data_only || (sliced && i == 0 && trial->arguments[1]->data_only);
        if (!type_equal(function->arguments[i].type, slot_type(trial, slot)) ||
            (function->arguments[i].data_only && !gets_data))
            return false;
    }
    return true;
}

/* Chooses the overload of the function named by argument `at`, given the arguments that are forwarded to it. */
static int callback_cost(Trial *trial, const Signature *signature, int at) {
    Checker *checker = trial->checker;
    const Expr *argument = trial->arguments[at];
    const Signature *wanted = signature->slots.items[at].parts;
    if (argument->kind != EXPR_FUNCTION)
        return judge(trial, argument, NO_FIT, false);
    Expr **forwarded = trial->arguments + signature->slots.count;
    int count = trial->count - (int)signature->slots.count;
    if (wanted->variadic && !signature->variadic) {
        const Expr *tuple = trial->arguments[at + 1];
        if (!type_is(tuple->type, TYPE_TUPLE))
            return judge(trial, tuple, NO_FIT, false);
        forwarded = tuple_fields(checker->arena, tuple);
        count = tuple->type.field_count;
    }
    const Symbol *symbol = symbol_named(checker->compiler, name_normalized(checker->arena, argument->name));
    int least = NO_FIT, ties = 0;
    for (size_t i = 0; i < symbol->overloads.count; i++) {
        const Function *function = symbol->overloads.items[i];
        if (!callback_fits(trial, function, wanted))
            continue;
        int cost = pass_cost(trial, function, (int)wanted->slots.count, forwarded, count);
        if (cost == NO_FIT || cheaper(least, cost) != cost)
            continue;
        ties = cost == least ? ties + 1 : 0;
        least = cost;
        trial->match.callbacks[trial->callback_count] = function;
    }
    trial->callback_count++;
    trial->match.ambiguous |= ties > 0;
    return judge(trial, argument, least, false);
}

static int slot_cost(Trial *trial, const Slot *slot, const Expr *argument) {
    int cost = NO_FIT;
    if (!slot->parts) {
        for (size_t i = 0; i < slot->choices.count; i++)
            cost = cheaper(cost, promotion_cost(argument->type, choice_type(trial, slot->choices.items[i])));
    } else if (slot->parts->variadic) {
        cost = 0; /* judged with the function that receives it */
    } else if (type_is(argument->type, TYPE_TUPLE) && argument->type.field_count == (int)slot->parts->slots.count) {
        Expr **fields = tuple_fields(trial->checker->arena, argument);
        cost = 0;
        for (int i = 0; i < argument->type.field_count; i++)
            cost = add_costs(cost, slot_cost(trial, &slot->parts->slots.items[i], fields[i]));
    }
    return judge(trial, argument, cost, slot->data_only);
}

/* The most dimensions that any argument offers to array[*]; the others must agree or take another choice. */
static int find_open_rank(const Signature *signature, Expr **arguments) {
    int rank = 0;
    for (size_t i = 0; i < signature->slots.count; i++)
        for (size_t j = 0; j < signature->slots.items[i].choices.count; j++) {
            Choice choice = signature->slots.items[i].choices.items[j];
            if (choice.open_rank && arguments[i]->type.array_rank - choice.array_rank > rank)
                rank = arguments[i]->type.array_rank - choice.array_rank;
        }
    return rank;
}

static void try_signature(Trial *trial, const Signature *signature) {
    int fixed = (int)signature->slots.count;
    if (signature->variadic ? trial->count < fixed : trial->count != fixed)
        return;
    trial->open_rank = find_open_rank(signature, trial->arguments);
    int total = 0;
    bool all_scalars = true;
    for (int i = 0; i < fixed && total != NO_FIT; i++) {
        const Slot *slot = &signature->slots.items[i];
        const Expr *argument = trial->arguments[i];
        total = add_costs(total, slot->choices.items[0].kind == TYPE_FUNCTION ? callback_cost(trial, signature, i)
                                                                              : slot_cost(trial, slot, argument));
        all_scalars &= type_is(argument->type, TYPE_INT) || type_is(argument->type, TYPE_REAL);
    }
    trial->match.cost = total;
    if (total != NO_FIT) {
        trial->match.result = slot_type(trial, &signature->result);
        trial->match.result.array_rank += signature->draws && !all_scalars;
    }
}

static Trial trial_new(Checker *checker, Expr **arguments, int count, Match *best) {
    return (Trial){.checker = checker, .arguments = arguments, .count = count, .best = best, .match.cost = NO_FIT};
}

/* Built-in patterns overlap on purpose, so only a tie that involves a user's function is ambiguous. */
static void keep_better(Match *best, const Match *match) {
    if (match->cost == NO_FIT)
        return;
    if (match->cost == best->cost)
        best->ambiguous |= match->function || match->callbacks[0];
    else if (cheaper(best->cost, match->cost) == match->cost)
        *best = *match;
}

Match match_builtins(Checker *checker, Symbol *symbol, Expr **arguments, int count) {
    const Signatures *signatures = signatures_of(checker->compiler, symbol);
    Match best = {.cost = NO_FIT};
    for (size_t i = 0; i < signatures->list.count && best.cost != 0; i++) {
        Trial trial = trial_new(checker, arguments, count, &best);
        try_signature(&trial, &signatures->list.items[i]);
        keep_better(&best, &trial.match);
    }
    return best;
}

Match match_overloads(Checker *checker, Symbol *symbol, Expr **arguments, int count) {
    Match best = match_builtins(checker, symbol, arguments, count);
    for (size_t i = 0; i < symbol->overloads.count; i++) {
        const Function *function = symbol->overloads.items[i];
        Trial trial = trial_new(checker, arguments, count, &best);
        int cost = pass_cost(&trial, function, 0, arguments, count);
        keep_better(&best, &(Match){.cost = cost, .result = function->result, .function = function});
    }
    return best;
}

bool names_function(Checker *checker, Symbol *symbol) {
    return symbol->overloads.count || signatures_of(checker->compiler, symbol)->patterns;
}
