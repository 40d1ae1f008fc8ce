#include "graph/affine.h"

#include "graph/optimise.h"

enum {
    OPERATIONS_MAX = 512,
    FUSED_WIDTH_MAX = 12, /* a wider product gains nothing from taking in the terms around it */
    FUSED_ROWS_MIN = 24,
    STRIP_ROWS = 128, /* of a matrix that is written by columns */
};

typedef struct {
    Graph *graph;
    const Walk *walk;
    Affine affine;
} Reader;

/* The part that is being read is weights * x[rows]; with `all_rows`, just weights * x. */
typedef struct {
    Real weights, rows;
    bool all_rows;
} View;

static const Real ONE = {.number = 1};

bool is_affine_operation(const Node *node) {
    switch (node->rows > 1 ? node->op : OP_DATA) {
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_NEGATE:
    case OP_MATVEC: return true;
    case OP_MULTIPLY:
        return constant_is_finite(node->operands[0]) ||
               (real_rows(node->operands[0]) == 1 && constant_is_finite(node->operands[1]));
    default: return false;
    }
}

static Real seen(Reader *reader, View view, Real x) {
    return view.all_rows || real_rows(x) == 1 ? x : graph_gather(reader->graph, x, view.rows);
}

static View weighted(Reader *reader, View view, Real weights) {
    view.weights = graph_multiply(reader->graph, view.weights, seen(reader, view, weights));
    return view;
}

static void add_term(Reader *reader, View view, Real scale, Real factor) {
    LIST_PUSH(reader->graph->work, reader->affine.terms,
              (AffineTerm){.weights = view.weights, .scale = scale, .factor = seen(reader, view, factor)});
}

/* Of data, by rows, and a vector or scalar. The data are read where they are. */
static void add_product(Reader *reader, View view, Real matrix, Real vector) {
    size_t width = real_rows(vector);
    for (size_t k = 0; k < width; k++) {
        const double *column = (const double *)real_node(matrix)->payload + k;
        Real factor = graph_element(reader->graph, vector, k);
        LIST_PUSH(reader->graph->work, reader->affine.terms,
                  (AffineTerm){view.weights, column, width, view.all_rows, view.rows, ONE, factor});
    }
}

static bool can_open(const Reader *reader, const Node *node) {
    if (reader->affine.operations >= OPERATIONS_MAX || !is_affine_operation(node))
        return false;
    if (!reader->walk)
        return true;
    return (!reader->affine.operations || reader->walk->uses[reader->walk->place[node->id]] == 1) &&
           (node->op != OP_MATVEC || real_rows(node->operands[1]) <= FUSED_WIDTH_MAX);
}

static void read_part(Reader *reader, View view, Real x) {
    Graph *graph = reader->graph;
    if (real_is_constant(x)) {
        reader->affine.offset = graph_add(graph, reader->affine.offset, weighted(reader, view, x).weights);
        return;
    }
    const Node *node = real_node(x);
    const Real *y = node->operands;
    /* Grouping by a source with nearly as many rows would gain nothing, so it is read instead. */
    if (!reader->walk && node->op == OP_GATHER && node->rows > 1 && real_is_constant(y[1]) &&
        2 * real_rows(y[0]) > reader->affine.rows && is_affine_operation(real_node(y[0]))) {
        read_part(reader, (View){view.weights, seen(reader, view, y[1]), false}, y[0]);
    } else if (!can_open(reader, node)) {
        bool is_scaled = !reader->walk && node->rows > 1 && node->op == OP_MULTIPLY && real_rows(y[0]) == 1;
        add_term(reader, view, is_scaled ? y[0] : ONE, is_scaled ? y[1] : node->op == OP_FILL ? y[0] : x);
    } else if (reader->affine.operations++, node->op == OP_MATVEC) {
        add_product(reader, view, y[0], y[1]);
    } else if (node->op == OP_MULTIPLY) {
        int data = !real_is_constant(y[0]);
        if (real_as(y[data], OP_DATA) && real_rows(y[1 - data]) == 1)
            add_product(reader, view, y[data], y[1 - data]);
        else
            read_part(reader, weighted(reader, view, y[data]), y[1 - data]);
    } else {
        for (uint32_t i = 0; i < node->count; i++)
            read_part(reader,
                      node->op == OP_ADD || i + 1 < node->count ? view : weighted(reader, view, real_number(-1)), y[i]);
    }
}

Affine affine_of(Graph *graph, Real x, const Walk *walk) {
    Reader reader = {graph, walk, {.rows = real_rows(x)}};
    read_part(&reader, (View){.weights = ONE, .all_rows = true}, x);
    return reader.affine;
}

void affine_coefficients(const AffineTerm *term, size_t first, size_t count, double *to, size_t stride) {
    const AffineTerm own = *term; /* which the writes cannot change, so its tests leave the loop */
    for (size_t i = 0; i < count; i++)
        to[i * stride] = affine_coefficient(&own, first + i);
}

/* An element of a product's vector may be outside the walk, or later in it than the node `known`. */
static Real image_of(Graph *graph, const Walk *walk, const Real *images, size_t known, Real x) {
    if (real_is_number(x) || (real_node(x)->id < known && walk->nodes[walk_place(walk, x)] == real_node(x)))
        return walk_image(walk, images, x);
    return graph_gather(graph, walk_image(walk, images, real_node(x)->operands[0]), real_node(x)->operands[1]);
}

static bool is_intercept(const AffineTerm *term) {
    return !term->matrix && real_rows(term->factor) == 1 && real_is_number(term->weights);
}

static Real matrix_of(Graph *graph, const AffineTerm *columns, size_t width, size_t rows) {
    Draft draft = graph_start_data(graph, rows * width);
    for (size_t first = 0; first < rows; first += STRIP_ROWS)
        for (size_t k = 0; k < width; k++)
            affine_coefficients(&columns[k], first, rows - first < STRIP_ROWS ? rows - first : STRIP_ROWS,
                                draft.values + first * width + k, width);
    return graph_finish_data(graph, draft);
}

/* Scalars are added up once, and with the terms that have a scalar factor become one product, summed in registers. */
static bool fuse(Graph *graph, const Walk *walk, const Real *images, const Node *node, Real *fused) {
    Affine affine = affine_of(graph, real_of(node), walk);
    size_t width = 0, rows = affine.rows;
    size_t intercepts = real_is_number(affine.offset) && !real_is(affine.offset, 0);
    for (size_t k = 0; k < affine.terms.count; k++) {
        intercepts += is_intercept(&affine.terms.items[k]);
        width += real_rows(affine.terms.items[k].factor) == 1 && !is_intercept(&affine.terms.items[k]);
    }
    if (width + intercepts < 2 || affine.operations < 2 || !constant_is_finite(affine.offset))
        return false;
    bool has_offset = !real_is_number(affine.offset), has_product = width > 0;
    Real intercept = has_offset ? real_number(0) : affine.offset;
    width = has_product ? width + has_offset + (intercepts > 0) : 0;
    AffineTerm *columns = ARENA_NEW(graph->work, AffineTerm, width);
    Real *vector = arena_take(graph->work, width, sizeof *vector), rest = real_number(0);
    size_t column = 0;
    for (size_t k = 0; k < affine.terms.count; k++) {
        const AffineTerm *term = &affine.terms.items[k];
        Real factor = image_of(graph, walk, images, node->id, term->factor);
        if (real_rows(term->factor) > 1 || is_intercept(term)) {
            Real *total = is_intercept(term) ? &intercept : &rest;
            *total = graph_add(graph, *total, graph_multiply(graph, term->weights, factor));
            continue;
        }
        columns[column] = *term;
        vector[column++] = factor;
    }
    if (!has_product) {
        *fused = graph_fill(
            graph, graph_add(graph, graph_add(graph, has_offset ? affine.offset : real_number(0), intercept), rest),
            rows);
        return true;
    }
    for (; column < width; column++, has_offset = false) {
        columns[column].weights = has_offset ? affine.offset : ONE;
        vector[column] = has_offset ? ONE : intercept;
    }
    *fused = graph_add(
        graph, rest, graph_matvec(graph, matrix_of(graph, columns, width, rows), graph_collect(graph, vector, width)));
    return true;
}

void graph_fuse_predictors(Graph *graph, Real *roots, size_t count) {
    ArenaMark mark = arena_mark(graph->work);
    Walk walk = graph_walk(graph, roots, count);
    bool *inner = ARENA_NEW(graph->work, bool, walk.count);
    for (size_t place = 0; place < walk.count; place++)
        for (uint32_t i = 0; is_affine_operation(walk.nodes[place]) && i < walk.nodes[place]->count; i++)
            if (!real_is_number(walk.nodes[place]->operands[i]) && walk.nodes[place]->op != OP_MATVEC) {
                uint32_t operand = walk_place(&walk, walk.nodes[place]->operands[i]);
                inner[operand] = walk.uses[operand] == 1;
            }
    Real *images = arena_take(graph->work, walk.count, sizeof *images);
    for (size_t place = 0; place < walk.count; place++) {
        const Node *node = walk.nodes[place];
        ArenaMark before = arena_mark(graph->work);
        if (inner[place] || node->rows < FUSED_ROWS_MIN || !is_affine_operation(node) ||
            !fuse(graph, &walk, images, node, &images[place]))
            images[place] = walk_rebuild(graph, &walk, images, node);
        arena_release(graph->work, before);
    }
    for (size_t i = 0; i < count; i++)
        roots[i] = walk_image(&walk, images, roots[i]);
    arena_release(graph->work, mark);
}
