/* The time at which a Wiener diffusion first reaches its upper boundary, with drift, start and delay that vary between
 * trials (Henrich and others 2024). */
#pragma once

#include "base/dual.h"

typedef struct {
    Dual separation, delay, start, drift;
    Dual drift_sd, start_range, delay_range; /* the start's range is centred; the delay's begins at `delay` */
} Diffusion;

/* The two tails add up to the chance of ending at the upper boundary, not to 1. */
typedef enum { PASSAGE_AT, PASSAGE_BEFORE, PASSAGE_AFTER } Passage;

Dual wiener_log_passage(const Diffusion *diffusion, Passage passage, Dual y);
