#include "solvers/routine.h"

#include <math.h>

#include "graph/derivative.h"
#include "graph/optimise.h"

enum { INPUT_VARIABLES, INPUT_PARAMETERS };

/* Notes the inputs in x, and gives x in cells. */
static Value find_inputs(Callee *callee, Value x, bool is_variable) {
    Context *context = callee->context;
    if (value_has_parts(x)) {
        x = parts_like(context, x, 0);
        for (int i = 0; i < x.parts->count; i++)
            x.parts->items[i] = find_inputs(callee, x.parts->items[i], is_variable);
        return x;
    }
    Real *cells = (Real *)value_cells(context, x);
    for (size_t i = 0, size = value_size(x); i < size; i++)
        if (is_variable || !real_is_number(cells[i]))
            LIST_PUSH(context->scratch, callee->inputs, cells[i]);
    return value_from_cells(context, value_shape(x), x.integer && !is_variable, cells);
}

Callee *callee_create(Context *context, Value function, const Value *leading, int leading_count, const Value *others,
                      int other_count, size_t result_count) {
    if (context_is_batched(context))
        context->leave_batch(context);
    Callee *callee = ARENA_NEW(context->scratch, Callee, 1);
    *callee = (Callee){.context = context,
                       .function = function,
                       .count = leading_count + other_count,
                       .leading = leading_count,
                       .result_count = result_count};
    callee->arguments = ARENA_NEW(context->scratch, Value, (size_t)callee->count);
    for (int i = 0; i < leading_count; i++)
        callee->arguments[i] = find_inputs(callee, leading[i], true);
    callee->variable_count = callee->inputs.count;
    for (int i = 0; i < other_count; i++)
        callee->arguments[leading_count + i] = find_inputs(callee, others[i], false);
    return callee;
}

/* x with the next inputs in the places of its own. Data get a new header too, since a tensor remembers its graph. */
static Value with_inputs(Context *context, Value x, bool is_variable, const Real **next) {
    if (value_has_parts(x)) {
        x = parts_like(context, x, 0);
        for (int i = 0; i < x.parts->count; i++)
            x.parts->items[i] = with_inputs(context, x.parts->items[i], is_variable, next);
        return x;
    }
    Real *cells = (Real *)value_cells(context, x);
    if (is_variable || !value_is_plain(x)) {
        cells = arena_copy(context->scratch, cells, value_size(x), sizeof *cells);
        for (size_t i = 0; i < value_size(x); i++)
            if (is_variable || !real_is_number(cells[i]))
                cells[i] = *(*next)++;
    }
    return value_from_cells(context, value_shape(x), x.integer, cells);
}

static const Real *call_at(Context *context, const Callee *callee, const Real *inputs) {
    Value *arguments = ARENA_NEW(context->scratch, Value, (size_t)callee->count);
    for (int i = 0; i < callee->count; i++)
        arguments[i] = with_inputs(context, callee->arguments[i], i < callee->leading, &inputs);
    Value result = context->call(context, callee->function, arguments, callee->count);
    if (value_size(result) != callee->result_count)
        context_fail(context, "the function returns %zu values, but must return %zu, one for each unknown",
                     value_size(result), callee->result_count);
    return value_cells(context, result);
}

const Real *callee_call(const Callee *callee, const Real *variables) {
    Real *inputs = arena_copy(callee->context->scratch, callee->inputs.items, callee->inputs.count, sizeof *inputs);
    memcpy(inputs, variables, callee->variable_count * sizeof *inputs);
    return call_at(callee->context, callee, inputs);
}

/* The function in a graph of its own. */
typedef struct {
    const Callee *callee;
    Graph graph;
    Real *inputs;
    const Real *results;
    Real failures;
} Body;

static void trace_body(Context *context, void *closure) {
    Body *body = closure;
    Graph *graph = context->graph;
    size_t count = body->callee->inputs.count, variables = body->callee->variable_count;
    body->inputs = cells_new(context, count);
    for (size_t i = 0; i < count; i++) {
        Real x = i < variables
                     ? graph_element(graph, graph_input(graph, INPUT_VARIABLES, variables), i)
                     : graph_element(graph, graph_input(graph, INPUT_PARAMETERS, count - variables), i - variables);
        /* A mark keeps each input a scalar of its own, so that the zeros among the partials are plain to see. */
        body->inputs[i] = graph_mark(graph, x, NULL);
    }
    body->results = call_at(context, body->callee, body->inputs);
}

static const Real *partials_of(Body *body, const Routine *routine, size_t result, Real *partials) {
    if (routine->end_input > routine->first_input)
        graph_gradient(&body->graph, body->results[result], body->inputs + routine->first_input,
                       partials + routine->first_input, routine->end_input - routine->first_input);
    return partials;
}

/* Its outputs are the failures, the results and the partials. */
static void make_plan(Routine *routine, Body *body, Arena *arena) {
    Context *context = body->callee->context;
    LIST(Real) outputs = {0};
    LIST_PUSH(context->scratch, outputs, body->failures);
    for (size_t i = 0; i < routine->result_count; i++)
        LIST_PUSH(context->scratch, outputs, body->results[i]);
    Real *partials = cells_new(context, routine->end_input);
    for (size_t i = 0; i < routine->result_count; i++) {
        partials_of(body, routine, i, partials);
        for (size_t j = routine->first_input; j < routine->end_input; j++) {
            if (real_is(partials[j], 0))
                continue;
            LIST_PUSH(arena, routine->partials, (Partial){(uint32_t)i, (uint32_t)j});
            LIST_PUSH(context->scratch, outputs, partials[j]);
        }
    }
    graph_optimise(&body->graph, outputs.items, outputs.count, true);
    routine->plan = plan_create(&body->graph, outputs.items, outputs.count);
}

const Routine *routine_create(const Callee *callee, size_t first_input, size_t end_input, Arena *arena) {
    Context *context = callee->context;
    Routine *routine = ARENA_NEW(arena, Routine, 1);
    *routine = (Routine){.variable_count = callee->variable_count,
                         .parameter_count = callee->inputs.count - callee->variable_count,
                         .result_count = callee->result_count,
                         .first_input = first_input,
                         .end_input = end_input};
    Body body = {.callee = callee, .graph = {.arena = arena, .work = context->scratch}};
    if (context->run_apart(context, &body.graph, NULL, trace_body, &body, &body.failures)) {
        make_plan(routine, &body, arena);
        return routine;
    }
    /* If the function fails wherever it is called, this says why. */
    callee_call(callee, callee->inputs.items);
    routine->callee = callee;
    for (size_t i = 0; i < routine->result_count; i++)
        for (size_t j = first_input; j < end_input; j++)
            LIST_PUSH(arena, routine->partials, (Partial){(uint32_t)i, (uint32_t)j});
    return routine;
}

Caller *caller_create(Arena *arena, const Routine *routine, int lanes) {
    size_t width = (size_t)lanes, output_count = 1 + routine->result_count + routine->partials.count;
    Caller *caller = ARENA_NEW(arena, Caller, 1);
    *caller = (Caller){.routine = routine, .lanes = width};
    caller->variables = arena_lines(arena, routine->variable_count * width, sizeof(double));
    caller->parameters = arena_lines(arena, routine->parameter_count * width, sizeof(double));
    if (routine->plan)
        caller->machine = machine_create(arena, routine->plan, lanes, instruction_set_best());
    else
        caller->outputs = arena_lines(arena, output_count * width, sizeof(double));
    const double **rows = ARENA_NEW(arena, const double *, output_count);
    for (size_t i = 0; i < output_count; i++)
        rows[i] = routine->plan ? machine_output(caller->machine, i) : caller->outputs + i * width;
    caller->failures = rows[0];
    caller->results = rows + 1;
    caller->partials = caller->results + routine->result_count;
    return caller;
}

/* One lane of a function that could not be traced once for all points. */
typedef struct {
    Body body;
    const Caller *caller;
    const double *variables;
    size_t lane;
    Real numbers[2];
    Evaluation at_hand;
} Retrace;

static Real lane_column(Context *context, const double *rows, size_t count, size_t lanes) {
    Real *cells = cells_new(context, count);
    for (size_t i = 0; i < count; i++)
        cells[i] = real_number(rows[i * lanes]);
    return count ? graph_collect(context->graph, cells, count) : real_number(0);
}

static void retrace_lane(Context *context, void *closure) {
    Retrace *retrace = closure;
    const Caller *caller = retrace->caller;
    const Routine *routine = caller->routine;
    size_t lanes = caller->lanes, lane = retrace->lane;
    retrace->numbers[INPUT_VARIABLES] = lane_column(context, retrace->variables + lane, routine->variable_count, lanes);
    retrace->numbers[INPUT_PARAMETERS] =
        lane_column(context, caller->parameters + lane, routine->parameter_count, lanes);
    trace_body(context, &retrace->body);
    double *result = caller->outputs + lanes + lane, *partial = result + routine->result_count * lanes;
    Real *partials = cells_new(context, routine->end_input);
    for (size_t i = 0; i < routine->result_count; i++, result += lanes) {
        *result = evaluation_of(&retrace->at_hand, retrace->body.results[i]).number;
        partials_of(&retrace->body, routine, i, partials);
        for (size_t j = routine->first_input; j < routine->end_input; j++, partial += lanes)
            *partial = evaluation_of(&retrace->at_hand, partials[j]).number;
    }
}

static __attribute__((noinline)) void retrace_lanes(const Caller *caller, const double *variables,
                                                    const double *wanted) {
    Context *context = caller->routine->callee->context;
    Arena *nodes = context->graph->work;
    for (size_t lane = 0; lane < caller->lanes; lane++) {
        if (wanted[lane] == 0)
            continue;
        ArenaMark node_mark = arena_mark(nodes), value_mark = arena_mark(context->scratch);
        Retrace retrace = {.caller = caller, .variables = variables, .lane = lane};
        Body *body = &retrace.body;
        *body = (Body){.callee = caller->routine->callee, .graph.arena = nodes};
        retrace.at_hand = (Evaluation){.graph = &body->graph, .inputs = retrace.numbers};
        caller->outputs[lane] =
            !context->run_apart(context, &body->graph, &retrace.at_hand, retrace_lane, &retrace, &body->failures);
        arena_release(context->scratch, value_mark);
        arena_release(nodes, node_mark);
    }
}

void caller_take_parameters(const Caller *caller) {
    if (caller->machine)
        machine_set_input(caller->machine, INPUT_PARAMETERS, caller->parameters);
}

void caller_run(const Caller *caller, const double *variables, const double *wanted) {
    if (!caller->machine) {
        retrace_lanes(caller, variables, wanted);
        return;
    }
    machine_set_input(caller->machine, INPUT_VARIABLES, variables);
    machine_run(caller->machine);
}

bool caller_run_one(const Caller *caller, const double *variables) {
    static const double first_only[8] = {1};
    /* Copies in the other lanes keep them from costing a nested solver anything. */
    for (size_t i = 0; i < caller->routine->variable_count; i++)
        for (size_t lane = 0; lane < caller->lanes; lane++)
            caller->variables[i * caller->lanes + lane] = variables[i];
    caller_run(caller, caller->variables, first_only);
    return *caller->failures == 0;
}

void caller_add_partials(const Caller *caller, size_t first_input, size_t count, double scale, double *matrix) {
    const Routine *routine = caller->routine;
    for (size_t k = 0; k < routine->partials.count; k++) {
        Partial at = routine->partials.items[k];
        if (at.input >= first_input && at.input < first_input + count)
            matrix[(at.input - first_input) * routine->result_count + at.result] += scale * *caller->partials[k];
    }
}
