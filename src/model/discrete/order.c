#include "model/discrete/order.h"

#include <math.h>

typedef struct {
    LIST(uint32_t) tables;
    bool queued, done;
} Site;

typedef struct {
    Arena *work;
    const DiscreteRange *ranges;
    size_t count;
    Site *sites;
    LIST(const Scope *) scopes; /* by table; NULL once a step has taken it */
    LIST(uint32_t) queue;
    Step *steps;
    size_t step_count;
    double cost;
} Planner;

static void enqueue(Planner *planner, uint32_t variable) {
    if (planner->sites[variable].queued || planner->sites[variable].done)
        return;
    planner->sites[variable].queued = true;
    LIST_PUSH(planner->work, planner->queue, variable);
}

static void add_table(Planner *planner, const Scope *scope) {
    for (uint32_t i = 0; i < scope->count; i++)
        LIST_PUSH(planner->work, planner->sites[scope->variables[i]].tables, (uint32_t)planner->scopes.count);
    LIST_PUSH(planner->work, planner->scopes, scope);
}

static Scope clique_of(const Planner *planner, uint32_t variable) {
    const Site *site = &planner->sites[variable];
    Scope clique = {.count = 1, .variables = {variable}};
    for (size_t i = 0; i < site->tables.count && !clique.wide; i++)
        if (planner->scopes.items[site->tables.items[i]])
            scope_join(&clique, planner->scopes.items[site->tables.items[i]]);
    return clique;
}

static void take_step(Planner *planner, uint32_t variable, const Scope *clique) {
    Site *site = &planner->sites[variable];
    Step *step = &planner->steps[planner->step_count++];
    *step = (Step){.variable = variable, .tables = site->tables.items};
    site->done = true;
    size_t joint_tables = 0;
    for (size_t i = 0; i < site->tables.count; i++) {
        const Scope **scope = &planner->scopes.items[site->tables.items[i]];
        if (!*scope)
            continue;
        joint_tables += (*scope)->count > 1;
        site->tables.items[step->table_count++] = site->tables.items[i];
        *scope = NULL;
    }
    planner->cost += (double)(joint_tables + 4) * scope_size(clique, planner->ranges);
    for (uint32_t i = 0; i < clique->count; i++) {
        if (clique->variables[i] != variable)
            step->parents.variables[step->parents.count++] = clique->variables[i];
        enqueue(planner, clique->variables[i]);
    }
    add_table(planner, &step->parents);
}

/* Takes every step whose table is within the limit, or comes within it; returns the smallest table of the others. */
static double take_steps_up_to(Planner *planner, double limit) {
    double smallest = INFINITY;
    planner->queue.count = 0;
    for (uint32_t variable = 0; variable < planner->count; variable++)
        enqueue(planner, variable);
    for (size_t next = 0; next < planner->queue.count; next++) {
        uint32_t variable = planner->queue.items[next];
        planner->sites[variable].queued = false;
        Scope clique = clique_of(planner, variable);
        double size = scope_size(&clique, planner->ranges);
        if (size <= limit)
            take_step(planner, variable, &clique);
        else
            smallest = fmin(smallest, size);
    }
    return smallest;
}

Step *order_steps(const Factoring *factoring, const DiscreteRange *ranges, size_t count, double *budget) {
    Graph *graph = factoring->graph;
    Planner planner = {.work = graph->work, .ranges = ranges, .count = count};
    planner.sites = ARENA_NEW(graph->work, Site, count);
    for (size_t f = 0; f < factoring->factors.count; f++) {
        if (factoring->factors.items[f].scope->wide)
            return NULL;
        add_table(&planner, factoring->factors.items[f].scope);
    }
    planner.steps = arena_take(graph->arena, count, sizeof(Step));
    double limit = 1;
    while (planner.step_count < count && limit + planner.cost <= *budget)
        limit = fmax(1.5 * limit, take_steps_up_to(&planner, limit));
    *budget -= planner.cost;
    return planner.step_count == count && *budget >= 0 ? planner.steps : NULL;
}
