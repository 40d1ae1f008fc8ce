/* What a plan is made of. Memory is counted in rows, each with one double per lane. */
#pragma once

#include "engine/engine.h"

/* Operations that give a row for each row: the graph's, and fused ones. Z marks MULTIPLY_OR_ZERO's product. */
#define FUSED_OPS(X)                                                                                                   \
    X(COPY, 1)                                                                                                         \
    X(FMA, 3)  /* a * b + c */                                                                                         \
    X(FMS, 3)  /* a * b - c */                                                                                         \
    X(FNMA, 3) /* c - a * b */                                                                                         \
    X(FMAZ, 3)                                                                                                         \
    X(FNMAZ, 3)

#define MAP_OPS(X) ELEMENTWISE_OPS(X) FUSED_OPS(X)

/* Versions that read some operands straight from data, one double per row: name, operands, a bit per data operand. */
#define DATA_MAP_OPS(X)                                                                                                \
    X(COPY, 1, 1)                                                                                                      \
    X(ADD, 2, 1)                                                                                                       \
    X(SUBTRACT, 2, 1)                                                                                                  \
    X(SUBTRACT, 2, 2)                                                                                                  \
    X(MULTIPLY, 2, 1)                                                                                                  \
    X(MULTIPLY_OR_ZERO, 2, 1)                                                                                          \
    X(DIVIDE, 2, 1)                                                                                                    \
    X(SELECT, 3, 1)                                                                                                    \
    X(FMA, 3, 1)                                                                                                       \
    X(FMA, 3, 4)                                                                                                       \
    X(FMA, 3, 5)                                                                                                       \
    X(FMS, 3, 1)                                                                                                       \
    X(FMS, 3, 4)                                                                                                       \
    X(FMS, 3, 5)                                                                                                       \
    X(FNMA, 3, 1)                                                                                                      \
    X(FNMA, 3, 4)                                                                                                      \
    X(FNMA, 3, 5)

typedef enum {
#define X(name, operands) CODE_##name,
    MAP_OPS(X) /* the first of these equal their Op */
#undef X
#define X(name, operands, mask) CODE_##name##_DATA##mask,
    DATA_MAP_OPS(X)
#undef X
        CODE_PRIMITIVE,
    CODE_GATHER,        /* source; by `index` */
    CODE_GATHER_TRACED, /* source, index; `width` is the source's rows */
    CODE_MATVEC,        /* vector; by `matrix`, `width` wide */

    /* Reductions, which add into their result. */
    CODE_SUM,
    CODE_DOT,
    CODE_DOT_DATA1,
    CODE_DOTZ,
    CODE_DOTZ_DATA1,
    CODE_SUM_LOG,      /* the sum of logs, as the log of a product */
    CODE_SUM_SOFTPLUS, /* a, b, e: the sum of max(a, b) + log1p(e), likewise */
    CODE_VECMAT,
    CODE_SCATTER,
    CODE_SCATTER_RUNS, /* for an index that mostly repeats its last value */
    CODE_SCATTER_TRACED,

    /* On the tape alone. */
    CODE_CHAIN, /* a sum of products: `a` pairs (number, row), then `b` pairs (row, row), from chain_pairs[c] */
    CODE_KERNEL,
    CODE_BLOCK,
    CODE_CLEAR, /* `a` rows */
    CODE_END,   /* never run */

    /* While planning alone; they run nothing. */
    CODE_INPUT,
    CODE_CONSTANT,
    CODE_JOIN,
} Code;

/* An operand is a row of memory, or of the plan's numbers. Rows are kept times 8 so that a scaled address gets them. */
typedef struct {
    uint32_t code, result, a, b, c;
} Instruction;

enum { ROW_UNIT = sizeof(double) };

/* In a kernel that is cut into chunks, each thread has tiles of its own, and each chunk sums. */
enum { SPACE_MEMORY, SPACE_TILES, SPACE_SUMS, SPACES };

typedef struct {
    const double *data; /* NULL for memory */
    uint32_t row;
    uint8_t stride;   /* 0 repeats one row */
    uint8_t advances; /* 0 starts every tile at the same row */
    uint8_t space;
} Operand;

typedef struct {
    Code code;
    uint32_t width; /* also a primitive's detail */
    uint32_t count;
    Operand result;
    Operand *operands;
    union {
        const uint32_t *index;
        const double *matrix;
        const Primitive *primitive;
    };
} Step;

/* How many rows of memory an operand that does not advance stands for. */
static inline uint32_t step_rows_read(const Step *step, uint32_t operand) {
    return operand == 0 && step->code >= CODE_GATHER && step->code <= CODE_MATVEC ? step->width : 1;
}

/* Where in memory the next rows of the chunks' sums belong. */
typedef struct {
    uint32_t row, rows;
    bool adds;
} Total;

/* Runs every step on one tile of rows, then on the next, so that values between steps stay in the first cache. */
typedef struct {
    uint32_t rows, tile;
    uint32_t step_count;
    const Step *steps;

    /* See division.h. */
    uint32_t chunks; /* 0 if it runs whole */
    uint32_t tile_rows, sum_rows;
    uint32_t first_held; /* the row at which its data start, on a rank that has only a share of them */
    uint32_t total_count;
    const Total *totals;
} Kernel;

double kernel_cost(const Kernel *kernel);
/* Whether it is worth sending to other ranks, and passes no rows to or from the rest of the plan. */
bool kernel_is_portable(const Kernel *kernel);

/* Runs the rows [first, end), counted from those that are held. */
typedef void KernelRunner(const Kernel *kernel, double *const *spaces, size_t first, size_t end);
typedef struct Division Division;

enum { TILE_MAX = 128 };

typedef struct {
    const Block *block;
    uint32_t count;
    const uint32_t *operand_rows;
} BlockCall;

/* A stretch of memory; for constants, with the value that it starts with. */
typedef struct {
    uint32_t row, rows;
    Real value;
} Stretch;

struct Plan {
    size_t rows;
    LIST(Instruction) tape;
    LIST(double) numbers;
    LIST(uint32_t) chain_pairs;
    LIST(Kernel) kernels;
    LIST(BlockCall) blocks;
    LIST(Stretch) constants;
    LIST(Stretch) inputs; /* by number; no rows if unused */
    uint32_t *output_rows;
};

/* Runs the tape's instructions [first, end). */
typedef void Interpreter(const Machine *machine, uint32_t first, uint32_t end);

struct Machine {
    const Plan *plan;
    int lanes;
    double *memory;
    struct {
        const double **operands;
        void *workspace;
    } * blocks;
    struct {
        Division *division;
        double *outgoing; /* what the other ranks are told, if they have the kernel */
    } * kernels;
    const Shipment *shipment;
    Interpreter *interpret;
    struct {
        void *code; /* NULL leaves the whole tape to the interpreter */
        size_t size;
        const double *numbers;
    } native;
};

/* For a kernel that is cut into chunks. */
void machine_run_divided(const Machine *machine, size_t kernel, KernelRunner *run);

/* shipment.c: the ranks that have the kernel, or NULL; and telling them to run it. */
const Ranks *shipment_ranks(const Shipment *shipment, size_t kernel, size_t *read_rows);
void shipment_start(const Shipment *shipment, size_t kernel, const Machine *machine, double *buffer);
