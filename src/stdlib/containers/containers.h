/* What the natives on containers share. */
#pragma once

#include "stdlib/blocks/operation.h"
#include "stdlib/native.h"

#define NATIVE(name) static Value name(Context *context, const Value *arguments, __attribute__((unused)) int count)

typedef Value (*NativeCall)(Context *context, const Value *arguments, int count);

/* Calls a native that only moves or adds elements. If any of its first `containers` arguments is complex, it is
 * called once for their real parts and once for their imaginary parts. */
Value each_part(Context *context, NativeCall call, int containers, const Value *arguments, int count);

/* Defines name_parts, the native that does so. */
#define PARTWISE(name, containers)                                                                                     \
    NATIVE(name);                                                                                                      \
    NATIVE(name##_parts) {                                                                                             \
        return each_part(context, name, containers, arguments, count);                                                 \
    }                                                                                                                  \
    NATIVE(name)

int argument_int(Context *context, Value x);
int argument_size(Context *context, Value x); /* fails if it is negative */
/* The shape of an argument that must not be complex. */
Shape argument_shape(Context *context, Value x);
int argument_order(Context *context, Value square_matrix);
_Noreturn void fail_mismatch(Context *context, Value a, Value b);

static inline int rows_of(Value x) {
    Shape shape = value_shape(x);
    return shape_rows(&shape);
}
static inline int columns_of(Value x) {
    Shape shape = value_shape(x);
    return shape_columns(&shape);
}
static inline Value as_reals(Value x) {
    x.integer = false;
    return x;
}
/* Whether to work on whole columns of x rather than on its cells. */
static inline bool is_large_traced(Value x) {
    return value_size(x) > SMALL_TENSOR && !value_is_plain(x);
}

/* Element (i, j) of a grid is the element at first + i * down + j * across. */
typedef struct {
    size_t first, rows;
    ptrdiff_t down;
    size_t columns;
    ptrdiff_t across;
} Grid;

Value container_grid(Context *context, Value x, Shape shape, Grid grid);
Value container_filled(Context *context, Shape shape, Value scalar);
Value container_transpose(Context *context, Value x);
Value container_multiply(Context *context, Value a, Value b);
Real container_dot(Context *context, Value a, Value b); /* of equal sizes */
/* Runs a block at once on plain operands, and makes a node of it otherwise. An empty shape runs nothing. */
Value container_operate(Context *context, Operation operation, Shape shape, const Value *operands, int count);
