/* Empirical Bayes: the modes of a joint density over some coordinates, with the latent ones integrated out. */
#pragma once

#include "infer/marginal/latent.h"
#include "infer/optimize/mode.h"

/* Starts and modes have the joint dimension. In a mode, the value is the log of the integral; the latent coordinates
 * are at their mode given the others. Above CURVATURE_DIMENSION_LIMIT they have no axes of their own. */
Modes marginal_modes(Batch *joint, const bool *is_latent, const double *starts, size_t count, Integral *integral);
