/* Models whose log density is a function of the caller's. */
#include <string.h>

#include "api/objects.h"
#include "model/outside.h"

enum { DIMENSION_MAX = 10000000 };

static bool check_density(const PosterityDensity *density, Error *error) {
    if (density->dimension < 1 || density->dimension > DIMENSION_MAX)
        return error_set(error, "error: the dimension must be from 1 to %d, not %zu", DIMENSION_MAX,
                         density->dimension);
    if (!density->point == !density->batch)
        return error_set(error, "error: a density has one function: either `point` or `batch`");
    for (size_t i = 0; density->names && i < density->dimension; i++) {
        const char *name = density->names[i] ? density->names[i] : "";
        if (!*name || name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")])
            return error_set(error, "error: name %zu, '%s', is not made of letters, digits and _", i + 1, name);
    }
    return true;
}

static PosterityProgram *declare_coordinates(const PosterityDensity *density, PosterityError *error) {
    Text text = {0};
    text_print(&text,
               "// The log density was a C function, so this program only names its coordinates.\nparameters {\n");
    if (!density->names)
        text_print(&text, "  vector[%zu] x;\n", density->dimension);
    for (size_t i = 0; density->names && i < density->dimension; i++)
        text_print(&text, "  real %s;\n", density->names[i]);
    text_print(&text, "}\n");
    PosterityProgram *program =
        text.failed ? no_memory(inner_error(error)) : posterity_program_parse(text.bytes, "density", error);
    text_free(&text);
    return program;
}

PosterityModel *posterity_model_from_density(const PosterityDensity *density, PosterityError *error) {
    PosterityProgram *program = check_density(density, inner_error(error)) ? declare_coordinates(density, error) : NULL;
    PosterityModel *model = program ? posterity_model_create(program, NULL, NULL, error) : NULL;
    posterity_program_free(program);
    if (model)
        model_set_outside(model->compiled, (Outside){density->point, density->batch, density->context,
                                                     density->has_gradient, density->concurrent});
    return model;
}
