/* The generalised hypergeometric series. The operand holds the p upper parameters, the q lower ones, and z. */
#include "base/dual.h"
#include "stdlib/blocks/operation.h"

enum { TERMS_MAX = 4000000, TERMS_ON_CIRCLE = 100000, NO_DIRECTION = -1 };

/* Every parameter has `shift` added, and the one named by `direction` has the slope 1. */
typedef struct {
    const double *x;
    int p, q, shift, direction;
} Series;

static Dual parameter(const Series *series, int i) {
    return dual(series->x[i] + series->shift, i == series->direction);
}

/* With p = q + 1 and |z| = 1, term k falls as k^-(s + 1). This is the rest of the series from term k on, over that
 * term, to the second order in 1 / k. */
static Dual rest_on_circle(const Series *series, double z, int k) {
    Dual s = 0, squares = -1;
    for (int i = 0; i < series->p + series->q; i++) {
        Dual x = parameter(series, i);
        s += i < series->p ? -x : x;
        squares += (i < series->p ? 1 : -1) * dual_times(x, x);
    }
    if (dual_value(s) <= (z < 0 ? -1 : 0))
        return dual(NAN, NAN);
    if (z < 0)
        return 0.5 + (s + 1) / (4.0 * k);
    return dual_over(k + 0.5 * (s - 1 - dual_over(squares, s + 1)), s);
}

/* NaN where the series diverges, or has lost half its digits to cancellation. */
static Dual sum_series(const Series *series) {
    int count = series->p + series->q;
    double z = series->x[count], settled = 0, largest = 1;
    for (int i = 0; i < count; i++) /* terms can grow again until every factor is positive */
        settled = fmax(settled, -series->x[i]);
    bool bounded = series->p > series->q;
    Dual sum = 1, term = 1;
    for (int k = 0; k < TERMS_MAX && isfinite(dual_value(sum) + dual_slope(sum)); k++) {
        term *= z / (k + 1);
        for (int i = 0; i < count && term != 0; i++)
            term = (i < series->p ? dual_times : dual_over)(term, parameter(series, i) + k);
        bool diverges = series->p > series->q + 1 || (bounded && fabs(z) > 1);
        if (term != 0 && diverges && k > settled)
            break;
        bool on_circle = bounded && fabs(z) == 1 && k >= TERMS_ON_CIRCLE + settled;
        sum += on_circle ? dual_times(term, rest_on_circle(series, z, k + 1)) : term;
        largest = fmax(largest, fabs(dual_value(term)));
        double margin = !bounded ? 1 : fmax(1 - fabs(z), 1.0 / (k + 1));
        if (term == 0 || on_circle || (k > settled && !diverges && dual_negligible(term, margin * sum)))
            return largest < 1e8 * fmax(fabs(dual_value(sum)), 1) ? sum : dual(NAN, NAN);
    }
    return dual(NAN, NAN);
}

static bool value_lane(const Operation *operation, double *const *operands, double *result, double *work) {
    (void)work;
    *result = dual_value(sum_series(&(Series){operands[0], operation->rows, operation->columns, 0, NO_DIRECTION}));
    return true;
}

static bool gradient_lane(const Operation *operation, double *const *operands, double *result, double *work) {
    (void)work;
    int p = operation->rows, q = operation->columns;
    double factor = 1;
    for (int i = 0; i < p + q; i++) {
        result[i] = dual_slope(sum_series(&(Series){operands[0], p, q, 0, i}));
        factor *= i < p ? operands[0][i] : 1 / operands[0][i];
    }
    result[p + q] = factor == 0 ? 0 : factor * dual_value(sum_series(&(Series){operands[0], p, q, 1, NO_DIRECTION}));
    return true;
}

static Real series_adjoint(Graph *graph, const Node *node, Real seed, int operand) {
    (void)operand;
    Operation gradient = *(const Operation *)node->payload;
    gradient.count = gradient.operand_counts[0];
    gradient.run_lane = gradient_lane;
    gradient = operation_by_lane("hypergeometric gradient", operation_unknown_adjoint, gradient);
    return graph_binary(graph, OP_MULTIPLY_OR_ZERO, seed, operation_node(graph, gradient, node->operands, 1));
}

Operation operation_hypergeometric(int p, int q) {
    return operation_by_lane(
        "hypergeometric", series_adjoint,
        (Operation){
            .count = 1, .rows = p, .columns = q, .run_lane = value_lane, .operand_counts = {(size_t)p + q + 1}});
}
