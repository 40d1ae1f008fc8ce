/* The library's helpers that need the evaluator itself; docs/library.md lists them. */
#pragma once

#include "stdlib/native.h"

const Native *intrinsic_find(const char *name);
