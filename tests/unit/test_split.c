/* The model's services to the methods, against densities worked out by hand. */
#include <math.h>

#include "compiled.h"
#include "model/split.h"

enum { ROWS_MAX = 16 };

static Model *model_of(Bench *bench, const char *text) {
    Model *model = model_create(accepted(bench, text), NULL, &(ModelOptions){0}, &bench->error);
    if (!model)
        fail_msg("%s", bench->error.message);
    return model;
}

static void assert_near(double found, double wanted) {
    if (!(fabs(found - wanted) < 1e-12))
        fail_msg("%.17g is not %.17g", found, wanted);
}

static double density_at(Bench *bench, const Model *model, TargetKind target, double x) {
    double points[LANES_MIN] = {x, x, x, x}, values[LANES_MIN];
    ModelRunner *runner = runner_create(model, target, LANES_MIN, &bench->error);
    assert_non_null(runner);
    Density density = runner_density(runner);
    assert_true(density.evaluate(density.context, points, values, NULL, &bench->error));
    double total = values[0] + runner_constant(runner);
    runner_free(runner);
    return total;
}

static void a_settled_line_moves_between_the_targets(void **state) {
    Bench *bench = *state;
    for (Side side = SIDE_OPEN; side <= SIDE_LIKELIHOOD; side++) {
        Model *model = model_of(bench, "parameters { real<lower=0> r; } model { r ~ exponential(2); 3 ~ poisson(r);\n"
                                       "target += -square(r); }");
        if (side == SIDE_OPEN) {
            assert_null(runner_create(model, TARGET_LIKELIHOOD, LANES_MIN, &bench->error));
            assert_says(bench, "--prior-line 2");
            assert_false(model_settle(model, 2, SIDE_PRIOR, &bench->error));
        } else {
            assert_true(model_settle(model, 2, side, &bench->error));
            assert_near(density_at(bench, model, TARGET_PRIOR, log(3)),
                        log(2) - 6 + log(3) - (side == SIDE_PRIOR ? 9 : 0));
            assert_near(density_at(bench, model, TARGET_LIKELIHOOD, log(3)),
                        log(27.0 / 6) - 3 - (side == SIDE_PRIOR ? 0 : 9));
        }
        model_free(model);
    }
}

/* For a model of y = {0, 2, 1} and one parameter p, at p = 1/4. */
static void assert_observations(Bench *bench, const char *body, size_t count, const double *chances, const char *note) {
    Model *model = model_of(
        bench,
        arena_format(&bench->arena,
                     "data { array[0] int none; } transformed data { array[3] int y = append_array(none, {0, 2, 1}); }"
                     "parameters { real<lower=0, upper=1> p; } model { p ~ beta(2, 2); %s }",
                     body));
    Query *query = query_create(model, QUERY_POINTWISE, LANES_MIN, &bench->error);
    if (!query)
        fail_msg("%s", bench->error.message);
    double values[LANES_MIN] = {0.25, 0.25, 0.25, 0.25}, results[ROWS_MAX * LANES_MIN];
    assert_int_equal(query_rows(query), count);
    assert_true(query_run(query, values, NULL, results, &bench->error));
    for (size_t i = 0; i < count; i++)
        assert_near(exp(results[i * LANES_MIN]), chances[i]);
    assert_true(note ? query_note(query, 0) && strstr(query_note(query, 0), note) : !query_note(query, 0));
    query_free(query);
    model_free(model);
}

static void an_observation_is_one_variate_or_its_parts(void **state) {
    Bench *bench = *state;
    const double plain[] = {9. / 16, 1. / 16, 6. / 16}, hurdle[] = {0.25, 0.75 / 7, 0.75 * 6 / 7};
    assert_observations(bench, "y ~ binomial(2, p);", 3, plain, NULL);
    assert_observations(bench, "real lp = 0; for (v in y) lp += binomial_lpmf(v | 2, p); target += lp;", 3, plain,
                        NULL);
    assert_observations(bench, "y[2:3] ~ binomial(2, p) T[1, ];", 2, (double[]){1. / 7, 6. / 7}, NULL);
    assert_observations(bench, "target += binomial_lcdf(y | 2, p);", 3, (double[]){9. / 16, 1, 15. / 16}, NULL);
    assert_observations(bench,
                        "for (v in y) if (v) { 0 ~ bernoulli(p); v ~ binomial(2, p) T[1, ]; } else 1 ~ bernoulli(p);",
                        3, hurdle, "one pass");
    assert_observations(bench,
                        "for (v in y) target += log_mix(0.5, binomial_lpmf(v | 2, p), binomial_lpmf(v | 2, 0.25));", 3,
                        plain, "Each number");
    assert_observations(bench, "for (t in 2:3) y[t] ~ binomial(y[t - 1] + 2, p);", 2, (double[]){1. / 16, 27. / 64},
                        "still uses");
}

static void latent_effects_are_those_with_parameters_of_their_own(void **state) {
    Bench *bench = *state;
    Model *model =
        model_of(bench, "parameters { real m; real<lower=0> s; real<lower=0> t; vector[2] shrunk; vector[2] z; "
                        "vector[2] walk; vector[2] slopes; }"
                        "model { m ~ normal(0, s); shrunk ~ normal(0, s); z ~ std_normal(); slopes ~ std_normal();"
                        "walk[2] ~ normal(walk[1], 1); [1, 2] ~ normal(m + shrunk + t * z + walk + slopes, s); }");
    bool latent[7];
    assert_true(model_latent(model, latent, &bench->error));
    assert_memory_equal(latent, ((bool[]){false, false, false, false, true, true, false}), sizeof latent);
    model_free(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BENCH_TEST(a_settled_line_moves_between_the_targets),
        BENCH_TEST(an_observation_is_one_variate_or_its_parts),
        BENCH_TEST(latent_effects_are_those_with_parameters_of_their_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
