#include "fit/trouble.h"

#include <math.h>

#include "fit/extend.h"

Trouble trouble_of(const Draws *draws, size_t divergences, bool step_was_cut) {
    double least = INFINITY;
    for (size_t k = 0; k < draws->column_count; k++)
        if (draws->columns[k].block == BLOCK_PARAMETERS && !draws_column_is_fixed(draws, k))
            least = fmin(least, fmin(draws->summaries[k].ess_bulk, draws->summaries[k].ess_tail));
    return (Trouble){divergences, step_was_cut, extend_shortfall(draws), least / (double)draws->sampling_evaluations};
}

/* Divergences mean bias, which no number of draws mends, so a clear difference in them comes before speed. */
bool trouble_is_less(Trouble trouble, Trouble other) {
    size_t fewer = trouble.divergences < other.divergences ? trouble.divergences : other.divergences;
    if (trouble.divergences + other.divergences > 4 * fewer + 2)
        return trouble.divergences < other.divergences;
    return trouble.efficiency > other.efficiency;
}
