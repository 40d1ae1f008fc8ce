/* Choosing among a library name's definitions by the values at hand, and applying one to containers. */
#include <limits.h>
#include <stdio.h>

#include "trace/tracer.h"

/* What it costs to pass a value as an argument; the definition with the least total is taken. */
enum { EXACT = 0, PROMOTED = 1, REFORMED = 2, MAPPED = 64, LEFT_SCALAR = 1024, MADE_COMPLEX = 4096, UNFIT = INT_MAX };

static int type_rank(const Type *type) {
    return shape_rank(&(Shape){.form = type_form(type), .array_rank = type->array_rank});
}

static bool is_mapped(const Type *type, Value x) {
    if (x.kind != VALUE_TENSOR && x.kind != VALUE_COMPLEX)
        return false;
    Shape shape = value_shape(x);
    return shape_rank(&shape) > type_rank(type);
}

static int argument_cost(const Type *type, Value x) {
    if (x.kind == VALUE_SCALAR && !type->array_rank && (type->kind == TYPE_REAL || type->kind == TYPE_INT))
        return x.integer == (type->kind == TYPE_INT) ? EXACT : x.integer ? PROMOTED : UNFIT;
    if (x.kind == VALUE_TUPLE || type->kind == TYPE_TUPLE)
        return x.kind == VALUE_TUPLE && type->kind == TYPE_TUPLE ? EXACT : UNFIT;
    bool complex = type_is_complex(type);
    if (x.kind > VALUE_COMPLEX || (x.kind == VALUE_COMPLEX && !complex) || (type->kind == TYPE_INT && !x.integer))
        return UNFIT;
    int cost = complex && x.kind != VALUE_COMPLEX    ? MADE_COMPLEX
               : x.integer && type->kind != TYPE_INT ? PROMOTED
                                                     : EXACT;
    Shape shape = value_shape(x);
    Form form = type_form(type);
    int rank = type_rank(type), extra = shape_rank(&shape) - rank;
    if (extra < 0)
        return shape_rank(&shape) == 0 && rank == 1 ? cost + LEFT_SCALAR : UNFIT;
    if (rank > 0 && ((form == FORM_MATRIX) != (shape.form == FORM_MATRIX)))
        return UNFIT;
    return cost + extra * MAPPED + (rank > 0 && form != shape.form ? REFORMED : 0);
}

static bool any_complex(const Value *arguments, int count) {
    for (int i = 0; i < count; i++)
        if (arguments[i].kind == VALUE_COMPLEX)
            return true;
    return false;
}

static const Function *best_overload(const Builtin *builtin, const Value *arguments, int count, bool *mapped) {
    const Function *best = NULL;
    int64_t least = UNFIT;
    /* Reals become complex only to join another complex argument, or when nothing else is on offer. */
    if (!any_complex(arguments, count) && (builtin->native || builtin->primitive))
        least = MADE_COMPLEX;
    for (size_t k = 0; k < builtin->overloads.count; k++) {
        const Function *function = builtin->overloads.items[k];
        int64_t cost = function->argument_count == count ? 0 : UNFIT;
        for (int i = 0; i < count && cost < least; i++)
            cost += argument_cost(&function->arguments[i].type, arguments[i]);
        if (cost < least) {
            least = cost;
            best = function;
        }
    }
    *mapped = false;
    for (int i = 0; best && least >= MAPPED && i < count; i++)
        *mapped = *mapped || is_mapped(&best->arguments[i].type, arguments[i]);
    return best;
}

static bool is_plain_scalar(const Type *type) {
    return !type->array_rank && (type->kind == TYPE_INT || type->kind == TYPE_REAL || type->kind == TYPE_VOID);
}

static bool takes_only_scalars(const Function *function) {
    for (int i = 0; i < function->argument_count; i++)
        if (!is_plain_scalar(&function->arguments[i].type))
            return false;
    return is_plain_scalar(&function->result);
}

/* A scalar function or primitive on its way over containers. */
typedef struct {
    const Function *function;
    const Primitive *primitive;
    int count;
    size_t *rows_done;
} Spread;

static Real apply_scalars(Tracer *tracer, const Spread *spread, const Real *x) {
    if (spread->function) {
        Value arguments[PRIMITIVE_ARITY_MAX + 2];
        for (int i = 0; i < spread->count; i++)
            arguments[i] = value_real(x[i]);
        return call_function(tracer, spread->function, arguments, true).real;
    }
    Graph *graph = tracer->context.graph;
    if (!spread->primitive->random)
        return graph_primitive(graph, spread->primitive, 0, x);
    Real operands[PRIMITIVE_ARITY_MAX] = {tracer->setup.key,
                                          graph_range(graph, (size_t)tracer->draws, tracer->place.width)};
    tracer->draws += (double)tracer->place.width;
    memcpy(operands + 2, x, (size_t)spread->count * sizeof *x);
    return graph_primitive(graph, spread->primitive, 0, operands);
}

/* Tries all rows at once; false if the function needs a plain number that differs between them. */
static bool apply_columns(Tracer *tracer, const Spread *spread, const Real *x, size_t rows, Real *result) {
    Checkpoint checkpoint = {.place = tracer->place};
    const Effects effects = tracer->effects;
    tracer->place.by_rows = &checkpoint;
    tracer->place.width = rows;
    tracer->place.row = 0;
    if (setjmp(checkpoint.jump)) {
        tracer->place = checkpoint.place;
        tracer->effects = effects;
        return false;
    }
    *result = apply_scalars(tracer, spread, x);
    tracer->place = checkpoint.place;
    return true;
}

static Real apply_element(Context *context, const void *closure, const Real *x) {
    Tracer *tracer = (Tracer *)context;
    const Spread *spread = closure;
    size_t rows = 1;
    for (int i = 0; i < spread->count; i++)
        rows = real_rows(x[i]) > rows ? real_rows(x[i]) : rows;
    if (rows == 1 || tracer->place.width > 1) {
        tracer->place.row = ++*spread->rows_done;
        return apply_scalars(tracer, spread, x);
    }
    Real result, row[PRIMITIVE_ARITY_MAX + 2];
    if (apply_columns(tracer, spread, x, rows, &result))
        return result;
    Real *cells = cells_new(context, rows);
    for (size_t r = 0; r < rows; r++) {
        for (int i = 0; i < spread->count; i++)
            row[i] = graph_element(context->graph, x[i], r);
        cells[r] = apply_element(context, closure, row);
    }
    return graph_collect(context->graph, cells, rows);
}

static Value spread_over(Tracer *tracer, Spread spread, const Value *arguments, bool integer) {
    size_t rows_done = 0, row = tracer->place.row;
    bool scalars = true;
    Real x[PRIMITIVE_ARITY_MAX + 2];
    for (int i = 0; i < spread.count; i++) {
        scalars = scalars && arguments[i].kind == VALUE_SCALAR;
        x[i] = arguments[i].real;
    }
    spread.rows_done = &rows_done;
    Value result = scalars ? value_real(apply_scalars(tracer, &spread, x))
                           : value_map(&tracer->context, apply_element, &spread, arguments, spread.count);
    tracer->place.row = row;
    result.integer = integer;
    return result;
}

/* Applies a function to the elements of the arrays among its arguments. */
static Value map_over(Tracer *tracer, const Builtin *builtin, const Function *function, const Value *arguments) {
    Context *context = &tracer->context;
    int count = function->argument_count, length = -1;
    Value *arrays = arena_copy(context->scratch, arguments, (size_t)count, sizeof(Value));
    Value *one = arena_copy(context->scratch, arguments, (size_t)count, sizeof(Value));
    Shape flattened = {0};
    for (int i = 0; i < count; i++) {
        if (!is_mapped(&function->arguments[i].type, arguments[i])) {
            arrays[i].kind = VALUE_NONE;
            continue;
        }
        Shape shape = value_shape(arguments[i]);
        if (shape.array_rank == 0) {
            if (flattened.form && !shape_same_sizes(&flattened, &shape))
                context_fail(context, "the sizes must match, but one argument is %s and another is %s",
                             shape_text(context, &flattened), shape_text(context, &shape));
            flattened = shape;
            arrays[i] = reshape_parts(tracer, arguments[i], shape_array((int)value_size(arguments[i])));
        }
        if (length >= 0 && value_length(arrays[i]) != length)
            context_fail(context, "the sizes must match, but one argument has %d elements and another has %d", length,
                         value_length(arrays[i]));
        length = value_length(arrays[i]);
    }
    if (length <= 0)
        return value_from_column(context, flattened.form ? flattened : shape_array(0), false, ZERO);
    size_t row = tracer->place.row;
    Value *results = ARENA_NEW(context->scratch, Value, (size_t)length);
    for (int k = 0; k < length; k++) {
        for (int i = 0; i < count; i++)
            if (arrays[i].kind != VALUE_NONE)
                one[i] = value_element(context, arrays[i], k);
        tracer->place.row = (size_t)k + 1;
        results[k] = call_builtin(tracer, builtin, one, count);
    }
    tracer->place.row = row;
    if (results[0].kind == VALUE_NONE)
        return results[0];
    Value stacked = value_stack(context, results, length);
    return flattened.form && value_size(stacked) == (size_t)length ? reshape_parts(tracer, stacked, flattened)
                                                                   : stacked;
}

/* The complex version of f goes by complex_f, so that programs without complex values never load it. */
static const Builtin *complex_version(Tracer *tracer, const Builtin *builtin) {
    char name[128];
    snprintf(name, sizeof name, "complex_%s", builtin->name);
    const Builtin *version = library_find(tracer->setup.library, name);
    return builtin_exists(version) ? version : builtin;
}

bool builtin_apply(Tracer *tracer, const Builtin *builtin, const Value *arguments, int count, Value *result) {
    bool complex = any_complex(arguments, count);
    if (complex)
        builtin = complex_version(tracer, builtin);
    bool mapped = false;
    const Function *function = builtin->overloads.count ? best_overload(builtin, arguments, count, &mapped) : NULL;
    const Primitive *primitive = builtin->primitive;
    if (function && !mapped)
        *result = call_function(tracer, function, arguments, true);
    else if (function && takes_only_scalars(function))
        *result = spread_over(tracer, (Spread){.function = function, .count = count}, arguments,
                              function->result.kind == TYPE_INT);
    else if (function)
        *result = map_over(tracer, builtin, function, arguments);
    else if (builtin->native && (!complex || native_takes_complex(builtin->native)))
        *result = builtin->native->call(&tracer->context, arguments, count);
    else if (primitive && !complex && primitive->arity == count + 2 * primitive->random)
        *result = spread_over(tracer, (Spread){.primitive = primitive, .count = count}, arguments, primitive->integer);
    else
        return false;
    if (function && function->result.kind == TYPE_VOID)
        *result = (Value){0};
    return true;
}
