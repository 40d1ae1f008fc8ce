#include "infer/mcmc/starts.h"

#include <math.h>

/* Each chain makes a few tries and takes the first that is not wild: hundreds of times further below its best try than
 * its runners-up are. Taking the best would herd the chains into one mode. */
enum { FIRST_TRIES = 16, USUAL_TRIES = 100, TRIES = 300 };
static const double WILD = 300;

typedef struct {
    Ensemble *ensemble;
    const StartHooks *hooks;
    Point *tries;       /* one for each chain */
    size_t *attempts;   /* which of its tries each chain makes next */
    const Point *known; /* to work; may be NULL */
} Search;

static bool usable(const Point *point, size_t dimension) {
    bool finite = isfinite(point->log_density);
    for (size_t i = 0; i < dimension; i++)
        finite &= isfinite(((const double *)point->gradient)[i]);
    return finite;
}

/* Uniform on (-2, 2), as in Stan. When that keeps failing, wider and narrower boxes in turn, every other one around a
 * point known to work. */
static void propose(Random *random, size_t attempt, const Point *known, size_t dimension, double *point) {
    double radius = attempt < USUAL_TRIES ? 2 : ldexp(1, 7 - (int)(attempt / 2 % 16));
    const double *centre = known && attempt >= USUAL_TRIES && attempt % 2 ? (const double *)known->position : NULL;
    for (size_t i = 0; i < dimension; i++)
        point[i] = (centre ? centre[i] : 0) + radius * (2 * random_uniform(random) - 1);
}

static bool try_points(Search *search, Error *error) {
    const EnsembleOptions *options = &search->ensemble->options;
    for (size_t c = 0; c < options->chains; c++) {
        Random random = random_stream(options->seed, STREAM_STARTS, c, search->attempts[c]);
        double *point = (double *)search->tries[c].position;
        propose(&random, search->attempts[c], search->known, options->dimension, point);
        if (search->hooks->pin && !search->hooks->pin(search->hooks->context, c, point, error))
            return false;
    }
    if (!ensemble_evaluate(search->ensemble, search->tries, error))
        return false;
    for (size_t c = 0; c < options->chains; c++)
        if (!usable(&search->tries[c], options->dimension))
            search->tries[c].log_density = -INFINITY;
    return true;
}

/* FIRST_TRIES when none works. */
static size_t first_tame(const double *log_densities) {
    double top[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (size_t t = 0; t < FIRST_TRIES; t++) {
        top[2] = fmax(top[2], fmin(top[1], log_densities[t]));
        top[1] = fmax(top[1], fmin(top[0], log_densities[t]));
        top[0] = fmax(top[0], log_densities[t]);
    }
    size_t t = 0;
    while (t < FIRST_TRIES &&
           !(isfinite(log_densities[t]) && top[0] - log_densities[t] <= WILD * (1 + top[0] - top[2])))
        t++;
    return t;
}

static bool choose_attempts(Search *search, Arena *arena, Error *error) {
    size_t chains = search->ensemble->options.chains;
    double *log_densities = ARENA_NEW(arena, double, chains *FIRST_TRIES);
    for (size_t t = 0; t < FIRST_TRIES; t++) {
        if (!try_points(search, error))
            return false;
        for (size_t c = 0; c < chains; c++) {
            log_densities[c * FIRST_TRIES + t] = search->tries[c].log_density;
            search->attempts[c]++;
        }
    }
    for (size_t c = 0; c < chains; c++)
        search->attempts[c] = first_tame(log_densities + c * FIRST_TRIES);
    return true;
}

static bool refuse(Search *search, size_t chain, Error *error) {
    search->attempts[chain] = 0;
    if (!try_points(search, error))
        return false;
    Error reason;
    search->hooks->explain(search->hooks->context, (const double *)search->tries[chain].position, &reason);
    error_set(error, "error: found no point to start from");
    if (search->known)
        error_append(error, " for chain %zu", chain + 1);
    error_append(error, ". The first one tried fails here:\n%s", reason.message);
    return false;
}

bool starts_find(Ensemble *ensemble, Arena *arena, const StartHooks *hooks, Error *error) {
    size_t chains = ensemble->options.chains, dimension = ensemble->options.dimension;
    Search search = {ensemble, hooks, ARENA_NEW(arena, Point, chains), ARENA_NEW(arena, size_t, chains), NULL};
    bool *found = ARENA_NEW(arena, bool, chains);
    for (size_t c = 0; c < chains; c++)
        search.tries[c] = point_create(arena, dimension);
    if (!choose_attempts(&search, arena, error))
        return false;
    for (size_t missing = chains; missing > 0;) {
        if (!try_points(&search, error))
            return false;
        for (size_t c = 0; c < chains; c++) {
            if (found[c])
                continue;
            if (isfinite(search.tries[c].log_density)) {
                point_copy(&search.tries[c], dimension, ensemble_chain(ensemble, c)->current);
                search.known = ensemble_chain(ensemble, c)->current;
                found[c] = true;
                missing--;
            } else if (++search.attempts[c] == TRIES) {
                return refuse(&search, c, error);
            }
        }
    }
    return true;
}
