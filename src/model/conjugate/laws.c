/* The posterior and the predictive distributions by name. */
#include <math.h>

#include "model/conjugate/internal.h"

enum { OUTCOMES_KEPT = 12 };

static uint64_t outcome_hash(const Outcome *outcome) {
    const double numbers[] = {
        outcome->kind,   outcome->parameter.factor, outcome->parameter.power, (double)outcome->parameter.element,
        outcome->trials, outcome->mean.offset};
    uint64_t hash = hash_bytes(0, numbers, sizeof numbers);
    for (size_t i = 0; i < outcome->mean.entries.count; i++)
        hash = hash_bytes(hash, &outcome->mean.entries.items[i], sizeof(Entry));
    return hash;
}

void note_outcome(Conjugate *conjugate, const Term *term, const Outcome *outcome) {
    Arena *arena = conjugate->meaning->arena;
    uint64_t hash = outcome_hash(outcome);
    uint32_t number = numbering_of(&conjugate->statement_numbers, (uintptr_t)term->call);
    if (number == conjugate->statements.count)
        LIST_PUSH(arena, conjugate->statements,
                  (Statement){.call = term->call, .span = term->span, .first_hash = hash});
    Statement *statement = &conjugate->statements.items[number];
    statement->varied |= hash != statement->first_hash;
    if (statement->first_few.count == OUTCOMES_KEPT)
        return;
    Outcome kept = *outcome;
    if (kept.mean.entries.count)
        kept.mean.entries.items = arena_copy(arena, kept.mean.entries.items, kept.mean.entries.count, sizeof(Entry));
    LIST_PUSH(arena, statement->first_few, kept);
}

/* Enough digits to show every count in full, and to compute with. */
static const char *number(Arena *arena, double x) {
    return arena_format(arena, x == round(x) && fabs(x) < 1e15 ? "%.0f" : "%.7g", x == 0 ? 0 : x);
}

static const char *call(Arena *arena, const char *family, int count, const double *arguments) {
    const char *text = family;
    for (int i = 0; i < count; i++)
        text = arena_format(arena, "%s%s%s%s", text, i ? ", " : "(", number(arena, arguments[i]),
                            i + 1 == count ? ")" : "");
    return text;
}

static const char *shares_text(const Conjugate *conjugate, size_t first, bool as_chances) {
    Arena *arena = conjugate->meaning->arena;
    LIST(char) text = {0};
    for (size_t i = 0; i < symbol_inner_size(element_symbol(conjugate->meaning, first)); i++) {
        const Marginal *share = &conjugate->marginals[first + i];
        const char *piece = arena_format(arena, "%s%s", i ? ", " : "[",
                                         number(arena, share->a / (as_chances ? share->a + share->b : 1)));
        while (*piece)
            LIST_PUSH(arena, text, *piece++);
    }
    return arena_format(arena, "%.*s]'", (int)text.count, text.items);
}

static Law marginal_law(Arena *arena, const Marginal *m, const char *name) {
    static const char *const FAMILIES[] = {"uniform", "beta", "gamma", "normal", "student_t"};
    bool gamma = m->kind == MARGINAL_GAMMA;
    double power = gamma ? fabs(m->c) : 1, lower = pow(m->lower, power), upper = pow(m->upper, power);
    Law law = {.name = power == 1 ? name : arena_format(arena, "%s^%s", name, number(arena, power))};
    const char *family = gamma && m->c < 0 ? "inv_gamma" : FAMILIES[m->kind];
    law.law = m->kind == MARGINAL_UNIFORM   ? call(arena, family, 2, (double[]){lower, upper})
              : m->kind == MARGINAL_STUDENT ? call(arena, family, 3, (double[]){m->c, m->a, m->b})
                                            : call(arena, family, 2, (double[]){m->a, m->b});
    bool from = lower > (m->kind == MARGINAL_NORMAL ? -INFINITY : 0),
         to = upper < (m->kind == MARGINAL_BETA ? 1 : INFINITY);
    if (m->cut)
        law.law = arena_format(arena, "%s T[%s, %s]", law.law, from ? number(arena, lower) : "",
                               to ? number(arena, upper) : "");
    return law;
}

/* "theta[2]" from "theta[2,1]", and "theta" from "theta[1]". */
static const char *without_last_index(Arena *arena, const char *label) {
    size_t end = strlen(label);
    while (label[end] != ',' && label[end] != '[')
        end--;
    return arena_format(arena, "%.*s%s", (int)end, label, label[end] == ',' ? "]" : "");
}

static void write_posterior(Conjugate *conjugate) {
    const Meaning *meaning = conjugate->meaning;
    const Layout *layout = &meaning->model->layout;
    for (size_t column = 0; column < meaning->element_count; column++) {
        size_t element = layout->rows.items[column];
        const Symbol *symbol = element_symbol(meaning, element);
        const char *label = layout->columns.items[column].label;
        if (is_share(symbol) && (element - symbol->first) % symbol_inner_size(symbol) != 0)
            continue;
        Law law =
            is_share(symbol)
                ? (Law){.name = without_last_index(meaning->arena, label),
                        .law = arena_format(meaning->arena, "dirichlet(%s)", shares_text(conjugate, element, false))}
                : marginal_law(meaning->arena, &conjugate->marginals[element], label);
        law.variable = symbol->variable->name;
        LIST_PUSH(meaning->arena, conjugate->posterior, law);
    }
}

static const char *normal_prediction(const Conjugate *conjugate, const Outcome *outcome) {
    Arena *arena = conjugate->meaning->arena;
    double mean = outcome->mean.offset, sd = outcome->parameter.factor;
    for (size_t i = 0; i < outcome->mean.entries.count; i++) {
        const Entry *entry = &outcome->mean.entries.items[i];
        if (conjugate->marginals[entry->element].cut)
            return NULL;
        mean += entry->weight * conjugate->marginals[entry->element].a;
    }
    sd = sqrt(sd * sd + affine_variance(conjugate, &outcome->mean));
    if (outcome->parameter.element == NO_ELEMENT)
        return call(arena, "normal", 2, (double[]){mean, sd});
    const Marginal *precision = &conjugate->marginals[outcome->parameter.element];
    if (precision->cut || precision->kind != MARGINAL_GAMMA)
        return NULL;
    return call(arena, "student_t", 3, (double[]){2 * precision->a, mean, sd * sqrt(precision->b / precision->a)});
}

/* NULL if it has no name. */
static const char *prediction(const Conjugate *conjugate, const Outcome *outcome) {
    Arena *arena = conjugate->meaning->arena;
    Monomial x = outcome->parameter;
    if (outcome->kind == OUTCOME_NORMAL)
        return normal_prediction(conjugate, outcome);
    if (outcome->kind == OUTCOME_OTHER || x.element == NO_ELEMENT)
        return NULL;
    const Marginal *m = &conjugate->marginals[x.element];
    bool named = !m->cut && m->kind != MARGINAL_UNIFORM, gamma = named && m->kind == MARGINAL_GAMMA;
    double mean, sd;
    switch (outcome->kind) {
    case OUTCOME_BERNOULLI:
        marginal_moments(m, &mean, &sd);
        return call(arena, "bernoulli", 1, (double[]){x.factor > 0 ? mean : 1 - mean});
    case OUTCOME_BINOMIAL:
        return named ? call(arena, "beta_binomial", 3,
                            (double[]){outcome->trials, x.factor > 0 ? m->a : m->b, x.factor > 0 ? m->b : m->a})
                     : NULL;
    case OUTCOME_POISSON: return gamma ? call(arena, "neg_binomial", 2, (double[]){m->a, m->b / x.factor}) : NULL;
    case OUTCOME_EXPONENTIAL:
        return gamma && m->c == x.power ? call(arena, "pareto_type_2", 3, (double[]){0, m->b / x.factor, m->a}) : NULL;
    case OUTCOME_CATEGORICAL: return arena_format(arena, "categorical(%s)", shares_text(conjugate, x.element, true));
    default:
        return arena_format(arena, "dirichlet_multinomial(%s), with a total of %.0f",
                            shares_text(conjugate, x.element, false), outcome->trials);
    }
}

void write_laws(Conjugate *conjugate) {
    Arena *arena = conjugate->meaning->arena;
    write_posterior(conjugate);
    for (size_t s = 0; s < conjugate->statements.count; s++) {
        const Statement *statement = &conjugate->statements.items[s];
        const Expr *variate = statement->call->operands[0];
        const Variable *source = expr_source(variate);
        const char *name = source ? source->name
                                  : arena_text(arena, variate->span.source->text + variate->span.start,
                                               variate->span.end - variate->span.start);
        for (size_t i = 0; i < (statement->varied ? statement->first_few.count : 1); i++) {
            Law law = {name, name, prediction(conjugate, &statement->first_few.items[i]), span_line(statement->span),
                       statement->varied ? i + 1 : 0};
            if (law.law)
                LIST_PUSH(arena, conjugate->predictive, law);
        }
    }
}
