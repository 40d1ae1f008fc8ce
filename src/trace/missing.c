/* Leaving missing observations out of a density call. Nothing else can meet one; see model/data/gaps.c. */
#include "trace/tracer.h"

/* A scalar may be a column of data, with a row for each pass of a loop. */
static bool cell_is_missing(Tracer *tracer, Real x) {
    if (!real_is_constant(x))
        return false;
    size_t rows = real_rows(x), count = 0;
    for (size_t row = 0; row < rows; row++)
        count += is_missing(constant_at(x, row));
    if (count == 0 || count == rows)
        return count;
    double *flags = arena_take(tracer->context.scratch, rows, sizeof *flags);
    for (size_t row = 0; row < rows; row++)
        flags[row] = is_missing(constant_at(x, row));
    return tracer_number(tracer, graph_data(tracer->context.graph, flags, rows)) != 0; /* parts the passes */
}

static size_t count_missing(Tracer *tracer, Value x) {
    size_t count = 0;
    for (size_t i = 0; i < value_size(x); i++)
        count += cell_is_missing(tracer, value_at(&tracer->context, x, i));
    return count;
}

/* The rank of an argument for one observation. A GLM's coefficients and cutpoints serve all observations. */
static int rank_for_one(const Term *term, int argument) {
    if (!strstr(term->family, "_glm"))
        return term_argument_rank(term, argument);
    const char *ranks = strcmp(term->family, "binomial_logit_glm") == 0      ? "00109"
                        : strcmp(term->family, "categorical_logit_glm") == 0 ? "0199"
                        : strcmp(term->family, "ordered_logistic_glm") == 0  ? "0199"
                                                                             : "01090";
    return ranks[argument] - '0';
}

static Value without_rows(Tracer *tracer, Value x, const Pick *present, int rank, int observations) {
    Shape shape = value_shape(x);
    if (shape_rank(&shape) <= rank)
        return x;
    if (shape.sizes[0] != observations)
        context_fail(&tracer->context, "the sizes must match, but there are %d observations and this has %s",
                     observations, shape_text(&tracer->context, &shape));
    return index_read(tracer, x, present, 1, NULL);
}

static _Noreturn void fail_in_part(Tracer *tracer, const Expr *call, Value variate, size_t at) {
    while (!cell_is_missing(tracer, value_at(&tracer->context, variate, at)))
        at++;
    context_fail(&tracer->context,
                 "%s is missing, but this distribution takes it together with values that are not; "
                 "give each value a distribution of its own, or remove the whole observation",
                 element_name(tracer, span_text(tracer, call->operands[0]->span), variate, at));
}

const Value *drop_missing(Tracer *tracer, const Expr *call, const Value *arguments) {
    Context *context = &tracer->context;
    if (tracer->place.frame->function || !call_is_density(call) || value_has_parts(arguments[0]) ||
        (!context_is_batched(context) && !value_is_plain(arguments[0])))
        return arguments;
    Value variate = arguments[0];
    size_t missing = count_missing(tracer, variate);
    if (missing == 0 || missing == value_size(variate))
        return missing ? NULL : arguments;
    Term term = term_describe(tracer, call, arguments);
    tracer_point_at(tracer, term.span);
    Shape shape = value_shape(variate);
    if (term.function || shape_rank(&shape) <= rank_for_one(&term, 0))
        fail_in_part(tracer, call, variate, 0);
    int observations = shape.sizes[0];
    size_t width = value_size(variate) / (size_t)observations;
    Real *rows = cells_new(context, (size_t)observations);
    Pick present = {.kind = PICK_LIST, .list = rows};
    for (size_t i = 0; i < (size_t)observations; i++) {
        size_t own = 0;
        for (size_t k = 0; k < width; k++)
            own += cell_is_missing(tracer, value_at(context, variate, i * width + k));
        if (own == 0)
            rows[present.count++] = real_number((double)i + 1);
        else if (own < width)
            fail_in_part(tracer, call, variate, i * width);
    }
    Value *kept = ARENA_NEW(context->scratch, Value, (size_t)term.count);
    for (int i = 0; i < term.count; i++)
        kept[i] = without_rows(tracer, arguments[i], &present, rank_for_one(&term, i), observations);
    return kept;
}
