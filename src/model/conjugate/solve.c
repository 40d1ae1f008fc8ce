/* From kernels and rows to distributions. Rows are rotated into a triangular factor one at a time (Givens), which keeps
 * the digits that X'X would lose. */
#include <math.h>
#include <stdlib.h>

#include "base/linalg.h"
#include "base/vector.h"
#include "model/conjugate/internal.h"

enum { GROUP_SIZE_MAX = 2000 };
/* A pivot this small beside its column, for each square root of a row, is rounding: the rows do not pin that direction
 * down. */
static const double SINGULAR = 1e-14;

static _Noreturn void fail_improper(const Conjugate *conjugate, size_t element) {
    meaning_fail(conjugate->meaning, element_symbol(conjugate->meaning, element)->variable->span,
                 "give it a proper prior", "the posterior of %s is improper: its prior and the data do not pin it down",
                 element_label(conjugate->meaning, element));
}

typedef struct {
    size_t rows, element;
} Ranked;

static int by_rows(const void *a, const void *b) {
    const Ranked *x = a, *y = b;
    return x->rows != y->rows ? (x->rows > y->rows) - (x->rows < y->rows)
                              : (x->element > y->element) - (x->element < y->element);
}

/* Means that few rows share come first, which keeps the factor of a hierarchy sparse. */
static void form_groups(Conjugate *conjugate) {
    Arena *arena = conjugate->meaning->arena;
    Kernel *kernels = conjugate->kernels;
    Numbering roots = {.arena = arena};
    Ranked *means = ARENA_NEW(arena, Ranked, conjugate->meaning->element_count);
    size_t count = 0;
    for (size_t element = 0; element < conjugate->meaning->element_count; element++)
        if (kernels[element].use == USE_MEAN)
            means[count++] = (Ranked){kernels[element].rows, element};
    qsort(means, count, sizeof *means, by_rows);
    for (size_t i = 0; i < count; i++) {
        Kernel *kernel = &kernels[means[i].element];
        kernel->group = numbering_of(&roots, kernel_root(kernels, means[i].element));
        if (kernel->group == conjugate->groups.count)
            LIST_PUSH(arena, conjugate->groups, (Group){.scale = kernel->scale});
        kernel->place = conjugate->groups.items[kernel->group].size++;
        if (kernel->place == GROUP_SIZE_MAX)
            meaning_fail(conjugate->meaning, kernel->first_use, "use `posterity sample`",
                         "more than %d parameters depend on one another, which is the limit for an exact answer",
                         GROUP_SIZE_MAX);
    }
    for (size_t g = 0; g < conjugate->groups.count; g++) {
        Group *group = &conjugate->groups.items[g];
        group->elements = ARENA_NEW(arena, size_t, group->size);
        group->means = ARENA_NEW(arena, double, group->size);
        group->factor = ARENA_NEW(arena, double, (group->size + 1) * (group->size + 1));
    }
    for (size_t i = 0; i < count; i++)
        conjugate->groups.items[kernels[means[i].element].group].elements[kernels[means[i].element].place] =
            means[i].element;
}

/* Leaves the row all zero. */
static void rotate_in(Group *group, double *row) {
    size_t n = group->size + 1;
    for (size_t i = 0; i < n; i++) {
        if (row[i] == 0)
            continue;
        double *own = group->factor + i * n, length = hypot(own[i], row[i]), c = own[i] / length, s = row[i] / length;
        for (size_t j = i; j < n; j++) {
            double kept = own[j];
            own[j] = c * kept + s * row[j];
            row[j] = c * row[j] - s * kept;
        }
        row[i] = 0;
    }
}

static void rotate_rows(Conjugate *conjugate) {
    double *dense = ARENA_NEW(conjugate->meaning->arena, double, GROUP_SIZE_MAX + 1);
    for (size_t r = 0; r < conjugate->rows.count; r++) {
        const Row *row = &conjugate->rows.items[r];
        const Entry *entries = conjugate->entries.items;
        Group *group = &conjugate->groups.items[conjugate->kernels[entries[row->first].element].group];
        for (size_t i = row->first; i < (r + 1 < conjugate->rows.count ? row[1].first : conjugate->entries.count); i++)
            dense[conjugate->kernels[entries[i].element].place] += entries[i].weight;
        dense[group->size] = -row->offset;
        rotate_in(group, dense);
    }
}

/* Finds the means, drops the residual's row from the factor, and integrates the group out of its scale's kernel. */
static void solve_group(Conjugate *conjugate, Group *group) {
    size_t n = group->size;
    double *factor = group->factor, residual = factor[n * (n + 1) + n];
    for (size_t i = 0; i < n; i++) {
        double largest = 0;
        for (size_t k = 0; k <= i; k++)
            largest = fmax(largest, fabs(factor[k * (n + 1) + i]));
        if (!(factor[i * (n + 1) + i] > SINGULAR * sqrt((double)conjugate->kernels[group->elements[i]].rows) * largest))
            fail_improper(conjugate, group->elements[i]);
        group->means[i] = factor[i * (n + 1) + n];
    }
    for (size_t i = 1; i < n; i++)
        memmove(factor + i * n, factor + i * (n + 1), n * sizeof *factor);
    linalg_solve_lower(TRANSPOSED, n, 1, factor, group->means);
    if (group->scale.element != NO_ELEMENT) {
        conjugate->kernels[group->scale.element].power += (double)n * group->scale.power;
        conjugate->kernels[group->scale.element].rate += residual * residual / 2;
    }
}

double affine_variance(const Conjugate *conjugate, const Affine *form) {
    if (form->entries.count == 0)
        return 0;
    const Group *group = &conjugate->groups.items[conjugate->kernels[form->entries.items[0].element].group];
    vector_fill(group->size, 0, conjugate->point);
    for (size_t i = 0; i < form->entries.count; i++)
        conjugate->point[conjugate->kernels[form->entries.items[i].element].place] += form->entries.items[i].weight;
    linalg_solve_lower(AS_IS, group->size, 1, group->factor, conjugate->point);
    return vector_dot(group->size, conjugate->point, conjugate->point);
}

static Marginal scalar_marginal(const Conjugate *conjugate, size_t element) {
    const Kernel *kernel = &conjugate->kernels[element];
    Marginal marginal = {MARGINAL_BETA, kernel->power + 1, kernel->other_power + 1, .lower = kernel->lower,
                         .upper = kernel->upper};
    bool bounded = isfinite(kernel->lower) && isfinite(kernel->upper);
    bool flat = kernel->power == 0 && kernel->other_power == 0 && kernel->rate == 0;
    if (flat && bounded && (kernel->lower != 0 || kernel->upper != 1))
        marginal.kind = MARGINAL_UNIFORM;
    else if (kernel->rate != 0)
        marginal = (Marginal){MARGINAL_GAMMA,         (kernel->power + 1) / kernel->rate_power,
                              kernel->rate,           kernel->rate_power,
                              .lower = kernel->lower, .upper = kernel->upper};
    bool fits = marginal.kind == MARGINAL_UNIFORM || (marginal.a > 0 && marginal.b > 0 && kernel->lower >= 0 &&
                                                      (marginal.kind == MARGINAL_GAMMA || kernel->upper <= 1));
    if (!fits &&
        (flat || (kernel->lower == 0 && (isinf(kernel->upper) || (kernel->upper == 1 && kernel->use == USE_CHANCE)))))
        fail_improper(conjugate, element);
    if (!fits)
        conjugate_refuse(conjugate, kernel->bound_from, "on this range, the posterior of %s has no closed form",
                         element_label(conjugate->meaning, element));
    return marginal;
}

static Marginal mean_marginal(const Conjugate *conjugate, size_t element) {
    const Kernel *kernel = &conjugate->kernels[element];
    const Group *group = &conjugate->groups.items[kernel->group];
    size_t scale = group->scale.element;
    Affine alone = {.entries = {&(Entry){element, 1}, 1, 1}};
    Marginal marginal = {MARGINAL_NORMAL, group->means[kernel->place], sqrt(affine_variance(conjugate, &alone)),
                         .lower = kernel->lower, .upper = kernel->upper};
    bool cut = isfinite(kernel->lower) || isfinite(kernel->upper);
    size_t blamed = cut ? element : scale;
    if (cut ? group->size > 1 || scale != NO_ELEMENT : scale != NO_ELEMENT && conjugate->marginals[scale].cut)
        conjugate_refuse(conjugate, conjugate->kernels[blamed].bound_from,
                         "this bounds %s, which cuts a joint distribution of several parameters",
                         element_label(conjugate->meaning, blamed));
    if (scale == NO_ELEMENT)
        return marginal;
    const Marginal *precision = &conjugate->marginals[scale];
    marginal.kind = MARGINAL_STUDENT;
    marginal.b *= sqrt(precision->b / precision->a);
    marginal.c = 2 * precision->a;
    return marginal;
}

static void solve_simplex(Conjugate *conjugate, size_t first, size_t count) {
    double total = 0;
    for (size_t i = first; i < first + count; i++) {
        const Kernel *kernel = &conjugate->kernels[i];
        if (kernel->lower > 0 || kernel->upper < 1)
            conjugate_refuse(conjugate, kernel->bound_from, "this cuts a simplex");
        if (!(kernel->power > -1))
            fail_improper(conjugate, i);
        total += kernel->power + 1;
    }
    for (size_t i = first; i < first + count; i++) {
        double own = conjugate->kernels[i].power + 1;
        conjugate->marginals[i] = count == 1 ? (Marginal){MARGINAL_UNIFORM, own, .lower = 1, .upper = 1}
                                             : (Marginal){MARGINAL_BETA, own, total - own, .lower = 0, .upper = 1};
        marginal_prepare(&conjugate->marginals[i]);
    }
}

static void set_marginal(Conjugate *conjugate, size_t element, Marginal marginal) {
    if (marginal.lower < marginal.upper)
        marginal_prepare(&marginal);
    if (!(marginal.lower < marginal.upper) || !isfinite(marginal.log_mass))
        meaning_fail(conjugate->meaning, conjugate->kernels[element].bound_from, NULL,
                     "this leaves %s no possible value", element_label(conjugate->meaning, element));
    conjugate->marginals[element] = marginal;
}

void solve_posterior(Conjugate *conjugate) {
    Meaning *meaning = conjugate->meaning;
    size_t count = meaning->element_count;
    conjugate->marginals = ARENA_NEW(meaning->arena, Marginal, count);
    conjugate->point = ARENA_NEW(meaning->arena, double, 2 * count);
    form_groups(conjugate);
    rotate_rows(conjugate);
    for (size_t g = 0; g < conjugate->groups.count; g++)
        solve_group(conjugate, &conjugate->groups.items[g]);
    for (size_t element = 0, size; element < count; element += size) {
        Use use = conjugate->kernels[element].use;
        size = use == USE_SHARE ? symbol_inner_size(element_symbol(meaning, element)) : 1;
        if (use == USE_SHARE)
            solve_simplex(conjugate, element, size);
        else if (use != USE_MEAN)
            set_marginal(conjugate, element, scalar_marginal(conjugate, element));
    }
    for (size_t element = 0; element < count; element++)
        if (conjugate->kernels[element].use == USE_MEAN)
            set_marginal(conjugate, element, mean_marginal(conjugate, element));
}
