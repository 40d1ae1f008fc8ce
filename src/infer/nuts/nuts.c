/* The tree is built a leaf at a time, like a binary counter: each finished pair of equal subtrees merges, with Stan's
 * three U-turn checks. Momenta live in the metric's round space, where momentum and velocity are one vector.
 * Points and momenta are passed on by pointer and never copied. */
#include "infer/nuts/nuts.h"

#include <math.h>

static const double ROUGH_ENERGY = 25, DIVERGENT_ENERGY = 1000;
static const double LARGEST_EXPONENT = 200;

/* The momenta at its ends, in the order in which they were reached, and the sum over its leaves. */
typedef struct {
    Quad *first, *last, *sum;
} Subtree;

/* Where the trajectory can grow from. The force is the gradient in the round space. */
typedef struct {
    Point *point;
    Quad *force;
} End;

/* The two ends, the sample, the candidate and the point asked for. */
enum { POINTS = 5 };

typedef struct {
    size_t quads;
    Point points[POINTS];
    double energies[POINTS];
    Quad *forces[3]; /* at the start, forwards and backwards */

    /* Spare momenta. The last one returned is the next one taken, while it is still in the cache. */
    Quad *storage, *unused, *returned[3 * NUTS_DEPTH_LIMIT + 4];
    size_t returned_count;

    /* The trajectory so far; it grows from `near`, beyond tree.last. A leaf's weight is exp(reference - energy). */
    Subtree tree;
    End near, far;
    bool backwards;
    int depth;
    double start_energy, reference, weight;

    /* The half being added. */
    Subtree pending[NUTS_DEPTH_LIMIT];
    uint32_t leaves;
    Point *candidate;
    double new_weight;

    /* The leapfrog step under way. */
    Point *asked;
    Quad *momentum;

    uint32_t leapfrogs;
    double acceptance_sum;
    uint64_t directions;
} Nuts;

static void create(Chain *chain, Arena *arena, size_t dimension) {
    Nuts *nuts = arena_lines(arena, 1, sizeof *nuts);
    nuts->quads = quads_for(dimension);
    for (int i = 0; i < POINTS; i++)
        nuts->points[i] = point_create(arena, dimension);
    for (int i = 0; i < 3; i++)
        nuts->forces[i] = quads_new(arena, nuts->quads);
    /* Not cleared, so that depths never reached take no memory. */
    char *storage = arena_take(arena, (3 * (size_t)chain->max_depth + 4) * nuts->quads + 1, sizeof(Quad));
    nuts->storage = (Quad *)(storage + -(uintptr_t)storage % sizeof(Quad));
    chain->state = nuts;
    chain->current = nuts->points;
}

INLINED Quad *take_vector(Nuts *nuts) {
    if (nuts->returned_count > 0)
        return nuts->returned[--nuts->returned_count];
    nuts->unused += nuts->quads;
    return nuts->unused - nuts->quads;
}

/* Without a branch: these choices are coin tosses, and a mispredicted one costs as much as a small gradient. */
INLINED void *either(bool condition, void *when_true, void *when_false) {
    void *both[2] = {when_false, when_true};
    return both[condition];
}

INLINED Point *free_point(const Chain *chain, Nuts *nuts) {
    const Point *all = nuts->points;
    unsigned used = 1U << (chain->current - all) | 1U << (nuts->candidate - all) | 1U << (nuts->near.point - all) |
                    1U << (nuts->far.point - all);
    return &nuts->points[__builtin_ctz(~used)];
}

/* Appends `right` to `left`, each of 2^level leaves. False at a U-turn. */
INLINED bool merge(Nuts *nuts, Subtree *left, Subtree right, int level) {
    size_t quads = nuts->quads;
    Subtree l = *left;
    Quad whole_first = {0}, whole_last = {0};
    if (level == 0) {
        Quad *sum = take_vector(nuts);
        for (size_t i = 0; i < quads; i++) {
            Quad first = l.first[i], last = right.last[i], both = first + last;
            sum[i] = both;
            whole_first += both * first;
            whole_last += both * last;
        }
        *left = (Subtree){l.first, right.last, sum};
        return (QUAD_SUM(whole_first) > 0) & (QUAD_SUM(whole_last) > 0);
    }
    /* Each half with the other's nearest leaf, too: a turn can hide at the seam. */
    Quad left_first = {0}, left_last = {0}, right_first = {0}, right_last = {0};
    for (size_t i = 0; i < quads; i++) {
        Quad a = l.first[i], b = l.last[i], c = right.first[i], d = right.last[i];
        Quad whole = l.sum[i] + right.sum[i], longer_left = l.sum[i] + c, longer_right = right.sum[i] + b;
        l.sum[i] = whole;
        whole_first += whole * a;
        whole_last += whole * d;
        left_first += longer_left * a;
        left_last += longer_left * c;
        right_first += longer_right * b;
        right_last += longer_right * d;
    }
    left->last = right.last;
    nuts->returned[nuts->returned_count++] = l.last;
    nuts->returned[nuts->returned_count++] = right.first;
    nuts->returned[nuts->returned_count++] = right.sum;
    return (QUAD_SUM(whole_first) > 0) & (QUAD_SUM(whole_last) > 0) & (QUAD_SUM(left_first) > 0) &
           (QUAD_SUM(left_last) > 0) & (QUAD_SUM(right_first) > 0) & (QUAD_SUM(right_last) > 0);
}

INLINED double signed_step(const Chain *chain, const Nuts *nuts) {
    return (1 - 2 * nuts->backwards) * chain->step;
}

/* The part of a leapfrog step that comes before the gradient. */
INLINED Point *ask(Chain *chain, Nuts *nuts, const Quad *from) {
    double step = signed_step(chain, nuts);
    Quad *momentum = nuts->momentum = take_vector(nuts);
    const Quad *force = nuts->near.force;
    for (size_t i = 0, quads = nuts->quads; i < quads; i++)
        momentum[i] = from[i] + step / 2 * force[i];
    nuts->asked = free_point(chain, nuts);
    metric_move(chain->metric, nuts->near.point->position, step, momentum, nuts->asked->position);
    return nuts->asked;
}

/* The part that comes after. Returns the new leaf's energy. */
INLINED double land(const Chain *chain, Nuts *nuts) {
    double step = signed_step(chain, nuts);
    Quad *force = nuts->forces[1 + nuts->backwards], *momentum = nuts->momentum, squares = {0};
    metric_pull(chain->metric, nuts->asked->gradient, force);
    for (size_t i = 0, quads = nuts->quads; i < quads; i++) {
        momentum[i] += step / 2 * force[i];
        squares += momentum[i] * momentum[i];
    }
    nuts->near = (End){nuts->asked, force};
    return QUAD_SUM(squares) / 2 - nuts->asked->log_density;
}

INLINED Point *start_doubling(Chain *chain, Nuts *nuts) {
    bool turn = nuts->directions >> nuts->depth & 1;
    End near = nuts->near, far = nuts->far;
    Subtree tree = nuts->tree;
    nuts->near = (End){either(turn, far.point, near.point), either(turn, far.force, near.force)};
    nuts->far = (End){either(turn, near.point, far.point), either(turn, near.force, far.force)};
    nuts->tree = (Subtree){either(turn, tree.last, tree.first), either(turn, tree.first, tree.last), tree.sum};
    nuts->backwards ^= turn;
    nuts->leaves = 0;
    nuts->new_weight = 0;
    return ask(chain, nuts, nuts->tree.last);
}

WIDE static Point *begin(Chain *chain) {
    Nuts *nuts = chain->state;
    nuts->unused = nuts->storage;
    nuts->returned_count = 0;
    Quad *momentum = take_vector(nuts), squares = {0};
    momentum[nuts->quads - 1] = (Quad){0};
    random_normals(&chain->random, chain->metric->dimension, (double *)momentum);
    nuts->directions = random_bits(&chain->random);
    metric_pull(chain->metric, chain->current->gradient, nuts->forces[0]);
    for (size_t i = 0; i < nuts->quads; i++)
        squares += momentum[i] * momentum[i];

    nuts->tree = (Subtree){momentum, momentum, momentum};
    nuts->near = nuts->far = (End){chain->current, nuts->forces[0]};
    nuts->candidate = chain->current;
    nuts->backwards = false;
    nuts->start_energy = nuts->reference = nuts->energies[chain->current - nuts->points] =
        QUAD_SUM(squares) / 2 - chain->current->log_density;
    nuts->weight = 1;
    nuts->depth = 0;
    nuts->leapfrogs = 0;
    chain->rough = false;
    nuts->acceptance_sum = 0;
    return start_doubling(chain, nuts);
}

INLINED Point *finish(Chain *chain, const Nuts *nuts, bool divergent) {
    chain->divergent = divergent;
    chain->acceptance = nuts->acceptance_sum / nuts->leapfrogs;
    chain->columns[NUTS_ACCEPTANCE] = chain->acceptance;
    chain->columns[NUTS_STEP] = chain->step;
    chain->columns[NUTS_DEPTH] = nuts->depth;
    chain->columns[NUTS_LEAPFROGS] = nuts->leapfrogs;
    chain->columns[NUTS_DIVERGENT] = divergent;
    chain->columns[NUTS_ENERGY] = nuts->energies[chain->current - nuts->points];
    return NULL;
}

/* Keeps a candidate from the new half, in proportion to weight. */
INLINED void weigh_leaf(Chain *chain, Nuts *nuts, double energy) {
    if (nuts->reference - energy > LARGEST_EXPONENT) {
        double shrink = exp(energy - nuts->reference);
        nuts->weight *= shrink;
        nuts->new_weight *= shrink;
        nuts->reference = energy;
    }
    double weight = exp(nuts->reference - energy);
    double ratio = nuts->reference == nuts->start_energy ? weight : exp(nuts->start_energy - energy);
    nuts->acceptance_sum += ratio < 1 ? ratio : 1;
    nuts->new_weight += weight;
    nuts->energies[nuts->asked - nuts->points] = energy;
    double bar = nuts->leaves == 1 ? 0 : nuts->new_weight * random_uniform(&chain->random);
    nuts->candidate = either(weight >= bar, nuts->asked, nuts->candidate);
}

WIDE static Point *tell(Chain *chain) {
    Nuts *nuts = chain->state;
    double energy = land(chain, nuts);
    nuts->leapfrogs++;
    chain->rough |= !(energy - nuts->start_energy < ROUGH_ENERGY);
    if (!isfinite(energy) || energy - nuts->start_energy > DIVERGENT_ENERGY)
        return finish(chain, nuts, true);
    bool last = ++nuts->leaves == 1U << nuts->depth;
    weigh_leaf(chain, nuts, energy);

    Subtree subtree = {nuts->momentum, nuts->momentum, nuts->momentum};
    int level = 0;
    for (int complete = __builtin_ctz(nuts->leaves); level < complete; level++) {
        if (!merge(nuts, &nuts->pending[level], subtree, level))
            return finish(chain, nuts, false);
        subtree = nuts->pending[level];
    }
    if (!last) {
        nuts->pending[level] = subtree;
        return ask(chain, nuts, subtree.last);
    }

    /* Favouring the new half carries the chain further than its weight alone would. */
    chain->current =
        either(nuts->new_weight > nuts->weight * random_uniform(&chain->random), nuts->candidate, chain->current);
    nuts->weight += nuts->new_weight;
    bool straight = merge(nuts, &nuts->tree, subtree, nuts->depth++);
    return straight && nuts->depth < chain->max_depth ? start_doubling(chain, nuts) : finish(chain, nuts, false);
}

static const char *const columns[NUTS_COLUMNS] = {"lp__",         "accept_stat__", "stepsize__", "treedepth__",
                                                  "n_leapfrog__", "divergent__",   "energy__"};

const Sampler nuts_sampler = {.columns = columns,
                              .column_count = NUTS_COLUMNS,
                              .uses_gradient = true,
                              .target_acceptance = 0.8,
                              .slowness = 1,
                              .create = create,
                              .begin = begin,
                              .tell = tell};
