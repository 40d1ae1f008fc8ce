/* The values of a running Stan program. Their elements are Reals, so the same code computes and traces. */
#pragma once

#include "base/dataset.h"
#include "graph/evaluate.h"

/* Containers up to this size are handled element by element, so that loops over them can be rolled into kernels. */
enum { SMALL_TENSOR = 16 };
/* And up to this size inside a loop that is traced on columns. */
enum { BATCHED_TENSOR_MAX = 256 };

typedef enum { FORM_SCALAR, FORM_VECTOR, FORM_ROW_VECTOR, FORM_MATRIX } Form;

/* sizes has the array's sizes, then a vector's length or a matrix's rows and columns. Array elements follow one
 * another, the last index fastest; a matrix is stored by columns. */
typedef struct {
    Form form;
    int array_rank;
    int sizes[RANK_MAX];
} Shape;

/* Any container of ints or reals. It has cells, or a column with one row per element, or both. */
typedef struct {
    Shape shape;
    size_t count;
    Real *cells; /* may be shared with other tensors: write only to those of a tensor that you made */
    Real column;
    bool has_column;
    Real *storage;         /* a variable's own cells */
    const double *by_rows; /* NULL, or for a matrix of the data block, its values as given; they outlast the graph */
} Tensor;

typedef enum {
    VALUE_NONE,
    VALUE_SCALAR,
    VALUE_TENSOR,
    VALUE_COMPLEX,
    VALUE_TUPLE,
    VALUE_STRING,
    VALUE_FUNCTION
} ValueKind;

typedef struct Parts Parts;

typedef struct {
    ValueKind kind;
    bool integer; /* a scalar's or tensor's elements are ints, held as doubles */
    union {
        Real real; /* a whole column, while a scalar library function runs on many rows at once */
        Tensor *tensor;
        Parts *parts;
        const char *string;
        const void *function;
    };
} Value;

/* A tuple's fields, or the real and imaginary parts of anything complex. An array of tuples is a tuple of arrays:
 * each field has the array's array_rank sizes in front of its own. */
struct Parts {
    int count, array_rank;
    Value items[];
};

/* What the evaluator offers to the library. */
typedef struct Context {
    Graph *graph;
    Arena *scratch; /* for values; released when the user's statement ends */
    /* While a loop is traced on columns, its variable; otherwise 0. Scalars and cells then have a row for each pass, so
     * no tensor can be a column: asking for one, or for a large tensor, makes the loop start again pass by pass. */
    Real passes;
    void (*leave_batch)(struct Context *context);
    /* Rejects, with the position of the user's call and the function's name put in front. Does not return. */
    void (*fail)(struct Context *context, const char *message);
    /* False if the condition is known to fail. One that depends on parameters becomes a check on every evaluation. */
    bool (*holds)(struct Context *context, Real condition);
    /* The number behind a scalar, for sorting, sizes and the like. If that depends on parameters or random draws, the
     * program is traced again for each point, which is slow. */
    double (*number)(struct Context *context, Real x);
    /* Call a function value; or a library function or operator ("multiply") by name. */
    Value (*call)(struct Context *context, Value function, Value *arguments, int count);
    Value (*call_named)(struct Context *context, const char *name, Value *arguments, int count);
    /* Runs a job in a context of its own, which builds into another graph and may follow values at hand. *failures
     * becomes the number of the job's checks that fail. False if the job stopped, or prints with no values at hand. */
    bool (*run_apart)(struct Context *context, Graph *graph, Evaluation *at_hand,
                      void (*job)(struct Context *apart, void *closure), void *closure, Real *failures);
    /* 1 where the current statement really runs, 0 in an arm not taken. */
    Real (*condition)(struct Context *context);
    bool values_only; /* nothing made now will be differentiated */
} Context;

_Noreturn void context_fail(Context *context, const char *format, ...) PRINTF_LIKE(2);

static inline bool context_is_batched(const Context *context) {
    return !real_is_number(context->passes);
}

static inline Value value_real(Real x) {
    return (Value){.kind = VALUE_SCALAR, .real = x};
}
static inline Value value_int(Real x) {
    return (Value){.kind = VALUE_SCALAR, .integer = true, .real = x};
}
static inline Value value_count(size_t n) {
    return value_int(real_number((double)n));
}

static inline int shape_rank(const Shape *shape) {
    return shape->array_rank + (shape->form == FORM_MATRIX ? 2 : shape->form != FORM_SCALAR);
}
/* The dimension that is k-th slowest in storage. */
static inline int shape_axis(const Shape *shape, int k) {
    return shape->form == FORM_MATRIX && k >= shape->array_rank ? 2 * shape->array_rank + 1 - k : k;
}
/* Of the elements of an array, too. A vector has one column and a row vector one row. */
static inline int shape_rows(const Shape *shape) {
    return shape->form == FORM_VECTOR || shape->form == FORM_MATRIX ? shape->sizes[shape->array_rank] : 1;
}
static inline int shape_columns(const Shape *shape) {
    return shape->form == FORM_ROW_VECTOR || shape->form == FORM_MATRIX ? shape->sizes[shape_rank(shape) - 1] : 1;
}
static inline Shape shape_array(int size) {
    return (Shape){FORM_SCALAR, 1, {size}};
}
static inline Shape shape_vector(int size) {
    return (Shape){FORM_VECTOR, 0, {size}};
}
static inline Shape shape_row_vector(int size) {
    return (Shape){FORM_ROW_VECTOR, 0, {size}};
}
static inline Shape shape_matrix(int rows, int columns) {
    return (Shape){FORM_MATRIX, 0, {rows, columns}};
}
size_t shape_count(Context *context, const Shape *shape); /* fails on a negative size or past the limit */
bool shape_same_sizes(const Shape *a, const Shape *b);
const char *shape_text(Context *context, const Shape *shape); /* "array[2] vector[3]" */

/* These take and give scalars as well as tensors: a scalar has the zero Shape and one element. */
Shape value_shape(Value x);
size_t value_size(Value x);
bool value_is_plain(Value x); /* numbers only; for tuples and complex values too */

static inline bool value_is_traced_column(Value x) {
    return x.kind == VALUE_TENSOR && x.tensor->has_column && !real_is_constant(x.tensor->column);
}

Real value_at(Context *context, Value x, size_t position);
const Real *value_cells(Context *context, Value x); /* of a plain value, these are its doubles */
Real value_column(Context *context, Value x);       /* x must not be empty */
Real *cells_new(Context *context, size_t count);    /* not cleared */
Value value_from_cells(Context *context, Shape shape, bool integer, Real *cells);
Value value_from_column(Context *context, Shape shape, bool integer, Real column); /* a scalar is repeated */
Value value_reshape(Context *context, Value x, Shape shape);
/* Elements of x at positions (from 0), or a run of them. Large traced values stay columns. */
Value value_take(Context *context, Value x, Shape shape, const uint32_t *positions);
Value value_slice(Context *context, Value x, Shape shape, size_t first);
/* The elements of the pieces end to end. */
Value value_join(Context *context, Shape shape, const Value *pieces, size_t count);
Real value_sum(Context *context, Value x);

static inline bool value_has_parts(Value x) {
    return x.kind == VALUE_COMPLEX || x.kind == VALUE_TUPLE;
}
/* A copy whose items the caller replaces; an array of tuples gains `more_array_rank` dimensions. */
Value parts_like(Context *context, Value model, int more_array_rank);
Value value_complex(Context *context, Value real, Value imaginary);
Value value_tuple(Context *context, const Value *fields, int count);

/* For any array, of tuples and complex values too: its length, an element (from 0), and an array from elements. */
int value_length(Value array);
Value value_element(Context *context, Value array, int position);
Value value_stack(Context *context, const Value *elements, int count); /* at least one; fails on unequal sizes */

/* Applies a scalar function to each element; scalars are repeated, and containers must have equal sizes. For large
 * traced values `apply` is called once, with whole columns. */
typedef Real (*ElementFunction)(Context *context, const void *closure, const Real *operands);
Value value_map(Context *context, ElementFunction apply, const void *closure, const Value *operands, int count);
Value value_unary(Context *context, Op op, Value x);
Value value_binary(Context *context, Op op, Value a, Value b);
