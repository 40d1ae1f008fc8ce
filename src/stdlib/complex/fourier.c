/* The discrete Fourier transform down each column, as a block. A length that is no power of two becomes a
 * convolution that is (Bluestein 1970). */
#include <complex.h>
#include <math.h>

#include "stdlib/containers/containers.h"

/* The operand and the result hold all real parts, then all imaginary parts. `flags` is the exponent's sign. */
typedef struct {
    size_t length; /* a power of two */
    double complex *roots, *buffer;
    double complex *chirp, *filter; /* only for a convolution */
} Tables;

static double complex turn(double fraction) {
    return cexp(2 * M_PI * fraction * I);
}

/* In place, by decimation in time. */
static void transform(const Tables *tables, double complex *x) {
    size_t n = tables->length;
    for (size_t i = 1, reversed = 0; i < n; i++) {
        for (size_t bit = n / 2; ((reversed ^= bit) & bit) == 0;)
            bit /= 2;
        if (i < reversed) {
            double complex kept = x[i];
            x[i] = x[reversed];
            x[reversed] = kept;
        }
    }
    for (size_t half = 1; half < n; half *= 2) {
        size_t stride = n / (2 * half);
        for (double complex *even = x; even < x + n; even += 2 * half) {
            for (size_t k = 0; k < half; k++) {
                double complex odd = tables->roots[k * stride] * even[half + k];
                even[half + k] = even[k] - odd;
                even[k] += odd;
            }
        }
    }
}

static void *prepare(const Block *block, int lanes, Arena *arena) {
    (void)lanes;
    const Operation *operation = (const Operation *)block;
    size_t n = (size_t)operation->rows, length = 1;
    bool direct = (n & (n - 1)) == 0;
    while (length < (direct ? n : 2 * n - 1))
        length *= 2;
    Tables *tables = ARENA_NEW(arena, Tables, 1);
    *tables = (Tables){length, ARENA_NEW(arena, double complex, length / 2),
                       .buffer = ARENA_NEW(arena, double complex, length)};
    for (size_t k = 0; k < length / 2; k++)
        tables->roots[k] = 4 * k == length ? operation->flags * I : turn(operation->flags * (double)k / (double)length);
    if (direct)
        return tables;
    tables->chirp = ARENA_NEW(arena, double complex, n);
    tables->filter = ARENA_NEW(arena, double complex, length);
    for (size_t k = 0; k < n; k++) {
        tables->chirp[k] = turn(operation->flags * (double)(k * k % (2 * n)) / (double)(2 * n));
        tables->filter[k] = tables->filter[(length - k) % length] = conj(tables->chirp[k]) / (double)length;
    }
    transform(tables, tables->filter);
    return tables;
}

static void convolve(const Tables *tables, size_t n) {
    double complex *x = tables->buffer;
    for (size_t k = 0; k < tables->length; k++)
        x[k] = k < n ? x[k] * tables->chirp[k] : 0;
    transform(tables, x);
    for (size_t k = 0; k < tables->length; k++)
        x[k] = conj(x[k] * tables->filter[k]); /* conjugates on both sides reverse a transform */
    transform(tables, x);
    for (size_t k = 0; k < n; k++)
        x[k] = conj(x[k]) * tables->chirp[k];
}

static void run(const Block *block, const double *const *operands, double *result, int lane_count, void *workspace) {
    const Operation *operation = (const Operation *)block;
    const Tables *tables = workspace;
    size_t n = (size_t)operation->rows, lanes = (size_t)lane_count, imaginary = operation->count / 2 * lanes;
    for (size_t column = 0; column < imaginary; column += n * lanes) {
        for (size_t first = column; first < column + lanes; first++) {
            for (size_t k = 0; k < n; k++)
                tables->buffer[k] = operands[0][first + k * lanes] + operands[0][imaginary + first + k * lanes] * I;
            if (tables->chirp)
                convolve(tables, n);
            else
                transform(tables, tables->buffer);
            for (size_t k = 0; k < n; k++) {
                result[first + k * lanes] = creal(tables->buffer[k]);
                result[imaginary + first + k * lanes] = cimag(tables->buffer[k]);
            }
        }
    }
}

/* The conjugate transpose of a transform is the one with the other sign. */
static Real adjoint(Graph *graph, const Node *node, Real seed, int operand) {
    (void)operand;
    Operation reverse = *(const Operation *)node->payload;
    reverse.flags = -reverse.flags;
    return operation_node(graph, reverse, &seed, 1);
}

/* Of a vector or matrix, and the exponent's sign. Not scaled. */
NATIVE(complex_fourier) {
    Value z = arguments[0];
    Shape shape = value_shape(z), both = shape_matrix((int)value_size(z), 2);
    Operation operation = {.block = {.name = "fourier", .run = run, .prepare = prepare, .adjoint = adjoint},
                           .count = shape_count(context, &both),
                           .rows = rows_of(z),
                           .flags = argument_int(context, arguments[1])};
    Value joined = value_join(context, both, z.parts->items, 2);
    joined = container_operate(context, operation, both, &joined, 1);
    return value_complex(context, value_slice(context, joined, shape, 0),
                         value_slice(context, joined, shape, value_size(z)));
}

const Native fourier_natives[] = {{"complex_fourier", complex_fourier}, {0}};
