/* Putting marks on densities and increments; see terms.h. */
#include "base/words.h"
#include "trace/tracer.h"

/* A copy that outlives the statement. Data and parameters do so already, and may be large. */
static Value kept(Tracer *tracer, Value x, const Expr *source) {
    Arena *arena = tracer->context.graph->arena;
    if (value_has_parts(x)) {
        x.parts = arena_copy(arena, x.parts, 1, sizeof(Parts) + (size_t)x.parts->count * sizeof(Value));
        for (int i = 0; i < x.parts->count; i++)
            x.parts->items[i] = kept(tracer, x.parts->items[i], source);
    } else if (x.kind == VALUE_TENSOR) {
        Tensor *tensor = x.tensor = arena_copy(arena, x.tensor, 1, sizeof(Tensor));
        bool lasts = source && source->kind == EXPR_VARIABLE && source->variable->top_level &&
                     source->variable->block <= BLOCK_PARAMETERS;
        if (lasts && tracer->has_missing) /* it may be only the rows that were observed */
            lasts = tensor->count == value_size(tracer_variable(tracer, source->variable));
        tensor->storage = NULL;
        if (!lasts)
            tensor->cells = tensor->has_column ? NULL : arena_copy(arena, tensor->cells, tensor->count, sizeof(Real));
    }
    return x;
}

static bool differs_by_pass(Value x) {
    for (int i = 0; value_has_parts(x) && i < x.parts->count; i++)
        if (differs_by_pass(x.parts->items[i]))
            return true;
    for (size_t i = 0; x.kind == VALUE_TENSOR && !x.tensor->has_column && i < x.tensor->count; i++)
        if (real_rows(x.tensor->cells[i]) > 1)
            return true;
    return x.kind == VALUE_SCALAR && real_rows(x.real) > 1;
}

/* A term can stand for many passes if each has one observation, and all have the same bounds. */
static void demand_like_passes(Tracer *tracer, const Term *term) {
    if (term->count > STACKED_MAX || (term_is_call(term) && term_is_vectorised(term)))
        batch_abandon(tracer, ZERO);
    if (differs_by_pass(term->lower) || differs_by_pass(term->upper))
        batch_abandon(tracer, differs_by_pass(term->lower) ? term->lower.real : term->upper.real);
}

static Real marked(Tracer *tracer, Real x, Term term, bool as_written) {
    Graph *graph = tracer->context.graph;
    const Place *place = &tracer->place;
    if (tracer->batch) {
        demand_like_passes(tracer, &term);
        term.passes = real_rows(tracer->context.passes);
        x = graph_fill(graph, x, term.passes);
    }
    Value *arguments = ARENA_NEW(graph->arena, Value, (size_t)term.count);
    for (int i = 0; i < term.count; i++) {
        bool stacks = term.passes && (i == 0 || differs_by_pass(term.arguments[i]));
        arguments[i] = stacks ? batch_stack(tracer, term.arguments[i])
                              : kept(tracer, term.arguments[i], as_written ? term.call->operands[i] : NULL);
        term.stacked |= stacks ? 1U << i : 0;
    }
    term.arguments = arguments;
    if (place->turn_loop)
        term.turn = (Turn){place->turn_loop, place->turn_counter->value.real};
    term.pass = term.turn.loop;
    for (const Activity *activity = place->activity; activity; activity = activity->enclosing)
        if (activity->counter)
            term.pass = hash_mix(hash_mix(term.pass, (uintptr_t)activity->counter),
                                 hash_mix((uint64_t)activity->element, activity->counter->value.real.bits));
    return graph_mark(graph, x, arena_copy(graph->arena, &term, 1, sizeof term));
}

Real record_passes(Tracer *tracer, Real x, size_t passes) {
    Graph *graph = tracer->context.graph;
    Value column = value_real(graph_fill(graph, x, passes));
    Term term = {.kind = TERM_PASSES, .count = 1, .arguments = arena_copy(graph->arena, &column, 1, sizeof column)};
    return graph_mark(graph, graph_sum(graph, column.real), arena_copy(graph->arena, &term, 1, sizeof term));
}

Term term_describe(Tracer *tracer, const Expr *call, const Value *arguments) {
    const char *name = call->name;
    Span span = call->span; /* in `y ~ f(x)` the call starts at f */
    if (call->operands[0]->span.source == span.source && call->operands[0]->span.start < span.start)
        span.start = call->operands[0]->span.start;
    return (Term){.span = span,
                  .call = call,
                  .family = call->function
                                ? arena_text(tracer->context.graph->arena, name, (size_t)(strrchr(name, '_') - name))
                                : library_find(tracer->setup.library, name)->family,
                  .function = call->function,
                  .discrete = strcmp(name + strlen(name) - 2, "mf") == 0,
                  .count = call->operand_count,
                  .arguments = arguments};
}

/* alpha + x * beta as an array with a vector for each row of x. */
static Value class_predictors(Tracer *tracer, Value alpha, Value product) {
    Context *context = &tracer->context;
    Shape shape = value_shape(product);
    int rows = shape_rows(&shape), classes = shape_columns(&shape);
    Value *vectors = ARENA_NEW(context->scratch, Value, (size_t)rows + 1);
    uint32_t *positions = ARENA_NEW(context->scratch, uint32_t, (size_t)classes);
    for (int i = 0; i < rows; i++) {
        for (int k = 0; k < classes; k++)
            positions[k] = (uint32_t)(k * rows + i);
        vectors[i] =
            value_binary(context, OP_ADD, alpha, value_take(context, product, shape_vector(classes), positions));
    }
    return rows == 0 ? alpha : shape.form == FORM_MATRIX ? value_stack(context, vectors, rows) : vectors[0];
}

/* Puts the linear predictor in the place of x, alpha and beta. */
static bool rewrite_glm(Tracer *tracer, Term *term) {
    const char *ending = strstr(term->family, "_glm");
    if (!ending || term->function)
        return false;
    Context *context = &tracer->context;
    bool normal = strcmp(term->family, "normal_id_glm") == 0;
    term->family = normal ? "normal" : arena_text(context->graph->arena, term->family, (size_t)(ending - term->family));
    int at = strcmp(term->family, "binomial_logit") == 0 ? 2 : 1;
    int used = strcmp(term->family, "ordered_logistic") == 0 ? 2 : 3;
    Value *arguments = arena_copy(context->scratch, term->arguments, (size_t)term->count, sizeof(Value));
    Value predictor = call_named(tracer, "multiply", (Value[]){arguments[at], arguments[at + used - 1]}, 2);
    if (strcmp(term->family, "categorical_logit") == 0)
        predictor = class_predictors(tracer, arguments[at + 1], predictor);
    else if (used == 3)
        predictor = value_binary(context, OP_ADD, arguments[at + 1], predictor);
    arguments[at] = predictor;
    memmove(arguments + at + 1, arguments + at + used, (size_t)(term->count - at - used) * sizeof(Value));
    term->count -= used - 1;
    term->arguments = arguments;
    return true;
}

/* Whether a user's density only adds up other densities of its own variate, element by element in order. */
static bool only_forwards(Tracer *tracer, Real result, Value variate) {
    Context *context = &tracer->context;
    size_t left = value_size(variate);
    for (bool more = !value_has_parts(variate); more;) {
        const Node *sum = real_as(result, OP_ADD);
        const Term *last = term_of(sum ? sum->operands[1] : result);
        if (last && last->kind == TERM_PASSES)
            last = term_of(last->arguments[0].real);
        if (last && last->kind == TERM_DENSITY && tracer->batch) /* its variate is stacked, and this one is not */
            batch_abandon(tracer, ZERO);
        if (!last || last->kind != TERM_DENSITY || value_has_parts(last->arguments[0]) ||
            value_size(last->arguments[0]) > left)
            return false;
        for (size_t i = value_size(last->arguments[0]); i-- > 0;)
            if (!real_same(value_at(context, last->arguments[0], i), value_at(context, variate, --left)))
                return false;
        if (!sum)
            return left == 0;
        result = sum->operands[0];
    }
    return false;
}

static bool call_ends_in(const Expr *call, const char *suffixes) {
    const char *suffix = strrchr(call->name, '_');
    return suffix && call->operand_count && words_have(suffixes, suffix);
}

bool call_is_density(const Expr *call) {
    return call_ends_in(call, " _lpdf _lupdf _lpmf _lupmf ");
}

Value record_call(Tracer *tracer, const Expr *call, const Value *arguments, Value result) {
    bool tail = call_ends_in(call, " _lcdf _lccdf _cdf ");
    if (result.kind != VALUE_SCALAR || (!tail && !call_is_density(call)))
        return result;
    if (!tail && call->function && only_forwards(tracer, result.real, arguments[0]))
        return result;
    Term term = term_describe(tracer, call, arguments);
    term.kind = tail ? TERM_TAIL : TERM_DENSITY;
    bool as_written = !rewrite_glm(tracer, &term);
    return value_real(marked(tracer, result.real, term, as_written));
}

Real record_truncated(Tracer *tracer, const Term *term, Real density) {
    return marked(tracer, density, *term, true);
}

Real record_increment(Tracer *tracer, const Stmt *stmt, Value added, Real total) {
    return marked(tracer, total, (Term){.kind = TERM_INCREMENT, .span = stmt->span, .count = 1, .arguments = &added},
                  false);
}
