#include "infer/metropolis/walk.h"

#include <math.h>

typedef struct {
    Point points[2], *proposal;
    Quad *direction;
    size_t dimension, made, accepted;
} Walk;

static void create(Chain *chain, Arena *arena, size_t dimension) {
    Walk *walk = arena_lines(arena, 1, sizeof *walk);
    *walk = (Walk){.points = {point_create(arena, dimension), point_create(arena, dimension)},
                   .proposal = &walk->points[1],
                   .direction = quads_new(arena, quads_for(dimension)),
                   .dimension = dimension};
    chain->state = walk;
    chain->current = &walk->points[0];
}

static Point *propose(Chain *chain) {
    Walk *walk = chain->state;
    random_normals(&chain->random, walk->dimension, (double *)walk->direction);
    metric_move(chain->metric, chain->current->position, chain->step, walk->direction, walk->proposal->position);
    return walk->proposal;
}

static Point *begin(Chain *chain) {
    Walk *walk = chain->state;
    walk->made = walk->accepted = 0;
    chain->acceptance = 0;
    return propose(chain);
}

static Point *tell(Chain *chain) {
    Walk *walk = chain->state;
    Point *proposal = walk->proposal;
    double change = proposal->log_density - chain->current->log_density;
    double probability = isfinite(change) ? exp(fmin(0, change)) : 0;
    chain->acceptance += probability / (double)walk->dimension;
    if (random_uniform(&chain->random) < probability) {
        walk->proposal = chain->current;
        chain->current = proposal;
        walk->accepted++;
    }
    if (++walk->made < walk->dimension)
        return propose(chain);
    chain->columns[WALK_ACCEPTANCE] = (double)walk->accepted / (double)walk->made;
    chain->columns[WALK_STEP] = chain->step;
    return NULL;
}

Sampler walk_sampler(size_t dimension) {
    static const char *const columns[WALK_COLUMNS] = {"lp__", "accept_stat__", "stepsize__"};
    /* The best rate falls from 0.44 in one dimension to 0.234 in many (Gelman, Roberts and Gilks 1996). */
    return (Sampler){.columns = columns,
                     .column_count = WALK_COLUMNS,
                     .target_acceptance = 0.234 + 0.206 / fmax(1, (double)dimension),
                     .slowness = 8,
                     .create = create,
                     .begin = begin,
                     .tell = tell};
}
