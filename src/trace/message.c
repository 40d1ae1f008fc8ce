/* Values as text, and run-time errors with what the program was doing. */
#include <math.h>

#include "trace/tracer.h"

typedef LIST(char) Text;

static void put(Tracer *tracer, Text *text, const char *piece) {
    for (; *piece; piece++)
        LIST_PUSH(tracer->context.scratch, *text, *piece);
}

static const char *finish(Tracer *tracer, Text *text) {
    LIST_PUSH(tracer->context.scratch, *text, '\0');
    return text->items;
}

const char *number_text(Tracer *tracer, double x) {
    if (isnan(x))
        return "nan";
    return arena_format(tracer->context.scratch, x == floor(x) && fabs(x) < 1e15 ? "%.0f" : "%g", x);
}

/* A scalar may be a column while a library function runs on many rows; the row at fault is the one to show. */
static bool known_number(Tracer *tracer, Real x, double *number) {
    if (!real_is_number(x) && tracer->setup.at_hand)
        x = evaluation_of(tracer->setup.at_hand, x);
    if (!real_is_constant(x))
        return false;
    size_t row = tracer->place.row;
    *number = constant_at(x, row && row <= real_rows(x) ? row - 1 : 0);
    return true;
}

static void put_value(Tracer *tracer, Text *text, Value x) {
    double number;
    if (x.kind == VALUE_STRING) {
        put(tracer, text, x.string);
    } else if (x.kind == VALUE_SCALAR) {
        put(tracer, text,
            known_number(tracer, x.real, &number) ? number_text(tracer, number) : "(a parameter's value)");
    } else if (value_has_parts(x) &&
               (x.kind == VALUE_TUPLE ? !x.parts->array_rank : x.parts->items[0].kind == VALUE_SCALAR)) {
        for (int i = 0; i < x.parts->count; i++) {
            put(tracer, text, i ? "," : "(");
            put_value(tracer, text, x.parts->items[i]);
        }
        put(tracer, text, ")");
    } else {
        put(tracer, text, "[");
        for (int i = 0; i < value_length(x); i++) {
            put(tracer, text, i ? "," : "");
            put_value(tracer, text, index_read(tracer, x, &(Pick){.at = real_number(i + 1)}, 1, NULL));
        }
        put(tracer, text, "]");
    }
}

const char *items_text(Tracer *tracer, const Value *items, int count) {
    Text text = {0};
    for (int i = 0; i < count; i++)
        put_value(tracer, &text, items[i]);
    return finish(tracer, &text);
}

const char *value_text(Tracer *tracer, Value x) {
    return items_text(tracer, &x, 1);
}

const char *span_text(Tracer *tracer, Span span) {
    enum { LONGEST = 60 };
    const char *start = span.source->text + span.start;
    size_t length = span.end - span.start, line = strcspn(start, "\r\n");
    size_t shown = length < line ? length : line;
    shown = shown < LONGEST ? shown : LONGEST;
    return arena_format(tracer->context.scratch, "%.*s%s", (int)shown, start, shown < length ? "..." : "");
}

const char *element_name(Tracer *tracer, const char *name, Value x, size_t position) {
    Shape shape = value_shape(x);
    int rank = shape_rank(&shape);
    size_t indices[RANK_MAX];
    for (int k = rank - 1; k >= 0; k--) {
        int d = shape_axis(&shape, k);
        indices[d] = position % (size_t)shape.sizes[d];
        position /= (size_t)shape.sizes[d];
    }
    for (int d = 0; d < rank; d++)
        name = arena_format(tracer->context.scratch, "%s%s%zu%s", name, d ? ", " : "[", indices[d] + 1,
                            d + 1 == rank ? "]" : "");
    return name;
}

static void put_fact(Tracer *tracer, Text *hint, const char *name, Value x) {
    double number;
    if (x.kind == VALUE_SCALAR && known_number(tracer, x.real, &number))
        put(tracer, hint,
            arena_format(tracer->context.scratch, "%s%s is %s", hint->count ? ", " : "here ", name,
                         number_text(tracer, number)));
}

static void put_arguments(Tracer *tracer, Text *hint) {
    const Site *site = &tracer->place.site;
    size_t row = tracer->place.row;
    for (int i = 0; site->call && i < site->call->operand_count; i++) {
        const Expr *operand = site->call->operands[i];
        Value x = site->arguments[i];
        const char *name = span_text(tracer, operand->span);
        if (x.kind == VALUE_TENSOR && shape_rank(&x.tensor->shape) == 1 && row && row <= x.tensor->count) {
            bool bare = operand->kind == EXPR_VARIABLE || operand->kind == EXPR_INDEX;
            name = element_name(tracer, bare ? name : arena_format(tracer->context.scratch, "(%s)", name), x, row - 1);
            x = value_real(value_at(&tracer->context, x, row - 1));
        }
        if (operand->kind != EXPR_INT && operand->kind != EXPR_REAL)
            put_fact(tracer, hint, name, x);
    }
}

void message_write(Tracer *tracer, const char *message) {
    enum { ACTIVITIES_SHOWN = 8 };
    Arena *scratch = tracer->context.scratch;
    const Site *site = &tracer->place.site;
    Text hint = {0};
    put_arguments(tracer, &hint);
    const Activity *activity = tracer->place.activity;
    for (int i = 0; activity && i < ACTIVITIES_SHOWN; i++, activity = activity->enclosing) {
        if (activity->counter)
            put_fact(tracer, &hint, activity->name, activity->counter->value);
        else
            put(tracer, &hint,
                arena_format(scratch, "%s%s was called on line %d", hint.count ? ", " : "", activity->name,
                             span_line(activity->span)));
    }
    if (site->subject)
        message = arena_format(scratch, "%s: %s", site->subject, message);
    error_at(scratch->trap->error, site->span, message, hint.count ? finish(tracer, &hint) : NULL);
}
