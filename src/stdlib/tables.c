#include "stdlib/native.h"

// clang-format off
#define NATIVE_TABLES(X) \
    X(arithmetic_natives) \
    X(arrange_natives) \
    X(slice_natives) \
    X(reduce_natives) \
    X(product_natives) \
    X(factor_natives) \
    X(decompose_natives) \
    X(kernel_natives) \
    X(ode_natives) \
    X(root_natives) \
    X(quadrature_natives) \
    X(shard_natives) \
    X(complex_natives) \
    X(fourier_natives) \
    X(complex_factor_natives)
// clang-format on

#define PRIMITIVE_TABLES(X)                                                                                            \
    X(rounding_primitives) X(elementary_primitives) X(special_primitives) X(random_primitives) X(ordinal_primitives)

#define DECLARE_NATIVES(table) extern const Native table[];
#define DECLARE_PRIMITIVES(table) extern const Primitive table[];
NATIVE_TABLES(DECLARE_NATIVES)
PRIMITIVE_TABLES(DECLARE_PRIMITIVES)

#define SEARCH(table)                                                                                                  \
    for (size_t i = 0; (table)[i].name; i++)                                                                           \
        if ((table)[i].name[0] == name[0] && strcmp((table)[i].name, name) == 0)                                       \
            return &(table)[i];

const Native *native_find(const char *name) {
    NATIVE_TABLES(SEARCH)
    return NULL;
}

const Primitive *primitive_find(const char *name) {
    PRIMITIVE_TABLES(SEARCH)
    return NULL;
}
