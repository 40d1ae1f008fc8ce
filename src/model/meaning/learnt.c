/* What a program learns from its training rows. A predictor that was centred on mean(x) must be centred on that same
 * number for new rows, or the coefficients mean something else. The rows are the first dimension of the observed
 * variables, and every dimension that is declared with the same sizes. */
#include "model/meaning/fresh.h"

/* These do not grow with the number of rows, so their training values serve as they are. */
static const char SUMMARIES[] = " mean sd variance min max quantile ";
static const char MIXERS[] = " sum prod log_sum_exp dot_self dot_product norm1 norm2 distance squared_distance softmax "
                             "log_softmax rank sort_asc sort_desc crossprod columns_dot_self columns_dot_product qr_Q "
                             "qr_R qr qr_thin_Q qr_thin_R qr_thin svd svd_U svd_V singular_values ";
static const char SHAPES[] = " size rows cols num_elements dims ";
static const char ADVICE[] =
    "keep only mean, sd, variance, min, max and quantile in transformed data, or pass what was learnt as data";

typedef struct {
    const Expr *call;
    bool replayed; /* otherwise it is refused, if it turns out to be made of data alone */
    LIST(Value) results;
    bool varied;
    size_t next;
} Lesson;

struct Learnt {
    Arena *arena;
    Meaning *meaning;
    LIST(Lesson) sites;
    bool forbidden;
    bool after_data; /* some site may run after the transformed data */
};

typedef struct {
    const Variable *variable;
    unsigned mask; /* the dimensions that run over rows */
} RowVariable;

typedef struct {
    Meaning *meaning;
    Flows flows;
    VariableSet counts, changed, observed;
    LIST(RowVariable) variables;
} Survey;

static unsigned variable_mask(const Survey *survey, const Variable *variable) {
    for (size_t i = 0; i < survey->variables.count; i++)
        if (survey->variables.items[i].variable == variable)
            return survey->variables.items[i].mask;
    return 0;
}

static bool is_scalar(const Type *type) {
    return !type->array_rank && (type->kind == TYPE_INT || type->kind == TYPE_REAL || type->kind == TYPE_COMPLEX);
}

static unsigned without_dimension(unsigned mask, int d) {
    return (mask & ((1U << d) - 1)) | (mask >> (d + 1) << d);
}

static unsigned row_mask(const Survey *survey, const Expr *expr) {
    if (is_scalar(&expr->type))
        return 0;
    if (expr->kind == EXPR_VARIABLE)
        return variable_mask(survey, expr->variable);
    unsigned mask = 0;
    for (int i = 0; i < expr->operand_count; i++)
        mask |= row_mask(survey, expr->operands[i]);
    if (expr->kind == EXPR_CALL && words_have(" row col ", expr->name))
        return without_dimension(mask, expr->name[0] == 'c');
    if (expr->kind != EXPR_INDEX)
        return mask ? ~0U : 0;
    for (int d = expr->index_count; d-- > 0;)
        if (expr->indices[d].at && is_scalar(&expr->indices[d].at->type))
            mask = without_dimension(mask, d);
    return mask;
}

static bool has_rows_operand(const Survey *survey, const Expr *expr) {
    for (int i = 0; i < expr->operand_count; i++)
        if (row_mask(survey, expr->operands[i]))
            return true;
    return false;
}

static bool counts_rows(const Survey *survey, const Expr *size) {
    bool counts =
        size->kind == EXPR_CALL && words_have(" size rows num_elements ", size->name) && has_rows_operand(survey, size);
    for (int i = 0; i < size->operand_count; i++)
        counts = counts || counts_rows(survey, size->operands[i]);
    return counts || expr_uses(size, &survey->counts);
}

/* Returns their number. */
static int declared_sizes(const SizedType *sized, const Expr **sizes) {
    int count = 0;
    for (; count < sized->type.array_rank; count++)
        sizes[count] = sized->array_sizes[count];
    if (sized->rows)
        sizes[count++] = sized->rows;
    if (sized->columns)
        sizes[count++] = sized->columns;
    return count;
}

static void add_counts(Survey *survey, const Expr *size) {
    if (size->kind == EXPR_VARIABLE)
        set_add(survey->meaning->arena, &survey->counts, size->variable);
    for (int i = 0; i < size->operand_count; i++)
        add_counts(survey, size->operands[i]);
}

static bool add_rows(Survey *survey, const Variable *variable, unsigned mask) {
    if (!mask || variable_mask(survey, variable))
        return false;
    LIST_PUSH(survey->meaning->arena, survey->variables, (RowVariable){variable, mask});
    return true;
}

static bool is_argument(const Variable *variable) {
    return variable->read_only && variable->block == BLOCK_FUNCTIONS;
}

static void find_rows(Survey *survey) {
    const Flows *flows = &survey->flows;
    const Expr *sizes[RANK_MAX + 2];
    for (size_t i = 0; i < flows->declarations.count; i++)
        if (set_has(&survey->observed, flows->declarations.items[i]->variable) &&
            declared_sizes(flows->declarations.items[i]->sized, sizes))
            add_counts(survey, sizes[0]);
    bool by_counts = survey->counts.count > 0;
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = 0; i < flows->declarations.count; i++) {
            const Stmt *stmt = flows->declarations.items[i];
            unsigned mask = 0;
            for (int d = declared_sizes(stmt->sized, sizes); d-- > 0;)
                mask |= (unsigned)(by_counts ? counts_rows(survey, sizes[d]) : d == 0) << d;
            grew |= add_rows(survey, stmt->variable, mask);
        }
        for (size_t i = 0; i < flows->flows.count; i++) {
            const Flow *flow = &flows->flows.items[i];
            if (is_argument(flow->to))
                grew |= add_rows(survey, flow->to, row_mask(survey, flow->from));
            if (flow->to->type.kind == TYPE_INT && is_scalar(&flow->to->type) && counts_rows(survey, flow->from))
                grew |= set_add(survey->meaning->arena, &survey->counts, flow->to);
        }
    }
}

static bool is_call_on_rows(const Survey *survey, const Expr *expr, const char *names) {
    return expr->kind == EXPR_CALL && !expr->function && words_have(names, expr->name) &&
           has_rows_operand(survey, expr) && expr_uses(expr, &survey->changed);
}

/* Whether values of changed rows go into the expression other than through a summary. */
static bool reads_rows(const Survey *survey, const Expr *expr) {
    if (expr->kind == EXPR_VARIABLE)
        return variable_mask(survey, expr->variable) && set_has(&survey->changed, expr->variable);
    bool hidden =
        is_call_on_rows(survey, expr, SUMMARIES) || (expr->kind == EXPR_CALL && words_have(SHAPES, expr->name));
    for (int i = 0; !hidden && i < expr->operand_count; i++)
        if (reads_rows(survey, expr->operands[i]))
            return true;
    return false;
}

/* Ints, such as counts of rows of a kind, describe the new rows and are worked out again. */
static void refuse_gathering(const Survey *survey) {
    for (size_t i = 0; i < survey->flows.flows.count; i++) {
        const Flow *flow = &survey->flows.flows.items[i];
        const Variable *to = flow->to;
        if (flow->block == BLOCK_TRANSFORMED_DATA && to->type.kind != TYPE_INT && !is_argument(to) &&
            !variable_mask(survey, to) && (to->top_level || flow->accumulates) && reads_rows(survey, flow->from))
            meaning_fail(survey->meaning, flow->span, ADVICE,
                         "%s is learnt from the rows of the data, and would change its meaning with new ones",
                         to->name);
    }
}

static Lesson *site_of(Learnt *learnt, const Expr *call) {
    for (size_t i = 0; i < learnt->sites.count; i++)
        if (learnt->sites.items[i].call == call)
            return &learnt->sites.items[i];
    return NULL;
}

static _Noreturn void refuse_call(const Meaning *meaning, const Expr *call) {
    meaning_fail(meaning, call->span, ADVICE,
                 "this is learnt from the rows of the data, and would change its meaning with new ones");
}

static Value learn(void *context, const Expr *call, Value result) {
    Learnt *learnt = context;
    Lesson *site = site_of(learnt, call);
    if (!site || !value_is_plain(result))
        return result;
    if (!site->replayed)
        refuse_call(learnt->meaning, call);
    Value kept = result;
    if (result.kind == VALUE_TENSOR) {
        Real *cells =
            arena_copy(learnt->arena, value_cells(learnt->meaning->context, result), value_size(result), sizeof(Real));
        kept.tensor = ARENA_NEW(learnt->arena, Tensor, 1);
        *kept.tensor = (Tensor){.shape = result.tensor->shape, .count = value_size(result), .cells = cells};
    }
    const Value *first = site->results.count ? site->results.items : &kept;
    for (size_t i = 0; i < value_size(kept) && !site->varied; i++)
        site->varied =
            value_size(*first) != value_size(kept) || !real_same(value_cell(*first, i).x, value_cell(kept, i).x);
    LIST_PUSH(learnt->arena, site->results, kept);
    return result;
}

static Value replay(void *context, const Expr *call, Value result) {
    Learnt *learnt = context;
    Lesson *site = site_of(learnt, call);
    if (!site || !site->results.count)
        return result;
    if (learnt->forbidden || (site->varied && site->next == site->results.count))
        refuse_call(learnt->meaning, call);
    Value kept = site->results.items[site->varied ? site->next++ : 0];
    return value_reshape(learnt->meaning->context, kept, value_shape(kept));
}

static void study_training(Learnt *learnt, const Dataset *fresh) {
    Meaning *meaning = learnt->meaning;
    Survey survey = {.meaning = meaning, .flows = flows_read(meaning->arena, meaning->model->program)};
    survey.observed = flows_observed(&survey.flows);
    survey.changed = fresh_variables(meaning, fresh);
    find_rows(&survey);
    bool resized = false;
    for (size_t i = 0; i < survey.counts.count; i++)
        resized |= set_has(&survey.changed, survey.counts.items[i]);
    for (size_t i = 0; resized && i < survey.variables.count; i++)
        if (survey.variables.items[i].variable->block == BLOCK_DATA)
            set_add(meaning->arena, &survey.changed, survey.variables.items[i].variable);
    flows_spread(&survey.flows, &survey.changed);
    refuse_gathering(&survey);

    for (size_t i = 0; i < survey.flows.calls.count; i++) {
        const CallSite *site = &survey.flows.calls.items[i];
        bool summary = is_call_on_rows(&survey, site->call, SUMMARIES);
        /* Totals and checks of the outcomes are about the new rows. */
        bool of_outcomes = expr_uses(site->call, &survey.observed) && site->block >= BLOCK_MODEL;
        bool mixer = is_call_on_rows(&survey, site->call, MIXERS) && site->call->type.kind != TYPE_INT && !of_outcomes;
        if (site->block == BLOCK_GENERATED_QUANTITIES) {
            if (summary && !of_outcomes && expr_uses_only_data(site->call))
                refuse_call(meaning, site->call);
        } else if (summary || mixer) {
            LIST_PUSH(learnt->arena, learnt->sites, (Lesson){.call = site->call, .replayed = summary});
            learnt->after_data |= site->block != BLOCK_TRANSFORMED_DATA;
        }
    }
    tracer_setup(meaning->tracer)->after_call = learn;
    tracer_setup(meaning->tracer)->call_context = learnt;
    if (learnt->sites.count)
        meaning_rebind(meaning, NULL, &(VariableSet){0});
    if (learnt->after_data)
        meaning_trace(meaning);
}

/* The training data are traced in a graph of their own, since each trace numbers its symbols from the start. */
Learnt *learnt_create(const Meaning *meaning, const Dataset *fresh, Arena *arena) {
    Learnt *learnt = ARENA_NEW(arena, Learnt, 1);
    Pointwise *run = ARENA_NEW(arena, Pointwise, 1);
    pointwise_start(run, meaning->model);
    if (setjmp(run->workshop.trap.jump)) {
        meaning->workshop->error = run->workshop.error;
        pointwise_free(run);
        trap_unwind(&meaning->workshop->trap);
    }
    *learnt =
        (Learnt){.arena = arena, .meaning = meaning_start(run->model, &run->workshop, &run->library, real_number(0))};
    study_training(learnt, fresh);
    pointwise_free(run);
    return learnt;
}

void learnt_replay(Learnt *learnt, Meaning *meaning) {
    learnt->meaning = meaning;
    learnt->forbidden = false;
    for (size_t i = 0; i < learnt->sites.count; i++)
        learnt->sites.items[i].next = 0;
    tracer_setup(meaning->tracer)->after_call = replay;
    tracer_setup(meaning->tracer)->call_context = learnt;
}

void learnt_leave_data(const Learnt *learnt, Meaning *meaning) {
    if (!learnt->after_data)
        tracer_setup(meaning->tracer)->after_call = NULL;
}

void learnt_forbid(Learnt *learnt) {
    learnt->forbidden = true;
}

const char *learnt_list(const Learnt *learnt, Arena *arena) {
    const char *list = NULL;
    for (size_t i = 0; i < learnt->sites.count; i++) {
        Span span = learnt->sites.items[i].call->span;
        const char *text = arena_text(arena, span.source->text + span.start, span.end - span.start);
        if (learnt->sites.items[i].results.count && !(list && strstr(list, text)))
            list = arena_format(arena, "%s%s%s", list ? list : "", list ? ", " : "", text);
    }
    return list;
}
