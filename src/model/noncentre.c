#include "model/noncentre.h"

#include <math.h>
#include <stdlib.h>

#include "graph/derivative.h"
#include "graph/optimise.h"
#include "graph/walk.h"
#include "model/internal.h"

enum { LEVELS_MAX = 4, INPUT_GRADIENT = INPUT_KEY };

struct Noncentring {
    const Model *model;
    const char *names;
    const Plan *forward;  /* the declared point, the log Jacobian */
    const Plan *backward; /* the gradient, from the declared point's */
    const Plan *inverse;
};

typedef struct {
    enum { CENTRED, WAITING, MOVED } state;
    Real location, scale; /* in terms of the declared point */
} Coordinate;

static Coordinate *find_candidates(Model *model) {
    Graph *graph = &model->workshop.graph;
    Coordinate *coordinates = ARENA_NEW(graph->work, Coordinate, model->dimension);
    for (size_t i = 0; i < model->density.location_scales.count; i++) {
        const LocationScale *prior = &model->density.location_scales.items[i];
        for (size_t row = 0; row < real_rows(prior->variate); row++) {
            const Node *element = real_as(graph_element(graph, prior->variate, row), OP_GATHER);
            Real scale = graph_element(graph, prior->scale, row);
            if (element && real_as(element->operands[0], OP_INPUT) && real_is_number(element->operands[1]) &&
                !real_is_number(scale))
                coordinates[(size_t)element->operands[1].number] =
                    (Coordinate){WAITING, graph_element(graph, prior->location, row), scale};
        }
    }
    return coordinates;
}

static bool reads_waiting(const Node *node, const Walk *walk, const bool *waits, const Coordinate *coordinates) {
    if (node->op == OP_GATHER && real_as(node->operands[0], OP_INPUT) && real_is_constant(node->operands[1])) {
        for (size_t row = 0; row < node->rows; row++)
            if (coordinates[(size_t)constant_at(node->operands[1], row)].state == WAITING)
                return true;
        return false;
    }
    for (uint32_t i = 0; i < node->count; i++)
        if (!real_is_number(node->operands[i]) && waits[walk_place(walk, node->operands[i])])
            return true;
    return node->op == OP_INPUT;
}

/* The waiting coordinates whose location and scale depend on none that waits. Those on a cycle never come. */
static size_t next_level(Graph *graph, const Coordinate *coordinates, size_t dimension, double *level) {
    Real *roots = ARENA_NEW(graph->work, Real, 2 * dimension);
    for (size_t k = 0; k < dimension; k++) {
        roots[2 * k] = coordinates[k].location;
        roots[2 * k + 1] = coordinates[k].scale;
    }
    Walk walk = graph_walk(graph, roots, 2 * dimension);
    bool *waits = ARENA_NEW(graph->work, bool, walk.count);
    for (size_t place = 0; place < walk.count; place++)
        waits[place] = reads_waiting(walk.nodes[place], &walk, waits, coordinates);
    size_t count = 0;
    for (size_t k = 0; k < dimension; k++) {
        Real location = coordinates[k].location;
        if (coordinates[k].state == WAITING && !waits[walk_place(&walk, coordinates[k].scale)] &&
            (real_is_number(location) || !waits[walk_place(&walk, location)]))
            level[count++] = (double)k;
    }
    return count;
}

static Real with_rows(Graph *graph, Real point, const double *level, Real values) {
    size_t dimension = real_rows(point);
    double *sources = ARENA_NEW(graph->work, double, dimension);
    for (size_t k = 0; k < dimension; k++)
        sources[k] = (double)k;
    for (size_t i = 0; i < real_rows(values); i++)
        sources[(size_t)level[i]] = (double)(dimension + i);
    return graph_gather(graph, graph_pack(graph, (Real[]){point, values}, 2), graph_data(graph, sources, dimension));
}

static const char *names_of(Model *model, const Coordinate *coordinates) {
    const Stmt *block = model->program->blocks[BLOCK_PARAMETERS];
    const char *names = NULL;
    for (int i = 0; i < block->count; i++) {
        size_t k = model->parameter_starts[i];
        while (k < model->parameter_starts[i + 1] && coordinates[k].state != MOVED)
            k++;
        if (k < model->parameter_starts[i + 1])
            names = arena_format(&model->workshop.nodes, "%s%s%s", names ? names : "", names ? ", " : "",
                                 block->statements[i]->variable->name);
    }
    return names;
}

static void find_noncentring(Model *model, void *unused) {
    (void)unused;
    if (model->noncentring || !model->density_traced || model->discrete.count || model->dimension < 2)
        return;
    Graph *graph = &model->workshop.graph;
    ArenaMark mark = arena_mark(graph->work);
    Coordinate *coordinates = find_candidates(model);
    Real point = graph_input(graph, INPUT_POINT, model->dimension), forward[2] = {point, real_number(0)},
         inverse = point;
    double *level = ARENA_NEW(graph->work, double, model->dimension);
    for (size_t depth = 0, count;
         depth < LEVELS_MAX && (count = next_level(graph, coordinates, model->dimension, level)); depth++) {
        Real *cells = ARENA_NEW(graph->work, Real, 2 * count);
        for (size_t i = 0; i < count; i++) {
            Coordinate *coordinate = &coordinates[(size_t)level[i]];
            cells[i] = coordinate->location;
            cells[count + i] = coordinate->scale;
            coordinate->state = MOVED;
        }
        Real own = graph_gather(graph, point, graph_data(graph, level, count));
        Real prior[2] = {graph_collect(graph, cells, count), graph_collect(graph, cells + count, count)};
        inverse = with_rows(graph, inverse, level, graph_divide(graph, graph_subtract(graph, own, prior[0]), prior[1]));
        graph_substitute(graph, prior, 2, &point, &forward[0], 1);
        forward[0] =
            with_rows(graph, forward[0], level, graph_add(graph, prior[0], graph_multiply(graph, prior[1], own)));
        forward[1] = graph_add(graph, forward[1], graph_sum(graph, graph_unary(graph, OP_LOG, prior[1])));
    }
    const char *names = names_of(model, coordinates);
    if (names) {
        graph_optimise(graph, forward, 2, false);
        Real pulled = graph_multiply(graph, graph_input(graph, INPUT_GRADIENT, model->dimension), forward[0]), backward;
        graph_gradient(graph, graph_add(graph, graph_sum(graph, pulled), forward[1]), &point, &backward, 1);
        Noncentring found = {model, names, plan_create(graph, forward, 2), plan_create(graph, &backward, 1),
                             plan_create(graph, &inverse, 1)};
        model->noncentring = arena_copy(graph->arena, &found, 1, sizeof found);
    }
    arena_release(graph->work, mark);
}

bool model_noncentring(const Model *model, const Noncentring **found, Error *error) {
    if (!model_under_lock(model, find_noncentring, NULL, error))
        return false;
    *found = model->noncentring;
    return true;
}

const char *noncentring_names(const Noncentring *noncentring) {
    return noncentring->names;
}

struct Noncentred {
    Trap trap;
    Arena arena;
    Density declared;
    Machine *forward, *backward, *inverse;
    double *rows;
};

static bool make_machines(Noncentred *noncentred, const Noncentring *noncentring) {
    if (setjmp(noncentred->trap.jump))
        return false;
    Arena *arena = &noncentred->arena;
    InstructionSet instructions = noncentring->model->instructions;
    int lanes = noncentred->declared.lanes;
    noncentred->rows = arena_lines(arena, noncentred->declared.dimension * (size_t)lanes, sizeof(double));
    noncentred->forward = machine_create(arena, noncentring->forward, lanes, instructions);
    noncentred->backward = machine_create(arena, noncentring->backward, lanes, instructions);
    noncentred->inverse = machine_create(arena, noncentring->inverse, lanes, instructions);
    return true;
}

Noncentred *noncentred_create(const Noncentring *noncentring, Density declared, Error *error) {
    Noncentred *noncentred = malloc(sizeof *noncentred);
    if (!noncentred) {
        error_set(error, "error: out of memory");
        return NULL;
    }
    *noncentred = (Noncentred){.trap.error = error, .arena.trap = &noncentred->trap, .declared = declared};
    if (make_machines(noncentred, noncentring))
        return noncentred;
    noncentred_free(noncentred);
    return NULL;
}

void noncentred_free(Noncentred *noncentred) {
    if (!noncentred)
        return;
    machine_release(noncentred->forward);
    machine_release(noncentred->backward);
    machine_release(noncentred->inverse);
    arena_free(&noncentred->arena);
    free(noncentred);
}

static const double *run_on(Machine *machine, const double *points) {
    machine_set_input(machine, INPUT_POINT, points);
    machine_run(machine);
    return machine_output(machine, 0);
}

static bool evaluate(void *context, const double *points, double *log_densities, double *gradients, Error *error) {
    Noncentred *noncentred = context;
    const Density *declared = &noncentred->declared;
    if (!declared->evaluate(declared->context, run_on(noncentred->forward, points), log_densities, gradients, error))
        return false;
    for (int lane = 0; lane < declared->lanes; lane++) {
        double total = log_densities[lane] + machine_output(noncentred->forward, 1)[lane];
        log_densities[lane] = isfinite(total) ? total : -INFINITY;
    }
    if (gradients) {
        machine_set_input(noncentred->backward, INPUT_GRADIENT, gradients);
        memcpy(gradients, run_on(noncentred->backward, points),
               declared->dimension * (size_t)declared->lanes * sizeof *gradients);
    }
    return true;
}

Density noncentred_density(Noncentred *noncentred) {
    return (Density){noncentred->declared.dimension, noncentred->declared.lanes, noncentred, evaluate};
}

/* In place, for at most a batch of points. */
static void map_points(const Noncentred *noncentred, Machine *machine, double *points, size_t count) {
    size_t dimension = noncentred->declared.dimension, lanes = (size_t)noncentred->declared.lanes;
    for (size_t i = 0; i < dimension; i++)
        for (size_t lane = 0; lane < lanes; lane++)
            noncentred->rows[i * lanes + lane] = points[(lane < count ? lane : 0) * dimension + i];
    const double *mapped = run_on(machine, noncentred->rows);
    for (size_t lane = 0; lane < count; lane++)
        for (size_t i = 0; i < dimension; i++)
            points[lane * dimension + i] = mapped[i * lanes + lane];
}

void noncentred_to_declared(Noncentred *noncentred, double *points, size_t count, double *log_jacobians) {
    size_t lanes = (size_t)noncentred->declared.lanes;
    for (size_t first = 0; first < count; first += lanes) {
        size_t batch = count - first < lanes ? count - first : lanes;
        map_points(noncentred, noncentred->forward, points + first * noncentred->declared.dimension, batch);
        if (log_jacobians)
            memcpy(log_jacobians + first, machine_output(noncentred->forward, 1), batch * sizeof *log_jacobians);
    }
}

void noncentred_from_declared(Noncentred *noncentred, double *point) {
    map_points(noncentred, noncentred->inverse, point, 1);
}
