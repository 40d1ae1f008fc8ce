/* Recognising a cell of the graph as an affine function of the parameters, or as a power of one. */
#include <math.h>

#include "model/conjugate/internal.h"

/* A graph that shares its nodes can stand for an expression far larger than itself. */
enum { DEPTH_MAX = 1000, STEPS_MAX = 1000 * 1000 };

static bool add_within(const Meaning *meaning, Affine *form, Cell cell, double weight, int depth);

static bool add_rows(const Meaning *meaning, Affine *form, Cell cell, double weight, int depth) {
    const Node *node = real_node(cell.x);
    Real column = node->operands[node->op != OP_SUM];
    size_t count = real_rows(column);
    for (size_t i = 0; i < count; i++) {
        size_t at = node->op == OP_MATVEC ? cell.row * count + i : i * node->rows + cell.row;
        double entry = node->op == OP_SUM ? 1 : constant_at(node->operands[0], at);
        if (!add_within(meaning, form, cell_source(column, i), weight * entry, depth))
            return false;
    }
    return true;
}

/* The left operand of a sum is followed by the loop, since sums from loops lean that way. */
static bool add_within(const Meaning *meaning, Affine *form, Cell cell, double weight, int depth) {
    while (weight != 0 && !real_is_number(cell.x)) {
        const Node *node = real_node(cell.x);
        if (depth > DEPTH_MAX || ++form->steps > STEPS_MAX)
            return false;
        if (node->op == OP_INPUT) {
            LIST_PUSH(meaning->arena, form->entries, (Entry){cell_element(meaning, cell), weight});
            return true;
        }
        if (node->op == OP_SUM || node->op == OP_MATVEC || node->op == OP_VECMAT)
            return add_rows(meaning, form, cell, weight, depth + 1);
        if (!op_is_elementwise(node->op))
            return false;
        Cell a = cell_operand(cell, 0), b = node->count > 1 ? cell_operand(cell, 1) : a;
        bool product = node->op == OP_MULTIPLY || node->op == OP_MULTIPLY_OR_ZERO;
        cell = a;
        if (node->op == OP_ADD || node->op == OP_SUBTRACT) {
            if (!add_within(meaning, form, b, node->op == OP_ADD ? weight : -weight, depth + 1))
                return false;
        } else if (node->op == OP_NEGATE) {
            weight = -weight;
        } else if (product && real_is_number(a.x)) {
            weight *= a.x.number;
            cell = b;
        } else if ((product || node->op == OP_DIVIDE) && real_is_number(b.x)) {
            weight = product ? weight * b.x.number : weight / b.x.number;
        } else {
            return false;
        }
    }
    form->offset += weight == 0 ? 0 : weight * cell.x.number;
    return true;
}

bool affine_add(const Meaning *meaning, Affine *form, Cell cell, double weight) {
    form->steps = 0;
    return add_within(meaning, form, cell, weight, 0);
}

static Monomial raised(Monomial x, double power) {
    bool even = x.element != NO_ELEMENT && fmod(power, 2) == 0;
    return (Monomial){pow(x.factor, power), x.power * power, x.element, x.signless || even};
}

static bool multiply(Monomial *product, Monomial x) {
    bool both = product->element != NO_ELEMENT && x.element != NO_ELEMENT;
    if (both && product->element != x.element)
        return false;
    product->factor *= x.factor;
    product->power += x.power;
    product->signless |= x.signless || both;
    product->element = x.element != NO_ELEMENT ? x.element : product->element;
    if (product->factor == 0)
        *product = (Monomial){.element = NO_ELEMENT};
    return true;
}

/* Of the cell, or if `logarithm` of its exponential. `steps` counts down. */
static bool find_monomial(const Meaning *meaning, Cell cell, bool logarithm, Monomial *form, int *steps) {
    if (real_is_number(cell.x)) {
        *form = (Monomial){.factor = logarithm ? exp(cell.x.number) : cell.x.number, .element = NO_ELEMENT};
        return true;
    }
    const Node *node = real_node(cell.x);
    if (node->op == OP_INPUT) {
        *form = (Monomial){1, 1, cell_element(meaning, cell), false};
        return !logarithm;
    }
    if (--*steps < 0 || !op_is_elementwise(node->op))
        return false;
    Op op = node->op;
    Cell a = cell_operand(cell, 0), b = node->count > 1 ? cell_operand(cell, 1) : a;
    if (op == (logarithm ? OP_LOG : OP_EXP))
        return find_monomial(meaning, a, !logarithm, form, steps);
    Monomial other;
    if (op == (logarithm ? OP_ADD : OP_MULTIPLY) || op == (logarithm ? OP_SUBTRACT : OP_DIVIDE))
        return find_monomial(meaning, a, logarithm, form, steps) &&
               find_monomial(meaning, b, logarithm, &other, steps) &&
               multiply(form, op == OP_ADD || op == OP_MULTIPLY ? other : raised(other, -1));
    double power = logarithm ? (op == OP_NEGATE     ? -1
                                : op == OP_MULTIPLY ? a.x.number
                                                    : NAN)
                             : (op == OP_SQRT     ? 0.5
                                : op == OP_SQUARE ? 2
                                : op == OP_POWER  ? b.x.number
                                                  : NAN);
    if (isnan(power) || !find_monomial(meaning, op == OP_MULTIPLY ? b : a, logarithm, form, steps))
        return false;
    *form = raised(*form, power);
    return true;
}

bool signed_monomial_of(const Meaning *meaning, Cell cell, Monomial *form) {
    return find_monomial(meaning, cell, false, form, &(int){DEPTH_MAX});
}

bool monomial_of(const Meaning *meaning, Cell cell, Monomial *form) {
    return signed_monomial_of(meaning, cell, form) && form->factor >= 0;
}

bool monomial_of_exp(const Meaning *meaning, Cell cell, Monomial *form) {
    return find_monomial(meaning, cell, true, form, &(int){DEPTH_MAX}) && form->factor >= 0;
}
