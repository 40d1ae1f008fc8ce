/* Blocks that walk along a sequence: running sums, sorting, and the forward pass of a hidden Markov model. */
#include "stdlib/blocks/operation.h"
#include "stdlib/blocks/quads.h"

#include <math.h>

/* With the number of lanes a constant, the compiler turns each loop over them into vector instructions. */
#define INLINED static inline __attribute__((always_inline))
#define EACH_LANE for (size_t l = 0; l < lanes; l++)
#define RUN_WITH_CONSTANT_LANES(name, body)                                                                            \
    WIDEST_VECTORS static void name(const Block *block, const double *const *operands, double *result, int lanes,      \
                                    void *workspace) {                                                                 \
        (void)workspace;                                                                                               \
        if (lanes == 8)                                                                                                \
            body((const Operation *)block, operands, result, 8);                                                       \
        else if (lanes == 4)                                                                                           \
            body((const Operation *)block, operands, result, 4);                                                       \
        else                                                                                                           \
            body((const Operation *)block, operands, result, 1);                                                       \
    }

enum { LANES_MAX = 8, BACKWARDS = 1 };

INLINED void running_sum(const Operation *p, const double *const *operands, double *result, size_t lanes) {
    size_t rows = p->rows;
    for (size_t first = 0; first < p->count; first += rows) {
        double sum[LANES_MAX] = {0};
        for (size_t i = 0; i < rows; i++) {
            size_t at = (first + (p->flags == BACKWARDS ? rows - 1 - i : i)) * lanes;
            EACH_LANE sum[l] += operands[0][at + l];
            EACH_LANE result[at + l] = sum[l];
        }
    }
}
RUN_WITH_CONSTANT_LANES(run_running_sum, running_sum)

static Real running_sum_adjoint(Graph *graph, const Node *node, Real seed, int operand) {
    (void)operand;
    Operation reverse = *(const Operation *)node->payload;
    reverse.flags ^= BACKWARDS;
    return operation_node(graph, reverse, &seed, 1);
}

Operation operation_running_sum(int rows, int columns) {
    return (Operation){.block = {.name = "running sum", .run = run_running_sum, .adjoint = running_sum_adjoint},
                       .count = (size_t)rows * columns,
                       .rows = rows};
}

/* A merge sort, since qsort allocates. */
static bool order_lane(const Operation *p, double *const *operands, double *result, double *work) {
    size_t n = p->count;
    double *keys = operands[0];
    for (size_t i = 0; i < n; i++) {
        if (isnan(keys[i]))
            return false;
        keys[i] = p->flags == BACKWARDS ? -keys[i] : keys[i];
        result[i] = (double)i;
    }
    for (size_t width = 1; width < n; width *= 2) {
        memcpy(work, result, n * sizeof *work);
        for (size_t first = 0; first + width < n; first += 2 * width) {
            size_t middle = first + width, end = middle + width < n ? middle + width : n;
            for (size_t i = first, a = first, b = middle; i < end; i++) {
                bool left = b == end || (a < middle && keys[(size_t)work[a]] <= keys[(size_t)work[b]]);
                result[i] = work[left ? a++ : b++];
            }
        }
    }
    return true;
}

Operation operation_order(int n, bool descending) {
    return operation_by_lane("order", NULL,
                             (Operation){.count = n,
                                         .flags = descending ? BACKWARDS : 0,
                                         .run_lane = order_lane,
                                         .operand_counts = {n},
                                         .work_count = n});
}

INLINED void add_dot(double *sum, const double *a, size_t a_step, const double *b, size_t count, size_t lanes) {
    for (size_t i = 0; i < count; i++)
        EACH_LANE sum[l] += a[i * a_step * lanes + l] * b[i * lanes + l];
}

/* Adds the probability of a state at a step, given the observations before that step. */
INLINED void predict(double *sum, const double *const *operands, const double *filtered, size_t states, size_t step,
                     size_t state, size_t lanes) {
    if (step == 0)
        EACH_LANE sum[l] += operands[2][state * lanes + l];
    else
        add_dot(sum, operands[1] + state * states * lanes, 1, filtered + (step - 1) * states * lanes, states, lanes);
}

INLINED void filter(const Operation *p, const double *const *operands, double *result, size_t lanes) {
    size_t states = p->rows, steps = p->columns;
    for (size_t t = 0; t < steps; t++) {
        double total[LANES_MAX] = {0}, *now = result + t * states * lanes;
        for (size_t j = 0; j < states; j++) {
            double joint[LANES_MAX] = {0};
            predict(joint, operands, result, states, t, j, lanes);
            EACH_LANE joint[l] *= operands[0][(t * states + j) * lanes + l];
            EACH_LANE total[l] += joint[l];
            EACH_LANE now[j * lanes + l] = joint[l];
        }
        EACH_LANE result[(states * steps + t) * lanes + l] = total[l];
        EACH_LANE total[l] += total[l] == 0; /* impossible observations leave zeros, not NaN */
        for (size_t j = 0; j < states; j++)
            EACH_LANE now[j * lanes + l] /= total[l];
    }
}
RUN_WITH_CONSTANT_LANES(run_filter, filter)

/* `ahead` is the adjoint of the next step's prediction; the first step's prediction is the third operand. */
INLINED void filter_backwards(const Operation *p, const double *const *operands, double *result, size_t lanes) {
    size_t states = p->rows, steps = p->columns, stride = states * lanes;
    const double *filtered = operands[3], *seed = operands[4];
    double *moves = result + steps * stride, *ahead = moves + states * stride;
    memset(moves, 0, (states + 1) * stride * sizeof *moves);
    for (size_t t = steps; t-- > 0;) {
        double *now = result + t * stride, mean[LANES_MAX] = {0}, inverse[LANES_MAX];
        for (size_t i = 0; i < states; i++) {
            double sum[LANES_MAX];
            EACH_LANE sum[l] = seed[t * stride + i * lanes + l];
            add_dot(sum, operands[1] + i * lanes, states, ahead, states, lanes);
            EACH_LANE mean[l] += sum[l] * filtered[t * stride + i * lanes + l];
            EACH_LANE now[i * lanes + l] = sum[l];
        }
        size_t at_total = steps * stride + t * lanes;
        EACH_LANE inverse[l] = 1 / filtered[at_total + l];
        for (size_t j = 0; j < states; j++) {
            double joint[LANES_MAX], predicted[LANES_MAX] = {0};
            predict(predicted, operands, filtered, states, t, j, lanes);
            EACH_LANE joint[l] = (now[j * lanes + l] - mean[l]) * inverse[l] + seed[at_total + l];
            EACH_LANE now[j * lanes + l] = joint[l] * predicted[l];
            EACH_LANE joint[l] *= operands[0][t * stride + j * lanes + l];
            EACH_LANE ahead[j * lanes + l] = joint[l];
            for (size_t i = 0; t > 0 && i < states; i++) {
                double term[LANES_MAX];
                EACH_LANE term[l] = filtered[(t - 1) * stride + i * lanes + l] * joint[l];
                EACH_LANE moves[j * stride + i * lanes + l] += term[l];
            }
        }
    }
}
RUN_WITH_CONSTANT_LANES(run_filter_backwards, filter_backwards)

Operation operation_filter_adjoint(int states, int steps) {
    return (Operation){
        .block = {.name = "filter adjoint", .run = run_filter_backwards, .adjoint = operation_unknown_adjoint},
        .count = states * ((size_t)steps + states + 1),
        .rows = states,
        .columns = steps};
}

static Real filter_adjoint(Graph *graph, const Node *node, Real seed, int operand) {
    const Operation *p = node->payload;
    Real operands[] = {node->operands[0], node->operands[1], node->operands[2], real_of(node), seed};
    size_t first = 0;
    for (int k = 0; k < operand; k++)
        first += real_rows(operands[k]);
    Real all = operation_node(graph, operation_filter_adjoint(p->rows, p->columns), operands, 5);
    return graph_slice(graph, all, first, real_rows(operands[operand]));
}

Operation operation_filter(int states, int steps) {
    return (Operation){.block = {.name = "filter", .run = run_filter, .adjoint = filter_adjoint},
                       .count = ((size_t)states + 1) * steps,
                       .rows = states,
                       .columns = steps};
}
