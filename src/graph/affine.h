/* A column read as data plus data times other things, which is what a linear predictor is. */
#pragma once

#include "graph/walk.h"

/* coefficient(row) * scale * factor */
typedef struct {
    Real weights;         /* a constant */
    const double *matrix; /* if set, the coefficient is also times matrix[stride * rows[row]] */
    size_t stride;
    bool all_rows; /* then rows[row] is the row itself */
    Real rows;
    Real scale;  /* a scalar */
    Real factor; /* a scalar or a column */
} AffineTerm;

/* Lives in graph->work. */
typedef struct {
    size_t rows;
    Real offset; /* a constant */
    LIST(AffineTerm) terms;
    int operations; /* the column operations that it stands for */
} Affine;

/* With a walk, shared nodes are left whole, and so are wide products and gathers. */
Affine affine_of(Graph *graph, Real x, const Walk *walk);
bool is_affine_operation(const Node *node);

static inline double affine_coefficient(const AffineTerm *term, size_t row) {
    double weight = constant_at(term->weights, row);
    if (!term->matrix)
        return weight;
    return weight * term->matrix[term->stride * (term->all_rows ? row : (size_t)constant_at(term->rows, row))];
}

/* Those of `count` rows from `first` on, written `stride` apart. */
void affine_coefficients(const AffineTerm *term, size_t first, size_t count, double *to, size_t stride);
