/* Multiplying factors into the posterior, and refusing those that do not go together. */
#include <math.h>

#include "model/conjugate/internal.h"

void conjugate_refuse(const Conjugate *conjugate, Span span, const char *format, ...) {
    char reason[768];
    FORMAT_ARGUMENTS(reason, format);
    meaning_fail(conjugate->meaning, span, "`posterity sample` draws from the posterior of any model",
                 "the model is not conjugate: %s", reason);
}

static double constant_bound(Conjugate *conjugate, const Symbol *symbol, Value bound, size_t row, double otherwise) {
    Real x = bound.kind ? value_cell(bound, row).x : real_number(otherwise);
    if (!real_is_number(x))
        conjugate_refuse(conjugate, symbol->sized->span, "the bounds of %s depend on another parameter",
                         symbol->variable->name);
    return x.number;
}

void kernels_start(Conjugate *conjugate) {
    Meaning *meaning = conjugate->meaning;
    conjugate->kernels = ARENA_NEW(meaning->arena, Kernel, meaning->element_count);
    for (const Symbol *symbol = meaning->symbols.items; symbol < meaning->symbols.items + meaning->symbols.count;
         symbol++) {
        if (symbol->value.integer)
            conjugate_refuse(conjugate, symbol->variable->span, "%s is discrete, and other parameters are not",
                             symbol->variable->name);
        if (symbol->sized->constraint && !is_share(symbol))
            conjugate_refuse(conjugate, symbol->sized->span, "no closed form is known for the type %s",
                             symbol->sized->constraint);
        for (size_t row = 0; row < symbol->count; row++)
            conjugate->kernels[symbol->first + row] = (Kernel){
                .use = is_share(symbol) ? USE_SHARE : USE_NONE,
                .first_use = symbol->variable->span,
                .bound_from = symbol->sized->span,
                .lower = constant_bound(conjugate, symbol, symbol->lower, row, -INFINITY),
                .upper = constant_bound(conjugate, symbol, symbol->upper, row, INFINITY),
                .leader = symbol->first + row,
            };
    }
}

void kernel_narrow(Conjugate *conjugate, size_t element, double lower, double upper) {
    Kernel *kernel = &conjugate->kernels[element];
    if (lower > kernel->lower || upper < kernel->upper)
        kernel->bound_from = conjugate->span;
    kernel->lower = fmax(kernel->lower, lower);
    kernel->upper = fmin(kernel->upper, upper);
}

static _Noreturn void refuse_mismatch(const Conjugate *conjugate, size_t element) {
    const Kernel *kernel = &conjugate->kernels[element];
    const char *wanted = kernel->use == USE_CHANCE  ? "a beta distribution"
                         : kernel->use == USE_MEAN  ? "a normal distribution"
                         : kernel->use == USE_SHARE ? "a dirichlet distribution, on the whole simplex"
                         : kernel->use == USE_POWER ? "a beta or gamma distribution"
                         : kernel->rate_power == 1  ? "a gamma distribution"
                         : kernel->rate_power == -1 ? "an inv_gamma distribution"
                         : kernel->rate_power == -2 ? "an inv_gamma distribution, with the variance as the parameter"
                                                    : "a gamma distribution of one of its powers";
    conjugate_refuse(conjugate, conjugate->span, "line %d gives %s the form of %s, and this has another form",
                     span_line(kernel->first_use), element_label(conjugate->meaning, element), wanted);
}

static Kernel *claim(Conjugate *conjugate, size_t element, Use use) {
    Kernel *kernel = &conjugate->kernels[element];
    bool refines = kernel->use == USE_NONE || (kernel->use == USE_POWER && (use == USE_CHANCE || use == USE_RATE));
    bool suits = kernel->use == use || (use == USE_POWER && kernel->use != USE_MEAN);
    if (!refines && !suits)
        refuse_mismatch(conjugate, element);
    if (refines) {
        kernel->use = use;
        kernel->first_use = conjugate->span;
    }
    return kernel;
}

void absorb_chance(Conjugate *conjugate, size_t element, double power, double other_power) {
    Kernel *kernel = claim(conjugate, element, USE_CHANCE);
    kernel->power += power;
    kernel->other_power += other_power;
    kernel_narrow(conjugate, element, 0, 1);
}

static Kernel *claim_rate(Conjugate *conjugate, size_t element, double rate_power) {
    Kernel *kernel = claim(conjugate, element, USE_RATE);
    if (kernel->rate_power != 0 && kernel->rate_power != rate_power)
        refuse_mismatch(conjugate, element);
    kernel->rate_power = rate_power;
    return kernel;
}

void absorb_rate(Conjugate *conjugate, Monomial x, double power, double rate) {
    if (x.element == NO_ELEMENT || x.power == 0)
        return;
    Kernel *kernel = rate == 0 ? claim(conjugate, x.element, USE_POWER) : claim_rate(conjugate, x.element, x.power);
    kernel->power += power * x.power;
    kernel->rate += rate * x.factor;
    if (!x.signless)
        kernel_narrow(conjugate, x.element, 0, INFINITY);
}

void absorb_share(Conjugate *conjugate, size_t element, double power) {
    conjugate->kernels[element].power += power;
}

size_t kernel_root(Kernel *kernels, size_t element) {
    while (kernels[element].leader != element)
        element = kernels[element].leader = kernels[kernels[element].leader].leader;
    return element;
}

static void claim_mean(Conjugate *conjugate, size_t element, Monomial sd) {
    bool is_new = conjugate->kernels[element].use == USE_NONE;
    Kernel *kernel = claim(conjugate, element, USE_MEAN);
    if (!is_new && (kernel->scale.element != sd.element || kernel->scale.power != sd.power)) {
        size_t scale = sd.element != NO_ELEMENT ? sd.element : kernel->scale.element;
        conjugate_refuse(conjugate, conjugate->span,
                         "the normal distributions of %s here and on line %d would have to scale alike with %s",
                         element_label(conjugate->meaning, element), span_line(kernel->first_use),
                         element_label(conjugate->meaning, scale));
    }
    kernel->scale = sd;
    kernel->rows++;
}

void absorb_residual(Conjugate *conjugate, const Affine *residual, Monomial sd, double weight) {
    Arena *arena = conjugate->meaning->arena;
    Kernel *kernels = conjugate->kernels;
    double unit = sqrt(weight) / sd.factor, offset = unit * residual->offset;
    if (sd.element != NO_ELEMENT) {
        claim_rate(conjugate, sd.element, -2 * sd.power);
        Monomial precision = {1, -2 * sd.power, sd.element, sd.signless};
        absorb_rate(conjugate, precision, weight / 2, residual->entries.count ? 0 : offset * offset / 2);
    }
    if (residual->entries.count)
        LIST_PUSH(arena, conjugate->rows, (Row){conjugate->entries.count, offset});
    for (size_t i = 0; i < residual->entries.count; i++) {
        Entry entry = residual->entries.items[i];
        claim_mean(conjugate, entry.element, sd);
        kernels[kernel_root(kernels, entry.element)].leader = kernel_root(kernels, residual->entries.items[0].element);
        LIST_PUSH(arena, conjugate->entries, (Entry){entry.element, unit * entry.weight});
    }
}
