/* Rows sorted into groups that hold equal values. */
#pragma once

#include "graph/graph.h"

/* Groups are numbered in order of their first rows. Lives in graph->work. */
typedef struct {
    size_t rows, count;
    const uint32_t *of;     /* by row */
    const uint32_t *firsts; /* by group */
} Groups;

/* Each gives false, early, when there would be more than `limit` groups. */
bool groups_of_constant(Graph *graph, Real x, size_t rows, size_t limit, Groups *groups);
/* By the rows of a matrix that is stored by rows. */
bool groups_of_matrix(Graph *graph, const double *matrix, size_t rows, size_t width, size_t limit, Groups *groups);
/* Rows stay together only if they are in both a and b. */
bool groups_cross(Graph *graph, const Groups *a, const Groups *b, size_t limit, Groups *groups);
