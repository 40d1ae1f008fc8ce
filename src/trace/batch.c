/* Traces a long loop of independent passes once, with its variable as a column. Every scalar in the body then has a
 * row for each pass, and every container holds such scalars. Where the passes part ways on data, they are sorted into
 * groups and each group is traced again. Whatever else goes wrong, the passes are left to run one by one. */
#include "graph/groups.h"
#include "trace/independence.h"
#include "trace/tracer.h"

/* A shorter loop is unrolled, so that it can be rolled again together with the loops around it. */
enum { PASSES_MIN = 256, PASSES_MAX = 50 * 1000 * 1000, GROUP_MIN = 64 };

/* An output, and what stands for it meanwhile: a tensor of one pass's part, or a total that starts at 0. */
typedef struct {
    Slot *slot;
    Slot real;
    int axis;
    const char *name;
    Value before;
} Shadow;

struct Batch {
    const Stmt *loop;
    Real passes;
    size_t count;
    Shadow *shadows;
    bool has_split;
    Real split; /* data on which the passes differ */
};

void batch_abandon(Tracer *tracer, Real differing) {
    Batch *batch = tracer->batch;
    batch->has_split = real_as(differing, OP_DATA) && real_rows(differing) == real_rows(batch->passes);
    batch->split = differing;
    longjmp(tracer->place.by_rows->jump, 1);
}

void batch_redirect(const Tracer *tracer, Value x, Pick *picks) {
    for (size_t i = 0; x.kind == VALUE_TENSOR && i < tracer->batch->count; i++) {
        const Shadow *shadow = &tracer->batch->shadows[i];
        if (shadow->axis != ACCUMULATED && shadow->slot->value.tensor == x.tensor)
            picks[shadow->axis].at = ONE;
    }
}

static Shape part_shape(const Shadow *shadow) {
    Shape shape = shadow->real.value.tensor->shape;
    shape.sizes[shadow->axis] = 1;
    return shape;
}

/* Picks one cell of a pass's part, in the passes given. */
static int picks_of_cell(const Shadow *shadow, size_t cell, Pick passes, Pick *picks) {
    Shape shape = part_shape(shadow);
    for (int k = shape_rank(&shape) - 1; k >= 0; k--) {
        int d = shape_axis(&shape, k);
        picks[d] = (Pick){.at = real_number((double)(cell % (size_t)shape.sizes[d] + 1))};
        cell /= (size_t)shape.sizes[d];
    }
    picks[shadow->axis] = passes;
    return shape_rank(&shape);
}

static void cast_shadow(Tracer *tracer, Shadow *shadow, Real passes) {
    Context *context = &tracer->context;
    Value real = shadow->real.value;
    if (shadow->axis == ACCUMULATED) {
        shadow->slot->value.real = ZERO;
        return;
    }
    Shape shape = part_shape(shadow);
    size_t count = shape_count(context, &shape);
    Real *cells = cells_new(context, count);
    Pick picks[RANK_MAX];
    for (size_t i = 0; i < count; i++)
        cells[i] = index_read(tracer, real, picks, picks_of_cell(shadow, i, (Pick){.at = passes}, picks), NULL).real;
    shadow->slot->value = value_from_cells(context, shape, real.integer, cells);
    shadow->before = value_detached(tracer, shadow->slot->value);
    shadow->slot->value.tensor->storage = cells;
}

static void keep_shadow(Tracer *tracer, const Shadow *shadow, Value made, Real passes) {
    Context *context = &tracer->context;
    Graph *graph = context->graph;
    size_t rows = real_rows(passes);
    if (shadow->axis == ACCUMULATED) {
        made.real = term_of(made.real) ? record_passes(tracer, made.real, rows)
                                       : graph_sum(graph, graph_fill(graph, made.real, rows));
        shadow->slot->value = apply_operator(tracer, OPERATOR_ADD, (Value[]){shadow->real.value, made}, 2);
        return;
    }
    Pick all = {.kind = PICK_LIST, .list = real_node(passes)->payload, .count = (int)rows}, picks[RANK_MAX];
    if (index_is_range(passes))
        all = (Pick){.kind = PICK_RANGE, .from = (int)constant_at(passes, 0), .to = (int)constant_at(passes, rows - 1)};
    for (size_t i = 0; i < value_size(made); i++)
        if (!real_same(value_at(context, made, i), value_at(context, shadow->before, i)))
            index_write(tracer, shadow->real.value, picks, picks_of_cell(shadow, i, all, picks),
                        value_from_column(context, shape_vector((int)rows), made.integer, value_at(context, made, i)),
                        ONE, shadow->name);
}

static bool run_together(Tracer *tracer, Batch *batch, void (*job)(Tracer *, void *), void *closure) {
    Checkpoint checkpoint = {.place = tracer->place};
    const Effects effects = tracer->effects;
    const Frame frame = *tracer->place.frame;
    tracer->batch = batch;
    tracer->context.passes = batch->passes;
    volatile bool done = false;
    if (setjmp(checkpoint.jump)) {
        tracer->effects = effects;
        *checkpoint.place.frame = frame;
    } else {
        tracer->place.by_rows = &checkpoint;
        tracer->place.width = real_rows(batch->passes);
        job(tracer, closure);
        checkpoint.place.frame->live = ONE;
        done = true;
    }
    tracer->place = checkpoint.place;
    tracer->batch = NULL;
    tracer->context.passes = ZERO;
    return done;
}

bool batch_job(Tracer *tracer, size_t passes, void (*job)(Tracer *tracer, void *closure), void *closure) {
    Batch batch = {.passes = graph_range(tracer->context.graph, 0, passes)};
    return run_together(tracer, &batch, job, closure);
}

static void run_body(Tracer *tracer, void *closure) {
    Batch *batch = closure;
    size_t count = batch->count;
    for (batch->count = 0; batch->count < count; batch->count++)
        cast_shadow(tracer, &batch->shadows[batch->count], batch->passes);
    tracer->place.frame->slots[batch->loop->variable->slot].value = value_int(batch->passes);
    loop_pass(tracer, batch->loop->body);
}

static void run_one_by_one(Tracer *tracer, const Stmt *loop, Real passes) {
    for (size_t row = 0; row < real_rows(passes); row++) {
        tracer->place.frame->slots[loop->variable->slot].value = value_int(real_number(constant_at(passes, row)));
        loop_pass(tracer, loop->body);
    }
}

static void run_passes(Tracer *tracer, const Stmt *loop, const LoopOutputs *outputs, Real passes);

static bool run_in_groups(Tracer *tracer, const Batch *batch, const LoopOutputs *outputs) {
    Graph *graph = tracer->context.graph;
    Arena *scratch = tracer->context.scratch;
    size_t rows = real_rows(batch->passes);
    ArenaMark mark = arena_mark(graph->work);
    Groups groups;
    if (!groups_of_constant(graph, batch->split, rows, rows / GROUP_MIN + 1, &groups))
        return false;
    size_t *ends = ARENA_NEW(scratch, size_t, groups.count + 1);
    double *sorted = arena_take(scratch, rows, sizeof *sorted);
    for (size_t row = 0; row < rows; row++)
        ends[groups.of[row] + 1]++;
    for (size_t group = 1; group < groups.count; group++)
        ends[group] += ends[group - 1];
    for (size_t row = 0; row < rows; row++)
        sorted[ends[groups.of[row]]++] = constant_at(batch->passes, row);
    arena_release(graph->work, mark);
    for (size_t group = 0, start = 0; group < groups.count; start = ends[group++])
        run_passes(tracer, batch->loop, outputs, graph_data(graph, sorted + start, ends[group] - start));
    return true;
}

static void run_passes(Tracer *tracer, const Stmt *loop, const LoopOutputs *outputs, Real passes) {
    Context *context = &tracer->context;
    if (real_rows(passes) < GROUP_MIN) {
        run_one_by_one(tracer, loop, passes);
        return;
    }
    ArenaMark mark = arena_mark(context->scratch);
    Batch batch = {loop, passes, outputs->count, .shadows = ARENA_NEW(context->scratch, Shadow, outputs->count)};
    for (size_t i = 0; i < outputs->count; i++) {
        const LoopOutput *output = &outputs->items[i];
        Slot *slot = &tracer->place.frame->slots[output->variable->slot];
        batch.shadows[i] = (Shadow){slot, *slot, output->axis, .name = output->variable->name};
    }
    Place *place = &tracer->place;
    bool whole_loop = !place->turn_loop;
    if (whole_loop && tracer->setup.records) {
        place->turn_loop = ++tracer->turn_loops;
        place->turn_counter = &place->frame->slots[loop->variable->slot];
    }
    bool done = run_together(tracer, &batch, run_body, &batch);
    for (size_t i = 0; i < outputs->count; i++) {
        const Shadow *shadow = &batch.shadows[i];
        Value made = shadow->slot->value;
        *shadow->slot = shadow->real;
        if (done)
            keep_shadow(tracer, shadow, made, passes);
    }
    /* The order of its terms tells whether a user's density only forwards to others. */
    bool keeps_order = tracer->setup.records && place->frame->function;
    done = done || (batch.has_split && !keeps_order && run_in_groups(tracer, &batch, outputs));
    if (whole_loop)
        place->turn_loop = 0;
    if (!done)
        run_one_by_one(tracer, loop, passes);
    arena_release(context->scratch, mark);
}

bool batch_loop(Tracer *tracer, const Stmt *loop, int64_t first, int64_t last) {
    LoopOutputs outputs = {0};
    /* A column for each value takes memory that only data as long can justify. */
    int64_t most = tracer->longest_data > PASSES_MAX ? (int64_t)tracer->longest_data : PASSES_MAX;
    if (!tracer->setup.batches_loops || last - first < PASSES_MIN || last - first > most || first < 0 ||
        tracer->place.by_rows || tracer->place.turn_loop || tracer->place.frame->in_library ||
        !real_is(tracer_condition(tracer), 1) || !passes_are_independent(tracer->context.scratch, loop, &outputs))
        return false;
    run_passes(tracer, loop, &outputs, graph_range(tracer->context.graph, (size_t)first, (size_t)(last - first + 1)));
    return true;
}
