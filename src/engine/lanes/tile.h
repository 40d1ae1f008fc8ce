/* One step of a kernel on one tile of rows, and where its operands are. */
#pragma once

#include "engine/lanes/operations.h"

typedef struct {
    const Step *step;
    double *const *spaces;
    size_t start, rows;
    bool continues; /* the sums of earlier tiles */
} Tile;

/* An operand's current row. */
typedef struct {
    const double *row;
    size_t stride;
} Cursor;

INLINE Cursor cursor_at(const Tile *tile, int which, bool is_data) {
    const Operand *operand = &tile->step->operands[which];
    size_t first = tile->start * operand->advances;
    if (is_data)
        return (Cursor){operand->data + first, operand->stride};
    return (Cursor){tile->spaces[operand->space] + (operand->row + first) * LANES, (size_t)operand->stride * LANES};
}

INLINE const double *next_row(Cursor *cursor) {
    const double *row = cursor->row;
    cursor->row += cursor->stride;
    return row;
}

INLINE Vec *result_of(const Tile *tile) {
    const Operand *result = &tile->step->result;
    return (Vec *)(tile->spaces[result->space] + (result->row + tile->start * result->advances) * LANES);
}

void BUILD_NAME(run_primitive)(const Tile *tile);
