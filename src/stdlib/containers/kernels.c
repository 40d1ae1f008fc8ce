/* The covariance functions of Gaussian processes. Their formulas are in stan/processes.stan; here the several ways of
 * giving points and length scales become one. */
#include "stdlib/containers/containers.h"

/* Calls the formula with two matrices whose columns are points, and then the other arguments. */
static Value covariance(Context *context, const char *formula, const Value *arguments, int count) {
    int sets = arguments[1].kind == VALUE_TENSOR ? 2 : 1;
    Value passed[5] = {arguments[0], arguments[sets - 1]};
    for (int k = 0; k < 2; k++)
        passed[k] = context->call_named(context, "to_columns", &passed[k], 1);
    if (columns_of(passed[0]) == 0 || columns_of(passed[1]) == 0) {
        Shape empty = shape_matrix(columns_of(passed[0]), columns_of(passed[1]));
        return container_filled(context, empty, value_real(real_number(0)));
    }
    if (rows_of(passed[0]) != rows_of(passed[1]))
        fail_mismatch(context, arguments[0], arguments[1]);
    for (int k = sets; k < count; k++)
        passed[2 + k - sets] = as_reals(arguments[k]);
    return context->call_named(context, formula, passed, 2 + count - sets);
}

#define KERNELS(X) X(dot_prod) X(exp_quad) X(exponential) X(matern32) X(matern52) X(periodic)

#define DEFINE(name)                                                                                                   \
    NATIVE(name) {                                                                                                     \
        return covariance(context, #name "_covariance", arguments, count);                                             \
    }
KERNELS(DEFINE)

#define ENTRY(name) {"gp_" #name "_cov", name},
const Native kernel_natives[] = {KERNELS(ENTRY){0}};
