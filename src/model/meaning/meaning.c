#include "model/meaning/meaning.h"

#include "graph/walk.h"

void meaning_fail(const Meaning *meaning, Span span, const char *hint, const char *format, ...) {
    char message[1024];
    FORMAT_ARGUMENTS(message, format);
    error_at(&meaning->workshop->error, span, message, hint);
    trap_unwind(&meaning->workshop->trap);
}

Meaning *meaning_start(const Model *model, Workshop *workshop, Library *library, Real key) {
    Meaning *meaning = ARENA_NEW(&workshop->nodes, Meaning, 1);
    *meaning = (Meaning){.model = model, .workshop = workshop, .graph = &workshop->graph, .arena = &workshop->nodes};
    meaning->tracer = tracer_create(&(TraceSetup){.program = model->program,
                                                  .library = library,
                                                  .graph = meaning->graph,
                                                  .values = &workshop->values,
                                                  .data = model->data,
                                                  .key = key});
    meaning->context = tracer_context(meaning->tracer);
    return meaning;
}

typedef Value (*Leaf)(Meaning *meaning, void *closure, const SizedType *sized, Value x);

/* Replaces each int or real tensor in x that is not empty. */
static Value replace_leaves(Meaning *meaning, const SizedType *sized, Value x, Leaf leaf, void *closure) {
    if (!value_has_parts(x))
        return value_size(x) ? leaf(meaning, closure, sized, x) : x;
    x = parts_like(meaning->context, x, 0);
    for (int i = 0; i < x.parts->count; i++)
        x.parts->items[i] = replace_leaves(meaning, x.kind == VALUE_TUPLE ? &sized->fields[i] : sized,
                                           x.parts->items[i], leaf, closure);
    return x;
}

typedef struct {
    const Variable *variable;
    bool known;
} Naming;

static Value add_symbol(Meaning *meaning, void *closure, const SizedType *sized, Value x) {
    const Naming *naming = closure;
    if (meaning->symbols.count + INPUT_FIRST_SYMBOL > UINT16_MAX)
        meaning_fail(meaning, sized->span, NULL, "the program has too many variables");
    Symbol symbol = {.variable = naming->variable, .sized = sized, .count = value_size(x)};
    symbol.input = graph_input(meaning->graph, INPUT_FIRST_SYMBOL + (int)meaning->symbols.count, symbol.count);
    symbol.value = value_from_column(meaning->context, value_shape(x), x.integer, symbol.input);
    symbol.actual = naming->known ? value_column(meaning->context, x) : symbol.input;
    if (naming->known)
        meaning_resolve(meaning, &symbol.actual, 1);
    if (symbol_is_parameter(&symbol)) {
        symbol.first = meaning->element_count;
        meaning->element_count += symbol.count;
        if (sized->lower)
            symbol.lower = evaluate_bound(meaning->tracer, sized->lower, x);
        if (sized->upper)
            symbol.upper = evaluate_bound(meaning->tracer, sized->upper, x);
    }
    LIST_PUSH(meaning->arena, meaning->symbols, symbol);
    return symbol.value;
}

void meaning_add_symbols(Meaning *meaning, const Stmt *declaration, Value x, bool known) {
    Naming naming = {declaration->variable, known};
    tracer_set_variable(meaning->tracer, declaration->variable,
                        replace_leaves(meaning, declaration->sized, x, add_symbol, &naming));
}

typedef struct {
    Value values;
    size_t next;
} Taking;

static Value take_values(Meaning *meaning, void *closure, const SizedType *sized, Value x) {
    (void)sized;
    Taking *taking = closure;
    Value taken = value_slice(meaning->context, taking->values, value_shape(x), taking->next);
    taken.integer = x.integer;
    taking->next += value_size(x);
    return taken;
}

void meaning_set_parameters(Meaning *meaning, Value values) {
    const Stmt *block = meaning->model->program->blocks[BLOCK_PARAMETERS];
    Taking taking = {values, 0};
    for (int i = 0; i < block->count; i++) {
        const Stmt *stmt = block->statements[i];
        if (stmt->kind == STMT_DECLARE)
            tracer_set_variable(
                meaning->tracer, stmt->variable,
                replace_leaves(meaning, stmt->sized, tracer_blank(meaning->tracer, stmt->sized), take_values, &taking));
    }
}

static bool trace_pieces(Meaning *meaning, bool batches_loops) {
    Tracer *tracer = meaning->tracer;
    TraceSetup *setup = tracer_setup(tracer);
    setup->records = true;
    setup->batches_loops = batches_loops;
    trace_block(tracer, BLOCK_TRANSFORMED_PARAMETERS);
    meaning->transformed_checks = tracer_effects(tracer)->checks.count;
    trace_block(tracer, BLOCK_MODEL);
    setup->records = setup->batches_loops = false;
    return pieces_find(meaning, tracer_effects(tracer)->target);
}

void meaning_trace(Meaning *meaning) {
    Tracer *tracer = meaning->tracer;
    const Program *program = meaning->model->program;
    meaning->flows = flows_read(meaning->arena, program);
    for (int i = 0; i < program->blocks[BLOCK_DATA]->count; i++)
        set_add(meaning->arena, &meaning->from_data, program->blocks[BLOCK_DATA]->statements[i]->variable);
    flows_spread(&meaning->flows, &meaning->from_data);

    const Stmt *block = program->blocks[BLOCK_PARAMETERS];
    for (int i = 0; i < block->count; i++)
        if (block->statements[i]->kind == STMT_DECLARE)
            meaning_add_symbols(meaning, block->statements[i], tracer_blank(tracer, block->statements[i]->sized),
                                false);
    const Effects before = *tracer_effects(tracer);
    /* A hook sees each call, and may count them. */
    if (trace_pieces(meaning, !tracer_setup(tracer)->after_call))
        return;
    *tracer_effects(tracer) = before;
    trace_pieces(meaning, false);
}

void meaning_bind_parameters(Meaning *meaning, Real values) {
    for (size_t i = 0; i < meaning->symbols.count; i++) {
        Symbol *symbol = &meaning->symbols.items[i];
        if (symbol_is_parameter(symbol))
            symbol->actual = graph_slice(meaning->graph, values, symbol->first, symbol->count);
    }
}

static Real resolve_node(Graph *graph, void *closure, const Node *node, const Real *operands) {
    const Symbol *symbol = cell_symbol(closure, (Cell){real_of(node), 0});
    return symbol ? symbol->actual : node->op == OP_MARK ? operands[0] : graph_rebuild(graph, node, operands);
}

void meaning_resolve(Meaning *meaning, Real *roots, size_t count) {
    graph_rewrite(meaning->graph, roots, count, resolve_node, meaning);
}

bool *symbols_in(Meaning *meaning, const Real *roots, size_t count) {
    bool *found = ARENA_NEW(meaning->arena, bool, meaning->symbols.count);
    ArenaMark mark = arena_mark(meaning->graph->work);
    Walk walk = graph_walk(meaning->graph, roots, count);
    for (size_t i = 0; i < walk.count; i++) {
        const Symbol *symbol = cell_symbol(meaning, (Cell){real_of(walk.nodes[i]), 0});
        if (symbol)
            found[symbol - meaning->symbols.items] = true;
    }
    arena_release(meaning->graph->work, mark);
    return found;
}

static Cell pack_cell(const Node *pack, size_t row) {
    const uint32_t *starts = pack->payload;
    uint32_t piece = pack_piece_holding(pack, row);
    return (Cell){pack->operands[piece], row - starts[piece]};
}

Cell cell_source(Real x, size_t row) {
    Cell cell = {x, row};
    while (!real_is_number(cell.x)) {
        const Node *node = real_node(cell.x);
        cell.row = node->rows == 1 ? 0 : cell.row;
        if (node->op == OP_DATA)
            cell.x = real_number(constant_at(cell.x, cell.row));
        else if (node->op == OP_FILL)
            cell.x = node->operands[0];
        else if (node->op == OP_PACK)
            cell = pack_cell(node, cell.row);
        else if (node->op == OP_GATHER && real_is_constant(node->operands[1]))
            cell = (Cell){node->operands[0], (size_t)constant_at(node->operands[1], cell.row)};
        else
            return cell;
    }
    return (Cell){cell.x, 0};
}

Cell value_cell(Value x, size_t position) {
    if (x.kind == VALUE_SCALAR)
        return cell_source(x.real, 0);
    return x.tensor->cells ? cell_source(x.tensor->cells[position], 0) : cell_source(x.tensor->column, position);
}

const Symbol *cell_symbol(const Meaning *meaning, Cell cell) {
    const Node *input = real_as(cell.x, OP_INPUT);
    return input && input->detail >= INPUT_FIRST_SYMBOL ? &meaning->symbols.items[input->detail - INPUT_FIRST_SYMBOL]
                                                        : NULL;
}

size_t cell_element(const Meaning *meaning, Cell cell) {
    const Symbol *symbol = cell_symbol(meaning, cell);
    return symbol && symbol_is_parameter(symbol) ? symbol->first + cell.row : SIZE_MAX;
}

const Symbol *element_symbol(const Meaning *meaning, size_t element) {
    const Symbol *symbol = meaning->symbols.items;
    while (!symbol_is_parameter(symbol) || element >= symbol->first + symbol->count)
        symbol++;
    return symbol;
}

const char *element_label(const Meaning *meaning, size_t element) {
    const Layout *layout = &meaning->model->layout;
    /* A vector's columns are in the order of its elements, so the search seldom moves. */
    size_t column = element;
    while (layout->rows.items[column] != element)
        column = (column + 1) % meaning->element_count;
    return layout->columns.items[column].label;
}
