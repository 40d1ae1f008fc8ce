/* Building the arithmetic graph. Every builder folds constants, simplifies, and returns an existing node for a
 * repeated expression. Nodes live as long as the graph's arena, whose trap takes any failure. */
#pragma once

#include "base/arena.h"
#include "graph/node.h"

/* Starts as `{.arena = arena, .work = work}`. */
typedef struct {
    Arena *arena;
    Arena *work;              /* for a builder's or a pass's temporaries, released before it returns */
    LIST(const Node *) nodes; /* by id */
    struct GraphEntry *table;
    size_t table_size, table_used;
    bool has_marks;
} Graph;

enum { PRIMITIVE_ARITY_MAX = 10 };

/* The primitives that the engine also has in vector arithmetic, with their derivatives. */
typedef enum { VECTOR_NONE, VECTOR_PHI, VECTOR_LOG_PHI, VECTOR_LOG_PHI_BETWEEN } VectorForm;

/* A scalar function that is computed one value at a time. */
typedef struct {
    const char *name;
    int arity;
    double (*value)(const double *arguments);
    /* A partial derivative also gets the value, as arguments[arity]. NULL stands for zero. */
    double (*partials[PRIMITIVE_ARITY_MAX])(const double *arguments);
    bool integer; /* its result is an int */
    /* A random draw: the evaluator puts two whole numbers, a key and a counter, before the arguments that the caller
     * wrote. They count in the arity, and the same pair must give the same draw. */
    bool random;
    VectorForm vector_form;
} Primitive;

/* An operation on whole arrays with its own adjoint: dense algebra, solvers. Embed it first in a larger struct. */
typedef struct Block {
    const char *name;
    /* Row i of lane l is at [i * lanes + l]. With constant operands it runs once, at once, with one lane; otherwise
     * lanes is 4 or 8 and the arrays are aligned to a row. A lane that fails gets NaN. */
    void (*run)(const struct Block *block, const double *const *operands, double *result, int lanes, void *workspace);
    /* Optional: makes the workspace of one thread; and frees what of it is not in the arena. */
    void *(*prepare)(const struct Block *block, int lanes, Arena *arena);
    void (*release)(void *workspace);
    /* Builds the adjoint of one operand, never a constant one, from the result's. NULL stands for zero. */
    Real (*adjoint)(Graph *graph, const Node *node, Real seed, int operand);
} Block;

Real graph_input(Graph *graph, int which, size_t rows);
Real graph_data(Graph *graph, const double *values, size_t rows);         /* copies them; at least one row */
Real graph_lasting_data(Graph *graph, const double *values, size_t rows); /* borrows them for good */

/* Data that are written where they will stay. Nothing else may be built until the draft is finished. */
typedef struct {
    ArenaMark mark;
    double *values;
    size_t rows;
} Draft;

Draft graph_start_data(Graph *graph, size_t rows); /* not cleared */
Real graph_finish_data(Graph *graph, Draft draft);

Real graph_range(Graph *graph, size_t first, size_t rows);
Real graph_fill(Graph *graph, Real x, size_t rows); /* x is a scalar, or has these rows already */

/* Elementwise. The operands that node.h calls e are added here: LOG1P_EXP and INV_LOGIT are unary, LOG_SUM_EXP binary.
 */
Real graph_unary(Graph *graph, Op op, Real x);
Real graph_binary(Graph *graph, Op op, Real a, Real b);
Real graph_select(Graph *graph, Real condition, Real then, Real otherwise);
Real graph_apply(Graph *graph, Op op, const Real *operands);
Real graph_primitive(Graph *graph, const Primitive *primitive, int detail, const Real *operands);

static inline Real graph_add(Graph *graph, Real a, Real b) {
    return graph_binary(graph, OP_ADD, a, b);
}
static inline Real graph_subtract(Graph *graph, Real a, Real b) {
    return graph_binary(graph, OP_SUBTRACT, a, b);
}
static inline Real graph_multiply(Graph *graph, Real a, Real b) {
    return graph_binary(graph, OP_MULTIPLY, a, b);
}
static inline Real graph_divide(Graph *graph, Real a, Real b) {
    return graph_binary(graph, OP_DIVIDE, a, b);
}

/* Logic; anything but 0 is true, and the results are 1 or 0. */
Real graph_truth(Graph *graph, Real x);
Real graph_not(Graph *graph, Real x);
Real graph_and(Graph *graph, Real a, Real b);
Real graph_or(Graph *graph, Real a, Real b);

/* An index may be any Real. A constant one must be in range; any other is clamped as it runs. */
Real graph_gather(Graph *graph, Real source, Real index);
bool constant_is_finite(Real x); /* false for anything but a constant */
bool index_is_range(Real index); /* a number, or data that counts up by 1 */
Real graph_element(Graph *graph, Real source, size_t row);
Real graph_slice(Graph *graph, Real source, size_t first, size_t rows);
Real graph_scatter(Graph *graph, size_t rows, const Real *values_and_indices, size_t pairs);
Real graph_pack(Graph *graph, const Real *pieces, size_t count);
uint32_t pack_piece_holding(const Node *pack, size_t row); /* which of its operands */
/* Like graph_pack for scalars, but elements of columns are gathered from those columns. */
Real graph_collect(Graph *graph, const Real *scalars, size_t count);
Real graph_sum(Graph *graph, Real x);
/* The matrix is a constant, stored by rows. */
Real graph_matvec(Graph *graph, Real matrix, Real vector);
Real graph_vecmat(Graph *graph, Real matrix, Real column);

/* The block is `size` bytes, with any padding cleared. It is copied; equal blocks of equal operands are one node. */
Real graph_block(Graph *graph, const Block *block, size_t size, size_t rows, const Real *operands, size_t count);
/* Never folded or merged, even for a constant x. The engine ignores marks. */
Real graph_mark(Graph *graph, Real x, const void *meaning);

/* The same operation on other operands of the same rows. Elementwise nodes take operands of any rows. */
Real graph_rebuild(Graph *graph, const Node *node, const Real *operands);
