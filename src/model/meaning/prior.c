/* Finding each parameter's prior, and the mass that bounds and orderings leave of it. */
#include "model/meaning/prior.h"

#include <math.h>

#include "base/random.h"
#include "base/special.h"

/* The constrained types on which a family is a proper density, with Stan's Jacobians. */
static const struct {
    const char *type, *families;
} NATIVE_FAMILIES[] = {
    {"simplex", " dirichlet "},
    {"corr_matrix", " lkj_corr "},
    {"cholesky_factor_corr", " lkj_corr_cholesky "},
    {"cov_matrix", " wishart inv_wishart lkj_cov "},
    {"cholesky_factor_cov", " wishart_cholesky inv_wishart_cholesky "},
};

typedef struct {
    Span span;
    Real log_mass;
} Share;

typedef struct {
    Meaning *meaning;
    Prior prior;
    LIST(Share) shares;
    LIST(Real) odd; /* for a prior in part: the pieces that may belong to it, but are no distributions */
} Finder;

static void add_share(Finder *finder, Span span, Real log_mass) {
    if (!real_is(log_mass, 0))
        LIST_PUSH(finder->meaning->arena, finder->shares, (Share){span, log_mass});
}

static _Noreturn void fail_mass(const Meaning *meaning, Span span, const char *reason) {
    meaning_fail(meaning, span,
                 "give each parameter one distribution statement, with T[, ] where bounds cut a distribution that "
                 "depends on other parameters",
                 "the prior cannot be normalised: %s", reason);
}

static bool is_ordered(const Symbol *symbol) {
    return symbol->sized->constraint && words_have(" ordered positive_ordered ", symbol->sized->constraint);
}

static Value bound_at(Meaning *meaning, const Symbol *symbol, size_t element, bool upper) {
    if (!upper && is_ordered(symbol) && symbol->sized->constraint[0] == 'p')
        return value_real(real_number(0));
    Value bound = upper ? symbol->upper : symbol->lower;
    Real x = bound.kind ? value_at(meaning->context, bound, element - symbol->first) : real_number(INFINITY);
    if (real_is_number(x) && isinf(x.number))
        return (Value){0};
    return symbol->value.integer ? value_int(x) : value_real(x);
}

static Value tighter(Meaning *meaning, Op op, Value own, Value declared) {
    if (!own.kind || !declared.kind)
        return own.kind ? own : declared;
    declared.real = graph_binary(meaning->graph, op, own.real, declared.real);
    return declared;
}

static bool same_value(Value a, Value b) {
    if (a.kind != b.kind || value_has_parts(a) || value_size(a) != value_size(b))
        return false;
    for (size_t i = 0; a.kind && i < value_size(a); i++) {
        Cell one = value_cell(a, i), other = value_cell(b, i);
        if (!real_same(one.x, other.x) || one.row != other.row)
            return false;
    }
    return true;
}

static bool covers_categories(const Term *term, Value lower, Value upper) {
    return !term->function && words_have(" categorical categorical_logit ", term->family) &&
           (!lower.kind || lower.real.number <= 1) &&
           (!upper.kind || upper.real.number >= (double)value_size(term->arguments[1]));
}

/* Truncates a unit's term to an element's declared bounds. */
static void cut(Finder *finder, Unit *unit, size_t element) {
    Meaning *meaning = finder->meaning;
    const Symbol *symbol = element_symbol(meaning, element);
    Term *term = &unit->term, whole = *term;
    Value lower = tighter(meaning, OP_MAX, term->lower, bound_at(meaning, symbol, element, false));
    Value upper = tighter(meaning, OP_MIN, term->upper, bound_at(meaning, symbol, element, true));
    if ((same_value(lower, term->lower) && same_value(upper, term->upper)) || covers_categories(term, lower, upper))
        return;
    if (!term_is_scalar(term))
        fail_mass(meaning, term->span,
                  arena_format(meaning->arena,
                               "the bounds of %s may cut this distribution, by a share that is not known",
                               symbol->variable->name));
    term->lower = lower;
    term->upper = upper;
    Real log_mass = term_log_mass(meaning->tracer, term).real;
    if (whole.lower.kind || whole.upper.kind)
        log_mass = graph_subtract(meaning->graph, log_mass, term_log_mass(meaning->tracer, &whole).real);
    if (real_is(log_mass, 0))
        *term = whole;
    add_share(finder, term->span, log_mass);
}

static void check_type(const Meaning *meaning, const Unit *unit, size_t index) {
    const Symbol *symbol = element_symbol(meaning, unit->elements[index]);
    const char *type = symbol->sized->constraint;
    bool fits = !type || (is_ordered(symbol) && unit->count == 1);
    bool whole =
        unit->count == symbol_inner_size(symbol) && (unit->elements[index] - symbol->first) % unit->count == index;
    for (size_t i = 0; i < sizeof NATIVE_FAMILIES / sizeof *NATIVE_FAMILIES; i++)
        if (!unit->term.function && words_have(NATIVE_FAMILIES[i].families, unit->term.family))
            fits = whole && type && strcmp(type, NATIVE_FAMILIES[i].type) == 0;
    if (!fits)
        fail_mass(
            meaning, unit->term.span,
            arena_format(meaning->arena, "this is not a distribution over the type of %s", symbol->variable->name));
}

static void add_unit(Finder *finder, Unit unit) {
    for (size_t i = 0; i < unit.count; i++)
        finder->prior.unit_of[unit.elements[i]] = finder->prior.units.count;
    LIST_PUSH(finder->meaning->arena, finder->prior.units, unit);
}

static void add_observation(Finder *finder, const Term *term, size_t index) {
    Meaning *meaning = finder->meaning;
    Unit unit = {.term = term_observation(meaning->tracer, term, index)};
    unit.count = value_size(unit.term.arguments[0]);
    size_t *elements = ARENA_NEW(meaning->arena, size_t, unit.count);
    unit.elements = elements;
    for (size_t i = 0; i < unit.count; i++) {
        elements[i] = cell_element(meaning, value_cell(unit.term.arguments[0], i));
        if (finder->prior.unit_of[elements[i]] != SIZE_MAX)
            fail_mass(meaning, term->span,
                      arena_format(meaning->arena, "this is a second distribution for %s",
                                   element_label(meaning, elements[i])));
        finder->prior.unit_of[elements[i]] = finder->prior.units.count;
        check_type(meaning, &unit, i);
        cut(finder, &unit, elements[i]);
    }
    add_unit(finder, unit);
}

static void add_piece(Finder *finder, const Piece *piece) {
    Meaning *meaning = finder->meaning;
    const Term *term = term_of(piece->core);
    unsigned traits = real_traits(meaning, piece->value);
    if (piece->side == SIDE_OPEN) {
        LIST_PUSH(meaning->arena, finder->odd, piece->value);
    } else if (piece->is_term && value_is_parameters(meaning, term->arguments[0])) {
        for (size_t i = 0, count = term_observations(term); i < count; i++)
            add_observation(finder, term, i);
    } else if (!(traits & HAS_PARAMETER) || (traits & HAS_DATA_TAIL && piece->weight < 0)) {
        add_share(finder, piece->span, piece->value);
    } else if (finder->prior.stand_ins.kind) {
        LIST_PUSH(meaning->arena, finder->odd, piece->value);
    } else {
        fail_mass(meaning, piece->span, "this is not the distribution of a parameter, so its mass is not known");
    }
}

static size_t *element_run(Meaning *meaning, size_t first, size_t count) {
    size_t *elements = ARENA_NEW(meaning->arena, size_t, count);
    for (size_t i = 0; i < count; i++)
        elements[i] = first + i;
    return elements;
}

/* Bounds that hold parameters would weigh on those. */
static bool may_stand_in(Finder *finder, const Symbol *symbol) {
    unsigned traits = value_traits(finder->meaning, symbol->lower) | value_traits(finder->meaning, symbol->upper);
    return finder->prior.stand_ins.kind && !(traits & HAS_PARAMETER);
}

static void add_stand_in(Finder *finder, const Symbol *symbol, size_t element) {
    add_unit(
        finder,
        (Unit){{.span = symbol->variable->span, .family = ""}, 1, element_run(finder->meaning, element, 1), false});
}

static void add_flat(Finder *finder, const Symbol *symbol, size_t element) {
    Meaning *meaning = finder->meaning;
    Graph *graph = meaning->graph;
    const char *type = symbol->sized->constraint;
    Value *arguments = ARENA_NEW(meaning->arena, Value, 3);
    Unit unit = {.term = {.span = symbol->variable->span, .count = 3, .arguments = arguments}, .count = 1};
    arguments[0] = value_slice(meaning->context, symbol->value, (Shape){0}, element - symbol->first);
    arguments[1] = bound_at(meaning, symbol, element, false);
    arguments[2] = bound_at(meaning, symbol, element, true);
    if (type && strcmp(type, "simplex") == 0) {
        unit.count = symbol_inner_size(symbol);
        unit.term.family = "dirichlet";
        unit.term.count = 2;
        arguments[1] = value_from_column(meaning->context, shape_vector((int)unit.count), false, real_number(1));
        arguments[0] = value_slice(meaning->context, symbol->value, value_shape(arguments[1]), element - symbol->first);
        add_share(finder, unit.term.span, real_number(-log_gamma((double)unit.count)));
    } else if (arguments[1].kind && arguments[2].kind) {
        unit.term.discrete = symbol->value.integer;
        unit.term.family = unit.term.discrete ? "discrete_range" : "uniform";
        Real width = graph_subtract(graph, arguments[2].real, arguments[1].real);
        add_share(finder, unit.term.span,
                  graph_unary(graph, OP_LOG, graph_add(graph, width, real_number(unit.term.discrete))));
    } else if (may_stand_in(finder, symbol)) {
        add_stand_in(finder, symbol, element);
        return;
    } else {
        meaning_fail(meaning, symbol->variable->span, "give it a distribution in the model block",
                     type && !is_ordered(symbol)
                         ? "%s has no prior, so the prior is improper or its mass is not known"
                         : "%s has an improper prior: no statement gives it a distribution, and its range is unbounded",
                     element_label(meaning, element));
    }
    unit.elements = element_run(meaning, element, unit.count);
    add_unit(finder, unit);
}

static bool same_law(const Term *a, const Term *b) {
    bool same = strcmp(a->family, b->family) == 0 && a->count == b->count && same_value(a->lower, b->lower) &&
                same_value(a->upper, b->upper);
    for (int i = 1; same && i < a->count; i++)
        same = same_value(a->arguments[i], b->arguments[i]);
    return same;
}

/* Elements with one distribution fall in each order equally often. */
static void add_ordering(Finder *finder, const Symbol *symbol, size_t first) {
    Meaning *meaning = finder->meaning;
    Prior *prior = &finder->prior;
    size_t count = symbol_inner_size(symbol), leader = prior->unit_of[first];
    Unit *unit = &prior->units.items[leader];
    for (size_t i = 1; i < count; i++) {
        Unit *other = &prior->units.items[prior->unit_of[first + i]];
        if (!same_law(&unit->term, &other->term))
            fail_mass(meaning, other->term.span,
                      arena_format(meaning->arena,
                                   "the ordering of %s cuts distributions that differ, by a share that is not known",
                                   symbol->variable->name));
        other->count = 0;
        prior->unit_of[first + i] = leader;
    }
    *unit = (Unit){unit->term, count, element_run(meaning, first, count), true};
    add_share(finder, unit->term.span, real_number(-log_gamma((double)count + 1)));
}

/* Lets the parameters stand for random values within their bounds, up to e^reach away from a bound or from 0. */
static void bind_random(Meaning *meaning, Random *random, double reach) {
    for (size_t s = 0; s < meaning->symbols.count; s++) {
        Symbol *symbol = &meaning->symbols.items[s];
        if (!symbol_is_parameter(symbol))
            continue;
        Real bounds[] = {symbol->lower.kind ? value_column(meaning->context, symbol->lower) : real_number(-INFINITY),
                         symbol->upper.kind ? value_column(meaning->context, symbol->upper) : real_number(INFINITY)};
        meaning_resolve(meaning, bounds, 2);
        double *values = ARENA_NEW(meaning->arena, double, symbol->count);
        for (size_t i = 0; i < symbol->count; i++) {
            double lower = real_is_constant(bounds[0]) ? constant_at(bounds[0], i) : -INFINITY;
            double upper = real_is_constant(bounds[1]) ? constant_at(bounds[1], i) : INFINITY;
            double u = random_uniform(random), far = exp(reach * (2 * u - 1));
            bool negative = !symbol->sized->constraint && random_bits(random) & 1;
            double x = isfinite(lower) ? (isfinite(upper) ? lower + u * (upper - lower) : lower + far)
                                       : (isfinite(upper) ? upper - far : (negative ? -far : far));
            values[i] = symbol->value.integer ? round(x) : x;
        }
        symbol->actual = graph_data(meaning->graph, values, symbol->count);
    }
}

/* The sum of the shares at the parameters' present values. `values` gets each share, and `size` the sum of their sizes.
 */
static double total_share(Finder *finder, Real *values, double *size) {
    double total = *size = 0;
    for (size_t i = 0; i < finder->shares.count; i++)
        values[i] = finder->shares.items[i].log_mass;
    meaning_resolve(finder->meaning, values, finder->shares.count);
    for (size_t i = 0; i < finder->shares.count; i++) {
        total += values[i].number;
        *size += fabs(values[i].number);
    }
    return total;
}

/* Shares may hold parameters and yet add up to a constant: half of a normal whatever its scale, or a cut that the
 * program makes up for by hand. Trying points of very different sizes tells. */
static double constant_total(Finder *finder) {
    static const double REACHES[] = {1, 1, 2, 2, 5, 5, 5, 12, 12, 12, 25, 25, 25, 25};
    Meaning *meaning = finder->meaning;
    size_t count = finder->shares.count, varying = 0;
    while (varying < count && !(real_traits(meaning, finder->shares.items[varying].log_mass) & HAS_PARAMETER))
        varying++;
    Real *first = ARENA_NEW(meaning->arena, Real, count), *other = ARENA_NEW(meaning->arena, Real, count);
    Random random = random_stream(0, 0, 0, 0);
    double total = varying == count ? total_share(finder, first, &(double){0}) : NAN, size;
    for (size_t trial = 0; varying < count && trial < sizeof REACHES / sizeof *REACHES; trial++) {
        bind_random(meaning, &random, REACHES[trial]);
        if (!isfinite(total)) {
            total = total_share(finder, first, &size);
            continue;
        }
        double again = total_share(finder, other, &size);
        if (!isfinite(again) || fabs(again - total) <= 1e-9 * (1 + size))
            continue;
        while (varying + 1 < count && fabs(first[varying].number - other[varying].number) < 1e-12)
            varying++;
        fail_mass(meaning, finder->shares.items[varying].span,
                  "the mass that bounds leave of this depends on other parameters");
    }
    for (size_t i = 0; !isfinite(total) && i < count; i++)
        if (!isfinite(first[i].number) || i + 1 == count)
            fail_mass(meaning, finder->shares.items[i].span, "the bounds leave this no mass");
    for (size_t s = 0; s < meaning->symbols.count; s++)
        if (symbol_is_parameter(&meaning->symbols.items[s]))
            meaning->symbols.items[s].actual = meaning->symbols.items[s].input;
    return total;
}

Prior prior_find(Meaning *meaning) {
    meaning_demand_split(meaning);
    return prior_find_in_part(meaning, (Value){0});
}

Prior prior_find_in_part(Meaning *meaning, Value stand_ins) {
    Finder finder = {.meaning = meaning, .prior.stand_ins = stand_ins};
    size_t *unit_of = finder.prior.unit_of = ARENA_NEW(meaning->arena, size_t, meaning->element_count);
    for (size_t i = 0; i < meaning->element_count; i++)
        unit_of[i] = SIZE_MAX;
    for (size_t i = 0; i < meaning->pieces.count; i++)
        if (meaning->pieces.items[i].side != SIDE_LIKELIHOOD)
            add_piece(&finder, &meaning->pieces.items[i]);
    const bool *odd = symbols_in(meaning, finder.odd.items, finder.odd.count);
    for (size_t s = 0; s < meaning->symbols.count; s++) {
        const Symbol *symbol = &meaning->symbols.items[s];
        size_t end = symbol_is_parameter(symbol) ? symbol->first + symbol->count : 0;
        for (size_t element = symbol->first; element < end; element++) {
            if (odd[s] && (unit_of[element] != SIZE_MAX || !may_stand_in(&finder, symbol)))
                fail_mass(meaning, symbol->variable->span, "this is in a term that is no distribution");
            if (unit_of[element] == SIZE_MAX)
                (odd[s] ? add_stand_in : add_flat)(&finder, symbol, element);
        }
        for (size_t element = symbol->first; is_ordered(symbol) && element < end; element += symbol_inner_size(symbol))
            add_ordering(&finder, symbol, element);
    }
    if (real_traits(meaning, tracer_effects(meaning->tracer)->jacobian) & HAS_PARAMETER)
        fail_mass(meaning, meaning->model->program->blocks[BLOCK_TRANSFORMED_PARAMETERS]->span,
                  "`jacobian +=` changes its mass by a share that is not known");
    prior_check_order(meaning, &finder.prior);
    finder.prior.log_mass = constant_total(&finder);
    return finder.prior;
}

double prior_evidence_mass(Meaning *meaning, const Prior *prior) {
    for (size_t i = 0; fabs(prior->log_mass) > 1e-12 && i < meaning->pieces.count; i++)
        if (meaning->pieces.items[i].loose)
            piece_fail_open(meaning, &meaning->pieces.items[i],
                            "it is a constant, and may be meant to normalise the prior");
    return prior->log_mass;
}
