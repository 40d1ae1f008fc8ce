/* Judging a run by its first draws, to choose between the declared coordinates and non-centred ones. */
#pragma once

#include "fit/draws.h"

typedef struct {
    size_t divergences;
    bool step_was_cut;
    double shortfall; /* how many times longer the chains would have to be */
    double divergent_share, gradients_per_draw;
    double ess_share;  /* the least ESS for each transition */
    double efficiency; /* the least ESS for each gradient */
} Trouble;

/* The draws must have their summaries. */
Trouble trouble_of(const Draws *draws, size_t divergences, bool step_was_cut);

/* Among many parameters, some R-hat is high by chance. Chains that mix well need more draws, not a new start. */
static inline bool trouble_shows(Trouble trouble) {
    return trouble.divergences || trouble.step_was_cut || (trouble.shortfall >= 1 && trouble.ess_share < 0.2);
}

bool trouble_wants_shorter_steps(Trouble trouble);
bool trouble_is_less(Trouble trouble, Trouble other);
