/* Drawing the observed variables from their terms. They are traced as symbols, so it shows which elements each term
 * is about, and which observed values its arguments use. */
#include "model/predict.h"

#include "model/meaning/fresh.h"
#include "model/meaning/query.h"

typedef struct {
    DerivedOptions options;
    Learnt *learnt;
    Layout layout; /* of the derived values, once it is known */
    bool laid_out;
} Request;

typedef struct {
    LIST(Value) parts; /* draws, of which some or all are of this symbol */
    uint32_t rows;     /* of all parts */
    const Piece *last_piece;
    uint32_t *places;  /* by element: the row of its draw among them, plus 1, or 0; NULL if none is drawn */
    Real draws;        /* the parts, end to end */
    Real column;       /* the draw of each element, or the symbol's own element if there is none */
    LIST(Real) checks; /* of the generators' arguments */
    bool *needs;       /* by symbol: whether the draws use it */
    bool *reaches;     /* the same, also by way of other symbols */
    bool done;
} Drawn;

static void note_kept(Query *query, Meaning *meaning, const Dataset *fresh) {
    VariableSet given = fresh_variables(meaning, fresh);
    const Stmt *block = meaning->model->program->blocks[BLOCK_DATA];
    const char *list = NULL;
    for (int i = 0; i < block->count; i++) {
        const Variable *variable = block->statements[i]->variable;
        if (block->statements[i]->kind == STMT_DECLARE && !set_has(&given, variable))
            list = arena_format(meaning->arena, "%s%s%s", list ? list : "", list ? ", " : "", variable->name);
    }
    if (list)
        query_add_note(query, "The new data leave out %s; old values are used where their sizes still fit.", list);
}

static void rebind(Query *query, Meaning *meaning, Request *request, const VariableSet *observed) {
    const Dataset *fresh = request->options.fresh;
    if (fresh && !request->learnt) {
        request->learnt = learnt_create(meaning, fresh, query_arena(query));
        note_kept(query, meaning, fresh);
        const char *list = learnt_list(request->learnt, meaning->arena);
        if (list)
            query_add_note(query, "These keep their values from the training data: %s.", list);
    }
    if (fresh)
        learnt_replay(request->learnt, meaning);
    if (fresh || observed->count)
        meaning_rebind(meaning, fresh, observed);
    if (!fresh)
        return;
    meaning_check_sizes(meaning);
    learnt_leave_data(request->learnt, meaning);
}

static _Noreturn void refuse(const Meaning *meaning, Span span, const char *reason) {
    meaning_fail(meaning, span, "draw it in generated quantities, which predict runs too",
                 "the observations cannot be drawn: %s", reason);
}

/* A draw as a vector, without all that was made on the way to it. */
static Value lasting_draw(Meaning *meaning, const Term *term) {
    Context *context = meaning->context;
    ArenaMark mark = arena_mark(context->scratch);
    Value draw = term_draw(meaning->tracer, term);
    size_t count = value_size(draw);
    bool scalars = count <= SMALL_TENSOR || !draw.tensor->has_column;
    Real column = scalars ? real_number(0) : draw.tensor->column;
    Real *cells = scalars ? arena_copy(meaning->arena, value_cells(context, draw), count, sizeof(Real)) : NULL;
    arena_release(context->scratch, mark);
    if (count == 1)
        return value_real(cells[0]);
    return scalars ? value_from_cells(context, shape_vector((int)count), false, cells)
                   : value_from_column(context, shape_vector((int)count), false, column);
}

static void draw_piece(Meaning *meaning, const Piece *piece, Drawn *drawn) {
    const Term *term = term_of(piece->core);
    if (piece->conditional)
        refuse(meaning, piece->span, "whether this runs depends on a parameter or on an observed value");
    if (!piece->is_term)
        refuse(meaning, piece->span, "this is not one distribution with weight 1");
    Value variate = term->arguments[0];
    if (value_has_parts(variate))
        refuse(meaning, piece->span, "the variate is a tuple or complex");
    Effects *effects = tracer_effects(meaning->tracer);
    effects->checks.count = 0;
    Value draw = lasting_draw(meaning, term);
    for (size_t i = 0; i < value_size(variate); i++) {
        Cell cell = value_cell(variate, i);
        const Symbol *symbol = cell_symbol(meaning, cell);
        if (!symbol || symbol_is_parameter(symbol))
            refuse(meaning, piece->span, "the variate is not a variable of the data or transformed data block");
        Drawn *own = &drawn[symbol - meaning->symbols.items];
        if (!own->places)
            own->places = ARENA_NEW(meaning->arena, uint32_t, symbol->count);
        if (own->places[cell.row] || value_size(draw) != value_size(variate))
            refuse(meaning, piece->span,
                   arena_format(meaning->arena, "an element of %s has more than one distribution",
                                symbol->variable->name));
        for (size_t k = 0; i == 0 && k < effects->checks.count; k++)
            LIST_PUSH(meaning->arena, own->checks, effects->checks.items[k]);
        if (own->last_piece != piece) {
            LIST_PUSH(meaning->arena, own->parts, draw);
            own->rows += (uint32_t)value_size(draw);
            own->last_piece = piece;
        }
        own->places[cell.row] = own->rows - (uint32_t)(value_size(draw) - i) + 1;
    }
}

static void join_draws(Meaning *meaning, const Symbol *symbol, Drawn *own) {
    Context *context = meaning->context;
    Value draws = value_join(context, shape_vector((int)own->rows), own->parts.items, own->parts.count);
    own->draws = value_column(context, draws);
    double *rows = ARENA_NEW(context->scratch, double, symbol->count);
    for (size_t i = 0; i < symbol->count; i++)
        rows[i] = own->places[i] ? own->places[i] - 1 : (double)(own->rows + i);
    Real both = graph_pack(meaning->graph, (Real[]){own->draws, symbol->input}, 2);
    own->column = graph_gather(meaning->graph, both, graph_data(meaning->graph, rows, symbol->count));
}

static void find_dependence(Meaning *meaning, Drawn *drawn) {
    size_t count = meaning->symbols.count;
    for (size_t s = 0; s < count; s++) {
        if (drawn[s].places)
            join_draws(meaning, &meaning->symbols.items[s], &drawn[s]);
        drawn[s].needs = symbols_in(meaning, &drawn[s].draws, 1);
        drawn[s].reaches = arena_copy(meaning->arena, drawn[s].needs, count, sizeof(bool));
    }
    for (size_t via = 0; via < count; via++)
        for (size_t s = 0; s < count; s++)
            for (size_t t = 0; drawn[s].reaches[via] && t < count; t++)
                drawn[s].reaches[t] |= drawn[via].reaches[t];
}

/* A variable is drawn after those that it uses, and given their draws. But it is given the observed values of itself,
 * of those that depend on it in turn, and of those that new data give. */
static void resolve_draws(Query *query, Meaning *meaning, Drawn *drawn, size_t s, const VariableSet *given) {
    Symbol *symbols = meaning->symbols.items;
    size_t count = meaning->symbols.count;
    if (drawn[s].done || !drawn[s].places)
        return;
    drawn[s].done = true;
    bool *takes_draw = ARENA_NEW(meaning->arena, bool, count);
    for (size_t t = 0; t < count; t++) {
        if (!drawn[s].needs[t] || !drawn[t].places)
            continue;
        takes_draw[t] = !drawn[t].reaches[s] && !set_has(given, symbols[t].variable);
        if (takes_draw[t])
            resolve_draws(query, meaning, drawn, t, given);
        if (drawn[t].reaches[s])
            query_add_note(query,
                           "The draws of %s are one step ahead: each is given the observed values of %s that its "
                           "distribution uses, not their draws.",
                           symbols[s].variable->name, symbols[t].variable->name);
    }
    const Symbol *before = arena_copy(meaning->arena, symbols, count, sizeof *symbols);
    for (size_t t = 0; t < count; t++)
        symbols[t].actual = takes_draw[t] ? drawn[t].column : symbols[t].actual;
    Real both[] = {drawn[s].draws, drawn[s].column};
    meaning_resolve(meaning, both, 2);
    drawn[s].draws = both[0];
    drawn[s].column = both[1];
    meaning_resolve(meaning, drawn[s].checks.items, drawn[s].checks.count);
    for (size_t k = 0; k < drawn[s].checks.count; k++)
        LIST_PUSH(meaning->arena, tracer_effects(meaning->tracer)->checks, drawn[s].checks.items[k]);
    memcpy(symbols, before, count * sizeof *symbols);
}

static void refuse_absent(Meaning *meaning, const Real *roots, size_t count) {
    const bool *used = symbols_in(meaning, roots, count);
    for (size_t s = 0; s < meaning->symbols.count; s++)
        if (used[s])
            meaning_fail(meaning, meaning->symbols.items[s].variable->span, NULL,
                         "the prediction needs %s, but the new data do not give it, and its old value has another size",
                         meaning->symbols.items[s].variable->name);
}

/* Lists the drawn elements of each variable as columns, and gives their values in that order. */
static Value drawn_columns(Query *query, Meaning *meaning, const Drawn *drawn) {
    LIST(ModelColumn) columns = {0};
    LIST(uint32_t) places = {0};
    LIST(Real) draws = {0};
    const Symbol *symbols = meaning->symbols.items;
    uint32_t *starts = ARENA_NEW(meaning->arena, uint32_t, meaning->symbols.count + 1);
    for (size_t s = 0; s < meaning->symbols.count; s++) {
        starts[s + 1] = starts[s] + drawn[s].rows;
        if (drawn[s].places)
            LIST_PUSH(meaning->arena, draws, drawn[s].draws);
    }
    for (size_t s = 0, end; s < meaning->symbols.count; s = end) {
        bool any = false;
        for (end = s; end < meaning->symbols.count && symbols[end].variable == symbols[s].variable; end++)
            any |= drawn[end].places != NULL;
        Layout layout = {0};
        if (any)
            layout_add(&layout, meaning->tracer, symbols[s].variable,
                       tracer_variable(meaning->tracer, symbols[s].variable), query_arena(query));
        for (size_t c = 0; c < layout.columns.count; c++) {
            size_t own = s, row = layout.rows.items[c];
            while (row >= symbols[own].count)
                row -= symbols[own++].count;
            if (!drawn[own].places || !drawn[own].places[row])
                continue;
            layout.columns.items[c].block = BLOCK_GENERATED_QUANTITIES;
            LIST_PUSH(query_arena(query), columns, layout.columns.items[c]);
            LIST_PUSH(meaning->arena, places, starts[own] + drawn[own].places[row] - 1);
        }
    }
    const Effects *effects = tracer_effects(meaning->tracer);
    refuse_absent(meaning, draws.items, draws.count);
    refuse_absent(meaning, effects->checks.items, effects->checks.count);
    query_set_columns(query, columns.items, 0);
    Real column = draws.count ? graph_pack(meaning->graph, draws.items, draws.count) : real_number(0);
    Value all = value_from_column(meaning->context, shape_vector((int)starts[meaning->symbols.count]), false, column);
    return value_take(meaning->context, all, shape_vector((int)places.count), places.items);
}

static Value draw_observed(Query *query, Meaning *meaning, Value values, void *closure) {
    Request *request = closure;
    Flows flows = flows_read(meaning->arena, meaning->model->program);
    VariableSet observed = flows_observed(&flows);
    VariableSet given = request->options.fresh ? fresh_variables(meaning, request->options.fresh) : (VariableSet){0};
    rebind(query, meaning, request, &observed);
    meaning_trace(meaning);
    meaning_demand_split(meaning);
    Drawn *drawn = ARENA_NEW(meaning->arena, Drawn, meaning->symbols.count);
    for (size_t i = 0; i < meaning->pieces.count; i++) {
        const Piece *piece = &meaning->pieces.items[i];
        if (piece->side == SIDE_LIKELIHOOD && (piece->is_term || real_traits(meaning, piece->value) & HAS_PARAMETER))
            draw_piece(meaning, piece, drawn);
    }
    /* The model's checks are about the observed values, so only the generators' count. */
    tracer_effects(meaning->tracer)->checks.count = 0;
    find_dependence(meaning, drawn);
    if (value_size(values))
        meaning_bind_parameters(meaning, value_column(meaning->context, values));
    for (size_t s = 0; s < meaning->symbols.count; s++)
        resolve_draws(query, meaning, drawn, s, &given);
    return drawn_columns(query, meaning, drawn);
}

Query *query_create_observed(const Model *model, const Dataset *fresh, int lanes, Error *error) {
    Request request = {.options.fresh = fresh};
    return query_make(model,
                      (QuerySetup){.recipe = draw_observed,
                                   .if_untraceable = "that includes observed variables, which a prediction draws",
                                   .closure = &request,
                                   .closure_size = sizeof request},
                      lanes, error);
}

/* What needs a variable that the new data lack, such as a log likelihood, is left out. */
static Value without_absent(Query *query, Meaning *meaning, Value all, const ModelColumn *columns) {
    Effects *effects = tracer_effects(meaning->tracer);
    size_t checks = 0, count = 0;
    for (size_t i = 0; i < effects->checks.count; i++)
        if (!(real_traits(meaning, effects->checks.items[i]) & HAS_DATA_SYMBOL))
            effects->checks.items[checks++] = effects->checks.items[i];
    effects->checks.count = checks;
    ModelColumn *kept = ARENA_NEW(query_arena(query), ModelColumn, value_size(all));
    uint32_t *places = ARENA_NEW(meaning->arena, uint32_t, value_size(all));
    for (uint32_t i = 0; i < value_size(all); i++) {
        if (real_traits(meaning, value_cell(all, i).x) & HAS_DATA_SYMBOL) {
            query_add_note(query, "%s is left out, since it needs a variable that the new data do not give.",
                           columns[i].variable);
        } else {
            kept[count] = columns[i];
            places[count++] = i;
        }
    }
    query_set_columns(query, kept, 0);
    return value_take(meaning->context, all, shape_vector((int)count), places);
}

static Value derive(Query *query, Meaning *meaning, Value values, void *closure) {
    Request *request = closure;
    Tracer *tracer = meaning->tracer;
    const Model *model = meaning->model;
    Real key = tracer_setup(tracer)->key;
    rebind(query, meaning, request, &(VariableSet){0});
    const Layout *layout = request->options.fresh ? &request->layout : &model->layout;
    if (request->options.fresh && !request->laid_out)
        layout_build(&request->layout, tracer, model->program, query_arena(query));
    request->laid_out = true;
    size_t first = layout->ends[request->options.generated_only ? BLOCK_TRANSFORMED_PARAMETERS : BLOCK_PARAMETERS];
    size_t count = layout->columns.count - first;
    const ModelColumn *columns = count ? layout->columns.items + first : NULL;
    query_set_columns(query, columns, count);
    if (count == 0)
        return value_from_cells(meaning->context, shape_vector(0), false, NULL);

    meaning_set_parameters(meaning, values);
    tracer_setup(tracer)->print = real_is_number(key) && !request->options.plain ? model->options.print : NULL;
    tracer_setup(tracer)->print_context = model->options.print_context;
    tracer_setup(tracer)->batches_loops = !meaning->symbols.count;
    trace_block(tracer, BLOCK_TRANSFORMED_PARAMETERS);
    if (request->learnt)
        learnt_forbid(request->learnt);
    trace_block(tracer, BLOCK_GENERATED_QUANTITIES);
    /* Asking for the key's number makes the query run on plain numbers. */
    if (tracer_effects(tracer)->prints || tracer_effects(tracer)->may_be_fatal || request->options.plain)
        meaning->context->number(meaning->context, key);
    Value all = value_take(meaning->context, layout_values(tracer, model->program, BLOCK_GENERATED_QUANTITIES),
                           shape_vector((int)count), layout->rows.items + first);
    return meaning->symbols.count && !real_is_number(key) ? without_absent(query, meaning, all, columns) : all;
}

Query *query_create_derived(const Model *model, DerivedOptions options, int lanes, Error *error) {
    Request request = {.options = options};
    return query_make(model, (QuerySetup){.recipe = derive, .closure = &request, .closure_size = sizeof request}, lanes,
                      error);
}
