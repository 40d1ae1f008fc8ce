#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli.h"

#define POINTS_FORM "{\"points\": [{\"x\": [0.5, -1]}, {\"x\": [2, 0]}]}"

typedef struct {
    int timed, all_columns;
} Extras;

/* The list of records reads as an array of tuples, so its field x is a matrix with a row for each point. */
static bool read_points(PosterityData *file, const char *path, size_t dimension, PosterityArray *points,
                        PosterityError *error) {
    if (!posterity_data_read(file, path, error))
        return false;
    PosterityError reason;
    if (posterity_data_get(file, "points", points, &reason) && points->rank == 1 && points->sizes[0] == 0)
        return true;
    bool found = posterity_data_get(file, "points.x", points, &reason);
    if (found && points->rank == 2 && points->sizes[1] == dimension)
        return true;
    if (found && points->rank == 2)
        snprintf(error->message, sizeof error->message,
                 "%s: error: each x has %zu values, but the model has %zu unconstrained parameters", path,
                 points->sizes[1], dimension);
    else
        snprintf(error->message, sizeof error->message, "%s: error: points are written like " POINTS_FORM "\n%.1000s",
                 path, found ? "but x is not a list of numbers" : reason.message);
    return false;
}

static void print_number(double value) {
    if (isfinite(value))
        printf("%.17g", value);
    else
        fputs(isnan(value) ? "\"NaN\"" : value > 0 ? "\"Inf\"" : "\"-Inf\"", stdout);
}

static void print_list(const char *name, const double *values, size_t count) {
    printf(", \"%s\": [", name);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? ", " : "", stdout);
        print_number(values[i]);
    }
    putchar(']');
}

static bool print_points(const PosterityModel *model, PosterityArray points, Extras extras, PosterityError *error) {
    size_t count = points.sizes[0], dimension = posterity_model_dimension(model);
    size_t columns = extras.all_columns ? posterity_model_column_count(model) : posterity_model_parameter_count(model);
    double *densities = calloc(count + 1, (1 + dimension + columns) * sizeof(double));
    if (!densities) {
        *error = (PosterityError){"out of memory"};
        return false;
    }
    double *gradients = densities + count, *values = gradients + count * dimension;
    PosterityTiming timing = {0};
    bool good = posterity_log_density(model, count, points.values, densities, gradients, values, error) &&
                (!extras.all_columns || posterity_generate(model, count, points.values, values, error)) &&
                (!extras.timed || posterity_time_gradient(model, count, points.values, &timing, error));
    for (size_t p = 0; good && p < count; p++)
        if (!isfinite(densities[p])) {
            PosterityError reason;
            posterity_explain(model, points.values + p * dimension, &reason);
            fprintf(stderr, "The log density at point %zu is not finite:\n%s\n", p + 1, reason.message);
        }
    if (good) {
        fputs("{\"points\": [", stdout);
        for (size_t p = 0; p < count; p++) {
            printf("%s\n  {\"lp\": ", p ? "," : "");
            print_number(densities[p]);
            print_list("grad", gradients + p * dimension, dimension);
            print_list("constrained", values + p * columns, columns);
            putchar('}');
        }
        fputs("\n]", stdout);
        if (extras.timed)
            printf(", \"ns_per_gradient\": %.2f, \"ns_per_batch\": %.2f", timing.ns_per_gradient, timing.ns_per_batch);
        puts("}");
    }
    free(densities);
    return good;
}

static int evaluate_file(const PosterityModel *model, const char *path, Extras extras) {
    PosterityError error;
    PosterityArray points;
    PosterityData *file = posterity_data_create(&error);
    bool good = file && read_points(file, path, posterity_model_dimension(model), &points, &error) &&
                print_points(model, points, extras, &error);
    posterity_data_free(file);
    return good ? EXIT_OK : show_error(&error);
}

static int run_logp(Invocation *call) {
    Inputs inputs = {0};
    Option points = NULL;
    Extras extras = {0};
    int json = 0;
    struct poptOption table[] = {
        VALUE_OPTION("points", &points, "FILE", "unconstrained points, like " POINTS_FORM),
        FLAG_OPTION("all", &extras.all_columns, "also print the transformed parameters and generated quantities"),
        FLAG_OPTION("time", &extras.timed, "also time the gradient"),
        FLAG_OPTION("json", &json, "changes nothing: the result is always JSON"),
        OPTION_GROUP(inputs_options(&inputs), "Model:"),
        POPT_TABLEEND};
    if (!parse_options(call, table))
        return call->status;
    inputs_read_options(&inputs, call);
    if (!points)
        usage_error(call, "logp needs --points FILE");
    if (call->status != EXIT_OK)
        return call->status;

    PosterityProgram *program = open_program(call->operands[0]);
    PosterityModel *model = program ? open_model(&inputs, program) : NULL;
    int status = model ? evaluate_file(model, option_text(points), extras) : EXIT_FAILED;
    posterity_model_free(model);
    posterity_program_free(program);
    return status;
}

const Command LOGP_COMMAND = {
    .name = "logp",
    .operands = "MODEL",
    .operands_least = 1,
    .operands_most = 1,
    .summary = "Print the log density and its gradient at given points",
    .example = "posterity logp examples/coin.stan --data examples/coin.json --points examples/coin-points.json",
    .run = run_logp,
};
