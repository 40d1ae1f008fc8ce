/* Complex arithmetic on values of any shape, as real arithmetic on their parts; and functions with branch cuts. */
#include <complex.h>
#include <math.h>

#include "stdlib/containers/containers.h"

static Value real_part(Value z) {
    return z.kind == VALUE_COMPLEX ? z.parts->items[0] : as_reals(z);
}

static Value imaginary_part(Context *context, Value z) {
    return z.kind == VALUE_COMPLEX ? z.parts->items[1]
                                   : container_filled(context, value_shape(z), value_real(real_number(0)));
}

NATIVE(get_real) {
    (void)context;
    return real_part(arguments[0]);
}

NATIVE(get_imag) {
    return imaginary_part(context, arguments[0]);
}

/* A scalar part is repeated. */
static Value from_parts(Context *context, Value x, Value y) {
    Shape shape = value_shape(x.kind == VALUE_SCALAR ? y : x);
    Value parts[] = {x, y};
    for (int i = 0; i < 2; i++) {
        Shape own = value_shape(parts[i]);
        if (parts[i].kind == VALUE_TENSOR && !shape_same_sizes(&shape, &own))
            fail_mismatch(context, x, y);
        parts[i] = value_reshape(context, parts[i], shape);
    }
    return value_complex(context, parts[0], parts[1]);
}

NATIVE(to_complex) {
    return from_parts(context, count > 0 ? arguments[0] : value_count(0), count > 1 ? arguments[1] : value_count(0));
}

static Value each(Context *context, Op op, Value a, Value b) {
    return from_parts(context, value_binary(context, op, real_part(a), real_part(b)),
                      value_binary(context, op, imaginary_part(context, a), imaginary_part(context, b)));
}

typedef Value (*Product)(Context *context, Value a, Value b);

static Value times(Context *context, Value a, Value b) {
    return value_binary(context, OP_MULTIPLY, a, b);
}

/* A real factor halves the work. */
static Value product(Context *context, Product by, Value a, Value b) {
    Value real = by(context, real_part(a), real_part(b));
    if (a.kind != VALUE_COMPLEX)
        return value_complex(context, real, by(context, real_part(a), imaginary_part(context, b)));
    Value imaginary = by(context, imaginary_part(context, a), real_part(b));
    if (b.kind != VALUE_COMPLEX)
        return value_complex(context, real, imaginary);
    return value_complex(context,
                         value_binary(context, OP_SUBTRACT, real, by(context, a.parts->items[1], b.parts->items[1])),
                         value_binary(context, OP_ADD, imaginary, by(context, real_part(a), b.parts->items[1])));
}

static Value conjugate(Context *context, Value z) {
    return value_complex(context, real_part(z), value_unary(context, OP_NEGATE, imaginary_part(context, z)));
}

static Value over_real(Context *context, Value z, Value divisor) {
    return value_complex(context, value_binary(context, OP_DIVIDE, real_part(z), divisor),
                         value_binary(context, OP_DIVIDE, imaginary_part(context, z), divisor));
}

/* a w / (b w), where w is the conjugate of b scaled to about 1, so that no square overflows. */
static Value quotient(Context *context, Value a, Value b) {
    if (b.kind != VALUE_COMPLEX)
        return over_real(context, a, real_part(b));
    Value scale = value_binary(context, OP_MAX, value_unary(context, OP_ABS, b.parts->items[0]),
                               value_unary(context, OP_ABS, b.parts->items[1]));
    Value w = over_real(context, conjugate(context, b), value_unary(context, OP_DETACH, scale));
    return over_real(context, product(context, times, a, w), real_part(product(context, times, b, w)));
}

static Value divide(Context *context, Value a, Value b) {
    if (value_shape(a).form && value_shape(b).form)
        return context->call_named(context, "mdivide_right", (Value[]){a, b}, 2);
    return quotient(context, a, b);
}

static Value on_parts(Context *context, Op op, Value z) {
    return value_complex(context, value_unary(context, op, z.parts->items[0]),
                         value_unary(context, op, z.parts->items[1]));
}

/* Each entry: the name, and the result in terms of the arguments a and b. */
#define OPERATORS(X)                                                                                                   \
    X(complex_add, each(context, OP_ADD, a, b))                                                                        \
    X(complex_subtract, each(context, OP_SUBTRACT, a, b))                                                              \
    X(complex_multiply, product(context, container_multiply, a, b))                                                    \
    X(complex_elt_multiply, product(context, times, a, b))                                                             \
    X(complex_divide, divide(context, a, b))                                                                           \
    X(complex_elt_divide, quotient(context, a, b))                                                                     \
    X(complex_minus, on_parts(context, OP_NEGATE, a))                                                                  \
    X(complex_detach, on_parts(context, OP_DETACH, a))                                                                 \
    X(complex_abs, context->call_named(context, "hypot", a.parts->items, 2))                                           \
    X(conj, conjugate(context, a))

#define X(name, result)                                                                                                \
    NATIVE(native_##name) {                                                                                            \
        __attribute__((unused)) Value a = arguments[0], b = arguments[count - 1];                                      \
        return result;                                                                                                 \
    }
OPERATORS(X)
#undef X

/* Each entry: C's function, and its derivative in terms of the argument z and the value w. */
#define ANALYTIC(X)                                                                                                    \
    X(sqrt, 0.5 / w)                                                                                                   \
    X(sin, ccos(z))                                                                                                    \
    X(cos, -csin(z))                                                                                                   \
    X(tan, 1 / ccos(z) / ccos(z))                                                                                      \
    X(sinh, ccosh(z))                                                                                                  \
    X(cosh, csinh(z))                                                                                                  \
    X(tanh, 1 / ccosh(z) / ccosh(z))                                                                                   \
    X(asin, 1 / ccos(w))                                                                                               \
    X(acos, -1 / csin(w))                                                                                              \
    X(atan, 1 / (1 + z * z))                                                                                           \
    X(asinh, 1 / ccosh(w))                                                                                             \
    X(acosh, 1 / csinh(w))                                                                                             \
    X(atanh, 1 / (1 - z * z))

static Value analytic(Context *context, const Primitive *parts, Value z) {
    Real x[] = {z.parts->items[0].real, z.parts->items[1].real};
    return value_complex(context, value_real(graph_primitive(context->graph, &parts[0], 0, x)),
                         value_real(graph_primitive(context->graph, &parts[1], 0, x)));
}

#define PART(part, formula)                                                                                            \
    static double part(const double *x) {                                                                              \
        return formula;                                                                                                \
    }
/* The partial derivatives follow from the equations of Cauchy and Riemann. */
#define X(name, derivative)                                                                                            \
    static double complex name##_slope(const double *x) {                                                              \
        __attribute__((unused)) double complex z = pair(x), w = c##name(z);                                            \
        return derivative;                                                                                             \
    }                                                                                                                  \
    PART(name##_real, creal(c##name(pair(x))))                                                                         \
    PART(name##_imaginary, cimag(c##name(pair(x))))                                                                    \
    PART(name##_along, creal(name##_slope(x)))                                                                         \
    PART(name##_across, cimag(name##_slope(x)))                                                                        \
    PART(name##_against, -name##_across(x))                                                                            \
    NATIVE(complex_##name) {                                                                                           \
        static const Primitive parts[] = {                                                                             \
            {"real_" #name, 2, name##_real, .partials = {name##_along, name##_against}},                               \
            {"imaginary_" #name, 2, name##_imaginary, .partials = {name##_across, name##_along}}};                     \
        return analytic(context, parts, arguments[0]);                                                                 \
    }

/* Keeps infinities and the signs of zeros, which x + y * I would not. */
static double complex pair(const double *x) {
    double complex z;
    memcpy(&z, x, sizeof z);
    return z;
}

ANALYTIC(X)
#undef X

#define OPERATOR_ENTRY(name, result) {#name, native_##name},
#define ANALYTIC_ENTRY(name, derivative) {"complex_" #name, complex_##name},
const Native complex_natives[] = {{"to_complex", to_complex},
                                  {"get_real", get_real},
                                  {"get_imag", get_imag},
                                  OPERATORS(OPERATOR_ENTRY) ANALYTIC(ANALYTIC_ENTRY){0}};

bool native_takes_complex(const Native *native) {
    /* These only move, add or count elements, or pass their arguments on. */
    static const char others[] = " get_real get_imag conj plus is_data require rows cols size dims num_elements "
                                 "transpose to_vector to_row_vector to_matrix to_array_1d to_array_2d rep_vector "
                                 "rep_row_vector rep_matrix rep_array append_col append_row append_array sum "
                                 "cumulative_sum head tail segment reverse block sub_col sub_row col row diagonal "
                                 "diag_matrix symmetrize_from_lower_tri ";
    static const char *const prefixes[] = {"complex_", "ode_", "dae", "solve_", "reduce_sum"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(native->name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    for (const char *at = others; (at = strstr(at + 1, native->name));)
        if (at[-1] == ' ' && at[strlen(native->name)] == ' ')
            return true;
    return false;
}
