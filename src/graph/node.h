/* Nodes of the arithmetic graph, and Real: a plain number or a node, in eight bytes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A node's address hides in a signalling NaN, which no arithmetic produces. So an array of plain Reals is an array
 * of doubles. */
typedef union {
    double number;
    uint64_t bits;
} Real;

/* Each entry: name, number of operands. Truth is 1 or 0. An operand e is exp(-|x|), shared with the derivative. */
#define ELEMENTWISE_OPS(X)                                                                                             \
    X(ADD, 2)                                                                                                          \
    X(SUBTRACT, 2)                                                                                                     \
    X(MULTIPLY, 2)                                                                                                     \
    X(MULTIPLY_OR_ZERO, 2) /* 0 if either factor is 0, even beside NaN or infinity */                                  \
    X(DIVIDE, 2)                                                                                                       \
    X(NEGATE, 1)                                                                                                       \
    X(ABS, 1)                                                                                                          \
    X(SQUARE, 1)                                                                                                       \
    X(SQRT, 1)                                                                                                         \
    X(EXP, 1)                                                                                                          \
    X(EXPM1, 1)                                                                                                        \
    X(LOG, 1)                                                                                                          \
    X(LOG1P, 1)                                                                                                        \
    X(POWER, 2)                                                                                                        \
    X(LGAMMA, 1)                                                                                                       \
    X(DIGAMMA, 1)                                                                                                      \
    X(MIN, 2) /* of a number and NaN: the number */                                                                    \
    X(MAX, 2)                                                                                                          \
    X(LESS, 2)                                                                                                         \
    X(LESS_EQUAL, 2)                                                                                                   \
    X(EQUAL, 2)                                                                                                        \
    X(SELECT, 3)      /* a ? b : c */                                                                                  \
    X(DETACH, 1)      /* the same value, with no derivative */                                                         \
    X(DECAY, 1)       /* exp(-|x|) */                                                                                  \
    X(GAP, 2)         /* a - b, but 0 for equal infinities */                                                          \
    X(LOG1P_EXP, 2)   /* x, e */                                                                                       \
    X(INV_LOGIT, 2)   /* x, e */                                                                                       \
    X(LOG_SUM_EXP, 3) /* a, b, the e of their gap */

typedef enum {
#define X(name, operands) OP_##name,
    ELEMENTWISE_OPS(X)
#undef X
        OP_PRIMITIVE, /* elementwise too; payload: Primitive; detail: 0 for its value, k + 1 for partial k */
    OP_FILL,          /* a scalar repeated */
    OP_INPUT,         /* detail: which of a plan's inputs */
    OP_DATA,          /* payload: the doubles */
    OP_GATHER,        /* source, index (from 0) */
    OP_PACK,          /* its operands end to end */
    OP_SUM,           /* of all rows */
    OP_SCATTER,       /* value, index, value, index, ...: zeros, with each value added at its index */
    OP_MATVEC,        /* data matrix by rows, vector */
    OP_VECMAT,        /* data matrix by rows, column: the transposed product */
    OP_BLOCK,         /* payload: Block */
    OP_MARK,          /* its operand, with a meaning attached; payload: whatever the marker chose */
} Op;

enum { NODE_BOOLEAN = 1, NODE_RANGE = 2 /* data that counts up by 1 */ };

/* A column of rows; a scalar has one. Elementwise nodes repeat a scalar operand for every row. */
typedef struct {
    uint8_t op, flags;
    uint16_t detail;
    uint32_t rows;
    uint32_t id; /* in order of creation, so operands have smaller ones */
    uint32_t count;
    uint32_t first_users[2]; /* for the builders alone; see graph_intern_elementwise */
    const void *payload;
    Real operands[];
} Node;

#define REAL_NODE_TAG UINT64_C(0x7FF4)

static inline Real real_number(double number) {
    return (Real){.number = number};
}
static inline Real real_of(const Node *node) {
    return (Real){.bits = REAL_NODE_TAG << 48 | (uintptr_t)node};
}
static inline bool real_is_number(Real x) {
    return x.bits >> 48 != REAL_NODE_TAG;
}
/* Only for a Real that is not a number. */
static inline const Node *real_node(Real x) {
    return (const Node *)(uintptr_t)(x.bits << 16 >> 16); // NOLINT(performance-no-int-to-ptr)
}
/* The node if it has this operation, otherwise NULL. */
static inline const Node *real_as(Real x, Op op) {
    return !real_is_number(x) && real_node(x)->op == op ? real_node(x) : NULL;
}
/* False for every node, since a NaN equals nothing. */
static inline bool real_is(Real x, double number) {
    return x.number == number;
}
static inline bool real_same(Real a, Real b) {
    return a.bits == b.bits;
}
static inline size_t real_rows(Real x) {
    return real_is_number(x) ? 1 : real_node(x)->rows;
}
static inline bool op_is_elementwise(Op op) {
    return op <= OP_PRIMITIVE;
}

/* Several times the cost of an addition. */
static inline bool op_is_costly(Op op) {
    return op == OP_DIVIDE || (op >= OP_SQRT && op <= OP_DIGAMMA) || (op >= OP_DECAY && op != OP_GAP);
}

/* A number, data, or a number repeated. */
static inline bool real_is_constant(Real x) {
    return real_is_number(x) || real_as(x, OP_DATA) ||
           (real_as(x, OP_FILL) && real_is_number(real_node(x)->operands[0]));
}
static inline double constant_at(Real x, size_t row) {
    if (real_is_number(x))
        return x.number;
    const Node *node = real_node(x);
    return node->op == OP_FILL ? node->operands[0].number : ((const double *)node->payload)[row];
}
