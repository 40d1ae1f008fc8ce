#include "fit/generate.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "infer/mcmc/ensemble.h"
#include "model/discrete/discrete.h"

enum { TASK_DRAWS = 8 * LANES_MAX };

typedef struct {
    _Alignas(64) ModelRunner *narrow, *wide;
    double *points, *columns;
    size_t rejected;
    Error *error;
    bool failed;
} Member;

struct Generator {
    GeneratorOptions options;
    Arena *arena;
    Member *members;
    Team *team;
    atomic_bool stopped;
    RejectedDraws earlier;

    /* The current call of generator_fill. */
    const double *points;
    const Draws *draws;
    const DrawTable *table;
    size_t first, count;
};

static void equip(Generator *generator, Member *member) {
    size_t columns;
    model_columns(generator->options.model, &columns);
    member->points =
        arena_lines(generator->arena, model_dimension(generator->options.model) * LANES_MAX, sizeof(double));
    member->columns = arena_lines(generator->arena, columns * LANES_MAX, sizeof(double));
    member->error = arena_take(generator->arena, 1, sizeof(Error));
}

Generator *generator_create(Arena *arena, const GeneratorOptions *options) {
    Generator *generator = ARENA_NEW(arena, Generator, 1);
    generator->options = *options;
    generator->arena = arena;
    generator->members = arena_lines(arena, (size_t)options->threads, sizeof(Member));
    equip(generator, generator->members);
    return generator;
}

void generator_close(Generator *generator) {
    if (!generator)
        return;
    team_free(generator->team);
    for (int i = 0; i < generator->options.threads; i++) {
        if (generator->members[i].narrow)
            runner_free(generator->members[i].narrow);
        if (generator->members[i].wide)
            runner_free(generator->members[i].wide);
    }
}

ModelRunner *generator_runner(Generator *generator, int member, int lanes, Error *error) {
    ModelRunner **runner = lanes == LANES_MAX ? &generator->members[member].wide : &generator->members[member].narrow;
    if (!*runner)
        *runner = runner_create(generator->options.model, generator->options.discrete ? TARGET_JOINT : TARGET_POSTERIOR,
                                lanes, error);
    return *runner;
}

/* Draws are numbered through the chains, one after another. */
static bool fill_batch(const Generator *generator, Member *member, size_t start, size_t busy) {
    const Draws *draws = generator->draws;
    size_t dimension = draws->dimension, places[LANES_MAX];
    const size_t *sources = generator->options.sources;
    size_t held = 0, width;
    model_columns(generator->options.model, &width);
    if (generator->options.discrete)
        model_discrete(generator->options.model, &held);
    bool kept = generator->table == &draws->kept;
    uint64_t keys[LANES_MAX];
    for (size_t l = 0; l < LANES_MAX; l++) {
        size_t draw = start + (l < busy ? l : 0), chain = draw / generator->count;
        size_t row = generator->first + draw % generator->count;
        Random random = random_stream(generator->options.seed, STREAM_GENERATED, chain, 2 * row * draws->thin + kept);
        keys[l] = random_bits(&random);
        places[l] = chain * generator->table->rows + row;
        for (size_t i = 0; i < dimension; i++)
            member->points[i * LANES_MAX + l] = generator->points[draw * dimension + i];
        for (size_t i = 0; i < held; i++)
            runner_discrete(member->wide)[i * LANES_MAX + l] = generator->options.discrete[draw * held + i];
    }
    const char *reason;
    size_t rejected = runner_rejection(member->wide, &reason);
    if (!runner_generate(member->wide, member->points, keys, member->columns, member->error))
        return false;
    bool adjacent = places[LANES_MAX - 1] == places[0] + LANES_MAX - 1;
    for (size_t k = 0; k < draws->column_count; k++) {
        double *column = draws_column(draws, generator->table, draws->method_column_count + k);
        const double *lanes = member->columns + (sources ? sources[k] : k) * LANES_MAX;
        if (adjacent)
            memcpy(column + places[0], lanes, LANES_MAX * sizeof *column);
        for (size_t l = 0; !adjacent && l < busy; l++)
            column[places[l]] = lanes[l];
    }
    /* The runner's own count takes in idle lanes and warm-up. */
    if (kept && width > 0 && runner_rejection(member->wide, &reason) > rejected)
        for (size_t l = 0; l < busy; l++)
            member->rejected += isnan(member->columns[(width - 1) * LANES_MAX + l]) != 0;
    return true;
}

static void poll(void *context) {
    Generator *generator = context;
    if (!generator->stopped && !generator->options.poll(generator->options.context))
        generator->stopped = true;
}

static void fill_task(Generator *generator, size_t task, int number) {
    Member *member = &generator->members[number];
    size_t total = generator->draws->chains * generator->count, end = (task + 1) * TASK_DRAWS;
    for (size_t start = task * TASK_DRAWS; start < end && start < total && !generator->stopped; start += LANES_MAX) {
        if (!generator_runner(generator, number, LANES_MAX, member->error) ||
            !fill_batch(generator, member, start, total - start < LANES_MAX ? total - start : LANES_MAX))
            generator->stopped = member->failed = true;
        if (number == 0)
            poll(generator);
    }
}

/* The first task warms the runner up, and the second is timed. */
enum { TRIAL_TASKS = 2 };

static void later_task(void *context, size_t index, int member) {
    fill_task(context, TRIAL_TASKS + index, member);
}

bool generator_fill(Generator *generator, const double *points, const Draws *draws, const DrawTable *table,
                    size_t first, size_t count, Error *error) {
    generator->points = points;
    generator->draws = draws;
    generator->table = table;
    generator->first = first;
    generator->count = count;
    size_t tasks = (draws->chains * count + TASK_DRAWS - 1) / TASK_DRAWS;
    size_t later = tasks > TRIAL_TASKS ? tasks - TRIAL_TASKS : 0;
    fill_task(generator, 0, 0);
    double start = clock_seconds();
    fill_task(generator, 1, 0);
    if (!generator->team && (clock_seconds() - start) * (double)later > TEAM_WORTH_SECONDS) {
        int threads = later < (size_t)generator->options.threads ? (int)later : generator->options.threads;
        for (int i = 1; i < threads; i++)
            equip(generator, &generator->members[i]);
        generator->team = team_create(threads);
        team_watch(generator->team, poll, generator);
    }
    team_run(generator->team, later, later_task, generator);
    for (int i = 0; i < generator->options.threads; i++)
        if (generator->members[i].failed)
            return error_set(error, "%s", generator->members[i].error->message);
    return !generator->stopped || error_set(error, "error: sampling was cancelled");
}

RejectedDraws generator_rejections(const Generator *generator) {
    RejectedDraws rejections = generator->earlier;
    for (int i = 0; i < generator->options.threads; i++) {
        const Member *member = &generator->members[i];
        const char *reason = NULL;
        if (member->rejected > 0 && rejections.count == 0)
            runner_rejection(member->wide, &reason);
        if (reason)
            snprintf(rejections.reason, sizeof rejections.reason, "%.*s", (int)strcspn(reason, "\n"), reason);
        rejections.count += member->rejected;
    }
    return rejections;
}

void generator_recall(Generator *generator, const RejectedDraws *earlier) {
    generator->earlier = *earlier;
}

void generator_report(const Generator *generator, Draws *draws) {
    RejectedDraws rejections = generator_rejections(generator);
    if (rejections.reason[0])
        draws_note(draws, "Generated quantities are NaN in %zu of %zu draws, where they were rejected: %s",
                   rejections.count, draws->chains * draws->kept.rows, rejections.reason);
}
