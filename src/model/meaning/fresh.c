#include "model/meaning/fresh.h"

#include <strings.h>

static bool same_sizes(Value a, Value b) {
    for (int i = 0; value_has_parts(a) && i < a.parts->count; i++)
        if (!same_sizes(a.parts->items[i], b.parts->items[i]))
            return false;
    Shape one = value_shape(a), other = value_shape(b);
    return shape_same_sizes(&one, &other);
}

static bool is_declared(const Stmt *block, const char *name) {
    for (int i = 0; i < block->count; i++)
        if (block->statements[i]->kind == STMT_DECLARE && strcmp(block->statements[i]->variable->name, name) == 0)
            return true;
    return false;
}

/* Keeping the old value would hide the slip. */
static void refuse_near_miss(const Meaning *meaning, const Dataset *fresh, const Variable *variable) {
    for (size_t i = 0; i < fresh->items.count; i++) {
        const DataItem *item = &fresh->items.items[i];
        if (strcasecmp(item->name, variable->name) == 0 &&
            !is_declared(meaning->model->program->blocks[BLOCK_DATA], item->name))
            meaning_fail(meaning, variable->span, NULL, "%s is missing from %s, which has %s; names are case-sensitive",
                         variable->name, item->origin, item->name);
    }
}

VariableSet fresh_variables(Meaning *meaning, const Dataset *fresh) {
    const Stmt *block = meaning->model->program->blocks[BLOCK_DATA];
    VariableSet given = {0};
    for (int i = 0; i < block->count; i++) {
        const Stmt *stmt = block->statements[i];
        if (stmt->kind == STMT_DECLARE && dataset_has(meaning->tracer, fresh, stmt->variable->name, stmt->sized))
            set_add(meaning->arena, &given, stmt->variable);
        else if (stmt->kind == STMT_DECLARE)
            refuse_near_miss(meaning, fresh, stmt->variable);
    }
    if (given.count == 0)
        trap_raise(&meaning->workshop->trap,
                   "%s: error: the new data name no variable of the data block\n"
                   "hint: a table's header is its last row of text alone, so check that the row below holds numbers",
                   fresh->items.count ? fresh->items.items[0].origin : meaning->model->program->source->name);
    return given;
}

static bool has_new_bounds(const SizedType *sized, const VariableSet *given) {
    return (sized->lower && expr_uses(sized->lower, given)) || (sized->upper && expr_uses(sized->upper, given));
}

/* An old outcome is of no use beside new sizes or new bounds, such as another number of trials. */
static void read_fresh(Meaning *meaning, const Dataset *fresh) {
    Flows flows = flows_read(meaning->arena, meaning->model->program);
    VariableSet given = fresh_variables(meaning, fresh), outcomes = flows_observed(&flows);
    Tracer *tracer = meaning->tracer;
    const Stmt *block = meaning->model->program->blocks[BLOCK_DATA];
    for (int i = 0; i < block->count; i++) {
        const Stmt *stmt = block->statements[i];
        if (stmt->kind != STMT_DECLARE)
            continue;
        const Variable *variable = stmt->variable;
        Value blank = tracer_blank(tracer, stmt->sized), old = tracer_variable(tracer, variable);
        if (dataset_has(tracer, fresh, variable->name, stmt->sized))
            tracer_set_variable(tracer, variable, read_variable(tracer, fresh, variable->name, stmt->sized));
        else if (same_sizes(blank, old) && !(set_has(&outcomes, variable) && has_new_bounds(stmt->sized, &given)))
            check_constraint(tracer, variable->name, stmt->sized, old);
        else
            meaning_add_symbols(meaning, stmt, blank, false);
    }
}

static void add_observed(Meaning *meaning, BlockKind kind, const VariableSet *observed) {
    const Stmt *block = meaning->model->program->blocks[kind];
    for (int i = 0; i < block->count; i++) {
        const Stmt *stmt = block->statements[i];
        if (stmt->kind != STMT_DECLARE || !set_has(observed, stmt->variable))
            continue;
        Value x = tracer_variable(meaning->tracer, stmt->variable);
        if (kind != BLOCK_DATA || !(value_traits(meaning, x) & HAS_DATA_SYMBOL))
            meaning_add_symbols(meaning, stmt, x, true);
    }
}

void meaning_rebind(Meaning *meaning, const Dataset *fresh, const VariableSet *observed) {
    TraceSetup *setup = tracer_setup(meaning->tracer);
    Real key = setup->key;
    if (fresh)
        read_fresh(meaning, fresh);
    add_observed(meaning, BLOCK_DATA, observed);
    setup->key = real_number(key_number(meaning->model->options.seed));
    trace_block(meaning->tracer, BLOCK_TRANSFORMED_DATA);
    setup->key = key;
    add_observed(meaning, BLOCK_TRANSFORMED_DATA, observed);
}

void meaning_check_sizes(Meaning *meaning) {
    const Stmt *block = meaning->model->program->blocks[BLOCK_PARAMETERS];
    Tracer *own =
        meaning_start(meaning->model, meaning->workshop, tracer_setup(meaning->tracer)->library, real_number(0))
            ->tracer;
    for (int i = 0; i < block->count; i++) {
        const Stmt *stmt = block->statements[i];
        if (stmt->kind == STMT_DECLARE &&
            !same_sizes(tracer_blank(own, stmt->sized), tracer_blank(meaning->tracer, stmt->sized)))
            meaning_fail(meaning, stmt->span,
                         "keep the sizes of the parameters, and draw the effects of new groups in generated quantities",
                         "the new data change the size of %s, so the fit has no values for it", stmt->variable->name);
    }
}
