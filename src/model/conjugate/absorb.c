/* Reading each piece of the target as factors of a conjugate posterior. Constants are left out here; the evidence gets
 * them from the target itself. */
#include <math.h>

#include "base/linalg.h"
#include "model/conjugate/internal.h"

enum { DEPTH_MAX = 500 };

/* One observation of a term. */
typedef struct {
    Conjugate *conjugate;
    const Meaning *meaning;
    Term term;
    double weight;
    Outcome outcome;
} Reading;

static _Noreturn void refuse_argument(const Reading *reading, int argument, const char *wanted) {
    const Term *term = &reading->term;
    bool as_written = term->call->operand_count == term->count;
    Span span = as_written ? term->call->operands[argument]->span : term->span;
    conjugate_refuse(reading->conjugate, span, "%s of %s would have to be %s",
                     argument ? "this argument" : "the variate", term->family, wanted);
}

static Cell cell_at(const Reading *reading, int argument) {
    return value_cell(reading->term.arguments[argument], 0);
}

static double known_at(const Reading *reading, int argument, size_t position) {
    Real x = value_cell(reading->term.arguments[argument], position).x;
    if (!real_is_number(x))
        refuse_argument(reading, argument, "known, and not depend on a parameter");
    return x.number;
}

static double known(const Reading *reading, int argument) {
    return known_at(reading, argument, 0);
}

static Monomial monomial(const Reading *reading, int argument) {
    Monomial form;
    if (!monomial_of(reading->meaning, cell_at(reading, argument), &form))
        refuse_argument(reading, argument, "a multiple of one parameter, or of a power of one");
    return form;
}

static Affine *fresh_form(Conjugate *conjugate) {
    conjugate->form.offset = 0;
    conjugate->form.entries.count = 0;
    return &conjugate->form;
}

/* An element, or with factor -1 one minus it; `shift` is added to the cell first. */
static bool chance_of(Conjugate *conjugate, Cell cell, double shift, Monomial *chance) {
    Affine *form = fresh_form(conjugate);
    if (!affine_add(conjugate->meaning, form, cell, 1) || form->entries.count != 1)
        return false;
    Entry entry = form->entries.items[0];
    *chance = (Monomial){entry.weight, 1, entry.element, false};
    return (entry.weight == 1 && form->offset + shift == 0) || (entry.weight == -1 && form->offset + shift == 1);
}

static void add_trials(Reading *reading, int argument, double successes, double failures) {
    Monomial *chance = &reading->outcome.parameter;
    if (!chance_of(reading->conjugate, cell_at(reading, argument), 0, chance))
        refuse_argument(reading, argument, "a parameter, or one minus a parameter");
    absorb_chance(reading->conjugate, chance->element, reading->weight * (chance->factor > 0 ? successes : failures),
                  reading->weight * (chance->factor > 0 ? failures : successes));
}

static void add_rate(Reading *reading, Monomial x, double power, double rate) {
    reading->outcome.parameter = x;
    absorb_rate(reading->conjugate, x, reading->weight * power, reading->weight * rate);
}

static Monomial inverted(Monomial x) {
    return (Monomial){1 / x.factor, -x.power, x.element, x.signless};
}

static void read_bernoulli(Reading *r) {
    add_trials(r, 1, known(r, 0), 1 - known(r, 0));
}

static void read_binomial(Reading *r) {
    r->outcome.trials = known(r, 1);
    add_trials(r, 2, known(r, 0), known(r, 1) - known(r, 0));
}

static void read_beta(Reading *r) {
    add_trials(r, 0, known(r, 1) - 1, known(r, 2) - 1);
}

static void read_beta_proportion(Reading *r) {
    add_trials(r, 0, known(r, 1) * known(r, 2) - 1, (1 - known(r, 1)) * known(r, 2) - 1);
}

static void read_uniform(Reading *r) {
    double lower = known(r, 1), upper = known(r, 2);
    size_t element = cell_element(r->meaning, cell_at(r, 0));
    if (element == NO_ELEMENT)
        refuse_argument(r, 0, "a parameter");
    kernel_narrow(r->conjugate, element, lower, upper);
}

static void read_poisson(Reading *r) {
    add_rate(r, monomial(r, 1), known(r, 0), 1);
}

static void read_poisson_log(Reading *r) {
    Monomial rate;
    if (!monomial_of_exp(r->meaning, cell_at(r, 1), &rate))
        refuse_argument(r, 1, "the logarithm of a multiple of one parameter");
    add_rate(r, rate, known(r, 0), 1);
}

/* Either the variate or the rate may hold the parameter. */
static void add_gamma(Reading *r, double shape, int rate, bool inverse) {
    if (real_is_number(cell_at(r, 0).x))
        add_rate(r, monomial(r, rate), shape, inverse ? 1 / known(r, 0) : known(r, 0));
    else
        add_rate(r, inverse ? inverted(monomial(r, 0)) : monomial(r, 0), inverse ? shape + 1 : shape - 1,
                 known(r, rate));
}

static void read_exponential(Reading *r) {
    add_gamma(r, 1, 1, false);
}

static void read_gamma(Reading *r) {
    add_gamma(r, known(r, 1), 2, false);
}

static void read_inv_gamma(Reading *r) {
    add_gamma(r, known(r, 1), 2, true);
}

static void read_chi_square(Reading *r) {
    add_rate(r, monomial(r, 0), known(r, 1) / 2 - 1, 0.5);
}

static void read_inv_chi_square(Reading *r) {
    double nu = known(r, 1), sum_of_squares = r->term.count == 3 ? nu * known(r, 2) * known(r, 2) : 1;
    add_rate(r, inverted(monomial(r, 0)), nu / 2 + 1, sum_of_squares / 2);
}

static void add_linear(Reading *r, Affine *form, int argument, size_t position, double weight) {
    if (!affine_add(r->meaning, form, value_cell(r->term.arguments[argument], position), weight))
        refuse_argument(r, argument, "linear in the parameters");
}

static void read_normal(Reading *r) {
    Affine *residual = fresh_form(r->conjugate);
    bool standard = r->term.count == 1;
    r->outcome.parameter = standard ? (Monomial){1, 0, NO_ELEMENT, false} : monomial(r, 2);
    if (!standard)
        add_linear(r, residual, 1, 0, 1);
    r->outcome.mean = *residual;
    if (strcmp(r->term.family, "lognormal") == 0)
        residual->offset -= log(known(r, 0));
    else
        add_linear(r, residual, 0, 0, -1);
    r->outcome.mean.entries.items = residual->entries.items;
    absorb_residual(r->conjugate, residual, r->outcome.parameter, r->weight);
}

/* Splits a matrix argument into numbers and a power of one parameter that multiplies them all. */
static Monomial scaled_matrix(Reading *r, int argument, double *numbers) {
    Value matrix = r->term.arguments[argument];
    Monomial common = {0, 0, NO_ELEMENT, false};
    for (size_t i = 0; i < value_size(matrix); i++) {
        Monomial entry;
        bool fits = signed_monomial_of(r->meaning, value_cell(matrix, i), &entry);
        if (fits && common.factor == 0)
            common = entry;
        if (!fits || (entry.factor != 0 && (entry.element != common.element || entry.power != common.power)))
            refuse_argument(r, argument, "a known matrix, or one times a power of one parameter");
        numbers[i] = entry.factor;
    }
    common.factor = 1;
    return common;
}

/* The rows of `whitening` turn the residuals into independent ones. */
static void read_multi_normal(Reading *r) {
    size_t n = value_size(r->term.arguments[0]);
    Arena *scratch = r->meaning->context->scratch;
    double *factor = ARENA_NEW(scratch, double, n *n), *whitening = ARENA_NEW(scratch, double, n *n);
    bool precision = strstr(r->term.family, "_prec"), cholesky = strstr(r->term.family, "_cholesky");
    Monomial sd = scaled_matrix(r, 2, factor);
    sd.power *= cholesky ? 1 : precision ? -0.5 : 0.5;
    if (!cholesky && !linalg_cholesky(n, factor))
        refuse_argument(r, 2, "positive definite");
    for (size_t i = 0; i < n; i++)
        whitening[i * n + i] = 1;
    if (!precision)
        linalg_solve_lower(AS_IS, n, n, factor, whitening);
    for (size_t i = 0; i < n; i++) {
        Affine *residual = fresh_form(r->conjugate);
        for (size_t j = 0; j < n; j++) {
            double weight = precision ? factor[i * n + j] : whitening[j * n + i];
            add_linear(r, residual, 1, j, weight);
            add_linear(r, residual, 0, j, -weight);
        }
        absorb_residual(r->conjugate, residual, sd, r->weight);
    }
}

/* The first element of the whole simplex that an argument is. */
static size_t simplex_at(Reading *r, int argument) {
    Value x = r->term.arguments[argument];
    size_t first = cell_element(r->meaning, value_cell(x, 0)), count = value_size(x);
    const Symbol *symbol = first == NO_ELEMENT ? NULL : element_symbol(r->meaning, first);
    bool whole =
        symbol && is_share(symbol) && symbol_inner_size(symbol) == count && (first - symbol->first) % count == 0;
    bool is_input = whole && x.tensor->has_column && real_same(x.tensor->column, symbol->input);
    for (size_t i = 1; whole && !is_input && i < count; i++)
        whole = cell_element(r->meaning, value_cell(x, i)) == first + i;
    if (!whole)
        refuse_argument(r, argument, "a parameter of the type simplex");
    r->outcome.parameter.element = first;
    return first;
}

static void read_dirichlet(Reading *r) {
    for (size_t i = 0, first = simplex_at(r, 0); i < value_size(r->term.arguments[0]); i++)
        absorb_share(r->conjugate, first + i, r->weight * (known_at(r, 1, i) - 1));
}

static void read_categorical(Reading *r) {
    absorb_share(r->conjugate, simplex_at(r, 1) + (size_t)known(r, 0) - 1, r->weight);
}

static void read_multinomial(Reading *r) {
    for (size_t i = 0, first = simplex_at(r, 1); i < value_size(r->term.arguments[0]); i++)
        absorb_share(r->conjugate, first + i, r->weight * known_at(r, 0, i));
}

static const struct Family {
    const char *names;
    void (*read)(Reading *reading);
    OutcomeKind outcome;
} FAMILIES[] = {
    {" bernoulli ", read_bernoulli, OUTCOME_BERNOULLI},
    {" binomial ", read_binomial, OUTCOME_BINOMIAL},
    {" beta ", read_beta, OUTCOME_OTHER},
    {" beta_proportion ", read_beta_proportion, OUTCOME_OTHER},
    {" uniform ", read_uniform, OUTCOME_OTHER},
    {" poisson ", read_poisson, OUTCOME_POISSON},
    {" poisson_log ", read_poisson_log, OUTCOME_POISSON},
    {" exponential ", read_exponential, OUTCOME_EXPONENTIAL},
    {" gamma ", read_gamma, OUTCOME_OTHER},
    {" inv_gamma ", read_inv_gamma, OUTCOME_OTHER},
    {" chi_square ", read_chi_square, OUTCOME_OTHER},
    {" inv_chi_square scaled_inv_chi_square ", read_inv_chi_square, OUTCOME_OTHER},
    {" normal std_normal ", read_normal, OUTCOME_NORMAL},
    {" lognormal ", read_normal, OUTCOME_OTHER},
    {" multi_normal multi_normal_prec multi_normal_cholesky ", read_multi_normal, OUTCOME_OTHER},
    {" dirichlet ", read_dirichlet, OUTCOME_OTHER},
    {" categorical ", read_categorical, OUTCOME_CATEGORICAL},
    {" multinomial ", read_multinomial, OUTCOME_MULTINOMIAL},
};

static bool has_parameter(const Term *term, int from) {
    for (int i = from; i < term->count; i++)
        for (size_t k = 0; k < value_size(term->arguments[i]); k++)
            if (!real_is_number(value_cell(term->arguments[i], k).x))
                return true;
    return false;
}

static void read_truncation(Reading *r) {
    const Term *term = &r->term;
    size_t element = cell_element(r->meaning, cell_at(r, 0));
    Real lower = term->lower.kind ? term->lower.real : real_number(-INFINITY);
    Real upper = term->upper.kind ? term->upper.real : real_number(INFINITY);
    if (element == NO_ELEMENT || has_parameter(term, 1) || !real_is_number(lower) || !real_is_number(upper))
        conjugate_refuse(r->conjugate, term->span, "the mass that the truncation leaves depends on a parameter");
    kernel_narrow(r->conjugate, element, lower.number, upper.number);
}

/* The observations from `first` to `end`. */
static void absorb_density(Conjugate *conjugate, const Term *term, size_t first, size_t end, double weight) {
    Meaning *meaning = conjugate->meaning;
    const struct Family *family = FAMILIES, *none = FAMILIES + sizeof FAMILIES / sizeof *FAMILIES;
    while (family < none && !words_have(family->names, term->family))
        family++;
    if (family == none)
        conjugate_refuse(conjugate, term->span, "%s is not part of a conjugate pair", term->family);
    if (weight < 0)
        conjugate_refuse(conjugate, term->span, "this density is subtracted");
    for (size_t i = first; i < end; i++) {
        ArenaMark mark = arena_mark(meaning->context->scratch);
        Reading reading = {
            conjugate, meaning, term_observation(meaning->tracer, term, i), weight, {.kind = family->outcome}};
        if (has_parameter(&reading.term, 0)) {
            if (term->lower.kind || term->upper.kind)
                read_truncation(&reading);
            family->read(&reading);
        } else {
            reading.outcome.kind = OUTCOME_OTHER;
        }
        if (strcmp(term->family, "multinomial") == 0)
            reading.outcome.trials = value_sum(meaning->context, reading.term.arguments[0]).number;
        if (conjugate->observed)
            note_outcome(conjugate, term, &reading.outcome);
        arena_release(meaning->context->scratch, mark);
    }
}

/* A logarithm or a power of a parameter, as in a density that is written out by hand. */
static bool absorb_plain(Conjugate *conjugate, Cell cell, double weight) {
    Monomial x;
    Op op = real_node(cell.x)->op;
    if (monomial_of_exp(conjugate->meaning, cell, &x))
        absorb_rate(conjugate, x, weight, 0);
    else if (monomial_of(conjugate->meaning, cell, &x) && x.element != NO_ELEMENT)
        absorb_rate(conjugate, (Monomial){x.factor, x.power, x.element, true}, 0, -weight);
    else if ((op == OP_LOG || op == OP_LOG1P) && chance_of(conjugate, cell_operand(cell, 0), op == OP_LOG1P, &x))
        absorb_chance(conjugate, x.element, x.factor > 0 ? weight : 0, x.factor > 0 ? 0 : weight);
    else
        return false;
    return true;
}

static void absorb_cell(Conjugate *conjugate, Cell cell, double weight, int depth) {
    while (weight != 0 && real_traits(conjugate->meaning, cell.x) & HAS_PARAMETER) {
        const Node *node = real_node(cell.x);
        const Term *term = term_of(cell.x);
        bool truncated = term && (term->lower.kind || term->upper.kind);
        Cell a = node->count ? cell_operand(cell, 0) : cell, b = node->count > 1 ? cell_operand(cell, 1) : cell;
        if (depth > DEPTH_MAX) {
            conjugate_refuse(conjugate, conjugate->span, "this is nested too deeply to tell");
        } else if (term && term->kind == TERM_DENSITY && !term->function) {
            absorb_density(conjugate, term, cell.row, term->passes ? cell.row + 1 : term_observations(term), weight);
            return;
        } else if (term && !truncated && (!term_is_call(term) || term->function)) {
            conjugate->observed = false;
            cell = a;
        } else if (node->op == OP_ADD || node->op == OP_SUBTRACT) {
            absorb_cell(conjugate, b, node->op == OP_ADD ? weight : -weight, depth + 1);
            cell = a;
        } else if (node->op == OP_NEGATE || (node->op == OP_MULTIPLY && real_is_number(a.x))) {
            weight *= node->op == OP_NEGATE ? -1 : a.x.number;
            cell = node->op == OP_NEGATE ? a : b;
        } else if (node->op == OP_MULTIPLY && real_is_number(b.x)) {
            weight *= b.x.number;
            cell = a;
        } else if (node->op == OP_SUM) {
            for (size_t row = 0; row < real_rows(node->operands[0]); row++)
                absorb_cell(conjugate, cell_source(node->operands[0], row), weight, depth + 1);
            return;
        } else if (absorb_plain(conjugate, cell, weight)) {
            return;
        } else {
            conjugate_refuse(conjugate, conjugate->span,
                             "this does not have the form of a conjugate prior or likelihood");
        }
    }
}

/* The likelihood goes first, so that a mismatch is laid to the prior. */
void absorb_pieces(Conjugate *conjugate) {
    const Meaning *meaning = conjugate->meaning;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < meaning->pieces.count; i++) {
            const Piece *piece = &meaning->pieces.items[i];
            if ((piece->side == SIDE_LIKELIHOOD) != (pass == 0))
                continue;
            if (piece->conditional)
                conjugate_refuse(conjugate, piece->span, "whether this runs depends on a parameter");
            conjugate->span = piece->span;
            conjugate->observed =
                piece->is_term &&
                !(value_traits(conjugate->meaning, term_of(piece->core)->arguments[0]) & HAS_PARAMETER);
            const Term *term = term_of(piece->core);
            if (piece->passes && piece->is_term && !term->function &&
                real_traits(conjugate->meaning, piece->core) & HAS_PARAMETER) {
                absorb_density(conjugate, term, 0, piece->passes, 1);
                continue;
            }
            for (size_t row = 0; row == 0 || row < piece->passes; row++)
                absorb_cell(conjugate, cell_source(piece->core, row), piece->weight * constant_at(piece->scale, row),
                            0);
        }
    }
}
