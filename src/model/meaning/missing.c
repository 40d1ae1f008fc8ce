/* Drawing the missing values of the data from their terms. All other data keep their observed values. */
#include "model/meaning/query.h"
#include "model/predict.h"

static bool cell_is_gap(const Meaning *meaning, Cell cell) {
    const Symbol *symbol = cell_symbol(meaning, cell);
    return symbol && !symbol_is_parameter(symbol) && is_missing(constant_at(symbol->actual, cell.row));
}

/* `draws` has a cell for each element of each symbol, which is missing until it is drawn. */
static void draw_gaps(Meaning *meaning, const Piece *piece, Real **draws) {
    const Term *term = term_of(piece->core);
    if (!term || term->kind != TERM_DENSITY || value_has_parts(term->arguments[0]))
        return;
    for (size_t n = 0; value_size(term->arguments[0]) && n < term_observations(term); n++) {
        size_t width = value_size(term->arguments[0]) / term_observations(term);
        if (!cell_is_gap(meaning, value_cell(term->arguments[0], n * width)))
            continue;
        if (!piece->is_term)
            meaning_fail(meaning, piece->span, NULL, "this is not one distribution with weight 1");
        Term one = term_observation(meaning->tracer, term, n);
        Value draw = term_draw(meaning->tracer, &one);
        for (size_t i = 0; i < value_size(one.arguments[0]); i++) {
            Cell cell = value_cell(one.arguments[0], i);
            Real *own = &draws[cell_symbol(meaning, cell) - meaning->symbols.items][cell.row];
            if (!is_missing(own->number))
                meaning_fail(meaning, piece->span, NULL, "a missing value has more than one distribution");
            *own = value_at(meaning->context, draw, i);
        }
    }
}

static Value draw_missing(Query *query, Meaning *meaning, Value values, void *closure) {
    const Dataset *data = closure;
    const Stmt *block = meaning->model->program->blocks[BLOCK_DATA];
    for (int i = 0; i < block->count; i++) {
        const Stmt *stmt = block->statements[i];
        const DataItem *item = stmt->kind == STMT_DECLARE ? dataset_find(data, stmt->variable->name) : NULL;
        if (item && item->missing)
            meaning_add_symbols(meaning, stmt, tracer_variable(meaning->tracer, stmt->variable), true);
    }
    size_t count = meaning->symbols.count;
    Real **draws = ARENA_NEW(meaning->arena, Real *, count);
    for (size_t s = 0; s < count; s++) {
        draws[s] = ARENA_NEW(meaning->arena, Real, meaning->symbols.items[s].count);
        for (size_t i = 0; i < meaning->symbols.items[s].count; i++)
            draws[s][i] = real_number(missing_value());
    }
    meaning_trace(meaning);
    for (size_t i = 0; i < meaning->pieces.count; i++)
        draw_gaps(meaning, &meaning->pieces.items[i], draws);
    tracer_effects(meaning->tracer)->checks.count = 0;

    LIST(ModelColumn) columns = {0};
    LIST(Real) cells = {0};
    for (size_t s = 0; s < count; s++) {
        const Symbol *symbol = &meaning->symbols.items[s];
        Layout layout = {0};
        layout_add(&layout, meaning->tracer, symbol->variable, symbol->value, query_arena(query));
        for (size_t c = 0; c < layout.columns.count; c++) {
            if (is_missing(draws[s][layout.rows.items[c]].number))
                continue;
            layout.columns.items[c].block = BLOCK_GENERATED_QUANTITIES;
            LIST_PUSH(query_arena(query), columns, layout.columns.items[c]);
            LIST_PUSH(meaning->arena, cells, draws[s][layout.rows.items[c]]);
        }
    }
    if (value_size(values))
        meaning_bind_parameters(meaning, value_column(meaning->context, values));
    if (cells.count)
        meaning_resolve(meaning, cells.items, cells.count);
    query_set_columns(query, columns.items, 0);
    return value_from_cells(meaning->context, shape_vector((int)cells.count), false, cells.items);
}

Query *query_create_missing(const Model *model, const Dataset *data, int lanes, Error *error) {
    return query_make(model, (QuerySetup){.recipe = draw_missing, .closure = (void *)data}, lanes, error);
}
