#include "fit/trouble.h"

#include <math.h>

#include "fit/extend.h"

Trouble trouble_of(const Draws *draws, size_t divergences, bool step_was_cut) {
    double least = INFINITY;
    for (size_t k = 0; k < draws->column_count; k++)
        if (draws->columns[k].block == BLOCK_PARAMETERS && !draws_column_is_fixed(draws, k))
            least = fmin(least, fmin(draws->summaries[k].ess_bulk, draws->summaries[k].ess_tail));
    double transitions = (double)(draws->chains * draws->kept.rows * draws->thin),
           gradients = (double)draws->sampling_evaluations;
    return (Trouble){divergences,
                     step_was_cut,
                     extend_shortfall(draws),
                     (double)divergences / transitions,
                     gradients / transitions,
                     least / transitions,
                     least / gradients};
}

/* Frequent divergences come from a wall, which no step avoids; and trees that are long already cannot grow much. */
bool trouble_wants_shorter_steps(Trouble trouble) {
    return trouble.divergences && trouble.divergent_share < 0.05 && trouble.gradients_per_draw < 200;
}

/* Divergences mean bias, which no number of draws mends, so a clear difference in them comes before speed. */
bool trouble_is_less(Trouble trouble, Trouble other) {
    size_t fewer = trouble.divergences < other.divergences ? trouble.divergences : other.divergences;
    if (trouble.divergences + other.divergences > 4 * fewer)
        return trouble.divergences < other.divergences;
    return trouble.efficiency > other.efficiency;
}
