/* Which discrete parameters can be updated at once: a greedy colouring of the graph of those that share a factor. */
#include <math.h>

#include "model/discrete/totals.h"
#include "model/internal.h"

/* Lists items by group, given each pair's group. Returns where each group starts. */
static uint32_t *group_pairs(Arena *arena, size_t groups, const uint32_t *group_of, const uint32_t *items, size_t pairs,
                             const uint32_t **listed) {
    uint32_t *starts = ARENA_NEW(arena, uint32_t, groups + 2), *list = ARENA_NEW(arena, uint32_t, pairs + 1);
    for (size_t i = 0; i < pairs; i++)
        starts[group_of[i] + 2]++;
    for (size_t group = 0; group < groups; group++)
        starts[group + 2] += starts[group + 1];
    for (size_t i = 0; i < pairs; i++)
        list[starts[group_of[i] + 1]++] = items ? items[i] : (uint32_t)i;
    *listed = list;
    return starts;
}

/* False if some factor involves too many parameters to list. */
static bool list_factors(Neighbourhoods *found, const Factoring *factoring, size_t count) {
    Graph *graph = factoring->graph;
    LIST(uint32_t) variables = {0}, rows = {0};
    Real *values = ARENA_NEW(graph->work, Real, factoring->factors.count + 1);
    for (uint32_t f = 0; f < factoring->factors.count; f++) {
        const Factor *factor = &factoring->factors.items[f];
        if (factor->scope->wide)
            return false;
        values[f] = factor_value(graph, factor);
        for (uint32_t i = 0; i < factor->scope->count; i++) {
            LIST_PUSH(graph->work, variables, factor->scope->variables[i]);
            LIST_PUSH(graph->work, rows, f);
        }
    }
    found->factors = graph_pack(graph, values, factoring->factors.count + 1);
    found->colours.factor_starts =
        group_pairs(graph->arena, count, variables.items, rows.items, rows.count, &found->colours.factors);
    return true;
}

static uint32_t first_free_colour(const Neighbourhoods *found, const Factoring *factoring, const uint32_t *colour_of,
                                  uint32_t *taken_for, uint32_t variable) {
    for (uint32_t k = found->colours.factor_starts[variable]; k < found->colours.factor_starts[variable + 1]; k++) {
        const Scope *scope = factoring->factors.items[found->colours.factors[k]].scope;
        for (uint32_t i = 0; scope->variables[i] < variable; i++)
            taken_for[colour_of[scope->variables[i]]] = variable + 1;
    }
    uint32_t colour = 0;
    while (taken_for[colour] == variable + 1)
        colour++;
    return colour;
}

void discrete_find_neighbourhoods(Model *model) {
    Graph *graph = &model->workshop.graph;
    size_t count = model->discrete.count;
    ArenaMark mark = arena_mark(graph->work);
    Neighbourhoods found = {0};
    Factoring factoring = {0};
    bool local = model->density_traced && !model->density.prints && !model->density.may_be_fatal;
    if (local) {
        Real total = target_of(graph, &model->density, TARGET_JOINT);
        factoring = factors_find(graph, model->discrete.input, model->discrete.ranges, total, &model->density);
        found.colours.totals = totals_find(&factoring, INPUT_TOTALS, &found.outer);
        local = list_factors(&found, &factoring, count);
    }
    uint32_t *colour_of = ARENA_NEW(graph->work, uint32_t, count), *taken_for = ARENA_NEW(graph->work, uint32_t, count);
    for (uint32_t variable = 0; variable < count; variable++) {
        colour_of[variable] = local ? first_free_colour(&found, &factoring, colour_of, taken_for, variable) : variable;
        found.colours.count += colour_of[variable] == found.colours.count;
    }
    found.colours.starts =
        group_pairs(graph->arena, found.colours.count, colour_of, NULL, count, &found.colours.members);
    model->discrete.neighbourhoods = found;
    arena_release(graph->work, mark);
}

void neighbourhoods_add_up(const Neighbourhoods *neighbourhoods, size_t colour, const double *factors, size_t lanes,
                           double *densities) {
    const Colours *colours = &neighbourhoods->colours;
    for (uint32_t m = colours->starts[colour]; m < colours->starts[colour + 1]; m++, densities += lanes) {
        const uint32_t *start = &colours->factor_starts[colours->members[m]];
        double sums[LANES_MAX] = {0};
        for (uint32_t k = start[0]; k < start[1]; k++)
            for (size_t lane = 0; lane < lanes; lane++)
                sums[lane] += factors[colours->factors[k] * lanes + lane];
        for (size_t lane = 0; lane < lanes; lane++)
            densities[lane] = isfinite(sums[lane]) ? sums[lane] : -INFINITY;
    }
}
