/* What all distributions share: checks, summing over elements, `~` and truncation. */
#include <math.h>

#include "trace/tracer.h"

/* One result per element. */
static Value checked_call(Tracer *tracer, const Builtin *builtin, const Value *arguments, int count) {
    int variates = builtin->role != ROLE_RNG;
    Value nothing;
    builtin_apply(tracer, builtin->parameters, arguments + variates, count - variates, &nothing);
    if (builtin->variate)
        builtin_apply(tracer, builtin->variate, arguments, count, &nothing);
    return call_builtin(tracer, builtin->same_as ? builtin->same_as : builtin, arguments, count);
}

static bool is_rows_of_input(Real x) {
    const Node *gather = real_as(x, OP_GATHER);
    return gather && real_as(gather->operands[0], OP_INPUT);
}

/* For non-centring. The log of a lognormal variate is the unconstrained value itself if its lower bound is 0. */
static void note_location_scale(Tracer *tracer, const char *family, const Value *arguments, int count) {
    static const char *const families[] = {"normal", "lognormal", "student_t",
                                           "cauchy", "logistic",  "double_exponential"};
    Context *context = &tracer->context;
    size_t known = 0, all = sizeof families / sizeof *families;
    while (known < all && strcmp(family, families[known]) != 0)
        known++;
    if (known == all || !value_size(arguments[0]) || value_is_plain(arguments[0]) ||
        value_is_plain(arguments[count - 1]) || (context_is_batched(context) && arguments[0].kind != VALUE_SCALAR) ||
        !real_is(tracer_condition(tracer), 1))
        return;
    bool by_columns = !context_is_batched(context) && value_size(arguments[0]) > SMALL_TENSOR;
    for (size_t i = 0; i < (by_columns ? 1 : value_size(arguments[0])); i++) {
        Real x[3];
        for (int k = 0; k < 3; k++) {
            Value argument = arguments[k ? count - 3 + k : 0];
            x[k] = by_columns ? value_column(context, argument) : value_at(context, argument, i);
        }
        if (known == 1 && !real_as(x[0], OP_EXP))
            return;
        x[0] = known == 1 ? real_node(x[0])->operands[0] : x[0];
        if (is_rows_of_input(x[0]))
            LIST_PUSH(context->graph->arena, tracer->effects.location_scales, (LocationScale){x[0], x[1], x[2]});
    }
}

Value call_distribution(Tracer *tracer, const Builtin *builtin, const Value *arguments, int count) {
    Context *context = &tracer->context;
    Value each = checked_call(tracer, builtin, arguments, count);
    if (builtin->role == ROLE_RNG)
        return each;
    if (builtin->role == ROLE_DENSITY && !tracer->setup.at_hand)
        note_location_scale(tracer, builtin->family, arguments, count);
    if (builtin->role == ROLE_CDF && !builtin->same_as)
        return each.kind == VALUE_SCALAR ? each : call_named(tracer, "prod", &each, 1);
    Real total = value_sum(context, each);
    return value_real(builtin->role == ROLE_CDF ? graph_unary(context->graph, OP_EXP, total) : total);
}

static Value family_call(Tracer *tracer, const Term *term, const char *suffix, const Value *arguments) {
    const char *name = arena_format(tracer->context.scratch, "%s_%s", term->family, suffix);
    return checked_call(tracer, library_find(tracer->setup.library, name), arguments, term->count);
}

Value term_untruncated(Tracer *tracer, const Term *term) {
    if (term->function)
        return call_function(tracer, term->function, term->arguments, false);
    if (term->kind == TERM_TAIL)
        return family_call(tracer, term, strrchr(term->call->name, '_') + 1, term->arguments);
    return family_call(tracer, term, term->discrete ? "lpmf" : "lpdf", term->arguments);
}

/* The family's log cdf or log complementary cdf at a bound, for each element of the parameters. */
static Value log_tail(Tracer *tracer, const Term *term, Value bound, bool upper_tail) {
    Value *moved = arena_copy(tracer->context.scratch, term->arguments, (size_t)term->count, sizeof(Value));
    moved[0] = bound;
    if (term->function)
        return call_function(tracer, upper_tail ? term->truncation->lccdf : term->truncation->lcdf, moved, false);
    return family_call(tracer, term, upper_tail ? "lccdf" : "lcdf", moved);
}

Value term_log_mass(Tracer *tracer, const Term *term) {
    Value lower = term->lower, upper = term->upper;
    if (lower.kind && term->discrete) { /* a discrete bound is in the support */
        lower = value_binary(&tracer->context, OP_SUBTRACT, lower, value_real(ONE));
        lower.integer = term->lower.integer;
    }
    if (!lower.kind || !upper.kind)
        return log_tail(tracer, term, lower.kind ? lower : upper, lower.kind);
    Value tails[4];
    int count = term->function && !term->truncation->lccdf ? 2 : 4;
    for (int i = 0; i < count; i++)
        tails[i] = log_tail(tracer, term, i % 2 ? lower : upper, i >= 2);
    return call_named(tracer, count == 2 ? "log_diff_exp" : "log_mass_between", tails, count);
}

static void require_within(Tracer *tracer, const Expr *variate, Value y, Value bound, bool is_lower) {
    Context *context = &tracer->context;
    size_t at;
    if (find_violation(tracer, value_binary(context, OP_LESS_EQUAL, is_lower ? bound : y, is_lower ? y : bound), &at))
        context_fail(context, "%s is %s, which is %s the truncation's bound of %s",
                     element_name(tracer, span_text(tracer, variate->span), y, at),
                     value_text(tracer, value_real(value_at(context, y, at))), is_lower ? "below" : "above",
                     value_text(tracer, bound));
}

static Real truncated(Tracer *tracer, const Stmt *stmt, const Value *arguments, Real density) {
    Context *context = &tracer->context;
    const Truncation *truncation = stmt->truncation;
    Term term = term_describe(tracer, stmt->value, arguments);
    term.truncation = truncation;
    term.lower = truncation->lower ? evaluate(tracer, truncation->lower) : (Value){0};
    term.upper = truncation->upper ? evaluate(tracer, truncation->upper) : (Value){0};
    tracer_point_at(tracer, stmt->span);
    if (truncation->upper)
        require_within(tracer, stmt->value->operands[0], arguments[0], term.upper, false);
    if (truncation->lower)
        require_within(tracer, stmt->value->operands[0], arguments[0], term.lower, true);
    Value mass = term_log_mass(tracer, &term);
    /* A scalar mass serves every element of the variate. */
    double repeats = mass.kind == VALUE_SCALAR ? (double)value_size(arguments[0]) : 1;
    Real lost = graph_multiply(context->graph, real_number(repeats), value_sum(context, mass));
    density = graph_subtract(context->graph, density, lost);
    return tracer->setup.records ? record_truncated(tracer, &term, density) : density;
}

void execute_tilde(Tracer *tracer, const Stmt *stmt) {
    const Expr *call = stmt->value;
    const Value *arguments = evaluate_all(tracer, call->operands, call->operand_count);
    if (tracer->has_missing && !(arguments = drop_missing(tracer, call, arguments)))
        return;
    Real density = apply_call(tracer, call, arguments).real;
    if (stmt->truncation && (stmt->truncation->lower || stmt->truncation->upper))
        density = truncated(tracer, stmt, arguments, density);

    /* Every int counts as data, so with discrete parameters that says nothing. */
    bool data_only = !call->function && !tracer->setup.discrete;
    for (int i = 0; i < call->operand_count; i++)
        data_only = data_only && call->operands[i]->data_only;
    tracer->place.site = (Site){.span = stmt->span, .call = call, .arguments = arguments};
    if (data_only && real_is_number(density) && real_is(tracer_condition(tracer), 1))
        tracer->effects.apart += density.number;
    else
        tracer_add(tracer, &tracer->effects.target, density);
    tracer_point_at(tracer, stmt->span);
}
