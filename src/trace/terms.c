/* Taking recorded terms apart into observations. */
#include "base/words.h"
#include "trace/tracer.h"

enum { OBSERVATIONS_APART_MAX = 256 };

/* The rank of each argument of one observation, for the families that are not made of scalars. */
static const struct {
    const char *families, *ranks;
} CONTAINER_FAMILIES[] = {
    {" categorical categorical_logit ", "01"},
    {" ordered_logistic ordered_probit ", "001"},
    {" dirichlet multinomial multinomial_logit dirichlet_multinomial ", "11"},
    {" multi_normal multi_normal_prec multi_normal_cholesky ", "112"},
    {" multi_student_t multi_student_t_cholesky ", "1012"},
    {" lkj_corr lkj_corr_cholesky lkj_cov wishart inv_wishart wishart_cholesky inv_wishart_cholesky multi_gp "
     "multi_gp_cholesky matrix_normal_prec gaussian_dlm_obs ",
     "999999999"},
};

static const char *argument_ranks(const Term *term) {

    for (size_t i = 0; i < sizeof CONTAINER_FAMILIES / sizeof *CONTAINER_FAMILIES; i++)
        if (words_have(CONTAINER_FAMILIES[i].families, term->family))
            return CONTAINER_FAMILIES[i].ranks;
    return NULL;
}

bool term_is_scalar(const Term *term) {
    return !term->function && !argument_ranks(term);
}

int term_argument_rank(const Term *term, int argument) {
    const char *ranks = argument_ranks(term);
    return ranks ? ranks[argument] - '0' : 0;
}

/* Whether each observation has its own element of the argument. */
static bool is_spread(const Term *term, const char *ranks, int argument) {
    if (term->passes)
        return argument < STACKED_MAX && term->stacked >> argument & 1;
    if (term->function || term->arguments[argument].kind != VALUE_TENSOR)
        return false;
    return !ranks || shape_rank(&term->arguments[argument].tensor->shape) > ranks[argument] - '0';
}

bool term_is_vectorised(const Term *term) {
    const char *ranks = argument_ranks(term);
    for (int i = 0; i < term->count; i++)
        if (is_spread(term, ranks, i))
            return true;
    return false;
}

size_t term_observations(const Term *term) {
    if (term->passes)
        return term->passes;
    const char *ranks = argument_ranks(term);
    for (int i = 0; i < term->count; i++)
        if (is_spread(term, ranks, i))
            return ranks ? (size_t)value_length(term->arguments[i]) : value_size(term->arguments[i]);
    return 1;
}

Term term_observation(Tracer *tracer, const Term *term, size_t index) {
    Context *context = &tracer->context;
    const char *ranks = argument_ranks(term);
    Value *arguments = arena_copy(context->scratch, term->arguments, (size_t)term->count, sizeof(Value));
    for (int i = 0; i < term->count; i++) {
        if (!is_spread(term, ranks, i))
            continue;
        if (term->passes || (ranks && ranks[i] != '0'))
            arguments[i] = value_element(context, arguments[i], (int)index);
        else
            arguments[i] = value_slice(context, arguments[i], (Shape){0}, index);
    }
    Term one = *term;
    one.arguments = arguments;
    one.passes = 0;
    return one;
}

typedef struct {
    Term one;
    Value (*apply)(Tracer *tracer, const Term *one);
    Value result;
} Mapping;

static void apply_to_columns(Tracer *tracer, void *closure) {
    Mapping *mapping = closure;
    mapping->result = batch_stack(tracer, mapping->apply(tracer, &mapping->one));
}

static bool map_on_columns(Tracer *tracer, const Term *term, Mapping *mapping) {
    mapping->one = term_observation(tracer, term, 0);
    Value *arguments = (Value *)mapping->one.arguments;
    for (int i = 0; i < term->count; i++) {
        if (!is_spread(term, argument_ranks(term), i))
            continue;
        if (value_size(arguments[i]) == 0 || value_size(arguments[i]) > BATCHED_TENSOR_MAX)
            return false;
        arguments[i] = batch_unstack(tracer, term->arguments[i], value_shape(arguments[i]));
    }
    return batch_job(tracer, term_observations(term), apply_to_columns, mapping);
}

Value term_map(Tracer *tracer, const Term *term, Value (*apply)(Tracer *tracer, const Term *one)) {
    size_t count = term_observations(term);
    Mapping mapping = {.apply = apply};
    if (count > OBSERVATIONS_APART_MAX && map_on_columns(tracer, term, &mapping))
        return mapping.result;
    Value *results = ARENA_NEW(tracer->context.scratch, Value, count);
    for (size_t i = 0; i < count; i++) {
        Term one = term_observation(tracer, term, i);
        results[i] = apply(tracer, &one);
    }
    return value_stack(&tracer->context, results, (int)count);
}

static Value untruncated_sum(Tracer *tracer, const Term *term) {
    return value_real(value_sum(&tracer->context, term_untruncated(tracer, term)));
}

Value term_log_densities(Tracer *tracer, const Term *term) {
    Context *context = &tracer->context;
    size_t count = term_observations(term);
    tracer->place.site = (Site){.span = term->span};
    if (term->passes && !term_is_scalar(term))
        return term_map(tracer, term, term_log_densities);
    Value each = term_untruncated(tracer, term);
    if (value_size(each) != count)
        each =
            count ? term_map(tracer, term, untruncated_sum) : value_from_cells(context, shape_vector(0), false, NULL);
    if (!term->lower.kind && !term->upper.kind)
        return each;
    Value mass = term_log_mass(tracer, term);
    if (term->function)
        mass.real = graph_multiply(context->graph, real_number((double)value_size(term->arguments[0])), mass.real);
    return value_binary(context, OP_SUBTRACT, each, mass);
}
