/* The columns of a draw. Stan CSV runs through every index first to last, fastest first. */
#include "model/internal.h"

static const BlockKind OUTPUT_BLOCKS[] = {BLOCK_PARAMETERS, BLOCK_TRANSFORMED_PARAMETERS, BLOCK_GENERATED_QUANTITIES};

typedef struct {
    Layout *layout;
    Arena *arena;
    Context *context;
    const Variable *variable;
} Lister;

typedef struct {
    const char *name, *label;
} Names;

/* Each int or real tensor in x gets its elements' rows as its values. */
static Value number_rows(Context *context, Value x, size_t *next) {
    if (value_has_parts(x)) {
        x = parts_like(context, x, 0);
        for (int i = 0; i < x.parts->count; i++)
            x.parts->items[i] = number_rows(context, x.parts->items[i], next);
        return x;
    }
    Real *cells = cells_new(context, value_size(x));
    for (size_t i = 0; i < value_size(x); i++)
        cells[i] = real_number((double)(*next)++);
    return value_from_cells(context, value_shape(x), x.integer, cells);
}

static char *put_number(char *next, int number) {
    if (number >= 10)
        next = put_number(next, number / 10);
    *next = (char)('0' + number % 10);
    return next + 1;
}

/* Without printf, since there may be millions of columns. */
static const char *with_indices(Arena *arena, const char *stem, const int *indices, int rank, const char *marks) {
    char text[RANK_MAX * 12 + 2], *next = text;
    for (int d = 0; d < rank; d++) {
        *next++ = marks[d > 0];
        next = put_number(next, indices[d] + 1);
    }
    if (rank && marks[2])
        *next++ = marks[2];
    size_t length = strlen(stem), more = (size_t)(next - text);
    char *name = arena_zeros(arena, length + more + 1, 1);
    memcpy(mempcpy(name, stem, length), text, more);
    return name;
}

static void add_column(Lister *lister, Names names, Value x, size_t position) {
    const Variable *variable = lister->variable;
    LIST_PUSH(lister->arena, lister->layout->columns,
              (ModelColumn){names.name, names.label, variable->name, variable->block, x.integer, false});
    LIST_PUSH(lister->arena, lister->layout->rows, (uint32_t)value_at(lister->context, x, position).number);
}

static Shape indexed_shape(Value x) {
    if (x.kind != VALUE_TUPLE)
        return value_shape(x);
    Shape shape = indexed_shape(x.parts->items[0]);
    shape.form = FORM_SCALAR;
    shape.array_rank = x.parts->array_rank;
    return shape;
}

static size_t position_of(const Shape *shape, const int *indices) {
    size_t position = 0;
    for (int k = 0; k < shape_rank(shape); k++) {
        int d = shape_axis(shape, k);
        position = position * (size_t)shape->sizes[d] + (size_t)indices[d];
    }
    return position;
}

static void list_columns(Lister *lister, Names stem, Value x) {
    Arena *arena = lister->arena;
    Shape shape = indexed_shape(x);
    int rank = shape_rank(&shape), indices[RANK_MAX] = {0};
    for (size_t left = shape_count(lister->context, &shape); left > 0; left--) {
        Names names = {with_indices(arena, stem.name, indices, rank, ".."),
                       with_indices(arena, stem.label, indices, rank, "[,]")};
        Value element = x;
        for (int d = 0; x.kind == VALUE_TUPLE && d < rank; d++)
            element = value_element(lister->context, element, indices[d]);
        for (int i = 0; x.kind == VALUE_TUPLE && i < x.parts->count; i++)
            list_columns(lister,
                         (Names){arena_format(arena, "%s:%d", names.name, i + 1),
                                 arena_format(arena, "%s.%d", names.label, i + 1)},
                         element.parts->items[i]);
        for (int i = 0; x.kind == VALUE_COMPLEX && i < 2; i++) {
            const char *part = i ? "imag" : "real";
            add_column(lister,
                       (Names){arena_format(arena, "%s.%s", names.name, part),
                               arena_format(arena, "%s.%s", names.label, part)},
                       x.parts->items[i], position_of(&shape, indices));
        }
        if (!value_has_parts(x))
            add_column(lister, names, x, position_of(&shape, indices));
        for (int d = 0; d < rank && ++indices[d] == shape.sizes[d]; d++)
            indices[d] = 0;
    }
}

void layout_add(Layout *layout, Tracer *tracer, const Variable *variable, Value x, Arena *arena) {
    Lister lister = {layout, arena, tracer_context(tracer), variable};
    size_t next = layout->columns.count;
    list_columns(&lister, (Names){variable->name, variable->name}, number_rows(lister.context, x, &next));
}

void layout_build(Layout *layout, Tracer *tracer, const Program *program, Arena *arena) {
    Arena *scratch = tracer_context(tracer)->scratch;
    for (size_t b = 0; b < sizeof OUTPUT_BLOCKS / sizeof *OUTPUT_BLOCKS; b++) {
        const Stmt *block = program->blocks[OUTPUT_BLOCKS[b]];
        for (int i = 0; i < block->count; i++) {
            const Stmt *stmt = block->statements[i];
            if (stmt->kind != STMT_DECLARE)
                continue;
            ArenaMark mark = arena_mark(scratch);
            layout_add(layout, tracer, stmt->variable, tracer_blank(tracer, stmt->sized), arena);
            arena_release(scratch, mark);
        }
        layout->ends[OUTPUT_BLOCKS[b]] = layout->columns.count;
    }
}

typedef LIST(Value) Pieces;

static void add_pieces(Context *context, Pieces *pieces, Value x, size_t *count) {
    for (int i = 0; value_has_parts(x) && i < x.parts->count; i++)
        add_pieces(context, pieces, x.parts->items[i], count);
    if (!value_has_parts(x)) {
        LIST_PUSH(context->scratch, *pieces, x);
        *count += value_size(x);
    }
}

Value layout_values(Tracer *tracer, const Program *program, BlockKind last) {
    Context *context = tracer_context(tracer);
    Pieces pieces = {0};
    size_t count = 0;
    for (size_t b = 0; b < sizeof OUTPUT_BLOCKS / sizeof *OUTPUT_BLOCKS && OUTPUT_BLOCKS[b] <= last; b++) {
        const Stmt *block = program->blocks[OUTPUT_BLOCKS[b]];
        for (int i = 0; i < block->count; i++)
            if (block->statements[i]->kind == STMT_DECLARE)
                add_pieces(context, &pieces, tracer_variable(tracer, block->statements[i]->variable), &count);
    }
    return value_join(context, shape_vector(count > INT32_MAX ? INT32_MAX : (int)count), pieces.items, pieces.count);
}
