#include "graph/derivative.h"

#include <math.h>

#include "base/special.h"
#include "graph/walk.h"

/* The adjoint is scale * value. A column's scalar factors stay in the scale until after its reductions, which saves
 * a multiplication per row and lets the backward pass share the forward pass's kernel. */
typedef struct {
    Real scale, value;
    /* It may be an exact 0 (an arm not taken) beside a partial that is NaN or infinite, or the other way round. */
    bool careful;
} Adjoint;

typedef struct {
    Adjoint sum;
    bool reached, active;
    LIST(Real) scattered; /* value, index, ... from the gathers that read this node */
    Real scattered_scale;
} Slot;

typedef struct {
    Graph *graph;
    Walk walk;
    Slot *slots;
} Pass;

static const Real ZERO = {.number = 0}, ONE = {.number = 1};

static double trigamma_of(const double *x) {
    return trigamma(x[0]);
}
static const Primitive TRIGAMMA = {.name = "trigamma", .arity = 1, .value = trigamma_of};

static Real product(Graph *graph, bool careful, Real a, Real b) {
    return graph_binary(graph, careful ? OP_MULTIPLY_OR_ZERO : OP_MULTIPLY, a, b);
}

static Real whole(Graph *graph, Adjoint a) {
    return product(graph, a.careful, a.scale, a.value);
}

static Adjoint carefully(Adjoint a) {
    a.careful = true;
    return a;
}

static bool belongs_in_scale(Adjoint a, Real factor) {
    return real_is_number(factor) || (real_rows(factor) == 1 && real_rows(a.value) > 1);
}

static Adjoint times(Graph *graph, Adjoint a, Real partial) {
    Real *part = belongs_in_scale(a, partial) ? &a.scale : &a.value;
    *part = product(graph, a.careful, *part, partial);
    return a;
}

static Adjoint scaled(Graph *graph, Adjoint a, double factor) {
    return times(graph, a, real_number(factor));
}

static Adjoint over(Graph *graph, Adjoint a, Real divisor) {
    if (a.careful || belongs_in_scale(a, divisor))
        return times(graph, a, graph_divide(graph, ONE, divisor));
    a.value = graph_divide(graph, a.value, divisor);
    return a;
}

static Adjoint only_where(Graph *graph, Adjoint a, Real condition) {
    if (real_rows(condition) == 1 && real_rows(a.value) > 1)
        a.scale = graph_select(graph, condition, a.scale, ZERO);
    else
        a.value = graph_select(graph, condition, a.value, ZERO);
    return carefully(a);
}

static Adjoint plus(Graph *graph, Adjoint a, Adjoint b) {
    bool careful = a.careful || b.careful;
    if (real_same(a.scale, b.scale))
        return (Adjoint){a.scale, graph_add(graph, a.value, b.value), careful};
    if (real_same(a.scale, graph_unary(graph, OP_NEGATE, b.scale)))
        return (Adjoint){a.scale, graph_subtract(graph, a.value, b.value), careful};
    return (Adjoint){ONE, graph_add(graph, whole(graph, a), whole(graph, b)), careful};
}

static bool is_active(const Pass *pass, Real x) {
    return !real_is_number(x) && pass->slots[walk_place(&pass->walk, x)].active;
}

static void contribute(Pass *pass, Real operand, Adjoint a) {
    Graph *graph = pass->graph;
    if (real_rows(operand) == 1) {
        a.value = graph_sum(graph, a.value);
        if (!real_is_number(a.scale))
            a = (Adjoint){ONE, whole(graph, a), a.careful};
    }
    Slot *slot = &pass->slots[walk_place(&pass->walk, operand)];
    a.careful = a.careful || slot->sum.careful;
    slot->sum = slot->reached ? plus(graph, slot->sum, a) : a;
    slot->reached = true;
}

static Adjoint through_power(Graph *graph, const Node *node, Adjoint a, uint32_t which) {
    Real base = node->operands[0], exponent = node->operands[1], y = real_of(node);
    if (which == 1)
        return times(graph, a, product(graph, true, y, graph_unary(graph, OP_LOG, base)));
    Real at_zero = graph_select(graph, graph_binary(graph, OP_LESS, exponent, ONE), real_number(INFINITY),
                                graph_binary(graph, OP_EQUAL, exponent, ONE));
    Real lowered = graph_select(graph, graph_not(graph, base), at_zero, graph_divide(graph, y, base));
    return times(graph, times(graph, a, exponent), lowered);
}

/* Whether operand `which` has a derivative at all. */
static bool has_partial(const Node *node, uint32_t which) {
    switch (node->op) {
    case OP_LESS:
    case OP_LESS_EQUAL:
    case OP_EQUAL:
    case OP_DETACH:
    case OP_DECAY: return false;
    case OP_SELECT: return which > 0;
    case OP_GATHER: return which == 0;
    case OP_SCATTER: return which % 2 == 0;
    case OP_PRIMITIVE: return node->detail == 0 && ((const Primitive *)node->payload)->partials[which];
    case OP_BLOCK: return ((const Block *)node->payload)->adjoint;
    default: return true;
    }
}

static Adjoint through_elementwise(Graph *graph, const Node *node, Adjoint a, uint32_t which) {
    const Real *x = node->operands;
    Real y = real_of(node), side;
    switch (node->op) {
    case OP_SUBTRACT: return which ? scaled(graph, a, -1) : a;
    case OP_GAP: return carefully(which ? scaled(graph, a, -1) : a);
    case OP_MULTIPLY: return times(graph, a, x[1 - which]);
    case OP_MULTIPLY_OR_ZERO: return times(graph, carefully(a), x[1 - which]);
    case OP_DIVIDE:
        if (which && real_is(x[0], 1))
            return times(graph, times(graph, scaled(graph, a, -1), y), y); /* y squared could overflow */
        return which ? times(graph, scaled(graph, over(graph, a, x[1]), -1), y) : over(graph, a, x[1]);
    case OP_NEGATE: return scaled(graph, a, -1);
    case OP_ABS:
        side = graph_binary(graph, OP_LESS, ZERO, x[0]);
        return times(graph, a, graph_subtract(graph, side, graph_binary(graph, OP_LESS, x[0], ZERO)));
    case OP_SQUARE: return times(graph, scaled(graph, a, 2), x[0]);
    case OP_SQRT: return over(graph, scaled(graph, carefully(a), 0.5), y);
    case OP_EXP: return times(graph, a, y);
    case OP_EXPM1: return times(graph, a, graph_unary(graph, OP_EXP, x[0]));
    case OP_LOG: return over(graph, a, x[0]);
    case OP_LOG1P: return over(graph, a, graph_add(graph, ONE, x[0]));
    case OP_POWER: return through_power(graph, node, carefully(a), which);
    case OP_LGAMMA: return times(graph, a, graph_unary(graph, OP_DIGAMMA, x[0]));
    case OP_DIGAMMA: return times(graph, a, graph_primitive(graph, &TRIGAMMA, 0, x));
    case OP_MIN:
    case OP_MAX:
        side = graph_binary(graph, OP_EQUAL, y, x[0]);
        return only_where(graph, a, which ? graph_not(graph, side) : side);
    case OP_SELECT: return only_where(graph, a, which == 2 ? graph_not(graph, x[0]) : x[0]);
    case OP_LOG1P_EXP: return times(graph, a, graph_unary(graph, OP_INV_LOGIT, x[0]));
    case OP_INV_LOGIT:
        side = graph_unary(graph, OP_SQUARE, graph_add(graph, ONE, x[1]));
        return times(graph, a, graph_divide(graph, x[1], side));
    case OP_LOG_SUM_EXP:
        side = graph_binary(graph, OP_GAP, x[0], x[1]);
        side = which ? graph_unary(graph, OP_NEGATE, side) : side;
        return carefully(times(graph, a, graph_unary(graph, OP_INV_LOGIT, side)));
    case OP_PRIMITIVE: {
        Real arguments[PRIMITIVE_ARITY_MAX + 1];
        memcpy(arguments, x, node->count * sizeof *x);
        arguments[node->count] = y;
        return times(graph, a, graph_primitive(graph, node->payload, (int)which + 1, arguments));
    }
    default: return a;
    }
}

static void contribute_scattered(Pass *pass, Real source) {
    Slot *slot = &pass->slots[walk_place(&pass->walk, source)];
    if (!slot->scattered.count)
        return;
    Real scattered = graph_scatter(pass->graph, real_rows(source), slot->scattered.items, slot->scattered.count / 2);
    slot->scattered.count = 0;
    contribute(pass, source, (Adjoint){slot->scattered_scale, scattered, false});
}

/* The gathers from one source share a scatter. But one with many more rows keeps its scale for afterwards, and shares
 * only with those of the same scale, and only if the source is long enough for that to matter. */
static void through_gather(Pass *pass, const Node *node, Adjoint a) {
    enum { LONG_SOURCE = 1024 };
    Graph *graph = pass->graph;
    Real source = node->operands[0], index = node->operands[1];
    a.careful = a.careful || !real_is_constant(index);
    if (2 * (size_t)node->rows <= 3 * real_rows(source)) {
        a = (Adjoint){ONE, whole(graph, a), a.careful};
    } else if (real_rows(source) < LONG_SOURCE) {
        a.value = graph_scatter(graph, real_rows(source), (Real[]){a.value, index}, 1);
        contribute(pass, source, a);
        return;
    }
    Slot *slot = &pass->slots[walk_place(&pass->walk, source)];
    if (!real_same(slot->scattered_scale, a.scale))
        contribute_scattered(pass, source);
    slot->scattered_scale = a.scale;
    LIST_PUSH(graph->work, slot->scattered, a.value);
    LIST_PUSH(graph->work, slot->scattered, index);
    slot->sum.careful = slot->sum.careful || a.careful;
}

static Adjoint through_block(Graph *graph, const Node *node, Adjoint a, uint32_t which) {
    Real seed = a.value;
    a.value = ((const Block *)node->payload)->adjoint(graph, node, seed, (int)which);
    /* A block in an arm not taken may have failed, and would turn its zero seed into NaN. */
    return a.careful ? only_where(graph, a, graph_sum(graph, graph_unary(graph, OP_ABS, seed))) : a;
}

static Adjoint through(Graph *graph, const Node *node, Adjoint a, uint32_t which) {
    const Real *x = node->operands;
    switch (node->op) {
    case OP_PACK:
        a.value = graph_slice(graph, a.value, ((const uint32_t *)node->payload)[which], real_rows(x[which]));
        return a;
    case OP_SUM: return (Adjoint){whole(graph, a), graph_fill(graph, ONE, real_rows(x[0])), a.careful};
    case OP_SCATTER: a.value = graph_gather(graph, a.value, x[which + 1]); return a;
    case OP_MATVEC: a.value = graph_vecmat(graph, x[0], a.value); return a;
    case OP_VECMAT: a.value = graph_matvec(graph, x[0], a.value); return a;
    case OP_BLOCK: return through_block(graph, node, a, which);
    default: return through_elementwise(graph, node, a, which);
    }
}

static void propagate(Pass *pass, const Node *node, Slot *slot) {
    Graph *graph = pass->graph;
    contribute_scattered(pass, real_of(node));
    for (uint32_t i = 0; slot->reached && i < node->count; i++) {
        if (!is_active(pass, node->operands[i]) || !has_partial(node, i))
            continue;
        if (node->op == OP_GATHER)
            through_gather(pass, node, slot->sum);
        else
            contribute(pass, node->operands[i], through(graph, node, slot->sum, i));
    }
}

/* Infinite or missing data, like an open end of a cutpoint or a row that is never used, make partials that are not
 * finite where the adjoint is 0. */
static bool computes_with_nonfinite_data(const Pass *pass) {
    for (size_t place = 0; place < pass->walk.count; place++) {
        const Node *node = pass->walk.nodes[place];
        bool spreads = node->op == OP_ADD || node->op == OP_SUBTRACT || node->op == OP_MULTIPLY ||
                       node->op == OP_DIVIDE || node->op == OP_PACK;
        for (uint32_t i = 0; spreads && pass->slots[place].active && i < node->count; i++)
            if (real_is_constant(node->operands[i]) && !constant_is_finite(node->operands[i]))
                return true;
    }
    return false;
}

void graph_gradient(Graph *graph, Real output, const Real *inputs, Real *adjoints, size_t count) {
    ArenaMark mark = arena_mark(graph->work);
    Real *roots = ARENA_NEW(graph->work, Real, count + 1);
    memcpy(roots, inputs, count * sizeof *inputs);
    roots[count] = output;
    Pass pass = {graph, graph_walk(graph, roots, count + 1), NULL};
    pass.slots = ARENA_NEW(graph->work, Slot, pass.walk.count);
    for (size_t i = 0; i < count; i++)
        pass.slots[walk_place(&pass.walk, inputs[i])].active = true;
    for (size_t place = 0; place < pass.walk.count; place++) {
        const Node *node = pass.walk.nodes[place];
        for (uint32_t i = 0; i < node->count; i++)
            pass.slots[place].active |= is_active(&pass, node->operands[i]) && has_partial(node, i);
    }
    if (is_active(&pass, output))
        contribute(&pass, output, (Adjoint){ONE, ONE, computes_with_nonfinite_data(&pass)});
    for (size_t place = pass.walk.count; place-- > 0;)
        propagate(&pass, pass.walk.nodes[place], &pass.slots[place]);
    for (size_t i = 0; i < count; i++) {
        const Slot *slot = &pass.slots[walk_place(&pass.walk, inputs[i])];
        adjoints[i] = slot->reached ? whole(graph, slot->sum) : graph_fill(graph, ZERO, real_rows(inputs[i]));
    }
    arena_release(graph->work, mark);
}
