/* All parameters of a colour try a value in the same evaluation. One with few values tries each, and is drawn from its
 * full conditional; one with many takes Metropolis steps of all lengths. Each sweep ends with moves of two
 * parameters at once, without which a constraint such as a fixed sum would hold every parameter still. */
#include "fit/gibbs.h"

#include <math.h>
#include <string.h>

#include "fit/coupled.h"
#include "infer/mcmc/ensemble.h"

enum { TRIALS_MAX = 32, START_TRIES = 60, START_SWEEPS = 3, COUPLED_PAIRS = 8 };
/* A sweep evaluates the density for each colour, so with many its cost grows as their square. */
enum { COLOURS_MAX = 5000 };

/* One parameter of one chain, while its colour is updated. */
typedef struct {
    double log_density; /* of the value kept, or with all values tried, the largest so far */
    double total;       /* the weight of the values so far, as a multiple of the largest */
} Choice;

typedef struct {
    double *points, *densities;
    Choice *choices;
    Coupled *coupled; /* with the members of a round, where there are totals */
    uint32_t *members;
} Workspace;

typedef struct {
    _Alignas(64) Random random;
    double *values;
} Walker;

struct Gibbs {
    const Model *model;
    const DiscreteRange *ranges;
    const Colours *colours;
    size_t count, chains;
    Walker *walkers;
    Workspace *workspaces;
    double *start_points; /* one for each lane */
};

static size_t largest_colour(const Colours *colours) {
    size_t largest = 0;
    for (size_t c = 0; c < colours->count; c++)
        if (colours->starts[c + 1] - colours->starts[c] > largest)
            largest = colours->starts[c + 1] - colours->starts[c];
    return largest;
}

Gibbs *gibbs_create(Arena *arena, const Model *model, size_t chains, int threads, uint64_t seed, Error *error) {
    Gibbs *gibbs = ARENA_NEW(arena, Gibbs, 1);
    *gibbs = (Gibbs){.model = model, .colours = model_colours(model, error), .chains = chains};
    if (!gibbs->colours)
        return NULL;
    if (gibbs->colours->count > COLOURS_MAX) {
        error_set(error,
                  "error: %zu discrete parameters would have to be updated one after another, and the limit is %d\n"
                  "hint: let each statement use only a few of them, or use the rest through their sums; print, "
                  "fatal_error and a loop that depends on a parameter tie them all together",
                  gibbs->colours->count, COLOURS_MAX);
        return NULL;
    }
    gibbs->ranges = model_discrete(model, &gibbs->count);
    gibbs->walkers = arena_lines(arena, chains, sizeof(Walker));
    for (size_t c = 0; c < chains; c++)
        gibbs->walkers[c] =
            (Walker){random_stream(seed, STREAM_DISCRETE, c, 0), arena_lines(arena, gibbs->count, sizeof(double))};
    size_t points = LANES_MAX * model_dimension(model), choices = LANES_MAX * largest_colour(gibbs->colours);
    gibbs->workspaces = ARENA_NEW(arena, Workspace, (size_t)threads);
    for (size_t i = 0; i < (size_t)threads && i < chains; i++)
        gibbs->workspaces[i] =
            (Workspace){arena_lines(arena, points, sizeof(double)), arena_lines(arena, choices, sizeof(double)),
                        arena_lines(arena, choices, sizeof(Choice)),
                        gibbs->colours->totals ? coupled_create(arena, gibbs->colours, choices / LANES_MAX) : NULL,
                        arena_lines(arena, choices, sizeof(uint32_t))};
    gibbs->start_points = ARENA_NEW(arena, double, points + 1);
    return gibbs;
}

Random *gibbs_stream(const Gibbs *gibbs, size_t chain) {
    return &gibbs->walkers[chain].random;
}

double *gibbs_values(const Gibbs *gibbs, size_t chain) {
    return gibbs->walkers[chain].values;
}

static size_t lanes_of(GibbsBatch batch) {
    return (size_t)runner_density(batch.runner).lanes;
}

static size_t busy_lanes(const Gibbs *gibbs, GibbsBatch batch) {
    return gibbs->chains - batch.first < lanes_of(batch) ? gibbs->chains - batch.first : lanes_of(batch);
}

/* Idle lanes copy the first. */
static void fill_idle_lanes(double *row, size_t busy, size_t lanes) {
    for (size_t l = busy; l < lanes; l++)
        row[l] = row[0];
}

static void load_parameter(const Gibbs *gibbs, size_t first, size_t busy, size_t lanes, size_t i, double *discrete) {
    for (size_t l = 0; l < busy; l++)
        discrete[i * lanes + l] = gibbs->walkers[first + l].values[i];
    fill_idle_lanes(discrete + i * lanes, busy, lanes);
}

void gibbs_load(const Gibbs *gibbs, GibbsBatch batch) {
    size_t busy = busy_lanes(gibbs, batch), lanes = lanes_of(batch);
    for (size_t i = 0; i < gibbs->count; i++)
        load_parameter(gibbs, batch.first, busy, lanes, i, runner_discrete(batch.runner));
}

static void load_points(const Gibbs *gibbs, GibbsBatch batch, const double *const *points) {
    size_t busy = busy_lanes(gibbs, batch), lanes = lanes_of(batch);
    for (size_t i = 0; i < model_dimension(gibbs->model) * lanes; i++)
        gibbs->workspaces[batch.member].points[i] = points[i % lanes < busy ? i % lanes : 0][i / lanes];
}

static size_t trials_of(const DiscreteRange *range) {
    return range->size < TRIALS_MAX ? range->size : TRIALS_MAX;
}

static size_t most_trials(const Gibbs *gibbs, const uint32_t *members, size_t count) {
    size_t trials = 0;
    for (size_t m = 0; m < count; m++)
        trials = trials_of(&gibbs->ranges[members[m]]) > trials ? trials_of(&gibbs->ranges[members[m]]) : trials;
    return trials;
}

/* A step's length is uniform on the log scale. The range wraps around, which keeps the proposal symmetric. */
static double trial_value(const DiscreteRange *range, size_t trial, double current, Random *random) {
    double size = (double)range->size;
    if (range->size <= TRIALS_MAX)
        return range->lowest + (double)trial;
    if (trial == 0)
        return current;
    double length = floor(pow(size, random_uniform(random)));
    return range->lowest + fmod(current - range->lowest + size + (random_bits(random) & 1 ? length : -length), size);
}

/* While every value tried is impossible, as at a start, the parameter wanders. */
static bool keeps_value(const DiscreteRange *range, size_t trial, double log_density, Choice *choice, Random *random) {
    if (trial == 0) {
        *choice = (Choice){log_density, 1};
        return true;
    }
    double gain = log_density == choice->log_density ? 0 : log_density - choice->log_density;
    double ratio = exp(-fabs(gain)), u = random_uniform(random);
    if (range->size > TRIALS_MAX) {
        bool accepted = gain >= 0 || u < ratio;
        choice->log_density = accepted ? log_density : choice->log_density;
        return accepted;
    }
    *choice = gain > 0 ? (Choice){log_density, choice->total * ratio + 1}
                       : (Choice){choice->log_density, choice->total + ratio};
    return u * choice->total < (gain > 0 ? 1 : ratio);
}

static bool update_colour(Gibbs *gibbs, GibbsBatch batch, size_t colour, Error *error) {
    const Workspace *space = &gibbs->workspaces[batch.member];
    const uint32_t *members = gibbs->colours->members + gibbs->colours->starts[colour];
    size_t count = gibbs->colours->starts[colour + 1] - gibbs->colours->starts[colour];
    size_t trials = most_trials(gibbs, members, count);
    size_t busy = busy_lanes(gibbs, batch), lanes = lanes_of(batch);
    Walker *walkers = gibbs->walkers + batch.first;
    double *discrete = runner_discrete(batch.runner);
    for (size_t trial = 0; trial < trials; trial++) {
        for (size_t m = 0; m < count; m++) {
            const DiscreteRange *range = &gibbs->ranges[members[m]];
            double *row = discrete + members[m] * lanes;
            for (size_t l = 0; l < busy && trial < trials_of(range); l++)
                row[l] = trial_value(range, trial, walkers[l].values[members[m]], &walkers[l].random);
            fill_idle_lanes(row, busy, lanes);
        }
        if (!runner_local_densities(batch.runner, space->points, colour, space->densities, error))
            return false;
        for (size_t m = 0; m < count; m++) {
            const DiscreteRange *range = &gibbs->ranges[members[m]];
            for (size_t l = 0, at = m * lanes; l < busy && trial < trials_of(range); l++, at++) {
                double *value = &walkers[l].values[members[m]];
                bool kept = keeps_value(range, trial, space->densities[at], &space->choices[at], &walkers[l].random);
                *value = kept ? discrete[members[m] * lanes + l] : *value;
            }
        }
    }
    for (size_t m = 0; m < count; m++)
        load_parameter(gibbs, batch.first, busy, lanes, members[m], discrete);
    return true;
}

/* Proposes that the two trade values, where their ranges allow, or else that each takes a random one. */
static void propose_pair(const Gibbs *gibbs, Walker *walker, const size_t *pair, double *values) {
    const DiscreteRange *first = &gibbs->ranges[pair[0]], *second = &gibbs->ranges[pair[1]];
    bool trade = first->lowest == second->lowest && first->size == second->size && random_bits(&walker->random) & 1;
    for (int i = 0; i < 2; i++) {
        const DiscreteRange *range = &gibbs->ranges[pair[i]];
        values[i] =
            trade ? walker->values[pair[1 - i]] : range->lowest + (double)random_below(&walker->random, range->size);
    }
}

/* Any other value, with the same chance of coming back. */
static double other_value(const DiscreteRange *range, double current, Random *random) {
    if (range->size > TRIALS_MAX)
        return trial_value(range, 1, current, random);
    double step = range->size > 2 ? (double)(1 + random_below(random, range->size - 1)) : 1;
    return range->lowest + fmod(current - range->lowest + step, (double)range->size);
}

/* Shuffles a lane's members, and proposes moves for them two by two. */
static void propose_pairs(const Gibbs *gibbs, Walker *walker, size_t count, size_t lanes, uint32_t *members,
                          double *proposals) {
    for (size_t left = count; left > 1; left--) {
        uint32_t *pick = &members[random_below(&walker->random, left) * lanes], last = members[(left - 1) * lanes];
        members[(left - 1) * lanes] = *pick;
        *pick = last;
    }
    for (size_t i = 0; i + 1 < count; i += 2) {
        double values[2];
        propose_pair(gibbs, walker, (size_t[]){members[i * lanes], members[(i + 1) * lanes]}, values);
        proposals[i * lanes] = values[0];
        proposals[(i + 1) * lanes] = values[1];
    }
}

/* A round for each other value that a member has, and one of pairs. */
static bool update_coupled(Gibbs *gibbs, GibbsBatch batch, size_t colour, Error *error) {
    const Workspace *space = &gibbs->workspaces[batch.member];
    const uint32_t *members = gibbs->colours->members + gibbs->colours->starts[colour];
    size_t count = gibbs->colours->starts[colour + 1] - gibbs->colours->starts[colour], lanes = lanes_of(batch);
    CoupledRound round = {batch.runner,
                          space->points,
                          busy_lanes(gibbs, batch),
                          lanes,
                          .members = space->members,
                          .proposals = space->densities};
    Walker *walkers = gibbs->walkers + batch.first;
    for (size_t i = 0; i < count * lanes; i++)
        space->members[i] = members[i / lanes];
    for (size_t left = most_trials(gibbs, members, count); left > 0; left--) {
        round.together = left > 1 ? 1 : 2;
        round.count = count - count % round.together;
        for (size_t l = 0; l < round.busy; l++) {
            round.randoms[l] = &walkers[l].random;
            for (size_t m = 0; left > 1 && m < count; m++)
                space->densities[m * lanes + l] =
                    other_value(&gibbs->ranges[members[m]], walkers[l].values[members[m]], &walkers[l].random);
            if (left == 1)
                propose_pairs(gibbs, &walkers[l], count, lanes, space->members + l, space->densities + l);
        }
        if (!coupled_update(space->coupled, &round, error))
            return false;
        for (size_t m = 0; m < count; m++)
            for (size_t l = 0; l < round.busy; l++)
                walkers[l].values[members[m]] = runner_discrete(batch.runner)[members[m] * lanes + l];
    }
    return true;
}

static bool move_pairs(Gibbs *gibbs, GibbsBatch batch, Error *error) {
    Density density = runner_density(batch.runner);
    const double *points = gibbs->workspaces[batch.member].points;
    size_t busy = busy_lanes(gibbs, batch), lanes = lanes_of(batch), pairs[LANES_MAX][2];
    Walker *walkers = gibbs->walkers + batch.first;
    double current[LANES_MAX], proposed[LANES_MAX], values[LANES_MAX][2], *discrete = runner_discrete(batch.runner);
    if (!density.evaluate(density.context, points, current, NULL, error))
        return false;
    for (size_t move = 0; move <= gibbs->colours->count / 2 + (gibbs->colours->totals ? COUPLED_PAIRS : 0); move++) {
        for (size_t l = 0; l < busy; l++) {
            pairs[l][0] = random_below(&walkers[l].random, gibbs->count);
            pairs[l][1] = (pairs[l][0] + 1 + random_below(&walkers[l].random, gibbs->count - 1)) % gibbs->count;
            propose_pair(gibbs, &walkers[l], pairs[l], values[l]);
            for (int i = 0; i < 2; i++)
                discrete[pairs[l][i] * lanes + l] = values[l][i];
        }
        if (!density.evaluate(density.context, points, proposed, NULL, error))
            return false;
        for (size_t l = 0; l < busy; l++) {
            bool accepted = log(random_uniform(&walkers[l].random)) < proposed[l] - current[l];
            current[l] = accepted ? proposed[l] : current[l];
            for (int i = 0; i < 2; i++) {
                double *value = &walkers[l].values[pairs[l][i]];
                discrete[pairs[l][i] * lanes + l] = *value = accepted ? values[l][i] : *value;
            }
        }
    }
    gibbs_load(gibbs, batch);
    return true;
}

bool gibbs_sweep(Gibbs *gibbs, GibbsBatch batch, const double *const *points, Error *error) {
    gibbs_load(gibbs, batch);
    load_points(gibbs, batch, points);
    for (size_t colour = 0; colour < gibbs->colours->count; colour++)
        if (!(gibbs->colours->totals ? update_coupled : update_colour)(gibbs, batch, colour, error))
            return false;
    return gibbs->count < 2 || move_pairs(gibbs, batch, error);
}

/* Random values are mostly possible, or become so in a few sweeps; under hard constraints the extremes often are. */
static void propose_start(const Gibbs *gibbs, Walker *walker, size_t attempt, double *point) {
    for (size_t i = 0; i < model_dimension(gibbs->model); i++)
        point[i] = 4 * random_uniform(&walker->random) - 2;
    for (size_t i = 0; i < gibbs->count; i++) {
        size_t size = gibbs->ranges[i].size;
        size_t offset = attempt % 10 == 8 ? 0 : attempt % 10 == 9 ? size - 1 : random_below(&walker->random, size);
        walker->values[i] = gibbs->ranges[i].lowest + (double)offset;
    }
}

bool gibbs_pin(Gibbs *gibbs, size_t chain, const Dataset *init, double *point, Error *error) {
    return !init || model_read_start(gibbs->model, init, point, gibbs->walkers[chain].values, error);
}

bool gibbs_start(Gibbs *gibbs, GibbsBatch batch, const Dataset *const *inits, size_t init_count, Error *error) {
    Density density = runner_density(batch.runner);
    size_t busy = busy_lanes(gibbs, batch), missing = 0;
    double log_densities[LANES_MAX], *points[LANES_MAX];
    for (size_t l = 0; l < LANES_MAX; l++) {
        log_densities[l] = -INFINITY;
        points[l] = gibbs->start_points + l * density.dimension;
    }
    for (size_t round = 0; round < (size_t)START_TRIES * (START_SWEEPS + 1); round++) {
        bool fresh = round % (START_SWEEPS + 1) == 0;
        if (!fresh && !gibbs_sweep(gibbs, batch, (const double *const *)points, error))
            return false;
        for (size_t l = 0; l < busy; l++) {
            size_t chain = batch.first + l;
            Walker *walker = &gibbs->walkers[chain];
            if (fresh && !isfinite(log_densities[l]))
                propose_start(gibbs, walker, round / (START_SWEEPS + 1), points[l]);
            if (!gibbs_pin(gibbs, chain, init_count ? inits[chain % init_count] : NULL, points[l], error))
                return false;
        }
        gibbs_load(gibbs, batch);
        load_points(gibbs, batch, (const double *const *)points);
        if (!density.evaluate(density.context, gibbs->workspaces[batch.member].points, log_densities, NULL, error))
            return false;
        for (missing = 0; missing < busy && isfinite(log_densities[missing]);)
            missing++;
        if (missing == busy)
            return true;
    }
    Error reason;
    model_explain_joint(gibbs->model, points[missing], gibbs->walkers[batch.first + missing].values, &reason);
    error_set(error,
              "error: found no values of the discrete parameters to start from; --init can give some. The last ones "
              "tried fail here:\n");
    error_append(error, "%s", reason.message);
    return false;
}
