/* Matching what people give to what a program's data block declares; see docs/data.md. */
#pragma once

#include "model/model.h"

/* Fills an empty dataset with the given items, the columns that the program names, and the sizes that follow. It
 * borrows from `given`, which may be NULL. What is wrong with a variable becomes its fault, which tracing reports.
 * `training` is NULL, or the bound data of a fit whose codes and matrices these new data must follow. */
bool data_bind(Dataset *bound, const Program *program, const Dataset *given, const Dataset *training, Error *error);

/* Turns "a[2]" into "a[Ely]" where the size of `a` has labels. False if memory ran out. */
bool columns_label(ModelColumn *columns, size_t count, const Program *program, const Dataset *data, Arena *arena);
