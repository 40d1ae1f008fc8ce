/* Nodes to tasks. A product used once is fused into the sum that takes it, and slices and packs move nothing. */
#include "base/hash.h"
#include "engine/task.h"
#include "graph/walk.h"

enum { CHAIN_MIN = 4, HELD_MAX = 8, RUN_MIN = 6 };

typedef struct {
    Tasks *tasks;
    Arena *work;
    Walk walk;
    struct Lowered {
        Ref ref;
        bool absorbed, chained, ends_chain;
        uint32_t leaves, held; /* of its chain; and those that need memory until the chain runs */
        const uint32_t *index;
    } * nodes;
    Numbering constants;
    LIST(uint32_t) constant_tasks;
} Lowering;

static const Real ZERO = {.number = 0}, ONE = {.number = 1}, MINUS_ONE = {.number = -1};

static struct Lowered *lowered(const Lowering *lowering, Real x) {
    return &lowering->nodes[walk_place(&lowering->walk, x)];
}

static Task *task_of(const Lowering *lowering, Ref ref) {
    return &lowering->tasks->tasks.items[ref.task];
}

static bool is_sum(const Node *node) {
    return node->op == OP_ADD || node->op == OP_SUBTRACT;
}

static bool is_product(const Node *node) {
    return node->op == OP_MULTIPLY || node->op == OP_MULTIPLY_OR_ZERO || node->op == OP_SQUARE;
}

/* The node, if nothing else uses it and it has these rows. */
static const Node *sole(const Lowering *lowering, Real x, size_t rows) {
    bool is_sole = !real_is_number(x) && lowering->walk.uses[walk_place(&lowering->walk, x)] == 1;
    return is_sole && real_rows(x) == rows ? real_node(x) : NULL;
}

static const Node *absorbed(const Lowering *lowering, Real x) {
    return !real_is_number(x) && lowered(lowering, x)->absorbed ? real_node(x) : NULL;
}

static void absorb_into_sum(Lowering *lowering, const Node *node) {
    struct Lowered *self = lowered(lowering, real_of(node));
    self->chained = self->absorbed || self->leaves >= CHAIN_MIN;
    for (int i = 1; i >= 0; i--) {
        const Node *operand = sole(lowering, node->operands[i], node->rows);
        if (!operand)
            continue;
        bool careful = operand->op == OP_MULTIPLY_OR_ZERO, absorb = is_product(operand);
        if (self->chained) /* a chain's products are added, so a subtracted one needs a number to take the sign */
            absorb = is_sum(operand)
                         ? (node->op == OP_ADD || i == 0) && !lowered(lowering, real_of(operand))->ends_chain
                         : absorb && !careful && (node->op == OP_ADD || i == 0 || real_is_number(operand->operands[0]));
        else if (careful && node->op == OP_SUBTRACT && i == 0)
            absorb = false;
        lowered(lowering, real_of(operand))->absorbed = absorb;
        if (absorb && !self->chained)
            return;
    }
}

static void choose_fusions(Lowering *lowering) {
    for (size_t place = 0; place < lowering->walk.count; place++) {
        const Node *node = lowering->walk.nodes[place];
        for (int i = 0; is_sum(node) && node->rows == 1 && i < 2; i++) {
            const Node *operand = sole(lowering, node->operands[i], 1);
            const struct Lowered *inner = operand && is_sum(operand) ? lowered(lowering, real_of(operand)) : NULL;
            struct Lowered *self = &lowering->nodes[place];
            bool goes_on = inner && !inner->ends_chain;
            self->leaves += goes_on ? inner->leaves : 1;
            self->held +=
                goes_on ? inner->held : !(operand && is_product(operand) && real_is_number(operand->operands[0]));
            self->ends_chain = self->held >= HELD_MAX;
        }
    }
    for (size_t place = lowering->walk.count; place-- > 0;) {
        const Node *node = lowering->walk.nodes[place];
        if (is_sum(node))
            absorb_into_sum(lowering, node);
        const Node *summed =
            node->op == OP_SUM ? sole(lowering, node->operands[0], real_rows(node->operands[0])) : NULL;
        if (summed)
            lowered(lowering, real_of(summed))->absorbed = is_product(summed) || summed->op == OP_LOG ||
                                                           summed->op == OP_LOG1P_EXP || summed->op == OP_LOG_SUM_EXP;
    }
}

static Ref add_task(Lowering *lowering, Task task, const Ref *refs) {
    task.refs = arena_copy(lowering->work, refs, task.count, sizeof *refs);
    task.parent = NO_TASK;
    LIST_PUSH(lowering->work, lowering->tasks->tasks, task);
    return (Ref){.task = (uint32_t)lowering->tasks->tasks.count - 1,
                 .reading = task.size > 1 ? READ_BY_ROW : READ_REPEATED};
}

static Ref constant_task(Lowering *lowering, Real x) {
    return add_task(lowering, (Task){.code = CODE_CONSTANT, .rows = 1, .size = (uint32_t)real_rows(x), .constant = x},
                    NULL);
}

/* A constant spread over the lanes, once for all that read it. */
static Ref constant_in_memory(Lowering *lowering, Real x) {
    uint32_t number = numbering_of(&lowering->constants, x.bits);
    if (number == lowering->constant_tasks.count) {
        uint32_t task = constant_task(lowering, x).task;
        LIST_PUSH(lowering->work, lowering->constant_tasks, task);
    }
    return (Ref){.task = lowering->constant_tasks.items[number],
                 .reading = real_rows(x) > 1 ? READ_BY_ROW : READ_REPEATED};
}

/* x points into a node, or is static, so that a number can be read as data for as long as the plan lasts. */
static Ref ref_of(Lowering *lowering, const Real *x) {
    if (real_as(*x, OP_FILL))
        x = real_node(*x)->operands;
    if (real_is_number(*x))
        return (Ref){.data = &x->number, .reading = READ_REPEATED};
    return real_as(*x, OP_DATA) ? (Ref){.data = real_node(*x)->payload} : lowered(lowering, *x)->ref;
}

static Ref copy_task(Lowering *lowering, Ref from, uint32_t rows) {
    return add_task(lowering,
                    (Task){.code = from.data ? CODE_COPY_DATA1 : CODE_COPY, .rows = rows, .size = rows, .count = 1},
                    &from);
}

static Ref out_of_data(Lowering *lowering, Ref ref, uint32_t rows) {
    if (!ref.data)
        return ref;
    return ref.reading == READ_REPEATED ? constant_in_memory(lowering, real_number(*ref.data))
                                        : copy_task(lowering, ref, rows);
}

/* All of x's rows, in memory. */
static Ref whole(Lowering *lowering, const Real *x) {
    Ref ref = real_is_constant(*x)   ? constant_in_memory(lowering, *x)
              : real_as(*x, OP_FILL) ? copy_task(lowering, ref_of(lowering, x), (uint32_t)real_rows(*x))
                                     : ref_of(lowering, x);
    ref.reading = READ_ANYWHERE;
    return ref;
}

static bool find_data_version(Code code, unsigned mask, Code *version) {
    static const struct {
        uint8_t code, mask, version;
    } versions[] = {{CODE_DOT, 1, CODE_DOT_DATA1},
                    {CODE_DOTZ, 1, CODE_DOTZ_DATA1},
#define X(name, operands, mask) {CODE_##name, mask, CODE_##name##_DATA##mask},
                    DATA_MAP_OPS(X)
#undef X
    };
    *version = code;
    for (size_t i = 0; mask && i < sizeof versions / sizeof *versions; i++)
        if (versions[i].code == code && versions[i].mask == mask)
            *version = versions[i].version;
    return !mask || *version != code;
}

static bool first_two_commute(Code code) {
    return code == CODE_ADD || code == CODE_MULTIPLY || code == CODE_MULTIPLY_OR_ZERO || code == CODE_DOT ||
           code == CODE_DOTZ || (code >= CODE_FMA && code <= CODE_FNMAZ);
}

/* Adds a task that reads by row, moving into memory the data that no version of it can read directly. */
static Ref row_task(Lowering *lowering, Task task, Ref *refs) {
    if (first_two_commute(task.code) && refs[1].data && (!refs[0].data || refs[1].reading == READ_BY_ROW)) {
        Ref first = refs[0];
        refs[0] = refs[1];
        refs[1] = first;
    }
    for (Code code = task.code;;) {
        unsigned mask = 0;
        uint32_t moved = 0;
        for (uint32_t i = 0; i < task.count; i++) {
            if (!refs[i].data)
                continue;
            if (!mask || refs[i].reading == READ_REPEATED || refs[moved].reading != READ_REPEATED)
                moved = i;
            mask |= 1U << i;
        }
        if (find_data_version(code, mask, &task.code))
            return add_task(lowering, task, refs);
        refs[moved] = out_of_data(lowering, refs[moved], task.rows);
    }
}

static void factors_of(Lowering *lowering, const Node *product, Ref *refs) {
    refs[0] = ref_of(lowering, &product->operands[0]);
    refs[1] = ref_of(lowering, &product->operands[product->count - 1]);
}

static Ref lower_chain(Lowering *lowering, const Node *head) {
    LIST(Ref) scaled = {0}, products = {0};
    LIST(const Node *) pending = {0};
    LIST_PUSH(lowering->work, pending, head);
    while (pending.count) {
        const Node *sum = pending.items[--pending.count];
        for (int i = 1; i >= 0; i--) {
            const Node *part = absorbed(lowering, sum->operands[i]);
            bool negative = i == 1 && sum->op == OP_SUBTRACT;
            if (part && is_sum(part)) {
                LIST_PUSH(lowering->work, pending, part);
                continue;
            }
            Ref pair[2] = {ref_of(lowering, negative ? &MINUS_ONE : &ONE)};
            if (part)
                factors_of(lowering, part, pair);
            else
                pair[1] = out_of_data(lowering, ref_of(lowering, &sum->operands[i]), 1);
            if (part && negative)
                pair[0].data = arena_copy(lowering->work, &(double){-*pair[0].data}, 1, sizeof(double));
            for (int k = 0; k < 2; k++) {
                if (pair[0].data)
                    LIST_PUSH(lowering->work, scaled, pair[k]);
                else
                    LIST_PUSH(lowering->work, products, pair[k]);
            }
        }
    }
    Task task = {.code = CODE_CHAIN, .rows = 1, .size = 1, .width = (uint32_t)scaled.count / 2};
    for (size_t i = 0; i < products.count; i++)
        LIST_PUSH(lowering->work, scaled, products.items[i]);
    task.count = (uint32_t)scaled.count;
    return add_task(lowering, task, scaled.items);
}

static Ref lower_elementwise(Lowering *lowering, const Node *node) {
    Ref refs[PRIMITIVE_ARITY_MAX + 1];
    Task task = {.code = (Code)node->op, .rows = node->rows, .size = node->rows, .count = node->count};
    for (int i = 0; is_sum(node) && i < 2; i++) {
        const Node *product = absorbed(lowering, node->operands[i]);
        if (!product)
            continue;
        factors_of(lowering, product, refs);
        refs[2] = ref_of(lowering, &node->operands[1 - i]);
        bool careful = product->op == OP_MULTIPLY_OR_ZERO;
        task.code = node->op == OP_ADD ? (careful ? CODE_FMAZ : CODE_FMA)
                    : i == 0           ? CODE_FMS
                    : careful          ? CODE_FNMAZ
                                       : CODE_FNMA;
        task.count = 3;
        return row_task(lowering, task, refs);
    }
    for (uint32_t i = 0; i < node->count; i++)
        refs[i] = ref_of(lowering, &node->operands[i]);
    if (node->op != OP_PRIMITIVE)
        return row_task(lowering, task, refs);
    task.code = CODE_PRIMITIVE;
    task.payload = node->payload;
    task.width = node->detail;
    return add_task(lowering, task, refs);
}

static Ref lower_sum(Lowering *lowering, const Node *node) {
    Task task = {.code = CODE_SUM, .rows = (uint32_t)real_rows(node->operands[0]), .size = 1, .count = 1};
    const Node *part = absorbed(lowering, node->operands[0]);
    Ref refs[3] = {ref_of(lowering, part ? part->operands : node->operands)};
    if (part && is_product(part)) {
        task.code = part->op == OP_MULTIPLY_OR_ZERO ? CODE_DOTZ : CODE_DOT;
        task.count = 2;
        factors_of(lowering, part, refs);
    } else if (part && part->op == OP_LOG) {
        task.code = CODE_SUM_LOG;
    } else if (part) {
        task.code = CODE_SUM_SOFTPLUS;
        task.count = 3;
        refs[1] = ref_of(lowering, part->op == OP_LOG_SUM_EXP ? &part->operands[1] : &ZERO);
        refs[2] = ref_of(lowering, &part->operands[part->count - 1]);
    }
    return row_task(lowering, task, refs);
}

static const uint32_t *index_of(Lowering *lowering, Real index) {
    struct Lowered *self = lowered(lowering, index);
    if (!self->index) {
        uint32_t *rows = arena_take(lowering->tasks->graph->arena, real_rows(index), sizeof *rows);
        for (size_t i = 0; i < real_rows(index); i++)
            rows[i] = (uint32_t)constant_at(index, i);
        self->index = rows;
    }
    return self->index;
}

static Ref lower_gather(Lowering *lowering, const Node *node) {
    Real index = node->operands[1];
    Ref refs[2] = {whole(lowering, &node->operands[0])};
    if (index_is_range(index)) {
        refs[0].offset += (uint32_t)constant_at(index, 0);
        refs[0].reading = node->rows > 1 ? READ_BY_ROW : READ_REPEATED;
        return refs[0];
    }
    Task task = {.code = CODE_GATHER, .rows = node->rows, .size = node->rows, .count = 1};
    task.width = (uint32_t)real_rows(node->operands[0]);
    if (real_is_constant(index)) {
        task.payload = index_of(lowering, index);
    } else {
        task.code = CODE_GATHER_TRACED;
        refs[task.count++] = ref_of(lowering, &node->operands[1]);
    }
    return add_task(lowering, task, refs);
}

static void place_in(Lowering *lowering, Ref part, Ref parent, uint32_t offset) {
    task_of(lowering, part)->parent = parent.task;
    task_of(lowering, part)->parent_offset = offset;
}

static Ref lower_pack(Lowering *lowering, const Node *node) {
    Ref *pieces = ARENA_NEW(lowering->work, Ref, node->count);
    for (uint32_t i = 0; i < node->count; i++) {
        uint32_t rows = (uint32_t)real_rows(node->operands[i]);
        if (real_is_constant(node->operands[i])) {
            pieces[i] = constant_task(lowering, node->operands[i]);
            continue;
        }
        pieces[i] = ref_of(lowering, &node->operands[i]);
        const Task *maker = pieces[i].data ? NULL : task_of(lowering, pieces[i]);
        if (!maker || maker->size != rows || maker->parent != NO_TASK || maker->code == CODE_INPUT ||
            (rows > 1 && pieces[i].reading == READ_REPEATED))
            pieces[i] = copy_task(lowering, pieces[i], rows);
        task_of(lowering, pieces[i])->parent = 0; /* taken, should the pack hold it twice */
        pieces[i].reading = READ_ANYWHERE;
    }
    Ref pack =
        add_task(lowering, (Task){.code = CODE_JOIN, .rows = 1, .size = node->rows, .count = node->count}, pieces);
    for (uint32_t i = 0; i < node->count; i++)
        place_in(lowering, pieces[i], pack, ((const uint32_t *)node->payload)[i]);
    return pack;
}

static bool mostly_repeats(const uint32_t *index, size_t rows) {
    size_t runs = 1;
    for (size_t i = 1; i < rows; i++)
        runs += index[i] != index[i - 1];
    return runs * RUN_MIN <= rows;
}

/* The task that adds one value and index pair into a sum of `size` rows, from row *offset on. */
static Ref lower_scatter_pair(Lowering *lowering, const Real *pair, Ref sum, uint32_t size, uint32_t *offset) {
    uint32_t rows = (uint32_t)real_rows(pair[1]);
    Task task = {.code = CODE_SCATTER_TRACED, .rows = rows, .size = size, .width = size, .count = 2};
    Ref refs[2] = {ref_of(lowering, &pair[0])};
    *offset = 0;
    if (index_is_range(pair[1])) {
        *offset = (uint32_t)constant_at(pair[1], 0);
        refs[1] = (Ref){.task = sum.task, .offset = *offset, .reading = rows > 1 ? READ_BY_ROW : READ_REPEATED};
        task.code = CODE_ADD;
        task.size = rows;
    } else if (real_is_constant(pair[1])) {
        task.payload = index_of(lowering, pair[1]);
        task.code = mostly_repeats(task.payload, rows) ? CODE_SCATTER_RUNS : CODE_SCATTER;
        task.count = 1;
    } else {
        refs[1] = ref_of(lowering, &pair[1]);
    }
    return row_task(lowering, task, refs);
}

/* `zeros` stands for the memory before the parts are added, and `sum` for the same memory afterwards. */
static Ref lower_scatter(Lowering *lowering, const Node *node) {
    uint32_t pairs = node->count / 2, *offsets = ARENA_NEW(lowering->work, uint32_t, pairs);
    Ref zeros = add_task(lowering, (Task){.code = CODE_JOIN, .rows = 1, .size = node->rows, .cleared = true}, NULL);
    Ref *parts = ARENA_NEW(lowering->work, Ref, pairs);
    for (size_t i = 0; i < pairs; i++) {
        parts[i] = lower_scatter_pair(lowering, node->operands + 2 * i, zeros, node->rows, &offsets[i]);
        parts[i].reading = READ_ANYWHERE;
    }
    Ref sum = add_task(lowering, (Task){.code = CODE_JOIN, .rows = 1, .size = node->rows, .count = pairs}, parts);
    place_in(lowering, zeros, sum, 0);
    for (uint32_t i = 0; i < pairs; i++)
        place_in(lowering, parts[i], sum, offsets[i]);
    return sum;
}

static Ref lower_product(Lowering *lowering, const Node *node) {
    uint32_t inner = (uint32_t)real_rows(node->operands[1]);
    Task task = {.size = node->rows, .count = 1, .payload = real_node(node->operands[0])->payload};
    bool forward = node->op == OP_MATVEC;
    task.code = forward ? CODE_MATVEC : CODE_VECMAT;
    task.rows = forward ? node->rows : inner;
    task.width = forward ? inner : node->rows;
    task.cleared = !forward;
    Ref x = forward ? whole(lowering, &node->operands[1]) : ref_of(lowering, &node->operands[1]);
    return add_task(lowering, task, &x);
}

static Ref lower_block(Lowering *lowering, const Node *node) {
    Ref *refs = ARENA_NEW(lowering->work, Ref, node->count);
    for (uint32_t i = 0; i < node->count; i++)
        refs[i] = whole(lowering, &node->operands[i]);
    Task task = {.code = CODE_BLOCK, .rows = 1, .size = node->rows, .count = node->count, .payload = node->payload};
    return add_task(lowering, task, refs);
}

static Ref lower_node(Lowering *lowering, const Node *node) {
    switch (node->op) {
    case OP_DATA:
    case OP_FILL: return (Ref){0};
    case OP_DETACH: return ref_of(lowering, node->operands);
    case OP_MARK: return copy_task(lowering, ref_of(lowering, node->operands), node->rows);
    case OP_INPUT:
        return add_task(lowering, (Task){.code = CODE_INPUT, .rows = 1, .size = node->rows, .width = node->detail},
                        NULL);
    case OP_GATHER: return lower_gather(lowering, node);
    case OP_PACK: return lower_pack(lowering, node);
    case OP_SUM: return lower_sum(lowering, node);
    case OP_SCATTER: return lower_scatter(lowering, node);
    case OP_MATVEC:
    case OP_VECMAT: return lower_product(lowering, node);
    case OP_BLOCK: return lower_block(lowering, node);
    default:
        return lowered(lowering, real_of(node))->chained ? lower_chain(lowering, node)
                                                         : lower_elementwise(lowering, node);
    }
}

void tasks_lower(Tasks *tasks, const Real *outputs) {
    Arena *work = tasks->graph->work;
    Lowering lowering = {tasks, work, graph_walk(tasks->graph, outputs, tasks->output_count), .constants.arena = work};
    lowering.nodes = ARENA_NEW(work, struct Lowered, lowering.walk.count);
    tasks->tasks.capacity = 2 * lowering.walk.count; /* room that stays untouched costs less than growing does */
    tasks->tasks.items = arena_take(work, tasks->tasks.capacity, sizeof(Task));
    choose_fusions(&lowering);
    for (size_t place = 0; place < lowering.walk.count; place++)
        if (!lowering.nodes[place].absorbed)
            lowering.nodes[place].ref = lower_node(&lowering, lowering.walk.nodes[place]);
    tasks->outputs = ARENA_NEW(work, Ref, tasks->output_count);
    for (size_t i = 0; i < tasks->output_count; i++)
        tasks->outputs[i] = whole(&lowering, &outputs[i]);
}
