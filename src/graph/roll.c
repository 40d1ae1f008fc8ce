/* Rolls unrolled loops back into columns. The scalar nodes are cut into regions, each a root with the nodes that only
 * it needs. Regions of one shape that do not depend on one another become the rows of one subgraph of columns. */
#include <stdlib.h>

#include "base/hash.h"
#include "graph/optimise.h"
#include "graph/walk.h"

enum {
    ROWS_MIN = 12,
    REGION_MAX = 1024,
    SIDE_DEPTH = 16,
    /* A batch is split by an input that takes only a few values, so that the input stays a scalar. */
    SPLIT_VALUES_MAX = 8,
    SPLIT_ROWS_MIN = 24,
};

typedef struct {
    uint32_t first, size; /* its members, operands first; the root is last */
    uint32_t shape;
    uint32_t waiting; /* uses of regions that are not built yet */
    uint32_t height;  /* the longest way from here to a root of the graph */
} Region;

typedef struct {
    uint32_t total, left, height;
    LIST(uint32_t) ready;
} Shape;

typedef struct {
    Graph *graph;
    Walk walk;
    Real *images;
    uint32_t *root_of; /* by place */
    uint32_t *slot;    /* by place: where a node is among its region's members, plus one */
    Region *regions;   /* by the place of the root */
    uint32_t *members, member_count;
    uint32_t *user_starts, *users;
    LIST(Shape) shapes;
    LIST(uint32_t) singles, busy_shapes; /* ready regions of rare shapes; other shapes with ready regions */
} Roller;

static bool can_roll(const Node *node) {
    return node->rows == 1 && op_is_elementwise(node->op);
}

static const uint32_t *find_depths(const Roller *roller) {
    const Walk *walk = &roller->walk;
    uint32_t *depths = ARENA_NEW(roller->graph->work, uint32_t, walk->count);
    for (size_t place = 0; place < walk->count; place++) {
        for (uint32_t i = 0; i < walk->nodes[place]->count; i++) {
            Real x = walk->nodes[place]->operands[i];
            if (!real_is_number(x) && depths[walk_place(walk, x)] >= depths[place])
                depths[place] = depths[walk_place(walk, x)] + 1;
        }
    }
    return depths;
}

/* With depths, what feeds a recurrence from the side is cut off from it. */
static void cut_regions(Roller *roller, const Real *roots, size_t count, const uint32_t *depths) {
    const uint32_t unclaimed = UINT32_MAX, shared = UINT32_MAX - 1;
    const Walk *walk = &roller->walk;
    uint32_t *root_of = roller->root_of;
    memset(root_of, 0xFF, walk->count * sizeof *root_of);
    for (size_t i = 0; i < count; i++)
        if (!real_is_number(roots[i]))
            root_of[walk_place(walk, roots[i])] = shared;
    for (uint32_t place = (uint32_t)walk->count; place-- > 0;) {
        const Node *node = walk->nodes[place];
        if (root_of[place] == shared || !can_roll(node) || roller->regions[root_of[place]].size == REGION_MAX)
            root_of[place] = place;
        roller->regions[root_of[place]].size++;
        for (uint32_t i = 0; i < node->count; i++) {
            if (real_is_number(node->operands[i]))
                continue;
            uint32_t operand = walk_place(walk, node->operands[i]), *claim = &root_of[operand];
            bool from_the_side = depths && depths[operand] + SIDE_DEPTH < depths[place];
            *claim = can_roll(node) && !from_the_side && (*claim == unclaimed || *claim == root_of[place])
                         ? root_of[place]
                         : shared;
        }
    }
}

static bool is_member(const Roller *roller, Real x, uint32_t root) {
    return !real_is_number(x) && roller->root_of[walk_place(&roller->walk, x)] == root;
}

/* Lists a region's members in an order that depends on its shape alone, and hashes that shape. */
static uint64_t describe(Roller *roller, uint32_t place, uint32_t root, uint64_t hash) {
    const Node *node = roller->walk.nodes[place];
    hash = hash_mix(hash, (uintptr_t)node->payload ^ ((uint64_t)node->detail << 56 | (uint64_t)node->op << 48));
    for (uint32_t i = 0; i < node->count; i++) {
        Real x = node->operands[i];
        if (!is_member(roller, x, root))
            hash = hash_mix(hash, REGION_MAX + 1 + real_is_number(x));
        else if (roller->slot[walk_place(&roller->walk, x)])
            hash = hash_mix(hash, roller->slot[walk_place(&roller->walk, x)]);
        else
            hash = describe(roller, walk_place(&roller->walk, x), root, hash);
    }
    roller->members[roller->member_count++] = place;
    roller->slot[place] = roller->member_count - roller->regions[root].first;
    return hash;
}

static void classify(Roller *roller) {
    Arena *work = roller->graph->work;
    Numbering numbering = {.arena = work};
    for (uint32_t root = 0; root < roller->walk.count; root++) {
        if (roller->root_of[root] != root)
            continue;
        Region *region = &roller->regions[root];
        region->first = roller->member_count;
        uint64_t hash = describe(roller, root, root, 1);
        bool rolls = can_roll(roller->walk.nodes[root]);
        region->shape = numbering_of(&numbering, rolls ? hash : 0);
        if (region->shape == roller->shapes.count)
            LIST_PUSH(work, roller->shapes, (Shape){0});
        roller->shapes.items[region->shape].total += rolls;
        roller->shapes.items[region->shape].left += rolls;
    }
}

/* A node that another region uses is a root, so a use of a region is a use of its root. */
static void link_regions(Roller *roller) {
    const Walk *walk = &roller->walk;
    roller->user_starts = ARENA_NEW(roller->graph->work, uint32_t, walk->count + 1);
    uint32_t total = 0;
    for (size_t place = 0; place < walk->count; place++)
        roller->user_starts[place + 1] = total += roller->root_of[place] == place ? walk->uses[place] : 0;
    roller->users = arena_take(roller->graph->work, total, sizeof *roller->users);
    memset(roller->users, 0xFF, total * sizeof *roller->users);
    uint32_t *filled = ARENA_NEW(roller->graph->work, uint32_t, walk->count);
    for (size_t place = walk->count; place-- > 0;) {
        const Node *node = walk->nodes[place];
        uint32_t root = roller->root_of[place];
        for (uint32_t i = 0; i < node->count; i++) {
            if (real_is_number(node->operands[i]) || is_member(roller, node->operands[i], root))
                continue;
            uint32_t used = walk_place(walk, node->operands[i]);
            roller->users[roller->user_starts[used] + filled[used]++] = root;
            roller->regions[root].waiting++;
            if (roller->regions[used].height <= roller->regions[root].height)
                roller->regions[used].height = roller->regions[root].height + 1;
        }
    }
}

static void make_ready(Roller *roller, uint32_t root) {
    Arena *work = roller->graph->work;
    const Region *region = &roller->regions[root];
    Shape *shape = &roller->shapes.items[region->shape];
    if (shape->total < ROWS_MIN) {
        LIST_PUSH(work, roller->singles, root);
        return;
    }
    if (!shape->ready.count)
        LIST_PUSH(work, roller->busy_shapes, region->shape);
    if (!shape->ready.count || region->height > shape->height)
        shape->height = region->height;
    LIST_PUSH(work, shape->ready, root);
}

static void release_users(Roller *roller, uint32_t root) {
    for (uint32_t i = roller->user_starts[root + 1]; i-- > roller->user_starts[root];)
        if (roller->users[i] != UINT32_MAX && --roller->regions[roller->users[i]].waiting == 0)
            make_ready(roller, roller->users[i]);
}

static const Node *member_of(const Roller *roller, uint32_t root, uint32_t member) {
    return roller->walk.nodes[roller->members[roller->regions[root].first + member]];
}

static void build_single(Roller *roller, uint32_t root) {
    const Region *region = &roller->regions[root];
    for (uint32_t i = 0; i < region->size; i++) {
        uint32_t place = roller->members[region->first + i];
        roller->images[place] = walk_rebuild(roller->graph, &roller->walk, roller->images, roller->walk.nodes[place]);
    }
}

static void read_input(const Roller *roller, const uint32_t *batch, size_t rows, uint32_t member, uint32_t operand,
                       Real *input) {
    for (size_t row = 0; row < rows; row++)
        input[row] =
            walk_image(&roller->walk, roller->images, member_of(roller, batch[row], member)->operands[operand]);
}

static void build_batch(Roller *roller, uint32_t *batch, size_t rows);

static bool split_by(Roller *roller, const uint32_t *batch, size_t rows, const Real *input) {
    Real values[SPLIT_VALUES_MAX];
    size_t count = 0;
    for (size_t row = 0; row < rows; row++) {
        size_t k = 0;
        while (k < count && !real_same(values[k], input[row]))
            k++;
        if (k == count && (count == SPLIT_VALUES_MAX || (count + 1) * SPLIT_ROWS_MIN > rows))
            return false;
        values[k] = input[row];
        count += k == count;
    }
    for (size_t k = 0; count > 1 && k < count; k++) {
        uint32_t *part = arena_take(roller->graph->work, rows, sizeof *part);
        size_t part_rows = 0;
        for (size_t row = 0; row < rows; row++)
            if (real_same(input[row], values[k]))
                part[part_rows++] = batch[row];
        build_batch(roller, part, part_rows);
    }
    return count > 1;
}

static bool split_by_some_input(Roller *roller, const uint32_t *batch, size_t rows) {
    Real *input = arena_take(roller->graph->work, rows, sizeof *input);
    for (uint32_t member = 0; rows >= 2 * SPLIT_ROWS_MIN && member < roller->regions[batch[0]].size; member++) {
        const Node *node = member_of(roller, batch[0], member);
        for (uint32_t i = 0; i < node->count; i++) {
            if (real_is_number(node->operands[i]) || is_member(roller, node->operands[i], batch[0]))
                continue;
            read_input(roller, batch, rows, member, i, input);
            if (split_by(roller, batch, rows, input))
                return true;
        }
    }
    return false;
}

/* Rolling about halves the cost of an operation, but each input that differs by row must be moved into place. */
static bool pays_to_roll(const Roller *roller, const uint32_t *batch, size_t rows) {
    double gain = 0;
    for (uint32_t member = 0; member < roller->regions[batch[0]].size; member++) {
        const Node *first = member_of(roller, batch[0], member), *middle = member_of(roller, batch[rows / 2], member);
        gain += op_is_costly(first->op) ? 4 : 1;
        for (uint32_t i = 0; i < first->count; i++) {
            Real x = middle->operands[i];
            if (!real_is_number(x) && !is_member(roller, x, batch[rows / 2]) && !real_same(x, first->operands[i]))
                gain -= real_as(walk_image(&roller->walk, roller->images, x), OP_GATHER) ? 0.5 : 1.5;
        }
    }
    return gain > 0;
}

static void build_batch(Roller *roller, uint32_t *batch, size_t rows) {
    Graph *graph = roller->graph;
    if (rows >= ROWS_MIN && split_by_some_input(roller, batch, rows))
        return;
    if (rows < ROWS_MIN || !pays_to_roll(roller, batch, rows)) {
        for (size_t row = 0; row < rows; row++)
            build_single(roller, batch[row]);
        return;
    }
    uint32_t size = roller->regions[batch[0]].size;
    Real *input = arena_take(graph->work, rows, sizeof *input),
         *columns = arena_take(graph->work, size, sizeof *columns);
    for (uint32_t member = 0; member < size; member++) {
        const Node *node = member_of(roller, batch[0], member);
        Real operands[PRIMITIVE_ARITY_MAX + 1];
        for (uint32_t i = 0; i < node->count; i++) {
            if (is_member(roller, node->operands[i], batch[0])) {
                operands[i] = columns[roller->slot[walk_place(&roller->walk, node->operands[i])] - 1];
                continue;
            }
            read_input(roller, batch, rows, member, i, input);
            operands[i] = graph_collect(graph, input, rows);
        }
        columns[member] = graph_rebuild(graph, node, operands);
    }
    for (size_t row = 0; row < rows; row++)
        roller->images[batch[row]] = graph_element(graph, columns[size - 1], row);
}

static int ascending(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* A shape whose regions are all ready has nothing to wait for. Failing that, the one on the longest way goes first,
 * so that a recurrence runs ahead and what hangs off it gathers into one batch. */
static Shape *take_next_shape(Roller *roller) {
    size_t best = 0;
    for (size_t i = 0; i < roller->busy_shapes.count; i++) {
        const Shape *shape = &roller->shapes.items[roller->busy_shapes.items[i]];
        if (shape->ready.count == shape->left ||
            shape->height > roller->shapes.items[roller->busy_shapes.items[best]].height)
            best = i;
        if (shape->ready.count == shape->left)
            break;
    }
    Shape *shape = &roller->shapes.items[roller->busy_shapes.items[best]];
    roller->busy_shapes.items[best] = roller->busy_shapes.items[--roller->busy_shapes.count];
    return shape;
}

static void build_all(Roller *roller) {
    Arena *work = roller->graph->work;
    for (uint32_t root = (uint32_t)roller->walk.count; root-- > 0;)
        if (roller->root_of[root] == root && !roller->regions[root].waiting)
            make_ready(roller, root);
    while (roller->singles.count || roller->busy_shapes.count) {
        if (roller->singles.count) {
            uint32_t root = roller->singles.items[--roller->singles.count];
            build_single(roller, root);
            release_users(roller, root);
            continue;
        }
        Shape *shape = take_next_shape(roller);
        size_t rows = shape->ready.count;
        uint32_t *batch = arena_copy(work, shape->ready.items, rows, sizeof *batch);
        shape->left -= (uint32_t)rows;
        shape->ready.count = 0;
        qsort(batch, rows, sizeof *batch, ascending);
        ArenaMark mark = arena_mark(work);
        build_batch(roller, batch, rows);
        arena_release(work, mark);
        for (size_t row = 0; row < rows; row++)
            release_users(roller, batch[row]);
    }
}

static void roll(Graph *graph, Real *roots, size_t count, bool from_the_side) {
    Arena *work = graph->work;
    ArenaMark mark = arena_mark(work);
    Roller roller = {.graph = graph, .walk = graph_walk(graph, roots, count)};
    size_t nodes = roller.walk.count;
    roller.images = arena_take(work, nodes, sizeof(Real));
    roller.root_of = arena_take(work, nodes, sizeof(uint32_t));
    roller.members = arena_take(work, nodes, sizeof(uint32_t));
    roller.slot = ARENA_NEW(work, uint32_t, nodes);
    roller.regions = ARENA_NEW(work, Region, nodes);
    cut_regions(&roller, roots, count, from_the_side ? find_depths(&roller) : NULL);
    classify(&roller);
    link_regions(&roller);
    build_all(&roller);
    for (size_t i = 0; i < count; i++)
        roots[i] = walk_image(&roller.walk, roller.images, roots[i]);
    arena_release(work, mark);
}

/* Whole passes of a loop first; then, of the recurrences that are left, the parts that do not depend on earlier steps.
 */
void graph_roll(Graph *graph, Real *roots, size_t count) {
    roll(graph, roots, count, false);
    roll(graph, roots, count, true);
}
