/* The rows behind builtins.h. */
#pragma once

#include <stddef.h>

/* Each name, joined to each suffix if there are any, has the patterns. Names and suffixes are separated by spaces.
 * In a row with several suffixes, _rng takes the arguments after the first and gives draws of the first's kind. */
typedef struct {
    const char *names, *suffixes, *patterns;
} BuiltinRow;

/* Each ends with a row of NULLs. */
extern const BuiltinRow function_rows[], distribution_rows[];
