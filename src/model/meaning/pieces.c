/* Taking the target apart into the pieces that add up to it, and the rule that gives each piece its side. */
#include "model/meaning/meaning.h"

enum {
    DENSITIES = HAS_DATA_DENSITY | HAS_PARAMETER_DENSITY | HAS_MIXED_DENSITY,
    TAILS = HAS_DATA_TAIL | HAS_PARAMETER_TAIL,
};

bool value_is_parameters(const Meaning *meaning, Value x) {
    for (size_t i = 0; !value_has_parts(x) && i < value_size(x); i++)
        if (cell_element(meaning, value_cell(x, i)) == SIZE_MAX)
            return false;
    return !value_has_parts(x);
}

unsigned value_traits(Meaning *meaning, Value x) {
    unsigned traits = 0;
    for (int i = 0; value_has_parts(x) && i < x.parts->count; i++)
        traits |= value_traits(meaning, x.parts->items[i]);
    if (x.kind == VALUE_SCALAR)
        return real_traits(meaning, x.real);
    if (x.kind == VALUE_TENSOR && x.tensor->has_column)
        return real_traits(meaning, x.tensor->column);
    for (size_t i = 0; x.kind == VALUE_TENSOR && i < x.tensor->count; i++)
        traits |= real_traits(meaning, x.tensor->cells[i]);
    return traits;
}

static bool is_of_one_parameter(const Meaning *meaning, Value x) {
    const Symbol *symbol = cell_symbol(meaning, value_cell(x, 0));
    for (size_t i = 1; symbol && i < value_size(x); i++)
        if (cell_symbol(meaning, value_cell(x, i)) != symbol)
            return false;
    return symbol;
}

static unsigned call_traits(Meaning *meaning, const Term *term) {
    bool has_parameter = value_traits(meaning, term->arguments[0]) & HAS_PARAMETER;
    meaning->passes_differ |= term->passes && has_parameter && !is_of_one_parameter(meaning, term->arguments[0]);
    if (term->kind == TERM_TAIL)
        return has_parameter ? HAS_PARAMETER_TAIL : HAS_DATA_TAIL;
    if (!has_parameter)
        return HAS_DATA_DENSITY;
    return value_is_parameters(meaning, term->arguments[0]) || !expr_uses(term->call->operands[0], &meaning->from_data)
               ? HAS_PARAMETER_DENSITY
               : HAS_MIXED_DENSITY;
}

static unsigned node_traits(Meaning *meaning, const Node *node) {
    const Symbol *symbol = cell_symbol(meaning, (Cell){real_of(node), 0});
    unsigned traits = !symbol ? 0 : symbol_is_parameter(symbol) ? HAS_PARAMETER : HAS_DATA_SYMBOL;
    for (uint32_t i = 0; i < node->count; i++)
        traits |= real_traits(meaning, node->operands[i]);
    const Term *term = term_of(real_of(node));
    if (term && term_is_call(term))
        traits = (traits & ~(unsigned)(DENSITIES | TAILS)) | call_traits(meaning, term);
    return !term ? traits : traits | HAS_MARK | (term->passes ? HAS_PASSES : 0);
}

unsigned real_traits(Meaning *meaning, Real x) {
    if (real_is_number(x))
        return 0;
    while (meaning->traits.count <= real_node(x)->id) {
        uint16_t traits = (uint16_t)node_traits(meaning, meaning->graph->nodes.items[meaning->traits.count]);
        LIST_PUSH(meaning->arena, meaning->traits, traits);
    }
    return meaning->traits.items[real_node(x)->id];
}

/* A part of the target that is still to be taken apart. */
typedef struct {
    Real x, condition;
    double weight;
    const Term *increment;
    size_t passes; /* over which x is summed; 0 outside a loop on columns */
    Real scale;
} Part;

typedef LIST(Part) PartStack;

static void push(Meaning *meaning, PartStack *parts, Part from, Real x, double factor) {
    from.x = real_as(x, OP_FILL) ? real_node(x)->operands[0] : x;
    from.weight *= factor;
    if (!real_is(from.x, 0))
        LIST_PUSH(meaning->arena, *parts, from);
}

static bool is_positive_data(Real x) {
    for (size_t row = 0; real_as(x, OP_DATA) && row < real_rows(x); row++)
        if (!(constant_at(x, row) > 0))
            return false;
    return real_as(x, OP_DATA);
}

/* What a loop on columns left in a variable. Arithmetic on it could have come later, and would then not be taken apart.
 */
static bool is_column_of_passes(Meaning *meaning, Real x) {
    return real_traits(meaning, x) & HAS_PASSES && (real_as(x, OP_MARK) || real_as(x, OP_LOG_SUM_EXP));
}

/* False if the part is a piece. Later operands are pushed first, so that pieces come in the program's order. */
static bool take_apart(Meaning *meaning, PartStack *parts, Part part) {
    if (!(real_traits(meaning, part.x) & HAS_MARK))
        return false;
    Graph *graph = meaning->graph;
    const Node *node = real_node(part.x);
    const Real *x = node->operands;
    if (node->op == OP_ADD || node->op == OP_SUBTRACT) {
        push(meaning, parts, part, x[1], node->op == OP_ADD ? 1 : -1);
        push(meaning, parts, part, x[0], 1);
    } else if (node->op == OP_NEGATE) {
        push(meaning, parts, part, x[0], -1);
    } else if (node->op == OP_MULTIPLY && real_is_number(x[0])) {
        push(meaning, parts, part, x[1], x[0].number);
    } else if (node->op == OP_MULTIPLY && part.passes && is_positive_data(x[0])) {
        part.scale = graph_multiply(graph, part.scale, x[0]);
        push(meaning, parts, part, x[1], 1);
    } else if (node->op == OP_MARK && term_of(part.x)->kind == TERM_PASSES && !part.passes) {
        Real column = term_of(part.x)->arguments[0].real;
        part.passes = real_rows(column);
        push(meaning, parts, part, column, 1);
    } else if (node->op == OP_SELECT && !real_is_constant(x[0]) && (real_is(x[1], 0) || real_is(x[2], 0))) {
        bool otherwise = real_is(x[1], 0);
        part.condition = graph_and(graph, part.condition, otherwise ? graph_not(graph, x[0]) : x[0]);
        push(meaning, parts, part, x[otherwise ? 2 : 1], 1);
    } else if (node->op == OP_SUM && !part.passes && is_column_of_passes(meaning, x[0])) {
        part.passes = real_rows(x[0]);
        push(meaning, parts, part, x[0], 1);
    } else if (node->op == OP_SUM && real_rows(cell_source(x[0], 0).x) == 1) {
        for (size_t row = real_rows(x[0]); row-- > 0;)
            push(meaning, parts, part, graph_element(graph, x[0], row), 1);
    } else if (node->op == OP_MARK && term_of(part.x)->kind == TERM_INCREMENT) {
        part.increment = part.increment ? part.increment : term_of(part.x);
        push(meaning, parts, part, x[0], 1);
    } else {
        return false;
    }
    return true;
}

static Side settled_side(const Meaning *meaning, Span span) {
    const Model *model = meaning->model;
    for (size_t i = 0; i < model->settled.count; i++)
        if (span.source == model->settled.items[i].line.source && span.start >= model->settled.items[i].line.start &&
            span.start < model->settled.items[i].line.end)
            return model->settled.items[i].side;
    return SIDE_OPEN;
}

/* Whether a part that cannot be taken apart on columns could not be in any one pass either. */
static bool is_whole_in_each_pass(Meaning *meaning, Part part) {
    unsigned traits = real_traits(meaning, part.x);
    if (!part.passes || !(traits & HAS_MARK))
        return !(traits & HAS_PASSES);
    const Node *node = real_node(part.x);
    if (!real_is(part.condition, 1) && meaning->model->dimension == 0) /* enumeration reads each piece's condition */
        return false;
    if (node->op == OP_MARK)
        return term_of(part.x)->passes == part.passes;
    bool by_data = (node->op == OP_SELECT || node->op == OP_MULTIPLY) && real_is_constant(node->operands[0]);
    return op_is_elementwise(node->op) && !by_data;
}

static void add_piece(Meaning *meaning, Part part) {
    Graph *graph = meaning->graph;
    const Term *term = term_of(part.x);
    meaning->passes_differ |= !is_whole_in_each_pass(meaning, part);
    Piece piece = {
        .core = part.x, .weight = part.weight, .increment = part.increment, .passes = part.passes, .scale = part.scale};
    Real weighted = graph_multiply(graph, graph_multiply(graph, real_number(part.weight), part.scale), part.x);
    piece.value = piece.each = graph_select(graph, part.condition, weighted, real_number(0));
    if (part.passes) {
        piece.each = graph_fill(graph, piece.each, part.passes);
        piece.value = graph_sum(graph, piece.each);
    }
    piece.conditional = !real_is(part.condition, 1);
    piece.is_term =
        term && term->kind == TERM_DENSITY && part.weight == 1 && real_is(part.scale, 1) && !piece.conditional;
    if (piece.is_term &&
        (term_observations(term) == 0 || (!value_has_parts(term->arguments[0]) && value_size(term->arguments[0]) == 0 &&
                                          real_is(real_node(part.x)->operands[0], 0))))
        return;
    piece.span = term             ? term->span
                 : part.increment ? part.increment->span
                                  : meaning->model->program->blocks[BLOCK_MODEL]->span;
    piece.side = settled_side(meaning, piece.span);
    if (piece.side == SIDE_OPEN && part.increment)
        piece.side = settled_side(meaning, part.increment->span);
    LIST_PUSH(meaning->arena, meaning->pieces, piece);
}

static void judge_densities(Piece *piece, unsigned densities) {
    if (densities == HAS_DATA_DENSITY)
        piece->side = SIDE_LIKELIHOOD;
    else if (densities == HAS_PARAMETER_DENSITY)
        piece->side = SIDE_PRIOR;
    else if (densities & HAS_MIXED_DENSITY)
        piece->reason = "its variate is made of both data and parameters";
    else
        piece->reason = "it mixes densities of data with densities of parameters";
}

/* `beside` is the side of all densities in the same run of `target +=`, if they have one. */
static void judge_rest(Meaning *meaning, Piece *piece, Side beside) {
    unsigned traits = real_traits(meaning, piece->core);
    bool constant = !(real_traits(meaning, piece->value) & HAS_PARAMETER),
         normalises = traits & TAILS && piece->weight < 0;
    if (beside != SIDE_OPEN && (constant || normalises)) {
        piece->side = beside;
    } else if (constant) {
        piece->side = normalises ? SIDE_PRIOR : SIDE_LIKELIHOOD;
        piece->loose = !(traits & TAILS);
    } else if ((traits & TAILS) == HAS_DATA_TAIL && !normalises) {
        piece->side = SIDE_LIKELIHOOD;
    } else {
        piece->reason = traits & TAILS ? "it could normalise either" : "it is not a density call, so it has no variate";
    }
}

static void judge_run(Meaning *meaning, Piece *pieces, size_t count) {
    unsigned sides = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned densities = real_traits(meaning, pieces[i].core) & DENSITIES;
        if (densities && pieces[i].side == SIDE_OPEN)
            judge_densities(&pieces[i], densities);
        sides |= densities ? 1U << pieces[i].side : 0;
    }
    Side beside = sides == 1U << SIDE_PRIOR ? SIDE_PRIOR : sides == 1U << SIDE_LIKELIHOOD ? SIDE_LIKELIHOOD : SIDE_OPEN;
    for (size_t i = 0; i < count; i++)
        if (pieces[i].side == SIDE_OPEN && !pieces[i].reason)
            judge_rest(meaning, &pieces[i], beside);
}

bool pieces_find(Meaning *meaning, Real target) {
    meaning->pieces.count = 0;
    PartStack parts = {0};
    push(meaning, &parts, (Part){.condition = real_number(1), .weight = 1, .scale = real_number(1)}, target, 1);
    while (parts.count) {
        Part part = parts.items[--parts.count];
        if (!take_apart(meaning, &parts, part))
            add_piece(meaning, part);
    }
    Piece *pieces = meaning->pieces.items;
    for (size_t first = 0, count; first < meaning->pieces.count; first += count) {
        count = pieces_run(meaning, first);
        judge_run(meaning, pieces + first, count);
    }
    return !meaning->passes_differ;
}

size_t pieces_run(const Meaning *meaning, size_t first) {
    const Piece *pieces = meaning->pieces.items;
    size_t end = first + 1;
    while (end < meaning->pieces.count && pieces[first].increment && pieces[end].increment == pieces[first].increment)
        end++;
    return end - first;
}

void piece_fail_open(const Meaning *meaning, const Piece *piece, const char *reason) {
    int line = span_line(piece->span);
    meaning_fail(meaning, piece->span,
                 arena_format(meaning->arena, "settle it with --prior-line %d or --likelihood-line %d", line, line),
                 "this could belong to the prior or to the likelihood: %s", reason);
}

void meaning_demand_split(const Meaning *meaning) {
    for (size_t i = 0; i < meaning->pieces.count; i++)
        if (meaning->pieces.items[i].side == SIDE_OPEN)
            piece_fail_open(meaning, &meaning->pieces.items[i], meaning->pieces.items[i].reason);
}

Real meaning_sum(const Meaning *meaning, Side side) {
    Real total = real_number(0);
    for (size_t i = 0; i < meaning->pieces.count; i++)
        if (meaning->pieces.items[i].side == side)
            total = graph_add(meaning->graph, total, meaning->pieces.items[i].value);
    return total;
}
