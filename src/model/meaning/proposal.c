/* Calling the user's proposal functions for Metropolis-Hastings. */
#include "model/meaning/query.h"

static const Function *function_named(const Program *program, const char *stem, size_t length, const char *suffix) {
    for (int i = 0; i < program->function_count; i++) {
        const Function *function = program->functions[i];
        if (function->body && strncmp(function->name, stem, length) == 0 &&
            strcmp(function->name + length, suffix) == 0)
            return function;
    }
    return NULL;
}

static bool same_type(const Type *a, const Type *b) {
    return a->kind == b->kind && a->array_rank == b->array_rank;
}

static const Variable *data_variable(const Meaning *meaning, const Variable *argument) {
    for (BlockKind kind = BLOCK_DATA; kind <= BLOCK_TRANSFORMED_DATA; kind++) {
        const Stmt *block = meaning->model->program->blocks[kind];
        for (int i = 0; i < block->count; i++) {
            const Variable *variable = block->statements[i]->variable;
            if (block->statements[i]->kind == STMT_DECLARE && strcmp(variable->name, argument->name) == 0 &&
                same_type(&variable->type, &argument->type))
                return variable;
        }
    }
    meaning_fail(meaning, argument->span, "a proposal's further arguments are the data variables of the same names",
                 "there is no data variable %s of this type", argument->name);
}

/* The first `given` arguments are states, of the type that the generator returns. */
static Value call_on_states(Meaning *meaning, const Function *function, const Type *type, const Value *states,
                            int given) {
    Value *arguments = ARENA_NEW(meaning->context->scratch, Value, (size_t)function->argument_count);
    for (int i = 0; i < given; i++) {
        if (i >= function->argument_count || !same_type(&function->arguments[i].type, type))
            meaning_fail(meaning, function->span, NULL, "%s must take %s first, of the type that the proposal returns",
                         function->name, given == 1 ? "the current values" : "the proposed and the current values");
        arguments[i] = states[i];
    }
    for (int i = given; i < function->argument_count; i++)
        arguments[i] = tracer_variable(meaning->tracer, data_variable(meaning, &function->arguments[i]));
    return meaning->context->call(meaning->context, (Value){.kind = VALUE_FUNCTION, .function = function}, arguments,
                                  function->argument_count);
}

static const Function *density_of(const Program *program, const char *stem, size_t length) {
    const Function *density = function_named(program, stem, length, "_lpdf");
    return density ? density : function_named(program, stem, length, "_lpmf");
}

static Value propose(Query *query, Meaning *meaning, Value values, void *closure) {
    (void)query;
    const Function *rng = closure;
    const Program *program = meaning->model->program;
    const Function *density = density_of(program, rng->name, strlen(rng->name) - strlen("_rng"));
    const Stmt *block = program->blocks[BLOCK_PARAMETERS];
    Context *context = meaning->context;
    const Type *type = &rng->result;
    bool as_declared =
        block->count == 1 && type->kind < TYPE_COMPLEX && same_type(type, &block->statements[0]->variable->type);
    if (!as_declared && !same_type(type, &(Type){.kind = TYPE_VECTOR}))
        meaning_fail(meaning, rng->span, NULL, "%s must return %sa vector of all the parameters' values", rng->name,
                     block->count == 1 ? "the parameter's type, or " : "");
    meaning_set_parameters(meaning, values);
    Value from = as_declared ? tracer_variable(meaning->tracer, block->statements[0]->variable)
                             : values_as_columns(meaning, values);
    Value to = call_on_states(meaning, rng, type, &from, 1);
    if (value_size(to) != value_size(from))
        meaning_fail(meaning, rng->span, NULL, "%s returns %zu values, but the parameters have %zu", rng->name,
                     value_size(to), value_size(from));
    Real forth = call_on_states(meaning, density, type, (Value[]){to, from}, 2).real;
    Real back = call_on_states(meaning, density, type, (Value[]){from, to}, 2).real;
    Value rows[] = {as_declared ? values_as_columns(meaning, to) : to,
                    value_real(graph_subtract(meaning->graph, back, forth))};
    return value_join(context, shape_vector((int)value_size(to) + 1), rows, 2);
}

Query *query_create_proposal(const Model *model, const char *name, int lanes, Error *error) {
    const Function *rng = function_named(model->program, name, strlen(name), "_rng");
    if (!rng || !density_of(model->program, name, strlen(name))) {
        error_set(error, "%s: error: the proposal %s needs the function %s_%s in the functions block",
                  model->program->source->name, name, name, rng ? "lpdf" : "rng");
        return NULL;
    }
    return query_make(
        model,
        (QuerySetup){.recipe = propose, .closure = (void *)rng, .plain_rows = model_parameter_column_count(model) + 1},
        lanes, error);
}
