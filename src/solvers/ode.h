/* The methods for differential equations. A problem's bounds are the initial time and then the output times. */
#pragma once

#include "solvers/problem.h"

/* The explicit stepper, built for each instruction set, takes as many lanes as the caller has, from `first_lane`.
 * If the method has a solve_one, it leaves to that the lanes that turn out to be stiff. */
typedef void Stepper(const Attempt *attempt, size_t first_lane);
Stepper step_lanes_baseline, step_lanes_avx2, step_lanes_avx512;

/* Its work is this many copies of the time, the state and the state's derivatives in every direction. */
enum { STEPPER_COPIES = 9 };

/* Backward differentiation formulas, through SUNDIALS. A DAE's start is the state and then its rate of change. */
Outcome solve_stiff_ode(const Attempt *attempt);
Outcome solve_dae(const Attempt *attempt);
void implicit_release(void *state);
