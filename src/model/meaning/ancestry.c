/* Drawing from the prior in ancestral order. The order is one of elements, since a single statement may chain a vector
 * to itself: x[2:T] ~ normal(x[1:T - 1], s). So columns are rebuilt a row at a time, without recursion. */
#include "model/meaning/prior.h"

enum { UNSEEN, OPEN, DONE };

/* A row of a node, its whole column (as the row after the last), or without a node a unit. */
typedef struct {
    const Node *node;
    size_t row;
} Task;

typedef struct {
    uint8_t state;
    Real image;
} Progress;

typedef struct {
    Meaning *meaning;
    const Prior *prior;
    Real *drawn; /* by element; NULL when only the order is checked */
    Progress **by_node, *by_unit;
    LIST(Task) stack;
    bool building; /* otherwise asking for an image only schedules it */
} Ancestry;

static Progress *progress_of(Ancestry *ancestry, Task task) {
    if (!task.node)
        return &ancestry->by_unit[task.row];
    Progress **rows = &ancestry->by_node[task.node->id];
    if (!*rows)
        *rows = ARENA_NEW(ancestry->meaning->arena, Progress, task.node->rows + 1);
    return &(*rows)[task.row];
}

static _Noreturn void fail_circle(Ancestry *ancestry) {
    const Task *task = &ancestry->stack.items[ancestry->stack.count - 1];
    while (task->node || progress_of(ancestry, *task)->state != OPEN)
        task--;
    const Unit *unit = &ancestry->prior->units.items[task->row];
    meaning_fail(ancestry->meaning, unit->term.span, NULL,
                 "the prior cannot be normalised: the distribution of %s depends on itself, through its arguments",
                 element_label(ancestry->meaning, unit->elements[0]));
}

static Real image_of(Ancestry *ancestry, Task task) {
    const Progress *progress = progress_of(ancestry, task);
    if (progress->state == OPEN)
        fail_circle(ancestry);
    if (progress->state == UNSEEN)
        LIST_PUSH(ancestry->meaning->arena, ancestry->stack, task);
    return progress->image;
}

static Real cell_image(Ancestry *ancestry, Cell cell) {
    return real_is_number(cell.x) ? cell.x : image_of(ancestry, (Task){real_node(cell.x), cell.row});
}

static Value value_image(Ancestry *ancestry, Value x) {
    Context *context = ancestry->meaning->context;
    if (!x.kind || value_is_plain(x))
        return x;
    if (value_has_parts(x)) {
        x = parts_like(context, x, 0);
        for (int i = 0; i < x.parts->count; i++)
            x.parts->items[i] = value_image(ancestry, x.parts->items[i]);
        return x;
    }
    Real *cells = cells_new(context, value_size(x));
    for (size_t i = 0; i < value_size(x); i++)
        cells[i] = cell_image(ancestry, value_cell(x, i));
    return value_from_cells(context, value_shape(x), x.integer, cells);
}

/* For a few, the same comparisons serve every lane. */
static void sort_elements(Ancestry *ancestry, const Unit *unit) {
    Graph *graph = ancestry->meaning->graph;
    Real *x = ancestry->drawn + unit->elements[0];
    if (unit->count > SMALL_TENSOR) {
        Context *context = ancestry->meaning->context;
        Value all = value_from_cells(context, shape_vector((int)unit->count), false, x);
        all = context->call_named(context, "sort_asc", &all, 1);
        memcpy(x, value_cells(context, all), unit->count * sizeof *x);
        return;
    }
    for (size_t i = 1; i < unit->count; i++) {
        for (size_t j = i; j > 0; j--) {
            Real least = graph_binary(graph, OP_MIN, x[j - 1], x[j]);
            x[j] = graph_binary(graph, OP_MAX, x[j - 1], x[j]);
            x[j - 1] = least;
        }
    }
}

static void visit_unit(Ancestry *ancestry, const Unit *unit) {
    Meaning *meaning = ancestry->meaning;
    if (unit->term.count == 0) {
        for (size_t i = 0; ancestry->building && i < unit->count; i++)
            ancestry->drawn[unit->elements[i]] =
                value_at(meaning->context, ancestry->prior->stand_ins, unit->elements[i]);
        return;
    }
    ArenaMark mark = arena_mark(meaning->context->scratch);
    Term term = unit->term;
    Value *arguments = arena_copy(meaning->context->scratch, term.arguments, (size_t)term.count, sizeof(Value));
    for (int i = 1; i < term.count; i++)
        arguments[i] = value_image(ancestry, arguments[i]);
    term.arguments = arguments;
    term.lower = value_image(ancestry, term.lower);
    term.upper = value_image(ancestry, term.upper);
    Value draw = {0};
    for (size_t i = 0; ancestry->building && i < unit->count; i++) {
        if (i == 0 || unit->sorted)
            draw = term_draw(meaning->tracer, &term);
        if (value_size(draw) != value_size(arguments[0]))
            meaning_fail(meaning, term.span, NULL, "%s_rng gives a value of another size than this variate",
                         term.family);
        ancestry->drawn[unit->elements[i]] = value_at(meaning->context, draw, unit->sorted ? 0 : i);
    }
    if (ancestry->building && unit->sorted)
        sort_elements(ancestry, unit);
    arena_release(meaning->context->scratch, mark);
}

static Real column_image(Ancestry *ancestry, Real x) {
    return real_is_constant(x) ? x : image_of(ancestry, (Task){real_node(x), real_rows(x)});
}

static Real visit_node(Ancestry *ancestry, const Node *node, size_t row) {
    Meaning *meaning = ancestry->meaning;
    Cell first = cell_source(real_of(node), 0);
    bool by_rows = op_is_elementwise(node->op) || node->op == OP_INPUT || !real_same(first.x, real_of(node));
    bool whole = row == node->rows;
    if (!whole && node->op == OP_INPUT) {
        size_t element = cell_element(meaning, (Cell){real_of(node), row});
        if (element == SIZE_MAX)
            return graph_element(meaning->graph, real_of(node), row);
        image_of(ancestry, (Task){NULL, ancestry->prior->unit_of[element]});
        return ancestry->building ? ancestry->drawn[element] : real_number(0);
    }
    if (!whole && !by_rows) {
        Real column = column_image(ancestry, real_of(node));
        return ancestry->building ? graph_element(meaning->graph, column, row) : column;
    }
    size_t count = whole && by_rows ? node->rows : node->count;
    Real *images = arena_take(meaning->graph->work, count, sizeof(Real));
    for (size_t i = 0; i < count; i++)
        images[i] = !by_rows ? column_image(ancestry, node->operands[i])
                    : whole  ? cell_image(ancestry, cell_source(real_of(node), i))
                             : cell_image(ancestry, cell_source(node->operands[i], row));
    if (!ancestry->building)
        return real_number(0);
    return whole && by_rows ? graph_collect(meaning->graph, images, count)
                            : graph_rebuild(meaning->graph, node, images);
}

/* A task is visited twice: to schedule what it needs, and when that is done to build it. */
static void step(Ancestry *ancestry) {
    Task task = ancestry->stack.items[ancestry->stack.count - 1];
    Progress *progress = progress_of(ancestry, task);
    bool first_visit = progress->state == UNSEEN;
    ancestry->building = progress->state == OPEN && ancestry->drawn;
    progress->state = first_visit ? OPEN : DONE;
    ancestry->stack.count -= !first_visit;
    if (!first_visit && !ancestry->building)
        return;
    ArenaMark mark = arena_mark(ancestry->meaning->graph->work);
    if (task.node)
        progress->image = visit_node(ancestry, task.node, task.row);
    else
        visit_unit(ancestry, &ancestry->prior->units.items[task.row]);
    arena_release(ancestry->meaning->graph->work, mark);
}

static void visit_all(Meaning *meaning, const Prior *prior, Real *drawn) {
    Ancestry ancestry = {.meaning = meaning, .prior = prior, .drawn = drawn};
    ancestry.by_node = ARENA_NEW(meaning->arena, Progress *, meaning->graph->nodes.count);
    ancestry.by_unit = ARENA_NEW(meaning->arena, Progress, prior->units.count);
    for (size_t i = 0; i < prior->units.count; i++) {
        image_of(&ancestry, (Task){NULL, i});
        while (ancestry.stack.count)
            step(&ancestry);
    }
}

void prior_check_order(Meaning *meaning, const Prior *prior) {
    visit_all(meaning, prior, NULL);
}

Value prior_draw(Meaning *meaning, const Prior *prior) {
    Real *drawn = ARENA_NEW(meaning->arena, Real, meaning->element_count);
    visit_all(meaning, prior, drawn);
    return value_from_cells(meaning->context, shape_vector((int)meaning->element_count), false, drawn);
}
