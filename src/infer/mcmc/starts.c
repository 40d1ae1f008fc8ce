#include "infer/mcmc/starts.h"

#include <math.h>
#include <string.h>

/* A chain takes the best of its first few tries, which spares it the wildest corners. It never sees another chain's
 * density, so the chains still spread over the modes. */
enum { USUAL_TRIES = 100, TRIES = 300 };
#define CANDIDATES 4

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

static void copy_point(const Point *from, size_t dimension, Point *to) {
    memcpy(to->position, from->position, dimension * sizeof(double));
    memcpy(to->gradient, from->gradient, dimension * sizeof(double));
    to->log_density = from->log_density;
}

static bool refuse(const Ensemble *ensemble, const StartHooks *hooks, size_t chain, bool others_started, Error *error) {
    Error reason;
    hooks->explain(hooks->context, (const double *)ensemble_chain(ensemble, chain)->current->position, &reason);
    error_set(error, "found no point to start from");
    if (others_started)
        error_append(error, " for chain %zu", chain + 1);
    error_append(error, "; the first one tried fails here:\n%s", reason.message);
    return false;
}

bool starts_find(Ensemble *ensemble, Arena *arena, const StartHooks *hooks, Error *error) {
    size_t chains = ensemble->options.chains, dimension = ensemble->options.dimension, missing = chains;
    Point *tries = ARENA_NEW(arena, Point, chains);
    bool *found = ARENA_NEW(arena, bool, chains);
    for (size_t c = 0; c < chains; c++)
        tries[c] = point_create(arena, dimension);

    const Point *known = NULL;
    for (size_t attempt = 0; attempt < CANDIDATES || (missing > 0 && attempt < TRIES); attempt++) {
        for (size_t c = 0; c < chains; c++) {
            if (found[c] && attempt >= CANDIDATES)
                continue;
            Random random = random_stream(ensemble->options.seed, STREAM_STARTS, c, attempt);
            propose(&random, attempt, known, dimension, (double *)tries[c].position);
            if (hooks->pin && !hooks->pin(hooks->context, c, (double *)tries[c].position, error))
                return false;
        }
        if (!ensemble_evaluate(ensemble, tries, error))
            return false;
        for (size_t c = 0; c < chains; c++) {
            Point *current = ensemble_chain(ensemble, c)->current;
            bool better = usable(&tries[c], dimension) && (!found[c] || tries[c].log_density > current->log_density);
            if (better || attempt == 0)
                copy_point(&tries[c], dimension, current);
            if (better) {
                missing -= !found[c];
                found[c] = true;
                known = current;
            }
        }
    }
    for (size_t c = 0; c < chains; c++)
        if (!found[c])
            return refuse(ensemble, hooks, c, known != NULL, error);
    return true;
}
