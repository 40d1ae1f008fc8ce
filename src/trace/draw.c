/* Drawing a term's variate. A truncated one comes from inverting the cdf, which takes the same steps in every lane. */
#include <math.h>

#include "trace/tracer.h"

/* The search runs over asinh(x), so that it ends with all digits of an x of any size. */
enum { REAL_HALVINGS = 62, INT_HALVINGS = 40 };
static const double REAL_REACH = 700, INT_REACH = 22.1;

static _Noreturn void fail_undrawable(Tracer *tracer, const Term *term) {
    tracer_halt(tracer, STOP_ERROR, "%s cannot be drawn from, since there is no function %s_rng for these arguments",
                term->family, term->family);
}

static bool takes_same(const Function *rng, const Function *density) {
    if (rng->argument_count != density->argument_count - 1 || !rng->body)
        return false;
    for (int i = 0; i < density->argument_count; i++) {
        const Type *own = i ? &rng->arguments[i - 1].type : &rng->result, *wanted = &density->arguments[i].type;
        if (own->kind != wanted->kind || own->array_rank != wanted->array_rank)
            return false;
    }
    return true;
}

static Value draw_users(Tracer *tracer, const Term *term) {
    const Program *program = tracer->setup.program;
    const char *name = arena_format(tracer->context.scratch, "%s_rng", term->family);
    for (int i = 0; i < program->function_count; i++)
        if (strcmp(program->functions[i]->name, name) == 0 && takes_same(program->functions[i], term->function))
            return call_function(tracer, program->functions[i], term->arguments + 1, false);
    fail_undrawable(tracer, term);
}

static Value call_rng(Tracer *tracer, const Term *term, const char *family, const Value *arguments, int count) {
    const char *name = arena_format(tracer->context.scratch, "%s_rng", family);
    if (!builtin_exists(library_find(tracer->setup.library, name)))
        fail_undrawable(tracer, term);
    return call_named(tracer, name, arguments, count);
}

/* Some generators are told the size or the total that the density reads off its variate. */
static Value draw_container(Tracer *tracer, const Term *term) {
    Value arguments[PRIMITIVE_ARITY_MAX], variate = term->arguments[0];
    int count = 0;
    if (strncmp(term->family, "lkj_corr", strlen("lkj_corr")) == 0)
        arguments[count++] = value_count((size_t)variate.tensor->shape.sizes[0]);
    for (int i = 1; i < term->count; i++)
        arguments[count++] = term->arguments[i];
    if (strstr(term->family, "multinomial"))
        arguments[count++] = value_int(value_sum(&tracer->context, variate));
    return call_rng(tracer, term, term->family, arguments, count);
}

/* A generator draws as often as its arguments have elements. */
static Value draw_scalars(Tracer *tracer, const Term *term, Shape shape) {
    Value arguments[PRIMITIVE_ARITY_MAX] = {value_real(ZERO), value_real(ONE)};
    const char *family = term->count == 1 ? "normal" : term->family; /* std_normal has no argument to repeat */
    for (int i = 1; i < term->count; i++)
        arguments[i - 1] = term->arguments[i];
    if (arguments[0].kind == VALUE_SCALAR)
        arguments[0] = value_reshape(&tracer->context, arguments[0], shape);
    if (strcmp(family, "binomial_logit") == 0) {
        family = "binomial";
        arguments[1] = value_unary(&tracer->context, OP_INV_LOGIT, arguments[1]);
    }
    return call_rng(tracer, term, family, arguments, term->count == 1 ? 2 : term->count - 1);
}

static Value apply(Tracer *tracer, const char *name, Value x) {
    return call_named(tracer, name, &x, 1);
}

static Value clamped(Context *context, const Term *term, Value x) {
    if (term->lower.kind)
        x = value_binary(context, OP_MAX, x, term->lower);
    return term->upper.kind ? value_binary(context, OP_MIN, x, term->upper) : x;
}

/* Mirrored where that puts the interval in the lower tail, whose logarithm keeps its digits. */
static Value invert_normal(Tracer *tracer, const Term *term, Value log_u) {
    Context *context = &tracer->context;
    Value mu = term->count > 1 ? term->arguments[1] : value_real(ZERO);
    Value sigma = term->count > 1 ? term->arguments[2] : value_real(ONE);
    Value bounds[2] = {term->lower, term->upper};
    for (int i = 0; i < 2; i++)
        bounds[i] = bounds[i].kind
                        ? value_binary(context, OP_DIVIDE, value_binary(context, OP_SUBTRACT, bounds[i], mu), sigma)
                        : value_real(real_number(i ? INFINITY : -INFINITY));
    Value z = call_named(tracer, "std_normal_between", (Value[]){bounds[0], bounds[1], log_u}, 3);
    return value_binary(context, OP_ADD, mu, value_binary(context, OP_MULTIPLY, sigma, z));
}

static Value variate_at(Tracer *tracer, const Term *term, Value t) {
    Value x = apply(tracer, "sinh", t);
    x = clamped(&tracer->context, term, term->discrete ? apply(tracer, "floor", x) : x);
    x.integer = term->discrete;
    return x;
}

/* The least x that has the share u of the mass at or below it; or, with no upper bound, the greatest that has it at
 * or above. */
static Value invert(Tracer *tracer, const Term *term, Value log_u) {
    Context *context = &tracer->context;
    Value wanted = value_binary(context, OP_ADD, log_u, term_log_mass(tracer, term));
    bool from_above = !term->upper.kind;
    double width = term->discrete ? INT_REACH : REAL_REACH;
    Value t = value_real(real_number(from_above ? -width : width));
    for (int i = 0; i < (term->discrete ? INT_HALVINGS : REAL_HALVINGS); i++, width /= 2) {
        Value step = value_real(real_number(from_above ? width : -width));
        Term part = *term;
        *(from_above ? &part.lower : &part.upper) = variate_at(tracer, term, value_binary(context, OP_ADD, t, step));
        Value enough = value_binary(context, OP_LESS_EQUAL, wanted, term_log_mass(tracer, &part));
        t = value_binary(context, OP_ADD, t, value_binary(context, OP_MULTIPLY, enough, step));
    }
    return variate_at(tracer, term, t);
}

static Value draw_truncated(Tracer *tracer, const Term *term, Shape shape) {
    Context *context = &tracer->context;
    Value unit[] = {value_reshape(context, value_real(ZERO), shape), value_real(ONE)};
    Value log_u = value_unary(context, OP_LOG, call_named(tracer, "uniform_rng", unit, 2));
    if (!term->function && (strcmp(term->family, "normal") == 0 || term->count == 1))
        return clamped(context, term, invert_normal(tracer, term, log_u));
    return invert(tracer, term, log_u);
}

Value term_draw(Tracer *tracer, const Term *term) {
    size_t count = term_observations(term);
    Shape shape = count == 1 ? (Shape){0} : shape_array((int)count);
    tracer->place.site = (Site){.span = term->span};
    if (count == 0)
        return term->arguments[0];
    if (term->passes && !term_is_scalar(term))
        return term_map(tracer, term, term_draw);
    if (count == 1 && term_is_scalar(term)) {
        Term one = term_observation(tracer, term, 0);
        return one.lower.kind || one.upper.kind ? draw_truncated(tracer, &one, shape)
                                                : draw_scalars(tracer, &one, shape);
    }
    if (term->lower.kind || term->upper.kind) {
        if (term->function && term->arguments[0].kind != VALUE_SCALAR)
            fail_undrawable(tracer, term);
        return draw_truncated(tracer, term, shape);
    }
    if (term->function)
        return draw_users(tracer, term);
    return term_is_scalar(term) ? draw_scalars(tracer, term, shape) : term_map(tracer, term, draw_container);
}
